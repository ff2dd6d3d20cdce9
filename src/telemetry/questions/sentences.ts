/** What is said about a digest. Every figure is named, so that a misheard question shows in the answer. */
import { TZDate } from "@date-fns/tz";
import { dayMs, formatDuration, hourMs, minuteMs } from "../../core/duration.js";
import type { Device, Value } from "../../devices/device.js";
import { kindTraits } from "../../devices/kinds.js";
import { activity, type Sample } from "../queries/digest.js";
import type { Figures } from "../queries/past.js";
import { months, type Period, weekdays } from "./period.js";
import type { Statistic } from "./statistic.js";

/** What the language folder knows, handed in. */
export interface Phrasing {
  inDigits(text: string): string;
  withUnit(value: Value, unit: string | undefined): string;
  binaryFamily(sensorClass: string | undefined): keyof typeof stateWords;
}

export interface Finding {
  device: Device;
  field: string;
  statistic: Statistic;
  period: Period;
  /** The period in words, such as "last night". Empty for all of history. */
  when: string;
  digest: Figures;
  now: TZDate;
}

const stateWords = {
  on: ["on", "off"],
  open: ["open", "closed"],
  wet: ["wet", "dry"],
  low: ["low", "normal"],
  unlocked: ["unlocked", "locked"],
  detected: ["triggered", "clear"],
} as const;

export function describe(finding: Finding, phrasing: Phrasing): string {
  const { device, field, statistic, period, when, digest, now } = finding;
  const name = nameOf(device, field);
  const words = wordsOf(device, field, phrasing);
  const say = (value: Value) => {
    const isActive = activity(device, field, value);
    const isBetween = typeof value === "number" && value > 0 && value < 100;
    if (isActive === undefined || isBetween || typeof value === "string") {
      return phrasing.withUnit(value, device.fields[field]?.unit);
    }
    return words[isActive ? 0 : 1];
  };
  const { last, before, knownMs } = digest;
  if (!last) {
    const earlier = before
      ? ` The last before that was ${say(before.value)}, ${atTime(before.tsMs, now)}.`
      : "";
    return `I have no readings of ${join(name, when)}.${earlier}`;
  }
  if (period.isMoment) return `${name} was ${say(last.value)} ${atTime(period.fromMs, now)}.`;

  const isFigure = statistic === "min" || statistic === "max" || statistic === "mean";
  const isSwitched = activity(device, field, last.value) !== undefined && !(isFigure && digest.min);
  const sentence = isSwitched
    ? ofSwitching(finding, name, words)
    : (ofNumbers(finding, name, phrasing) ?? ofWords(finding, name));
  return digest.isPartial && statistic !== "last"
    ? `${sentence} My record covers only ${lasting(knownMs)} of that time.`
    : sentence;
}

function ofNumbers(
  { device, field, statistic, when, digest, now }: Finding,
  name: string,
  phrasing: Phrasing,
) {
  const { min, max, mean, first, last, change: movedBy = 0 } = digest;
  if (!min || !max || !first || !last || mean === undefined) return undefined;
  const unit = device.fields[field]?.unit;
  const say = (value: Value) => phrasing.withUnit(value, unit);
  const timed = ({ value, tsMs }: Sample) => `${say(value)}, ${atTime(tsMs, now)}`;
  const subject = join(name, when);
  const overview =
    min.value === max.value
      ? `${subject} stayed at ${say(min.value)}.`
      : `${subject} was between ${say(min.value)} and ${say(max.value)}, and ${say(mean)} on average.`;
  const sum = digest.total && phrasing.withUnit(digest.total.value, digest.total.unit);
  const total = sum && `${subject} ${digest.total?.unit === unit ? "went up by" : "came to about"} ${sum}.`;
  const change = typeof last.value === "number" ? last.value - first.value : 0;
  const [from, to] = [Number(last.value) - movedBy, Number(last.value)];
  const moved = `${subject} ${to > from ? "rose" : "fell"} from ${say(from)} to ${say(to)}, by ${say(Math.abs(to - from))}.`;
  const range = `It was between ${say(Math.min(min.value, from))} and ${say(Math.max(max.value, from))}.`;
  const trend = to === from || Number.isNaN(to) ? overview : `${moved} ${range}`;
  const notSwitched = `I can time and count only what goes on and off. ${overview}`;
  return {
    min: `The lowest reading of ${subject} was ${timed(min)}.`,
    max: `The highest reading of ${subject} was ${timed(max)}.`,
    mean: `The average of ${subject} was ${say(mean)}.`,
    last: `The last reading of ${subject} was ${timed(last)}.`,
    total: total || `I cannot add up ${name}. ${trend}`,
    trend,
    overview:
      total ||
      (change === 0 ? overview : `${overview} It went from ${say(first.value)} to ${say(last.value)}.`),
    duration: notSwitched,
    count: notSwitched,
  }[statistic];
}

function ofSwitching(
  { statistic, when, digest, now }: Finding,
  name: string,
  [on, off]: readonly string[],
): string {
  const { knownMs } = digest;
  const { ms: activeMs = 0, count: starts = 0, last: lastRun } = digest.active ?? {};
  if (!lastRun)
    return when ? `${name} was ${off} and never ${on} ${when}.` : `I have no record of ${name} being ${on}.`;
  if (statistic === "last") {
    const { fromMs, toMs, seenUntilMs } = lastRun;
    if (toMs === undefined && seenUntilMs >= +now) {
      return `${name} is ${on} now${fromMs === undefined ? "" : `, since ${clockTime(fromMs, now)}`}.`;
    }
    if (fromMs === undefined || toMs === undefined)
      return `${name} was last seen ${on} ${atTime(seenUntilMs, now)}.`;
    return `${name} was last ${on} ${atTime(fromMs, now)} for ${lasting(toMs - fromMs)}, until ${clockTime(toMs, now)}.`;
  }
  const times = `${starts} time${starts === 1 ? "" : "s"}`;
  if (statistic === "count") {
    return `${join(`${name} went from ${off} to ${on} ${times}`, when)}, and was ${on} for ${lasting(activeMs)} in all.`;
  }
  const rest = knownMs > activeMs ? `, and ${off} for ${lasting(knownMs - activeMs)}` : "";
  const often = starts > 0 ? ` It went from ${off} to ${on} ${times}.` : "";
  return `${join(`${name} was ${on} for ${lasting(activeMs)}`, when)}${rest}.${often}`;
}

function ofWords({ statistic, when, digest: { msByWord = [], last }, now }: Finding, name: string): string {
  if (last && (statistic === "last" || msByWord.length === 0)) {
    return `The last reading of ${join(name, when)} was ${last.value}, ${atTime(last.tsMs, now)}.`;
  }
  const longest = msByWord.slice(0, 4);
  return `${join(name, when)} was ${longest.map(([word, ms]) => `${word.slice(0, 60)} for ${lasting(ms)}`).join(", ")}.`;
}

function wordsOf(
  { kind, class: sensorClass }: Device,
  field: string,
  phrasing: Phrasing,
): readonly [string, string] {
  if (field === "locked") return stateWords.unlocked;
  if (field === "position") return stateWords.open;
  if (field === "activity") return ["cleaning", "at rest"];
  return stateWords[kind === "binary_sensor" ? phrasing.binaryFamily(sensorClass) : "on"];
}

function nameOf({ name, kind }: Device, field: string): string {
  return field === kindTraits[kind].main
    ? name
    : `${name} ${field.replace(/^current_/, "").replaceAll("_", " ")}`;
}

const join = (...parts: string[]) => parts.filter(Boolean).join(" ");

/** To the minute once it is long, and to the hour once it is days. */
function lasting(durationMs: number): string {
  const stepMs = durationMs >= 2 * dayMs ? hourMs : durationMs >= 10 * minuteMs ? minuteMs : 1_000;
  return formatDuration(Math.round(durationMs / stepMs) * stepMs);
}

const atTime = (tsMs: number, now: TZDate) => `at ${clockTime(tsMs, now)}`;

/** `04:10`, `04:10 yesterday`, `04:10 on Monday` or `04:10 on 3 March`. */
export function clockTime(tsMs: number, now: TZDate): string {
  const then = new TZDate(tsMs, now.timeZone);
  const midnight = (date: Date) => Date.UTC(date.getFullYear(), date.getMonth(), date.getDate());
  const daysAgo = (midnight(now) - midnight(then)) / dayMs;
  const time = then.toTimeString().slice(0, 5);
  if (daysAgo === 0 || daysAgo === 1) return daysAgo === 0 ? time : `${time} yesterday`;
  const proper = (word = "") => word.charAt(0).toUpperCase() + word.slice(1);
  if (daysAgo > 0 && daysAgo < 7) return `${time} on ${proper(weekdays[then.getDay()])}`;
  const year = then.getFullYear() === now.getFullYear() ? "" : ` ${then.getFullYear()}`;
  return `${time} on ${then.getDate()} ${proper(months[then.getMonth()])}${year}`;
}
