/** A past time as people say it. It accounts for every symbol, or gives nothing. */
import { type Calendar, startOfDay, weekdayOf } from "../../automation/calendar.js";
import { dayMs, hourMs, minuteMs } from "../../core/duration.js";
import { type PartOfDay, part, type SaidDay, type SaidTime, takeDay, takeTime } from "./clock-times.js";
import { monthMs } from "./times.js";

/** In wall time. The end may lie ahead of the present. */
export interface Period {
  fromMs: number;
  toMs: number;
  /** One moment, `fromMs`, as in "at 3 pm". */
  isMoment?: boolean;
  /** People differ on where it begins and ends, so a reply should say. */
  isVague?: boolean;
}

/** In hours from the start of their day. */
const partHours: Record<PartOfDay, [number, number]> = {
  morning: [0, 12],
  afternoon: [12, 18],
  evening: [18, 24],
  night: [20, 32],
};
const weekMs = 7 * dayMs;

export function readPeriod(line: string, wallMs: number, calendar: Calendar): Period | undefined {
  if (/\bnext /.test(line)) return undefined;
  if (line === "ever ") return { fromMs: 0, toMs: wallMs };
  const [, lengthMs, backMs, agoMs] =
    /^(?:in |since )?(?:(?:recent|past) [#u](\d+)|(?:last )?#(\d+)|#(\d+) ago) $/.exec(
      line.replace(/^in #\d+ $/, ""),
    ) ?? [];
  const rollingMs = Number(lengthMs ?? backMs ?? (line.startsWith("since") ? agoMs : undefined));
  if (rollingMs > 0) return { fromMs: wallMs - rollingMs, toMs: wallMs };
  if (agoMs && Number(agoMs) % dayMs !== 0)
    return { fromMs: wallMs - Number(agoMs), toMs: wallMs - Number(agoMs), isMoment: true };
  const now = calendar.toLocal(wallMs);
  const local = localPeriod(agoMs ? `d-${Number(agoMs) / dayMs} ` : line.replace(/^in (?!#)/, ""), now);
  const isPast = local && local.fromMs <= now && (local.fromMs < local.toMs || local.isMoment);
  return isPast
    ? { ...local, fromMs: calendar.toWallMs(local.fromMs), toMs: calendar.toWallMs(local.toMs) }
    : undefined;
}

function localPeriod(line: string, now: number): Period | undefined {
  const [, since] = /^(?:since|from(?!.* (?:to|until) )) (.+)/.exec(line) ?? [];
  if (since) {
    const start = localPeriod(since, now);
    return start && { fromMs: start.fromMs, toMs: now, isVague: start.isVague };
  }
  const [, day = "", first, second] = /^(.*?)(?:from|between) (.+? )(?:to|until|and) (.+)/.exec(line) ?? [];
  if (!first || !second) return stretchOf(line, now);
  // The half of the day, and the day, that are said for the end hold for the start too.
  const shared = /^\d[\d:]* $/.test(first) ? (/ ((?:am|pm) )/.exec(second)?.[1] ?? "") : "";
  const end = stretchOf(day + second, now);
  const start = end && stretchOf(first + shared, end.isMoment ? end.fromMs - 1 : now);
  return start && { fromMs: start.fromMs, toMs: end.toMs, isVague: start.isVague };
}

function stretchOf(line: string, now: number): Period | undefined {
  const today = startOfDay(now);
  const [, which, unitMs] = /^(this|last) u(\d+) $/.exec(line) ?? [];
  if (which) return calendarUnit(Number(unitMs), which === "last" ? -1 : 0, now);
  if (/^(?:this |last |past )?w60 $/.test(line)) {
    const saturday = today - ((weekdayOf(today) + 1) % 7) * dayMs;
    return { fromMs: saturday, toMs: saturday + 2 * dayMs };
  }
  const said: { day?: SaidDay; part?: PartOfDay; time?: SaidTime } = {};
  for (let rest = line.replace(/^(?:this|recent) /, (word) => (word === "this " ? "d0 " : "")); rest; ) {
    rest = rest.replace(/^at /, "").replace(/^this /, "d0 ");
    const [day, partSaid] = [takeDay(rest), new RegExp(`^(${part}) (.*)`).exec(rest)];
    const time = day ? undefined : takeTime(rest);
    if (!day && !time && !partSaid) return undefined;
    Object.assign(said, day ? { day: day.value } : time ? { time: time.value } : { part: partSaid?.[1] });
    rest = (day ?? time)?.rest ?? partSaid?.[2] ?? "";
  }
  const { day, time } = said;
  const partOfDay = said.part ?? (time && "part" in time ? time.part : undefined);
  if (day && "month" in day && day.dayOfMonth === undefined) {
    const monthsBack = (new Date(now).getUTCMonth() + 13 - (day.month ?? 1)) % 12;
    return calendarUnit(monthMs, -monthsBack, now);
  }
  const days = day
    ? [latestDay(day, line.startsWith("last") ? today - dayMs : today)]
    : [today, today - dayMs, today - 2 * dayMs];
  // In the small hours, "tonight" is the night that began yesterday.
  if (day && "inDays" in day && day.inDays === 0 && partOfDay === "night") days.push(today - dayMs);
  if (time) return momentIn(days, time, partOfDay, now);
  const [fromHour, toHour] = partOfDay ? partHours[partOfDay] : [0, 24];
  const start = days.find((each) => each + fromHour * hourMs <= now);
  if (start === undefined || (!day && !partOfDay)) return undefined;
  return {
    fromMs: start + fromHour * hourMs,
    toMs: start + toHour * hourMs,
    isVague: partOfDay !== undefined,
  };
}

/** The latest moment that the time can mean. */
function momentIn(
  days: number[],
  time: SaidTime,
  partOfDay: PartOfDay | undefined,
  now: number,
): Period | undefined {
  if ("sun" in time) return undefined;
  const early = time.hour % 12;
  const inPart =
    partOfDay &&
    (partOfDay === "morning" ? early : partOfDay === "night" && early < 8 ? early + 24 : early + 12);
  const hours = time.isExact
    ? [partOfDay === "night" && time.hour < 8 ? time.hour + 24 : time.hour]
    : inPart !== undefined
      ? [inPart]
      : [early, early + 12];
  const moments = days.flatMap((day) => hours.map((hour) => day + hour * hourMs + time.minutes * minuteMs));
  const fromMs = Math.max(...moments.filter((moment) => moment <= now));
  return Number.isFinite(fromMs)
    ? { fromMs, toMs: fromMs, isMoment: true, isVague: hours.length > 1 }
    : undefined;
}

/** Not a number if there is no such day. */
function latestDay(day: SaidDay, today: number): number {
  if ("inDays" in day) return today + day.inDays * dayMs;
  if ("weekday" in day) return today - ((weekdayOf(today) - day.weekday + 7) % 7) * dayMs;
  if (day.year) return Date.UTC(day.year, (day.month ?? 1) - 1, day.dayOfMonth);
  return (
    Array.from({ length: 366 }, (_, back) => today - back * dayMs).find((each) => isDate(each, day)) ??
    Number.NaN
  );
}

export function isDate(
  local: number,
  { month, dayOfMonth }: { month?: number; dayOfMonth?: number },
): boolean {
  const date = new Date(local);
  return (
    date.getUTCDate() === (dayOfMonth ?? 1) && date.getUTCMonth() + 1 === (month ?? date.getUTCMonth() + 1)
  );
}

/** Weeks begin on Monday. */
function calendarUnit(unitMs: number, shift: number, now: number): Period | undefined {
  if (unitMs < dayMs) return shift ? { fromMs: now - unitMs, toMs: now } : undefined;
  if (unitMs <= weekMs) {
    const start =
      startOfDay(now) - (unitMs === weekMs ? ((weekdayOf(now) + 6) % 7) * dayMs : 0) + shift * unitMs;
    return { fromMs: start, toMs: start + unitMs };
  }
  const [year, month] = [new Date(now).getUTCFullYear(), new Date(now).getUTCMonth()];
  const startOf = (count: number) =>
    unitMs > monthMs ? Date.UTC(year + count) : Date.UTC(year, month + count);
  return unitMs < monthMs ? undefined : { fromMs: startOf(shift), toMs: startOf(shift + 1) };
}
