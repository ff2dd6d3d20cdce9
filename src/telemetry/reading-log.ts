/**
 * Every reading, in the order heard. The table has no index, since each index entry would cost a page of
 * writing per sensor and commit. Blocks say where in it a stretch of time lies.
 */
import type { Clock } from "../core/clock.js";
import { hourMs } from "../core/duration.js";
import type { Store } from "../store/store.js";
import { fromStored, type Point, type Series, type Span, type StoredValue } from "./point.js";

const migrations = [
  `CREATE TABLE series (
    id INTEGER PRIMARY KEY, device TEXT NOT NULL, field TEXT NOT NULL, measured INTEGER NOT NULL);
  CREATE TABLE readings (
    seq INTEGER PRIMARY KEY, series INTEGER NOT NULL, after_ms INTEGER NOT NULL, value NUMERIC NOT NULL);
  CREATE TABLE reading_blocks (
    first_seq INTEGER PRIMARY KEY, stream TEXT NOT NULL, base_ms INTEGER NOT NULL, monotonic_ms INTEGER NOT NULL,
    untrusted_boot TEXT, last_seq INTEGER, span_ms INTEGER, bytes INTEGER);`,
];

const blockRowsMax = 4_096;
const blockSpanMaxMs = hourMs;
/** The wall clock has been set if it moves against the monotonic one by more than this. */
const clockStepMs = 100;
/** What a row with a number takes on disk at most, page overhead included. */
const rowBytes = 24;

const selectBlocks = `SELECT first_seq AS firstSeq, stream, base_ms AS baseMs,
  coalesce(last_seq, (SELECT max(seq) FROM readings)) AS lastSeq,
  base_ms + coalesce(span_ms, (SELECT after_ms FROM readings ORDER BY seq DESC LIMIT 1)) AS endMs,
  bytes FROM reading_blocks`;

/** Readings that follow one another and share a clock. Their times count from `baseMs`, so one write corrects all. */
export interface Block {
  firstSeq: number;
  lastSeq: number;
  stream: string;
  baseMs: number;
  endMs: number;
  /** Null while readings are still being added. */
  bytes: number | null;
}

/** What the recorder holds about a field. */
export interface Subject {
  device: string;
  field: string;
  measured: boolean;
}

export interface Heard {
  subject: Subject;
  monotonicMs: number;
  value: StoredValue;
}

export type ReadingRow = [seq: number, series: number, afterMs: number, value: StoredValue];

interface OpenBlock {
  firstSeq: number;
  monotonicMs: number;
  offsetMs: number;
}

export class ReadingLog {
  /** The newest reading that has reached the disk. */
  lastSeq = 0;
  /** The size of the finished blocks. */
  bytes = 0;
  private open: OpenBlock | undefined;
  private mayBeMistimed = true;
  private readonly seriesById = new Map<number, Series>();
  private readonly seriesByDevice = new Map<string, Map<string, Series>>();
  private readonly insert;

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly stream: string,
  ) {
    store.migrate("readings", migrations);
    this.insert = store.db.prepare("INSERT INTO readings VALUES (?, ?, ?, ?)");
    this.reload();
  }

  /** A synced commit. If the disk refuses it, what is held in memory goes back to what the disk has. */
  transaction<T>(work: () => T): T {
    try {
      return this.store.transaction(work);
    } catch (error) {
      this.reload();
      throw error;
    }
  }

  /** Call it inside `transaction`. True if a block was finished. */
  append(readings: readonly Heard[]): boolean {
    const offsetMs = this.clockOffsetMs();
    const before = this.open;
    if (this.open && Math.abs(this.open.offsetMs - offsetMs) > clockStepMs) this.open = undefined;
    for (const { subject, monotonicMs, value } of readings) {
      const seq = this.lastSeq + 1;
      if (
        !this.open ||
        seq - this.open.firstSeq >= blockRowsMax ||
        monotonicMs - this.open.monotonicMs > blockSpanMaxMs
      ) {
        this.open = this.beginBlock(Math.floor(monotonicMs), this.open?.offsetMs ?? offsetMs);
      }
      this.insert.run(
        seq,
        this.seriesFor(subject).id,
        Math.floor(monotonicMs) - this.open.monotonicMs,
        value,
      );
      this.lastSeq = seq;
    }
    return this.open !== before;
  }

  /** Once the time of day is known, puts right what this boot recorded before. Never throws. */
  correctTimes(): void {
    const { store, clock } = this;
    if (!this.mayBeMistimed || !clock.isWallTrusted()) return;
    this.mayBeMistimed = false;
    if (!store.get("SELECT 1 FROM reading_blocks WHERE untrusted_boot = ?", clock.bootId)) return;
    const offsetMs = this.clockOffsetMs();
    const sql =
      "UPDATE reading_blocks SET base_ms = monotonic_ms + ?, untrusted_boot = NULL WHERE untrusted_boot = ?";
    store.defer(() => store.run(sql, offsetMs, clock.bootId), "correct readings");
    store.flush();
  }

  clockOffsetMs(): number {
    return Math.round(this.clock.wallMs() - this.clock.monotonicMs());
  }

  series(id: number): Series | undefined {
    return this.seriesById.get(id);
  }

  /** The ids of a device's series: of one field, or of all. */
  seriesOf(device: string, field?: string): number[] {
    const all = [...(this.seriesByDevice.get(device)?.values() ?? [])];
    return all.filter((series) => series.field === (field ?? series.field)).map(({ id }) => id);
  }

  hasDevice(device: string): boolean {
    return this.seriesByDevice.has(device);
  }

  /** The first block that holds `seq` or anything after it. */
  blockFrom(seq: number): Block | undefined {
    const holding = this.store.get<Block>(
      `${selectBlocks} WHERE first_seq <= ? ORDER BY first_seq DESC LIMIT 1`,
      seq,
    );
    if (holding && holding.lastSeq >= seq) return holding;
    return this.store.get<Block>(`${selectBlocks} WHERE first_seq > ? ORDER BY first_seq LIMIT 1`, seq);
  }

  blocksIn({ fromMs, toMs }: Span, afterSeq = 0): Block[] {
    const sql = `${selectBlocks} WHERE baseMs < ? AND endMs >= ? AND lastSeq > ? ORDER BY first_seq`;
    return this.store.all<Block>(sql, toMs, fromMs, afterSeq);
  }

  rows(firstSeq: number, lastSeq: number): ReadingRow[] {
    return this.store.tuples("SELECT * FROM readings WHERE seq BETWEEN ? AND ?", firstSeq, lastSeq);
  }

  /** Of the series with these ids, or of all. */
  points({ firstSeq, lastSeq, baseMs }: Block, { fromMs, toMs }: Span, series?: number[]): Point[] {
    const only = series ? `AND series IN (${series.map(() => "?")})` : "";
    const sql = `SELECT series, after_ms + ? AS tsMs, value FROM readings
      WHERE seq BETWEEN ? AND ? ${only} AND tsMs >= ? AND tsMs < ?`;
    return this.store
      .tuples<[number, number, StoredValue]>(sql, baseMs, firstSeq, lastSeq, ...(series ?? []), fromMs, toMs)
      .map(([id, tsMs, value]) => ({ series: id, tsMs, value: fromStored(value) }));
  }

  /** Call it inside `transaction`, and only for a finished block: the last one keeps the count of `seq`. */
  remove({ firstSeq, lastSeq, bytes }: Block): void {
    this.store.run("DELETE FROM readings WHERE seq BETWEEN ? AND ?", firstSeq, lastSeq);
    this.store.run("DELETE FROM reading_blocks WHERE first_seq = ?", firstSeq);
    this.bytes -= bytes ?? 0;
  }

  private beginBlock(monotonicMs: number, offsetMs: number): OpenBlock {
    const { store, clock, lastSeq } = this;
    const finished = store.get<{ bytes: number }>(
      `UPDATE reading_blocks SET last_seq = @lastSeq, span_ms = (SELECT after_ms FROM readings WHERE seq = @lastSeq),
        bytes = (SELECT sum(${rowBytes} + iif(typeof(value) = 'text', octet_length(value) * 5 / 4, 0))
          FROM readings WHERE seq >= first_seq)
      WHERE first_seq = (SELECT max(first_seq) FROM reading_blocks) RETURNING bytes`,
      { lastSeq },
    );
    this.bytes += finished?.bytes ?? 0;
    const untrustedBoot = clock.isWallTrusted() ? null : clock.bootId;
    this.mayBeMistimed ||= untrustedBoot !== null;
    store.run(
      "INSERT INTO reading_blocks VALUES (?, ?, ?, ?, ?, NULL, NULL, NULL)",
      ...[lastSeq + 1, this.stream, monotonicMs + offsetMs, monotonicMs, untrustedBoot],
    );
    return { firstSeq: lastSeq + 1, monotonicMs, offsetMs };
  }

  private seriesFor({ device, field, measured }: Subject): Series {
    const known = this.seriesByDevice.get(device)?.get(field);
    if (known) return known;
    const added = this.store.run(
      "INSERT INTO series VALUES (NULL, ?, ?, ?)",
      device,
      field,
      Number(measured),
    );
    return this.remember({ id: Number(added.lastInsertRowid), device, field });
  }

  private remember(series: Series): Series {
    const fields = this.seriesByDevice.get(series.device) ?? new Map<string, Series>();
    this.seriesByDevice.set(series.device, fields.set(series.field, series));
    this.seriesById.set(series.id, series);
    return series;
  }

  private reload(): void {
    const { store } = this;
    this.open = undefined;
    this.lastSeq = store.get<{ seq: number | null }>("SELECT max(seq) AS seq FROM readings")?.seq ?? 0;
    this.bytes = store.get<{ bytes: number }>("SELECT total(bytes) AS bytes FROM reading_blocks")?.bytes ?? 0;
    this.seriesById.clear();
    this.seriesByDevice.clear();
    for (const series of store.all<Series>("SELECT id, device, field FROM series")) this.remember(series);
  }
}
