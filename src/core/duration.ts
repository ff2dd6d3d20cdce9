export const secondMs = 1_000;
export const minuteMs = 60 * secondMs;
export const hourMs = 60 * minuteMs;
export const dayMs = 24 * hourMs;

const spellings: [RegExp, number][] = [
  [/^(ms|msecs?|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, secondMs],
  [/^(m|mins?|minutes?)$/, minuteMs],
  [/^(h|hrs?|hours?)$/, hourMs],
  [/^(d|days?)$/, dayMs],
  [/^(w|weeks?)$/, 7 * dayMs],
];

/** Reads `10m`, `10 min` and `1h 30m`. A bare number has no unit, so it is not a duration. */
export function parseDurationMs(text: string): number | undefined {
  const parts = text
    .trim()
    .toLowerCase()
    .split(/(?<=[a-z])[\s,]*(?=\d)/);
  let totalMs = 0;
  for (const part of parts) {
    const [, amount, unit = ""] = /^(\d+(?:\.\d+)?|\.\d+)\s*([a-z]+)$/.exec(part) ?? [];
    const unitMs = spellings.find(([pattern]) => pattern.test(unit))?.[1];
    if (unitMs === undefined) return undefined;
    totalMs += Number(amount) * unitMs;
  }
  return Math.round(totalMs);
}

const spokenUnits = [
  ["day", dayMs],
  ["hour", hourMs],
  ["minute", minuteMs],
  ["second", secondMs],
] as const;

/** In words, to the second: `1 minute 30 seconds`. */
export function formatDuration(durationMs: number): string {
  if (durationMs < 10 * secondMs) {
    const seconds = Number((durationMs / secondMs).toFixed(durationMs < secondMs ? 3 : 1));
    return `${seconds} second${seconds === 1 ? "" : "s"}`;
  }
  let restMs = Math.round(durationMs / secondMs) * secondMs;
  const parts: string[] = [];
  for (const [unit, unitMs] of spokenUnits) {
    const count = Math.floor(restMs / unitMs);
    restMs -= count * unitMs;
    if (count > 0) parts.push(`${count} ${unit}${count === 1 ? "" : "s"}`);
  }
  return parts.join(" ");
}
