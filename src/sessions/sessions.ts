import { LRUCache } from "lru-cache";
import type { Caller, Channel } from "../core/caller.js";
import { type Clock, isoTime } from "../core/clock.js";
import type { Store } from "../store/store.js";
import { type Chore, sweep } from "../store/sweep.js";

const migrations = [
  `CREATE TABLE sessions (id TEXT PRIMARY KEY, ts_ms INTEGER NOT NULL, state TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE turns (
    seq INTEGER PRIMARY KEY, run TEXT NOT NULL UNIQUE, ts_ms INTEGER NOT NULL, session TEXT NOT NULL,
    caller TEXT NOT NULL, role TEXT NOT NULL, channel TEXT NOT NULL, request_key TEXT, said TEXT NOT NULL,
    status TEXT NOT NULL, task TEXT, result TEXT);
  CREATE INDEX turns_by_session ON turns (session, seq);
  CREATE INDEX turns_by_key ON turns (caller, request_key) WHERE request_key IS NOT NULL;
  CREATE INDEX turns_open ON turns (seq) WHERE status = 'open';`,
];

/** How far a turn has got. */
export interface Task {
  step: number;
  results: unknown[];
  pending: unknown[];
}

export interface StoredTurn<Result> {
  run: string;
  at: string;
  session: string;
  caller: Caller;
  said: string;
  status: "open" | "done" | "interrupted";
  task?: Task;
  result?: Result;
}

interface Row extends Record<"run" | "session" | "caller" | "role" | "said", string> {
  channel: Channel;
  ts_ms: number;
  status: StoredTurn<unknown>["status"];
  task: string | null;
  result: string | null;
}

/** A session belongs to one caller: the same name from another caller is another session. */
export function sessionId(caller: Caller, name: string): string {
  return `${caller.id}/${name}`;
}

/** Transcripts, and what each session remembers between turns. `State` and `Result` are plain data. */
export class Sessions<State, Result> {
  /** In front of the disk, so that a conversation goes on while that is full. */
  private readonly states = new LRUCache<string, string>({ max: 1_000 });

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {
    store.migrate("sessions", migrations);
  }

  state(session: string): State | undefined {
    const json =
      this.states.get(session) ??
      this.store.get<{ state: string }>("SELECT state FROM sessions WHERE id = ?", session)?.state;
    return json === undefined ? undefined : JSON.parse(json);
  }

  setState(session: string, state: State): void {
    const json = JSON.stringify(state);
    this.states.set(session, json);
    this.write(
      "INSERT OR REPLACE INTO sessions VALUES (?, ?, ?)",
      session,
      Math.round(this.clock.wallMs()),
      json,
    );
  }

  /** Reaches the disk no later than the turn's first command does. */
  open(run: string, session: string, caller: Caller, said: string, key: string | undefined): void {
    this.write(
      "INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 'open', NULL, NULL)",
      ...[
        run,
        Math.round(this.clock.wallMs()),
        session,
        caller.id,
        caller.role,
        caller.channel,
        key ?? null,
        said,
      ],
    );
  }

  progress(run: string, task: Task): void {
    this.write("UPDATE turns SET task = ? WHERE run = ?", JSON.stringify(task), run);
  }

  close(run: string, status: "done" | "interrupted", result: Result): void {
    this.write("UPDATE turns SET status = ?, result = ? WHERE run = ?", status, JSON.stringify(result), run);
    this.store.flush();
  }

  /** At a start, the turns that the previous process never finished. */
  leftOpen(): StoredTurn<Result>[] {
    return this.select("status = 'open' ORDER BY seq");
  }

  byKey(caller: Caller, key: string): StoredTurn<Result> | undefined {
    return this.select("caller = ? AND request_key = ? LIMIT 1", caller.id, key)[0];
  }

  /** The latest turns, oldest first. */
  transcript(session: string, limit: number): StoredTurn<Result>[] {
    return this.select("session = ? ORDER BY seq DESC LIMIT ?", session, limit).reverse();
  }

  /** The latest turns of one caller or of all, newest first. */
  latest(limit: number, caller?: Caller): StoredTurn<Result>[] {
    if (!caller) return this.select("TRUE ORDER BY seq DESC LIMIT ?", limit);
    // A caller's sessions lie together in their index, since "0" follows "/".
    const own =
      "SELECT seq FROM turns WHERE session >= @id || '/' AND session < @id || '0' ORDER BY +seq DESC LIMIT @limit";
    return this.select(`seq IN (${own}) AND caller = @id ORDER BY seq DESC`, { id: caller.id, limit });
  }

  prune({ keepMs, rowsMax }: { keepMs: number; rowsMax: number }): Chore {
    const { store, clock } = this;
    const beforeMs = clock.isWallTrusted() ? clock.wallMs() - keepMs : 0;
    return sweep(store, "turns", (window) => {
      const removed = store.all<{ session: string }>(
        `DELETE FROM turns WHERE seq BETWEEN @low AND @high
          AND (ts_ms < @beforeMs OR seq <= (SELECT max(seq) FROM turns) - @rowsMax) RETURNING session`,
        { ...window, beforeMs, rowsMax },
      );
      const emptied =
        "DELETE FROM sessions WHERE id = @session AND NOT EXISTS (SELECT 1 FROM turns WHERE session = @session)";
      for (const row of removed) store.run(emptied, row);
    });
  }

  private write(sql: string, ...parameters: unknown[]): void {
    this.store.defer(() => this.store.run(sql, ...parameters));
  }

  private select(where: string, ...parameters: unknown[]): StoredTurn<Result>[] {
    return this.store.all<Row>(`SELECT * FROM turns WHERE ${where}`, ...parameters).map((row) => ({
      run: row.run,
      at: isoTime(row.ts_ms),
      session: row.session,
      caller: { id: row.caller, role: row.role, channel: row.channel },
      said: row.said,
      status: row.status,
      task: row.task ? JSON.parse(row.task) : undefined,
      result: row.result ? JSON.parse(row.result) : undefined,
    }));
  }
}
