import type { z } from "zod";
import { type Checked, check } from "../core/problems.js";
import { parseDecimal, parseFlag } from "../core/schemas.js";

/** Checks arguments, forgiving what small models get wrong: `"20"` for 20, `"yes"` for true, 7 for `"7"`. */
export function checkArguments<T>(schema: z.ZodType<T>, input: unknown): Checked<T> {
  const first = schema.safeParse(input, { reportInput: true });
  if (first.success) return { ok: true, value: first.data };
  const mended = structuredClone(input);
  for (const issue of first.error.issues) {
    const value = issue.code === "invalid_type" ? convert(issue.input, issue.expected) : undefined;
    const key = issue.path.at(-1);
    const parent = issue.path.slice(0, -1).reduce<unknown>((node, step) => Object(node)[step], mended);
    if (value !== undefined && key !== undefined) Reflect.set(Object(parent), key, value);
  }
  return check(schema, mended);
}

function convert(value: unknown, expected: string): unknown {
  if (expected === "string") return typeof value === "number" ? String(value) : undefined;
  if (typeof value !== "string") return undefined;
  if (expected === "boolean") return parseFlag(value);
  return expected === "number" ? parseDecimal(value) : undefined;
}
