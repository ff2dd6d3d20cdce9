import type { Clock } from "../../core/clock.js";
import type { EventLog } from "../../observability/event-log.js";
import type { Store } from "../../store/store.js";

const migrations = [
  "CREATE TABLE mistimed_events (seq INTEGER PRIMARY KEY, boot_id TEXT NOT NULL, monotonic_ms REAL NOT NULL)",
];
const mistimedMax = 200_000;

/** Gives actions and alerts their true time, once the clock is trusted. */
export class EventTimes {
  private mayBeMistimed = true;

  constructor(private readonly parts: { store: Store; clock: Clock; events: EventLog }) {
    const { store, clock } = parts;
    store.migrate("mistimed_events", migrations);
    store.defer(() => store.run("DELETE FROM mistimed_events WHERE boot_id != ?", clock.bootId));
  }

  /** Call it straight after an event is logged, so that this write follows the event's own. */
  note(): void {
    const { store, clock, events } = this.parts;
    if (clock.isWallTrusted()) return;
    const monotonicMs = clock.monotonicMs();
    this.mayBeMistimed = true;
    store.defer(() => {
      const seq = events.lastSeq();
      store.run("INSERT OR IGNORE INTO mistimed_events VALUES (?, ?, ?)", seq, clock.bootId, monotonicMs);
      store.run("DELETE FROM mistimed_events WHERE seq < ?", seq - mistimedMax);
    });
  }

  correct(): void {
    const { store, clock, events } = this.parts;
    if (!this.mayBeMistimed || !clock.isWallTrusted()) return;
    this.mayBeMistimed = false;
    const offsetMs = clock.wallMs() - clock.monotonicMs();
    store.writeWhenPossible(() => {
      const sql = "DELETE FROM mistimed_events WHERE boot_id = ? RETURNING seq, monotonic_ms";
      for (const { seq, monotonic_ms } of store.all<{ seq: number; monotonic_ms: number }>(
        sql,
        clock.bootId,
      )) {
        events.retime(seq, Math.round(monotonic_ms + offsetMs));
      }
    });
  }
}
