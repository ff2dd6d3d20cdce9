import { expect, test } from "vitest";
import { Calendar } from "../../src/automation/calendar.js";
import { readPeriod } from "../../src/language/read/period.js";
import { symbolsOf } from "../../src/language/read/symbols.js";
import { toWords } from "../../src/language/words.js";

const timeZone = "Europe/London";
/** A Wednesday, three days after the clocks went forward. */
const nowMs = Date.parse("2027-03-31T15:30+01:00");
const calendar = new Calendar({ timezone: timeZone });
const periodOf = (said: string) => readPeriod(symbolsOf(toWords(said)) ?? "", nowMs, calendar);
const local = (ms: number) => new Date(ms).toLocaleString("sv", { timeZone }).slice(5, 16);
const read = (said: string) => {
  const period = periodOf(said);
  return (
    period && (period.isMoment ? local(period.fromMs) : `${local(period.fromMs)} to ${local(period.toMs)}`)
  );
};

test.each([
  ["last night", "03-30 20:00 to 03-31 08:00"],
  ["During the night?", "03-30 20:00 to 03-31 08:00"],
  ["overnight", "03-30 20:00 to 03-31 08:00"],
  ["last night's", "03-30 20:00 to 03-31 08:00"],
  ["the night before last", "03-29 20:00 to 03-30 08:00"],
  ["yesterday", "03-30 00:00 to 03-31 00:00"],
  ["so far today", "03-31 00:00 to 04-01 00:00"],
  ["this morning", "03-31 00:00 to 03-31 12:00"],
  ["yesterday evening", "03-30 18:00 to 03-31 00:00"],
  ["on monday night", "03-29 20:00 to 03-30 08:00"],
  ["last wednesday", "03-24 00:00 to 03-25 00:00"],
  ["on sunday", "03-28 00:00 to 03-29 00:00"],
  ["over the weekend", "03-27 00:00 to 03-29 00:00"],
  ["this week", "03-29 00:00 to 04-05 00:00"],
  ["last week", "03-22 00:00 to 03-29 00:00"],
  ["last month", "02-01 00:00 to 03-01 00:00"],
  ["in february", "02-01 00:00 to 03-01 00:00"],
  ["on the 3rd of march", "03-03 00:00 to 03-04 00:00"],
  ["2027-03-05", "03-05 00:00 to 03-06 00:00"],
  ["in the past 3 hours", "03-31 12:30 to 03-31 15:30"],
  ["in the last hour", "03-31 14:30 to 03-31 15:30"],
  ["over the last half hour", "03-31 15:00 to 03-31 15:30"],
  ["at 3", "03-31 15:00"],
  ["for the last 2 days", "03-29 15:30 to 03-31 15:30"],
  ["over the last week", "03-24 14:30 to 03-31 15:30"],
  ["90m", "03-31 14:00 to 03-31 15:30"],
  ["1h 30m", "03-31 14:00 to 03-31 15:30"],
  ["since midnight", "03-31 00:00 to 03-31 15:30"],
  ["since friday", "03-26 00:00 to 03-31 15:30"],
  ["since 6 pm", "03-30 18:00 to 03-31 15:30"],
  ["between 2 and 4 pm yesterday", "03-30 14:00 to 03-30 16:00"],
  ["yesterday from 9 am to noon", "03-30 09:00 to 03-30 12:00"],
  ["from 10 pm to 6 am", "03-30 22:00 to 03-31 06:00"],
  ["from monday to tuesday", "03-29 00:00 to 03-31 00:00"],
  ["an hour ago", "03-31 14:30"],
  ["2 days ago", "03-29 00:00 to 03-30 00:00"],
  ["at 3 this morning", "03-31 03:00"],
  ["at 3 a.m.", "03-31 03:00"],
  ["at 4 in the afternoon", "03-30 16:00"],
  ["at 18:45 yesterday", "03-30 18:45"],
  ["yesterday at noon", "03-30 12:00"],
  ["at 2 last night", "03-31 02:00"],
  ["at 11 last night", "03-30 23:00"],
  ["at midnight last night", "03-31 00:00"],
])("%s is %s", (said, expected) => expect(read(said)).toBe(expected));

test("the day on which the clocks go forward has 23 hours", () => {
  const { fromMs, toMs } = periodOf("on sunday");
  expect(toMs - fromMs).toBe(23 * 3_600_000);
});

test.each([
  ...["at 25:00", "a while back", "the last few hours", "since the delivery", "tomorrow"],
  ...["next week", "in 2 hours", "in an hour", "30 february", "yesterday except the morning", "constructor"],
  ...["before yesterday", "last 0 hours", "from tuesday to monday", "while i was out", ""],
])("%j is not guessed at", (said) => expect(read(said)).toBeUndefined());

test.each([
  ["昨晚", "03-30 20:00 to 03-31 08:00"],
  ["昨天下午", "03-30 12:00 to 03-30 18:00"],
  ["过去3个小时", "03-31 12:30 to 03-31 15:30"],
  ["半小时前", "03-31 15:00"],
  ["周一", "03-29 00:00 to 03-30 00:00"],
  ["今天凌晨3点", "03-31 03:00"],
  ["上周3", "03-24 00:00 to 03-25 00:00"],
])("%s is %s", (said, expected) => expect(read(said)).toBe(expected));
