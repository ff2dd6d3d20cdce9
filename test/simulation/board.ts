/**
 * The computer that Bridle runs on: its clocks, its disk and its power. Each process gets its own view of
 * them, which goes dead when it crashes. A process can only be seen through its effects, so a crash before or
 * after each effect stands for a crash at any await, and at any line.
 */
import Database from "better-sqlite3";
import type { Clock } from "../../src/core/clock.js";
import type { SimulatedClock } from "../../src/core/simulated-clock.js";
import type { Storage } from "../../src/harness/storage.js";
import { Store } from "../../src/store/store.js";

export class Disk {
  readonly db = new Database(":memory:");
  readonly inTransaction = this.db.transaction((work: () => unknown) => work());
  private readonly statements = new Map<string, Database.Statement>();

  prepared(sql: string): Database.Statement {
    if (!this.statements.has(sql)) this.statements.set(sql, this.db.prepare(sql));
    return this.statements.get(sql) as Database.Statement;
  }

  /** Far cheaper than migrating a new one. */
  emptied(): Disk {
    const tables = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'schema_versions'";
    for (const name of this.prepared(tables).pluck().all()) this.prepared(`DELETE FROM ${name}`).run();
    return this;
  }
}

const sqliteError = (code: string) => Object.assign(new Error(code), { code });
const [diskIsFull, diskIsGone] = [sqliteError("SQLITE_FULL"), sqliteError("SQLITE_IOERR")];

export class Life {
  alive = true;
  /** It crashes when this many more effects have begun or ended. */
  fuse = Number.POSITIVE_INFINITY;
  readonly alarms = new Set<() => void>();

  constructor(private readonly onCrash: () => void) {}

  /** Call it on both sides of an effect. False once the process is dead. */
  survives(): boolean {
    if (--this.fuse <= 0) this.crash();
    return this.alive;
  }

  crash(): void {
    if (!this.alive) return;
    this.alive = false;
    for (const cancel of this.alarms) cancel();
    this.onCrash();
  }
}

export class Board {
  diskFull = false;
  latch = { latched: false, count: 0 };
  wallTrusted = true;
  wallErrorMs = 0;
  private boots = 0;
  private bootedMs = -3_600_000;

  constructor(
    private readonly world: SimulatedClock,
    readonly disk = new Disk(),
  ) {}

  reboot(): void {
    this.boots++;
    this.bootedMs = this.world.monotonicMs();
  }

  /** What the disk holds on a command: only what has been committed. */
  journalled(commandId: string) {
    if (this.disk.db.inTransaction) throw new Error("A command was sent from inside a transaction.");
    return this.disk.prepared("SELECT * FROM commands WHERE id = ?").get(commandId) as
      | { request_key: string | null; caller: string; for_ms: number | null }
      | undefined;
  }

  clockFor(life: Life): Clock {
    const { world, bootedMs } = this;
    return {
      bootId: `boot-${this.boots}`,
      monotonicMs: () => world.monotonicMs() - bootedMs,
      wallMs: () => world.wallMs() + this.wallErrorMs,
      isWallTrusted: () => this.wallTrusted,
      after(delayMs, run) {
        if (!life.alive) return () => {};
        const cancel = world.after(delayMs, () => {
          life.alarms.delete(cancel);
          run();
        });
        life.alarms.add(cancel);
        return () => life.alarms.delete(cancel) && cancel();
      },
    };
  }

  storageFor(life: Life, clock: Clock): Storage {
    const { db, inTransaction } = this.disk;
    const commit = (work: () => unknown) => {
      if (db.inTransaction) return work();
      if (!life.survives()) throw diskIsGone;
      if (this.diskFull) throw diskIsFull;
      const result = inTransaction(work);
      life.survives();
      return result;
    };
    const connection = {
      open: true,
      get inTransaction() {
        return db.inTransaction;
      },
      pragma() {},
      close() {},
      exec: (sql: string) => db.exec(sql),
      transaction: () => commit,
      prepare: (sql: string) => {
        const statement = this.disk.prepared(sql);
        const committing =
          (method: string) =>
          (...parameters: unknown[]) =>
            commit(() => statement[method](...parameters));
        return statement.readonly
          ? statement
          : { run: committing("run"), get: committing("get"), all: committing("all") };
      },
    };
    const store = new Store(connection as unknown as Database.Database, clock);
    return {
      store,
      latch: {
        read: () => this.latch,
        write: (state) => {
          if (life.survives()) this.latch = state;
          life.survives();
        },
        watch: () => () => {},
      },
      close: () => void store.flush(),
    };
  }
}
