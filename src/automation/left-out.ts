/** Single devices that an automation is to leave alone: one zone skipped tomorrow, or paused until its pipe is mended. */
import type { Run } from "./runs/run-log.js";
import { formatDate } from "./time-of-day.js";

export interface LeftOut {
  paused?: boolean;
  /** The end of the pause, on the timeline. */
  untilMs?: number;
  /** Local dates, as `2027-03-11`. */
  dates?: string[];
  next?: boolean;
}

/** Without what has run out. */
export function stillLeftOut(
  all: Record<string, LeftOut> = {},
  nowMs: number,
  today: number,
): [string, LeftOut][] {
  return Object.entries(all).flatMap(
    ([device, { paused, untilMs, dates = [], next }]): [string, LeftOut][] => {
      const ahead = dates.filter((date) => date >= formatDate(today));
      const isPaused = paused && nowMs < (untilMs ?? Number.POSITIVE_INFINITY);
      const terms = {
        ...(isPaused && { paused, untilMs }),
        ...(ahead.length > 0 && { dates: ahead }),
        ...(next && { next }),
      };
      return Object.keys(terms).length > 0 ? [[device, terms]] : [];
    },
  );
}

/** What a run that starts now leaves out. */
export function leftOutNow(standing: [string, LeftOut][], today: number): NonNullable<Run["leftOut"]> {
  return standing.flatMap(([device, { paused, dates, next }]) =>
    paused || next || dates?.includes(formatDate(today)) ? device : [],
  );
}
