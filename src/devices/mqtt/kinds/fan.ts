import { fanSteps } from "../../fan-steps.js";
import { asksForPower, featuresOf } from "../../translation.js";
import type { Plan } from "../entity.js";
import { numberOrUnknown } from "../payload.js";
import { templateOf } from "../template/template.js";
import { defineKind, feed, int, invalid, key, message, onOff } from "./keys.js";
import { oneOf, settingKeys, topicsOf, withSettings } from "./settings.js";

export const fanKind = defineKind(
  {
    command_topic: key.command,
    command_template: key.template,
    state_topic: key.state,
    state_value_template: key.template,
    value_template: key.template,
    payload_on: key.word,
    payload_off: key.word,
    percentage_command_topic: key.command,
    percentage_command_template: key.template,
    percentage_state_topic: key.state,
    percentage_value_template: key.template,
    payload_reset_percentage: key.word,
    speed_range_min: key.positive,
    speed_range_max: key.positive,
    ...settingKeys("preset_mode", "value_template"),
    preset_modes: key.words,
    ...settingKeys("oscillation", "value_template"),
    payload_oscillation_on: key.word,
    payload_oscillation_off: key.word,
  },
  (config) => {
    const { payload_on = "ON", payload_off = "OFF", speed_range_min = 1, speed_range_max = 100 } = config;
    if (!config.command_topic) invalid("It needs a command_topic, such as fan/set.");
    if (speed_range_min > speed_range_max) invalid("Its speed_range_min is above its speed_range_max.");
    const stopped = speed_range_min - 1;
    const { percentage_command_topic: speedTopic, percentage_command_template: speedTemplate } = config;
    const { toStep, toPercent, traits } = fanSteps(speed_range_max - stopped, (step) => {
      const sent = speedTemplate && templateOf(speedTemplate).render({ value: int(step + stopped) });
      return typeof sent === "string" ? sent : undefined;
    });
    const {
      payload_oscillation_on: swings = "oscillate_on",
      payload_oscillation_off: holds = "oscillate_off",
    } = config;
    return withSettings(
      {
        spec: {
          features: featuresOf({ on: true, speed: speedTopic }),
          fields: speedTopic ? { speed: traits } : {},
        },
        feeds: [
          ...feed(config.state_topic, config.state_value_template ?? config.value_template, (text) => ({
            on: onOff(text, payload_on, payload_off),
          })),
          ...feed(config.percentage_state_topic, config.percentage_value_template, (text) => {
            const step = numberOrUnknown(text, config.payload_reset_percentage);
            if (typeof step !== "number") return { speed: step };
            return step >= stopped && step <= speed_range_max
              ? { speed: toPercent(step - stopped) }
              : { speed: null };
          }),
        ],
        plan(order) {
          const { on, speed } = order.set;
          const plan: Plan = { messages: [], expect: {} };
          const sendsPower = asksForPower(order) || order.protective;
          if (sendsPower) {
            const word = on ? payload_on : payload_off;
            plan.messages.push(message(order, config.command_topic, word, config.command_template));
          }
          // Whether a speed alone starts or stops a fan is up to its firmware, so it has to say so.
          if (config.state_topic && (sendsPower || order.last.on === !on)) plan.expect.on = on;
          if (typeof speed === "number" && (on || !sendsPower)) {
            const step = toStep(speed);
            plan.messages.push(message(order, speedTopic, int(step + stopped), speedTemplate));
            if (config.percentage_state_topic) plan.expect.speed = toPercent(step);
          }
          return plan;
        },
      },
      [
        { field: "preset", ...topicsOf(config, "preset_mode"), ...oneOf(config.preset_modes ?? []) },
        {
          field: "oscillating",
          ...topicsOf(config, "oscillation"),
          read: (text) => onOff(text, swings, holds),
          write: (value) => (value ? swings : holds),
        },
      ],
    );
  },
);
