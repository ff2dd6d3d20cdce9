/** What keeps people out or warns them: locks, alarm panels and sirens. */
import { kindTraits } from "../../kinds.js";
import { Payload } from "../payload.js";
import {
  commanding,
  defineKind,
  feed,
  invalid,
  key,
  message,
  needs,
  onOff,
  reading,
  stateBy,
  wordAmong,
} from "./keys.js";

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
    // Any other word, such as LOCKING, leaves it unknown.
    const words: [string, boolean | null][] = [
      [config.payload_reset ?? "None", null],
      [config.state_locked ?? "LOCKED", true],
      [config.state_unlocked ?? "UNLOCKED", false],
      [config.state_open ?? "OPEN", false],
    ];
    return {
      spec: {},
      feeds: feed(config.state_topic, config.value_template, (text) => {
        const locked = stateBy(text, words);
        if (locked === null && text === (config.state_jammed ?? "JAMMED")) return { locked, jammed: true };
        return { locked, jammed: typeof locked === "boolean" ? null : undefined };
      }),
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

const alarmActions = Object.entries(kindTraits.alarm_control_panel.actions ?? {});
const alarmStates = [
  ...alarmActions.map(([, state]) => state),
  "arming",
  "disarming",
  "pending",
  "triggered",
];

export const alarmKind = defineKind(
  {
    ...reading,
    ...commanding,
    ...Object.fromEntries(alarmActions.map(([action]) => [`payload_${action}`, key.word])),
    supported_features: key.words,
    code: key.word,
    code_arm_required: key.flag,
    code_disarm_required: key.flag,
  },
  (config) => {
    const { code, supported_features } = config;
    needs(config.command_topic, "command_topic", "alarm/set");
    const offered = alarmActions.filter(
      ([action]) => action === "disarm" || (supported_features?.includes(action) ?? true),
    );
    // Home Assistant would ask the person for it, and pass it on.
    const asksForCode = code?.startsWith("REMOTE_CODE");
    return {
      spec: {
        options: offered.map(([, state]) => state),
        fields: { action: { options: offered.map(([action]) => action) } },
      },
      feeds: feed(config.state_topic, config.value_template, (text) => ({
        value: wordAmong(text, alarmStates),
      })),
      plan(order) {
        const [name = ""] = offered.find(([, state]) => state === order.set.value) ?? [];
        if (
          asksForCode &&
          (name === "disarm" ? config.code_disarm_required : config.code_arm_required) !== false
        ) {
          invalid("It needs a code. Declare it in the config, with its code.");
        }
        const action = String(Reflect.get(config, `payload_${name}`) ?? name.toUpperCase());
        const variables = { action, code: asksForCode ? null : (code ?? null) };
        return {
          messages: [message(order, config.command_topic, action, config.command_template, variables)],
          expect: config.state_topic ? order.set : {},
        };
      },
    };
  },
);

export const sirenKind = defineKind(
  {
    ...commanding,
    command_off_template: key.template,
    state_topic: key.state,
    state_value_template: key.template,
    payload_on: key.word,
    payload_off: key.word,
    state_on: key.word,
    state_off: key.word,
  },
  (config) => {
    const { payload_on = "ON", payload_off = "OFF", state_on = payload_on, state_off = payload_off } = config;
    needs(config.command_topic, "command_topic", "siren/set");
    return {
      spec: {},
      feeds: feed(config.state_topic, config.state_value_template, (text) => {
        const isWrapped = text.startsWith("{") && text !== state_on && text !== state_off;
        return {
          on: onOff(isWrapped ? String(new Payload(text).at("state") ?? "") : text, state_on, state_off),
        };
      }),
      plan(order) {
        const state = order.set.on ? payload_on : payload_off;
        const template = (order.set.on ? undefined : config.command_off_template) ?? config.command_template;
        return {
          messages: [
            message(order, config.command_topic, template ? state : JSON.stringify({ state }), template, {
              state,
            }),
          ],
          expect: config.state_topic ? order.set : {},
        };
      },
    };
  },
);
