/** What remains of old readings: a summary of each quarter of an hour for a measurement, and every change of a state. */
import { minuteMs } from "../core/duration.js";
import type { Store } from "../store/store.js";
import { fromStored, type Point, type Span, type StoredValue } from "./point.js";
import type { Block } from "./reading-log.js";

const migrations = [
  `CREATE TABLE reading_archive (
    ts_ms INTEGER NOT NULL, seq INTEGER NOT NULL, series INTEGER NOT NULL, value NUMERIC NOT NULL,
    min NUMERIC, max NUMERIC, count INTEGER, PRIMARY KEY (ts_ms, seq, series)) WITHOUT ROWID;
  CREATE TABLE reading_archive_size (bytes INTEGER NOT NULL);
  INSERT INTO reading_archive_size VALUES (0);`,
];

/** Every time zone's hours begin on one of these. */
export const summarySpanMs = 15 * minuteMs;
const sliceRows = 8_192;
const trimRows = 1_024;

const isSummed = "typeof(value) != 'text' AND series IN (SELECT id FROM series WHERE measured)";

const addSummaries = `INSERT INTO reading_archive
  SELECT CAST(@baseMs + after_ms AS INTEGER) / ${summarySpanMs} * ${summarySpanMs} AS start, 0, series,
    avg(value), min(value), max(value), count(*)
  FROM readings WHERE seq BETWEEN @firstSeq AND @lastSeq AND ${isSummed} GROUP BY start, series
  ON CONFLICT DO UPDATE SET value = (1.0 * value * count + excluded.value * excluded.count) / (count + excluded.count),
    min = min(min, excluded.min), max = max(max, excluded.max), count = count + excluded.count`;

const addChanges = `INSERT INTO reading_archive
  SELECT @baseMs + after_ms, seq, series, value, NULL, NULL, NULL FROM (
    SELECT *, lag(value) OVER (PARTITION BY series ORDER BY seq) AS previous
    FROM readings WHERE seq BETWEEN @firstSeq AND @lastSeq)
  WHERE NOT (${isSummed}) AND value IS NOT previous`;

interface Row extends Pick<Point, "series" | "tsMs"> {
  value: StoredValue;
  min: number | null;
  max: number | null;
}

/** Call whatever changes it inside a transaction. */
export class Archive {
  constructor(private readonly store: Store) {
    store.migrate("reading_archive", migrations);
  }

  bytes(): number {
    return this.store.get<{ bytes: number }>("SELECT bytes FROM reading_archive_size")?.bytes ?? 0;
  }

  add({ firstSeq, lastSeq, baseMs }: Block): void {
    this.weighing(() => {
      for (const sql of [addSummaries, addChanges]) this.store.run(sql, { firstSeq, lastSeq, baseMs });
    });
  }

  /** Removes the oldest rows. False if there were none. */
  trim(): boolean {
    const sql = "DELETE FROM reading_archive WHERE ts_ms < ?";
    return this.weighing(() => this.store.run(sql, this.timeAfter(-Infinity, trimRows) + 1).changes > 0);
  }

  /** Cuts a span into pieces that are each quick to read. */
  *slices({ fromMs, toMs }: Span, order: "oldest" | "newest"): Generator<Span> {
    while (fromMs < toMs) {
      if (order === "oldest") {
        const cutMs = Math.min(this.timeAfter(fromMs, sliceRows) + 1, toMs);
        yield { fromMs, toMs: cutMs };
        fromMs = cutMs;
      } else {
        const sql = "SELECT ts_ms FROM reading_archive WHERE ts_ms < ? ORDER BY ts_ms DESC LIMIT 1 OFFSET ?";
        const cutMs = Math.max(
          this.store.get<{ ts_ms: number }>(sql, toMs, sliceRows)?.ts_ms ?? fromMs,
          fromMs,
        );
        yield { fromMs: cutMs, toMs };
        toMs = cutMs;
      }
    }
  }

  /** Of one series, or of all. */
  points({ fromMs, toMs }: Span, series?: number): Point[] {
    const sql = `SELECT series, ts_ms AS tsMs, value, min, max FROM reading_archive
      WHERE ts_ms >= @fromMs AND ts_ms < @toMs AND (@series IS NULL OR series = @series) ORDER BY ts_ms, seq`;
    return this.store
      .all<Row>(sql, { fromMs, toMs, series: series ?? null })
      .map(({ value, min, max, ...point }) =>
        min === null || max === null ? { ...point, value: fromStored(value) } : { ...point, value, min, max },
      );
  }

  private timeAfter(fromMs: number, rows: number): number {
    const sql = "SELECT ts_ms FROM reading_archive WHERE ts_ms >= ? ORDER BY ts_ms LIMIT 1 OFFSET ?";
    return this.store.get<{ ts_ms: number }>(sql, fromMs, rows)?.ts_ms ?? Infinity;
  }

  /** Keeps the table's size up to date from the pages that `change` takes or frees. */
  private weighing<T>(change: () => T): T {
    const sql = `SELECT (page_count - freelist_count) * page_size AS bytes
      FROM pragma_page_count, pragma_freelist_count, pragma_page_size`;
    const usedBytes = () => this.store.get<{ bytes: number }>(sql)?.bytes ?? 0;
    const before = usedBytes();
    const result = change();
    this.store.run("UPDATE reading_archive_size SET bytes = bytes + ?", usedBytes() - before);
    return result;
  }
}
