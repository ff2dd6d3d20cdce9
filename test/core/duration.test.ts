import { expect, test } from "vitest";
import { formatDuration, parseDurationMs } from "../../src/core/duration.js";

test.each([
  ["10m", 600_000],
  ["10 min", 600_000],
  [" 10 Minutes ", 600_000],
  ["1h30m", 5_400_000],
  ["1 hour, 30 mins", 5_400_000],
  ["0.5s", 500],
  ["250ms", 250],
  ["10", undefined],
  ["-5m", undefined],
  ["1,5h", undefined],
  ["5 months", undefined],
  ["", undefined],
])("%j is %s ms", (text, ms) => {
  expect(parseDurationMs(text)).toBe(ms);
});

test("a duration is said in words", () => {
  expect([1_000, 250, 90_000, 3_599_900].map(formatDuration)).toEqual([
    "1 second",
    "0.25 seconds",
    "1 minute 30 seconds",
    "1 hour",
  ]);
});
