/** Scalars as people write them in YAML, in `${VAR}` and in JSON. Every config schema builds on these. */
import { z } from "zod";
import { dayMs, parseDurationMs } from "./duration.js";

export function parseFlag(text: string): boolean | undefined {
  if (/^(true|yes|on)$/i.test(text.trim())) return true;
  return /^(false|no|off)$/i.test(text.trim()) ? false : undefined;
}

export function parseDecimal(text: string): number | undefined {
  return /^[-+]?(\d+(\.\d*)?|\.\d+)$/.test(text.trim()) ? Number(text) : undefined;
}

export const flag = z.preprocess(
  (input) => (typeof input === "string" ? (parseFlag(input) ?? input) : input),
  z.boolean({ error: "expected true or false" }),
);

/** Wraps a number schema so that `"8787"` reads as 8787. */
export function numeric<T extends z.ZodType<number>>(schema: T) {
  return z.preprocess(
    (input) => (typeof input === "string" ? (parseDecimal(input) ?? input) : input),
    schema,
  );
}

/** Text that YAML may have read as a number, such as the name `101`. */
export function text(lengthMax = 200) {
  return z.preprocess(
    (input) => (typeof input === "number" ? String(input) : input),
    z.string().trim().min(1).max(lengthMax),
  );
}

/** One item stands for a list of one. */
export function listOf<T extends z.ZodType>(item: T) {
  return z.preprocess((input) => (Array.isArray(input) ? input : [input]), z.array(item));
}

const durationHint = "expected a duration with a unit, such as 30s, 10 min or 1h 30m";
/** Far enough for "keep it for good", and near enough that any time plus it is still a date. */
const durationMaxMs = 36_500 * dayMs;

/** Gives milliseconds, more than zero. */
export const duration = z.string({ error: durationHint }).transform((input, context) => {
  const durationMs = parseDurationMs(input);
  if (durationMs && durationMs <= durationMaxMs) return durationMs;
  const bound = durationMs ? "of at most 36,500 days" : "longer than zero";
  const message = durationMs === undefined ? durationHint : `expected a duration ${bound}`;
  context.issues.push({ code: "custom", message, input });
  return z.NEVER;
});

export const identifier = z
  .string()
  .regex(/^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,127}$/u, "expected a name of letters, digits, _, . and -");
