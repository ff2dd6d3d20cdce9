/**
 * Plays a corpus of discovery messages at a real runtime through a real broker, and judges it by the HTTP API.
 *
 *     tsx scripts/check-discovery.ts CORPUS.jsonl
 *
 * docs/mqtt.md describes the rows.
 */
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../src/core/errors.js";
import { idPart } from "../src/devices/mqtt/discovery/ids.js";
import { createRuntime, type DeviceView, type State } from "../src/index.js";
import { connectPeer, freePort, startBroker } from "../test/support/broker.js";

interface Sent {
  topic: string;
  payload: string;
}

interface Row extends Sent {
  id: string;
  before?: Sent[];
  removes?: boolean;
  states?: (Sent & { entity?: string; expect: State })[];
  commands?: { entity?: string; set: State; expect: Sent; then?: Sent[] }[];
}

const patienceMs = 3_000;
/** A device that reports a state that no row uses. Once it shows, all that was sent before has been handled. */
const marker = { kind: "sensor", mqtt: { state_topic: "check/marker" } };

async function eventually<T>(what: string, look: () => Promise<T | undefined | false>): Promise<T> {
  for (const deadline = Date.now() + patienceMs; Date.now() < deadline; await setTimeout(2)) {
    const seen = await look();
    if (seen) return seen;
  }
  throw new Error(`gave up waiting for ${what}`);
}

function samePayload(a: string, b: string): boolean {
  try {
    return isDeepStrictEqual(JSON.parse(a), JSON.parse(b));
  } catch {
    return a === b;
  }
}

function inRowTerms({ state, available }: DeviceView): Record<string, unknown> {
  return {
    ...state,
    available,
    open: state.position === undefined ? undefined : state.position !== 0,
    target: state.target_temperature,
    current: state.current_temperature,
    value: state.value ?? state.activity,
  };
}

function inDeviceTerms({ open, target, ...rest }: State): object {
  return {
    ...rest,
    position: open === undefined ? rest.position : open ? 100 : 0,
    target_temperature: target,
  };
}

async function play(row: Row): Promise<void> {
  const broker = await startBroker();
  const port = await freePort();
  const links = { house: { type: "mqtt", url: broker.url, discovery: true } };
  const config = {
    model: "none",
    http: { port },
    links,
    devices: { marker },
    commands: { confirm_within: "50ms" },
  };
  const runtime = await createRuntime({ config, storage: "memory", serve: true });
  const peer = await connectPeer(broker.url, ["#"]);
  const api = async <T>(path: string, body?: object) => {
    const response = await fetch(`http://127.0.0.1:${port}/v1/${path}`, {
      method: body ? "POST" : "GET",
      headers: {
        authorization: `Bearer ${runtime.identities.ownerToken}`,
        "content-type": "application/json",
      },
      body: JSON.stringify(body),
    });
    return (await response.json()) as T;
  };
  let marks = 0;
  const settled = async () => {
    await peer.publish(marker.mqtt.state_topic, String(++marks), true);
    const all = await eventually("the runtime to catch up", async () => {
      const devices = await api<DeviceView[]>("devices");
      return devices[0]?.state.value === marks && devices;
    });
    return all.slice(1);
  };
  const find = (devices: DeviceView[], entity?: string) => {
    const ending = entity && `.${idPart(entity.replaceAll(".", "_"))}`.toLowerCase();
    const found = devices.filter(({ id }) => !ending || id.toLowerCase().endsWith(ending));
    if (found.length !== 1 || !found[0]) throw new Error(`found ${found.length} devices, not one`);
    return found[0];
  };

  try {
    await runtime.start();
    await eventually("the runtime to listen", async () => peer.payloads("homeassistant/status").length > 0);
    for (const { topic, payload } of [...(row.before ?? []), row]) await peer.publish(topic, payload, true);
    // The first round trip sees the announcement handled, and the second its subscriptions made.
    await settled();
    let devices = await settled();
    if (Boolean(row.removes) !== (devices.length === 0))
      throw new Error(`${devices.length} devices are listed`);

    for (const { topic, payload, entity, expect } of row.states ?? []) {
      await peer.publish(topic, payload);
      devices = await settled();
      const shown = inRowTerms(find(devices, entity));
      for (const [field, value] of Object.entries(expect)) {
        const actual = typeof value === "string" ? String(shown[field]) : shown[field];
        if (actual !== value)
          throw new Error(`after ${payload} on ${topic}, ${field} is ${actual}, not ${value}`);
      }
    }

    for (const command of row.commands ?? []) {
      await settled();
      peer.heard.length = 0;
      const path = `devices/${find(devices, command.entity).id}`;
      const outcome = await api<{ approvalId?: string; reason?: string }>(path, {
        set: inDeviceTerms(command.set),
      });
      if (outcome.approvalId) await api(`approvals/${outcome.approvalId}`, { approve: true });
      await settled();
      const sent = peer.heard.filter(({ topic }) => topic !== marker.mqtt.state_topic);
      const wanted = [command.expect, ...(command.then ?? [])];
      const isRight = ({ topic, payload }: Sent, at: number) =>
        topic === sent[at]?.topic && samePayload(payload, sent[at].payload);
      if (sent.length !== wanted.length || !wanted.every(isRight)) {
        throw new Error(
          `${JSON.stringify(command.set)} sent ${JSON.stringify(sent)}. ${outcome.reason ?? ""}`,
        );
      }
    }
  } finally {
    await runtime.stop();
    await peer.stop();
    await broker.stop();
  }
}

const [file] = process.argv.slice(2);
if (!file) {
  console.error("Usage: tsx scripts/check-discovery.ts CORPUS.jsonl");
  process.exit(2);
}
const lines = readFileSync(file, "utf8").split("\n");
const rows = lines.filter((line) => line.trim()).map((line) => JSON.parse(line) as Row);
let passed = 0;
for (const row of rows) {
  try {
    await play(row);
    passed++;
  } catch (error) {
    console.log(`${row.id}: ${messageOf(error)}`);
  }
}
console.log(`${passed} of ${rows.length} rows pass`);
process.exitCode = passed === rows.length && passed > 0 ? 0 : 1;
