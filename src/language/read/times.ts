/** Delays, clock times, days and repeats, as they were said. `resolve/moments.ts` puts them on the calendar. */
import { dayMs, hourMs } from "../../core/duration.js";
import {
  type PartOfDay,
  part,
  type SaidDay,
  type SaidTime,
  takeDay,
  takeTime,
  takeWeekdays,
} from "./clock-times.js";

export interface Timing {
  delayMs?: number;
  /** The delay counts from the step before: "five minutes in" from its start, and "a minute after" from its end. */
  delayFrom?: "start" | "end";
  times: SaidTime[];
  /** The first time opens a window: "after nine". */
  isFrom?: boolean;
  /** The time at which a window or a run ends. */
  end?: SaidTime;
  parts: PartOfDay[];
  /** Single days. With a repeat, the first is where it starts. */
  days: SaidDay[];
  weekdays?: number[];
  /** As the keys of these names in a definition. */
  dates: string[];
  except: string[];
  repeats?: boolean;
  everyMs?: number;
  isOnTheHour?: boolean;
  /** "Twice a day": so many times must be named. */
  count?: number;
  lastDay?: SaidDay;
  /** How long a repeat or a rule stands. */
  lastsMs?: number;
  startsNow?: boolean;
}

export const monthMs = 30 * dayMs;
const monthKeys = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
export const dayKeys = "sun mon tue wed thu fri sat".split(" ");

export const emptyTiming = (): Timing => ({ times: [], parts: [], days: [], dates: [], except: [] });

/** A handler gives what is left of the line if it read further, or false if the symbols do not fit after all. */
type Handler = (timing: Timing, groups: string[], rest: string) => unknown;

function repeat(timing: Timing, everyMs: number): void {
  timing.repeats = true;
  if (everyMs !== dayMs) timing.everyMs = everyMs;
}

/** A month, a date or a stretch of them, as `dates` and `except` write it. */
function takeStretch(line: string): { value: string; rest: string } | undefined {
  const first = takeDay(line);
  const last =
    (first && /^(?:to|until) /.test(first.rest) && takeDay(first.rest.replace(/^\S+ /, ""))) || first;
  if (!first || !last || !("month" in last.value) || !("month" in first.value || "dayOfMonth" in first.value))
    return undefined;
  const [from, to] = [{ month: last.value.month, ...first.value }, last.value];
  const isMonths = from.dayOfMonth === undefined && to.dayOfMonth === undefined;
  const monthDay = (month = 1, day = 1) =>
    [month, day].map((each) => String(each).padStart(2, "0")).join("-");
  const lastOfMonth = new Date(Date.UTC(2028, to.month ?? 1, 0)).getUTCDate();
  const ends = isMonths
    ? [from, to].map(({ month = 1 }) => monthKeys[month - 1])
    : [monthDay(from.month, from.dayOfMonth), monthDay(to.month, to.dayOfMonth ?? lastOfMonth)];
  return { value: [...new Set(ends)].join(isMonths ? "-" : " to "), rest: last.rest };
}

const addExcept: Handler = (timing, _, line) => {
  const [weekdays, stretch] = [takeWeekdays(line), takeStretch(line)];
  timing.except.push(
    ...(weekdays?.value.map((day) => dayKeys[day] ?? "") ?? (stretch ? [stretch.value] : [])),
  );
  return (weekdays ?? stretch)?.rest.replace(/^and (?=[wm]\d)/, "except ") ?? false;
};

const addStretch: Handler = (timing, [lead], line) => {
  const stretch = takeStretch(lead === "between" ? line.replace(" and ", " to ") : line);
  const isOneDay =
    /^\d\d-\d\d$/.test(stretch?.value ?? "") || (lead === "from" && !/-| to /.test(stretch?.value ?? ""));
  return stretch && !isOneDay ? timing.dates.push(stretch.value) && stretch.rest : false;
};

const addEnd: Handler = (timing, _, line) => {
  const [, lengthMs, after] = /^(?:in )?(?:next )?[#u](\d+) (?!past|to|before|after)(.*)/.exec(line) ?? [];
  if (lengthMs && !line.startsWith("next u604800000"))
    return Object.assign(timing, { lastsMs: Number(lengthMs) }) && after;
  if (/^(?:end|this) u604800000 $/.test(line))
    return Object.assign(timing, { lastDay: { weekday: 0 } }) && "";
  const day = takeDay(line.replace(/^end u86400000/, "d0"));
  if (day) timing.lastDay = day.value;
  const [, partFirst = "", rest = ""] =
    new RegExp(`^(?:(${part}) )?(?:at )?(.*)`).exec(day?.rest ?? line) ?? [];
  const time = takeTime(rest);
  if (!time) return day && partFirst !== "afternoon" && partFirst !== "evening" ? rest : false;
  timing.end = partFirst ? { ...time.value, part: partFirst as PartOfDay } : time.value;
  const dayAfter = takeDay(time.rest);
  if (dayAfter && timing.times.length === 0) timing.lastDay = dayAfter.value;
  return timing.lastDay === dayAfter?.value && dayAfter ? dayAfter.rest : time.rest;
};

const addTime: Handler = (timing, [lead = ""], line) => {
  // With no "from", only a repeat or a second half of the day says that "9 to 5" is not nine minutes to five.
  const isFrom = ["from", "after", "between"].includes(lead);
  const time = takeTime(
    line,
    isFrom || (lead === "" && timing.everyMs !== undefined && timing.everyMs < dayMs),
  );
  if (!time) return false;
  timing.times.push(time.value);
  timing.isFrom ||= isFrom;
  return lead === "between" ? time.rest.replace(/^and /, "until ") : time.rest;
};

const grammar: [string, Handler][] = [
  [
    String.raw`(\d+) times (?:every )?[#u](\d+) `,
    (timing, [count, ms]) => {
      repeat(timing, Number(ms));
      if (count !== "1") timing.count = Number(count);
    },
  ],
  [
    String.raw`(\d+) times `,
    (timing, [count]) => count === "1" || Object.assign(timing, { count: Number(count) }),
  ],
  [
    String.raw`(half|quarter|#?\d+) past (?:every )?u3600000 `,
    (timing, [minutes]) => {
      repeat(timing, hourMs);
      const time = takeTime(
        `${/^\d/.test(minutes ?? "") ? `#${Number(minutes) * 60_000}` : minutes} past 00 `,
      );
      return time ? Object.assign(timing, { times: [time.value], isFrom: true }) : false;
    },
  ],
  [
    String.raw`every (\d+)(?:nd|rd|th|st)? u(\d+) `,
    (timing, [count, ms]) => repeat(timing, Number(count) * Number(ms)),
  ],
  [
    String.raw`every (\d+)(?:nd|rd|th)? (?:every )?(?=w\d )`,
    (timing, [count]) => repeat(timing, Number(count) * 7 * dayMs),
  ],
  [
    `every (\\d+)(?:nd|rd|th) (?:every )?(?=(?:${part}) )`,
    (timing, [count]) => repeat(timing, Number(count) * dayMs),
  ],
  [
    String.raw`every [#u](\d+) |(?:at )?#(\d+) interval `,
    (timing, [ms, other]) => repeat(timing, Number(ms || other)),
  ],
  [
    "(?:every )?(odd|even) (?:u86400000 )?(?:every u2592000000 )?",
    (timing, [parity = ""]) => timing.dates.push(parity),
  ],
  ["except (?:in |at )?", addExcept],
  [String.raw`(?:(from|between|in) )?(?=(?:\d\S* (?:to \d\S* )?)?m\d)`, addStretch],
  ["every ", (timing) => repeat(timing, dayMs)],
  ["(?:at )?hourmark ", (timing) => Object.assign(timing, { isOnTheHour: true })],
  ["(?:from )?now ", (timing) => Object.assign(timing, { startsNow: true })],
  ["(?:until|to|before) ", addEnd],
  ["(?:in )?(?=next #)|(?=this u604800000 $)", addEnd],
  [String.raw`(?:(at|from|after|between) )?(?!\d\S* m\d|\d{4} \d\d \d\d )`, addTime],
  [
    String.raw`(?:in |after )?#(\d+) (?:later |(thereafter |after $|in $))?|(?:in |after )u(\d+) `,
    (timing, [ms, from, unitMs]) => {
      timing.delayMs = (timing.delayMs ?? 0) + Number(ms || unitMs);
      if (from) timing.delayFrom = from === "in " ? "start" : "end";
    },
  ],
  [
    String.raw`in ([1-9]\d?) $`,
    (timing, [minutes]) => Object.assign(timing, { delayMs: Number(minutes) * 60_000 }),
  ],
  [
    String.raw`(?:at )?(this |next |from )?(?=w\d)`,
    (timing, [single], line) => {
      const days = takeWeekdays(line);
      if (!days) return false;
      const [weekday = 0, second] = days.value;
      if (single === "from " && second === undefined) return timing.days.push({ weekday }) && days.rest;
      timing.weekdays = [...new Set([...(timing.weekdays ?? []), ...days.value])];
      timing.repeats ||= second !== undefined && (!single || single === "from ");
      return days.rest;
    },
  ],
  [
    "(from )?",
    (timing, _, line) => {
      const day = takeDay(line);
      return day ? timing.days.push(day.value) && day.rest : false;
    },
  ],
  [
    `(this )?(?:in |at )?(${part}) `,
    (timing, [today, said]) => {
      if (today) timing.days.push({ inDays: 0 });
      timing.parts.push(said as PartOfDay);
    },
  ],
  ["this u86400000 ", (timing) => timing.days.push({ inDays: 0 })],
  ["and |from (?=every|at|in )|at (?=every)|u86400000 ", () => true],
];
const patterns = grammar.map(([source, handler]) => [new RegExp(`^(?:${source})`), handler] as const);

/** Adds a line of symbols to `timing`. Undefined unless every symbol has been accounted for. */
export function readTiming(line: string, timing = emptyTiming()): Timing | undefined {
  if (line === "") return timing;
  for (const [pattern, handler] of patterns) {
    const found = pattern.exec(line);
    if (!found) continue;
    const next = structuredClone(timing);
    const after = line.slice(found[0].length);
    const outcome = handler(
      next,
      found.slice(1).map((group) => group ?? ""),
      after,
    );
    if (outcome !== false) return readTiming(typeof outcome === "string" ? outcome : after, next);
  }
  return undefined;
}
