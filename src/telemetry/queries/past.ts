/** Figures from the record, for one device or several, and for one span against another. */
import { dayMs, hourMs, minuteMs } from "../../core/duration.js";
import { convert } from "../../devices/units.js";
import type { Span } from "../point.js";
import { activity, type DigestParts, digestOf, type Sample } from "./digest.js";
import type { Mark, Spell, Spells } from "./spells.js";
import { locate, meanOf, type Subject, sumOf } from "./subject.js";

/** A rate's unit in lower case, with the unit and the span of time that its total has. */
const rates = new Map<string | undefined, [unit: string, perMs: number]>([
  ["w", ["Wh", hourMs]],
  ["kw", ["kWh", hourMs]],
  ["a", ["Ah", hourMs]],
  ["l/min", ["L", minuteMs]],
  ["l/h", ["L", hourMs]],
  ["gal/min", ["gal", minuteMs]],
  ["m³/h", ["m³", hourMs]],
  ["mm/h", ["mm", hourMs]],
]);
const meterUnits = /^(?:[kM]?Wh|Ah|m?L|gal|m³|ft³|mm|in)$/i;
const wellCoveredShare = 0.9;
const lookBacksMs = [dayMs, 30 * dayMs, Number.POSITIVE_INFINITY];

export interface Figures extends Required<Subject> {
  unit?: string;
  /** How much of the span a value is known for. */
  knownMs: number;
  /** The record leaves out more than a tenth of the span. */
  isPartial: boolean;
  /** The device gives no feedback, so this is what it was told. */
  isAssumed: boolean;
  /** The last value before the span, however old. */
  before?: Sample;
  first?: Sample<number>;
  last?: Sample;
  min?: Sample<number>;
  max?: Sample<number>;
  /** Weighted by time. */
  mean?: number;
  /** From the value that held as the span began, to the last. */
  change?: number;
  /** How far a meter has counted, or what a rate comes to. */
  total?: { value: number; unit: string };
  volumeMl?: number;
  /** On, open or unlocked, and the opposite. Only for what has an on and an off. */
  active?: Spells;
  resting?: Spells;
  mark?: Spells;
  /** For a field of words: how long each held, longest first. */
  msByWord?: [word: string, ms: number][];
}

const sums = ["mean", "total", "volumeMl", "activeMs", "starts", "markMs"] as const;
type Sums = Partial<Record<(typeof sums)[number], number>>;

/** In the units of the first subject. One that measures another quantity is left out. */
export interface Across extends Sums {
  unit?: string;
  totalUnit?: string;
  min?: Sample<number> & { device: string };
  max?: Sample<number> & { device: string };
}

export interface PastQuery {
  subjects: Subject[];
  /** From 0 is ever. */
  span: Span;
  /** In each subject's own unit. */
  mark?: Mark;
  against?: Span;
}

export interface Past {
  each: Figures[];
  all: Across;
  /** `change` is the span's figure less this one's. */
  against?: Past & { change: Sums };
}

export async function past(parts: DigestParts, query: PastQuery, signal?: AbortSignal): Promise<Past> {
  const { subjects, span, mark, against } = query;
  const each: Figures[] = [];
  for (const subject of subjects) each.push(await figuresOf(parts, subject, span, { mark, signal }));
  const all = across(each);
  if (!against) return { each, all };
  const other = await past(parts, { subjects, span: against, mark }, signal);
  const change = sums.flatMap((key) => {
    const [own, others] = [all[key], other.all[key]];
    return own === undefined || others === undefined ? [] : [[key, own - others]];
  });
  return { each, all, against: { ...other, change: Object.fromEntries(change) } };
}

async function figuresOf(
  parts: DigestParts,
  subject: Subject,
  span: Span,
  options: { mark?: Mark; signal?: AbortSignal } = {},
): Promise<Figures> {
  const { device, field, unit } = locate(parts.registry, subject);
  const digest = await digestOf(parts, device, field, span, options);
  const { knownMs, before, first, last, min, max, mean, rise, spells } = digest;
  const [totalUnit, perMs] = rates.get(unit?.toLowerCase()) ?? [];
  const counted = unit && meterUnits.test(unit) && rise !== undefined ? { value: rise, unit } : undefined;
  const total = first && (totalUnit && perMs ? { value: digest.integral / perMs, unit: totalUnit } : counted);
  const isSwitched = last !== undefined && activity(device, field, last.value) !== undefined;
  const poured =
    isSwitched && device.flowMlPerSecond ? (spells.active.ms / 1_000) * device.flowMlPerSecond : undefined;
  const opening = digest.opening ?? first?.value;
  return {
    ...{ device: device.id, field, unit, knownMs, first, last, min, max, mean, total },
    isPartial: span.fromMs > 0 && knownMs < (span.toMs - span.fromMs) * wellCoveredShare,
    isAssumed: parts.registry.reading(device.id, field)?.source === "assumed",
    before: before && { value: before.value, tsMs: before.tsMs },
    change: typeof last?.value === "number" && opening !== undefined ? last.value - opening : undefined,
    volumeMl: poured ?? (total && convert(total.value, total.unit, "ml")),
    ...(isSwitched && { active: spells.active, resting: spells.resting }),
    mark: options.mark && first && spells.mark,
    msByWord:
      digest.msByWord.size > 0 ? [...digest.msByWord].sort(([, one], [, other]) => other - one) : undefined,
  };
}

/** The latest spell, however long ago. Recent ones are looked for first, as a whole record takes a while to read. */
export async function lastTime(
  parts: DigestParts,
  subject: Subject,
  of: "active" | "resting" | Mark,
  nowMs: number,
  signal?: AbortSignal,
): Promise<Spell | undefined> {
  const [key, mark] = typeof of === "string" ? [of] : (["mark", of] as const);
  let spell: Spell | undefined;
  for (const backMs of lookBacksMs) {
    const span = { fromMs: Math.max(nowMs - backMs, 0), toMs: nowMs + 1 };
    spell = (await figuresOf(parts, subject, span, { mark, signal }))[key]?.last;
    if (spell?.fromMs !== undefined) break;
  }
  return spell;
}

function across(each: Figures[]): Across {
  const unit = each.find((figures) => figures.unit)?.unit;
  const totalUnit = each.find(({ total }) => total)?.total?.unit;
  const ranked = (key: "min" | "max") =>
    each
      .flatMap(({ device, unit: own, [key]: sample }) => {
        const value = sample && convert(sample.value, own, unit);
        return sample && value !== undefined ? [{ device, value, tsMs: sample.tsMs }] : [];
      })
      .sort((one, other) => one.value - other.value);
  return {
    ...{ unit, totalUnit, min: ranked("min")[0], max: ranked("max").at(-1) },
    mean: meanOf(
      each.map(({ mean, unit: own }) => (mean === undefined ? undefined : convert(mean, own, unit))),
    ),
    total: sumOf(each.map(({ total }) => total && convert(total.value, total.unit, totalUnit))),
    volumeMl: sumOf(each.map(({ volumeMl }) => volumeMl)),
    activeMs: sumOf(each.map(({ active }) => active?.ms)),
    starts: sumOf(each.map(({ active }) => active?.count)),
    markMs: sumOf(each.map(({ mark }) => mark?.ms)),
  };
}
