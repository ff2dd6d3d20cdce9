/** What holds a target: climates, water heaters and humidifiers. */
import { z } from "zod";
import { asksForPower, featuresOf } from "../../translation.js";
import type { Plan } from "../entity.js";
import { type Config, defineKind, feed, int, invalid, key, message, powerSwitch, wordAmong } from "./keys.js";
import { aNumber, oneOf, type Setting, settingKeys, topicsOf, withSettings } from "./settings.js";

/** What a bare "on" picks, until the device has been seen in a mode. */
const modesForOn = ["heat_cool", "heat", "cool"];

const heaterKeys = {
  value_template: key.template,
  current_temperature_topic: key.state,
  current_temperature_template: key.template,
  ...settingKeys("temperature", "state_template"),
  ...settingKeys("mode", "state_template"),
  modes: key.words,
  power_command_topic: key.command,
  power_command_template: key.template,
  payload_on: key.word,
  payload_off: key.word,
  min_temp: key.number,
  max_temp: key.number,
  temp_step: key.positive,
  temperature_unit: z
    .string()
    .regex(/^°?[CF]$/i, "expected C or F")
    .optional(),
};

function heater(config: Config<typeof heaterKeys>, defaultModes: string[], more: Setting[] = []) {
  const { modes = defaultModes, value_template, min_temp, max_temp } = config;
  // With no unit Home Assistant uses the house's. No heater is set above the boiling point.
  const isFahrenheit = config.temperature_unit ? /f/i.test(config.temperature_unit) : Number(max_temp) > 100;
  const runningModes = modes.filter((mode) => mode !== "off");
  const switchesByMode = config.mode_command_topic && modes.includes("off") && runningModes.length > 0;
  let modeForOn = modesForOn.find((mode) => modes.includes(mode)) ?? runningModes[0];
  return withSettings(
    {
      spec: {
        features: featuresOf({
          on: config.power_command_topic || switchesByMode,
          mode: config.mode_command_topic,
        }),
        fields: config.mode_state_topic ? { mode: {} } : {},
        options: modes,
        unit: isFahrenheit ? "°F" : "°C",
        min: min_temp,
        max: max_temp,
        step: config.temp_step,
      },
      feeds: feed(config.mode_state_topic, config.mode_state_template ?? value_template, (text) => {
        const mode = wordAmong(text, modes);
        if (mode && mode !== "off") modeForOn = mode;
        return { mode, on: typeof mode === "string" ? mode !== "off" : mode };
      }),
      plan(order) {
        const { on } = order.set;
        const plan: Plan = {
          messages: [],
          expect: config.mode_state_topic ? { on, mode: order.set.mode } : {},
        };
        let { mode } = order.set;
        if (asksForPower(order) && config.power_command_topic) {
          const word = on ? (config.payload_on ?? "ON") : (config.payload_off ?? "OFF");
          plan.messages.push(message(order, config.power_command_topic, word, config.power_command_template));
        } else if (asksForPower(order)) {
          if (!switchesByMode) invalid("It has no command to switch it on or off.");
          mode ??= on ? modeForOn : "off";
        }
        if (mode !== undefined) {
          plan.messages.push(message(order, config.mode_command_topic, mode, config.mode_command_template));
        }
        return plan;
      },
    },
    [
      {
        field: "current_temperature",
        state: config.current_temperature_topic,
        stateTemplate: config.current_temperature_template ?? value_template,
        ...aNumber,
      },
      { field: "target_temperature", ...topicsOf(config, "temperature", value_template), ...aNumber },
      ...more,
    ],
  );
}

export const climateKind = defineKind(
  {
    ...heaterKeys,
    ...settingKeys("temperature_low", "state_template"),
    ...settingKeys("temperature_high", "state_template"),
    ...settingKeys("preset_mode", "value_template"),
    ...settingKeys("fan_mode", "state_template"),
    ...settingKeys("swing_mode", "state_template"),
    preset_modes: key.words,
    fan_modes: key.words,
    swing_modes: key.words,
  },
  (config) => {
    const {
      preset_modes = [],
      fan_modes = ["auto", "low", "medium", "high"],
      swing_modes = ["on", "off"],
    } = config;
    const topics = (prefix: string) => topicsOf(config, prefix, config.value_template);
    const behaviour = heater(
      config,
      ["auto", "off", "cool", "heat", "dry", "fan_only"],
      [
        { field: "target_low", ...topics("temperature_low"), ...aNumber },
        { field: "target_high", ...topics("temperature_high"), ...aNumber },
        { field: "preset", ...topics("preset_mode"), ...oneOf([...new Set([...preset_modes, "none"])]) },
        { field: "fan_mode", ...topics("fan_mode"), ...oneOf(fan_modes) },
        { field: "swing", ...topics("swing_mode"), ...oneOf(swing_modes) },
      ],
    );
    behaviour.spec.min ??= behaviour.spec.unit === "°F" ? 44.6 : 7;
    return behaviour;
  },
);

export const waterHeaterKind = defineKind(heaterKeys, (config) =>
  heater(config, ["off", "eco", "electric", "gas", "heat_pump", "high_demand", "performance"]),
);

export const humidifierKind = defineKind(
  {
    command_topic: key.command,
    command_template: key.template,
    state_topic: key.state,
    state_value_template: key.template,
    payload_on: key.word,
    payload_off: key.word,
    current_humidity_topic: key.state,
    current_humidity_template: key.template,
    ...settingKeys("target_humidity", "state_template"),
    ...settingKeys("mode", "state_template"),
    modes: key.words,
    min_humidity: key.number,
    max_humidity: key.number,
  },
  (config) =>
    withSettings(
      {
        ...powerSwitch(config, config.state_value_template),
        spec: { features: ["on"], min: config.min_humidity, max: config.max_humidity },
      },
      [
        {
          field: "current_humidity",
          state: config.current_humidity_topic,
          stateTemplate: config.current_humidity_template,
          ...aNumber,
        },
        {
          field: "target_humidity",
          ...topicsOf(config, "target_humidity"),
          ...aNumber,
          write: (value) => (Number.isInteger(value) ? int(Number(value)) : value),
        },
        { field: "mode", ...topicsOf(config, "mode"), ...oneOf(config.modes ?? []) },
      ],
    ),
);
