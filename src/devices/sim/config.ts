import { z } from "zod";
import { listOf, numeric, text } from "../../core/schemas.js";
import { valueSchema } from "../spec.js";

export const wiring = z.strictObject({
  state: z.record(z.string(), valueSchema).default({}),
  /** How a sensor's value moves: always, or `while` another simulated device is on. */
  drift: listOf(z.strictObject({ per_minute: numeric(z.number()), while: text().optional() })).default([]),
});

export type SimWiring = z.output<typeof wiring>;
