import type { Clock } from "../core/clock.js";
import type { Store } from "./store.js";

const migrations = [
  `CREATE TABLE timeline (
    id INTEGER PRIMARY KEY CHECK (id = 1), boot_id TEXT NOT NULL, offset_ms REAL NOT NULL,
    marked_ms REAL NOT NULL, marked_wall_ms REAL, running INTEGER NOT NULL)`,
  "ALTER TABLE timeline ADD COLUMN owes_boot INTEGER NOT NULL DEFAULT 0",
];

interface Mark {
  boot_id: string;
  offset_ms: number;
  marked_ms: number;
  marked_wall_ms: number | null;
  running: number;
  owes_boot: number;
}

/**
 * Monotonic time that carries on across reboots, for stored deadlines and rolling totals. It may lag
 * real time but never leads it: an outage counts only if the wall clock was trusted on both sides.
 */
export class Timeline {
  /** The board has rebooted since this data was last used. False at the very first start. */
  readonly rebooted: boolean;
  /** The previous process did not shut down. */
  readonly unclean: boolean;
  /** When the board booted, on this timeline. */
  readonly bootMs: number;
  /** True from a reboot until whoever acts on it says so, even if a process dies in between. */
  owesBoot: boolean;

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {
    store.migrate("timeline", migrations);
    const last = store.get<Mark>("SELECT * FROM timeline");
    this.rebooted = last !== undefined && last.boot_id !== clock.bootId;
    this.unclean = last?.running === 1;
    this.owesBoot = this.rebooted || last?.owes_boot === 1;
    this.bootMs = last && this.rebooted ? last.marked_ms + this.outageMs(last) : (last?.offset_ms ?? 0);
  }

  nowMs(): number {
    return this.bootMs + this.clock.monotonicMs();
  }

  /** Call it in every commit that stores a time from this timeline, so that none lies ahead of the next boot. */
  mark({ running } = { running: true }): void {
    const wallMs = this.clock.isWallTrusted() ? this.clock.wallMs() : null;
    this.store.run(
      "INSERT OR REPLACE INTO timeline VALUES (1, ?, ?, ?, ?, ?, ?)",
      this.clock.bootId,
      this.bootMs,
      this.nowMs(),
      wallMs,
      Number(running),
      Number(this.owesBoot),
    );
  }

  private outageMs(last: Mark): number {
    if (last.marked_wall_ms === null || !this.clock.isWallTrusted()) return 0;
    return Math.max(this.clock.wallMs() - this.clock.monotonicMs() - last.marked_wall_ms, 0);
  }
}
