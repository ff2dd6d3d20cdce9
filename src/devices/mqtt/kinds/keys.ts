/** The types of Home Assistant's keys, and what every kind does with them. */
import { z } from "zod";
import { BridleError } from "../../../core/errors.js";
import { flag, listOf, numeric } from "../../../core/schemas.js";
import { filterSchema, topicSchema } from "../../../mqtt/topics.js";
import type { Behaviour, Feed, Heard, Order, Outgoing } from "../entity.js";
import { meaningOf, type Payload } from "../payload.js";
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

/** No feed when there is no topic. */
export function feed(
  topic: string | undefined,
  source: string | undefined,
  read: (text: string, last: Parameters<Feed["read"]>[1], payload: Payload) => Heard,
  options: Parameters<Payload["through"]>[1] = { orText: true },
): Feed[] {
  return topic
    ? [{ topic, read: (payload, last) => read(payload.through(source, options), last, payload) }]
    : [];
}

export function onOff(text: string, on = "ON", off = "OFF"): boolean | null | undefined {
  return meaningOf(text, [
    [on, true],
    [off, false],
    ["None", null],
  ]);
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
