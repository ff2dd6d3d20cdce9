/** From times as they were said to times on the calendar. All are local: see `Calendar`. */
import { dayMs, hourMs, minuteMs } from "../../core/duration.js";
import type { PartOfDay, SaidTime } from "../../language/when/clock-times.js";
import type { Timing } from "../../language/when/times.js";
import { type Calendar, startOfDay, weekdayOf } from "../calendar.js";
import { sunHint } from "../check.js";
import type { TimeOfDay } from "../time-of-day.js";
import { Unclear } from "./unclear.js";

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

/** The days that were named, soonest first. Undefined if none was. */
export function namedDays({ day, weekdays }: Timing, nowLocal: number): number[] | undefined {
  const today = startOfDay(nowLocal);
  if (day && "inDays" in day) return [today + day.inDays * dayMs];
  if (!day && !weekdays) return undefined;
  return Array.from({ length: day ? 367 : 8 }, (_, index) => today + index * dayMs).filter((each) => {
    const date = new Date(each);
    const isDate =
      !day ||
      (date.getUTCDate() === day.dayOfMonth && date.getUTCMonth() === (day.month ?? date.getUTCMonth()));
    return isDate && (weekdays?.includes(weekdayOf(each)) ?? true);
  });
}

/** The first moment after `afterLocal` that a time can mean. "At six" is never now. */
export function momentOf(
  meanings: TimeOfDay[],
  days: number[] | undefined,
  afterLocal: number,
  calendar: Calendar,
): number {
  if (meanings[0]?.from !== "midnight" && !calendar.knowsSun)
    throw new Unclear(sunHint, "配置里要有 location.latitude 和 location.longitude，才能算出日出日落。");
  const today = startOfDay(afterLocal);
  const on = (day: number) =>
    meanings.flatMap((time) => calendar.timeOn(day, time) ?? []).filter((at) => at > afterLocal);
  // On a named day the likeliest meaning wins. With none named, the soonest does.
  const [moment] = days
    ? days.flatMap(on)
    : [today - dayMs, today, today + dayMs].flatMap(on).sort((a, b) => a - b);
  if (moment === undefined) throw new Unclear("That time has already passed.", "那个时间已经过去了。");
  return moment;
}
