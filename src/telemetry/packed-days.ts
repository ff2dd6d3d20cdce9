/**
 * A finished day's summaries, as one row for each series. In the archive's own order, which is by time,
 * a sensor's year lies on 35,000 pages of the disk; here it lies on 365.
 */
import { dayMs } from "../core/duration.js";
import type { Store } from "../store/store.js";
import type { Point, Span } from "./point.js";

const migrations = [
  `CREATE TABLE reading_days (
    day_ms INTEGER NOT NULL, series INTEGER NOT NULL, summaries BLOB NOT NULL, PRIMARY KEY (day_ms, series));`,
];

export type Summary = [tsMs: number, mean: number, min: number, max: number];
const summaryLength = 4;
const trimRows = 16;

/** Days are those of UTC. */
export const dayOf = (tsMs: number) => Math.floor(tsMs / dayMs) * dayMs;

export class PackedDays {
  constructor(private readonly store: Store) {
    store.migrate("reading_days", migrations);
  }

  /** A series that has a row for that day gets these added to it. */
  add(startMs: number, series: number, summaries: Summary[]): void {
    const earlier = this.rows(startMs, [series]).flatMap(({ numbers }) => [...numbers]);
    const bytes = Buffer.from(Float64Array.from([...earlier, ...summaries.flat()]).buffer);
    this.store.run("INSERT OR REPLACE INTO reading_days VALUES (?, ?, ?)", startMs, series, bytes);
  }

  /** The start of the first or the last day that reaches into the span. */
  edge({ fromMs, toMs }: Span, end: "min" | "max"): number | undefined {
    const sql = `SELECT ${end}(day_ms) AS startMs FROM reading_days WHERE day_ms >= ? AND day_ms < ?`;
    return this.store.get<{ startMs: number | null }>(sql, dayOf(fromMs), toMs)?.startMs ?? undefined;
  }

  /** Reads one day, of these series or of all, and gives a way to take its points a span at a time. */
  read(startMs: number, series?: number[]): (span: Span) => Point[] {
    const rows = this.rows(startMs, series);
    return ({ fromMs, toMs }) => {
      const points: Point[] = [];
      for (const { id, numbers } of rows) {
        const at = (index: number) => numbers[index] as number;
        for (let start = 0; start < numbers.length; start += summaryLength) {
          if (at(start) < fromMs || at(start) >= toMs) continue;
          points.push({
            series: id,
            tsMs: at(start),
            value: at(start + 1),
            min: at(start + 2),
            max: at(start + 3),
          });
        }
      }
      return points;
    };
  }

  /** Removes some of the oldest rows. */
  trim(): void {
    const oldest = "SELECT rowid FROM reading_days ORDER BY day_ms, series LIMIT ?";
    this.store.run(`DELETE FROM reading_days WHERE rowid IN (${oldest})`, trimRows);
  }

  private rows(startMs: number, series?: number[]) {
    const only = series ? `AND series IN (${series.map(() => "?")})` : "";
    const sql = `SELECT series, summaries FROM reading_days WHERE day_ms = ? ${only}`;
    return this.store
      .tuples<[number, Buffer]>(sql, startMs, ...(series ?? []))
      .map(([id, bytes]) => ({ id, numbers: new Float64Array(new Uint8Array(bytes).buffer) }));
  }
}
