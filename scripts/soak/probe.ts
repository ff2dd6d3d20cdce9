/** Loaded into the Bridle under test. On SIGUSR2 it reports what is still in use after a collection. */
import { readdirSync, readFileSync } from "node:fs";

const tell = (news: object) => process.stderr.write(`${JSON.stringify(news)}\n`);

process.on("SIGUSR2", () => {
  const residentMb = process.memoryUsage.rss() / 2 ** 20;
  globalThis.gc?.();
  const { heapUsed, external } = process.memoryUsage();
  tell({
    type: "probe",
    residentMb,
    liveMb: (heapUsed + external) / 2 ** 20,
    handles: readdirSync("/proc/self/fd").length + process.getActiveResourcesInfo().length,
  });
});
process.on("uncaughtExceptionMonitor", (error, origin) =>
  tell({ type: "fault", level: "error", message: `${origin}: ${error.message}` }),
);

/** The main thread's time on a core, and in the queue for one. */
const scheduledMs = () =>
  readFileSync("/proc/self/schedstat", "utf8")
    .split(" ")
    .map((ns) => Number(ns) / 1e6);

// Says whose fault a pause was: Bridle's own work, a busy machine, or else the disk.
let before = { atMs: performance.now(), scheduled: scheduledMs() };
setInterval(() => {
  const now = { atMs: performance.now(), scheduled: scheduledMs() };
  const [workingMs, queuedMs] = now.scheduled.map((ms, at) => Math.round(ms - (before.scheduled[at] ?? 0)));
  const ms = Math.round(now.atMs - before.atMs);
  if (ms > 250) tell({ type: "pause", ms, workingMs, queuedMs });
  before = now;
}, 50).unref();

// The control run's faults, which the soak must catch.
if (new URL(import.meta.url).searchParams.has("sabotage")) {
  const leaked: Buffer[] = [];
  setInterval(() => leaked.push(Buffer.alloc(2 ** 20, 1)), 100).unref();
  process.on("SIGHUP", () => void Promise.reject(new Error("nobody handles this")));
}
