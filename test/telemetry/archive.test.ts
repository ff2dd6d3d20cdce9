import { expect, test } from "vitest";
import { seededRandom } from "../../scripts/firmware/noise.js";
import { SimulatedClock } from "../../src/core/simulated-clock.js";
import { Store } from "../../src/store/store.js";
import { Archive, summarySpanMs } from "../../src/telemetry/archive.js";
import { ReadingLog } from "../../src/telemetry/reading-log.js";

const random = seededRandom(7);
const below = (limit: number) => Math.floor(random() * limit);
// Half are on the edge of a quarter, and a few lie years before the rest.
const anyTime = () =>
  (below(50) ? 100_000 : 0) * summarySpanMs + below(300) * summarySpanMs + below(2) * below(summarySpanMs);

function filled() {
  const clock = new SimulatedClock();
  const store = new Store(":memory:", clock);
  new ReadingLog(store, clock, "stream");
  const archive = new Archive(store);
  for (let seq = 1; seq <= 1_500; seq++) {
    const tsMs = anyTime();
    const row = below(2)
      ? [tsMs, seq, below(5) * 40, seq, null, null]
      : [tsMs - (tsMs % summarySpanMs), 0, below(5) * 40, seq, 0, seq];
    store.run("INSERT OR IGNORE INTO reading_archive VALUES (?, ?, ?, ?, ?, ?, 1)", ...row);
  }
  const rows = store.all("SELECT ts_ms, series, value FROM reading_archive ORDER BY ts_ms, seq, series");
  return { store, archive, rows };
}

test.each([0, 5, Infinity])(
  "after %d steps of packing, any series over any span read as before, in either order",
  (steps) => {
    const { store, archive, rows } = filled();
    for (let step = 0; step < steps && archive.pack(Number.MAX_SAFE_INTEGER); step++);
    expect(store.all("SELECT 1 FROM reading_archive WHERE seq = 0").length === 0).toBe(steps === Infinity);
    let compared = 0;
    for (let round = 0; round < 100; round++) {
      const [fromMs, toMs] = round === 0 ? [0, Infinity] : [anyTime(), anyTime()].sort((a, b) => a - b);
      const series = [undefined, [], [below(5) * 40], [120, 40]][(round + 2) % 4];
      const scanned = rows
        .filter((row) => row.ts_ms >= fromMs && row.ts_ms < toMs)
        .filter((row) => series?.includes(row.series) ?? true)
        .map((row) => [row.ts_ms, row.series, row.value]);
      const pieces = (order) => [...archive.pieces({ fromMs, toMs }, order, series)];
      for (const points of [pieces("oldest").flat(), pieces("newest").reverse().flat()])
        expect(points.map(({ tsMs, series, value }) => [tsMs, series, value])).toEqual(scanned);
      compared += scanned.length;
    }
    expect(compared).toBeGreaterThan(5_000);
  },
);

test("a day that is not over is not packed, and trimming takes the oldest days first until nothing is left", () => {
  const { store, archive, rows } = filled();
  while (archive.pack(rows.at(-1).ts_ms));
  expect(store.all("SELECT 1 FROM reading_archive WHERE seq = 0")).not.toEqual([]);
  const left = () => [...archive.pieces({ fromMs: 0, toMs: Infinity }, "oldest")].flat();
  archive.trim();
  expect(left().length).toBeLessThan(rows.length);
  expect(left().at(-1).tsMs).toBe(rows.at(-1).ts_ms);
  while (archive.trim());
  expect(left()).toEqual([]);
});
