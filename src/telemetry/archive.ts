/** What remains of old readings: a summary of each quarter of an hour for a measurement, and every change of a state. */
import { hourMs, minuteMs } from "../core/duration.js";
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
const seriesPieceMs = 12 * hourMs;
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

const columns = "ts_ms, seq, series, value, min, max";
const selectAll = `SELECT ${columns} FROM reading_archive WHERE ts_ms >= @fromMs AND ts_ms < @toMs ORDER BY ts_ms, seq`;

/** A quarter's summaries lie at its start, by series, so it picks out its own and reads past only the changes. */
const selectSome = `WITH RECURSIVE
  quarter(start) AS (SELECT @startMs UNION ALL SELECT start + ${summarySpanMs} FROM quarter WHERE start + ${summarySpanMs} < @toMs),
  wanted(id) AS MATERIALIZED (SELECT value FROM json_each(@series))
  SELECT * FROM (
    SELECT ${columns} FROM quarter CROSS JOIN wanted CROSS JOIN reading_archive
      WHERE ts_ms = start AND seq = 0 AND series = id AND start >= @fromMs
    UNION ALL SELECT ${columns} FROM quarter CROSS JOIN reading_archive
      WHERE (ts_ms, seq) >= (start, 1) AND ts_ms < start + ${summarySpanMs} AND +series IN wanted
        AND +ts_ms >= @fromMs AND +ts_ms < @toMs)
  ORDER BY ts_ms, seq, series`;

type Row = [
  tsMs: number,
  seq: number,
  series: number,
  value: StoredValue,
  min: number | null,
  max: number | null,
];

function toPoint([tsMs, , series, value, min, max]: Row): Point {
  return min === null || max === null
    ? { series, tsMs, value: fromStored(value) }
    : { series, tsMs, value, min, max };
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

  /** Oldest first within each piece, and each piece is quick to read. Of the series with these ids, or of all. */
  *pieces(span: Span, order: "oldest" | "newest", series?: number[]): Generator<Point[]> {
    let { fromMs, toMs } = span;
    const pieceMs = series ? seriesPieceMs : summarySpanMs;
    const edge = `SELECT ${order === "oldest" ? "min" : "max"}(ts_ms) AS tsMs FROM reading_archive WHERE ts_ms >= ? AND ts_ms < ?`;
    for (;;) {
      const edgeMs = this.store.get<{ tsMs: number | null }>(edge, fromMs, toMs)?.tsMs ?? undefined;
      if (edgeMs === undefined) return;
      const startMs = Math.floor(edgeMs / pieceMs) * pieceMs;
      const piece = { fromMs: Math.max(startMs, fromMs), toMs: Math.min(startMs + pieceMs, toMs) };
      const rows = series
        ? this.store.tuples<Row>(selectSome, { ...piece, startMs, series: JSON.stringify(series) })
        : this.store.tuples<Row>(selectAll, piece);
      yield rows.map(toPoint);
      if (order === "oldest") fromMs = piece.toMs;
      else toMs = piece.fromMs;
    }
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
