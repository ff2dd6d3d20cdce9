import { join } from "node:path";
import { expect, test } from "vitest";
import { countTokens } from "../../src/pipeline/prompt/tokens.js";
import { bridleIn } from "../support/cli.js";
import { scratchFolder } from "../support/folder.js";
import { startRuntime } from "../support/runtime.js";
import { devices, says, scriptedServer, startTalking, step } from "./talker.js";

const files = {
  "AGENTS.md": `Send refunds to a person.\n${"Knead well. ".repeat(5_000)}`,
  "IDENTITY.md": "\uFEFF# Me\r\n- **Name:** Crumb\r\n",
  "USER.md": "The owner is left-handed.",
  "MEMORY.md": "- The oven was bought from Halima",
  "memory/2027-01-01.md": "# Friday\n- The gasket was replaced",
  "skills/bakery/dawn/SKILL.md":
    "---\r\nname: dawn-start\r\ndescription: Use when: the day begins\r\n---\r\n1. Turn on the dough mixer\r\n2. What is the proofer temperature?",
  "skills/starter/SKILL.md":
    "---\ndescription: Feeding the starter\n---\nUse equal weights. See {baseDir}/notes.",
  "skills/broken/SKILL.md": "no front matter",
  "skills/gated/SKILL.md":
    '---\ndescription: x\nmetadata: { "openclaw": { "requires": { "bins": ["no-such-program"], }, } }\n---\nx',
};

test("skills and the workspace's notes work with no model at all", async () => {
  const { runtime, state, events } = await startRuntime({
    devices,
    workspace: scratchFolder(files),
    memory: { embeddings: false },
  });
  const say = async (text, caller?) => (await runtime.ask({ text, caller })).reply;
  expect(await say("what skills do you have?")).toBe(
    "dawn-start: Use when: the day begins\nstarter: Feeding the starter",
  );
  expect(
    events
      .filter(({ type }) => type === "workspace")
      .map(({ data }) => data.message)
      .join(),
  ).toMatch(/broken.*no-such-program/);
  expect(await say("/starter")).toMatch(/equal weights. See \/.*starter\/notes/);
  expect(await say("how should I feed the starter?")).toContain("equal weights");
  expect(await say("how should I feed the cat?")).not.toContain("equal weights");
  expect(await say("run the dawn start skill")).toContain("Dough Mixer: on. Shall I?");
  expect(state("mixer").on).toBe(false);
  expect(await say("yes")).toContain("27");
  expect(state("mixer").on).toBe(true);
  expect(await say("do you remember the gasket")).toContain("replaced");
  expect(await say("do you remember Halima", { id: "ana", role: "operator", channel: "http" })).toContain(
    "no note",
  );
});

test("the model gets the files, cut to fit, and a skill's body only on demand", async () => {
  const { ask, shown } = await startTalking([step("skill", "starter"), says("Fine.")], {
    workspace: scratchFolder(files),
  });
  await ask("ponder the levain");
  expect(shown(0)).toMatch(
    /^You are Crumb.*refunds.*\[cut: \d+ more characters\].*left-handed.*Feeding the starter/s,
  );
  expect(countTokens(shown(0))).toBeLessThan(2_000);
  expect(shown(0)).not.toContain("equal weights");
  expect(shown(1)).toContain("equal weights");
  await ask("/starter", { caller: { id: "ana", role: "operator", channel: "http" } });
  expect(shown(2)).toContain("equal weights");
  expect(shown(2)).not.toMatch(/left-handed|Halima/);
});

test("a prompt file rewords and drops modules, and its mistakes are named", async () => {
  const folder = scratchFolder({
    "good.yaml": 'version: terse\nmodules: { identity: "I am {{name}}.", self_update: false }',
    "bad.yaml": 'version: x\nmodules:\n  identity: "{{nam}}"',
  });
  const { ask, shown, events } = await startTalking([says("Fine.")], {
    talk: { prompt: join(folder, "good.yaml") },
  });
  await ask("ponder the levain");
  expect(shown(0)).toMatch(/^I am Bridle\./);
  expect(shown(0)).not.toContain("npm");
  expect(events.find(({ type }) => type === "talked").data.prompt).toBe("terse");
  await expect(startTalking([], { talk: { prompt: join(folder, "bad.yaml") } })).rejects.toThrow(
    /bad.yaml:3.*no slot "nam"/,
  );
});

test("bridle prompt shows the demo's prompt under 1,200 tokens, stable modules first, none for what is off", async () => {
  const { tokens, modules } = JSON.parse((await bridleIn(scratchFolder()).run("prompt", "--json")).stdout);
  const names = modules.map(({ name }) => name);
  expect(tokens).toBeLessThan(1_200);
  expect(names).toContain("devices");
  expect(names.filter((name) => /heartbeat|skills|sandbox|group|messaging|tags/.test(name))).toEqual([]);
  expect(modules.map((module) => module.volatile)).toEqual(modules.map((module) => module.volatile).sort());
});

test("bridle eval compares two versions of the prompt", async () => {
  const server = await scriptedServer(says("Rye."), says("Spelt."));
  const folder = scratchFolder({
    "terse.yaml": "version: terse\nmodules: { examples: false }",
    "homes/bakery.json": '{"areas": [], "devices": []}',
    "cases.jsonl":
      '{"id": "a", "home": "bakery", "text": "suggest a flour", "expect": {"changes": {}, "reply_any": ["rye"]}}',
  });
  const options = ["--model", "none", "--talk", server.url, "--prompts", "default,terse.yaml"];
  const { stdout } = await bridleIn(folder).run("eval", "cases.jsonl", ...options);
  expect(stdout).toMatch(/default +1 +1 .*\n.*terse.yaml +1 +0 /);
  expect(server.requests.map(({ messages }) => messages.length > 2)).toEqual([true, false]);
});
