/** How the entities of one of Home Assistant's domains are described, read and commanded. */
import type { HassEntity } from "home-assistant-js-websocket";
import { cleanName } from "../../clean-name.js";
import type { Field, State } from "../../device.js";
import type { DeviceSpec } from "../../spec.js";
import type { Heard, Order } from "../../translation.js";

const optionsMax = 256;

/** An entity's state, with the units of its temperatures there and in Bridle. */
export interface Entity extends Pick<HassEntity, "state"> {
  attributes: Record<string, unknown>;
  units: { own: string; shown: string };
}

/** A service of the entity's own domain. */
export type Call = [service: string, data?: object];

export interface Plan {
  calls: Call[];
  /** What `read` will give once it is done. */
  expect: Heard;
}

export interface Domain {
  /** From the attributes that an unavailable entity keeps too. */
  spec?(entity: Entity): DeviceSpec;
  /** Never asked of an entity that is unavailable or unknown. */
  read(entity: Entity): Heard;
  /** Throws when the command cannot be given. */
  plan?(order: Order, entity: Entity): Plan;
  /** Whether it says that it is on its way to `set`. */
  isUnderWay?(entity: Entity, set: Readonly<State>): boolean;
}

/** `bit` is one of the domain's `supported_features`. */
export const supports = ({ attributes }: Entity, bit: number) =>
  (Number(attributes.supported_features) & bit) !== 0;

export const numberIn = (given: unknown) => (typeof given === "number" ? given : undefined);
export const wordIn = (given: unknown) => (typeof given === "string" ? given.slice(0, 255) : undefined);
export const flagIn = (given: unknown) => (typeof given === "boolean" ? given : undefined);

export const wordsIn = (given: unknown) =>
  Array.isArray(given)
    ? given.slice(0, optionsMax).flatMap((each) => (cleanName(each) && wordIn(each)) || [])
    : [];

export const switchedBy = ({ state }: Entity) => ({
  on: state === "on" ? true : state === "off" ? false : null,
});

export const powerCall = (on: unknown): Call => [on ? "turn_on" : "turn_off"];

/** A field that is one attribute, set by a service of the same name, such as `preset_mode` and `set_preset_mode`. */
export interface Choice {
  field: string;
  attribute: string;
  /** The attribute that lists its options. */
  list: string;
  bit: number;
}

export const presetChoice = (bit: number): Choice => ({
  field: "preset",
  attribute: "preset_mode",
  list: "preset_modes",
  bit,
});

export function withChoices(
  domain: Required<Pick<Domain, "spec" | "read" | "plan">>,
  choices: Choice[],
): Domain {
  return {
    spec(entity) {
      const { features = [], fields, ...rest } = domain.spec(entity);
      const offered = choices
        .filter(({ bit, list }) => supports(entity, bit) && wordsIn(entity.attributes[list]).length > 0)
        .map(({ field, list }): [string, Partial<Field>] => [
          field,
          { options: wordsIn(entity.attributes[list]) },
        ]);
      return {
        ...rest,
        features: [...features, ...offered.map(([field]) => field)],
        fields: { ...fields, ...Object.fromEntries(offered) },
      };
    },
    read: (entity) => ({
      ...domain.read(entity),
      ...Object.fromEntries(
        choices.map(({ field, attribute }) => [field, wordIn(entity.attributes[attribute]) ?? null]),
      ),
    }),
    plan(order, entity) {
      const { calls, expect } = domain.plan(order, entity);
      const chosen = choices.filter(({ field }) => field in order.set);
      return {
        calls: [
          ...calls,
          ...chosen.map(
            ({ field, attribute }): Call => [`set_${attribute}`, { [attribute]: order.set[field] }],
          ),
        ],
        expect,
      };
    },
  };
}
