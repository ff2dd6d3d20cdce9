/**
 * HTTP request to pin edge on an emulated Uno, and the cost of a stream of readings.
 * After npm run build: npx tsx scripts/bench/serial.ts. It needs socat and the firmware's toolchain.
 */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { systemClock } from "../../src/core/clock.js";
import type { LinkHost } from "../../src/devices/link.js";
import { encodeFrame, FrameReader } from "../../src/devices/serial/frames.js";
import { serialLink } from "../../src/devices/serial/link-type.js";
import type { DeviceView } from "../../src/index.js";
import { BenchBoard } from "../firmware/bench-board.js";
import { runBridle } from "../firmware/running-bridle.js";
import { Workshop } from "../firmware/toolchain.js";
import type { Edge } from "../firmware/uno-process.js";
import { cpuMs } from "./usage.js";

const commands = 100;
const readingsPerSecond = 2_000;
const sensors = 20;
const streamMs = 10_000;

const workshop = new Workshop();
const clock = systemClock();
const newFolder = () => mkdtempSync(join(workshop.folder, "run-"));

async function until(check: () => unknown): Promise<void> {
  while (!(await check())) await pause(20);
}

async function measureLatency(): Promise<void> {
  const folder = newFolder();
  const path = join(folder, "tty");
  const board = new BenchBoard(workshop.build("examples/Greenhouse").hexPath);
  await board.order({ do: "plug", path, resets: true });
  const bridle = await runBridle(folder, { links: { bench: { type: "serial", path } } });
  try {
    await until(async () => {
      const devices = await bridle.request<DeviceView[]>("/v1/devices");
      return devices.some(
        ({ id, available, timeLeftMs }) => id === "pump" && available && timeLeftMs === undefined,
      );
    });
    const timesMs: Record<string, number[]> = { on: [], off: [] };
    for (let count = 0; count < 2 * commands; count++) {
      const on = count % 2 === 0;
      const edge = once(board, "edge") as Promise<[Edge]>;
      const startMs = clock.monotonicMs();
      const outcome = await bridle.request<{ status: string }>("/v1/devices/pump", { set: { on } });
      if (outcome.status !== "confirmed") throw new Error(JSON.stringify(outcome));
      timesMs[on ? "on" : "off"]?.push((await edge)[0].hostMs - startMs);
      await pause(50);
    }
    for (const [move, times] of Object.entries(timesMs)) {
      const at = (share: number) => times.toSorted((a, b) => a - b)[Math.floor(share * commands)]?.toFixed(1);
      console.log(
        `HTTP request to pin edge, ${move}: p50 ${at(0.5)} ms, p95 ${at(0.95)} ms (${commands} commands)`,
      );
    }
  } finally {
    await bridle.kill("SIGTERM");
    await board.remove();
  }
}

/** More readings than an Uno's line carries, so this board is a script, in a process of its own. */
async function playBoard(path: string): Promise<void> {
  const socat = spawn("socat", [`PTY,link=${path},raw,echo=0`, "STDIO"]);
  const say = (...bodies: string[]) => socat.stdin.write(Buffer.concat(bodies.map(encodeFrame)));
  const reader = new FrameReader();
  const started = new Promise<void>((start) =>
    socat.stdout.on("data", (bytes) => {
      for (const [verb, word] of reader.push(bytes).map((body) => body.split(" "))) {
        if (verb === "hello") say(`welcome ${word} 1 ${sensors} stream`);
        if (verb === "ping") say(`pong ${word}`);
        if (verb === "list")
          say(...[`id probe_${word}`, "kind sensor", "end 2"].map((fact) => `about ${word} ${fact}`));
        if (verb === "get") start();
      }
    }),
  );
  process.on("SIGTERM", () => process.exit(Number(!socat.kill())));
  await started;
  // A write every millisecond, as USB delivers them.
  for (let sent = 0, startMs = clock.monotonicMs(); ; await pause(1)) {
    const due = Math.floor(((clock.monotonicMs() - startMs) * readingsPerSecond) / 1_000) - sent;
    say(
      ...Array.from({ length: due }, () => `is probe_${sent++ % sensors} ${((sent % 997) / 10).toFixed(1)}`),
    );
  }
}

async function withStream(use: (path: string, folder: string) => Promise<void>): Promise<void> {
  const folder = newFolder();
  const path = join(folder, "tty");
  const board = spawn(process.execPath, [...process.execArgv, process.argv[1] ?? "", path], {
    stdio: "inherit",
  });
  try {
    await until(() => existsSync(path));
    await use(path, folder);
  } finally {
    board.kill();
  }
}

async function coreShare(pid: number | undefined): Promise<string> {
  const beforeMs = cpuMs(pid);
  await pause(streamMs);
  return `${((100 * (cpuMs(pid) - beforeMs)) / streamMs).toFixed(1)}% of a core`;
}

async function measureLink(path: string): Promise<void> {
  let readings = 0;
  const ignore = () => {};
  const host: LinkHost = {
    ...{ name: "bench", siteName: "bench", clock, resolvePath: (given) => given, announce: () => true },
    ...{ log: ignore, withdraw: ignore, setPresence: ignore, setConnected: ignore },
    ...{
      entryFor: () => undefined,
      isHeld: () => false,
      setAreas: ignore,
      limitedIds: () => [],
      notice: ignore,
    },
    report: () => readings++,
  };
  const link = await serialLink.create(serialLink.options.parse({ path }), [], host);
  await link.start();
  await until(() => readings > 2 * readingsPerSecond);
  readings = 0;
  const share = await coreShare(process.pid);
  console.log(`Decoding ${Math.round((readings * 1_000) / streamMs)} readings a second: ${share}`);
  await link.stop();
}

async function measureRuntime(path: string, folder: string): Promise<void> {
  const bridle = await runBridle(folder, { links: { bench: { type: "serial", path } } });
  try {
    await until(async () =>
      (await bridle.request<DeviceView[]>("/v1/devices")).some(({ state }) => state.value),
    );
    await pause(2_000);
    console.log(`The whole runtime, taking in the same stream: ${await coreShare(bridle.pid)}`);
  } finally {
    await bridle.kill("SIGTERM");
  }
}

const [, , boardPath] = process.argv;
try {
  if (boardPath) {
    workshop.remove();
    await playBoard(boardPath);
  }
  await measureLatency();
  await withStream(measureLink);
  await withStream(measureRuntime);
} finally {
  workshop.remove();
}
