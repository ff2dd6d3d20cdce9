/** A controller as it is written: the `keep` of an automation, or a device's `thermostat`. */
import { z } from "zod";
import { secondMs } from "../../core/duration.js";
import { duration, numeric, text } from "../../core/schemas.js";

const number = numeric(z.number());
const pair = (hint: string) =>
  z.tuple([number, number], { error: hint }).refine(([one, other]) => one !== other, hint);

/** The keys that a thermostat has too. */
export const tuningShape = {
  /** A device id, or `device.field`. */
  sensor: text(),
  deadband: numeric(z.number().positive()).optional(),
  /** How long the output that lowers rests between runs, and after a start of Bridle. */
  rest: duration.optional(),
  /** The least and the most that a position, a speed or a number is set to. */
  output: pair("expected the least and the most, such as [20, 80]").optional(),
  cycle: duration.refine((cycleMs) => cycleMs >= 2 * secondMs, "expected at least 2s").optional(),
  /** `p` is percent of full output for each unit of error. */
  gains: z
    .strictObject({ p: numeric(z.number().positive()), i: duration.optional(), d: duration.optional() })
    .optional(),
};

const fields = z.strictObject({
  ...tuningShape,
  /** Or the id of a device whose level is the target. */
  target: z.union([number, text()], { error: "expected a number or a device id" }).optional(),
  above: number.optional(),
  below: number.optional(),
  across: pair("expected two readings, such as [20, 30]").optional(),
  unit: text(20).optional(),
  raise: text().optional(),
  lower: text().optional(),
  method: z.enum(["deadband", "pid", "proportional"]).default("deadband"),
});

export type Keep = z.output<typeof fields>;

function clashesIn({ target, above, below, across, raise, lower, method, gains, cycle }: Keep) {
  const hasMark = above !== undefined || below !== undefined;
  const aims = [target !== undefined, hasMark, across].filter(Boolean).length;
  return {
    target: aims !== 1 && "give one of target, above or below (or both), and across",
    across: (method === "proportional") !== Boolean(across) && "across and method: proportional go together",
    below: Number(below) <= Number(above) && "it must be more than above",
    raise:
      !raise && !lower
        ? "give raise, lower or both"
        : raise && hasMark && above === undefined && "it needs above or a target",
    lower:
      raise && lower && (raise === lower || across)
        ? `give ${across ? "one device with across" : "two different devices"}`
        : lower && hasMark && below === undefined && "it needs below or a target",
    gains: gains && method !== "pid" && "it needs method: pid",
    cycle: cycle && method === "deadband" && "it needs method: pid or proportional",
  };
}

export const keepSchema = fields.superRefine((keep, context) => {
  for (const [key, message] of Object.entries(clashesIn(keep)))
    if (message) context.addIssue({ code: "custom", message, path: [key], input: {} });
});

export function outputsOf({ raise, lower }: Partial<Keep> = {}): string[] {
  return [raise, lower].filter((id) => id !== undefined);
}
