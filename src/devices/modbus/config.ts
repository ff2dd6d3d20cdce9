import { z } from "zod";
import { dayMs, secondMs } from "../../core/duration.js";
import { durationBetween, lineShape, wholeNumber, wirePath } from "../serial/settings.js";
import { isTcp } from "../serial/wire.js";

export const options = z
  .strictObject({
    path: wirePath(502),
    /** `rtu` with a tcp:// path is for a gateway that passes bytes through. */
    framing: z.enum(["rtu", "tcp"]).optional(),
    ...lineShape(9_600),
    unit: wholeNumber(0, 255).default(1),
    poll: durationBetween(50, dayMs, "50ms to 1d").default(2 * secondMs),
    timeout: durationBetween(10, 3 * secondMs, "10ms to 3s").default(secondMs),
  })
  .refine(({ path, framing }) => framing !== "tcp" || isTcp(path), {
    path: ["framing"],
    message: "framing: tcp needs a tcp:// path",
  });

export type ModbusOptions = z.output<typeof options>;
