/** From times as they were said to times on the calendar. All are local: see `Calendar`. */
import { startOfDay, weekdayOf } from "../../automation/calendar.js";
import type { TimeOfDay } from "../../automation/time-of-day.js";
import { dayMs, hourMs, minuteMs } from "../../core/duration.js";
import type { PartOfDay, SaidDay, SaidTime } from "../read/clock-times.js";
import { isDate } from "../read/period.js";
import type { Timing } from "../read/times.js";
import { decline, type SentenceContext } from "./context.js";

export const nowLocal = ({ automations }: SentenceContext) => automations.engine.nowLocal();

/** In whole seconds. */
export function msUntil(local: number, { automations: { parts } }: SentenceContext): number {
  return Math.ceil((parts.calendar.toWallMs(local) - parts.clock.wallMs()) / 1_000) * 1_000;
}

/** What a time may mean, likeliest first. An offset of a day or more lies in the small hours of the next. */
export function meaningsOf(time: SaidTime, parts: PartOfDay[]): TimeOfDay[] {
  if ("sun" in time) return [{ from: time.sun, offsetMs: time.offsetMs }];
  const { hour, minutes, isExact } = time;
  const part = time.part ?? (parts.length === 1 ? parts[0] : undefined);
  const early = hour % 12;
  const isSmallHours = part === "night" && (isExact ? hour < 6 : early < 6);
  // Few people mean three in the morning without saying so.
  const guesses = early < 5 ? [early + 12, early || 24] : [early, early + 12];
  const hours = isSmallHours
    ? [early + 24]
    : isExact
      ? [hour]
      : part
        ? [part === "morning" ? early : early + 12]
        : guesses;
  return hours.map((each) => ({ from: "midnight", offsetMs: each * hourMs + minutes * minuteMs }));
}

export function withinDay({ from, offsetMs }: TimeOfDay): TimeOfDay {
  return { from, offsetMs: from === "midnight" ? (offsetMs + dayMs) % dayMs : offsetMs };
}

/** The meaning that comes soonest after an earlier time of day: in "from eight to five", five in the afternoon. */
export function following(meanings: TimeOfDay[], earlier: TimeOfDay | undefined): TimeOfDay {
  const gap = ({ offsetMs }: TimeOfDay) => (offsetMs - (earlier?.offsetMs ?? 0) + 2 * dayMs - 1) % dayMs;
  const [likeliest, other] = meanings as [TimeOfDay, TimeOfDay?];
  return other && earlier?.from === "midnight" && gap(other) < gap(likeliest) ? other : likeliest;
}

/** The start and end of a window. The half of the day that is said for one settles the other. */
export function windowOf(from: SaidTime, until: SaidTime, parts: PartOfDay[]): [TimeOfDay, TimeOfDay] {
  const ends = meaningsOf(until, []);
  const starts = meaningsOf(from, parts);
  const [end] = ends;
  const latestBefore = starts.find((start) => start !== following(starts, end)) ?? starts[0];
  const start = (ends.length === 1 && end?.from === "midnight" ? latestBefore : starts[0]) as TimeOfDay;
  return [withinDay(start), withinDay(following(ends, start))];
}

/** The next two days that a day can mean, today included. */
export function comingDays(day: SaidDay, now: number): number[] {
  const today = startOfDay(now);
  if ("inDays" in day) return [today + day.inDays * dayMs];
  if ("year" in day && day.year) return [Date.UTC(day.year, (day.month ?? 1) - 1, day.dayOfMonth)];
  const fits = (each: number) => ("weekday" in day ? weekdayOf(each) === day.weekday : isDate(each, day));
  return Array.from({ length: "weekday" in day ? 8 : 367 }, (_, index) => today + index * dayMs)
    .filter(fits)
    .slice(0, 2);
}

/** For each day that was named, the days that it can mean. */
export function namedDays({ days, weekdays = [] }: Timing, now: number): number[][] {
  return (days.length > 0 ? days : weekdays.map((weekday) => ({ weekday }))).map((day) =>
    comingDays(day, now),
  );
}

/** The last day of "until Friday" or "until the end of May". */
export function lastDayOf(day: SaidDay, now: number): number {
  if (!("month" in day) || day.dayOfMonth !== undefined) return comingDays(day, now)[0] ?? Number.NaN;
  return (comingDays({ month: ((day.month ?? 1) % 12) + 1 }, now + dayMs)[0] ?? Number.NaN) - dayMs;
}

/** The first moment after `afterLocal` that a time can mean. "At six" is never now. */
export function momentOf(
  meanings: TimeOfDay[],
  days: number[] | undefined,
  afterLocal: number,
  { automations, say }: SentenceContext,
): number {
  const { calendar } = automations.parts;
  if (meanings[0]?.from !== "midnight" && !calendar.knowsSun) decline(say("noSun"));
  const today = startOfDay(afterLocal);
  const on = (day: number) =>
    meanings.flatMap((time) => calendar.timeOn(day, time) ?? []).filter((at) => at > afterLocal);
  // On a named day the likeliest meaning wins. With none named, the soonest does.
  const [moment] = days
    ? days.flatMap(on)
    : [today - dayMs, today, today + dayMs].flatMap(on).sort((a, b) => a - b);
  return moment ?? decline(say("passed"));
}
