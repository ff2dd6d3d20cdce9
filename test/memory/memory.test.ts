import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test, vi } from "vitest";
import { SimulatedClock } from "../../src/index.js";
import { fileInMemory } from "../../src/memory/note-files.js";
import { NoteIndex } from "../../src/memory/note-index.js";
import { Store } from "../../src/store/store.js";
import { scratchFolder } from "../support/folder.js";
import { scriptedModel, startRuntime } from "../support/runtime.js";

const devices = {
  mixer: { kind: "switch", name: "Dough Mixer" },
  hood: { kind: "fan", name: "Oven Hood" },
};
const ana = { id: "ana", role: "operator", channel: "http" };

async function start(config = {}, options = {}) {
  const started = await startRuntime({ devices, memory: { embeddings: false }, ...config }, options);
  const say = async (text, caller?) => (await started.runtime.ask({ text, caller })).reply;
  return { ...started, say };
}

test("a note is kept, found, listed and forgotten, for its own user alone", async () => {
  const { say } = await start();
  expect(await say("Please remember that the rye flour is in the cellar.")).toBe(
    'Noted: "the rye flour is in the cellar".',
  );
  await say("make a note: deliveries come on Tuesdays");
  expect(await say("what did I tell you about the delivery?")).toContain("Tuesdays");
  expect(await say("where is the rye flour?")).toContain("cellar");
  expect(await say("where is the rye flour?", ana)).not.toContain("cellar");
  expect(await say("list my notes")).toContain("I have 2 notes");
  expect(await say("forget the rye flour")).toContain("I have forgotten");
  expect(await say("do you remember where the flour is")).toBe("I have no note about that.");
});

test("a note that reads like a command moves nothing, and a job is not kept as a note", async () => {
  const { say, sim } = await start();
  expect(await say("remember that I turn on the dough mixer at five")).toContain("Noted");
  expect(await say("remember to buy yeast")).not.toContain("Noted");
  expect(await say("make a note: turn on the dough mixer")).not.toContain("Noted");
  expect(sim.commandCount).toBe(0);
});

test("forgetting several notes, or all, is read back first", async () => {
  const { say } = await start();
  for (const note of ["the red tin holds salt", "the blue tin holds sugar", "we shut at noon"])
    await say(`remember ${note}`);
  expect(await say("forget what I said about the tin")).toContain("Forget 2 notes");
  await say("no");
  expect(await say("what do you remember")).toContain("3 notes");
  await say("forget everything");
  expect(await say("yes")).toBe("I have forgotten 3 notes.");
  expect(await say("what do you remember")).toContain("no notes");
});

test("a question that had no answer is answered by a later note", async () => {
  const { say } = await start();
  await say("who services the oven?");
  await say("remember that Piet services the oven");
  expect(await say("who services the oven?")).toContain("Piet");
});

test("the file is the truth: it outlasts the database, and edits count at once", async () => {
  const data = scratchFolder();
  const file = join(data, "memory/notes/owner.md");
  const first = await start({ data, secrets: { till: "hunter2hunter2" } }, { storage: undefined });
  await first.say("remember the till code is hunter2hunter2");
  expect(readFileSync(file, "utf8")).toBe("- the till code is [redacted]\n");
  await first.runtime.stop();
  rmSync(join(data, "bridle.db"));

  const { say } = await start({ data }, { storage: undefined });
  expect(await say("what do you know about the till")).toContain("till code");
  writeFileSync(file, '\uFEFF# Mine\r\n* 面粉在地窖\r\n* the starter is called "Bob" OR NEAR(');
  expect(await say("what do you know about the till")).toContain("no note");
  expect(await say("你记得面粉在哪里吗")).toContain("地窖");
  await say("remember the scales are metric");
  await say('forget the note about "Bob" OR NEAR(');
  expect(readFileSync(file, "utf8")).toBe("# Mine\n* 面粉在地窖\n- the scales are metric\n");
});

test("a taught phrase goes to the matcher, and the owner can list and delete it", async () => {
  const { say, state, runtime } = await start();
  expect(await say('when I say "knead", I mean turn on the dough mixer', ana)).toContain("From now on");
  await say("knead");
  await say("knead?", ana);
  expect(state("mixer").on).toBe(false);
  expect(await runtime.ask({ text: "Knead!", caller: ana })).toMatchObject({
    route: "matcher",
    stopReason: "done",
  });
  expect(state("mixer").on).toBe(true);
  await say("when I say big Bertha I mean the dough mixer", ana);
  await say("switch off big bertha", ana);
  expect(state("mixer").on).toBe(false);
  expect(await say("what have you learned?")).toContain('"knead" means "turn on the dough mixer" (ana)');
  await say("unlearn knead");
  await say("knead", ana);
  expect(state("mixer").on).toBe(false);
});

test.each([
  "when I say turn off the oven hood I mean turn on the dough mixer",
  "when I say oven hood I mean dough mixer",
  "when I say yes I mean turn on the dough mixer",
  "when I say emergency stop I mean turn on the dough mixer",
  "when I say knead I mean do the usual",
])("%s is refused", async (text) => {
  const { say, sim } = await start();
  expect(await say(text)).toMatch(/Nothing was learned|changed nothing/);
  expect(sim.commandCount).toBe(0);
});

test("a correction is obeyed and learned, but a slip of the locale is not learned", async () => {
  const { say, state, runtime } = await start({}, { model: scriptedModel("none") });
  await say("smoky again");
  expect(await say("no, I meant turn on the oven hood")).toContain('From now on "smoky again" means');
  await say("turn off the oven hood");
  expect(await say("I meant turn off the dough mixer")).not.toContain("From now on");
  await say("is it raining?");
  expect(await say("I meant turn off the dough mixer")).not.toContain("From now on");
  expect((await runtime.ask("smoky again")).route).toBe("matcher");
  expect(state("hood").on).toBe(true);
});

test("a note about another number, or the other side, is not the one that was asked for", async () => {
  const { say } = await start();
  for (const note of ["rack 69 holds the rye", "rack 3 holds 26 tins", "the right oven runs hot"])
    await say(`remember that ${note}`);
  expect(await say("what do you know about rack 26")).toBe("I have no note about that.");
  expect(await say("what do you know about rack 69")).toBe('My notes say: "rack 69 holds the rye".');
  await say("remember that racks 25 and 26 wobble");
  expect(await say("what do you know about rack 26")).toContain("wobble");
  expect(await say("forget the note about the left oven")).not.toContain("forgotten");
});

test('"forget that" takes back the note of its own session', async () => {
  const { runtime, say } = await start();
  await say("remember that the peel hangs by the door");
  await runtime.ask({ text: "remember that the van needs oil", session: "yard" });
  expect(await say("forget that")).toBe('I have forgotten "the peel hangs by the door".');
});

test("a note is found after a comment that was never closed", async () => {
  const data = scratchFolder({ "memory/notes/owner.md": "<!-- old -->\n<!-- unfinished\n" });
  const first = await start({ data }, { storage: undefined });
  await first.say("remember that the peel hangs by the door");
  await first.runtime.stop();
  rmSync(join(data, "bridle.db"));
  const { say } = await start({ data }, { storage: undefined });
  expect(await say("what do you know about the peel")).toContain("door");
});

test("a note that 0.1.0 indexed line by line can be forgotten", async () => {
  const data = scratchFolder({ "memory/notes/owner.md": "- the peel hangs\n  by the door\n" });
  const first = await start({ data }, { storage: undefined });
  await first.say("list my notes");
  first.runtime.parts.store.run("UPDATE notes SET text = 'the peel hangs'");
  first.runtime.parts.store.run("UPDATE schema_versions SET version = 1 WHERE owner = 'notes'");
  await first.runtime.stop();
  const { say } = await start({ data }, { storage: undefined });
  await say("forget the note about the peel");
  expect(readFileSync(join(data, "memory/notes/owner.md"), "utf8")).toBe("");
});

test("a new note is indexed without parsing the others again", () => {
  const file = fileInMemory("notes");
  const index = new NoteIndex(new Store(new Database(":memory:"), new SimulatedClock()), undefined);
  file.write("- one");
  const read = vi.spyOn(file, "read");
  index.append(file, "two");
  read.mockClear();
  expect(index.notes(file).map(({ text }) => text)).toEqual(["one", "two"]);
  expect(read).not.toHaveBeenCalled();
  expect(file.read()).toBe("- one\n- two\n");
});
