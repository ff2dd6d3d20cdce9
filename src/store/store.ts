import { randomUUID } from "node:crypto";
import Database from "better-sqlite3";
import type { Cancel, Clock } from "../core/clock.js";
import { BridleError, systemCodeOf } from "../core/errors.js";

const deferredWindowMs = 1_000;
/** While the disk refuses, older deferred writes are dropped: each new try replays them, and holds up a stop. */
const deferredKeptMax = 1_000;

export function isDamage(error: unknown): boolean {
  return /^SQLITE_(CORRUPT|NOTADB)/.test(systemCodeOf(error) ?? "");
}

/** The disk's fault, as opposed to the statement's. */
function isDiskFault(error: unknown): boolean {
  return /^SQLITE_(?!ERROR|CONSTRAINT|MISMATCH|RANGE|TOOBIG)/.test(systemCodeOf(error) ?? "");
}

/** The one connection to the database. A commit that returns has reached the disk. */
export class Store {
  readonly db: Database.Database;
  /** Called when a read or a commit finds the file damaged. */
  onDamage: (() => void) | undefined;
  /** Called when a deferred write is itself at fault, and so is dropped. */
  onBadWrite: ((error: unknown) => void) | undefined;
  private readonly statements = new Map<string, Database.Statement>();
  private readonly inTransaction: (work: () => unknown) => unknown;
  private deferred: (() => void)[] = [];
  private keyed = new Map<string, () => void>();
  private cancelFlush: Cancel | undefined;

  /** `source` is a file, `:memory:` or an open connection. */
  constructor(
    source: string | Database.Database,
    private readonly clock: Clock,
  ) {
    this.db = typeof source === "string" ? new Database(source) : source;
    try {
      this.db.pragma("journal_mode = WAL");
      // In WAL mode this build falls back to NORMAL, which loses commits in a power cut.
      this.db.pragma("synchronous = FULL");
      this.db.pragma("journal_size_limit = 8388608");
      this.db.exec(
        "CREATE TABLE IF NOT EXISTS schema_versions (owner TEXT PRIMARY KEY, version INTEGER NOT NULL)",
      );
    } catch (error) {
      this.db.close();
      throw error;
    }
    this.inTransaction = this.db.transaction((work: () => unknown) => work());
  }

  /** Brings one folder's tables up to date. Step N is version N + 1; a released step never changes. */
  migrate(owner: string, steps: readonly string[]): void {
    const version =
      this.get<{ version: number }>("SELECT version FROM schema_versions WHERE owner = ?", owner)?.version ??
      0;
    if (version > steps.length) {
      throw new BridleError(
        "newer_schema",
        `${this.db.name} was written by a newer Bridle (${owner} schema ${version}; this one knows ${steps.length}). Upgrade Bridle, or restore an older backup.`,
      );
    }
    if (version === steps.length) return;
    this.inTransaction(() => {
      for (const step of steps.slice(version)) this.db.exec(step);
      this.run("INSERT OR REPLACE INTO schema_versions VALUES (?, ?)", owner, steps.length);
    });
  }

  /** Names this line of data. A new or restored database gets a new one, so that sequence numbers never clash. */
  stream(): string {
    this.migrate("stream", ["CREATE TABLE stream (id TEXT NOT NULL)"]);
    const known = this.get<{ id: string }>("SELECT id FROM stream")?.id;
    const id = known ?? randomUUID();
    if (!known) this.run("INSERT INTO stream VALUES (?)", id);
    return id;
  }

  run(sql: string, ...parameters: unknown[]): Database.RunResult {
    return this.prepared(sql).run(...parameters);
  }

  get<Row>(sql: string, ...parameters: unknown[]): Row | undefined {
    return this.watchingForDamage(() => this.prepared(sql).get(...parameters) as Row | undefined);
  }

  all<Row>(sql: string, ...parameters: unknown[]): Row[] {
    return this.watchingForDamage(() => this.prepared(sql).all(...parameters) as Row[]);
  }

  /** Rows as arrays, which are much quicker to make. The same SQL must not also be given to `all` or `get`. */
  tuples<Row extends unknown[]>(sql: string, ...parameters: unknown[]): Row[] {
    return this.watchingForDamage(
      () =>
        this.prepared(sql)
          .raw()
          .all(...parameters) as Row[],
    );
  }

  /** Runs `work` in one synced commit, which deferred writes share. Throws if the disk refuses it. */
  transaction<T>(work: () => T): T {
    if (this.db.inTransaction) return work();
    const { deferred, keyed } = this;
    this.deferred = [];
    this.keyed = new Map();
    const withDeferred = () => {
      for (const write of [...deferred, ...keyed.values()]) this.runDeferred(write);
      return work();
    };
    try {
      return this.watchingForDamage(() => this.inTransaction(withDeferred) as T);
    } catch (error) {
      this.deferred = deferred.concat(this.deferred).slice(isDiskFault(error) ? -deferredKeptMax : 0);
      this.keyed = new Map([...keyed, ...this.keyed]);
      throw error;
    }
  }

  /**
   * For a write that need not cost a sync of its own: it joins the next commit, within a second. Never throws.
   * One with a `key` replaces the earlier one with that key, and is kept however long the disk stays full.
   */
  defer(write: () => void, key?: string): void {
    if (!this.db.open) return;
    if (key === undefined) this.deferred.push(write);
    else this.keyed.set(key, write);
    this.scheduleFlush();
  }

  /** Commits now if the disk allows, and otherwise as soon as it does. For what must not fail on a full disk. */
  writeWhenPossible(write: () => void): boolean {
    this.defer(write);
    return this.flush();
  }

  /** Commits what was deferred. False if the disk refused, in which case it is tried again later. */
  flush(): boolean {
    if (this.deferred.length + this.keyed.size === 0 || this.db.inTransaction) return true;
    try {
      this.transaction(() => {});
      return true;
    } catch {
      this.scheduleFlush();
      return false;
    }
  }

  close(): void {
    if (!this.db.open) return;
    this.flush();
    this.cancelFlush?.();
    this.deferred = [];
    this.keyed.clear();
    this.db.close();
  }

  /** One bad write must not fail every later commit, and with them every command. */
  private runDeferred(write: () => void): void {
    try {
      write();
    } catch (error) {
      if (isDiskFault(error)) throw error;
      this.onBadWrite?.(error);
    }
  }

  private watchingForDamage<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (isDamage(error)) this.onDamage?.();
      throw error;
    }
  }

  private scheduleFlush(): void {
    this.cancelFlush ??= this.clock.after(deferredWindowMs, () => {
      this.cancelFlush = undefined;
      this.flush();
    });
  }

  private prepared(sql: string): Database.Statement {
    let statement = this.statements.get(sql);
    if (!statement) {
      statement = this.db.prepare(sql);
      this.statements.set(sql, statement);
    }
    return statement;
  }
}
