/** Delays, clock times, days and repeats, as they were said. What they come to on the calendar is left to automation. */
import { dayMs, hourMs, minuteMs, secondMs } from "../../core/duration.js";
import { type PartOfDay, part, readTime, type SaidTime, sun } from "./clock-times.js";
import { dayList, daysIn, weekday } from "./days.js";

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
  /** `longerMs` counts from the end that is already set, if there is one. */
  isExtra?: boolean;
  /** "For twenty", with no unit. */
  bareLength?: number;
  /** How long a repeat or a rule stands: "over the next two hours". */
  lastsMs?: number;
  /** "Until Friday", as days from today or a day of the week. */
  lastDay?: { inDays: number } | { weekday: number };
  /** "Now and every hour". */
  startsNow?: boolean;
}

const months = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const month = "(january|february|march|april|may|june|july|august|september|october|november|december)";
const ordinal = String.raw`(\d\d?(?:st|nd|rd|th)?|first)`;
const unitsMs: Record<string, number> = {
  ...{ second: secondMs, minute: minuteMs, hour: hourMs, day: dayMs, week: 7 * dayMs, fortnight: 14 * dayMs },
};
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

function addTime(fits: (time: SaidTime, said: string) => boolean = () => true): Handler {
  return (timing, _, rest) => {
    const time = readTime(rest);
    const isMeant = time && fits(time.value, rest.slice(0, rest.length - time.rest.length));
    return Boolean(isMeant) && timing.times.push(time?.value as SaidTime) && time?.rest;
  };
}

/** It could be nothing but a time: "6pm" and "6:30" are, and "six" is not. */
const isPlainlyTime = (_time: SaidTime, said: string) => !/^\d+ $/.test(said);

/** Of two lengths, the longer is how long the repeats go on. */
function length(timing: Timing, lengthMs: number): boolean {
  const { durationMs = lengthMs } = timing;
  timing.durationMs = Math.min(durationMs, lengthMs);
  return durationMs === lengthMs || put(timing, "lastsMs", Math.max(durationMs, lengthMs));
}

const grammar: [string, Handler][] = [
  ["from now on|going forward|in future|always", (timing) => repeat(timing, dayMs)],
  [
    "(?:just )?(?:this once|(?:this|the) 1 time|1 time|this time)|only once|once only|just (?:the )?once|next time",
    (timing) => put(timing, "isOnce", true),
  ],
  [`(?:at |starting at )?(?=#\\d+ (?:before|after|past|to) )()`, addTime()],
  [
    String.raw`(?:in|after|(?:wait|hold off|hold on|hang on|give it|leave it|delay)(?: for)?|when|once) #(\d+)(?: 's)?(?: time| from now| later| (?:is|are) up| (?:has|have) (?:passed|gone by))?`,
    (timing, [ms]) => delay(timing, Number(ms)),
  ],
  [String.raw`#(\d+) (?:from now|later|afterwards|after that)`, (timing, [ms]) => delay(timing, Number(ms))],
  [
    String.raw`#(\d+) extra`,
    (timing, [ms]) => put(timing, "isExtra", true) && put(timing, "longerMs", Number(ms)),
  ],
  [String.raw`lasting #(\d+)`, (timing, [ms]) => put(timing, "lastsMs", Number(ms))],
  ["(?:starting|beginning|start) (?:from |right )?now|now and", (timing) => put(timing, "startsNow", true)],
  [String.raw`#(\d+) longer`, (timing, [ms]) => put(timing, "longerMs", Number(ms))],
  [String.raw`in (\d+)(?= $)`, (timing, [minutes]) => delay(timing, Number(minutes) * minuteMs)],
  [
    String.raw`(once|twice|\d+ times) (?:#(\d+)|(?:per|every|each) (hour|day|week)|daily)`,
    (timing, [count = "", ms, unit = "day"]) =>
      repeat(timing, Number(ms ?? unitsMs[unit])) &&
      (count === "once" || put(timing, "count", count === "twice" ? 2 : Number.parseInt(count, 10))),
  ],
  [String.raw`(?:once )?(?:every|each) #(\d+)`, (timing, [ms]) => repeat(timing, Number(ms))],
  [
    String.raw`(?:for )?#(\d+) out of (?:every|each) (?:#(\d+)|(\d+)|(hour|minute))`,
    (timing, [runMs, everyMs, count, unit = ""]) => {
      const unitMs = [hourMs, minuteMs].find((each) => Number(runMs) % each === 0) ?? secondMs;
      const periodMs = Number(everyMs ?? unitsMs[unit] ?? Number(count) * unitMs);
      return length(timing, Number(runMs)) && repeat(timing, periodMs) && put(timing, "startsNow", true);
    },
  ],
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
  [
    "(?:at )?the (?:top|start) of (?:every|each|the) hour",
    (timing) => repeat(timing, hourMs) && put(timing, "isOnTheHour", true),
  ],
  [
    String.raw`(?:at )?(half|(?:a )?quarter|#?\d+) past (?:every|each|the) hour|on the (half) hour`,
    (timing, [said = "half"]) => {
      const minutes =
        said === "half"
          ? 30
          : /quarter/.test(said)
            ? 15
            : Number(said.replace("#", "")) / (said[0] === "#" ? minuteMs : 1);
      return (
        minutes < 60 && repeat(timing, hourMs) && put(timing, "from", { hour: 0, minutes, isExact: true })
      );
    },
  ],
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
    String.raw`(?:for )?(?:at most |up to |no (?:more|longer) than |a max(?:imum)? of )?#(\d+)(?: at a time| each time| each| at (?:the )?most| max(?:imum)?| tops| straight| flat)?`,
    (timing, [ms]) => length(timing, Number(ms)),
  ],
  [
    `(?:except|excluding|but not|but never|but skip|skipping|apart from|other than|bar|but(?= [a-z]+days? $)|not)(?: for| on| at)?(?: the)? ${dayList}()`,
    (timing, [list = ""]) => put(timing, "exceptDays", daysIn(list)),
  ],
  [
    `(?:until|till|through|up to) (?:and including )?(?:this |next )?(tomorrow|${weekday})(?= $| (?:at|every|each|for) )`,
    (timing, [day = ""]) =>
      put(timing, "lastDay", day === "tomorrow" ? { inDays: 1 } : { weekday: daysIn(day)[0] ?? 0 }),
  ],
  ["(?:for )?the rest of (?:the day|today)", (timing) => put(timing, "lastDay", { inDays: 0 })],
  ["(?:for )?(?:the rest of )?(?:this|the) week", (timing) => put(timing, "lastDay", { weekday: 0 })],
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
  // With no "from", only a repeat says that "9 to 5" is not nine minutes to five.
  [
    String.raw`(?=\d+ (?:[ap]m )?to \d)()`,
    (timing, groups, rest) => timing.everyMs !== undefined && timeInto("from")(timing, groups, rest),
  ],
  ["from|after|starting from", timeInto("from")],
  ["until|till|til|to|through to|through", timeInto("until")],
  ["before", timeInto("before")],
  ["for|by", addTime(isPlainlyTime)],
  [String.raw`for (\d+)(?! [\d#])`, (timing, [count]) => put(timing, "bareLength", Number(count))],
  ["(?:at |come |when it (?:is|gets to|turns) |when the clock (?:strikes|hits|says) )?()", addTime()],
  [
    "and|then|on(?! at )|the|too|as well|of|sharp|dot|exactly|or so|ish|give or take|or thereabouts|whichever (?:comes|is) (?:first|sooner)|or(?= $| for #| #)|(?:first thing|during (?:the )?(?:working|work|business|opening|office) (?:day|hours))(?= .*\\d)|(?:a|all )?round the clock|day and night|starting|beginning|again|also|only|please|but|at(?= (?:the )?weekend)|for(?= [a-z]+day | tomorrow )",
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
