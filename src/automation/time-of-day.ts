/** Times and days as a definition writes them. */
import { formatDuration, hourMs, minuteMs, parseDurationMs, secondMs } from "../core/duration.js";

const sunEvents = ["sunrise", "sunset", "dawn", "dusk"] as const;
export type SunEvent = (typeof sunEvents)[number];

export interface TimeOfDay {
  from: "midnight" | SunEvent;
  offsetMs: number;
}

/** In the order of `Date.getDay`. */
const dayNames = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];

const sunOffsetMaxMs = 6 * hourMs;

/** Reads `06:30`, `6:30 pm`, `noon` and `sunset - 20m`. A bare hour could be either half of the day, so it is no time. */
export function parseTimeOfDay(text: string): TimeOfDay | undefined {
  const plain = text.trim().toLowerCase().replace("noon", "12:00").replace("midnight", "00:00");
  const [, name, sign, offset] = /^([a-z]+)(?:\s*([+-])(.+))?$/.exec(plain) ?? [];
  const event = sunEvents.find((known) => known === name);
  if (event) {
    const offsetMs = offset === undefined ? 0 : parseDurationMs(offset);
    if (offsetMs === undefined || offsetMs > sunOffsetMaxMs) return undefined;
    return { from: event, offsetMs: sign === "-" ? -offsetMs : offsetMs };
  }
  const [, hours, minutes, seconds, half] =
    /^(\d{1,2})(?::([0-5]\d)(?::([0-5]\d))?)?\s*(am|pm)?$/.exec(plain) ?? [];
  const hour = Number(hours);
  if (half ? !(hour >= 1 && hour <= 12) : !(hour <= 23) || minutes === undefined) return undefined;
  const hourOfDay = half ? (hour % 12) + (half === "pm" ? 12 : 0) : hour;
  const offsetMs = hourOfDay * hourMs + Number(minutes ?? 0) * minuteMs + Number(seconds ?? 0) * secondMs;
  return { from: "midnight", offsetMs };
}

/** What `parseTimeOfDay` reads back. */
export function formatTimeOfDay({ from, offsetMs }: TimeOfDay): string {
  if (from === "midnight") return new Date(offsetMs).toISOString().slice(11, offsetMs % minuteMs ? 19 : 16);
  return offsetMs === 0 ? from : `${from} ${offsetMs < 0 ? "-" : "+"} ${formatDuration(Math.abs(offsetMs))}`;
}

/** Reads `mon`, `Fridays`, `mon-thu`, `weekdays` and `weekends`. */
export function parseDays(text: string): number[] | undefined {
  const plain = text.trim().toLowerCase();
  if (/^weekdays?$/.test(plain)) return [1, 2, 3, 4, 5];
  if (/^weekends?$/.test(plain)) return [6, 0];
  const [first = -1, last = first, ...extra] = plain
    .split(/\s*-\s*|\s+to\s+/)
    .map((word) => (word.length < 3 ? -1 : dayNames.findIndex((name) => `${name}s`.startsWith(word))));
  if (first < 0 || last < 0 || extra.length > 0) return undefined;
  return Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, index) => (first + index) % 7);
}

/** Reads `2027-03-11` as a local time: see `Calendar`. */
export function parseDate(text: string): number | undefined {
  const dayStart = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : Number.NaN;
  return !Number.isNaN(dayStart) && formatDate(dayStart) === text ? dayStart : undefined;
}

export function formatDate(local: number): string {
  return new Date(local).toISOString().slice(0, 10);
}
