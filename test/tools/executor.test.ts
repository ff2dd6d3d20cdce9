import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { defineLayer, defineTool, z } from "../../src/index.js";
import { scratchFolder } from "../support/folder.js";
import { startRuntime } from "../support/runtime.js";

const description = { purpose: "Tests.", when: "In tests.", whenNot: "Elsewhere.", example: { days: 2 } };
const tool = (name, rest) =>
  defineTool({
    ...{ name, description, effect: "read" },
    input: z.strictObject({ days: z.number().max(7), hourly: z.boolean().optional() }),
    output: z.looseObject({ summary: z.string() }),
    run: ({ days }) => ({ summary: `Dry for ${days} days.` }),
    ...rest,
  });

async function withTools(tools, config = {}, options = {}) {
  const started = await startRuntime(config, { tools, ...options });
  const call = async (name, input = { days: 2 }, rest = {}, terms = {}) => {
    const result = started.runtime.call({ tool: name, input, ...rest }, terms);
    await started.clock.advance(40_000);
    return result;
  };
  return { ...started, call };
}

test("arguments are coerced, and the result is flat with a status and an ISO time", async () => {
  const { call } = await withTools([tool("forecast", { run: (input) => ({ summary: "Dry.", ...input }) })]);
  expect(await call("forecast", { days: "3", hourly: "yes" })).toEqual({
    ...{ status: "ok", summary: "Dry.", days: 3, hourly: true },
    at: "2027-01-01T00:00:00.000Z",
  });
});

test("an error says what was received and what would be right", async () => {
  const { call } = await withTools([tool("forecast")], {
    devices: { lamp: { kind: "light", features: ["on", "brightness"] } },
  });
  expect((await call("forecast", { days: "soon", hourli: true })).summary).toBe(
    'days: got "soon"; expected a number; hourli: unknown key; did you mean "hourly"?. A valid call is {"days":2}.',
  );
  expect((await call("forcast")).summary).toContain('did you mean "forecast"?');
  expect((await call("set", { device: "lamp", set: { on: false, brightness: 50 } })).summary).toContain(
    "contradicts itself",
  );
  expect(() => tool("bad", { input: z.strictObject({}) })).toThrow("does not fit its input");
});

test("a malformed result is an error", async () => {
  const { call } = await withTools([tool("forecast", { run: () => ({ text: "Dry." }) })]);
  expect(await call("forecast")).toMatchObject({ status: "error", fault: "system" });
});

test("a read gets three tries with back-off, each really aborted at its timeout, and then its fallback", async () => {
  const tries = [];
  const hang = (_input, { signal }) => new Promise(() => tries.push({ signal, atMs: clock.monotonicMs() }));
  const { call, clock } = await withTools([
    tool("forecast", { run: hang, timeoutMs: 1_000, fallback: "almanac" }),
    tool("almanac"),
  ]);
  expect(await call("forecast")).toMatchObject({ status: "ok", via: "almanac" });
  expect(tries.map(({ atMs, signal }) => [atMs, signal.aborted])).toEqual([
    [0, true],
    [1_200, true],
    [2_600, true],
  ]);
});

test("an act that fails is unknown, and is neither retried nor passed on unless it is safe to repeat", async () => {
  const run = vi.fn(() => Promise.reject(new Error("The feeder went quiet.")));
  const failing = { effect: "act", run, fallback: "spare" };
  const { call } = await withTools([
    tool("feed", failing),
    tool("ring", { ...failing, safeToRepeat: true }),
    tool("spare"),
  ]);
  expect((await call("feed")).status).toBe("unknown");
  expect(run).toHaveBeenCalledTimes(1);
  expect((await call("ring")).via).toBe("spare");
  expect(run).toHaveBeenCalledTimes(4);
});

test("an act needs the right to control, and is refused under the stop", async () => {
  const run = vi.fn(() => ({ summary: "Fed." }));
  const { call, runtime } = await withTools([tool("feed", { effect: "act", run })]);
  expect(
    (await call("feed", undefined, {}, { caller: { id: "sam", role: "viewer", channel: "http" } })).status,
  ).toBe("refused");
  await runtime.emergencyStop();
  expect((await call("feed")).status).toBe("refused");
  expect(run).not.toHaveBeenCalled();
});

test("a turn's reads run side by side, up to the limit", async () => {
  let [running, most] = [0, 0];
  const run = async () => {
    most = Math.max(most, ++running);
    await new Promise((resolve) => setImmediate(resolve));
    running--;
    return { summary: "Dry." };
  };
  const fanOut = defineLayer({
    name: "fan_out",
    async run(turn, { call, flow }) {
      await call(Array(9).fill({ tool: "forecast", input: { days: 1 } }));
      flow.end(`${turn.outcomes.length} read.`);
    },
  });
  const { runtime } = await withTools(
    [tool("forecast", { run })],
    { tools: { parallel_reads: 3 } },
    { layers: [fanOut] },
  );
  expect((await runtime.ask("weather")).reply).toBe("9 read.");
  expect(most).toBe(3);
});

test("a result is cached for its time, by input", async () => {
  const run = vi.fn(() => ({ summary: "Dry." }));
  const { call } = await withTools([tool("forecast", { run, cacheMs: 60_000 })]);
  const cached = [
    await call("forecast"),
    await call("forecast"),
    await call("forecast"),
    await call("forecast", { days: 3 }),
  ];
  expect(cached.map((result) => result.cached)).toEqual([undefined, true, undefined, undefined]);
});

test("a long result comes in pages", async () => {
  const run = () => ({ summary: "Many.", rows: Array.from({ length: 120 }, (_, index) => index) });
  const { call } = await withTools([tool("forecast", { run })]);
  expect((await call("forecast")).rows).toHaveLength(50);
  const last = await call("forecast", undefined, { page: 3 });
  expect([last.page, last.pages, last.rows[0], last.rows.length]).toEqual([3, 3, 100, 20]);
});

test("a tool gets only the secrets that it declared, and they reach no result or log", async () => {
  const run = vi.fn((_input, { secrets }) => ({ summary: `Used ${secrets.weather}.` }));
  const secrets = { weather: "k-123456", bank: "k-999999" };
  const { call, events } = await withTools([tool("forecast", { run, secrets: ["weather"] })], { secrets });
  expect((await call("forecast")).summary).toBe("Used [redacted].");
  expect(run.mock.calls[0][1].secrets).toEqual({ weather: "k-123456" });
  expect(JSON.stringify(events)).not.toContain("k-123456");
  await expect(withTools([tool("forecast", { secrets: ["weather"] })])).rejects.toThrow(
    "needs secrets.weather",
  );
});

test("a hook from a file can refuse a command", async () => {
  const folder = scratchFolder({
    "quiet.mjs":
      'export const hooks = [({ input }) => input.set?.on ? { refuse: "Quiet hours." } : undefined];',
  });
  const config = { devices: { mixer: { kind: "switch" } }, tools: { files: [join(folder, "quiet.mjs")] } };
  const { runtime, sim } = await withTools([], config);
  expect(await runtime.ask("turn on the mixer")).toMatchObject({
    stopReason: "refused",
    actions: [{ device: "mixer", status: "refused", reason: "Quiet hours." }],
  });
  expect(sim.commandCount).toBe(0);
});

test("a tool that matches an utterance answers it without a model", async () => {
  const { runtime } = await withTools([
    tool("forecast", { match: (text) => (/\bforecast\b/.test(text) ? { days: 1 } : undefined) }),
  ]);
  expect(await runtime.ask("forecast please")).toMatchObject({
    reply: "Dry for 1 days.",
    sources: ["forecast"],
  });
});

test("in mock mode nothing acts, and the result says so", async () => {
  const run = vi.fn();
  const tools = [
    tool("feed", { effect: "act", run }),
    tool("forecast", { run, mock: () => ({ summary: "Pretend rain." }) }),
  ];
  const { call, sim } = await withTools(tools, {
    tools: { mock: true },
    devices: { mixer: { kind: "switch" } },
  });
  expect((await call("forecast")).summary).toBe("Pretend rain.");
  expect((await call("feed")).summary).toContain("Mock mode is on");
  expect((await call("set", { device: "mixer", set: { on: true } })).reason).toContain(
    "The gate would have cleared it.",
  );
  expect([run.mock.calls.length, sim.commandCount]).toEqual([0, 0]);
});
