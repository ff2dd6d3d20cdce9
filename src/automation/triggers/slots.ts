/** When a definition's times of day fall. All times here are local: see `Calendar`. */

import { dayMs } from "../../core/duration.js";
import type { Truth } from "../../devices/condition.js";
import { type Calendar, localNow, startOfDay } from "../calendar.js";
import { isInStride, isItsDay } from "../day-rules.js";
import type { Definition } from "../definition.js";

/** Far enough to find the next 29 February. */
const searchDaysMax = 1_500;
const calendarKeys = ["between", "days", "dates", "except", "from", "until"] as const;

export function hasSlots({ at, cron, every, between }: Definition): boolean {
  return Boolean(at || cron || (every && between));
}

export function needsWallClock(definition: Definition): boolean {
  return hasSlots(definition) || calendarKeys.some((key) => definition[key] !== undefined);
}

export function occurrenceAt(slot: number): string {
  return new Date(slot).toISOString().slice(0, 19).replace(/:00$/, "");
}

/** A window that runs past midnight belongs to the day on which it opens. */
function windowOn(day: number, definition: Definition, calendar: Calendar): [number, number] | undefined {
  const { between } = definition;
  if (!isItsDay(day, definition)) return undefined;
  if (!between) return [day, day + dayMs];
  const [from, to] = between;
  const opens = calendar.timeOn(day, from);
  const closes = calendar.timeOn(day, to);
  if (opens === undefined || closes === undefined) return undefined;
  if (closes > opens) return [opens, closes];
  // A window between a sun event and a fixed time is empty, not overnight, when the season has swapped its ends.
  const isOvertaken = (from.from === "midnight") !== (to.from === "midnight") && opens - closes < dayMs / 4;
  const closesNextDay = isOvertaken ? undefined : calendar.timeOn(day + dayMs, to);
  return closesNextDay === undefined ? undefined : [opens, closesNextDay];
}

export function isInWindow(local: number, definition: Definition, calendar: Calendar): boolean {
  return [startOfDay(local) - dayMs, startOfDay(local)].some((day) => {
    const window = windowOn(day, definition, calendar);
    return window !== undefined && local >= window[0] && local < window[1];
  });
}

/** Whether its calendar and its hours allow it now. Undefined while the time of day is not known. */
export function isInHours(definition: Definition, parts: Parameters<typeof localNow>[0]): Truth {
  if (!needsWallClock(definition)) return true;
  if (!parts.clock.isWallTrusted() && !definition.untrusted_clock) return undefined;
  return isInWindow(localNow(parts), definition, parts.calendar);
}

function firstAfter(local: number, timesOn: (day: number) => number[], fromDay = 0): number | undefined {
  const start = Math.max(startOfDay(local) - dayMs, fromDay);
  for (let day = start; day < start + searchDaysMax * dayMs; day += dayMs) {
    const later = timesOn(day).filter((time) => time > local);
    if (later.length > 0) return Math.min(...later);
  }
  return undefined;
}

/** When its window next opens or closes. */
export function nextBoundary(local: number, definition: Definition, calendar: Calendar): number | undefined {
  return firstAfter(local, (day) => windowOn(day, definition, calendar) ?? [], definition.from);
}

export function nextSlot(local: number, definition: Definition, calendar: Calendar): number | undefined {
  const { at, date, every, days, cron, from = date } = definition;
  const timesOn = (day: number): number[] => {
    if (cron) {
      const next =
        day + dayMs > local && isItsDay(day, definition) ? cron.next(Math.max(local, day - 1)) : undefined;
      return next !== undefined && next < day + dayMs ? [next] : [];
    }
    if (!at) {
      const [opens, closes] = windowOn(day, definition, calendar) ?? [];
      if (!every || opens === undefined || closes === undefined) return [];
      const next = opens + Math.max(Math.floor((local - opens) / every) + 1, 0) * every;
      return next <= closes ? [next] : [];
    }
    const isDue = every ? isInStride(day, from ?? 0, every, days) : day === (date ?? day);
    if (!isDue || !isItsDay(day, definition)) return [];
    return at.flatMap((time) => calendar.timeOn(day, time) ?? []);
  };
  return firstAfter(local, timesOn, from);
}
