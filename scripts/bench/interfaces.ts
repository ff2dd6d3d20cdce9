/**
 * A plain command through the command line, HTTP and the library, on a small site and a large one, beside the floors
 * that Node and the disk set. Then the idle process's memory and CPU. Needs Linux and a build.
 *
 *     tsx scripts/bench/interfaces.ts [IDLE_SECONDS]
 */
import { execFileSync } from "node:child_process";
import { closeSync, fsyncSync, mkdtempSync, openSync, readFileSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { createRuntime, type TurnResult } from "../../src/index.js";
import { packagePath } from "../../src/inference/package-root.js";
import { runBridle } from "../firmware/running-bridle.js";
import { percentile, timed } from "./timing.js";

const idleSeconds = Number(process.argv[2] ?? 20);
const commandCount = 500;
const ticksPerSecond = 100;
const scratch = mkdtempSync(join(tmpdir(), "bridle-bench-"));
process.env.XDG_STATE_HOME = scratch;

const things = ["Stirrer", "Auger", "Blower", "Chiller", "Winch"];
const nameOf = (index: number) =>
  `Bay ${Math.floor(index / things.length) + 1} ${things[index % things.length]}`;

function site(deviceCount: number, ruleCount: number): object {
  const devices = Array.from({ length: deviceCount }, (_, index) => [
    `d${index}`,
    { kind: "switch", name: nameOf(index) },
  ]);
  const rules = Array.from({ length: ruleCount }, (_, index) => [
    `rule${index}`,
    { when: `probe > ${index}`, do: { device: `d${index}`, set: { on: false } } },
  ]);
  return {
    admission: { burst: 1_000_000 },
    links: { bench: { type: "sim" } },
    devices: { ...Object.fromEntries(devices), probe: { kind: "sensor" } },
    automations: Object.fromEntries(rules),
  };
}

async function show(what: string, count: number, work: (index: number) => unknown): Promise<void> {
  const timesMs: number[] = [];
  for (let index = 0; index < count; index++) timesMs.push(await timed(() => work(index)));
  const tail = count >= 100 ? `, p99 ${percentile(timesMs, 0.99).toFixed(1)} ms` : "";
  console.log(`  ${what}: p50 ${percentile(timesMs, 0.5).toFixed(1)} ms${tail}`);
}

const node = (...args: string[]) => execFileSync(process.execPath, args, { encoding: "utf8" });
const bridle = (...args: string[]) => node(packagePath("dist/cli/main.js"), ...args);

function demandDone({ actions, reply }: TurnResult): void {
  if (actions[0]?.status !== "confirmed") throw new Error(reply);
}

async function measure(deviceCount: number, ruleCount: number): Promise<void> {
  console.log(`${deviceCount} devices, ${ruleCount} automations`);
  const config = site(deviceCount, ruleCount);
  const sentence = (index: number) =>
    `turn ${index % 2 ? "off" : "on"} the ${nameOf((index * 7) % deviceCount)}`;
  const folder = mkdtempSync(join(scratch, "site-"));
  const ask = async (index: number) =>
    demandDone(await running.request("/v1/ask", { text: sentence(index) }));
  let running = await runBridle(folder, config);

  const startsMs: number[] = [];
  for (let index = 0; index < 7; index++) {
    await running.kill("SIGTERM");
    startsMs.push(
      await timed(async () => {
        running = await runBridle(folder, config);
        await ask(index);
      }),
    );
  }
  console.log(`  start to the first plain command served: p50 ${percentile(startsMs, 0.5).toFixed(0)} ms`);

  const cpuTicks = () =>
    readFileSync(`/proc/${running.pid}/stat`, "utf8")
      .split(" ")
      .slice(13, 15)
      .reduce((sum, ticks) => sum + Number(ticks), 0);
  await setTimeout(15_000);
  const ticksBefore = cpuTicks();
  await setTimeout(idleSeconds * 1_000);
  const residentKb = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${running.pid}/status`, "utf8"))?.[1]);
  const cpuPercent = (100 * (cpuTicks() - ticksBefore)) / ticksPerSecond / idleSeconds;
  console.log(`  idle: ${(residentKb / 1_024).toFixed(0)} MB resident, ${cpuPercent.toFixed(2)}% of a core`);

  await show("POST /v1/ask", commandCount, ask);
  await show("POST /v1/devices/:id", commandCount, (index) =>
    running.request("/v1/devices/d1", { set: { on: index % 2 === 0 } }),
  );
  await show("GET /v1/devices", 100, () => running.request("/v1/devices"));
  await show("bridle ask, through the running instance", 9, (index) =>
    demandDone(JSON.parse(bridle("ask", sentence(index), "--json"))),
  );
  await running.kill("SIGTERM");

  const runtime = await createRuntime({
    config: { ...config, model: "none", data: join(folder, "library") },
  });
  await runtime.start();
  await show("runtime.ask", commandCount, async (index) => demandDone(await runtime.ask(sentence(index))));
  await runtime.stop();
}

try {
  console.log("Floors");
  const file = openSync(join(scratch, "sync"), "w");
  await show("one write and sync", commandCount, (index) => {
    writeSync(file, Buffer.alloc(4_096, index), 0, 4_096, 0);
    fsyncSync(file);
  });
  closeSync(file);
  await show("an empty Node program", 9, () => node("-e", ""));
  await show("bridle --help", 9, () => bridle("--help"));
  await measure(10, 0);
  await measure(2_000, 1_000);
} finally {
  rmSync(scratch, { recursive: true });
}
