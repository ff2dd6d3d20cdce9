/** Delays, clock times, days and repeats, as they were said. What they come to on the calendar is left to automation. */
import { dayMs, hourMs, minuteMs, secondMs } from "../../core/duration.js";
import { weekdayIn } from "./plain.js";

export type PartOfDay = "morning" | "afternoon" | "evening" | "night";
export type SunWord = "sunrise" | "sunset" | "dawn" | "dusk";

export type SaidTime =
  /** With `isExact` the hour counts from midnight, and 24 is the end of the day. Otherwise it may be either half. */
  { hour: number; minutes: number; isExact: boolean; part?: PartOfDay } | { sun: SunWord; offsetMs: number };

export type SaidDay = { inDays: number } | { month?: number; dayOfMonth: number };

export interface Timing {
  delayMs?: number;
  durationMs?: number;
  times: SaidTime[];
  /** "After nine": a start, or the opening of a window. */
  from?: SaidTime;
  until?: SaidTime;
  before?: SaidTime;
  parts: PartOfDay[];
  day?: SaidDay;
  /** 0 is Sunday. */
  weekdays?: number[];
  exceptDays?: number[];
  repeats?: boolean;
  everyMs?: number;
  isMonthly?: boolean;
  isOnTheHour?: boolean;
  /** "Twice": so many times must be named. */
  count?: number;
  /** "Next time", "just this once". */
  isOnce?: boolean;
  /** "Ten minutes longer", of something that is running. */
  longerMs?: number;
}

const months = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const month = "(january|february|march|april|may|june|july|august|september|october|november|december)";
const ordinal = String.raw`(\d\d?(?:st|nd|rd|th)?|first)`;
const weekday =
  "(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|mon|tues?|weds?|thu|thurs?|fri|sat|sun|week ?(?:days?|nights?)|work(?:ing )?days?|weekends?)";
const part = "(morning|afternoon|evening|night)";
const sunWords: Record<string, SunWord> = {
  ...{
    sunrise: "sunrise",
    sunup: "sunrise",
    "sun up": "sunrise",
    dawn: "dawn",
    daybreak: "dawn",
    "first light": "dawn",
  },
  ...{ sunset: "sunset", sundown: "sunset", dusk: "dusk", dark: "dusk", nightfall: "dusk" },
};
const sun = `(?:${Object.keys(sunWords).join("|")})`;
const unitsMs: Record<string, number> = {
  ...{ second: secondMs, minute: minuteMs, hour: hourMs, day: dayMs, week: 7 * dayMs, fortnight: 14 * dayMs },
};
const offsetWords: Record<string, number> = { half: 30, quarter: 15, "a quarter": 15 };

const timePattern = new RegExp(
  [
    String.raw`^(?:(?:about|around|exactly|precisely) )?(?:(?:#(?<sunMs>\d+) (?<side>before|after|past) )?(?<sun>${sun}) |`,
    String.raw`(?:(?<by>half|(?:a )?quarter|5|10|20|25|#\d+) (?<way>past|after|to|before) |(?<half>half) )?`,
    String.raw`(?:(?:12 )?(?<named>noon|midday|midnight) |(?<hour>\d{1,4})(?:[:.](?<minute>\d\d)| (?:oh |o )(?<unit>\d)| (?<pair>[0-5]\d))? )`,
    `(?:(?:oclock|o clock|hours|hrs) )?(?:(?<meridiem>am|pm) )?(?:(?:in the|at) ${part.replace("(", "(?<part>")} )?)`,
  ].join(""),
);

interface Read<T> {
  value: T;
  rest: string;
}

/** `isRangeStart` keeps "ten to five" in "from ten to five" from being one time. */
function readTime(line: string, isRangeStart = false): Read<SaidTime> | undefined {
  const range = isRangeStart ? /^(\d+ )(to .*)/.exec(line) : null;
  const found = timePattern.exec(range?.[1] ?? line);
  if (!found?.groups) return undefined;
  const {
    sun: event,
    sunMs,
    side,
    by = "",
    way,
    half,
    named,
    hour: digits = "",
    minute,
    unit,
    pair,
    meridiem,
  } = found.groups;
  const rest = line.slice(found[0].length);
  if (event) {
    const offsetMs = Number(sunMs ?? 0) * (side === "before" ? -1 : 1);
    return { value: { sun: sunWords[event] as SunWord, offsetMs }, rest };
  }
  const isPacked = digits.length > 2;
  let hour = named ? (named === "midnight" ? 24 : 12) : Number(isPacked ? digits.slice(0, -2) : digits);
  const minutes = Number(isPacked ? digits.slice(-2) : (minute ?? unit ?? pair ?? 0));
  if (hour > 24 || minutes > 59 || (meridiem === "am" && hour > 12) || (hour === 24 && minutes > 0))
    return undefined;
  const isExact = Boolean(named || meridiem) || hour > 12 || digits.startsWith("0") || digits.length === 4;
  if (meridiem && hour <= 12) hour = (hour % 12) + (meridiem === "pm" ? 12 : 0);
  const byMinutes = by.startsWith("#") ? Number(by.slice(1)) / minuteMs : (offsetWords[by] ?? Number(by));
  const shift = half ? 30 : way === "to" || way === "before" ? -byMinutes : byMinutes;
  return {
    value: { hour, minutes: minutes + shift, isExact, part: found.groups.part as PartOfDay | undefined },
    rest,
  };
}

function daysIn(list: string): number[] {
  const days = [
    ...list.matchAll(new RegExp(`(${weekday})\\b(?: (?:to|through|thru|till|until) (${weekday})\\b)?`, "g")),
  ];
  return days.flatMap(([, first = "", last = first]) => {
    if (/^w(eek|ork)/.test(first)) return first.startsWith("weekend") ? [6, 0] : [1, 2, 3, 4, 5];
    const start = weekdayIn(first);
    return Array.from({ length: ((weekdayIn(last) - start + 7) % 7) + 1 }, (_, index) => (start + index) % 7);
  });
}

const dayList = `((?:${weekday} (?:(?:and|or|to|through|thru|till|until) (?=${weekday} ))?)+)`;
const dayOfMonth = (word = "") => (word === "first" ? 1 : Number.parseInt(word, 10));

/** A handler returns what is left of the line if it read further, or false if the words do not fit after all. */
type Handler = (timing: Timing, groups: (string | undefined)[], rest: string) => unknown;

/** Two different values for one thing are not one timing. */
function put<Key extends keyof Timing>(timing: Timing, key: Key, value: Timing[Key]): boolean {
  if (timing[key] !== undefined && JSON.stringify(timing[key]) !== JSON.stringify(value)) return false;
  timing[key] = value;
  return true;
}

function timeInto(key: "from" | "until" | "before"): Handler {
  return (timing, _, rest) => {
    const time = readTime(rest, key === "from");
    return time !== undefined && put(timing, key, time.value) && time.rest;
  };
}

function repeat(timing: Timing, everyMs: number): boolean {
  timing.repeats = true;
  return everyMs === dayMs || (everyMs > 0 && put(timing, "everyMs", everyMs));
}

function delay(timing: Timing, delayMs: number): void {
  timing.delayMs = (timing.delayMs ?? 0) + delayMs;
}

const grammar: [string, Handler][] = [
  ["from now on|going forward|in future|always", (timing) => repeat(timing, dayMs)],
  [
    "(?:just )?(?:this once|1 time)|only once|once only|just once|next time",
    (timing) => put(timing, "isOnce", true),
  ],
  [
    `(?:at |starting at )?(?=#\\d+ (?:before|after|past|to) )()`,
    (timing, _, rest) => {
      const time = readTime(rest);
      return time !== undefined && timing.times.push(time.value) && time.rest;
    },
  ],
  [
    String.raw`(?:in|after|wait(?: for)?|give it) #(\d+)(?: 's)?(?: time| from now| later)?`,
    (timing, [ms]) => delay(timing, Number(ms)),
  ],
  [String.raw`#(\d+) (?:from now|later|afterwards)`, (timing, [ms]) => delay(timing, Number(ms))],
  [String.raw`#(\d+) longer`, (timing, [ms]) => put(timing, "longerMs", Number(ms))],
  [String.raw`in (\d+)(?= $)`, (timing, [minutes]) => delay(timing, Number(minutes) * minuteMs)],
  [
    String.raw`(once|twice|\d+ times) (?:#(\d+)|(?:per|every|each) (hour|day|week)|daily)`,
    (timing, [count = "", ms, unit = "day"]) =>
      repeat(timing, Number(ms ?? unitsMs[unit])) &&
      (count === "once" || put(timing, "count", count === "twice" ? 2 : Number.parseInt(count, 10))),
  ],
  [String.raw`(?:once )?(?:every|each) #(\d+)`, (timing, [ms]) => repeat(timing, Number(ms))],
  [String.raw`at #(\d+) intervals`, (timing, [ms]) => repeat(timing, Number(ms))],
  [
    "(?:every|each|per) (?:single )?(other |second (?=day|week))?(second|minute|hour|day|week|fortnight)",
    (timing, [other, unit = ""]) => repeat(timing, (unitsMs[unit] ?? 0) * (other ? 2 : 1)),
  ],
  ["alternate days", (timing) => repeat(timing, 2 * dayMs)],
  [`every other(?= ${part} )`, (timing) => repeat(timing, 2 * dayMs)],
  [`every other(?= ${weekday} )`, (timing) => repeat(timing, 14 * dayMs)],
  ["daily|everyday|#604800000 a week|all week", (timing) => repeat(timing, dayMs)],
  ["(hour|week|fortnight)ly", (timing, [unit = ""]) => repeat(timing, unitsMs[unit] ?? 0)],
  ["half hourly", (timing) => repeat(timing, hourMs / 2)],
  ["nightly", (timing) => timing.parts.push("night") && repeat(timing, dayMs)],
  ["on the hour", (timing) => put(timing, "isOnTheHour", true)],
  ["monthly|(?:every|each|of the) month", (timing) => put(timing, "isMonthly", true)],
  [
    `(?:every|each)(?: single)?(?= (?:${part}|${weekday}|${sun}|noon|midday|midnight) )`,
    (timing) => repeat(timing, dayMs),
  ],
  [
    String.raw`(?:for )?#(\d+) (?:#86400000|per day)`,
    (timing, [ms]) => repeat(timing, dayMs) && put(timing, "durationMs", Number(ms)),
  ],
  [
    String.raw`(?:for )?#(\d+)(?: at a time| each time)?`,
    (timing, [ms]) => put(timing, "durationMs", Number(ms)),
  ],
  [
    `(?:except|but not|apart from|other than|not)(?: for| on| at)?(?: the)? ${dayList}()`,
    (timing, [list = ""]) => put(timing, "exceptDays", daysIn(list)),
  ],
  ["day after tomorrow", (timing) => put(timing, "day", { inDays: 2 })],
  ["tomorrow", (timing) => put(timing, "day", { inDays: 1 })],
  ["(?:later )?today", (timing) => put(timing, "day", { inDays: 0 })],
  [
    `(?:later )?(?:tonight|this ${part})`,
    (timing, [said = "night"]) => timing.parts.push(said as PartOfDay) && put(timing, "day", { inDays: 0 }),
  ],
  [
    `${month} (?:the )?${ordinal}|${ordinal} (?:of )?${month}`,
    (timing, [name, day, dayFirst, nameLast]) =>
      put(timing, "day", {
        month: months.indexOf((name ?? nameLast ?? "").slice(0, 3)),
        dayOfMonth: dayOfMonth(day ?? dayFirst),
      }),
  ],
  [
    String.raw`(\d\d?(?:st|nd|rd|th)|first(?= of ))`,
    (timing, [day]) => put(timing, "day", { dayOfMonth: dayOfMonth(day) }),
  ],
  [
    `(this |next |this coming )?(?:from )?${dayList}()`,
    (timing, [single, list = ""]) => {
      timing.weekdays = [...new Set([...(timing.weekdays ?? []), ...daysIn(list)])];
      if (list.includes("night")) timing.parts.push("night");
      if (!single && (timing.weekdays.length > 1 || /days /.test(list))) timing.repeats = true;
      return !single || timing.weekdays.length === 1;
    },
  ],
  [
    `(?:in the |at |during the |over ?)?${part}(s)?`,
    (timing, [said, many]) => timing.parts.push(said as PartOfDay) && (!many || repeat(timing, dayMs)),
  ],
  [
    "between",
    (timing, _, rest) => {
      const from = readTime(rest, true);
      const until = from && readTime(from.rest.replace(/^(and|to) /, ""));
      return (
        until !== undefined &&
        put(timing, "from", from?.value) &&
        put(timing, "until", until.value) &&
        until.rest
      );
    },
  ],
  ["from now", () => true],
  ["from|after|starting from", timeInto("from")],
  ["until|till|til|to|through to|through", timeInto("until")],
  ["before", timeInto("before")],
  [
    "(?:at |for |come )?()",
    (timing, _, rest) => {
      const time = readTime(rest);
      return time !== undefined && timing.times.push(time.value) && time.rest;
    },
  ],
  [
    "and|then|on|the|of|sharp|dot|starting|beginning|again|also|only|please|but|at(?= (?:the )?weekend)|for(?= [a-z]+day | tomorrow )",
    () => true,
  ],
];

// A pattern that ends in an empty group has consumed its own last space, or nothing at all.
const patterns = grammar.map(
  ([source, handler]) =>
    [new RegExp(source.endsWith("()") ? `^${source}` : `^(?:${source}) `), handler] as const,
);

export function emptyTiming(): Timing {
  return { times: [], parts: [] };
}

/** Adds a plain line to `timing`. Undefined unless every token has been accounted for. */
export function readTiming(line: string, timing: Timing): Timing | undefined {
  if (line === "") return timing;
  for (const [pattern, handler] of patterns) {
    const found = pattern.exec(line);
    if (!found) continue;
    const next = structuredClone(timing);
    const after = line.slice(found[0].length);
    const outcome = handler(next, found.slice(1), after);
    if (outcome !== false) return readTiming(typeof outcome === "string" ? outcome : after, next);
  }
  return undefined;
}
