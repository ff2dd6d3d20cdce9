/** The domains whose state is their one value. */
import { parseDecimal } from "../../../core/schemas.js";
import { cleanName } from "../../clean-name.js";
import { type Domain, type Entity, numberIn, powerCall, switchedBy, wordIn, wordsIn } from "./domain.js";

const unitOf = ({ attributes }: Entity) => cleanName(attributes.unit_of_measurement);

/** Python writes a small number as 1e-05. A word in place of a number is a failed probe. */
const measured = ({ state }: Entity) =>
  state !== "" && Number.isFinite(Number(state)) ? Number(state) : null;

export const switched: Domain = {
  read: switchedBy,
  plan: ({ set }) => ({ calls: [powerCall(set.on)], expect: set }),
};

export const binarySensor: Domain = { read: switchedBy };

export const sensor: Domain = {
  spec: (entity) => ({ unit: unitOf(entity) }),
  read: (entity) => ({
    value: unitOf(entity) ? measured(entity) : (parseDecimal(entity.state) ?? wordIn(entity.state)),
  }),
};

export const number: Domain = {
  spec(entity) {
    const { min, max, step } = entity.attributes;
    return { unit: unitOf(entity), min: numberIn(min), max: numberIn(max), step: numberIn(step) };
  },
  read: (entity) => ({ value: measured(entity) }),
  plan: ({ set }) => ({ calls: [["set_value", { value: set.value }]], expect: set }),
};

export const select: Domain = {
  spec: ({ attributes }) => ({ options: wordsIn(attributes.options) }),
  read: ({ state }) => ({ value: state }),
  plan: ({ set }) => ({ calls: [["select_option", { option: set.value }]], expect: set }),
};

export const event: Domain = { read: ({ attributes }) => ({ value: wordIn(attributes.event_type) }) };

/** Its state is when Home Assistant passed the press on, which says nothing of the device. */
export const pressedWith = (service: string): Domain => ({
  read: () => ({}),
  plan: () => ({ calls: [[service]], expect: {} }),
});
