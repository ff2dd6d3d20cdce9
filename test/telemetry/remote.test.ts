import { expect, onTestFinished, test, vi } from "vitest";
import { remoteFeature } from "../../src/channels/remote/feature.js";
import { connectPeer, startBroker } from "../support/broker.js";
import { patiently, startBoard } from "./site.js";

const senders = { ops: { role: "operator" }, guest: { role: "viewer" } };
const inSeconds = (seconds: number) => new Date(Date.now() + seconds * 1_000).toISOString();
const pumpOn = { device: "pump", set: { on: true } };

async function fleet({ remote = { senders }, before = async (_peer) => {} } = {}) {
  const broker = await startBroker();
  const peer = await connectPeer(broker.url, ["bridle/shed/replies/+", "bridle/shed/status"]);
  const subscribed: string[] = [];
  broker.aedes.on("subscribe", (subscriptions) =>
    subscribed.push(...subscriptions.map(({ topic }) => topic)),
  );
  onTestFinished(async () => {
    await peer.stop();
    await broker.stop();
  });
  await before(peer);
  const config = { uplink: { url: broker.url }, http: { port: 0 }, remote: remote ?? undefined };
  const board = await startBoard(config, { serve: true });
  if (remote) await vi.waitFor(() => expect(subscribed).toContain("bridle/shed/commands/ops"), patiently);
  let count = 0;
  const send = async (command: object | string, sender = "ops") => {
    const replies = () => peer.payloads(`bridle/shed/replies/${sender}`);
    const known = replies().length;
    const whole =
      typeof command === "string" ? command : { key: `k${++count}`, expires: inSeconds(120), ...command };
    await peer.publish(`bridle/shed/commands/${sender}`, whole);
    await vi.waitFor(() => expect(replies().length).toBeGreaterThan(known), patiently);
    return JSON.parse(replies().at(-1));
  };
  return { ...board, peer, send, subscribed };
}

test("without the config, nothing is subscribed to", async () => {
  const { uplink, feed, subscribed } = await fleet({ remote: null });
  feed(1);
  await vi.waitFor(() => expect(uplink.status().sent).toBeGreaterThan(0), patiently);
  expect(subscribed.filter((topic) => topic.includes("commands"))).toEqual([]);
});

test("a command passes the gate with its sender's role, and a repeated key moves nothing", async () => {
  const { send, sim } = await fleet();
  expect(await send(pumpOn, "guest")).toMatchObject({ status: "refused", code: "forbidden" });
  expect(await send({ ...pumpOn, key: "once" })).toMatchObject({ key: "once", status: "confirmed" });
  expect(await send({ ...pumpOn, key: "once" })).toMatchObject({ key: "once", status: "confirmed" });
  expect(sim.commandCount).toBe(1);
  expect(await send({ text: "turn off the feed pump" })).toMatchObject({
    actions: [{ device: "pump", set: { on: false }, status: "confirmed" }],
  });
});

test("a command that is expired, far ahead, keyless or malformed gets an error and moves nothing", async () => {
  const { send, sim } = await fleet();
  for (const [command, message] of [
    [{ ...pumpOn, expires: inSeconds(-1) }, "has expired"],
    [{ ...pumpOn, expires: inSeconds(86_400) }, "at most 5 minutes ahead"],
    [{ ...pumpOn, expires: undefined }, "expires: missing"],
    [{ ...pumpOn, key: undefined }, "key: missing"],
    [{ ...pumpOn, role: "owner" }, "role: unknown key"],
    [{ ...pumpOn, for: "a bit" }, "duration"],
    ["ON", "Expected a JSON object"],
    ["[]", "Expected a JSON object"],
  ]) {
    expect((await send(command)).error).toContain(message);
  }
  expect(sim.commandCount).toBe(0);
});

test("retained, oversized, flooding and unnamed messages are dropped, and the stop still works", async () => {
  const command = { ...pumpOn, key: "old", expires: inSeconds(200) };
  const { runtime, peer, sim } = await fleet({
    before: (early) => early.publish("bridle/shed/commands/ops", command, true),
  });
  await peer.publish("bridle/shed/commands/stranger", command);
  await peer.publish("bridle/shed/commands/ops", { ...command, key: "x".repeat(20_000) });
  await Promise.all(Array.from({ length: 300 }, () => peer.publish("bridle/shed/commands/ops", "{")));
  expect(sim.commandCount).toBe(0);
  await peer.publish("bridle/shed/commands/ops", { stop: true, key: "halt", expires: inSeconds(120) });
  await vi.waitFor(() => expect(runtime.parts.safety.emergencyStop.state().latched).toBe(true), patiently);
  const { dropped } = runtime.feature(remoteFeature);
  expect(dropped).toMatchObject({ retained: 1, oversized: 1 });
  expect(dropped.flooding).toBeGreaterThan(100);
});

test("an expiry holds while a command waits its turn", async () => {
  const { runtime, sim } = await fleet();
  const expiresMs = runtime.parts.clock.monotonicMs() - 1;
  expect(await runtime.call({ tool: "set", input: pumpOn }, { expiresMs })).toMatchObject({
    code: "expired",
  });
  await runtime.ask({ text: "turn on the feed pump", expiresMs });
  expect(sim.commandCount).toBe(0);
});
