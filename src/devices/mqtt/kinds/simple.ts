/** The kinds with one field. */
import { z } from "zod";
import { kindTraits } from "../../kinds.js";
import { featuresOf } from "../entity.js";
import { finiteNumber, meaningOf, numberOrUnknown, type Payload } from "../payload.js";
import { defineKind, feed, int, invalid, key, message, onOff } from "./keys.js";

const reading = { state_topic: key.state, value_template: key.template };
const commanding = { command_topic: key.command, command_template: key.template };
const powerWords = { payload_on: key.word, payload_off: key.word };
const unit = {
  unit_of_measurement: z
    .string()
    .trim()
    .regex(/^\P{Cc}{0,40}$/u, "expected a short unit, such as %")
    .optional(),
};
const sensorTextLengthMax = 255;

function needs(topic: string | undefined, name: string, example: string): void {
  if (!topic) invalid(`It needs a ${name}, such as ${example}.`);
}

const secondsToMs = (seconds?: number) => (seconds && seconds > 0 ? seconds * 1_000 : undefined);

export const switchKind = defineKind(
  { ...reading, ...commanding, ...powerWords, state_on: key.word, state_off: key.word },
  (config) => {
    const { payload_on = "ON", payload_off = "OFF", state_on, state_off } = config;
    needs(config.command_topic, "command_topic", "pump/set");
    return {
      spec: {},
      feeds: feed(config.state_topic, config.value_template, (text) => ({
        on: onOff(text, state_on || payload_on, state_off || payload_off),
      })),
      plan: (order) => ({
        messages: [
          message(
            order,
            config.command_topic,
            order.set.on ? payload_on : payload_off,
            config.command_template,
          ),
        ],
        expect: config.state_topic ? order.set : {},
      }),
    };
  },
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
  if (text === "None" || payload.trouble) return null;
  if (text === "") return undefined;
  // A serial number such as 0042 stays text.
  const number = isNumeric || /^-?(0|[1-9]\d{0,14})(\.\d+)?$/.test(text) ? finiteNumber(text) : undefined;
  if (number !== undefined) return number;
  if (!isNumeric && text.length <= sensorTextLengthMax) return text.replace(/\p{Cc}/gu, " ");
  payload.trouble = isNumeric ? "It sent a reading that is not a number." : "It sent over 255 characters.";
  return null;
}

export const sensorKind = defineKind(
  { ...reading, ...unit, state_class: key.word, expire_after: key.number },
  (config) => {
    needs(config.state_topic, "state_topic", "tank/level");
    const isNumeric = Boolean(config.unit_of_measurement || config.state_class);
    return {
      spec: { unit: config.unit_of_measurement || undefined, stale_after: secondsToMs(config.expire_after) },
      feeds: feed(
        config.state_topic,
        config.value_template,
        (text, _last, payload) => ({ value: sensorValue(text, isNumeric, payload) }),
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
        return isOutside ? {} : { value };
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
      value: options.includes(text) ? text : text.toLowerCase() === "none" ? null : undefined,
    })),
    plan: (order) => ({
      messages: [message(order, config.command_topic, String(order.set.value), config.command_template)],
      expect: config.state_topic ? order.set : {},
    }),
  };
});

export const buttonKind = defineKind({ ...commanding, payload_press: key.word }, (config) => {
  needs(config.command_topic, "command_topic", "feeder/press");
  return {
    spec: {},
    feeds: [],
    plan: (order) => ({
      messages: [
        message(order, config.command_topic, config.payload_press ?? "PRESS", config.command_template),
      ],
      expect: {},
    }),
  };
});

export const lockKind = defineKind(
  {
    ...reading,
    ...commanding,
    payload_lock: key.word,
    payload_unlock: key.word,
    payload_reset: key.word,
    state_locked: key.word,
    state_unlocked: key.word,
    state_locking: key.word,
    state_unlocking: key.word,
    state_open: key.word,
    state_opening: key.word,
    state_jammed: key.word,
  },
  (config) => {
    needs(config.command_topic, "command_topic", "door/set");
    const settled: [string, boolean | null][] = [
      [config.payload_reset ?? "None", null],
      [config.state_locked ?? "LOCKED", true],
      [config.state_unlocked ?? "UNLOCKED", false],
      [config.state_open ?? "OPEN", false],
    ];
    const unsettled = [
      config.state_locking ?? "LOCKING",
      config.state_unlocking ?? "UNLOCKING",
      config.state_opening ?? "OPENING",
      config.state_jammed ?? "JAMMED",
    ];
    const read = (locked: (text: string) => boolean | null | undefined) =>
      feed(config.state_topic, config.value_template, (text) => ({ locked: locked(text) }));
    const inBetween = read((text) =>
      unsettled.includes(text) && meaningOf(text, settled) === undefined ? false : undefined,
    );
    return {
      spec: {},
      feeds: [
        ...read((text) => meaningOf(text, settled)),
        ...inBetween.map((one) => ({ ...one, tentative: true })),
      ],
      plan(order) {
        const word = order.set.locked ? (config.payload_lock ?? "LOCK") : (config.payload_unlock ?? "UNLOCK");
        return {
          messages: [message(order, config.command_topic, word, config.command_template, { code: null })],
          expect: config.state_topic ? order.set : {},
        };
      },
    };
  },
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
      return { activity: state === null ? null : vacuumStates.find((one) => one === state) };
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
