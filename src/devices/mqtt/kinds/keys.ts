/** The types of Home Assistant's keys, and what every kind does with them. */
import { z } from "zod";
import { BridleError } from "../../../core/errors.js";
import { flag, listOf, numeric } from "../../../core/schemas.js";
import { filterSchema, topicSchema } from "../../../mqtt/topics.js";
import type { Heard, Order } from "../../translation.js";
import type { Behaviour, Feed, Outgoing, Plan } from "../entity.js";
import { meaningOf, type Payload, Self } from "../payload.js";
import { describeTemplateError, templateOf } from "../template/template.js";
import { floatText, type Py } from "../template/values.js";

const wordLengthMax = 4_096;
const word = z.preprocess(
  (input) =>
    typeof input === "string" || input === null || input === undefined ? input : JSON.stringify(input),
  z.string({ error: "expected a payload, such as ON" }).max(wordLengthMax),
);

export const key = {
  command: topicSchema.optional(),
  state: filterSchema.optional(),
  /** YAML's `1`, `true` and `{ a: 1 }` stand for that text. */
  word: word.optional(),
  /** `null` says that the device has no such command. */
  wordOrNone: word.nullish(),
  words: listOf(word.refine((one) => /^\P{Cc}{0,255}$/u.test(one), "expected one short line")).optional(),
  template: z.string({ error: 'expected a template in quotes, such as "{{ value_json.level }}"' }).optional(),
  number: numeric(z.number()).optional(),
  positive: numeric(z.number().positive()).optional(),
  flag: z.preprocess((input) => ({ "0": false, "1": true })[String(input)] ?? input, flag).optional(),
};

export type Config<Shape extends z.ZodRawShape> = z.output<z.ZodObject<Shape>>;

export interface KindReader {
  shape: z.ZodRawShape;
  /** Takes what `shape` gave. Throws a `bad_config` error when keys are missing or disagree. */
  build(config: never): Behaviour;
}

export function defineKind<Shape extends z.ZodRawShape>(
  shape: Shape,
  build: (config: Config<Shape>) => Behaviour,
): KindReader {
  return { shape, build };
}

export function invalid(message: string): never {
  throw new BridleError("bad_config", message);
}

export const reading = { state_topic: key.state, value_template: key.template };
export const commanding = { command_topic: key.command, command_template: key.template };

export function needs(topic: string | undefined, name: string, example: string): void {
  if (!topic) invalid(`It needs a ${name}, such as ${example}.`);
}

type Last = Parameters<Feed["read"]>[1];

/** No feed when there is no topic. */
export function feed(
  topic: string | undefined,
  source: string | undefined,
  read: (text: string, last: Last, payload: Payload) => Heard,
  options: Parameters<Payload["through"]>[1] = { orText: true },
): Feed[] {
  if (!topic) return [];
  if (!source?.includes("this"))
    return [{ topic, read: (payload, last) => read(payload.through(source, options), last, payload) }];
  const readWithSelf: Feed["read"] = (payload, last) => {
    const state = last.on === undefined ? String(last.value ?? "unknown") : last.on ? "on" : "off";
    const self = new Self([["state", state]]);
    const text = payload.through(source, { ...options, variables: { ...options.variables, this: self } });
    // Handing back the old state is how a template says that the message was for another, so it is no fresh reading.
    const isOld =
      text.toLowerCase() === state.toLowerCase() || (text !== "" && Number(text) === Number(state));
    return self.wasRead && isOld ? {} : read(text, last, payload);
  };
  return [{ topic, read: readWithSelf }];
}

/**
 * What a state word means. A word that is not known leaves the state unknown, since the device has plainly left
 * the last one. JSON, and no text at all, are for another device on the topic.
 */
export function stateBy<T>(
  text: string,
  words: [word: string | undefined, meaning: T][],
): T | null | undefined {
  const meaning = meaningOf(text, words);
  return meaning !== undefined || text === "" || text.startsWith("{") ? meaning : null;
}

export function wordAmong(text: string, options: readonly string[]): string | null | undefined {
  return stateBy(
    text,
    options.map((option) => [option, option]),
  );
}

/** A radio bridge passes on every code that it hears, most of them from other devices. */
const radioCode = /^(0x)?[\da-f]{5,}$/i;

export function onOff(text: string, on = "ON", off = "OFF"): boolean | null | undefined {
  return (radioCode.test(on) ? meaningOf : stateBy)(text, [
    [on, true],
    [off, false],
    ["None", null],
  ]);
}

type PowerKey =
  "payload_on" | "payload_off" | "state_on" | "state_off" | "state_topic" | keyof typeof commanding;

/** The `on` field of a device that has one topic to switch it and one to say so. */
export function powerSwitch(config: Partial<Record<PowerKey, string>>, template: string | undefined) {
  const { payload_on = "ON", payload_off = "OFF", state_on, state_off, state_topic } = config;
  needs(config.command_topic, "command_topic", "pump/set");
  return {
    feeds: feed(state_topic, template, (text) => ({
      on: onOff(text, state_on || payload_on, state_off || payload_off),
    })),
    plan(order: Order): Plan {
      const { on } = order.set;
      if (on === undefined) return { messages: [], expect: {} };
      return {
        messages: [
          message(order, config.command_topic, on ? payload_on : payload_off, config.command_template),
        ],
        expect: state_topic ? { on } : {},
      };
    },
  };
}

export const int = (value: number) => BigInt(Math.round(value));

/** The message that carries `value`, through the template if there is one. */
export function message(
  order: Order,
  topic: string | undefined,
  value: Py,
  source?: string,
  variables: Record<string, Py> = {},
): Outgoing {
  if (!topic) invalid("It has no topic for that command.");
  if (!source) return { topic, payload: typeof value === "number" ? floatText(value) : String(value) };
  const forMs = order.forMs ?? 0;
  const timing = { duration: int(Math.ceil(forMs / 1_000)), duration_ms: int(Math.ceil(forMs)) };
  const payload = templateOf(source).render({ value, ...timing, ...variables });
  if (typeof payload !== "string") invalid(`Its command template ${describeTemplateError(payload)}.`);
  return { topic, payload };
}
