/** Which days an automation runs on. Days are local times: see `Calendar`. */
import { dayMs } from "../core/duration.js";
import { weekdayOf } from "./calendar.js";
import { parseDate, parseDays } from "./time-of-day.js";

type DayOfYear = [month: number, day: number];

export type DayRule =
  | { kind: "weekdays"; days: number[] }
  | { kind: "parity"; odd: boolean }
  | { kind: "monthDay"; day: number }
  /** It may run over the new year. */
  | { kind: "yearly"; from: DayOfYear; to: DayOfYear }
  | { kind: "dated"; from: number; to: number };

const monthNames =
  "january february march april may june july august september october november december".split(" ");

const weekMs = 7 * dayMs;

function parseDayOfYear(text: string, otherwiseDay: number): DayOfYear | undefined {
  const month = text.length < 3 ? 0 : monthNames.findIndex((name) => name.startsWith(text)) + 1;
  if (month > 0) return [month, otherwiseDay];
  // In a leap year, so that 02-29 is a day.
  return parseDate(`2000-${text}`) === undefined ? undefined : (text.split("-").map(Number) as DayOfYear);
}

/** Reads `sat`, `odd`, `15`, `may-sep`, `12-25`, `05-15 to 09-10` and `2027-08-01 to 2027-08-14`. */
export function parseDayRule(text: string): DayRule | undefined {
  const plain = text.trim().toLowerCase();
  if (plain === "odd" || plain === "even") return { kind: "parity", odd: plain === "odd" };
  if (/^(0?[1-9]|[12]\d|3[01])$/.test(plain)) return { kind: "monthDay", day: Number(plain) };
  const days = parseDays(plain);
  if (days) return { kind: "weekdays", days };
  const [first = "", last = first, ...extra] = plain.split(/\s+(?:to|-)\s+|(?<=[a-z])-/);
  if (extra.length > 0) return undefined;
  const [fromDate, toDate] = [parseDate(first), parseDate(last)];
  if (fromDate !== undefined && toDate !== undefined)
    return fromDate <= toDate ? { kind: "dated", from: fromDate, to: toDate } : undefined;
  const [from, to] = [parseDayOfYear(first, 1), parseDayOfYear(last, 31)];
  return from && to && { kind: "yearly", from, to };
}

export function fits(rule: DayRule, day: number): boolean {
  const date = new Date(day);
  switch (rule.kind) {
    case "weekdays":
      return rule.days.includes(weekdayOf(day));
    case "parity":
      return date.getUTCDate() % 2 === Number(rule.odd);
    case "monthDay":
      return date.getUTCDate() === rule.day;
    case "dated":
      return day >= rule.from && day <= rule.to;
    case "yearly": {
      const rank = ([month, dayOfMonth]: DayOfYear) => month * 32 + dayOfMonth;
      const [from, to, at] = [
        rank(rule.from),
        rank(rule.to),
        rank([date.getUTCMonth() + 1, date.getUTCDate()]),
      ];
      return from <= to ? at >= from && at <= to : at >= from || at <= to;
    }
  }
}

export interface DayKeys {
  days?: number[];
  dates?: DayRule[];
  except?: DayRule[];
  from?: number;
  until?: number;
}

const scales = { weekdays: "week", parity: "month", monthDay: "month", yearly: "year", dated: "year" };

/** Rules on one scale are alternatives, as in `[1, 15]`. Across scales each must fit, as in `[odd, may-sep]`. */
export function isItsDay(day: number, { days, dates, except, from = day, until = day }: DayKeys): boolean {
  if (day < from || day > until || (days && !days.includes(weekdayOf(day)))) return false;
  if (except?.some((rule) => fits(rule, day))) return false;
  return !dates?.some(
    ({ kind }) => !dates.some((rule) => scales[rule.kind] === scales[kind] && fits(rule, day)),
  );
}

/** Every so many days from the first. Whole weeks with `days` are those days of every so many weeks, from Monday. */
export function isInStride(
  day: number,
  firstDay: number,
  everyMs: number,
  days: number[] | undefined,
): boolean {
  const mondayOf = (local: number) => local - ((weekdayOf(local) + 6) % 7) * dayMs;
  return (
    (days && everyMs % weekMs === 0 ? mondayOf(day) - mondayOf(firstDay) : day - firstDay) % everyMs === 0
  );
}
