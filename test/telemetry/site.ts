import { onTestFinished } from "vitest";
import { historyFeature, uplinkFeature } from "../../src/harness/telemetry-features.js";
import { createRuntime } from "../../src/index.js";
import { startRuntime } from "../support/runtime.js";

export const devices = {
  probe: {
    kind: "sensor",
    name: "Bench Temperature",
    class: "temperature",
    unit: "°C",
    max: 1e9,
    link: "bench",
  },
  meter: { kind: "sensor", name: "Shed Energy", unit: "kWh", link: "bench" },
  load: { kind: "sensor", name: "Shed Power", unit: "W", link: "bench" },
  note: { kind: "sensor", name: "Panel Message", link: "bench" },
  pump: { kind: "switch", name: "Feed Pump", link: "bench" },
  hatch: { kind: "binary_sensor", name: "Loft Hatch", class: "door", link: "bench" },
};

/** On a simulated clock. */
export async function startSite(config: object = {}, options: object = {}) {
  const started = await startRuntime({ devices, ...config }, options);
  const { runtime } = started;
  const history = runtime.feature(historyFeature);
  const ask = (device: string, statistic?: string, period?: string) =>
    runtime.call({ tool: "history", input: { devices: [device], statistic, period } });
  const stored = async (device?: string, field = device && "value") => {
    const all = [];
    for await (const points of history.points({ device, field, fromMs: 0, toMs: Infinity }))
      all.push(...points);
    return all;
  };
  return { ...started, history, ask, stored };
}

/** On the real clock, for real brokers. */
export async function startBoard(config: object, options: object = {}) {
  const runtime = await createRuntime({
    config: { name: "shed", model: "none", links: { bench: { type: "sim" } }, devices, ...config },
    storage: "memory",
    ...options,
  });
  onTestFinished(() => runtime.stop());
  await runtime.start();
  const sim = runtime.parts.links.get("bench");
  const history = runtime.feature(historyFeature);
  let next = 0;
  /** Commits `count` readings of the probe, whose values count up from 1. */
  const feed = (count: number) => {
    for (let index = 0; index < count; index++) sim.change("probe", { value: ++next });
    history.commit();
  };
  return { runtime, sim, history, feed, uplink: runtime.feature(uplinkFeature) };
}

export const recordsOn = (peer, topic: string) =>
  peer.payloads(topic).flatMap((payload) => JSON.parse(payload));
export const patiently = { timeout: 40_000, interval: 20 };
