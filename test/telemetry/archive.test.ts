import { expect, test } from "vitest";
import { seededRandom } from "../../scripts/firmware/noise.js";
import { SimulatedClock } from "../../src/core/simulated-clock.js";
import { Store } from "../../src/store/store.js";
import { Archive, summarySpanMs } from "../../src/telemetry/archive.js";
import { ReadingLog } from "../../src/telemetry/reading-log.js";

test("picking out series gives what a plain scan does, over any span and in either order", () => {
  const random = seededRandom(7);
  const below = (limit: number) => Math.floor(random() * limit);
  const clock = new SimulatedClock();
  const store = new Store(":memory:", clock);
  new ReadingLog(store, clock, "stream");
  const archive = new Archive(store);
  // Half are on the edge of a quarter, and a few lie years before the rest.
  const anyTime = () =>
    (below(50) ? 100_000 : 0) * summarySpanMs + below(300) * summarySpanMs + below(2) * below(summarySpanMs);
  for (let seq = 1; seq <= 1_500; seq++) {
    const tsMs = anyTime();
    const row = below(2)
      ? [tsMs, seq, below(5), seq, null, null]
      : [tsMs - (tsMs % summarySpanMs), 0, below(5), seq, 0, seq];
    store.run("INSERT OR IGNORE INTO reading_archive VALUES (?, ?, ?, ?, ?, ?, 1)", ...row);
  }
  let compared = 0;
  for (let round = 0; round < 100; round++) {
    const [fromMs, toMs] = round === 0 ? [0, Infinity] : [anyTime(), anyTime()].sort((a, b) => a - b);
    const series = [undefined, [], [below(5)], [3, 1]][(round + 2) % 4];
    const scanned = store
      .all(
        "SELECT ts_ms, series, value FROM reading_archive WHERE ts_ms >= ? AND ts_ms < ? ORDER BY ts_ms, seq, series",
        fromMs,
        toMs,
      )
      .filter((row) => series?.includes(row.series) ?? true)
      .map((row) => [row.ts_ms, row.series, row.value]);
    const pieces = (order) => [...archive.pieces({ fromMs, toMs }, order, series)];
    for (const points of [pieces("oldest").flat(), pieces("newest").reverse().flat()])
      expect(points.map(({ tsMs, series, value }) => [tsMs, series, value])).toEqual(scanned);
    compared += scanned.length;
  }
  expect(compared).toBeGreaterThan(5_000);
});
