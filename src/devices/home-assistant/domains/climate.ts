/** Thermostats, water heaters and humidifiers. */
import type { Value } from "../../device.js";
import { asksForPower, featuresOf, type Order } from "../../translation.js";
import { convert } from "../../units.js";
import {
  type Call,
  type Domain,
  type Entity,
  numberIn,
  powerCall,
  presetChoice,
  supports,
  switchedBy,
  withChoices,
  wordsIn,
} from "./domain.js";

const climateCan = { target: 1, range: 2, fanMode: 8, preset: 16, swing: 32, turnOn: 256 };
const heaterCan = { target: 1, mode: 2, power: 8 };

function shown({ attributes, units }: Entity, attribute: string): number | undefined {
  const own = numberIn(attributes[attribute]);
  return own === undefined ? undefined : inShownUnit(own, units);
}

const inShownUnit = (own: number, units: Entity["units"]) =>
  Number(convert(own, units.own, units.shown)?.toFixed(2));

/** A target as the thermostat will take it, and as it will then read. */
function target({ attributes, units }: Entity, wanted: Value | undefined): { own?: number; shown?: number } {
  if (wanted === undefined) return {};
  const step = numberIn(attributes.target_temp_step) || (units.own === "°F" ? 1 : 0.1);
  const own = Number(
    (Math.round(Number(convert(Number(wanted), units.shown, units.own)) / step) * step).toFixed(2),
  );
  return { own, shown: inShownUnit(own, units) };
}

function targetSpec(entity: Entity) {
  const { attributes, units } = entity;
  const step = numberIn(attributes.target_temp_step);
  return {
    ...{ unit: units.shown, min: shown(entity, "min_temp"), max: shown(entity, "max_temp") },
    step: step && convert(step, units.own, units.shown, { difference: true }),
  };
}

/** The state is the mode. */
const readHeating = (entity: Entity) => ({
  on: entity.state !== "off",
  mode: entity.state,
  target_temperature: shown(entity, "temperature") ?? null,
  current_temperature: shown(entity, "current_temperature") ?? null,
});

/** The mode to ask for, or `true` for whichever the device had. */
function modeFor({ set }: Order, { state }: Entity): Value | undefined {
  if (set.mode !== undefined || set.on === undefined) return set.mode;
  // Home Assistant's own "on" would put one that is cooling to heat.
  return set.on ? (["off", "unknown"].includes(state) ? true : undefined) : "off";
}

const firstRunning = (modes: unknown) => wordsIn(modes).find((mode) => mode !== "off");

export const climate = withChoices(
  {
    spec(entity) {
      const options = wordsIn(entity.attributes.hvac_modes);
      const hasRange = supports(entity, climateCan.range);
      const features = featuresOf({
        on: options.includes("off"),
        mode: options.length > 0,
        target_temperature: supports(entity, climateCan.target),
        target_low: hasRange,
        target_high: hasRange,
      });
      return { ...targetSpec(entity), options, features };
    },
    read: (entity) => ({
      ...readHeating(entity),
      target_low: shown(entity, "target_temp_low") ?? null,
      target_high: shown(entity, "target_temp_high") ?? null,
    }),
    plan(order, entity) {
      const { set, last } = order;
      const calls: Call[] = [];
      const mode = modeFor(order, entity);
      if (mode === true && supports(entity, climateCan.turnOn)) calls.push(["turn_on"]);
      else if (mode)
        calls.push([
          "set_hvac_mode",
          { hvac_mode: mode === true ? firstRunning(entity.attributes.hvac_modes) : mode },
        ]);
      const single = target(entity, set.target_temperature);
      // The two ends of a range are only taken together.
      const ends = "target_low" in set || "target_high" in set ? { ...last, ...set } : {};
      const [low, high] = [target(entity, ends.target_low), target(entity, ends.target_high)];
      if ((single.own ?? low.own ?? high.own) !== undefined)
        calls.push([
          "set_temperature",
          { temperature: single.own, target_temp_low: low.own, target_temp_high: high.own },
        ]);
      return {
        calls,
        expect: { ...set, target_temperature: single.shown, target_low: low.shown, target_high: high.shown },
      };
    },
  },
  [
    presetChoice(climateCan.preset),
    { field: "fan_mode", attribute: "fan_mode", list: "fan_modes", bit: climateCan.fanMode },
    { field: "swing", attribute: "swing_mode", list: "swing_modes", bit: climateCan.swing },
  ],
);

export const waterHeater: Domain = {
  spec(entity) {
    const options = wordsIn(entity.attributes.operation_list);
    const features = featuresOf({
      on: supports(entity, heaterCan.power) || options.includes("off"),
      mode: supports(entity, heaterCan.mode),
      target_temperature: supports(entity, heaterCan.target),
    });
    return { ...targetSpec(entity), options, features };
  },
  read: readHeating,
  plan(order, entity) {
    const calls: Call[] = [];
    const mode = modeFor(order, entity);
    if (mode && !("mode" in order.set) && supports(entity, heaterCan.power))
      calls.push(powerCall(order.set.on));
    else if (mode)
      calls.push([
        "set_operation_mode",
        { operation_mode: mode === true ? firstRunning(entity.attributes.operation_list) : mode },
      ]);
    const { own, shown: target_temperature } = target(entity, order.set.target_temperature);
    if (own !== undefined) calls.push(["set_temperature", { temperature: own }]);
    return { calls, expect: { ...order.set, target_temperature } };
  },
};

export const humidifier = withChoices(
  {
    spec: ({ attributes }) => ({
      features: ["on", "target_humidity"],
      min: numberIn(attributes.min_humidity),
      max: numberIn(attributes.max_humidity),
    }),
    read: (entity) => ({
      ...switchedBy(entity),
      target_humidity: numberIn(entity.attributes.humidity) ?? null,
      current_humidity: numberIn(entity.attributes.current_humidity) ?? null,
    }),
    plan(order) {
      const { set } = order;
      const calls = asksForPower(order) ? [powerCall(set.on)] : [];
      if ("target_humidity" in set)
        calls.push(["set_humidity", { humidity: Math.round(Number(set.target_humidity)) }]);
      return { calls, expect: set };
    },
  },
  [{ field: "mode", attribute: "mode", list: "available_modes", bit: 1 }],
);
