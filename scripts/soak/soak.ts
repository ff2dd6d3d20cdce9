/**
 * Fifty sessions and a flood of readings, while the broker, the serial board and the model's process are each
 * killed again and again, the config is reloaded, and a rule and a controller work on. Exits with 1 if a check fails. Needs Linux, a build, `bridle models pull`, mosquitto,
 * socat and the firmware's toolchain.
 *
 *     tsx scripts/soak/soak.ts [--seconds 1800] [--slack 1] [--sabotage]
 *
 * `--slack` multiplies the limits on time and growth, for a busy machine.
 * `--sabotage` is the control: it adds a fault for each check, so that every one must fail.
 */

import { setMaxListeners } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { buildSync } from "esbuild";
import { secondMs } from "../../src/core/duration.js";
import type { HistoryStatus } from "../../src/telemetry/history.js";
import { freePort } from "../../test/support/broker.js";
import { childrenOf, cpuMs } from "../bench/usage.js";
import { type Logged, type RunningBridle, runBridle, saveConfig } from "../firmware/running-bridle.js";
import { Workshop } from "../firmware/toolchain.js";
import { Load } from "./load.js";
import { nowMs, runMs } from "./runs.js";
import { configFor, crossingMs, startCellar, startHouse } from "./site.js";
import { type Findings, judge, type Probe } from "./verdicts.js";

const { values } = parseArgs({
  options: {
    seconds: { type: "string", default: "1800" },
    slack: { type: "string", default: "1" },
    sabotage: { type: "boolean", default: false },
  },
});
const soakMs = Number(values.seconds) * secondMs;
if (!(soakMs >= 5 * secondMs)) throw new Error("--seconds takes a number of at least 5.");
const probeCount = Math.min(soakMs / secondMs, 40);
const reloadEveryMs = 45 * secondMs;
const outageMs = 1.5 * secondMs;
/** The model gives way to all else, so on a busy machine its load takes minutes. */
const comebackMaxMs = (values.sabotage ? 3 : 240) * secondMs;

interface Victim {
  everyMs: number;
  kill(): unknown;
  revive?(): unknown;
  /** Rises whenever the part has done a job for Bridle. */
  jobs(): number;
}

async function until(check: () => boolean, limitMs: number): Promise<boolean> {
  for (const endMs = nowMs() + limitMs; !check(); await setTimeout(50)) if (nowMs() >= endMs) return false;
  return true;
}

async function torment({ everyMs, kill, revive, jobs }: Victim, endMs: number) {
  const outages = { kills: 0, comebacks: 0 };
  await until(() => jobs() > 0, comebackMaxMs);
  do {
    const nextMs = nowMs() + everyMs * (0.75 + Math.random() / 2);
    await kill();
    outages.kills++;
    await setTimeout(outageMs);
    await revive?.();
    const jobsBefore = jobs();
    if (await until(() => jobs() > jobsBefore, comebackMaxMs)) outages.comebacks++;
    await setTimeout(Math.max(Math.min(nextMs, endMs) - nowMs(), 0));
  } while (nowMs() < endMs);
  return outages;
}

function killModelOf({ pid }: RunningBridle): boolean {
  const model = childrenOf(pid).find((child) => readFileSync(`/proc/${child}/cmdline`).includes("act-child"));
  if (model !== undefined) process.kill(model, "SIGKILL");
  return model !== undefined;
}

async function reload(bridle: RunningBridle, load: Load, edition: number): Promise<void> {
  load.reloadingUntilMs = Number.POSITIVE_INFINITY;
  let isBack = false;
  const listen = ({ type }: Logged) => {
    isBack ||= type === "listening";
  };
  bridle.log.on("event", listen);
  saveConfig(workshop.folder, configOf(edition));
  await bridle.request("/v1/reload", {}).catch(() => {});
  await until(() => isBack, comebackMaxMs);
  bridle.log.off("event", listen);
  load.reloadingUntilMs = nowMs();
}

function configOf(edition: number): object {
  const { automations, ...config } = configFor(house.url, cellar.path, edition);
  const rest = values.sabotage ? { admission: { burst: 1e6, queue: 10_000 } } : { automations };
  return { ...config, ...rest, http: { port } };
}

function probeOptions(folder: string): string[] {
  const outfile = join(folder, "probe.mjs");
  buildSync({ entryPoints: [fileURLToPath(new URL("probe.ts", import.meta.url))], outfile, format: "esm" });
  return ["--expose-gc", "--import", `${pathToFileURL(outfile)}${values.sabotage ? "?sabotage" : ""}`];
}

/** A process that stands still cannot end a run. */
async function freeze({ child }: RunningBridle, isRunning: () => boolean): Promise<void> {
  await until(isRunning, soakMs);
  child.kill("SIGSTOP");
  await setTimeout(2 * runMs);
  child.kill("SIGCONT");
}

async function soak(bridle: RunningBridle): Promise<Findings> {
  const [probes, faults] = [[] as Probe[], [] as string[]];
  bridle.log.on("line", (line) => faults.push(line));
  bridle.log.on("event", (event) => {
    if (event.type === "probe") probes.push(event as unknown as Probe);
    if (event.type === "fault") faults.push(String(event.stack ?? event.message));
  });
  const { state, problem } = await bridle.logged("model");
  if (state !== "ready") throw new Error(`The model is not ready: ${problem}`);
  const pauses: Logged[] = [];
  bridle.log.on("event", (event) => event.type === "pause" && pauses.push(event));

  const done = new AbortController();
  setMaxListeners(0, done.signal);
  const load = new Load(bridle, done.signal);
  const loaded = load.run(house.runs, cellar.runs);
  const [startedMs, cpuBeforeMs] = [nowMs(), cpuMs(bridle.pid)];
  house.beacon.switches = 0;
  const probing = setInterval(() => bridle.child.kill("SIGUSR2"), soakMs / probeCount);
  if (values.sabotage) await freeze(bridle, () => house.runs.unended.length > 0);
  const endMs = startedMs + soakMs;
  let edition = 0;
  const [broker, board, model, reloads] = await Promise.all([
    torment({ ...house, everyMs: 20 * secondMs, jobs: () => house.runs.lateMs.length }, endMs),
    torment(
      {
        ...cellar,
        ...(values.sabotage && { revive: undefined, kill: cellar.stop }),
        everyMs: 12 * secondMs,
        jobs: () => cellar.runs.lateMs.length,
      },
      endMs,
    ),
    torment(
      {
        kill: () => until(() => killModelOf(bridle), comebackMaxMs),
        everyMs: 40 * secondMs,
        jobs: () => load.modelTurns,
      },
      endMs,
    ),
    setTimeout(Math.min(soakMs / 2, reloadEveryMs)).then(() =>
      torment(
        { kill: () => reload(bridle, load, ++edition), everyMs: reloadEveryMs, jobs: () => load.turns },
        endMs,
      ),
    ),
  ]);
  clearInterval(probing);
  done.abort();
  await loaded;
  await until(() => house.runs.unended.length + cellar.runs.unended.length === 0, 5 * runMs);
  const { history } = await bridle.request<{ history: HistoryStatus }>("/v1/telemetry");
  const tookMs = nowMs() - startedMs;
  const corePercent = (100 * (cpuMs(bridle.pid) - cpuBeforeMs)) / tookMs;
  console.log(`${(tookMs / secondMs).toFixed(0)} s, with Bridle on ${corePercent.toFixed(0)}% of a core`);
  for (const key of ["residentMb", "liveMb"] as const)
    console.log(`${key}: ${probes.map((probe) => probe[key].toFixed(1)).join(" ")}`);
  console.log(`Bridle's loop paused for over 250 ms ${pauses.length} times`);
  for (const { ms, workingMs, queuedMs } of pauses.sort((a, b) => Number(b.ms) - Number(a.ms)).slice(0, 5))
    console.log(`  ${ms} ms: ${workingMs} at work, ${queuedMs} waiting for a core`);
  // Now, since the shutdown ends every run.
  const unended = [...house.runs.unended, ...cellar.runs.unended];
  await bridle.kill(values.sabotage ? "SIGHUP" : "SIGTERM");
  if (bridle.child.exitCode !== 0) faults.push(`Bridle ended with ${bridle.child.exitCode}`);
  const outages = { broker, board, model, reloads };
  return {
    probes,
    faults,
    load,
    outages,
    unended,
    misters: house.runs,
    cellar: cellar.runs,
    readings: history.readings,
    vessel: house.vessel,
    beacon: { ...house.beacon, crossings: Math.floor(tookMs / crossingMs) },
  };
}

const workshop = new Workshop();
const cellar = await startCellar(workshop);
const house = await startHouse();
const port = await freePort();
let bridle: RunningBridle | undefined;
try {
  bridle = await runBridle(workshop.folder, configOf(0), probeOptions(workshop.folder));
  for (const { check, passed, evidence } of judge(await soak(bridle), Number(values.slack))) {
    console.log(`${passed ? "pass" : "FAIL"} ${check}: ${evidence}`);
    if (!passed) process.exitCode = 1;
  }
} finally {
  await bridle?.kill("SIGKILL");
  await Promise.all([house.stop(), cellar.stop()]);
  workshop.remove();
}
