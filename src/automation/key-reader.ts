import type { z } from "zod";
import { type Checked, check } from "../core/problems.js";

const textsKeptMax = 200;

/**
 * Checks objects as `check` does, at a fraction of the cost when there are thousands: a definition gives few of
 * its many keys, and most of their texts have been seen before. Any fault is left to the schema to put in words.
 */
export function keyReader<Schema extends z.ZodObject>(schema: Schema) {
  type Read = z.output<Schema>;
  const fields = new Map<string, { field: z.ZodType; seen: Map<unknown, unknown> }>();
  const defaults: Record<string, unknown> = {};
  const required: string[] = [];
  for (const [key, field] of Object.entries<z.ZodType>(schema.shape)) {
    fields.set(key, { field, seen: new Map() });
    const absent = field.safeParse(undefined);
    if (!absent.success) required.push(key);
    else if (absent.data !== undefined) defaults[key] = absent.data;
  }
  const quickly = (input: Record<string, unknown>): Read | undefined => {
    const read = { ...defaults };
    for (const key in input) {
      const given = input[key];
      const { field, seen } = fields.get(key) ?? {};
      const value = seen?.get(given) ?? field?.safeParse(given).data;
      if (value === undefined) return undefined;
      if (seen && typeof given !== "object" && seen.size < textsKeptMax) seen.set(given, value);
      read[key] = value;
    }
    return required.every((key) => key in read) ? (read as Read) : undefined;
  };
  return (input: unknown): Checked<Read> => {
    const value = input?.constructor === Object ? quickly(input as Record<string, unknown>) : undefined;
    return value ? { ok: true, value } : (check(schema, input) as Checked<Read>);
  };
}
