/**
 * How fast the built command makes outputs safe through a real broker, and what the gate costs. Build first, and
 * fetch the model with `bridle models pull`.
 *
 *     tsx scripts/bench/safety.ts [start] [stop] [gate] [--stops N] [--folder DIR]
 */
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";
import Database from "better-sqlite3";
import { libraryOwner } from "../../src/core/caller.js";
import { packagePath } from "../../src/inference/package-root.js";
import { startBroker } from "../../test/support/broker.js";
import { type RunningBridle, runBridle } from "../firmware/running-bridle.js";
import { percentile, timed } from "./timing.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { stops: { type: "string", default: "300" }, folder: { type: "string", default: tmpdir() } },
});
const folder = mkdtempSync(join(values.folder, "bridle-bench-"));
let running: RunningBridle | undefined;

/** Emits each command's payload with the time at which the broker got it. The pump obeys at once. */
const wire = new EventEmitter<Record<string, [atMs: number]>>();
const broker = await startBroker({
  authorizePublish(_client, { topic, payload }, allow) {
    allow();
    if (topic !== "pump/set") return;
    wire.emit(payload.toString(), performance.now());
    broker.aedes.publish(
      { cmd: "publish", topic: "pump/state", payload, qos: 0, dup: false, retain: false },
      () => {},
    );
  },
});

console.log(`${cpus()[0]?.model}, ${cpus().length} cores, Node ${process.version}`);
try {
  for (const [name, measure] of Object.entries({
    start: measureStart,
    stop: measureStop,
    gate: measureGate,
  })) {
    if (positionals.length === 0 || positionals.includes(name)) await measure();
  }
} finally {
  await running?.kill("SIGKILL");
  await broker.stop();
  rmSync(folder, { recursive: true });
}

function show(what: string, samplesMs: number[]): void {
  const at = (share: number) => percentile(samplesMs, share).toFixed(2);
  console.log(
    `${what}: median ${at(0.5)} ms, p99 ${at(0.99)} ms, worst ${at(1)} ms (${samplesMs.length} times)`,
  );
}

/** From the start of `cause` until the broker has the off. */
async function untilOff(cause: () => unknown): Promise<number> {
  const heard = once(wire, "OFF", { signal: AbortSignal.timeout(60_000) });
  const startedMs = performance.now();
  await cause();
  return (await heard)[0] - startedMs;
}

async function startSite(model: string) {
  const bridle = await runBridle(folder, {
    ...{ model, data: model, admission: { burst: 100_000 } },
    pipeline: { layers: { matcher: model === "none" } },
    links: { house: { type: "mqtt", url: broker.url } },
    devices: { pump: { kind: "switch", mqtt: { command_topic: "pump/set", state_topic: "pump/state" } } },
  });
  running = bridle;
  const post = (path: string, body: object = {}) => bridle.request<Record<string, unknown>>(path, body);
  const startPump = async (duration: string) => {
    for (let tries = 1; ; tries++) {
      const { status, reason } = await post("/v1/devices/pump", { set: { on: true }, for: duration });
      if (status === "confirmed") return;
      if (tries === 100) throw new Error(`The pump did not start: ${reason}`);
      await setTimeout(100);
    }
  };
  return { ...bridle, post, startPump };
}

async function measureStart(): Promise<void> {
  const [overdueMs, bareNodeMs] = [[] as number[], [] as number[]];
  let bridle = await startSite("none");
  for (let count = 0; count < 10; count++) {
    await bridle.startPump("1s");
    await bridle.kill("SIGKILL");
    bareNodeMs.push(await timed(() => once(spawn(process.execPath, ["-e", ""]), "exit")));
    await setTimeout(1_000);
    overdueMs.push(
      await untilOff(async () => {
        bridle = await startSite("none");
      }),
    );
    await setTimeout(200);
  }
  await bridle.kill("SIGKILL");
  show("Process start to an overdue off at the broker", overdueMs);
  show("  Node doing nothing", bareNodeMs);
}

async function measureStop(): Promise<void> {
  const { kill, logged, post, startPump } = await startSite("default");
  const { state, problem } = await logged("model");
  if (state !== "ready") throw new Error(`The model is not ready: ${problem}`);
  const ask = (count: number) =>
    post("/v1/ask", {
      text: `${count} seedlings look rather parched, so could the pump and the ${count} misters have a go`,
    });
  const turnMs = await timed(() => ask(-1));
  const [stopMs, roundTripMs] = [[] as number[], [] as number[]];
  for (let count = 0; stopMs.length < Number(values.stops); count++) {
    if (count > 5 * Number(values.stops)) throw new Error("The model's turns end before the stop can land.");
    await startPump("1m");
    const turn = ask(count);
    await setTimeout(5 + (Math.random() * turnMs) / 2);
    const idleMs = await timed(() => post("/v1/nothing"));
    const tookMs = await untilOff(() => post("/v1/stop"));
    await post("/v1/resume");
    // Only a stop that caught the model at work counts.
    if ((await turn).stopReason !== "cancelled") continue;
    stopMs.push(tookMs);
    roundTripMs.push(idleMs);
  }
  await kill("SIGKILL");
  show("POST /v1/stop to the off at the broker, while the model generates", stopMs);
  show("  an HTTP request that does nothing, meanwhile", roundTripMs);
}

/** A command costs two synced commits, the intent and the outcome, so two bare ones on the same disk are the floor. */
async function measureGate(): Promise<void> {
  const { createRuntime }: typeof import("../../src/index.js") = await import(packagePath("dist/index.js"));
  const devices = {
    pump: { kind: "switch", safety: { max_on: "1h", max_per_day: "5h", requires: ["tank > 10"] } },
    tank: { kind: "sensor", sim: { state: { value: 50 } } },
  };
  const runtime = await createRuntime({
    config: { data: join(folder, "gate"), model: "none", links: { bench: { type: "sim" } }, devices },
  });
  await runtime.start();
  const bare = new Database(join(folder, "bare.db"));
  bare.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE rows (value)");
  const commit = bare.prepare("INSERT INTO rows VALUES (1)");
  const submit = async (on: boolean, key?: string) => {
    const terms = { caller: libraryOwner, key, expiresMs: Number.POSITIVE_INFINITY, stopCount: 0 };
    const { status, reason } = await runtime.parts.safety.gate.submit({
      device: "pump",
      set: { on },
      ...terms,
    });
    if (status !== "confirmed") throw new Error(reason);
  };
  const [commandMs, syncsMs] = [[] as number[], [] as number[]];
  for (let count = 0; count < 2_000; count++) {
    commandMs.push(await timed(() => submit(true, String(count))));
    syncsMs.push(await timed(() => [commit.run(), commit.run()]));
    await submit(false);
    await setTimeout(0);
  }
  await runtime.stop();
  bare.close();
  show("A start through the gate and the journal", commandMs);
  show("  two bare synced commits", syncsMs);
  console.log(
    `  beyond the disk's own sync: ${(percentile(commandMs, 0.5) - percentile(syncsMs, 0.5)).toFixed(2)} ms`,
  );
}
