import { z } from "zod";
import { minuteMs, secondMs } from "../../core/duration.js";
import { listOf, text } from "../../core/schemas.js";
import { durationBetween, lineShape, wirePath } from "./settings.js";

export const options = z
  .strictObject({
    path: wirePath(),
    protocol: z.enum(["bridle", "plain"]).default("bridle"),
    ...lineShape(115_200),
    prefix: text(40)
      .pipe(z.string().regex(/^[\p{L}\p{N}_][\p{L}\p{N}_.-]*$/u, "expected letters, digits, _, . and -"))
      .default(""),
    board: text(20).optional(),
    timeout: durationBetween(10, 5 * secondMs, "10ms to 5s").default(500),
    safe_after: durationBetween(secondMs, 10 * minuteMs, "1s to 10m").default(10 * secondMs),
    columns: listOf(text(64)).optional(),
  })
  .refine(({ protocol, columns }) => protocol === "plain" || !columns, {
    path: ["columns"],
    message: "columns needs protocol: plain",
  })
  .refine(({ protocol, board }) => protocol === "bridle" || !board, {
    path: ["board"],
    message: "a plain sketch does not say its name, so board cannot be checked",
  });

/** `id` is what the sketch calls the device, if that is not its key in the config. */
export const wiring = z.strictObject({ id: text(64).optional() });

export type SerialOptions = z.output<typeof options>;
export type SerialWiring = z.output<typeof wiring>;
