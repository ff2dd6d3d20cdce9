/** What works with no model at all. */
import { expect, test } from "vitest";
import { scratchFolder } from "../support/folder.js";
import { startRuntime } from "../support/runtime.js";
import { devices } from "./talker.js";

async function start(files = {}) {
  const started = await startRuntime({
    devices,
    memory: { embeddings: false },
    workspace: scratchFolder(files),
  });
  await started.clock.advance(10 * 3_600_000);
  const say = async (text) => (await started.runtime.ask(text)).reply;
  const warmTo = async (value) => {
    started.sim.change("proofer", { value });
    await started.clock.advance(600_000);
  };
  await warmTo(26);
  return { ...started, say, warmTo };
}

test("questions about the past are read in many forms", async () => {
  const { say, warmTo } = await start();
  await say("turn on the dough mixer for 5 minutes");
  for (const value of [34, 21, 24]) await warmTo(value);
  const answers = {
    "did the proofer get warmer than thirty degrees today?": /^Yes, .*above 30 °C at 10:10.*34/,
    "has the proofer temperature ever been under 5?": /^No, .*below 5/,
    "how far did the proofer temperature dip": /lowest.* 21 °C/,
    "is the proofer temperature falling?": /fell .* to 24 °C, by /,
    "is it cooler in the proofer than it was 25 minutes ago?": /24 °C/,
    "what was the proofer temperature at 10:25?": /was 21 °C at 10:25/,
    "has the dough mixer been on today": /on for 5 minutes today/,
    "when was the dough mixer switched off?": /since 10:15/,
    "is the dough mixer on today?": /^(?!.*minutes)/,
    "what is the proofer temperature": /^Proofer Temperature is 24/,
  };
  for (const [question, answer] of Object.entries(answers))
    expect(await say(question), question).toMatch(answer);
});

test.each([
  ["check the proofer temperature and if it is over 20 turn on the dough mixer", 1],
  ["check the proofer temperature and start the dough mixer only if it is under 20", 0],
  ["read the proofer temperature, then start the dough mixer unless it is above 20", 0],
  ["see if the proofer temperature is above 20 and if so start the dough mixer", 1],
])("%s is decided once, now", async (text, commands) => {
  const { say, sim, clock } = await start();
  expect(await say(text)).toContain("26");
  sim.change("proofer", { value: 10 });
  await clock.advance(120_000);
  expect(sim.commandCount).toBe(commands);
});

test("a command for later is not set up without its condition", async () => {
  const { say } = await start();
  const reply = await say("check the proofer temperature and start the dough mixer at 6pm if it is above 20");
  expect(reply).not.toMatch(/pm, turn on/);
});

test("a skill's conditions are decided by code, and one with a sentence that code cannot read is only read out", async () => {
  const skill = (body) => `---\ndescription: x\n---\n${body}`;
  const { say, warmTo } = await start({
    "skills/rise/SKILL.md": skill(
      "Check the proofer temperature. If it is above 25, turn on the dough mixer. Otherwise do nothing.",
    ),
    "skills/wary/skill.md": skill("Turn on the dough mixer. Never on Sundays."),
  });
  expect(await say("start rise")).toContain("Dough Mixer: on. Shall I?");
  await warmTo(20);
  expect(await say("/rise")).toBe("Proofer Temperature is 20 °C.");
  expect(await say("/wary")).toMatch(/^Nothing was changed.*Sundays/s);
});

test("notes and phrases are taken in many forms", async () => {
  const { say, state } = await start();
  expect(await say("FYI, Piet has a nut allergy")).toBe('Noted: "Piet has a nut allergy".');
  expect(await say("who is allergic?")).toContain("Piet");
  await say("the dough mixer was serviced in May, remember that");
  expect(await say("when was the dough mixer last serviced?")).toContain("May");
  expect(await say("scratch that")).not.toContain("forgotten");
  expect(await say("turn on the dough mixer and remember that its belt slips")).toMatch(/Turned on.*Noted/);
  expect(await say("get rid of the belt note")).toContain('forgotten "its belt slips"');
  expect(await say("from now on call the dough mixer Big Hook")).toContain(
    '"Big Hook" means "the dough mixer"',
  );
  await say("stop big hook");
  expect(await say("whenever I say knead away, turn on the dough mixer")).toContain("From now on");
  expect(state("mixer").on).toBe(false);
  expect(await say("by all means turn on the dough mixer")).not.toMatch(/learned|From now on/);
});

test("a workspace's notes are read as people write them", async () => {
  const { say } = await start({
    "memory.md": "# Memory\n<!--\nthe flue is a secret\n-->\n## Oven\n- it runs hot, so\n  set it lower\n",
    "skills/a/SKILL.md":
      "---\t\nname: tins\ndescription: `Greasing` tins #1 and #2:\n  a guide\n---\nButter.",
  });
  expect(await say("what do you know about the oven")).toContain('"Oven: it runs hot, so set it lower"');
  expect(await say("what do you know about the flue")).toContain("no note");
  expect(await say("which skills are available?")).toBe("tins: `Greasing` tins #1 and #2: a guide");
});

test("skills past the limit are reported", async () => {
  const files = Array.from({ length: 501 }, (_, at) => [
    `skills/s${at}/SKILL.md`,
    "---\ndescription: x\n---\n",
  ]);
  const { events } = await start(Object.fromEntries(files));
  expect(events.find(({ type }) => type === "workspace").data.message).toContain("may have 500 skills");
});
