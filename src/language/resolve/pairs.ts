/** Two definitions that start something and end it: "on at seven and off at eleven". */
import { readDefinition, type Source } from "../../automation/definition.js";
import { onlyStops } from "../../automation/runs/commands.js";
import { formatDate } from "../../automation/time-of-day.js";
import { dayMs } from "../../core/duration.js";
import { dayKeys } from "../read/times.js";
import type { SentenceContext } from "./context.js";

export interface Pair {
  on: Source;
  off: Source;
}

export function pairOf(sources: Source[], { automations }: SentenceContext): Pair | undefined {
  const off = sources.find((source) => {
    const read = readDefinition(source);
    return read.ok && onlyStops(read.value.do, automations.parts);
  });
  const on = sources.find((source) => source !== off);
  const devicesIn = (source: Source) => ([source.do].flat() as Source[]).map((step) => step?.device).join();
  const isPair = sources.length === 2 && typeof on?.at === "string" && typeof off?.at === "string";
  return isPair && devicesIn(on) === devicesIn(off) ? { on, off } : undefined;
}

export const daysOf = ({ date, days }: Source) => ({
  ...(date !== undefined && { date }),
  ...(days !== undefined && { days }),
});

/** The days on which the off falls: those of the on, or the next ones if its time is past midnight. */
export function daysToEnd({ on, off }: Pair): Source {
  const [from, to] = [String(on.at), String(off.at)];
  // A time by the sun is only roughly known.
  const roughly = (at: string) => (/^\d/.test(at) ? at : /rise|dawn/.test(at) ? "06:00" : "19:00");
  const later = Number(roughly(to) <= roughly(from));
  return daysOf({
    date: on.date && formatDate(Date.parse(String(on.date)) + later * dayMs),
    days: on.days && [on.days].flat().map((day) => dayKeys[(dayKeys.indexOf(String(day)) + later) % 7]),
  });
}
