/**
 * From a reading to the command at the link, with 1 rule, 1,000 rules and 1,000 controllers, beside the same
 * command given straight to the gate. Then the idle CPU with those rules and 100 schedules. The database is a synced file, as on a board.
 *
 *     tsx scripts/bench/automation.ts [SAMPLES] [IDLE_SECONDS]
 */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate, setTimeout } from "node:timers/promises";
import type { SimLink } from "../../src/devices/sim/sim-link.js";
import { createRuntime } from "../../src/index.js";
import { percentile } from "./timing.js";

const samples = Number(process.argv[2] ?? 2_000);
const idleSeconds = Number(process.argv[3] ?? 60);
const warmUps = 200;

async function site(rules: number, schedules: number, areControllers = false) {
  const data = mkdtempSync(join(tmpdir(), "bridle-bench-"));
  const devices: Record<string, object> = {};
  const automations: Record<string, object> = {};
  for (let index = 0; index < rules; index++) {
    devices[`probe${index}`] = { kind: "sensor", sim: { state: { value: 50 } } };
    devices[`relay${index}`] = { kind: "switch" };
    automations[`rule${index}`] = areControllers
      ? { keep: { sensor: `probe${index}`, above: 30, raise: `relay${index}` } }
      : { when: `probe${index} < 30`, yield_for: "never", do: { device: `relay${index}`, set: "on" } };
  }
  for (let index = 0; index < schedules; index++) {
    automations[`daily${index}`] = {
      at: `03:${String(index % 60).padStart(2, "0")}`,
      do: { device: "relay0", set: "off" },
    };
  }
  const config = {
    data,
    model: "none",
    clock: { trusted: true },
    links: { bench: { type: "sim" } },
    devices,
    automations,
  };
  const runtime = await createRuntime({ config });
  await runtime.start();
  const sim = runtime.parts.links.get("bench") as SimLink;
  const send = sim.send.bind(sim);
  let onSend = (_atMs: number) => {};
  sim.send = (permit) => {
    onSend(performance.now());
    return send(permit);
  };
  return {
    async time(path: "rule" | "gate"): Promise<number> {
      sim.change("probe0", { value: 50 });
      // A controller switches its own relay off.
      if (areControllers) await setImmediate();
      else sim.change("relay0", { on: false });
      runtime.parts.store.flush();
      const sent = new Promise<number>((resolve) => {
        onSend = resolve;
      });
      const startedMs = performance.now();
      if (path === "rule") sim.change("probe0", { value: 20 });
      else void runtime.call({ tool: "set", input: { device: "relay0", set: { on: true } } });
      const sentMs = await sent;
      await setImmediate();
      return sentMs - startedMs;
    },
    async close() {
      await runtime.stop();
      rmSync(data, { recursive: true });
    },
  };
}

const small = await site(1, 0);
const large = await site(1_000, 100);
const controlled = await site(1_000, 0, true);
const cases = [
  { name: "direct command", take: () => small.time("gate"), times: [] as number[] },
  { name: "1 rule", take: () => small.time("rule"), times: [] as number[] },
  { name: "1,000 rules", take: () => large.time("rule"), times: [] as number[] },
  { name: "1,000 controllers", take: () => controlled.time("rule"), times: [] as number[] },
];
// In turns, so that a busy moment falls on all alike.
for (let sample = -warmUps; sample < samples; sample++) {
  for (const { take, times } of cases) {
    const ms = await take();
    if (sample >= 0) times.push(ms);
  }
}
for (const { name, times } of cases) {
  const ratio = percentile(times, 0.5) / percentile(cases[0]?.times ?? [], 0.5);
  console.log(
    `${name.padEnd(18)} p50 ${percentile(times, 0.5).toFixed(2)} ms  p99 ${percentile(times, 0.99).toFixed(2)} ms  ${ratio.toFixed(2)}x direct`,
  );
}
await small.close();
await controlled.close();

await setTimeout(5_000);
const before = process.cpuUsage();
await setTimeout(idleSeconds * 1_000);
const { user, system } = process.cpuUsage(before);
console.log(`idle CPU over ${idleSeconds} s: ${((user + system) / 1e4 / idleSeconds).toFixed(3)}%`);
await large.close();
