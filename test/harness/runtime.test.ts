import { expect, test, vi } from "vitest";
import { createRuntime, defineLayer, defineLink, z } from "../../src/index.js";
import { scriptedModel, startRuntime } from "../support/runtime.js";

const devices = {
  mixer: { kind: "switch", name: "Dough Mixer" },
  north: { kind: "cover", name: "North Hatch" },
  south: { kind: "cover", name: "South Hatch" },
};
const vague = "get the dough mixer whirring away for me";
/** Leaves that sentence to the model. */
const layers = [
  defineLayer({ name: "unread", run: ({ text }, { flow }) => void (text === vague && flow.skip("matcher")) }),
];

/** A model that answers when the test lets it. */
function heldModel() {
  const releases = [];
  const model = scriptedModel(() => new Promise((resolve) => releases.push(resolve)));
  return { model, releases, asked: (count) => vi.waitFor(() => expect(releases).toHaveLength(count)) };
}

test("callers are admitted only between start and stop, and not while paused", async () => {
  const runtime = await createRuntime({
    config: { model: "none", links: { bench: { type: "sim" } }, devices },
    storage: "memory",
  });
  const ask = () => runtime.ask("turn on the dough mixer");
  await expect(ask()).rejects.toMatchObject({ code: "busy", fault: "retryable" });
  await runtime.start();
  runtime.pause();
  await expect(ask()).rejects.toThrow("paused");
  expect((await runtime.ask("emergency stop")).reply).toContain("The emergency stop is on");
  runtime.releaseStop();
  runtime.resume();
  expect(await ask()).toMatchObject({
    stopReason: "done",
    route: "matcher",
    actions: [{ device: "mixer", status: "confirmed" }],
  });
  await runtime.stop();
  await expect(ask()).rejects.toThrow("shutting down");
});

test("a question is open only in its own session, and only to its own caller", async () => {
  const { runtime, state } = await startRuntime({ devices });
  expect(await runtime.ask({ text: "open the hatch", session: "a" })).toMatchObject({
    stopReason: "needs_input",
    actions: [],
  });
  const operator = { id: "sam", role: "operator", channel: "http" };
  expect((await runtime.ask({ text: "the north one", session: "b" })).actions).toEqual([]);
  expect((await runtime.ask({ text: "the north one", session: "a", caller: operator })).actions).toEqual([]);
  await runtime.ask({ text: "the north one", session: "a" });
  expect([state("north").position, state("south").position]).toEqual([100, 0]);
});

test("a session takes one turn at a time, and holds up no other", async () => {
  const { model, releases, asked } = heldModel();
  const { runtime, state } = await startRuntime({ devices }, { model, layers });
  const first = runtime.ask(vague);
  const second = runtime.ask("turn off the dough mixer");
  await asked(1);
  expect((await runtime.ask({ text: "open the north hatch", session: "other" })).stopReason).toBe("done");
  releases[0]("on dough mixer");
  expect((await first).actions).toMatchObject([{ set: { on: true } }]);
  await second;
  expect(state("mixer").on).toBe(false);
});

test("the bucket and the queue shed load as busy, and the stop phrase passes both", async () => {
  const { model, asked } = heldModel();
  const { runtime, clock } = await startRuntime(
    { devices, admission: { burst: 3, per_second: 1, queue: 2 } },
    { model, layers },
  );
  for (let count = 0; count < 3; count++) await runtime.ask("is the dough mixer on");
  await expect(runtime.ask("is the dough mixer on")).rejects.toThrow("busy: you are asking faster");
  await clock.advance(3_000);
  const waiting = [runtime.ask(vague), runtime.ask(vague)];
  await asked(1);
  await expect(runtime.ask("is the dough mixer on")).rejects.toThrow("busy: too many requests");
  await runtime.ask("stop everything");
  expect(await Promise.all(waiting)).toMatchObject([
    { stopReason: "cancelled" },
    { stopReason: "cancelled" },
  ]);
});

test("direct commands have a rate for each caller, which reads and the stop do not count against", async () => {
  const { runtime, clock } = await startRuntime({ devices, admission: { burst: 1, per_second: 1 } });
  const as = (id) => ({ caller: { id, role: "operator", channel: "http" } });
  const off = { tool: "set", input: { device: "mixer", set: { on: false } } };
  for (let count = 0; count < 20; count++) await runtime.call(off, as("script"));
  await expect(runtime.call(off, as("script"))).rejects.toThrow("asking faster");
  expect((await runtime.call(off, as("phone"))).status).toBe("confirmed");
  expect((await runtime.call({ tool: "read", input: { devices: ["mixer"] } }, as("script"))).status).toBe(
    "ok",
  );
  await clock.advance(50);
  expect((await runtime.call(off, as("script"))).status).toBe("confirmed");
  await runtime.emergencyStop(as("script").caller);
  expect(runtime.parts.safety.emergencyStop.state().latched).toBe(true);
});

test("a cancelled or timed-out turn moves nothing when the model answers late", async () => {
  const { model, releases, asked } = heldModel();
  const { runtime, clock, sim } = await startRuntime({ devices }, { model, layers });
  const cancelled = runtime.ask(vague);
  await asked(1);
  expect(runtime.cancel()).toBe(1);
  expect(await cancelled).toMatchObject({
    stopReason: "cancelled",
    reply: "Cancelled. Nothing was changed.",
  });
  const slow = runtime.ask(vague);
  await asked(2);
  await clock.advance(60_000);
  expect((await slow).stopReason).toBe("timeout");
  for (const release of releases) release("on dough mixer");
  await clock.advance(1_000);
  expect(sim.commandCount).toBe(0);
});

test("a bare stop ends what this session started, and does not latch", async () => {
  const { runtime, state } = await startRuntime({ devices });
  await runtime.ask("turn on the dough mixer");
  expect((await runtime.ask({ text: "stop", session: "other" })).actions).toEqual([]);
  expect((await runtime.ask("stop")).actions).toMatchObject([
    { device: "mixer", set: { on: false }, status: "confirmed" },
  ]);
  await runtime.ask("turn on the dough mixer");
  expect(state("mixer").on).toBe(true);
});

test("a repeated key gives the first result, during the turn and after it", async () => {
  const { runtime, sim } = await startRuntime({ devices });
  const ask = () => runtime.ask({ text: "toggle the dough mixer", key: "k1" });
  const [first, second] = await Promise.all([ask(), ask()]);
  expect([second, await ask()]).toEqual([first, first]);
  expect(sim.commandCount).toBe(1);
});

test("a link of the user's own gets only cleared commands", async () => {
  const sent = [];
  const relay = defineLink({
    type: "relay",
    options: z.strictObject({}),
    wiring: z.strictObject({ channel: z.number() }),
    create: (_options, wired, host) => ({
      start() {
        for (const { id } of wired) host.setPresence(id, "assumed");
      },
      stop() {},
      async send({ device, set }) {
        sent.push([wired.find(({ id }) => id === device.id).wiring.channel, set]);
        return { kind: "sent", expect: {} };
      },
    }),
  });
  const { set } = await startRuntime(
    { links: { board: { type: "relay" } }, devices: { damper: { kind: "cover", relay: { channel: 3 } } } },
    { links: [relay] },
  );
  expect(await set("damper", { position: 140 })).toMatchObject({ status: "refused" });
  expect(await set("damper", { position: "40" })).toMatchObject({ status: "sent" });
  expect(sent).toEqual([[3, { position: 40 }]]);
});

test("a run's events carry run, session, layer and step, and a change its before, after and why", async () => {
  const { runtime, events } = await startRuntime(
    { devices },
    { model: scriptedModel("on dough mixer"), layers },
  );
  const { runId } = await runtime.ask(vague);
  const trace = runtime.parts.events.trace(runId);
  expect(trace.map(({ type }) => type)).toEqual([
    "heard",
    "proposed",
    "intent",
    "state",
    "action",
    "tool",
    "turn",
  ]);
  expect(trace[1]).toMatchObject({ run: runId, session: "owner/default", layer: "model", step: 1 });
  expect(trace[3].data).toMatchObject({
    before: { on: false },
    after: { on: true },
    why: trace[2].data.command,
  });
  expect(events.filter(({ run }) => run === runId)).toHaveLength(trace.length);
});
