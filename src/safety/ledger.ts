import { type Cancel, type Clock, every } from "../core/clock.js";
import { dayMs, secondMs } from "../core/duration.js";
import type { Device } from "../devices/device.js";
import type { Store } from "../store/store.js";
import type { Timeline } from "../store/timeline.js";

const migrations = [
  `CREATE TABLE runs (
    device TEXT NOT NULL, started_ms REAL NOT NULL, ended_ms REAL, PRIMARY KEY (device, started_ms)) WITHOUT ROWID`,
];

/** While a run counts against a daily limit, a power cut can hide at most this much of it. */
const markEveryMs = 10 * secondMs;

interface Run {
  startedMs: number;
  endedMs: number | null;
}

export interface Allowance {
  leftMs: number;
  limit: "max_on" | "max_per_day";
}

/** While it runs, what it ran 24 hours earlier stops counting, so only the gaps between those runs use up what is spare. */
function withFreedTime(spareMs: number, runs: Run[], nowMs: number): number {
  let leftMs = spareMs;
  let edgeMs = nowMs - dayMs;
  for (const { startedMs, endedMs } of runs) {
    const fromMs = Math.max(startedMs, edgeMs);
    if (endedMs === null || spareMs < 0 || fromMs > nowMs - dayMs + leftMs) break;
    leftMs += Math.max(endedMs - fromMs, 0);
    edgeMs = Math.max(edgeMs, endedMs);
  }
  return leftMs;
}

/** When each limited output was on, on the timeline. A run that is not known to have ended counts as going on. */
export class Ledger {
  /** Oldest first. */
  private readonly runs = new Map<string, Run[]>();
  private readonly restFromMs: number;
  private readonly marking = new Map<string, Cancel>();

  constructor(
    private readonly store: Store,
    private readonly timeline: Timeline,
    private readonly clock: Clock,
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
    if (safety.maxPerDayMs !== undefined && !this.marking.has(id)) {
      const mark = () => this.store.defer(() => this.timeline.mark(), "mark");
      this.marking.set(id, every(this.clock, markEveryMs, mark));
    }
    if (!limited || this.isRunning(id)) return () => {};
    const run = { startedMs: this.timeline.nowMs(), endedMs: null };
    this.runsOf(id).push(run);
    this.save(id, run);
    return () => {
      this.runs.set(
        id,
        this.runsOf(id).filter((other) => other !== run),
      );
      this.stopMarking(id);
      this.save(id, run);
    };
  }

  end(deviceId: string): void {
    this.stopMarking(deviceId);
    const run = this.runs.get(deviceId)?.at(-1);
    if (!run || run.endedMs !== null) return;
    run.endedMs = Math.max(this.timeline.nowMs(), run.startedMs);
    this.save(deviceId, run);
  }

  /** The timeline may miss the end of a run that a power cut found open, so that is booked as a run before it. */
  chargeHiddenTime(deviceId: string, plannedMs: number): void {
    const runs = this.runsOf(deviceId);
    const open = runs.at(-1);
    if (open?.endedMs !== null) return;
    const hidden = { startedMs: open.startedMs - Math.max(plannedMs, markEveryMs), endedMs: open.startedMs };
    while (runs.some(({ startedMs }) => startedMs === hidden.startedMs)) hidden.startedMs--;
    runs.push(hidden);
    runs.sort((a, b) => a.startedMs - b.startedMs);
    this.save(deviceId, hidden);
  }

  stop(): void {
    for (const id of this.marking.keys()) this.stopMarking(id);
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
      allowances.push({
        limit: "max_per_day",
        leftMs: withFreedTime(safety.maxPerDayMs - usedMs, runs, nowMs),
      });
    }
    return allowances.sort((a, b) => a.leftMs - b.leftMs)[0];
  }

  /** `offForMs` is how long ago it was seen off, which is all there is to go by while its run is open. */
  restLeftMs({ id, safety }: Device, offForMs: number | undefined): number {
    if (safety.minOffMs === undefined) return 0;
    const nowMs = this.timeline.nowMs();
    const endedMs = this.isRunning(id)
      ? nowMs - (offForMs ?? nowMs)
      : (this.runs.get(id)?.at(-1)?.endedMs ?? 0);
    return Math.max(Math.max(endedMs, this.restFromMs) + safety.minOffMs - nowMs, 0);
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

  private stopMarking(deviceId: string): void {
    this.marking.get(deviceId)?.();
    this.marking.delete(deviceId);
  }

  /** Writes the run as it stands at the commit, or deletes it if it has been taken back. */
  private save(deviceId: string, { startedMs }: Run): void {
    const write = () => {
      const run = this.runsOf(deviceId).findLast((other) => other.startedMs === startedMs);
      if (run)
        this.store.run("INSERT OR REPLACE INTO runs VALUES (?, ?, ?)", deviceId, startedMs, run.endedMs);
      else this.store.run("DELETE FROM runs WHERE device = ? AND started_ms = ?", deviceId, startedMs);
      this.timeline.mark();
    };
    this.store.defer(write, `run ${deviceId} ${startedMs}`);
  }
}
