import { z } from "zod";
import { asksForPower, featuresOf, type Plan } from "../entity.js";
import { numberOrUnknown } from "../payload.js";
import { defineKind, feed, invalid, key, message } from "./keys.js";

const defaultModes = ["auto", "off", "cool", "heat", "dry", "fan_only"];
const modesForOn = ["heat_cool", "heat", "cool"];

export const climateKind = defineKind(
  {
    value_template: key.template,
    current_temperature_topic: key.state,
    current_temperature_template: key.template,
    temperature_command_topic: key.command,
    temperature_command_template: key.template,
    temperature_state_topic: key.state,
    temperature_state_template: key.template,
    mode_command_topic: key.command,
    mode_command_template: key.template,
    mode_state_topic: key.state,
    mode_state_template: key.template,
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
  },
  (config) => {
    const { modes = defaultModes, value_template } = config;
    const isFahrenheit = /f/i.test(config.temperature_unit ?? "");
    const runningModes = modes.filter((mode) => mode !== "off");
    const switchesByMode = config.mode_command_topic && modes.includes("off") && runningModes.length > 0;
    let modeForOn = modesForOn.find((mode) => modes.includes(mode)) ?? runningModes[0];
    return {
      spec: {
        features: featuresOf({
          on: config.power_command_topic || switchesByMode,
          target_temperature: config.temperature_command_topic,
          mode: config.mode_command_topic,
        }),
        fields: {
          ...(config.mode_state_topic && { mode: {} }),
          ...(config.temperature_state_topic && { target_temperature: {} }),
        },
        options: modes,
        unit: isFahrenheit ? "°F" : "°C",
        min: config.min_temp ?? (isFahrenheit ? 44.6 : 7),
        max: config.max_temp ?? (isFahrenheit ? 95 : 35),
        step: config.temp_step,
      },
      feeds: [
        ...feed(
          config.current_temperature_topic,
          config.current_temperature_template ?? value_template,
          (text) => ({
            current_temperature: /^nan$/i.test(text) ? null : numberOrUnknown(text),
          }),
        ),
        ...feed(
          config.temperature_state_topic,
          config.temperature_state_template ?? value_template,
          (text) => ({
            target_temperature: numberOrUnknown(text),
          }),
        ),
        ...feed(config.mode_state_topic, config.mode_state_template ?? value_template, (mode) => {
          if (!modes.includes(mode)) return mode === "None" ? { mode: null, on: null } : {};
          if (mode !== "off") modeForOn = mode;
          return { mode, on: mode !== "off" };
        }),
      ],
      plan(order) {
        const { on, target_temperature } = order.set;
        const plan: Plan = { messages: [], expect: {} };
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
        if (config.mode_state_topic) plan.expect = { on, mode: order.set.mode };
        if (target_temperature !== undefined) {
          plan.messages.push(
            message(
              order,
              config.temperature_command_topic,
              target_temperature,
              config.temperature_command_template,
            ),
          );
          if (config.temperature_state_topic) plan.expect.target_temperature = target_temperature;
        }
        return plan;
      },
    };
  },
);
