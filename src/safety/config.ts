import { z } from "zod";
import { rights } from "../core/caller.js";
import { minuteMs, secondMs } from "../core/duration.js";
import { duration, identifier, listOf, text } from "../core/schemas.js";
import { conditionSchema } from "../devices/spec.js";

export const safetyShape = {
  roles: z
    .record(identifier, z.strictObject({ can: listOf(z.enum(rights)), devices: listOf(text()).optional() }))
    .default({}),
  approvals: z
    .strictObject({
      expire_after: duration.default(5 * minuteMs),
      pin: text()
        .pipe(z.string().regex(/^\d{4,12}$/, 'expected 4 to 12 digits, in quotes: "0472"'))
        .optional(),
    })
    .prefault({}),
  commands: z.strictObject({ confirm_within: duration.default(3 * secondMs) }).prefault({}),
  stop: z.strictObject({ when: conditionSchema.optional() }).prefault({}),
};

export type SafetyConfig = z.output<z.ZodObject<typeof safetyShape>>;
