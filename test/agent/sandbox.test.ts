import { expect, test } from "vitest";
import { startTalking, step } from "./talker.js";

test.each([
  ["readings.proofer.value = 0; console.log('f'); readings.proofer.value * 9 / 5 + 32", "gave: f\n80.6"],
  [
    "[typeof require, typeof process, typeof fetch, (() => {}).constructor('return typeof process')()]",
    '["undefined","undefined","undefined","undefined"]',
  ],
  ["for (;;) try { for (;;); } catch {}", "ran for more than"],
  ["new Uint8Array(2 ** 27).length", "out of memory"],
  ["'x'.repeat(5000)", "x [cut]"],
  ["1 +", "failed: unexpected token"],
])("the sandbox answers %s with %s, and keeps a record", async (source, answer) => {
  const { runtime, events } = await startTalking([], { talk: { code: "on" } });
  expect((await runtime.call({ tool: "code", input: { source } })).summary).toContain(answer);
  expect(events.find(({ type }) => type === "code").data).toMatchObject({ caller: "owner", source });
});

test("with code: ask, nothing runs before a yes", async () => {
  const { ask, events } = await startTalking([step("ask_code", "multiply"), step("code", "6 * 7")], {
    talk: { code: "ask", subagents: ["code"] },
  });
  expect((await ask("ponder six sevens")).reply).toContain("Run this code? 6 * 7");
  expect(events.map(({ type }) => type)).not.toContain("code");
  expect((await ask("yes")).reply).toBe("The code gave: 42");
});
