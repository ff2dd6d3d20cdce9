import { z } from "zod";
import { minuteMs } from "../../core/duration.js";
import { duration, numeric, text } from "../../core/schemas.js";
import { defineLink } from "../../devices/link.js";

const wiring = z.strictObject({
  /** A device id, or `device.field`. */
  sensor: text(),
  heat: text().optional(),
  cool: text().optional(),
  /** How far the reading may stray from the target before an output starts. */
  deadband: numeric(z.number().positive()).default(0.5),
  /** How long `cool` rests between runs, and after a start of Bridle. */
  rest: duration.default(5 * minuteMs),
  /** Until someone sets another. */
  target: numeric(z.number()).optional(),
});

export type ThermostatWiring = z.output<typeof wiring>;

/** Its devices exist only in Bridle. A command changes what they show, and `Thermostat` acts on that. */
export const thermostatLink = defineLink({
  type: "thermostat",
  options: z.strictObject({}),
  wiring,
  checkDevice: ({ spec, wiring: { heat, cool } }) =>
    [
      spec.kind !== "climate" && "a thermostat's kind is climate",
      !heat && !cool && "give heat, cool or both",
      heat && heat === cool && "heat and cool must be two devices",
    ].filter((problem) => typeof problem === "string"),
  create: (_options, devices, host) => ({
    start() {
      host.setConnected(true);
      for (const { id, spec } of devices) {
        // Whoever gives a target wants it held.
        host.announce(id, { kind: spec.kind, fields: { target_temperature: { starts: true } } });
        host.setPresence(id, "alive");
      }
    },
    stop() {},
    async send({ device, set }) {
      host.report(device.id, set);
      return { kind: "acknowledged" };
    },
  }),
});
