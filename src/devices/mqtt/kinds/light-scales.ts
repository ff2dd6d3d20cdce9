/** What the three schemas of a light share: the device's own scales for brightness and colour temperature. */
import type { DeviceSpec } from "../../spec.js";
import { featuresOf } from "../../translation.js";
import { finiteNumber } from "../payload.js";
import { type Py, roundHalfEven } from "../template/values.js";
import { type Config, key } from "./keys.js";

export const sharedLightKeys = {
  command_topic: key.command,
  state_topic: key.state,
  brightness_scale: key.positive,
  color_temp_kelvin: key.flag,
  min_mireds: key.number,
  max_mireds: key.number,
  min_kelvin: key.number,
  max_kelvin: key.number,
};

/** Mireds to kelvin, and back. */
const reciprocal = (value: number) => Math.floor(1e6 / value);

export function lightScales(config: Config<typeof sharedLightKeys>) {
  const { brightness_scale = 255, min_mireds, max_mireds } = config;
  const convert = config.color_temp_kelvin ? Math.round : reciprocal;
  const range = {
    min: max_mireds ? reciprocal(max_mireds) : (config.min_kelvin ?? 2_000),
    max: min_mireds ? reciprocal(min_mireds) : (config.max_kelvin ?? 6_535),
  };
  return {
    /** By way of 0 to 255, as Home Assistant goes, and never down to zero. */
    toLevel: (percent: number) =>
      Math.max(roundHalfEven((roundHalfEven((percent * 255) / 100) / 255) * brightness_scale), 1),
    /** A lamp that is off may report zero, which says nothing about how it will come on. */
    toPercent(level: Py) {
      const value = finiteNumber(level) ?? 0;
      return value > 0 ? Math.min(Math.max(Math.round((value * 100) / brightness_scale), 1), 100) : undefined;
    },
    toWarmth: convert,
    toKelvin(warmth: Py) {
      const value = finiteNumber(warmth) ?? 0;
      return value > 0 ? convert(value) : undefined;
    },
    spec: (has: { brightness: unknown; color: unknown; color_temp: unknown }): DeviceSpec => ({
      features: featuresOf({ on: true, ...has }),
      fields: has.color_temp ? { color_temp: range } : undefined,
    }),
  };
}
