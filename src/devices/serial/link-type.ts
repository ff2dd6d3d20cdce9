import { z } from "zod";
import { minuteMs, secondMs } from "../../core/duration.js";
import { listOf, text } from "../../core/schemas.js";
import { defineLink } from "../link.js";
import { durationBetween, lineShape, wirePath } from "./settings.js";

const options = z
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
const wiring = z.strictObject({ id: text(64).optional() });

export type SerialOptions = z.output<typeof options>;
export type SerialWiring = z.output<typeof wiring>;

export const serialLink = defineLink<SerialOptions, SerialWiring>({
  type: "serial",
  options,
  wiring,
  discovers: () => true,
  checkDevice({ spec }, { protocol }) {
    if (protocol === "bridle" || spec.kind === "sensor" || spec.kind === "binary_sensor") return [];
    return [`A plain serial link only reads. To drive a ${spec.kind}, use the Bridle library in the sketch.`];
  },
  async create(given, devices, host) {
    if (given.protocol === "plain")
      return new (await import("./plain-link.js")).PlainLink(given, devices, host);
    return new (await import("./bridge-link.js")).BridgeLink(given, devices, host);
  },
});
