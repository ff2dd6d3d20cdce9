/** A field with a command topic and a state topic of its own, as a preset or a target has. */
import type { Field, Value } from "../../device.js";
import type { Heard, Order } from "../../translation.js";
import type { Behaviour, Plan } from "../entity.js";
import { numberOrUnknown } from "../payload.js";
import type { Py } from "../template/values.js";
import { feed, key, message, wordAmong } from "./keys.js";

export interface Setting {
  field: string;
  command?: string;
  commandTemplate?: string;
  state?: string;
  stateTemplate?: string;
  traits?: Partial<Field>;
  read(text: string): Heard[string];
  write?(value: Value): Py;
  /** What a device that has obeyed will report, if it rounds. */
  expect?(value: Value): Value;
  variables?(value: Value): Record<string, Py>;
}

type Template = "state_template" | "value_template";
type SettingKeys<Prefix extends string, Reads extends Template> = Record<
  `${Prefix}_command_topic`,
  typeof key.command
> &
  Record<`${Prefix}_state_topic`, typeof key.state> &
  Record<`${Prefix}_${"command_template" | Reads}`, typeof key.template>;

/** Home Assistant's four keys for a setting. */
export function settingKeys<Prefix extends string, Reads extends Template>(prefix: Prefix, reads: Reads) {
  return {
    [`${prefix}_command_topic`]: key.command,
    [`${prefix}_command_template`]: key.template,
    [`${prefix}_state_topic`]: key.state,
    [`${prefix}_${reads}`]: key.template,
  } as SettingKeys<Prefix, Reads>;
}

/** What the keys of `settingKeys` hold. */
export function topicsOf(config: Record<string, unknown>, prefix: string, sharedTemplate?: string) {
  const given = (name: string) => config[`${prefix}_${name}`] as string | undefined;
  return {
    command: given("command_topic"),
    commandTemplate: given("command_template"),
    state: given("state_topic"),
    stateTemplate: given("state_template") ?? given("value_template") ?? sharedTemplate,
  };
}

export const aNumber = { read: (text: string) => numberOrUnknown(text) };

export function oneOf(options: string[]): Pick<Setting, "traits" | "read"> {
  return { traits: { options }, read: (text) => wordAmong(text === "None" ? "none" : text, options) };
}

/** Adds the settings that have a topic. Their messages follow those of `base`, whose plan may then be empty. */
export function withSettings(base: Behaviour & { spec: { features: string[] } }, all: Setting[]): Behaviour {
  const settings = all.filter(
    ({ command, state, traits }) => (command ?? state) && traits?.options?.length !== 0,
  );
  const plan = (order: Order): Plan => {
    const { messages, expect } = base.plan?.(order) ?? { messages: [], expect: {} };
    for (const setting of settings) {
      const { field, command, commandTemplate, state, write, variables } = setting;
      const value = order.set[field];
      if (value === undefined) continue;
      messages.push(message(order, command, write?.(value) ?? value, commandTemplate, variables?.(value)));
      if (state) expect[field] = setting.expect?.(value) ?? value;
    }
    return { messages, expect };
  };
  return {
    ...base,
    spec: {
      ...base.spec,
      features: [...base.spec.features, ...settings.flatMap(({ field, command }) => (command ? field : []))],
      fields: {
        ...base.spec.fields,
        ...Object.fromEntries(settings.map(({ field, traits = {} }) => [field, traits])),
      },
    },
    feeds: [
      ...base.feeds,
      ...settings.flatMap(({ field, state, stateTemplate, read }) =>
        feed(state, stateTemplate, (text) => ({ [field]: read(text) })),
      ),
    ],
    plan,
  };
}
