/**
 * A `local` time is what the clock on the wall shows, counted in milliseconds as if it were UTC. Every local
 * day is 24 hours long, so slots can be counted without regard to daylight saving.
 */

import { createRequire } from "node:module";
import { z } from "zod";
import type { Clock } from "../core/clock.js";
import { dayMs, hourMs, minuteMs } from "../core/duration.js";
import { numeric, text } from "../core/schemas.js";
import type { TimeOfDay } from "./time-of-day.js";

// The calendar libraries are loaded on first use, and synchronously.
const load = createRequire(import.meta.url);

const quarterHourMs = 15 * minuteMs;
const offsetsKeptMax = 1_000;

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

export const locationSchema = z
  .strictObject({
    timezone: text().refine(isTimeZone, "expected a time zone, such as Europe/Lisbon"),
    latitude: numeric(z.number().min(-90).max(90)),
    longitude: numeric(z.number().min(-180).max(180)),
  })
  .partial()
  .refine(
    ({ latitude, longitude }) => (latitude === undefined) === (longitude === undefined),
    "give both latitude and longitude",
  )
  .prefault({});

export type Location = z.output<typeof locationSchema>;

export function startOfDay(local: number): number {
  return Math.floor(local / dayMs) * dayMs;
}

export function localNow({ calendar, clock }: { calendar: Calendar; clock: Clock }): number {
  return calendar.toLocal(clock.wallMs());
}

export const localToday: typeof localNow = (parts) => startOfDay(localNow(parts));

export function weekdayOf(local: number): number {
  return new Date(local).getUTCDay();
}

/** Gives the first local time after the one given. Throws if the pattern is malformed. */
export function cronSlots(pattern: string): (afterLocal: number) => number | undefined {
  const { Cron }: typeof import("croner") = load("croner");
  const cron = new Cron(pattern, { utcOffset: 0, mode: "5-part" });
  return (afterLocal) => cron.nextRun(new Date(afterLocal))?.getTime();
}

export class Calendar {
  readonly knowsSun: boolean;
  private readonly offsetsMs = new Map<number, number>();
  private offsetMinutesAt: ((date: Date) => number) | undefined;

  constructor(private readonly location: Location) {
    this.knowsSun = location.latitude !== undefined;
  }

  toLocal(wallMs: number): number {
    return wallMs + this.offsetMs(wallMs);
  }

  /** A time that the clocks repeat is its first passing. One that they skip comes as late as they jumped. */
  toWallMs(local: number): number {
    const byOldOffset = local - this.offsetMs(local - dayMs);
    if (this.toLocal(byOldOffset) === local) return byOldOffset;
    const byNewOffset = local - this.offsetMs(local + dayMs);
    return this.toLocal(byNewOffset) === local ? byNewOffset : byOldOffset;
  }

  /** Undefined on a day when the sun does not rise or set. */
  timeOn(dayStart: number, { from, offsetMs }: TimeOfDay): number | undefined {
    if (from === "midnight") return dayStart + offsetMs;
    const { latitude, longitude } = this.location;
    if (latitude === undefined || longitude === undefined) return undefined;
    const { getTimes }: typeof import("suncalc") = load("suncalc");
    const event = getTimes(new Date(this.toWallMs(dayStart + 12 * hourMs)), latitude, longitude)[from];
    return event ? this.toLocal(Math.round(event.getTime() / minuteMs) * minuteMs + offsetMs) : undefined;
  }

  private offsetMs(wallMs: number): number {
    if (!this.offsetMinutesAt) {
      const { timezone } = this.location;
      const library: typeof import("@date-fns/tz") | undefined = timezone ? load("@date-fns/tz") : undefined;
      this.offsetMinutesAt = (date) =>
        library && timezone ? library.tzOffset(timezone, date) : -date.getTimezoneOffset();
    }
    // Offsets are cached by the quarter of an hour, since clocks change only then.
    const quarter = Math.floor(wallMs / quarterHourMs);
    const offsetMs = this.offsetsMs.get(quarter) ?? this.offsetMinutesAt(new Date(wallMs)) * minuteMs;
    if (this.offsetsMs.size >= offsetsKeptMax) this.offsetsMs.clear();
    this.offsetsMs.set(quarter, offsetMs);
    return offsetMs;
  }
}
