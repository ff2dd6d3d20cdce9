import { useState } from "preact/hooks";
import { formatDuration, hourMs, minuteMs } from "../../../../core/duration.js";
import { isWriteOnly } from "../../../../devices/kinds.js";
import type { Chart } from "../../../../telemetry/export.js";
import { get, pathOf, request, useLoaded } from "../api.js";
import { colourCount, type Lane, type Line, Plot, type Stretch } from "../plot.js";
import { findDevices } from "../search.js";
import { boardNowMs, devices, me, nameOf, route } from "../store.js";
import { Action, Choices, Loaded, Paged, Search, Section } from "../widgets.js";
import { capitalised, headlineField, valueInWords, when, withUnit } from "../words.js";

const periods = { "1h": "Hour", "24h": "Day", "168h": "Week", "720h": "Month", "8760h": "Year" };
const pointsMax = 300;
const wordsMax = 12;

interface Subject {
  id: string;
  field: string;
}

export function HistoryScreen() {
  const [search, setSearch] = useState("");
  if (!me.value?.history) return <p class="empty">History is turned off in the config.</p>;
  const offered = findDevices(search).filter((device) => !isWriteOnly(headlineField(device)));
  const { parameters } = route.value;
  const firstSensor = () => findDevices("").find(({ kind }) => kind === "sensor")?.id ?? [];
  const chosen = (parameters.has("d") ? parameters.getAll("d") : [firstSensor()].flat()).flatMap(
    (id) => devices.value.get(id) ?? [],
  );
  const ids = chosen.map(({ id }) => id);
  const toggle = (id: string) => {
    const next = ids.includes(id) ? ids.filter((other) => other !== id) : [...ids, id];
    location.replace(`#/history?d=${next.map(encodeURIComponent).join("&d=")}`);
  };
  return (
    <>
      <h1>History</h1>
      {chosen.length > 0 ? (
        <Charts subjects={chosen.map((device) => ({ id: device.id, field: headlineField(device) }))} />
      ) : (
        <p class="empty">Choose what to draw.</p>
      )}
      <Section title={`Draw up to ${colourCount} together`}>
        <Search text="Find a device" value={search} change={setSearch} />
        <Paged items={offered} size={24}>
          {(shown) => (
            <div class="chips">
              {[...new Set([...shown, ...chosen])].map(({ id, name }) => (
                <button
                  key={id}
                  type="button"
                  aria-pressed={ids.includes(id)}
                  disabled={ids.length >= colourCount && !ids.includes(id)}
                  onClick={() => toggle(id)}
                >
                  {name}
                </button>
              ))}
            </div>
          )}
        </Paged>
      </Section>
    </>
  );
}

/** Readings of one unit share a panel, and all panels share the time axis and the outputs' runs. */
export function Charts({ subjects }: { subjects: Subject[] }) {
  const [period, setPeriod] = useState<keyof typeof periods>("24h");
  const from = () => new Date((boardNowMs() ?? 0) - Number.parseInt(period, 10) * hourMs).toISOString();
  const load = (signal: AbortSignal) => {
    const query = `from=${from()}&points=${pointsMax}`;
    return Promise.all(
      subjects.map(({ id, field }) => get<Chart>(`${pathOf("history", id)}?field=${field}&${query}`, signal)),
    );
  };
  const charts = useLoaded(JSON.stringify([subjects, period]), load, {
    pauseMs: period === "1h" || period === "24h" ? 5_000 : minuteMs,
    everyMs: minuteMs,
  });
  return (
    <div class="card chart">
      <Choices of={periods} chosen={period} choose={setPeriod} />
      <Loaded from={charts}>{(all) => <Panels charts={all} />}</Loaded>
      <Action look="quiet" act={() => download(subjects, from())}>
        Download CSV
      </Action>
    </div>
  );
}

const stretchOf = ({ from, to }: { from: string; to: string }): Stretch => [Date.parse(from), Date.parse(to)];
const valuesOf = ({ before, points }: Chart) => (before ? [before, ...points] : points);

function Panels({ charts }: { charts: Chart[] }) {
  const [cursorMs, setCursor] = useState<number>();
  const [first] = charts;
  if (!first) return null;
  const span = stretchOf(first);
  const lanes = charts.flatMap(({ runs, gaps }, colour): Lane[] =>
    runs ? [{ colour, runs: runs.map(stretchOf), gaps: gaps.map(stretchOf) }] : [],
  );
  const numeric = charts.filter(
    (chart) => !chart.runs && valuesOf(chart).some(({ value }) => typeof value === "number"),
  );
  const panels = [...new Set(numeric.map(({ unit }) => unit))].map((unit) =>
    numeric.filter((chart) => chart.unit === unit),
  );
  const legend = (some: Chart[]) =>
    some.map((chart) => (
      <p key={chart.device + chart.field} class="legend" data-colour={charts.indexOf(chart) % colourCount}>
        <span>{nameOf(chart.device)}</span>
        <small>
          {cursorMs === undefined
            ? summaryOf(chart)
            : `${capitalised(when(cursorMs))}: ${readingAt(chart, cursorMs)}`}
        </small>
      </p>
    ));
  const outputs = charts.filter(({ runs }) => runs);
  return (
    <>
      {(panels.length === 0 && lanes.length > 0 ? [[]] : panels).map((panel: Chart[]) => (
        <div key={panel[0]?.unit}>
          {legend(panel)}
          <Plot
            label={[...panel, ...outputs]
              .map((chart) => `${nameOf(chart.device)}: ${summaryOf(chart)}`)
              .join(". ")}
            {...{ span, lanes }}
            lines={panel.map((chart) => lineOf(chart, charts.indexOf(chart)))}
            onCursor={setCursor}
          />
        </div>
      ))}
      {legend(charts.filter((chart) => !numeric.includes(chart)))}
    </>
  );
}

function lineOf(chart: Chart, colour: number): Line {
  const [fromMs, toMs] = stretchOf(chart);
  const gaps = chart.gaps.map(stretchOf);
  const gapAt = (atMs: number) => gaps.find(([start, end]) => atMs >= start && atMs < end);
  const readings = valuesOf(chart).flatMap((point): Line["points"] => {
    const { ts, value, min, max } = point;
    const atMs = Math.max(Date.parse(ts), fromMs);
    if (typeof value !== "number" || (point === chart.before && gapAt(atMs))) return [];
    // A step is dated by its start, which may lie in the gap that its first reading ended.
    return [[gapAt(atMs)?.[1] ?? atMs, value, min, max]];
  });
  const ends = [...gaps.map(([start]) => start), toMs].map((atMs): Line["points"][number] => [atMs, null]);
  const byTime = new Map([...ends, ...readings].map((point) => [point[0], point]));
  // uPlot draws a step only as far as the last number, so each stretch gets one at its end.
  const points = [...byTime.values()]
    .sort((a, b) => a[0] - b[0])
    .flatMap((point, index, all): Line["points"] => {
      const [heldMs = point[0], ...held] = all[index - 1] ?? [];
      return point[1] === null && point[0] - heldMs > 1
        ? [[point[0] - 1, held[0] ?? null, held[1], held[2]], point]
        : [point];
    });
  return { colour, points };
}

function inWords({ device: id, field, unit }: Chart, value: Chart["points"][number]["value"]): string {
  const device = devices.peek().get(id);
  return device ? valueInWords(device, field, value) : withUnit(String(value), unit);
}

function summaryOf(chart: Chart): string {
  const { min, max, mean, knownMs, starts = 0, activeMs = 0 } = chart.summary;
  if (knownMs === 0 && chart.points.length === 0) return "Nothing was recorded in this time";
  if (chart.runs) {
    const word = inWords(
      chart,
      chart.field === "position" ? 100 : chart.field === "activity" ? "cleaning" : chart.field !== "locked",
    );
    if (chart.runs.length === 0) return `Never ${word.toLowerCase()} in this time`;
    const roundMs = activeMs > hourMs ? minuteMs : 1_000;
    const times = starts === 0 ? "" : starts === 1 ? " once," : ` ${starts} times,`;
    return `${word}${times} for ${formatDuration(Math.ceil(activeMs / roundMs) * roundMs)}`;
  }
  if (min !== undefined && max !== undefined)
    return `Low ${inWords(chart, min)} · mean ${inWords(chart, Number((mean ?? min).toPrecision(3)))} · high ${inWords(chart, max)}`;
  const changes = valuesOf(chart).filter(({ value }, index, all) => value !== all[index - 1]?.value);
  return changes
    .slice(-wordsMax)
    .reverse()
    .map(({ ts, value }) => `${capitalised(when(ts))}: ${inWords(chart, value)}`)
    .join("\n");
}

function readingAt(chart: Chart, atMs: number): string {
  const point = valuesOf(chart).findLast(({ ts }) => Date.parse(ts) <= atMs);
  if (!point || chart.gaps.map(stretchOf).some(([fromMs, toMs]) => atMs >= fromMs && atMs < toMs))
    return "not heard";
  const { value, min, max } = point;
  return min === undefined || max === undefined || min === max
    ? inWords(chart, value)
    : `${inWords(chart, min)} to ${inWords(chart, max)}`;
}

/** A link cannot carry the token, so the file is fetched and then handed over. */
async function download(subjects: Subject[], from: string): Promise<void> {
  const files = await Promise.all(
    subjects.map(async ({ id: device, field }) =>
      (await request(`/v1/history.csv?${new URLSearchParams({ device, field, from })}`)).text(),
    ),
  );
  const rows = files.map((text, index) =>
    index === 0 ? `\uFEFF${text}` : text.slice(text.indexOf("\n") + 1),
  );
  const href = URL.createObjectURL(new Blob(rows, { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: "history.csv" }).click();
  setTimeout(() => URL.revokeObjectURL(href), minuteMs);
}
