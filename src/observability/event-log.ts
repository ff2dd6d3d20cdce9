import { EventEmitter } from "node:events";
import { type Clock, isoTime } from "../core/clock.js";
import { type Redact, redactPersonal } from "../core/redact.js";
import type { Store } from "../store/store.js";
import { type Chore, sweep } from "../store/sweep.js";

const migrations = [
  `CREATE TABLE events (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, ts_ms INTEGER NOT NULL, level TEXT NOT NULL, type TEXT NOT NULL,
    run TEXT, session TEXT, layer TEXT, step INTEGER, data TEXT NOT NULL);
  CREATE INDEX events_by_run ON events (run) WHERE run IS NOT NULL;
  CREATE INDEX events_for_outside ON events (seq) WHERE type IN ('action', 'alert');`,
];

/** The events that hold what people and models say. */
const spoken = new Set(["heard", "rephrased", "matched", "proposed", "talked", "tool", "turn"]);

/** Bounds the search for a device that seldom moves. */
const activitySearched = 20_000;

export const levels = ["debug", "info", "warn", "error"] as const;
export type Level = (typeof levels)[number];

/** Where in a turn something happened. */
export interface EventScope {
  run?: string;
  session?: string;
  layer?: string;
  step?: number;
}

export interface LogEvent extends EventScope {
  ts: string;
  level: Level;
  type: string;
  data: Record<string, unknown>;
}

/** In a `turn` event's `layers`. `atMs` counts from the start of the turn. */
export interface LayerTiming {
  name: string;
  atMs: number;
  ms: number;
}

export type StoredEvent = LogEvent & { seq: number };

/** Never throws, and never waits for the disk. */
export type Log = (level: Level, type: string, data?: Record<string, unknown>, scope?: EventScope) => void;

interface Row extends Record<keyof EventScope, string | number | null> {
  seq: number;
  ts_ms: number;
  level: Level;
  type: string;
  data: string;
}

/** The one record behind logs, traces, the audit trail and alerts. Secrets are gone before anything sees an event. */
export class EventLog extends EventEmitter<{ event: [LogEvent] }> {
  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly redact: Redact,
  ) {
    super();
    store.migrate("events", migrations);
  }

  readonly log: Log = (level, type, data = {}, scope = {}) => {
    const tsMs = Math.round(this.clock.wallMs());
    const json = JSON.stringify(data, (_key, value) =>
      typeof value !== "string"
        ? value
        : spoken.has(type)
          ? redactPersonal(this.redact(value))
          : this.redact(value),
    );
    const { run = null, session = null, layer = null, step = null } = scope;
    // Debug events outside a run, such as every sensor reading, would wear out an SD card.
    if (level !== "debug" || run !== null) {
      this.store.defer(() =>
        this.store.run(
          "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
          ...[tsMs, level, type, run, session, layer, step, json],
        ),
      );
    }
    if (this.listenerCount("event") > 0) {
      this.emit("event", { ts: isoTime(tsMs), level, type, ...scope, data: JSON.parse(json) });
    }
  };

  /** `last` stands for the latest turn. */
  trace(run: string): StoredEvent[] {
    this.store.flush();
    const latest = "(SELECT run FROM events WHERE type = 'heard' ORDER BY seq DESC LIMIT 1)";
    const sql = `SELECT * FROM events WHERE run = iif(@run = 'last', ${latest}, @run) ORDER BY seq`;
    return this.store.all<Row>(sql, { run }).map(toEvent);
  }

  /** Synced `action` and `alert` events after `seq`, oldest first. They hold no conversation text. */
  outbound(afterSeq: number, limit: number): StoredEvent[] {
    const sql = "SELECT * FROM events WHERE type IN ('action', 'alert') AND seq > ? ORDER BY seq LIMIT ?";
    return this.store.all<Row>(sql, afterSeq, limit).map(toEvent);
  }

  /** How many of those lie above `afterSeq`, up to and including `upToSeq`. */
  countOutbound(afterSeq: number, upToSeq: number): number {
    const sql =
      "SELECT count(*) AS count FROM events WHERE type IN ('action', 'alert') AND seq > ? AND seq <= ?";
    return this.store.get<{ count: number }>(sql, afterSeq, upToSeq)?.count ?? 0;
  }

  /** For an event that was logged before the time of day was known. */
  retime(seq: number, tsMs: number): void {
    this.store.run("UPDATE events SET ts_ms = ? WHERE seq = ?", tsMs, seq);
  }

  nextAlert(afterSeq: number): StoredEvent | undefined {
    const sql =
      "SELECT * FROM events WHERE type IN ('action', 'alert') AND type = 'alert' AND seq > ? ORDER BY seq LIMIT 1";
    return this.store.all<Row>(sql, afterSeq).map(toEvent)[0];
  }

  lastSeq(): number {
    return this.store.get<{ seq: number }>("SELECT coalesce(max(seq), 0) AS seq FROM events")?.seq ?? 0;
  }

  /** The latest alerts, without their all-clears or messages, oldest first. */
  alertsSince(sinceMs: number, limit: number): StoredEvent[] {
    this.store.flush();
    const sql = `SELECT * FROM events WHERE type IN ('action', 'alert') AND type = 'alert' AND level = 'warn'
      AND data ->> 'told' IS NULL AND ts_ms >= ? ORDER BY seq DESC LIMIT ?`;
    return this.store.all<Row>(sql, sinceMs, limit).map(toEvent).reverse();
  }

  /** The latest messages for the owner, newest first. */
  told(limit: number): StoredEvent[] {
    this.store.flush();
    const sql = `SELECT * FROM events WHERE type IN ('action', 'alert') AND type = 'alert' AND data ->> 'told'
      ORDER BY seq DESC LIMIT ?`;
    return this.store.all<Row>(sql, limit).map(toEvent);
  }

  /** Commands, alerts, messages and changes that Bridle did not command, newest first. */
  activity(limit: number, device?: string): StoredEvent[] {
    this.store.flush();
    const sql = `SELECT * FROM events WHERE seq > (SELECT max(seq) FROM events) - ${activitySearched}
      AND (type IN ('action', 'alert') OR type = 'state' AND data ->> 'why' = 'observed')
      AND (@device IS NULL OR data ->> 'device' = @device) ORDER BY seq DESC LIMIT @limit`;
    return this.store.all<Row>(sql, { limit, device: device ?? null }).map(toEvent);
  }

  /** Actions and alerts outlast traces, since they may still be waiting for a connection. */
  *prune({ traceMs, auditMs, rowsMax }: { traceMs: number; auditMs: number; rowsMax: number }): Chore {
    const { store, clock } = this;
    const outside = "type IN ('action', 'alert')";
    for (const [which, keepMs] of [
      [`NOT ${outside}`, traceMs],
      [outside, auditMs],
    ] as const) {
      const beforeMs = clock.isWallTrusted() ? clock.wallMs() - keepMs : 0;
      const rows = `events WHERE ${which} AND seq BETWEEN @low AND @high`;
      let room = rowsMax;
      yield* sweep(store, "events", (window) => {
        const overflow = `SELECT seq FROM ${rows} ORDER BY seq DESC LIMIT 1 OFFSET @room`;
        store.run(`DELETE FROM ${rows} AND (ts_ms < @beforeMs OR seq <= (${overflow}))`, {
          ...window,
          beforeMs,
          room,
        });
        room -= store.get<{ count: number }>(`SELECT count(*) AS count FROM ${rows}`, window)?.count ?? 0;
      });
    }
  }
}

function toEvent({ seq, ts_ms, level, type, data, ...scope }: Row): StoredEvent {
  const present: EventScope = Object.fromEntries(Object.entries(scope).filter(([, value]) => value !== null));
  return { seq, ts: isoTime(ts_ms), level, type, ...present, data: JSON.parse(data) };
}
