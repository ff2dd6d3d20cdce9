/**
 * Every feature through every interface, on a small site and a large one, beside the floors that Node and the disk
 * set. The two sites take turns, so that noise falls on both alike. Needs Linux, a build, mosquitto and chromium.
 *
 *     tsx scripts/bench/interfaces.ts [start] [idle] [weight] [http] [cli] [chat] [mqtt] [mcp] [dashboard] [library]
 */
import { execFileSync } from "node:child_process";
import {
  closeSync,
  copyFileSync,
  fsyncSync,
  mkdtempSync,
  openSync,
  rmSync,
  statSync,
  writeSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { chromium } from "playwright-core";
import { secondMs } from "../../src/core/duration.js";
import type { TurnResult } from "../../src/index.js";
import { databaseIn } from "../../src/store/data-folder.js";
import { startMosquitto } from "../../test/support/broker.js";
import { mainScript, type RunningBridle, startBridle } from "../firmware/running-bridle.js";
import { dashboard } from "./interfaces/dashboard.js";
import { demand, done, type Job, plainCommand, sessions } from "./interfaces/features.js";
import { buildSite, large, type Site, small, writeConfig } from "./interfaces/site.js";
import { chat, commandLine, http, library, mcp, mqtt, type Way } from "./interfaces/ways.js";
import { percentile, timed } from "./timing.js";
import { cpuMs, proportionalMb, residentMb } from "./usage.js";

const named = process.argv.slice(2);
const isWanted = (part: string) => named.length === 0 || named.includes(part);
const roundsMin = 3;
const roundsMax = 25;
const jobBudgetMs = 700;
const tailRounds = 1_000;
const [settleMs, idleMs] = [12 * secondMs, 20 * secondMs];

const scratch = mkdtempSync(join(tmpdir(), "bridle-bench-"));
const sites: Site[] = Object.entries({ small, large }).map(([name, size]) => ({
  ...size,
  folder: join(scratch, name),
}));
const running = new Map<Site, RunningBridle>();
const cleanUps: (() => unknown)[] = [];

function row(what: string, ...figures: (number | string)[]): void {
  const cell = (figure: number | string) =>
    (typeof figure === "string" ? figure : figure.toFixed(figure < 1 ? 2 : figure < 100 ? 1 : 0)).padStart(
      12,
    );
  console.log(what.padEnd(46) + figures.map(cell).join(""));
}

/** The first round is cold, and is shown by itself. */
async function compare(what: string, jobs: Job[], rounds: number, budgetMs = Infinity): Promise<void> {
  const timesMs = jobs.map((): number[] => []);
  const endMs = performance.now() + budgetMs;
  for (let index = 0; index <= rounds && (index <= roundsMin || performance.now() < endMs); index++) {
    for (const [at, job] of jobs.entries()) timesMs[at]?.push(await timed(() => job(index)));
  }
  const at = (share: number) => timesMs.map((samples) => percentile(samples.slice(1), share));
  row(`  ${what}`, ...at(0.5), ...(timesMs[1]?.slice(0, 1) ?? []));
  if (rounds >= tailRounds) row("    p99", ...at(0.99));
}

async function bridleOf(site: Site): Promise<RunningBridle> {
  const bridle = running.get(site) ?? (await startBridle(site.folder));
  running.set(site, bridle);
  return bridle;
}

async function stop(site: Site): Promise<void> {
  await running.get(site)?.kill("SIGTERM");
  running.delete(site);
}

async function firstCommand(site: Site, index: number): Promise<void> {
  const body = { text: plainCommand(site, index) };
  demand((await (await bridleOf(site)).request<TurnResult>("/v1/ask", body)).reply, done);
}

async function measureFloors(): Promise<void> {
  row("Floors", "p50 ms");
  const file = openSync(join(scratch, "sync"), "w");
  const sync: Job = async (index) => {
    writeSync(file, Buffer.alloc(4_096, index), 0, 4_096, 0);
    fsyncSync(file);
  };
  await compare("one write and sync", [sync], 200);
  closeSync(file);
  await compare("an empty Node program", [async () => execFileSync(process.execPath, ["-e", ""])], 9);
  await compare("bridle --help", [async () => execFileSync(process.execPath, [mainScript, "--help"])], 9);
}

async function measureStart(): Promise<void> {
  const timesMs = sites.map((): number[] => []);
  for (let index = 0; index <= 7; index++) {
    for (const [at, site] of sites.entries()) {
      timesMs[at]?.push(await timed(() => firstCommand(site, index)));
      await stop(site);
    }
  }
  row("Start to the first plain command served", ...timesMs.map((all) => percentile(all.slice(1), 0.5)));
  row("  the first time, with a new config", ...timesMs.map(([first]) => first ?? Number.NaN));
}

async function measureIdle(): Promise<void> {
  for (const site of sites) await firstCommand(site, 0);
  const pids = sites.map((site) => running.get(site)?.pid);
  await setTimeout(settleMs);
  const beforeMs = pids.map(cpuMs);
  await setTimeout(idleMs);
  row("Idle, MB resident", ...pids.map(residentMb));
  row("Idle, % of a core", ...pids.map((pid, at) => (100 * (cpuMs(pid) - (beforeMs[at] ?? 0))) / idleMs));
}

/** One at a time, and on a copy of Node, so that no other process takes a share of its pages. */
async function measureWeight(): Promise<void> {
  const node = join(scratch, "node");
  copyFileSync(process.execPath, node);
  for (const site of sites) await stop(site);
  for (const [what, model] of Object.entries({
    "the reader": "none",
    "the llama.cpp model too": "default",
  })) {
    const sizesMb: number[] = [];
    for (const site of sites) {
      writeConfig(site, { model });
      const bridle = await startBridle(site.folder, [], node);
      running.set(site, bridle);
      if (model !== "none") await bridle.logged("model");
      for (let index = 0; index < 100; index++) await firstCommand(site, index);
      await setTimeout(settleMs);
      sizesMb.push(proportionalMb(bridle.pid));
      await stop(site);
      writeConfig(site);
    }
    row(`MB (PSS) with ${what}`, ...sizesMb);
  }
}

async function measureWay(name: string, open: (site: Site) => Promise<Way> | Way, rounds = roundsMax) {
  if (!isWanted(name)) return;
  console.log(name);
  const ways: Way[] = [];
  try {
    for (const site of sites) ways.push(await open(site));
    for (const feature of Object.keys(ways[0]?.jobs ?? {})) {
      const jobs = ways.flatMap((way) => way.jobs[feature] ?? []);
      const hasTail = ["http", "library"].includes(name) && ["plain command", "set"].includes(feature);
      if (hasTail) await compare(feature, jobs, tailRounds);
      else await compare(feature, jobs, rounds, jobBudgetMs);
    }
  } finally {
    for (const way of ways) await way.close?.();
  }
}

/** Remote commands need the uplink, so the site starts again with one, and first sends its backlog. */
async function overBroker(site: Site): Promise<Way> {
  const broker = await startMosquitto({ config: ["set_tcp_nodelay true"] });
  cleanUps.push(broker.stop);
  const senders = Object.fromEntries(sessions.map((name) => [name, { role: "owner" }]));
  await stop(site);
  writeConfig(site, { uplink: { url: broker.url }, remote: { senders } });
  const bridle = await bridleOf(site);
  writeConfig(site);
  type Telemetry = { uplink: { connected: boolean } };
  while (!(await bridle.request<Telemetry>("/v1/telemetry")).uplink.connected) await setTimeout(50);
  return mqtt(site, broker.url);
}

async function launchChromium() {
  const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  const args = ["--disable-background-networking", "--disable-component-update", "--disable-sync"];
  const browser = await chromium.launch({ executablePath, args });
  cleanUps.push(() => browser.close());
  return browser;
}

try {
  await measureFloors();
  const builtMs = await timed(() =>
    Promise.all(sites.map((site) => buildSite(site, ["owner", "mcp", "remote:notes"]))),
  );
  const largeMb = statSync(databaseIn(join(scratch, "large", "data"))).size / 1e6;
  console.log(
    `The large site's database is ${largeMb.toFixed(0)} MB, built in ${(builtMs / secondMs).toFixed(1)} s.\n`,
  );
  row("p50 in ms", "small", "large", "large, cold");
  if (isWanted("start")) await measureStart();
  if (isWanted("weight")) await measureWeight();
  if (isWanted("idle")) await measureIdle();
  await measureWay("http", async (site) => http(site, await bridleOf(site)));
  await measureWay("cli", async (site) => bridleOf(site).then(() => commandLine(site)));
  await measureWay("chat", async (site) => chat(site, await bridleOf(site)));
  await measureWay("mcp", async (site) => bridleOf(site).then(() => mcp(site)));
  let browser: ReturnType<typeof launchChromium> | undefined;
  await measureWay("dashboard", async (site) => {
    browser ??= launchChromium();
    return dashboard(site, await bridleOf(site), await browser);
  });
  if (running.size > 0)
    row("MB resident after all that", ...sites.map((site) => residentMb(running.get(site)?.pid)));
  await measureWay("mqtt", overBroker, 8);
  for (const site of sites) await stop(site);
  await measureWay("library", library);
} finally {
  for (const site of sites) await stop(site);
  for (const cleanUp of cleanUps) await cleanUp();
  rmSync(scratch, { recursive: true });
}
