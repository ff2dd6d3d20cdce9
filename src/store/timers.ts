import type { Cancel, Clock } from "../core/clock.js";
import type { Store } from "./store.js";
import type { Timeline } from "./timeline.js";

const migrations = [
  `CREATE TABLE timers (
    kind TEXT NOT NULL, id TEXT NOT NULL, boot_id TEXT NOT NULL, due_ms REAL NOT NULL, payload TEXT NOT NULL,
    PRIMARY KEY (kind, id)) WITHOUT ROWID`,
];

export const migrateTimers = (store: Store) => store.migrate("timers", migrations);

export interface Timer<Payload> {
  id: string;
  /** On the timeline. */
  dueMs: number;
  payload: Payload;
}

export interface TimerOptions<Payload> {
  /** Names this owner's rows in the one timer table. */
  kind: string;
  /** The timer stays stored until it is cleared, so a crash during this call brings it back. */
  onDue(timer: Timer<Payload>): void;
}

export interface TimerParts {
  store: Store;
  timeline: Timeline;
  clock: Clock;
}

/**
 * Timers that survive a restart. Memory leads and the disk follows with the next commit, so they keep
 * working on a full disk; commit after `set` to know that one is stored.
 */
export class DurableTimers<Payload> {
  private readonly timers = new Map<string, Timer<Payload>>();
  private readonly alarms = new Map<string, Cancel>();
  private started = false;

  constructor(
    private readonly parts: TimerParts,
    private readonly options: TimerOptions<Payload>,
  ) {
    migrateTimers(parts.store);
    const rows = parts.store.all<{ id: string; due_ms: number; payload: string }>(
      "SELECT * FROM timers WHERE kind = ?",
      options.kind,
    );
    for (const { id, due_ms, payload } of rows)
      this.timers.set(id, { id, dueMs: due_ms, payload: JSON.parse(payload) });
  }

  start(): void {
    this.started = true;
    for (const timer of this.timers.values()) this.arm(timer);
  }

  stop(): void {
    this.started = false;
    for (const cancel of this.alarms.values()) cancel();
    this.alarms.clear();
  }

  get(id: string): Timer<Payload> | undefined {
    return this.timers.get(id);
  }

  set(timer: Timer<Payload>): void {
    this.timers.set(timer.id, timer);
    this.arm(timer);
    this.persist(timer.id);
  }

  clear(id: string): void {
    if (!this.timers.delete(id)) return;
    this.alarms.get(id)?.();
    this.alarms.delete(id);
    this.persist(id);
  }

  private arm(timer: Timer<Payload>): void {
    if (!this.started) return;
    this.alarms.get(timer.id)?.();
    const delayMs = timer.dueMs - this.parts.timeline.nowMs();
    this.alarms.set(
      timer.id,
      this.parts.clock.after(delayMs, () => this.options.onDue(timer)),
    );
  }

  private persist(id: string): void {
    const { store, timeline, clock } = this.parts;
    const { kind } = this.options;
    const write = () => {
      const timer = this.timers.get(id);
      if (!timer) return void store.run("DELETE FROM timers WHERE kind = ? AND id = ?", kind, id);
      const payload = JSON.stringify(timer.payload);
      store.run(
        "INSERT OR REPLACE INTO timers VALUES (?, ?, ?, ?, ?)",
        kind,
        id,
        clock.bootId,
        timer.dueMs,
        payload,
      );
      timeline.mark();
    };
    store.defer(write, `timer ${kind} ${id}`);
  }
}
