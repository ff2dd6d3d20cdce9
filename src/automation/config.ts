import { z } from "zod";
import { identifier } from "../core/schemas.js";
import { readDefinition, type Source } from "./definition.js";

export const oneTimeKeys = ["after", "now", "once", "ends_after"] as const;

const entry = z.unknown().transform((source, context) => {
  const read = readDefinition(source);
  const oneTime = read.ok && oneTimeKeys.find((key) => read.value[key]);
  if (oneTime) {
    const message = "it would come back at every start; use date or boot, or set it up by voice or over HTTP";
    context.issues.push({ code: "custom", message, path: [oneTime], input: {} });
  }
  if (read.ok) return { source: source as Source, definition: read.value };
  for (const { path, message } of read.problems)
    context.issues.push({ code: "custom", message, path, input: {} });
  return z.NEVER;
});

export const automationsSchema = z
  .record(identifier, entry)
  .refine((entries) => Object.keys(entries).length <= 5_000, "expected at most 5,000 automations")
  .default({});
