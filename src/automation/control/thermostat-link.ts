import { z } from "zod";
import { minuteMs } from "../../core/duration.js";
import { BridleError } from "../../core/errors.js";
import { describeProblems } from "../../core/problems.js";
import { numeric, text } from "../../core/schemas.js";
import { defineLink } from "../../devices/link.js";
import type { Configured } from "../automation.js";
import { checkKeep } from "../check.js";
import { readDefinition } from "../definition.js";
import { type Keep, tuningShape } from "./keep.js";

const wiring = z.strictObject({
  ...tuningShape,
  heat: text().optional(),
  cool: text().optional(),
  method: z.enum(["deadband", "pid"]).default("deadband"),
  /** Until someone sets another. */
  target: numeric(z.number()).optional(),
});

export type ThermostatWiring = z.output<typeof wiring>;

export const thermostatIdOf = (dial: string) => `${dial}.thermostat`;
export const dialOf = (automationId: string) => /^(.+)\.thermostat$/.exec(automationId)?.[1];

function keepOf(
  dial: string,
  { heat, cool, deadband = 0.5, rest = 5 * minuteMs, ...shared }: ThermostatWiring,
): Keep {
  return { ...shared, target: dial, raise: heat, lower: cool, deadband, rest };
}

/** A thermostat is a controller whose target is a dial. */
export function automationFor(dial: string, name: string, wiring: ThermostatWiring): Configured[string] {
  const keep = keepOf(dial, wiring);
  const { sensor, target, raise, lower, method } = keep;
  const source = JSON.parse(JSON.stringify({ name, keep: { sensor, target, raise, lower, method } }));
  const read = readDefinition(source);
  if (!read.ok) throw new BridleError("bad_config", describeProblems(read.problems));
  return { dial, source, definition: { ...read.value, keep } };
}

/** Its devices exist only in Bridle. A command changes what they show, and a controller acts on that. */
export const thermostatLink = defineLink({
  type: "thermostat",
  options: z.strictObject({}),
  wiring,
  checkDevice: ({ spec, wiring: { heat, cool, method, gains, cycle } }) =>
    [
      spec.kind !== "climate" && "a thermostat's kind is climate",
      !heat && !cool && "give heat, cool or both",
      heat && heat === cool && "heat and cool must be two devices",
      (gains || cycle) && method !== "pid" && "gains and cycle need method: pid",
    ].filter((problem) => typeof problem === "string"),
  checkNames(id, given, site) {
    const keys: Record<PropertyKey, string> = { raise: "heat", lower: "cool" };
    return checkKeep(keepOf(id, given), site).map(({ path: [, key = ""], message }) => ({
      path: [keys[key] ?? "sensor"],
      message,
    }));
  },
  create: (_options, devices, host) => ({
    start() {
      host.setConnected(true);
      for (const { id, spec } of devices) {
        // Setting a target also switches the thermostat on.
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
