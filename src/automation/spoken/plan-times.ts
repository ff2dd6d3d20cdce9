/** Delays, single moments and timetables. */
import { dayMs, hourMs, minuteMs, secondMs } from "../../core/duration.js";
import type { When } from "../../language/when/when.js";
import { startOfDay } from "../calendar.js";
import type { Source } from "../definition.js";
import { formatDate, formatTimeOfDay, type TimeOfDay } from "../time-of-day.js";
import { type Command, type Draft, daysOf, guardOf, written } from "./draft.js";
import { following, meaningsOf, momentOf, namedDays, windowOf, withinDay } from "./moments.js";
import { askTime, askWindow, Unclear } from "./unclear.js";

const weekMs = 7 * dayMs;

export function planOneOff(when: When, commands: Command[], draft: Draft): void {
  const { calendar, clock } = draft.parts;
  const { nowLocal } = draft;
  const { delayMs = 0, from, until, parts } = when;
  const times = from ? [...when.times, from] : when.times;
  const guard = guardOf(when.conditions);
  if (when.before || (times.length === 0 && !until && (when.day || when.weekdays || parts.length > 0)))
    throw askTime();
  const isWholeDays = delayMs > 0 && delayMs % dayMs === 0 && times.length > 0;
  const days = isWholeDays ? [startOfDay(nowLocal) + delayMs] : namedDays(when, nowLocal);
  const lasting = (start: number): Command[] => {
    if (!until) return commands;
    if (commands.some((command) => command.for))
      throw new Unclear("Give either how long, or until when.", "时长和结束时间只能选一个。");
    const isOwnDay = times.length === 0;
    const end = momentOf(
      meaningsOf(until, isOwnDay ? parts : []),
      isOwnDay ? days : undefined,
      start,
      calendar,
    );
    const forMs = calendar.toWallMs(end) - (start === nowLocal ? clock.wallMs() : calendar.toWallMs(start));
    return commands.map((command) => ({ ...command, for: Math.ceil(forMs / secondMs) * secondMs }));
  };
  if (times.length === 0 && delayMs > 0)
    draft.keep({ after: written(delayMs), ...guard }, lasting(nowLocal + delayMs));
  else if (times.length === 0) draft.sendNow(lasting(nowLocal));
  for (const time of times) {
    const window =
      from && until && "hour" in until && until.isExact ? windowOf(from, until, parts) : undefined;
    const after = draft.startOf(commands)?.moment ?? nowLocal;
    const moment =
      momentOf(window ? [window[0]] : meaningsOf(time, parts), days, after, calendar) +
      (isWholeDays ? 0 : delayMs);
    const at = formatTimeOfDay({ from: "midnight", offsetMs: moment - startOfDay(moment) });
    draft.keep({ date: formatDate(moment), at, ...guard }, lasting(moment));
    draft.noteTime(commands, { moment });
  }
}

/** What is already running needs no second start, unless an earlier deadline has to be moved. */
export function planLonger(when: When, commands: Command[], longerMs: number, draft: Draft): void {
  const { conditions, times, parts, longerMs: _longer, isExtra, ...rest } = when;
  if (conditions.length + times.length + parts.length + Object.keys(rest).length > 0)
    throw new Unclear("Say how long it should run.", "请说明要运行多久。");
  const timerOf = ({ device }: Command) => draft.parts.safety.timerOf(device);
  if (
    !commands.some((command) => timerOf(command)?.isRun || (timerOf(command)?.leftMs ?? longerMs) < longerMs)
  ) {
    draft.keep({ after: written(longerMs) }, draft.opposites(commands));
    return;
  }
  const leftMs = (command: Command) => (isExtra && timerOf(command)?.isRun && timerOf(command)?.leftMs) || 0;
  draft.sendNow(
    commands.map((command) => ({
      ...command,
      for: longerMs + Math.round(leftMs(command) / secondMs) * secondMs,
    })),
  );
}

export function planRepeating(when: When, commands: Command[], draft: Draft): void {
  const { everyMs, parts, from, until, delayMs } = when;
  const guard = guardOf(when.conditions);
  const start = from ?? when.times[0];
  if (when.before) throw askTime();
  if (everyMs !== undefined && everyMs % dayMs !== 0 && until && !start && parts.length < 2) {
    // "Every ten minutes until six" is about today.
    const end = momentOf(meaningsOf(until, parts), undefined, draft.nowLocal, draft.parts.calendar);
    draft.clause.lastsMs = draft.msUntil(end);
    draft.keep({ every: written(everyMs), ...daysOf(when), ...guard }, commands, delayMs);
  } else if (everyMs !== undefined && everyMs % dayMs !== 0) {
    draft.keep({ ...intervalOf(when, everyMs), ...guard }, commands, delayMs);
  } else if (start && until) {
    if (everyMs || when.isMonthly || when.times.length > 1 || guard.if || delayMs) {
      throw new Unclear("Say the start and the end as two schedules.", "请把开始和结束分成两个定时。");
    }
    draft.keepLevel(
      { between: windowOf(start, until, parts).map(formatTimeOfDay), ...daysOf(when) },
      commands,
    );
  } else if (start) {
    const earlier = draft.startOf(commands)?.time;
    const times = timesOf(when, earlier);
    const first = times[0] as TimeOfDay;
    const isNextDay =
      first.from === "midnight" &&
      (first.offsetMs >= dayMs || (earlier?.from === "midnight" && first.offsetMs < earlier.offsetMs));
    draft.keep({ ...timetableOf(when, times.map(withinDay), isNextDay, draft), ...guard }, commands, delayMs);
    draft.noteTime(commands, { time: withinDay(first) });
  } else throw askTime();
}

/** "At seven, morning and evening" is two times, and so is "at seven and seven". */
function timesOf({ times: named, from, parts }: When, earlier: TimeOfDay | undefined): TimeOfDay[] {
  const said = from ? [...named, from] : named;
  const times: TimeOfDay[] = [];
  for (const [index, time] of said.entries()) {
    const ownParts =
      parts.length === said.length ? [parts.slice(index, index + 1)] : parts.map((part) => [part]);
    for (const own of ownParts.length > 0 ? ownParts : [[]]) {
      times.push(following(meaningsOf(time, own), times.at(-1) ?? earlier));
    }
  }
  return times;
}

function timetableOf(when: When, times: TimeOfDay[], isNextDay: boolean, draft: Draft): Source {
  const { everyMs, day, weekdays } = when;
  const first = times[0] as TimeOfDay;
  const at = times.length === 1 ? formatTimeOfDay(first) : [...new Set(times.map(formatTimeOfDay))];
  if (when.isMonthly) {
    if (!day || !("dayOfMonth" in day) || times.length > 1 || first.from !== "midnight") {
      throw new Unclear("Give one day of the month, and one time.", "请给出每月的一天和一个时间。");
    }
    return {
      cron: `${(first.offsetMs % hourMs) / minuteMs} ${Math.floor(first.offsetMs / hourMs)} ${day.dayOfMonth} * *`,
    };
  }
  if (everyMs === weekMs && !weekdays) throw new Unclear("On which day?", "星期几？");
  const isPlain = !everyMs || everyMs === weekMs;
  if (isPlain && !day) return { at, ...daysOf(when, isNextDay) };
  if (!isPlain && (when.exceptDays || (weekdays && (weekdays.length > 1 || everyMs % weekMs !== 0)))) {
    throw new Unclear(
      "Give either the days of the week, or how many days apart.",
      "星期几和间隔天数只能选一个。",
    );
  }
  const days = namedDays(day ? { ...when, weekdays: undefined } : when, draft.nowLocal);
  const date = formatDate(momentOf(times, days, draft.nowLocal, draft.parts.calendar));
  return { at, every: written(isPlain ? dayMs : everyMs), date, ...(isPlain && daysOf(when, isNextDay)) };
}

function intervalOf(when: When, everyMs: number): Source {
  const { until, parts } = when;
  const from = when.from ?? when.times[0];
  if (when.times.length > 1 || when.day || (!from && (until || parts.length > 0))) throw askWindow();
  const every = { every: written(everyMs), ...daysOf(when) };
  if (from && until) return { ...every, between: windowOf(from, until, parts).map(formatTimeOfDay) };
  if (!from && !when.isOnTheHour) return every;
  // A day that the interval divides evenly is one window, open all the way round.
  const start = withinDay(meaningsOf(from ?? { hour: 0, minutes: 0, isExact: true }, parts)[0] as TimeOfDay);
  if (dayMs % everyMs !== 0 || start.from !== "midnight") throw askWindow();
  return {
    ...every,
    between: [start, withinDay({ ...start, offsetMs: start.offsetMs - minuteMs })].map(formatTimeOfDay),
  };
}
