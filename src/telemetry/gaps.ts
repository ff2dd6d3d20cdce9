/** When Bridle could not hear a device, so that its last value is not taken to have lasted. */
import type { Clock } from "../core/clock.js";
import { minuteMs } from "../core/duration.js";
import type { Store } from "../store/store.js";
import type { Span } from "./point.js";

const migrations = [
  `CREATE TABLE reading_gaps (
    from_ms INTEGER NOT NULL, device TEXT NOT NULL, to_ms INTEGER, PRIMARY KEY (from_ms, device)) WITHOUT ROWID`,
];

const gapMinMs = minuteMs;
const rowsMax = 20_000;
const everyDevice = "";
const prune = `DELETE FROM reading_gaps WHERE from_ms <
  (SELECT from_ms FROM reading_gaps ORDER BY from_ms DESC LIMIT 1 OFFSET ${rowsMax})`;

export class Gaps {
  /** When each unavailable device was lost, on the monotonic clock. */
  private readonly lostMs = new Map<string, number>();

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {
    store.migrate("reading_gaps", migrations);
  }

  lost(device: string): void {
    if (!this.lostMs.has(device)) this.lostMs.set(device, this.clock.monotonicMs());
  }

  found(device: string): void {
    const fromMs = this.openSinceMs(device);
    this.lostMs.delete(device);
    if (fromMs !== undefined) this.add(device, fromMs, Math.round(this.clock.wallMs()));
  }

  /** Nothing heard before this time says anything about the time after it. */
  endAll(atMs: number): void {
    for (const device of this.lostMs.keys()) {
      const fromMs = this.openSinceMs(device);
      if (fromMs !== undefined) this.add(device, fromMs, null);
    }
    this.add(everyDevice, Math.round(atMs), null);
  }

  /** Whether `endAll` has been called for this time or a later one. */
  hasEnded(atMs: number): boolean {
    const sql = "SELECT 1 FROM reading_gaps WHERE from_ms >= ? AND device = ?";
    return this.store.get(sql, atMs, everyDevice) !== undefined;
  }

  /** Oldest first. Each suspends only a value that was reported before it began. */
  of(device: string, { fromMs, toMs }: Span): Span[] {
    const stored = this.store.all<{ fromMs: number; toMs: number | null }>(
      `SELECT from_ms AS fromMs, to_ms AS toMs FROM reading_gaps
      WHERE from_ms >= ? AND from_ms < ? AND device IN (?, ?) ORDER BY from_ms`,
      ...[fromMs, toMs, device, everyDevice],
    );
    const openMs = this.openSinceMs(device);
    if (openMs !== undefined) stored.push({ fromMs: openMs, toMs: null });
    return stored.map((gap) => ({ fromMs: gap.fromMs, toMs: gap.toMs ?? Infinity }));
  }

  private openSinceMs(device: string): number | undefined {
    const lastedMs = this.clock.monotonicMs() - (this.lostMs.get(device) ?? Infinity);
    return lastedMs >= gapMinMs ? Math.round(this.clock.wallMs() - lastedMs) : undefined;
  }

  private add(device: string, fromMs: number, toMs: number | null): void {
    const { store } = this;
    store.defer(() =>
      store.run("INSERT OR REPLACE INTO reading_gaps VALUES (?, ?, ?)", fromMs, device, toMs),
    );
    store.defer(() => store.run(prune), "prune gaps");
  }
}
