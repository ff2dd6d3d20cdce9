import { z } from "zod";
import { dayMs, secondMs } from "../../core/duration.js";
import { defineLink } from "../link.js";
import { durationBetween, lineShape, wholeNumber, wirePath } from "../serial/settings.js";
import { type ModbusWiring, problemsWith, wiringSchema } from "./point.js";

const options = z
  .strictObject({
    path: wirePath(502),
    /** `rtu` with a tcp:// path is for a gateway that passes bytes through. */
    framing: z.enum(["rtu", "tcp"]).optional(),
    ...lineShape(9_600),
    unit: wholeNumber(0, 255).default(1),
    poll: durationBetween(50, dayMs, "50ms to 1d").default(2 * secondMs),
    timeout: durationBetween(10, 3 * secondMs, "10ms to 3s").default(secondMs),
  })
  .refine(({ path, framing }) => framing !== "tcp" || path.startsWith("tcp://"), {
    path: ["framing"],
    message: "framing: tcp needs a tcp:// path",
  });

export type ModbusOptions = z.output<typeof options>;

export const modbusLink = defineLink<ModbusOptions, ModbusWiring>({
  type: "modbus",
  options,
  wiring: wiringSchema,
  checkDevice(device, { path, framing, unit }) {
    const isRtu = framing === "rtu" || !path.startsWith("tcp://");
    const isBroadcast = isRtu && (device.wiring.unit ?? unit) === 0;
    return [
      ...problemsWith(device),
      ...(isBroadcast ? ["On RTU, unit 0 is every unit at once. Give its own number."] : []),
    ];
  },
  create: async (given, devices, host) =>
    new (await import("./modbus-link.js")).ModbusLink(given, devices, host),
});
