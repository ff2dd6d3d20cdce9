/** The kinds with one field. */
import { z } from "zod";
import { kindTraits } from "../../kinds.js";
import { featuresOf } from "../../translation.js";
import type { Behaviour } from "../entity.js";
import { finiteNumber, numberOrUnknown, type Payload } from "../payload.js";
import {
  type Config,
  commanding,
  defineKind,
  feed,
  int,
  invalid,
  key,
  message,
  needs,
  onOff,
  powerSwitch,
  reading,
  wordAmong,
} from "./keys.js";

const powerWords = { payload_on: key.word, payload_off: key.word };
const unit = {
  unit_of_measurement: z
    .string()
    .trim()
    .regex(/^\P{Cc}{0,40}$/u, "expected a short unit, such as %")
    .optional(),
};
const sensorTextLengthMax = 255;
const pythonDate = /^\d{4}-\d\d-\d\d \d\d:\d\d:[\d.]+[+-]\d\d:\d\d$/;

const secondsToMs = (seconds?: number) => (seconds && seconds > 0 ? seconds * 1_000 : undefined);

export const switchKind = defineKind(
  { ...reading, ...commanding, ...powerWords, state_on: key.word, state_off: key.word },
  (config) => ({ spec: {}, ...powerSwitch(config, config.value_template) }),
);

export const binarySensorKind = defineKind(
  { ...reading, ...powerWords, off_delay: key.number, expire_after: key.number },
  (config) => {
    needs(config.state_topic, "state_topic", "door/state");
    return {
      spec: { stale_after: secondsToMs(config.expire_after) },
      offDelayMs: secondsToMs(config.off_delay),
      feeds: feed(config.state_topic, config.value_template, (text) => ({
        on: onOff(text, config.payload_on, config.payload_off),
      })),
    };
  },
);

/** A sensor that should give a number and gives something else has no reading: the last one must not stand in. */
export function sensorValue(
  text: string,
  isNumeric: boolean,
  payload: Payload,
): number | string | null | undefined {
  if (/^(None|unknown|unavailable)$/.test(text) || payload.trouble) return null;
  if (pythonDate.test(text)) return text.replace(" ", "T");
  if (text === "") return undefined;
  // A serial number such as 0042 stays text.
  const number = isNumeric || /^-?(0|[1-9]\d{0,14})(\.\d+)?$/.test(text) ? finiteNumber(text) : undefined;
  if (number !== undefined) return number;
  if (!isNumeric && text.length <= sensorTextLengthMax) return text.replace(/\p{Cc}/gu, " ");
  payload.trouble = isNumeric ? "It sent a reading that is not a number." : "It sent over 255 characters.";
  return null;
}

/** Tasmota's SENSOR message holds every probe that works, unless it only passes on what a radio has heard. */
export function isSensorReport(payload: Payload): boolean {
  const { json } = payload;
  return json instanceof Map && ![...json.keys()].some((name) => /^(Zb|Rf|Ir)[A-Z]/.test(String(name)));
}

export const sensorKind = defineKind(
  { ...reading, ...unit, state_class: key.word, expire_after: key.number },
  (config) => {
    needs(config.state_topic, "state_topic", "tank/level");
    const isNumeric = Boolean(config.unit_of_measurement || config.state_class);
    const holdsEverySensor = config.state_topic?.endsWith("/SENSOR");
    return {
      spec: { unit: config.unit_of_measurement || undefined, stale_after: secondsToMs(config.expire_after) },
      feeds: feed(
        config.state_topic,
        config.value_template,
        (text, _last, payload) => ({
          value:
            text === "" && holdsEverySensor && isSensorReport(payload)
              ? null
              : sensorValue(text, isNumeric, payload),
        }),
        {},
      ),
    };
  },
);

export const numberKind = defineKind(
  {
    ...reading,
    ...commanding,
    ...unit,
    min: key.number,
    max: key.number,
    step: key.positive,
    payload_reset: key.word,
  },
  (config) => {
    const { min = 0, max = 100, step = 1 } = config;
    needs(config.command_topic, "command_topic", "dose/set");
    if (min > max) invalid(`Its min, ${min}, is above its max, ${max}.`);
    return {
      spec: { min, max, step, unit: config.unit_of_measurement || undefined },
      feeds: feed(config.state_topic, config.value_template, (text) => {
        const value = numberOrUnknown(text, config.payload_reset);
        const isOutside =
          typeof value === "number" && (value < (config.min ?? value) || value > (config.max ?? value));
        return { value: isOutside ? null : value };
      }),
      plan(order) {
        const value = Number(order.set.value);
        const exact = Number.isInteger(value) ? int(value) : value;
        return {
          messages: [message(order, config.command_topic, exact, config.command_template)],
          expect: config.state_topic ? order.set : {},
        };
      },
    };
  },
);

export const selectKind = defineKind({ ...reading, ...commanding, options: key.words }, (config) => {
  const { options = invalid("It needs options, such as [eco, boost].") } = config;
  needs(config.command_topic, "command_topic", "mode/set");
  return {
    spec: { options },
    feeds: feed(config.state_topic, config.value_template, (text) => ({
      value: wordAmong(text, options),
    })),
    plan: (order) => ({
      messages: [message(order, config.command_topic, String(order.set.value), config.command_template)],
      expect: config.state_topic ? order.set : {},
    }),
  };
});

function pressable(config: Config<typeof commanding>, word: string): Behaviour {
  needs(config.command_topic, "command_topic", "feeder/press");
  return {
    spec: {},
    feeds: [],
    plan: (order) => ({
      messages: [message(order, config.command_topic, word, config.command_template)],
      expect: {},
    }),
  };
}

export const buttonKind = defineKind({ ...commanding, payload_press: key.word }, (config) =>
  pressable(config, config.payload_press ?? "PRESS"),
);

export const sceneKind = defineKind({ ...commanding, payload_on: key.word }, (config) =>
  pressable(config, config.payload_on ?? "ON"),
);

const vacuumStates = ["cleaning", "docked", "paused", "idle", "returning", "error"];

export const vacuumKind = defineKind(
  {
    command_topic: key.command,
    state_topic: key.state,
    payload_start: key.word,
    payload_stop: key.word,
    payload_return_to_base: key.word,
    supported_features: key.words,
  },
  (config) => {
    const can = (feature: string) =>
      config.command_topic && (config.supported_features?.includes(feature) ?? true);
    const words = {
      start: can("start") && (config.payload_start ?? "start"),
      stop: can("stop") && (config.payload_stop ?? "stop"),
      return_to_base: can("return_home") && (config.payload_return_to_base ?? "return_to_base"),
    };
    const actions = featuresOf(words);
    const read = (payload: Payload) => {
      const state = payload.at("state");
      return { activity: state === null ? null : wordAmong(String(state ?? ""), vacuumStates) };
    };
    return {
      spec: actions.length > 0 ? { fields: { action: { options: actions } } } : { features: [] },
      feeds: config.state_topic ? [{ topic: config.state_topic, read }] : [],
      plan(order) {
        const { activity } = order.set;
        const action = activity === "cleaning" ? "start" : activity === "idle" ? "stop" : "return_to_base";
        const staysDocked = action !== "start" && order.last.activity === "docked";
        return {
          messages: [
            message(order, config.command_topic, words[action] || invalid(`It has no ${action} command.`)),
          ],
          expect: config.state_topic
            ? { activity: staysDocked ? "docked" : kindTraits.vacuum.actions?.[action] }
            : {},
        };
      },
    };
  },
);
