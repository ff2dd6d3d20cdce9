/** Reads a past time as people say it, in the time zone of `now`. It accounts for every word, or gives nothing. */
import { TZDate } from "@date-fns/tz";
import { dayMs, hourMs, minuteMs, secondMs } from "../../core/duration.js";
import type { Span } from "../point.js";

export interface Period extends Span {
  /** One moment, `fromMs`, as in "at 3 pm". */
  isMoment?: boolean;
  /** People differ on where it begins and ends, so a reply should say. */
  isVague?: boolean;
}

export const weekdays = "sunday monday tuesday wednesday thursday friday saturday".split(" ");
export const months =
  "january february march april may june july august september october november december".split(" ");

const unitsMs: Record<string, number> = {
  second: secondMs,
  sec: secondMs,
  s: secondMs,
  minute: minuteMs,
  min: minuteMs,
  m: minuteMs,
  hour: hourMs,
  hr: hourMs,
  h: hourMs,
  day: dayMs,
  d: dayMs,
  week: 7 * dayMs,
  fortnight: 14 * dayMs,
  month: 30 * dayMs,
  year: 365 * dayMs,
};

const minutesPast: Record<string, string> = { quarter: "15", half: "30" };

/** In hours from the start of their day. */
const dayParts: Record<string, [number, number]> = {
  morning: [5, 12],
  afternoon: [12, 18],
  evening: [18, 24],
  night: [20, 32],
};

/** The present in a time zone, or in the board's own. */
export function nowIn(wallMs: number, timeZone: string | undefined): TZDate {
  return new TZDate(Math.ceil(wallMs), timeZone ?? new Intl.DateTimeFormat().resolvedOptions().timeZone);
}

/** Takes valid ISO 8601. Without a zone, it is in that of `now`. */
export function readTimestamp(text: string, now: TZDate): number {
  if (/(?:Z|[+-]\d\d:\d\d)$/.test(text)) return Date.parse(text);
  const [year = 0, month = 1, date, hour, minute, second = 0] = text.split(/[-T:]/).map(Number);
  return +dateIn(now, year, month - 1, date, hour, minute) + Math.round(second * secondMs);
}

/** `text` has its numbers in digits. The end may lie ahead of `now`. */
export function readPeriod(text: string, now: TZDate): Period | undefined {
  const said = text
    .toLowerCase()
    .replace(/\b([ap])\.m\.?/g, "$1m")
    .replace(/['’]s\b|['’]|[,?!]|\.(?!\d)/g, "")
    .replace(/\b(?:so far|course of|whole|entire|about|around|roughly)\b/g, "")
    .replace(
      /\b(?:a )?(quarter|half|\d\d?)(?: minutes)? past (\d\d?)\b(?! ?(?:h|min|day|week))/,
      (_, minutes, hour) => `${hour}:${minutesPast[minutes] ?? minutes.padStart(2, "0")}`,
    )
    .replace(/\bthe (?:last|previous)\b/g, "past")
    .replace(/\bthe\b/g, "")
    .replace(/\s+/g, " ")
    .trim();
  const since = /^(?:ever )?since (.+)$/.exec(said)?.[1];
  if (since) {
    const start = single(since, now);
    return start && { fromMs: start.fromMs, toMs: +now, isVague: start.isVague || !start.isMoment };
  }
  return between(said, now) ?? single(said, now);
}

function single(text: string, now: TZDate): Period | undefined {
  // "In 2 hours" lies ahead.
  if (text.startsWith("in ") && lengthMs(text.slice(3))) return undefined;
  const said = text.replace(
    /^(?:(?:in|over|during|for|within|through|throughout|on|at|of|from|all) )+(?!time)/,
    "",
  );
  return rolling(said, now) ?? calendar(said, now) ?? dayOrPart(said, now) ?? moment(said, now);
}

function between(said: string, now: TZDate): Period | undefined {
  const [, lead = "", first, second] =
    /^(?:(.+) )?(?:between|from) (.+) (?:and|to|until|till) (.+)$/.exec(said) ?? [];
  if (!first || !second) return undefined;
  // In "between 2 and 4 pm yesterday", the first time borrows the rest of the second.
  const [, secondClock = "", half = "", day = ""] =
    /^(\d+(?::\d\d)?|noon|midnight) ?([ap]m)?(.*)$/.exec(second) ?? [];
  const isBare = (text: string) => /^\d+(?::\d\d)?$/.test(text);
  const end: Period | undefined =
    second === "now" ? { fromMs: +now, toMs: +now, isMoment: true } : single(`${second} ${lead}`.trim(), now);
  if (!end) return undefined;
  const withHalf = isBare(first) && half ? `${first} ${half}` : first;
  const start =
    (secondClock && moment(`${withHalf}${day} ${lead}`.trim(), now, Math.min(+now, end.fromMs))) ||
    single(first, now);
  const toMs = end.isMoment ? end.fromMs : end.toMs;
  return start && start.fromMs < toMs ? { fromMs: start.fromMs, toMs, isVague: true } : undefined;
}

function rolling(said: string, now: TZDate): Period | undefined {
  if (/^(?:ever|all time|on record|record)$/.test(said)) return { fromMs: 0, toMs: +now };
  if (/^(?:lately|recently)$/.test(said)) return { fromMs: +now - dayMs, toMs: +now, isVague: true };
  const ago = /^(.+) (?:ago|back)$/.exec(said)?.[1];
  const agoMs = ago && lengthMs(ago);
  if (agoMs) {
    if (agoMs % dayMs !== 0 || !/day|week|month|year|fortnight/.test(ago)) return instant(+now - agoMs);
    return { ...hoursOf(now, -agoMs / dayMs, [0, 24]), isVague: true };
  }
  // "Last week" is the calendar's; "the last week" is seven days.
  if (/^(?:last|previous) (?:week|month|year)$/.test(said)) return undefined;
  const span = /^(?:this past|past|last|previous) (.+)$/.exec(said)?.[1] ?? /^\d.*/.exec(said)?.[0];
  const spanMs = span && lengthMs(span);
  return spanMs ? { fromMs: +now - spanMs, toMs: +now } : undefined;
}

function lengthMs(text: string): number | undefined {
  const plain = text
    .replace(/^(?:an? )?couple (?:of )?/, "2 ")
    .replace(/^(?:an? )?quarter (?:of )?(?:an )?hour/, "15 minutes")
    .replace(/^(?:an? )?half[ -](?:an? )?/, "0.5 ")
    .replace(/^an? /, "")
    .replace(/^(?=[a-z]{3})/, "1 ")
    .replace(/^(\d+)( [a-z]+)? and a half/, "$1.5$2");
  let totalMs = 0;
  for (const part of plain.split(/(?<=[a-z]) (?:and )?(?=\d)/)) {
    const [, amount, unit = ""] = /^(\d{1,6}(?:\.\d+)?)[ -]?([a-z]+?)s?$/.exec(part) ?? [];
    if (!Object.hasOwn(unitsMs, unit) || part.endsWith("ms")) return undefined;
    totalMs += Number(amount) * (unitsMs[unit] ?? 0);
  }
  return Math.min(Math.round(totalMs), 50 * 365 * dayMs);
}

function calendar(said: string, now: TZDate): Period | undefined {
  const [, which = "", unit = said] = /^(this past|this|past|last|previous) (\w+)$/.exec(said) ?? [];
  const back = which === "this" || which === "" ? 0 : 1;
  const sinceMonday = (now.getDay() + 6) % 7;
  const [year, month] = [now.getFullYear(), now.getMonth()];
  if (unit === "weekend") {
    const saturday = sinceMonday >= 5 && !back ? 5 - sinceMonday : -2 - sinceMonday;
    return { ...hoursOf(now, saturday, [0, 48]), isVague: true };
  }
  const named = indexIn(months, unit);
  if (named >= 0) {
    const itsYear = named + back > month ? year - 1 : year;
    return { fromMs: +dateIn(now, itsYear, named), toMs: +dateIn(now, itsYear, named + 1) };
  }
  if (which === "") return undefined;
  if (unit === "week") return { ...hoursOf(now, -sinceMonday - 7 * back, [0, 7 * 24]), isVague: true };
  if (unit === "month")
    return { fromMs: +dateIn(now, year, month - back), toMs: +dateIn(now, year, month - back + 1) };
  return unit === "year"
    ? { fromMs: +dateIn(now, year - back, 0), toMs: +dateIn(now, year - back + 1, 0) }
    : undefined;
}

function dayOrPart(said: string, now: TZDate): Period | undefined {
  const found = partOfDay(said, now);
  return found && { ...hoursOf(now, found.day, dayParts[found.part] ?? [0, 24]), isVague: found.part !== "" };
}

/** `day` counts from today, and `part` is empty for the whole of it. */
function partOfDay(said: string, now: TZDate): { day: number; part: string } | undefined {
  if (/^(?:(?:over ?night|night)(?: last night)?|(?:last|past) night)$/.test(said))
    return { day: -1, part: "night" };
  if (said === "night before last") return { day: -2, part: "night" };
  if (said === "tonight") return { day: now.getHours() < 8 ? -1 : 0, part: "night" };
  const [, dayText = said, part = ""] =
    /^(.*?) ?(?:in |at )?\b(morning|afternoon|evening|night)$/.exec(said) ?? [];
  const day = part && /^(?:this|last|)$/.test(dayText) ? -Number(dayText === "last") : dayNamed(dayText, now);
  return day === undefined ? undefined : { day, part };
}

function dayNamed(text: string, now: TZDate): number | undefined {
  const said = text.replace(/^on /, "");
  if (/^(?:today|earlier|earlier today|earlier on|day)$/.test(said)) return 0;
  if (said === "yesterday") return -1;
  if (said === "day before yesterday") return -2;
  const [, which, name = ""] = /^(?:(last|this past|past|this) )?([a-z]+)$/.exec(said) ?? [];
  const weekday = indexIn(weekdays, name);
  if (weekday >= 0) return -((now.getDay() - weekday + 7) % 7 || (which && which !== "this" ? 7 : 0));

  const iso = /^(\d{4})-(\d\d)-(\d\d)$/.exec(said);
  const spoken = said.replace(/(?<=\d)(?:st|nd|rd|th)\b/, "").replace(/^(\d\d?) (?:of )?([a-z]+)/, "$2 $1");
  const [, monthName = "", dayOfMonth, givenYear] = /^([a-z]+) (\d\d?)(?: (\d{4}))?$/.exec(spoken) ?? [];
  const month = iso ? Number(iso[2]) - 1 : indexIn(months, monthName);
  const date = Number(iso?.[3] ?? dayOfMonth);
  const isAhead = +dateIn(now, now.getFullYear(), month, date) > +now;
  const day = dateIn(now, Number(iso?.[1] ?? givenYear ?? now.getFullYear() - Number(isAhead)), month, date);
  if (day.getMonth() !== month || day.getDate() !== date) return undefined;
  return Math.round((+day - hoursOf(now, 0, [0, 0]).fromMs) / dayMs);
}

/** With no day, the latest such time up to `latestMs`. An hour that could be morning or evening is not read. */
function moment(said: string, now: TZDate, latestMs = +now): Period | undefined {
  const clock =
    /(?:^|\bat | )(?:(noon|midday|midnight)|(\d\d?)(?:[:. ](\d\d))?(?: ?o ?clock)? ?([ap]m)?)(?= |$)/g;
  for (const match of said.matchAll(clock)) {
    const [whole, word, hourText = "", minuteText, half] = match;
    const rest = `${said.slice(0, match.index)} ${said.slice(match.index + whole.length)}`.trim();
    const when = rest === "" ? { day: 0, part: "" } : partOfDay(rest.replace(/^(?:in|at) /, ""), now);
    const minute = Number(minuteText ?? 0);
    const isDigital = whole.includes(":");
    const hour = word
      ? Number(word !== "midnight") * 12
      : hourOf(hourText, half, when?.part ?? "", isDigital);
    if (!when || hour === undefined || minute > 59) continue;
    const isAfterMidnight = when.part === "night" && hour < 12;
    const on = (day: number) =>
      +dateIn(now, now.getFullYear(), now.getMonth(), now.getDate() + day, hour, minute);
    const hasDay = !/^(?:(?:in|at) )?(?:morning|afternoon|evening|)$/.test(rest);
    if (hasDay) return instant(on(when.day + Number(isAfterMidnight)));
    return instant([0, -1, -2].map(on).find((atMs) => atMs <= latestMs) ?? on(0));
  }
  return undefined;
}

function hourOf(
  text: string,
  half: string | undefined,
  part: string,
  isDigital: boolean,
): number | undefined {
  const hour = Number(text);
  if (hour > (half ? 12 : 23)) return undefined;
  if (half) return (hour % 12) + (half === "pm" ? 12 : 0);
  if (hour > 12 || text.startsWith("0")) return hour;
  if (part === "night") return hour >= 7 && hour < 12 ? hour + 12 : hour % 12;
  if (part) return (hour % 12) + (part === "morning" ? 0 : 12);
  return isDigital && hour >= 10 ? hour : undefined;
}

/** By its name, or the first three letters or more of it. */
function indexIn(names: string[], word: string): number {
  return word.length < 3 ? -1 : names.findIndex((name) => name.startsWith(word));
}

function dateIn({ timeZone }: TZDate, year: number, month: number, date = 1, hour = 0, minute = 0): TZDate {
  return new TZDate(year, month, date, hour, minute, 0, 0, timeZone);
}

function instant(atMs: number): Period {
  return { fromMs: atMs, toMs: atMs, isMoment: true };
}

/** By the calendar, so a day on which the clocks change has 23 or 25 hours. */
function hoursOf(now: TZDate, day: number, [from, to]: [number, number]): Span {
  const at = (hour: number) => +dateIn(now, now.getFullYear(), now.getMonth(), now.getDate() + day, hour);
  return { fromMs: at(from), toMs: at(to) };
}
