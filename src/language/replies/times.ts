/** Times and days in words. All are local: see `Calendar`. */
import { startOfDay, weekdayOf } from "../../automation/calendar.js";
import type { DayRule } from "../../automation/day-rules.js";
import type { TimeOfDay } from "../../automation/time-of-day.js";
import { dayMs, hourMs } from "../../core/duration.js";
import type { Say } from "./say.js";

const monthName = (month: number, say: Say) => say.term(`month ${month}`);
const weekdayName = (day: number, say: Say) => say.term(`weekday ${day}`);

/** On the 24-hour clock. */
export const clockFace = (local: number) => new Date(local).toISOString().slice(11, 16);

export function timeInWords({ from, offsetMs }: TimeOfDay, say: Say): string {
  if (from !== "midnight")
    return offsetMs === 0
      ? say.term(from)
      : say(offsetMs < 0 ? "timeBefore" : "timeAfter", say.duration(Math.abs(offsetMs)), say.term(from));
  if (offsetMs % (12 * hourMs) === 0) return say.term(offsetMs === 0 ? "midnight" : "noon");
  const [hour = "", minutes = ""] = clockFace(offsetMs).split(":");
  return say(Number(hour) < 12 ? "clockAm" : "clockPm", Number(hour) % 12 || 12, minutes, Number(hour));
}

export function dateInWords(day: number, say: Say): string {
  const date = new Date(day);
  return say("date", date.getUTCDate(), monthName(date.getUTCMonth() + 1, say));
}

export function dayInWords(day: number, today: number, say: Say): string {
  const apart = (day - today) / dayMs;
  if (Math.abs(apart) <= 1) return say.term(["yesterday", "today", "tomorrow"][apart + 1] ?? "");
  const year = new Date(day).getUTCFullYear();
  const isFar = Math.abs(apart) > 300 && String(year);
  return say.words([say("onDay", weekdayName(weekdayOf(day), say), dateInWords(day, say)), isFar]);
}

export function momentInWords(local: number, now: number, say: Say): string {
  if (local - now < hourMs) return say("inLength", say.duration(Math.max(local - now, 0)));
  const day = startOfDay(local);
  return say(
    "dayAt",
    dayInWords(day, startOfDay(now), say),
    timeInWords({ from: "midnight", offsetMs: local - day }, say),
  );
}

/** `04:10`, or `04:10 yesterday`. */
export function pastMoment(local: number, now: number, say: Say): string {
  const day = startOfDay(local);
  return day === startOfDay(now)
    ? clockFace(local)
    : say("clockOn", clockFace(local), dayInWords(day, startOfDay(now), say));
}

export function weekdaysInWords(days: number[], say: Say): string {
  const inOrder = [1, 2, 3, 4, 5, 6, 0].filter((day) => days.includes(day));
  const named = ({ "12345": "onWeekdays", "60": "onWeekends", "1234560": "everyDay" } as const)[
    inOrder.join("")
  ];
  return named
    ? say(named)
    : say("onDays", say.list(inOrder.map((day) => say("eachWeekday", weekdayName(day, say)))));
}

export function dayRuleInWords(rule: DayRule, say: Say): string {
  const stretch = (from: string, to: string) => (from === to ? say("onDays", from) : say("fromTo", from, to));
  if (rule.kind === "weekdays") return weekdaysInWords(rule.days, say);
  if (rule.kind === "parity") return say(rule.odd ? "oddDates" : "evenDates");
  if (rule.kind === "monthDay") return say("monthDay", rule.day);
  if (rule.kind === "dated") return stretch(dateInWords(rule.from, say), dateInWords(rule.to, say));
  const { from, to } = rule;
  if (from[1] > 1 || to[1] < 31)
    return stretch(say("date", from[1], monthName(from[0], say)), say("date", to[1], monthName(to[0], say)));
  return from[0] === to[0]
    ? say("inMonth", monthName(from[0], say))
    : stretch(monthName(from[0], say), monthName(to[0], say));
}
