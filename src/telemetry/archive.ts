/** What remains of old readings: a summary of each quarter of an hour for a measurement, and every change of a state. */
import { dayMs, minuteMs } from "../core/duration.js";
import type { Store } from "../store/store.js";
import { dayOf, PackedDays, type Summary } from "./packed-days.js";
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
/** So few that packing them holds up nothing else. */
const seriesPerPack = 64;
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

/** A quarter's summaries lie at its start, in the order of their series. */
const quarters = `WITH RECURSIVE quarter(start) AS (
  SELECT @startMs UNION ALL SELECT start + ${summarySpanMs} FROM quarter WHERE start + ${summarySpanMs} < @startMs + ${dayMs})`;
const selectFirstSeries = `${quarters}
  SELECT min((SELECT min(series) FROM reading_archive WHERE ts_ms = start AND seq = 0)) AS first FROM quarter`;
const takeSummaries = `${quarters} DELETE FROM reading_archive
  WHERE ts_ms IN quarter AND seq = 0 AND series < @first + ${seriesPerPack} RETURNING series, ts_ms, value, min, max`;

type Row = [tsMs: number, series: number, value: StoredValue, min: number | null, max: number | null];

const always: Span = { fromMs: -Infinity, toMs: Infinity };

function toPoint([tsMs, series, value, min, max]: Row): Point {
  return min === null || max === null
    ? { series, tsMs, value: fromStored(value) }
    : { series, tsMs, value, min, max };
}

/** Call whatever changes it inside a transaction. */
export class Archive {
  private readonly days: PackedDays;
  /** A summary that comes late, for a day before this, stays where it is. */
  private packFromMs: number;

  constructor(private readonly store: Store) {
    store.migrate("reading_archive", migrations);
    this.days = new PackedDays(store);
    this.packFromMs = this.days.edge(always, "max") ?? -Infinity;
  }

  bytes(): number {
    return this.store.get<{ bytes: number }>("SELECT bytes FROM reading_archive_size")?.bytes ?? 0;
  }

  add({ firstSeq, lastSeq, baseMs }: Block): void {
    this.weighing(() => {
      for (const sql of [addSummaries, addChanges]) this.store.run(sql, { firstSeq, lastSeq, baseMs });
    });
  }

  /** Packs some summaries of the oldest day that ended by `untilMs`. False if none are left. */
  pack(untilMs: number): boolean {
    const startMs = dayOf(this.edge({ fromMs: this.packFromMs, toMs: Infinity }, "min") ?? Infinity);
    if (startMs + dayMs > untilMs) return false;
    const first =
      this.store.get<{ first: number | null }>(selectFirstSeries, { startMs })?.first ?? undefined;
    if (first === undefined) this.packFromMs = startMs + dayMs;
    else this.weighing(() => this.packSeries(startMs, first));
    return true;
  }

  /** Removes the oldest rows. False if there were none. */
  trim(): boolean {
    const packedMs = this.days.edge(always, "min") ?? Infinity;
    const beforeMs = Math.min(this.timeAfter(-Infinity, trimRows) + 1, packedMs);
    return this.weighing(() => {
      if (this.store.run("DELETE FROM reading_archive WHERE ts_ms < ?", beforeMs).changes > 0) return true;
      this.days.trim();
      return packedMs < Infinity;
    });
  }

  /** Oldest first within each piece, and each piece is quick to read. Of the series with these ids, or of all. */
  *pieces(span: Span, order: "oldest" | "newest", series?: number[]): Generator<Point[]> {
    const pieceMs = series ? dayMs : summarySpanMs;
    for (const startMs of this.daysIn(span, order)) {
      const packed = this.days.read(startMs, series);
      const starts = Array.from({ length: dayMs / pieceMs }, (_, index) => startMs + index * pieceMs);
      for (const fromMs of order === "oldest" ? starts : starts.reverse()) {
        const piece = { fromMs: Math.max(fromMs, span.fromMs), toMs: Math.min(fromMs + pieceMs, span.toMs) };
        yield [...packed(piece), ...this.unpacked(piece, series)].sort((a, b) => a.tsMs - b.tsMs);
      }
    }
  }

  private *daysIn({ fromMs, toMs }: Span, order: "oldest" | "newest"): Generator<number> {
    const end = order === "oldest" ? "min" : "max";
    for (const left = { fromMs, toMs }; left.fromMs < left.toMs; ) {
      const edges = [this.edge(left, end), this.days.edge(left, end)].filter((edge) => edge !== undefined);
      if (edges.length === 0) return;
      const startMs = dayOf(Math[end](...edges));
      yield startMs;
      if (order === "oldest") left.fromMs = startMs + dayMs;
      else left.toMs = startMs;
    }
  }

  private edge({ fromMs, toMs }: Span, end: "min" | "max"): number | undefined {
    const sql = `SELECT ${end}(ts_ms) AS tsMs FROM reading_archive WHERE ts_ms >= ? AND ts_ms < ?`;
    return this.store.get<{ tsMs: number | null }>(sql, fromMs, toMs)?.tsMs ?? undefined;
  }

  private unpacked({ fromMs, toMs }: Span, series?: number[]): Point[] {
    const only = series ? `AND series IN (${series.map(() => "?")})` : "";
    const sql = `SELECT ts_ms, series, value, min, max FROM reading_archive
      WHERE ts_ms >= ? AND ts_ms < ? ${only} ORDER BY ts_ms, seq`;
    return this.store.tuples<Row>(sql, fromMs, toMs, ...(series ?? [])).map(toPoint);
  }

  private packSeries(startMs: number, first: number): void {
    const bySeries = new Map<number, Summary[]>();
    for (const [series, ...summary] of this.store.tuples<[number, ...Summary]>(takeSummaries, {
      startMs,
      first,
    }))
      bySeries.set(series, [...(bySeries.get(series) ?? []), summary]);
    for (const [series, summaries] of bySeries) this.days.add(startMs, series, summaries);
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
