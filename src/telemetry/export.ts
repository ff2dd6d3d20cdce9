/** History for programs: a thinned series for charts, and everything as CSV. */
import { LRUCache } from "lru-cache";
import { isoTime } from "../core/clock.js";
import type { Device, Value } from "../devices/device.js";
import type { NamedPoint, Selection } from "./history.js";
import type { Span } from "./point.js";
import { activity, type DigestParts, digestOf } from "./queries/digest.js";

type ExportedPoint = Pick<NamedPoint, "tsMs" | "value" | "min" | "max">;

export type Chart = Awaited<ReturnType<typeof chartOf>>;

/**
 * Every point, or if there are more than `pointsMax`, that many equal steps with the mean and extremes of each.
 * Runs and gaps are told apart from the points, so that thinning loses neither.
 */
export async function chartOf(
  parts: DigestParts,
  device: Device,
  field: string,
  span: Span,
  { pointsMax, signal }: { pointsMax: number; signal?: AbortSignal },
) {
  const stepMs = Math.ceil((span.toMs - span.fromMs) / pointsMax);
  const all: ExportedPoint[] = [];
  const steps = new Map<number, ExportedPoint & { count: number }>();
  const onPoint = (point: NamedPoint) => {
    if (all.length <= pointsMax) all.push(point);
    const tsMs = point.tsMs - ((point.tsMs - span.fromMs) % stepMs);
    const { value } = point;
    const step = steps.get(tsMs);
    if (typeof value !== "number") return void steps.set(tsMs, { tsMs, value, count: 0 });
    const count = (step?.count ?? 0) + 1;
    const meanSoFar = typeof step?.value === "number" ? step.value : value;
    steps.set(tsMs, {
      tsMs,
      count,
      value: meanSoFar + (value - meanSoFar) / count,
      min: Math.min(point.min ?? value, step?.min ?? Infinity),
      max: Math.max(point.max ?? value, step?.max ?? -Infinity),
    });
  };
  const [known, runs]: [Span[], Span[]] = [[], []];
  let isSwitched = false;
  const extend = (stretches: Span[], { fromMs, toMs }: Span) => {
    const last = stretches.at(-1);
    if (last && fromMs - last.toMs < stepMs) last.toMs = Math.max(last.toMs, toMs);
    else stretches.push({ fromMs, toMs });
  };
  const onHeld = ({ value }: NamedPoint, stretch: Span) => {
    const isActive = activity(device, field, value);
    isSwitched ||= isActive !== undefined;
    extend(known, stretch);
    if (isActive) extend(runs, stretch);
  };
  const digest = await digestOf(parts, device, field, span, { signal, onPoint, onHeld });
  const gaps = [...known, { fromMs: span.toMs }]
    .map(({ fromMs }, index) => ({ fromMs: known[index - 1]?.toMs ?? span.fromMs, toMs: fromMs }))
    .filter(({ fromMs, toMs }) => fromMs < toMs);
  const dated = ({ fromMs, toMs }: Span) => ({ from: isoTime(fromMs), to: isoTime(toMs) });
  const isThinned = all.length > pointsMax;
  const shown = ({ tsMs, value, min, max }: ExportedPoint) => ({ ts: isoTime(tsMs), value, min, max });
  return {
    device: device.id,
    field,
    unit: device.fields[field]?.unit,
    ...dated(span),
    stepMs: isThinned ? stepMs : undefined,
    summary: digest.summary,
    before: digest.before && shown(digest.before),
    points: (isThinned ? [...steps.values()] : all).sort((a, b) => a.tsMs - b.tsMs).map(shown),
    gaps: gaps.map(dated),
    runs: isSwitched ? runs.map(dated) : undefined,
  };
}

export async function* csvOf(
  { history, registry }: DigestParts,
  selection: Selection,
): AsyncGenerator<string> {
  // Without the byte order mark, Excel reads "°C" as another encoding.
  yield "\uFEFFtime,device,field,value,unit,min,max\r\n";
  // Names, units and times recur in row after row.
  const textCells = new LRUCache<string, string>({ max: 10_000, memoMethod: textCell });
  const cell = (value: Value | undefined) =>
    typeof value === "string" ? textCells.memo(value) : (value ?? "");
  let time = { tsMs: Number.NaN, text: "" };
  const row = ({ tsMs, device, field, value, min, max }: NamedPoint) => {
    const unit = registry.device(device)?.fields[field]?.unit;
    if (tsMs !== time.tsMs) time = { tsMs, text: isoTime(tsMs) };
    return `${time.text},${cell(device)},${cell(field)},${cell(value)},${cell(unit)},${cell(min)},${cell(max)}\r\n`;
  };
  for await (const points of history.points(selection)) {
    if (points.length > 0) yield points.map(row).join("");
  }
}

/** Text never becomes a formula, even where the spreadsheet splits cells at a semicolon or a tab. */
function textCell(value: string): string {
  const inert = value.replace(/(?<=^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g, "'");
  return `"${inert.replaceAll('"', '""')}"`;
}
