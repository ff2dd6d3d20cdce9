import { onTestFinished, vi } from "vitest";
import { createRuntime } from "../../src/index.js";
import { connectPeer, startBroker } from "../support/broker.js";

export const until = <T>(check: () => T) => vi.waitUntil(check, { timeout: 30_000, interval: 2 });

export function stoppedAtEnd<T extends { stop(): unknown }>(thing: T): T {
  onTestFinished(async () => void (await thing.stop()));
  return thing;
}

/** A real runtime on the real clock, with an in-memory store. */
export async function startBridle(config: object, { serve = false } = {}) {
  const all = {
    model: "none",
    commands: { confirm_within: "20s" },
    ...(serve && { http: { port: 0 } }),
    ...config,
  };
  const runtime = stoppedAtEnd(await createRuntime({ config: all, storage: "memory", serve }));
  const events = [];
  runtime.on("event", (event) => events.push(event));
  await runtime.start();
  const { registry } = runtime.parts;
  const logged = (type: string) => events.filter((event) => event.type === type).map(({ data }) => data);
  return {
    runtime,
    registry,
    logged,
    state: (id: string) => registry.state(id),
    problems: () => logged("mqtt_problem"),
    set: (device: string, set: object, rest = {}) =>
      runtime.call({ tool: "set", input: { device, set, ...rest } }),
  };
}

const own = /^(marker|homeassistant\/|tasmota\/)/;

/** A broker, a runtime with one mqtt link to it, and a peer that plays the devices. */
export async function startSite({ devices = {}, link = {}, broker: given = undefined, ...config } = {}) {
  const broker = given ?? stoppedAtEnd(await startBroker());
  const peer = stoppedAtEnd(await connectPeer(broker.url, ["#"]));
  const bridle = await startBridle({
    links: { house: { type: "mqtt", url: broker.url, discovery: true, ...link } },
    devices: { marker: { kind: "sensor", mqtt: { state_topic: "marker" } }, ...devices },
    ...config,
  });
  let marks = 0;
  /** Waits until all that was published before has been handled, and what that led to has been subscribed to. */
  const settled = async () => {
    for (let round = 0; round < 2; round++) {
      await until(() => bridle.registry.presence("marker") !== "unavailable");
      await peer.publish("marker", String(++marks), true);
      await until(() => bridle.state("marker").value === marks);
    }
  };
  const say = async (topic: string, payload: string | object, retain = false) => {
    await peer.publish(topic, payload, retain);
    await settled();
  };
  /** What Bridle sends for a command, as `topic payload`. It does not wait for the device to answer. */
  const sentFor = async (device: string, set: object, rest = {}) => {
    const link = bridle.runtime.parts.links.get("house");
    const send = vi.spyOn(link, "send");
    await settled();
    peer.heard.length = 0;
    let outcome: object | undefined;
    void bridle.set(device, set, rest).then((result) => {
      outcome = result;
    });
    await until(() => outcome || send.mock.settledResults[0]?.type === "fulfilled");
    send.mockRestore();
    await settled();
    return peer.heard
      .filter(({ topic }) => !own.test(topic))
      .map(({ topic, payload }) => `${topic} ${payload}`);
  };
  /** Plays a device that answers each command on `stateTopic`. */
  const answer = (commandTopic: string, stateTopic: string, reply = (payload: string) => payload) =>
    peer.client.on("message", (topic, payload) => {
      if (topic === commandTopic) peer.client.publish(stateTopic, reply(String(payload)));
    });
  const ids = () => bridle.registry.devices().flatMap(({ id }) => (id === "marker" ? [] : id));
  await settled();
  return { ...bridle, broker, peer, settled, say, sentFor, answer, ids };
}

/** For tests of what is sent, in which no device answers. */
export const impatient = { commands: { confirm_within: "1ms" } };
