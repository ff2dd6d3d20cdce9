/** One time of day or one day, as it was said, from the head of a line of symbols. */
import type { SunEvent } from "../../automation/time-of-day.js";
import { minuteMs } from "../../core/duration.js";

export type PartOfDay = "morning" | "afternoon" | "evening" | "night";

export type SaidTime =
  /** With `isExact` the hour counts from midnight, and 24 is the end of the day. Otherwise it may be either half. */
  { hour: number; minutes: number; isExact: boolean; part?: PartOfDay } | { sun: SunEvent; offsetMs: number };

/** Weekdays count from Sunday at 0, and months from January at 1. */
export type SaidDay =
  { inDays: number } | { weekday: number } | { year?: number; month?: number; dayOfMonth?: number };

export interface Taken<T> {
  value: T;
  rest: string;
}

export const part = "morning|afternoon|evening|night";
const offsetMinutes: Record<string, number> = { half: 30, quarter: 15 };

const timePattern = new RegExp(
  [
    String.raw`^(?:(?:#(?<sunMs>\d+) (?<side>before|after|past) )?(?<sun>sunrise|sunset|dawn|dusk) |`,
    String.raw`(?:(?<by>half|quarter|5|10|20|25|#\d+) (?<way>past|after|to|before) )?`,
    String.raw`(?<digits>\d{1,4})(?::(?<minute>\d\d)| (?:oclock )?(?:0 (?<unit>\d)|(?<pair>[0-5]\d))(?! times))? (?!times )`,
    `(?:oclock )?(?:(?<meridiem>am|pm) )?(?:(?<part>${part}) )?)`,
  ].join(""),
);

/** `isRangeStart` keeps "ten to five" in "from ten to five" from being one time. */
export function takeTime(line: string, isRangeStart = false): Taken<SaidTime> | undefined {
  const found = timePattern.exec((isRangeStart && /^\d+ (?=to )/.exec(line)?.[0]) || line);
  if (!found?.groups) return undefined;
  const { sun, sunMs, side, by = "0", way, digits = "", minute, unit, pair, meridiem } = found.groups;
  const rest = line.slice(found[0].length);
  if (sun)
    return {
      value: { sun: sun as SunEvent, offsetMs: Number(sunMs ?? 0) * (side === "before" ? -1 : 1) },
      rest,
    };
  const isPacked = digits.length > 2;
  let hour = Number(isPacked ? digits.slice(0, -2) : digits);
  const minutes = Number(isPacked ? digits.slice(-2) : (minute ?? unit ?? pair ?? 0));
  if (hour > 24 || minutes > 59 || (meridiem === "am" && hour > 12) || (hour === 24 && minutes > 0))
    return undefined;
  const isExact = Boolean(meridiem) || hour > 12 || digits.startsWith("0") || digits.length === 4;
  if (meridiem && hour <= 12) hour = (hour % 12) + (meridiem === "pm" ? 12 : 0);
  const byMinutes = by.startsWith("#") ? Number(by.slice(1)) / minuteMs : (offsetMinutes[by] ?? Number(by));
  const shift = way === "to" || way === "before" ? -byMinutes : byMinutes;
  return {
    value: { hour, minutes: minutes + shift, isExact, part: found.groups.part as PartOfDay | undefined },
    rest,
  };
}

const nth = String.raw`(\d\d?)(?:st|nd|rd|th)`;
const dayForms: [RegExp, (numbers: number[]) => SaidDay][] = [
  [/^d(-?\d+) /, ([inDays = 0]) => ({ inDays })],
  [/^(?:this |next |last )?w(\d) /, ([weekday = 0]) => ({ weekday })],
  [/^next u604800000 /, () => ({ weekday: 1 })],
  [/^(\d{4}) (\d\d) (\d\d) /, ([year, month, dayOfMonth]) => ({ year, month, dayOfMonth })],
  [new RegExp(`^(?:${nth}|(\\d\\d?)) m(\\d+) `), ([dayOfMonth, month]) => ({ month, dayOfMonth })],
  [/^m(\d+) (\d\d?)(?:st|nd|rd|th)? (?!am|pm|oclock)/, ([month, dayOfMonth]) => ({ month, dayOfMonth })],
  [/^(?:end )?m(\d+) /, ([month]) => ({ month })],
  [new RegExp(`^${nth} `), ([dayOfMonth]) => ({ dayOfMonth })],
];

export function takeDay(line: string): Taken<SaidDay> | undefined {
  for (const [pattern, toDay] of dayForms) {
    const [whole, ...groups] = pattern.exec(line) ?? [];
    if (whole) return { value: toDay(groups.filter(Boolean).map(Number)), rest: line.slice(whole.length) };
  }
  return undefined;
}

/** A list of days of the week, with its ranges: Monday to Wednesday and Friday. */
export function takeWeekdays(line: string): Taken<number[]> | undefined {
  const [list] = /^(?:(?:every )?w\d+ (?:(?:and|to|until) (?=(?:every )?w\d))?)+/.exec(line) ?? [];
  if (!list) return undefined;
  const value = [...list.matchAll(/w(\d+)(?: (?:to|until) (?:every )?w(\d))?/g)].flatMap(
    ([, first = "", last]) =>
      last === undefined
        ? [...first].map(Number)
        : Array.from(
            { length: ((Number(last) - Number(first) + 7) % 7) + 1 },
            (_, day) => (Number(first) + day) % 7,
          ),
  );
  return { value, rest: line.slice(list.length) };
}
