import { dayMs } from "../core/duration.js";
import type { Device } from "../devices/device.js";
import type { Store } from "../store/store.js";
import type { Timeline } from "../store/timeline.js";

const migrations = [
  `CREATE TABLE runs (
    device TEXT NOT NULL, started_ms REAL NOT NULL, ended_ms REAL, PRIMARY KEY (device, started_ms)) WITHOUT ROWID`,
];

interface Run {
  startedMs: number;
  endedMs: number | null;
}

export interface Allowance {
  leftMs: number;
  limit: "max_on" | "max_per_day";
}

/** When each limited output was on, on the timeline. A run that is not known to have ended counts as going on. */
export class Ledger {
  /** Oldest first. */
  private readonly runs = new Map<string, Run[]>();
  private readonly restFromMs: number;

  constructor(
    private readonly store: Store,
    private readonly timeline: Timeline,
  ) {
    store.migrate("ledger", migrations);
    const sql = "SELECT device, started_ms AS startedMs, ended_ms AS endedMs FROM runs ORDER BY started_ms";
    for (const { device, ...run } of store.all<Run & { device: string }>(sql)) this.runsOf(device).push(run);
    // After a crash nobody knows what ran meanwhile, so rest counts from now.
    this.restFromMs = timeline.unclean ? timeline.nowMs() : timeline.bootMs;
  }

  isRunning(deviceId: string): boolean {
    return this.runs.get(deviceId)?.at(-1)?.endedMs === null;
  }

  /** Notes an off-to-on edge. Returns how to take it back, if the start turns out not to have happened. */
  start({ id, safety }: Device): () => void {
    const limited = safety.maxOnMs ?? safety.maxPerDayMs ?? safety.minOffMs ?? safety.requires[0];
    if (!limited || this.isRunning(id)) return () => {};
    const run = { startedMs: this.timeline.nowMs(), endedMs: null };
    this.runsOf(id).push(run);
    this.save(id, run);
    return () => {
      this.runs.set(
        id,
        this.runsOf(id).filter((other) => other !== run),
      );
      this.store.defer(() =>
        this.store.run("DELETE FROM runs WHERE device = ? AND started_ms = ?", id, run.startedMs),
      );
    };
  }

  end(deviceId: string, atMs = this.timeline.nowMs()): void {
    const run = this.runs.get(deviceId)?.at(-1);
    if (!run || run.endedMs !== null) return;
    run.endedMs = Math.max(atMs, run.startedMs);
    this.save(deviceId, run);
  }

  /** How much longer the device may be on, and which limit says so. */
  allowance({ id, safety }: Device): Allowance | undefined {
    const nowMs = this.timeline.nowMs();
    const runs = this.runs.get(id) ?? [];
    const allowances: Allowance[] = [];
    if (safety.maxOnMs !== undefined) {
      const edgeMs = this.isRunning(id) ? (runs.at(-1)?.startedMs ?? nowMs) : nowMs;
      allowances.push({ limit: "max_on", leftMs: safety.maxOnMs - (nowMs - edgeMs) });
    }
    if (safety.maxPerDayMs !== undefined) {
      const usedMs = runs.reduce(
        (sumMs, run) => sumMs + Math.max((run.endedMs ?? nowMs) - Math.max(run.startedMs, nowMs - dayMs), 0),
        0,
      );
      allowances.push({ limit: "max_per_day", leftMs: safety.maxPerDayMs - usedMs });
    }
    return allowances.sort((a, b) => a.leftMs - b.leftMs)[0];
  }

  restLeftMs({ id, safety }: Device): number {
    if (safety.minOffMs === undefined) return 0;
    const offSinceMs = Math.max(this.runs.get(id)?.at(-1)?.endedMs ?? 0, this.restFromMs);
    return Math.max(offSinceMs + safety.minOffMs - this.timeline.nowMs(), 0);
  }

  /** Keeps a day of runs, and each device's latest for its rest. */
  prune(): void {
    const sinceMs = this.timeline.nowMs() - dayMs;
    for (const [device, runs] of this.runs) {
      const kept = runs.filter((run) => run === runs.at(-1) || (run.endedMs ?? sinceMs) >= sinceMs);
      this.runs.set(device, kept);
      this.store.run("DELETE FROM runs WHERE device = ? AND started_ms < ?", device, kept[0]?.startedMs ?? 0);
    }
  }

  private runsOf(deviceId: string): Run[] {
    const runs = this.runs.get(deviceId) ?? [];
    this.runs.set(deviceId, runs);
    return runs;
  }

  private save(deviceId: string, run: Run): void {
    this.store.defer(() => {
      this.store.run("INSERT OR REPLACE INTO runs VALUES (?, ?, ?)", deviceId, run.startedMs, run.endedMs);
      this.timeline.mark();
    });
  }
}
