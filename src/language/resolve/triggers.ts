/** From times as they were said to the keys of a definition. What cannot be put exactly is asked about, never stored as something near it. */
import { startOfDay } from "../../automation/calendar.js";
import type { Source } from "../../automation/definition.js";
import { formatDate, formatTimeOfDay, type TimeOfDay } from "../../automation/time-of-day.js";
import { dayMs, hourMs, minuteMs } from "../../core/duration.js";
import { dayKeys, monthMs, type Timing } from "../read/times.js";
import { askFor, decline, type SentenceContext } from "./context.js";
import { formatLength } from "./lengths.js";
import {
  comingDays,
  following,
  lastDayOf,
  meaningsOf,
  momentOf,
  msUntil,
  namedDays,
  nowLocal,
  windowOf,
  withinDay,
} from "./moments.js";

const weekMs = 7 * dayMs;

/** When the clause before started what this one ends: "on at ten and off at seven". */
export interface Start {
  time?: TimeOfDay;
  moment?: number;
}

export interface Trigger extends Start {
  /** None for what starts now. */
  keys?: Source;
  /** Its end was given as a time of day. */
  lengthMs?: number;
  /** It holds between two times, and is undone at the second. */
  isWindow?: boolean;
}

export function isRepeating({ repeats, parts, days, dates, except }: Timing): boolean {
  return Boolean(repeats) || (parts.length > 1 && days.length === 0) || dates.length + except.length > 0;
}

export function triggersOf(timing: Timing, earlier: Start | undefined, context: SentenceContext): Trigger[] {
  const { count, times, parts } = timing;
  if (count !== undefined && count !== times.length && count !== times.length * parts.length)
    askFor("at", context.say("whichTimes", count), context);
  return isRepeating(timing)
    ? [repeating(timing, earlier?.time, context)]
    : oneOff(timing, earlier?.moment, context);
}

function oneOff(timing: Timing, after: number | undefined, context: SentenceContext): Trigger[] {
  const { delayMs = 0, times, end, parts, lastDay, lastsMs } = timing;
  const now = nowLocal(context);
  const isWholeDays = delayMs > 0 && delayMs % dayMs === 0 && times.length > 0;
  const named = isWholeDays ? [[startOfDay(now) + delayMs]] : namedDays(timing, now);
  const isToday = named.flat().join() === String(startOfDay(now)) && (end || delayMs > 0);
  if (times.length === 0 && !end && !isToday && named.length + parts.length > 0)
    askFor("at", context.say("whatTime"), context);
  const lengthFrom = (start: number) => {
    if (!end)
      return lastDay ? msUntil(lastDayOf(lastDay, start), context) - msUntil(start, context) : lastsMs;
    const days = lastDay ? comingDays(lastDay, start) : times.length === 0 ? named[0] : undefined;
    const moment = momentOf(meaningsOf(end, times.length === 0 ? parts : []), days, start, context);
    return msUntil(moment, context) - (start === now ? 0 : msUntil(start, context));
  };
  if (times.length === 0)
    return [
      {
        keys: delayMs > 0 ? { after: formatLength(delayMs) } : undefined,
        lengthMs: lengthFrom(now + delayMs),
      },
    ];
  return (named.length > 0 ? named : [undefined]).flatMap((days) =>
    times.map((time) => {
      const meanings =
        end && "hour" in end && end.isExact
          ? windowOf(time, end, parts).slice(0, 1)
          : meaningsOf(time, parts);
      const moment = momentOf(meanings, days, after ?? now, context) + (isWholeDays ? 0 : delayMs);
      const at = formatTimeOfDay({ from: "midnight", offsetMs: moment - startOfDay(moment) });
      return { keys: { date: formatDate(moment), at }, moment, lengthMs: lengthFrom(moment) };
    }),
  );
}

/** The keys that choose the days, and the last of them. An end in the small hours belongs to the day before. */
function calendarOf(timing: Timing, context: SentenceContext, isNextDay = false): Source {
  const { weekdays = [0, 1, 2, 3, 4, 5, 6], dates, lastDay, lastsMs } = timing;
  const days = weekdays.filter((day) => !timing.except.includes(dayKeys[day] ?? ""));
  const except = timing.except.filter((each) => !dayKeys.includes(each));
  return {
    ...(days.length < 7 && { days: days.map((day) => dayKeys[(day + Number(isNextDay)) % 7]) }),
    ...(dates.length > 0 && { dates }),
    ...(except.length > 0 && { except }),
    ...(lastDay && { until: formatDate(lastDayOf(lastDay, nowLocal(context)) + Number(isNextDay) * dayMs) }),
    ...(lastsMs && { ends_after: formatLength(lastsMs) }),
  };
}

function repeating(timing: Timing, earlier: TimeOfDay | undefined, context: SentenceContext): Trigger {
  const { everyMs, parts, end, days, weekdays, delayMs } = timing;
  const { say } = context;
  const now = nowLocal(context);
  const [start] = timing.times;
  if (everyMs !== undefined && everyMs % dayMs !== 0) return { keys: interval(timing, everyMs, context) };
  if (!start) return askFor("at", say("whatTime"), context);
  const isMonthly = everyMs === monthMs;
  const named = delayMs
    ? [startOfDay(now + delayMs)]
    : !isMonthly && days[0]
      ? comingDays(days[0], now)
      : undefined;
  if (end && !everyMs) {
    if (timing.times.length > 1) decline(say("twoSchedules"));
    const between = windowOf(start, end, parts).map(formatTimeOfDay);
    return {
      keys: { between, ...calendarOf(timing, context), ...(named && { from: formatDate(named[0] ?? now) }) },
      isWindow: true,
    };
  }
  const [opening, closing] = end ? windowOf(start, end, parts) : [];
  const times = opening ? [opening] : timesOf(timing, earlier);
  const first = times[0] as TimeOfDay;
  const isNextDay =
    first.from === "midnight" &&
    (first.offsetMs >= dayMs || (earlier?.from === "midnight" && first.offsetMs < earlier.offsetMs));
  const inDay = times.map(withinDay);
  const at = [...new Set(inDay.map(formatTimeOfDay))];
  const keys: Source = { at: at.length === 1 ? at[0] : at, ...calendarOf(timing, context, isNextDay) };
  if (isMonthly) {
    const dates = days.flatMap((day) => ("dayOfMonth" in day ? (day.dayOfMonth ?? []) : []));
    keys.dates = dates.length > 0 ? [...dates, ...timing.dates] : askFor("at", say("whichDay"), context);
  } else if (everyMs === weekMs && !weekdays && !named) askFor("at", say("whichDay"), context);
  else if (named || (everyMs && everyMs !== weekMs)) {
    const firstDays = named ?? (weekdays && namedDays(timing, now).flat().sort());
    keys.from = formatDate(momentOf(inDay, firstDays, now, context));
    if (everyMs) keys.every = formatLength(everyMs);
  }
  if (opening && closing && (opening.from !== "midnight" || closing.from !== "midnight"))
    decline(say("twoSchedules"));
  return {
    keys,
    time: withinDay(first),
    lengthMs: opening && closing && (closing.offsetMs - opening.offsetMs + dayMs) % dayMs,
  };
}

/** The times of day that are meant. One hour gives two if it is said twice, or with two parts of the day. */
function timesOf({ times: said, parts }: Timing, earlier: TimeOfDay | undefined): TimeOfDay[] {
  const times: TimeOfDay[] = [];
  for (const [index, time] of said.entries()) {
    const ownParts =
      parts.length === said.length ? [parts.slice(index, index + 1)] : parts.map((part) => [part]);
    for (const own of ownParts.length > 0 && !("part" in time && time.part && said.length > 1)
      ? ownParts
      : [[]]) {
      times.push(following(meaningsOf(time, own), times.at(-1) ?? earlier));
    }
  }
  return times;
}

function interval(timing: Timing, everyMs: number, context: SentenceContext): Source {
  const {
    end,
    parts,
    times: [from, second],
    days,
  } = timing;
  const keys = { every: formatLength(everyMs), ...calendarOf(timing, context) };
  const now = nowLocal(context);
  const isToday = days.length === 1 && namedDays(timing, now)[0]?.[0] === startOfDay(now);
  const askWindow = () => askFor("at", context.say("whichWindow"), context);
  // A repeat with an end and no start runs from now until that end, and not on later days.
  if (end && !from)
    return {
      ...keys,
      ends_after: formatLength(msUntil(momentOf(meaningsOf(end, parts), undefined, now, context), context)),
    };
  if (second || (days.length > 0 && !isToday) || (!from && parts.length > 0)) askWindow();
  if (isToday) Object.assign(keys, { until: formatDate(now) });
  if (from && end) return { ...keys, between: windowOf(from, end, parts).map(formatTimeOfDay) };
  if (!from && !timing.isOnTheHour) return keys;
  // A day that the interval divides evenly is one window, open all the way round.
  const start = withinDay(meaningsOf(from ?? { hour: 0, minutes: 0, isExact: true }, parts)[0] as TimeOfDay);
  if (dayMs % everyMs !== 0 || start.from !== "midnight") askWindow();
  return {
    ...keys,
    between: [start, withinDay({ ...start, offsetMs: start.offsetMs - minuteMs })].map(formatTimeOfDay),
  };
}

/** The hours and days in which a rule on a reading counts, and how long it stands. */
export function limitsOf(timing: Timing, context: SentenceContext): Source {
  const {
    times: [from],
    end,
    parts,
    days,
    weekdays,
    repeats,
  } = timing;
  const { say } = context;
  const now = nowLocal(context);
  const keys = calendarOf(timing, context);
  const [day] = days.length > 0 || (weekdays && !repeats) ? (namedDays(timing, now)[0] ?? []) : [];
  if (day === startOfDay(now) && !from && !end) {
    // A rule for a part of a day ends with that part. The night ends at nine the next morning.
    const endHour = { morning: 12, afternoon: 18, evening: 24, night: 33 }[parts[0] ?? "evening"];
    const leftMs = msUntil(day + endHour * hourMs, context);
    return leftMs > 0 ? { ends_after: formatLength(leftMs) } : decline(say("passed"));
  }
  if (day !== undefined)
    Object.assign(keys, {
      from: formatDate(day),
      ...(!repeats && !timing.lastDay && { until: formatDate(day) }),
    });
  if (end && !from && !repeats) {
    const moment = momentOf(
      meaningsOf(end, parts),
      timing.lastDay && comingDays(timing.lastDay, now),
      now,
      context,
    );
    return { ends_after: formatLength(msUntil(moment, context)) };
  }
  if (from && "sun" in from && !end)
    return {
      ...keys,
      between: [
        formatTimeOfDay(meaningsOf(from, [])[0] as TimeOfDay),
        /set|dusk/.test(from.sun) ? "sunrise" : "sunset",
      ],
    };
  const midnight = { hour: 0, minutes: 0, isExact: true };
  if (from || end)
    return { ...keys, between: windowOf(from ?? midnight, end ?? midnight, parts).map(formatTimeOfDay) };
  if (parts.length === 0) return keys;
  const isNight = parts.join() === "night" && context.automations.parts.calendar.knowsSun;
  return isNight ? { ...keys, between: ["sunset", "sunrise"] } : askFor("at", say("whichWindow"), context);
}
