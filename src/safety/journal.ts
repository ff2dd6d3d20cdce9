import type { Caller, Channel } from "../core/caller.js";
import { type Clock, isoTime } from "../core/clock.js";
import { dayMs } from "../core/duration.js";
import type { State } from "../devices/device.js";
import type { Log } from "../observability/event-log.js";
import type { Store } from "../store/store.js";
import { type Chore, sweep } from "../store/sweep.js";
import type { Timeline } from "../store/timeline.js";
import type { Cause } from "./claim.js";
import type { CommandOutcome, CommandRequest, CommandStatus } from "./command.js";

const migrations = [
  `CREATE TABLE commands (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, ts_ms INTEGER NOT NULL, device TEXT NOT NULL,
    caller TEXT NOT NULL, role TEXT NOT NULL, channel TEXT NOT NULL, request_key TEXT, run TEXT,
    expires_ms REAL, stop_count INTEGER, cause TEXT NOT NULL, why TEXT, wanted TEXT NOT NULL, for_ms INTEGER,
    status TEXT NOT NULL, outcome TEXT);
  CREATE INDEX commands_by_key ON commands (caller, request_key) WHERE request_key IS NOT NULL;
  CREATE INDEX commands_by_run ON commands (run) WHERE run IS NOT NULL;
  CREATE INDEX commands_by_device ON commands (device, seq);
  CREATE INDEX commands_open ON commands (seq) WHERE status = 'intended';`,
  "ALTER TABLE commands ADD COLUMN timeline_ms REAL NOT NULL DEFAULT 0",
];

/** On whose behalf, and why, a command is sent. */
export interface Origin
  extends Partial<Pick<CommandRequest, "key" | "run" | "session" | "forMs" | "expiresMs" | "stopCount">> {
  caller: Caller;
  cause: Cause;
  /** A sentence, where the cause alone does not explain it. */
  why?: string;
  /** What holds the output, such as a rule, in the owner's words. */
  by?: string;
}

export interface JournalEntry {
  id: string;
  at: string;
  device: string;
  caller: Caller;
  cause: Cause;
  why?: string;
  run?: string;
  set: State;
  forMs?: number;
  /** As it stands now: an `unknown` becomes `confirmed` if the device later reports it. */
  status: CommandStatus | "intended";
  /** As first told to the caller. */
  outcome: CommandOutcome;
}

interface Row {
  id: string;
  ts_ms: number;
  device: string;
  caller: string;
  role: string;
  channel: Channel;
  cause: Cause;
  why: string | null;
  run: string | null;
  wanted: string;
  for_ms: number | null;
  status: JournalEntry["status"];
  outcome: string | null;
}

/** Every command that was sent or refused. */
export class Journal {
  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly log: Log,
    private readonly timeline: Timeline,
  ) {
    store.migrate("journal", migrations);
  }

  /** Synced before it returns, together with whatever was deferred. Throws if the disk refuses. */
  intend(id: string, device: string, set: State, origin: Origin): void {
    this.store.transaction(this.insertion(id, device, set, origin));
    this.log("info", "intent", { command: id, device, set, forMs: origin.forMs }, scopeOf(origin));
  }

  /** For a protective move, which is already on its way, and for a refusal. */
  note(id: string, device: string, set: State, origin: Origin): void {
    this.store.defer(this.insertion(id, device, set, origin));
  }

  /** Deferred: the caller flushes once holds and alerts have followed suit. */
  conclude(id: string, outcome: CommandOutcome, origin: Origin): void {
    const json = JSON.stringify(outcome);
    this.store.defer(() =>
      this.store.run(
        "UPDATE commands SET status = ?, outcome = coalesce(outcome, ?) WHERE id = ?",
        ...[outcome.status, json, id],
      ),
    );
    const { device, set, status, reason } = outcome;
    const { caller, cause, why, by, forMs } = origin;
    this.log(
      status === "failed" || status === "unknown" ? "warn" : "info",
      "action",
      {
        command: id,
        device,
        set,
        forMs,
        status,
        reason,
        caller: caller.id,
        role: caller.role,
        cause,
        why,
        by,
      },
      scopeOf(origin),
    );
  }

  byKey(caller: Caller, key: string): JournalEntry | undefined {
    return this.select("caller = ? AND request_key = ? ORDER BY seq LIMIT 1", caller.id, key)[0];
  }

  byRun(run: string): JournalEntry[] {
    this.store.flush();
    return this.select("run = ? ORDER BY seq", run);
  }

  /** Newest first. */
  recent(limit: number, device?: string): JournalEntry[] {
    this.store.flush();
    return device === undefined
      ? this.select("TRUE ORDER BY seq DESC LIMIT ?", limit)
      : this.select("device = ? ORDER BY seq DESC LIMIT ?", device, limit);
  }

  /** The device's latest command that may have had an effect, of those that set `field` if one is named. */
  lastSent(device: string, field?: string): JournalEntry | undefined {
    return this.select(
      `device = @device AND status NOT IN ('refused', 'needs_approval', 'failed')
        AND (@field IS NULL OR json_type(wanted, '$.' || @field) IS NOT NULL) ORDER BY seq DESC LIMIT 1`,
      { device, field: field ?? null },
    )[0];
  }

  /** Commands that a previous process sent, or was about to, and never concluded. */
  unconcluded(): JournalEntry[] {
    return this.select("status = 'intended' ORDER BY seq");
  }

  /**
   * Each device's latest command stays, for `on_boot: last`. So does the last day by the timeline, or setting the
   * clock right would forget the request keys of a minute ago.
   */
  prune({ keepMs, rowsMax }: { keepMs: number; rowsMax: number }): Chore {
    const beforeMs = this.clock.isWallTrusted() ? this.clock.wallMs() - keepMs : 0;
    const timelineMs = this.timeline.nowMs() - Math.min(keepMs, dayMs);
    return sweep(this.store, "commands", (window) =>
      this.store.run(
        `DELETE FROM commands WHERE seq BETWEEN @low AND @high AND status != 'intended'
          AND (ts_ms < @beforeMs AND timeline_ms < @timelineMs OR seq <= (SELECT max(seq) FROM commands) - @rowsMax)
          AND (status NOT IN ('confirmed', 'sent') OR EXISTS (SELECT 1 FROM commands AS later
            WHERE later.device = commands.device AND later.seq > commands.seq AND later.status IN ('confirmed', 'sent')))`,
        { ...window, beforeMs, timelineMs, rowsMax },
      ),
    );
  }

  private insertion(id: string, device: string, set: State, origin: Origin): () => void {
    const { caller, key, run, expiresMs, stopCount, cause, why, forMs } = origin;
    const row = [
      ...[id, Math.round(this.clock.wallMs()), device, caller.id, caller.role, caller.channel, key, run],
      ...[expiresMs, stopCount, cause, why, JSON.stringify(set), forMs, this.timeline.nowMs()],
    ].map((value) => value ?? null);
    return () =>
      this.store.run(
        "INSERT INTO commands VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'intended', NULL, ?)",
        ...row,
      );
  }

  private select(where: string, ...parameters: unknown[]): JournalEntry[] {
    return this.store.all<Row>(`SELECT * FROM commands WHERE ${where}`, ...parameters).map(toEntry);
  }
}

function scopeOf({ run, session }: Origin) {
  return { run, session };
}

function toEntry(row: Row): JournalEntry {
  const { id, device, cause, status } = row;
  const set: State = JSON.parse(row.wanted);
  const reason = "Bridle was cut off before the device answered.";
  return {
    id,
    at: isoTime(row.ts_ms),
    device,
    caller: { id: row.caller, role: row.role, channel: row.channel },
    cause,
    why: row.why ?? undefined,
    run: row.run ?? undefined,
    set,
    forMs: row.for_ms ?? undefined,
    status,
    outcome: row.outcome
      ? JSON.parse(row.outcome)
      : { device, set, status: "unknown", reason, commandId: id },
  };
}
