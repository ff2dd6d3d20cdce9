import { expect, test } from "vitest";
import { z } from "zod";
import { defineTool } from "../../src/index.js";
import { hour, minute, second, startFarm } from "./site.js";

const on = (device: string, rest = {}) => ({ device, set: "on", ...rest });
const off = (device: string) => ({ device, set: "off" });

async function run(definition: object, config = {}, options = {}) {
  const farm = await startFarm(
    { ...config, automations: { job: { when: "flood", ...definition } } },
    options,
  );
  await farm.change("flood", true);
  return Object.assign(farm, { last: () => farm.automations.runsOf("job", 1)[0] });
}

function toolOf(run: () => object) {
  const description = { purpose: "p", when: "w", whenNot: "n", example: {} };
  const output = z.looseObject({ summary: z.string() });
  return defineTool({ name: "gauge", description, input: z.object({}), output, effect: "act", run });
}

test("steps wait, branch on a tool's result, measure out and notify", async () => {
  const steps = [
    { tool: "gauge", as: "rain" },
    { wait: "1m" },
    { wait_until: "trough > 80" },
    { if: "rain.mm < 5", do: on("orchard", { amount: "3 l" }), else: on("churn") },
    { notify: "{rain.mm} mm fell, and the trough is at {trough}." },
  ];
  const farm = await run({ do: steps }, {}, { tools: [toolOf(() => ({ summary: "dry", mm: 2 }))] });
  await farm.clock.advance(10 * minute);
  expect(farm.last()).toMatchObject({ status: "running", step: "do.2", variables: { "rain.mm": 2 } });
  await farm.change("trough", 85);
  expect(farm.logged("intent")).toMatchObject([{ device: "orchard", forMs: 30 * second }]);
  expect([farm.last().status, farm.logged("alert").at(-1).text]).toEqual([
    "done",
    "2 mm fell, and the trough is at 85.",
  ]);
});

test("recovery goes from retry to on_fail to a partial result, and logs each with its reason", async () => {
  const tools = [toolOf(() => ({ status: "failed", summary: "The gauge is jammed." }))];
  const steps = [
    on("churn"),
    { tool: "gauge", retry: 2, on_fail: { wait_until: "trough > 99", timeout: "1m" } },
    on("coop_fan"),
    off("churn"),
  ];
  const farm = await run({ do: steps }, {}, { tools });
  await farm.clock.advance(hour);
  expect(farm.logged("recovery").map(({ level }) => level)).toEqual(["retry", "retry", "on_fail", "partial"]);
  expect(farm.logged("recovery").every(({ reason }) => reason.includes("jammed"))).toBe(true);
  expect(farm.last()).toMatchObject({ status: "partial", reason: expect.stringContaining("do.1") });
  expect([farm.state("coop_fan").on, farm.state("churn").on]).toEqual([false, false]);
});

test("what may have happened is not retried, and nothing is done in its place", async () => {
  let calls = 0;
  const tools = [toolOf(() => ({ status: "unknown", summary: `No answer to call ${++calls}.` }))];
  const farm = await run(
    { do: { tool: "gauge", retry: 3, on_fail: on("churn") }, on_fail: [on("coop_fan"), { notify: "Look." }] },
    {},
    { tools },
  );
  await farm.clock.advance(hour);
  expect([calls, farm.starts("churn"), farm.starts("coop_fan"), farm.last().status]).toEqual([
    1,
    0,
    0,
    "partial",
  ]);
  expect(farm.logged("alert").map(({ text }) => text)).toContain("Look.");
});

test("there is one live run", async () => {
  const farm = await run({ do: [{ wait: "5m" }, on("churn")] });
  await farm.change("flood", false);
  await farm.change("flood", true);
  await farm.clock.advance(hour);
  expect(farm.logged("automation").map(({ status }) => status)).toEqual(["skipped", "done"]);
});

test.each([
  [true, "churn"],
  [false, "coop_fan"],
])("a person's answer %s chooses the branch", async (approve, started) => {
  const farm = await run({ do: { ask: "Churn now?", do: on("churn"), else: on("coop_fan") } });
  await farm.runtime.approve(farm.runtime.parts.approvals.pending()[0].id, approve);
  await farm.clock.advance(minute);
  expect(farm.logged("intent").map(({ device }) => device)).toEqual([started]);
});

test("a question that nobody answers takes neither branch", async () => {
  const farm = await run({ do: { ask: "Churn now?", do: on("churn"), else: on("coop_fan") } });
  await farm.clock.advance(2 * hour);
  expect([farm.logged("intent"), farm.last().status]).toEqual([[], "partial"]);
});

test("an answer chooses a branch, and a question cannot move anything", async () => {
  const choices = { yes: on("churn"), no: on("coop_fan") };
  // The reader's scores are kept, so the step need not wait in real time while the simulated clock runs.
  await (await startFarm()).tell("Is the hen lamp on?");
  const farm = await run({
    do: [{ ask_model: "Is the hen lamp on?", choices }, { ask_model: "turn on the hen lamp" }],
  });
  await farm.clock.advance(minute);
  expect([farm.logged("intent").map(({ device }) => device), farm.last().status]).toEqual([
    ["coop_fan"],
    "partial",
  ]);
});

const twoDoses = [on("churn", { for: "10s" }), { wait: "30m" }, on("coop_fan", { for: "10s" })];

test.each([
  [undefined, minute, "interrupted", 0],
  ["10m", hour, "interrupted", 0],
  ["1h", minute, "done", 1],
])("with resume_within %s, a run cut for %i ms is %s", async (resume_within, outageMs, status, fanStarts) => {
  const farm = await run({ do: twoDoses, ...(resume_within && { resume_within }) });
  await farm.clock.advance(5 * minute);
  await farm.cutPower(outageMs, { flood: { on: true } });
  await farm.clock.advance(25 * minute);
  expect([farm.last().status, farm.starts("churn"), farm.starts("coop_fan")]).toEqual([status, 1, fanStarts]);
});

test("resuming never passes a step that may have happened", async () => {
  let calls = 0;
  const tools = [toolOf(() => new Promise(() => calls++))];
  const farm = await run({ do: [{ tool: "gauge" }, on("churn")], resume_within: "1h" }, {}, { tools });
  await farm.cutPower(second, { flood: { on: true } });
  await farm.clock.advance(hour);
  expect([farm.last().status, calls, farm.starts("churn")]).toEqual(["interrupted", 1, 0]);
});

test("the emergency stop aborts a run, and its release restarts nothing", async () => {
  const farm = await run({ do: twoDoses });
  await farm.runtime.emergencyStop();
  farm.runtime.releaseStop();
  await farm.clock.advance(hour);
  expect([farm.last().status, farm.starts("coop_fan")]).toEqual(["aborted", 0]);
});

test("a run that is cut short in a wait still switches off what it started", async () => {
  const steps = [on("hen_lamp"), { wait: "1h" }, off("hen_lamp")];
  const crashed = await run({ do: steps });
  await crashed.cutPower(minute, { flood: { on: true }, hen_lamp: { on: true } });
  const stopped = await run({ do: steps });
  expect(stopped.state("hen_lamp").on).toBe(true);
  await stopped.runtime.stop();
  expect([crashed.state("hen_lamp").on, stopped.state("hen_lamp").on]).toEqual([false, false]);
});

test("a run neither ends nor rolls back a person's timed run", async () => {
  const job = { when: "flood", do: [on("churn"), { wait: "1m" }, off("churn")], on_fail: off("churn") };
  const farm = await startFarm({ automations: { job } });
  await farm.tell("run the churn for an hour");
  await farm.change("flood", true);
  await farm.clock.advance(5 * minute);
  expect(farm.state("churn").on).toBe(true);
  await farm.clock.advance(hour);
  expect(farm.state("churn").on).toBe(false);
});

test("mock mode sends nothing", async () => {
  const farm = await run({ do: on("churn") }, { tools: { mock: true } });
  expect([farm.sim.commandCount, farm.last().status]).toEqual([0, "partial"]);
});

test("a phrase runs a scene that pauses a rule for a time", async () => {
  const automations = {
    stir: { every: "5m", do: on("churn", { for: "1m" }) },
    wash: { phrase: "wash-down mode", do: [{ pause: "stir", for: "12m" }, on("coop_fan", { for: "12m" })] },
  };
  const farm = await startFarm({ automations });
  expect((await farm.tell("Wash down mode, please")).reply).toContain("Coop Fan");
  await farm.clock.advance(14 * minute);
  expect([farm.starts("churn"), farm.state("coop_fan").on]).toEqual([0, false]);
  await farm.clock.advance(minute);
  expect(farm.starts("churn")).toBe(1);
});

test("a scene has the speaker's rights, not the config's", async () => {
  const farm = await startFarm({
    automations: { in: { phrase: "let me in", do: { device: "store_lock", set: "unlocked" } } },
  });
  await farm.tell("let me in", { caller: { id: "kim", role: "operator", channel: "voice" } });
  expect([farm.state("store_lock").locked, farm.runtime.parts.approvals.pending().length]).toEqual([true, 1]);
});

test.each([
  [{ at: "6", do: on("churn") }, /job\.at.*expected a time/],
  [{ after: "1m", do: on("churn") }, /every start/],
  [{ every: "999w", do: on("churn") }, /366 days/],
  [{ wen: "flood", do: on("churn") }, /did you mean "when"/],
  [{ when: "trogh < 5", do: on("churn") }, /did you mean "trough"/],
  [{ cron: "0 6 31 2 *", do: on("churn") }, /job\.cron/],
  [{ at: "06:00", for: "5m", do: on("churn") }, /put it in the step/],
  [{ do: [{ wiat: "5m" }] }, /job\.do\.0.*did you mean "wait"/],
  [{ do: on("chrun") }, /did you mean "churn"/],
  [{ do: on("bore_pump", { for: "3h" }) }, /at most 2 hours/],
  [{ do: on("berries", { amount: "2 l" }) }, /no flow/],
  [{ do: { device: "hen_lamp", set: { brightness: 140 } } }, /0 to 100/],
  [{ do: { pause: "other", for: "1m" } }, /no automation "other"/],
  [{ mqtt: { link: "bench", topic: "a" }, do: on("churn") }, /MQTT link/],
])("a faulty definition is named when the config is read: %j", async (job, message) => {
  await expect(startFarm({ automations: { job } })).rejects.toThrow(message);
});

test("a hook sees an automation's commands when they are due, but cannot keep it from ending its own run", async () => {
  let isQuiet = true;
  const hooks = [({ tool }) => (tool === "set" && isQuiet ? { refuse: "Quiet hours." } : undefined)];
  const airing = {
    while: "coop_temp > 30",
    do: { device: "coop_fan", set: "on" },
    else: { device: "coop_fan", set: "off" },
  };
  const farm = await startFarm({ automations: { airing } }, { hooks });
  await farm.tell("churn on in one minute");
  await farm.tell("start the bore pump now and stop it at noon");
  await farm.clock.advance(minute);
  expect(farm.sim.commandCount).toBe(0);
  expect(farm.logged("automation")[0].reason).toContain("Quiet hours.");

  isQuiet = false;
  await farm.change("coop_temp", 35);
  isQuiet = true;
  await farm.change("coop_temp", 20);
  expect([farm.starts("coop_fan"), farm.state("coop_fan").on]).toEqual([1, false]);
});
