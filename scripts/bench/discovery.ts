/**
 * How soon 2,000 retained entities are ready, beside a bare client that only receives the same messages, and how
 * long a command takes during a flood. Needs Debian's mosquitto.
 *
 *     tsx scripts/bench/discovery.ts [ENTITIES]
 */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { createRuntime } from "../../src/index.js";
import { connectPeer, startMosquitto } from "../../test/support/broker.js";
import { timed } from "./timing.js";

const entities = Number(process.argv[2] ?? 2_000);
const floodMessages = 100_000;

const lookup = (key: string) => ({ value_template: `{{ value_json.${key} }}` });
const shapes: [string, (home: string) => object][] = [
  ["switch", (home) => ({ command_topic: `${home}/set`, ...lookup("state") })],
  [
    "light",
    (home) => ({ command_topic: `${home}/lamp`, schema: "json", supported_color_modes: ["color_temp"] }),
  ],
  [
    "sensor",
    () => ({ unit_of_measurement: "W", value_template: "{{ value_json.power | float | round(1) }}" }),
  ],
  ["binary_sensor", () => ({ payload_on: false, payload_off: true, ...lookup("contact") })],
];

/** As a Zigbee gateway announces: four entities a device, which share a state and an availability topic. */
function retainedMessages(): Map<string, object> {
  const messages = new Map<string, object>();
  for (let index = 0; index < entities; index++) {
    const node = `node${Math.floor(index / shapes.length)}`;
    const home = `gateway/${node}`;
    const [kind, keys] = shapes[index % shapes.length] ?? [];
    messages.set(`homeassistant/${kind}/${node}/main/config`, {
      ...keys?.(home),
      name: kind,
      unique_id: `${node}_${kind}`,
      state_topic: home,
      availability: [{ topic: `${home}/availability`, ...lookup("state") }],
      device: { identifiers: [node], name: node, manufacturer: "Example", model: "Four in one" },
      origin: { name: "Gateway", sw: "1.0.0" },
    });
    messages.set(home, { state: "OFF", brightness: 100, power: 12.34, contact: true });
    messages.set(`${home}/availability`, { state: "online" });
  }
  return messages;
}

const timedMs = async (work: () => Promise<unknown>) => Math.round(await timed(work));

async function until(check: () => boolean): Promise<void> {
  for (const deadline = Date.now() + 60_000; !check(); await setTimeout(5)) {
    if (Date.now() > deadline) throw new Error("Gave up after a minute.");
  }
}

const broker = await startMosquitto({ config: ["max_queued_messages 0"] });
const data = mkdtempSync(join(tmpdir(), "bridle-bench-"));
const gateway = await connectPeer(broker.url, ["gateway/node0/set"]);
const links = { house: { type: "mqtt", url: broker.url, discovery: true } };
const runtime = await createRuntime({ config: { model: "none", data, links } });
try {
  const messages = retainedMessages();
  for (const [topic, payload] of messages) await gateway.publish(topic, payload, true);

  const bareMs = await timedMs(async () => {
    const bare = await connectPeer(broker.url, ["#"]);
    await until(() => bare.heard.length === messages.size);
    await bare.stop();
  });

  const { registry } = runtime.parts;
  const isReady = ({ id }: { id: string }) =>
    registry.presence(id) === "alive" && Object.keys(registry.state(id)).length > 0;
  const cpuBefore = process.cpuUsage();
  const readyMs = await timedMs(async () => {
    await runtime.start();
    await until(() => registry.devices().length === entities && registry.devices().every(isReady));
  });
  const { user, system } = process.cpuUsage(cpuBefore);
  const cpuMs = Math.round((user + system) / 1_000);
  console.log(`${entities} entities available and with a state: ${readyMs} ms, with ${cpuMs} ms of CPU`);
  console.log(
    `A bare client receives the same messages in ${bareMs} ms: ratio ${(readyMs / bareMs).toFixed(1)}`,
  );

  gateway.client.on("message", (_topic, state) =>
    gateway.client.publish("gateway/node0", `{"state":"${state}"}`),
  );
  const command = async (on: boolean) => {
    const { status } = await runtime.call({
      tool: "set",
      input: { device: "switch.node0.main", set: { on } },
    });
    if (status !== "confirmed") throw new Error(`The command was ${status}.`);
  };
  const quietMs = await timedMs(() => command(true));
  const flooder = await connectPeer(broker.url);
  for (let n = 1; n <= floodMessages; n++) flooder.client.publish("gateway/node1", `{"power":${n}}`);
  await until(() => Number(registry.state("sensor.node1.main").value) > 12.3);
  const floodedMs = await timedMs(() => command(false));
  console.log(
    `A confirmed command: ${quietMs} ms when quiet, ${floodedMs} ms behind ${floodMessages} messages`,
  );
  await flooder.stop();
} finally {
  await runtime.stop();
  await gateway.stop();
  await broker.stop();
  rmSync(data, { recursive: true });
}
