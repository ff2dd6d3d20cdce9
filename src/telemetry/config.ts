import { z } from "zod";
import { dayMs } from "../core/duration.js";
import { duration, flag, listOf, numeric, text } from "../core/schemas.js";

const sizeHint = "expected a size with a unit, such as 64 kB, 500 MB or 2 GB";

/** Gives bytes. */
export const size = z.string({ error: sizeHint }).transform((input, context) => {
  const [, amount, prefix = "", binary] = /^(\d+(?:\.\d+)?)\s*(?:([kmg])(i)?b?|b)$/i.exec(input.trim()) ?? [];
  const power = prefix ? "kmg".indexOf(prefix.toLowerCase()) + 1 : 0;
  if (amount) return Math.round(Number(amount) * (binary ? 1_024 : 1_000) ** power);
  context.issues.push({ code: "custom", message: sizeHint, input });
  return z.NEVER;
});

export const historySchema = z.preprocess(
  (input) => (input instanceof Object ? input : { enabled: input ?? undefined }),
  z.strictObject({
    enabled: flag.default(true),
    keep_raw: duration.default(7 * dayMs),
    max_size: size.pipe(z.number().min(1e6, "expected at least 1 MB")).default(500e6),
    /** By `device` or `device.field`: the smallest change worth storing. */
    deadband: z.record(text(), numeric(z.number().min(0))).default({}),
    exclude: listOf(text()).default([]),
  }),
);

export type HistoryConfig = z.output<typeof historySchema>;
