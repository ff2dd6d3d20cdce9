/** From what was asked to absolute values that the device can take. */
import { parseDecimal, parseFlag } from "../core/schemas.js";
import { type Device, type Field, fieldOf, type State, type Value } from "../devices/device.js";
import { implications, isActive, kindTraits, namedValue } from "../devices/kinds.js";
import type { Change, RefusalCode, RelativeChange } from "./command.js";

export interface Refusal {
  kind: "refused";
  code: RefusalCode;
  reason: string;
  heldBy?: string;
}

export function refuse(code: RefusalCode, reason: string): Refusal {
  return { kind: "refused", code, reason };
}

export interface Settled {
  kind: "settled";
  set: State;
  implied: string[];
}

/** `current` is the state with commands still under way counted as done. */
export function settleChanges(
  device: Device,
  changes: Record<string, Change>,
  current: State,
): Settled | Refusal {
  const set: State = {};
  for (const [name, change] of Object.entries(changes)) {
    const field = fieldOf(device, name);
    if (!field?.settable) return refuse("invalid", notSettable(device, name));
    const value =
      typeof change === "object" ? relative(device, name, field, change, current) : coerce(field, change);
    if (value === undefined) {
      return refuse(
        "no_reading",
        `I do not know the present ${label(name)} of ${device.name}. Give an exact value.`,
      );
    }
    const expected = unmetExpectation(field, value);
    if (expected) {
      const given = JSON.stringify(value).slice(0, 60);
      return refuse("invalid", `The ${label(name)} of ${device.name} must be ${expected}, not ${given}.`);
    }
    set[name] = value;
  }
  if (Object.keys(set).length === 0) return refuse("invalid", notSettable(device, "nothing"));

  if (Number(set.target_low ?? current.target_low) > Number(set.target_high ?? current.target_high)) {
    if ("target_low" in set || "target_high" in set)
      return refuse("invalid", `The low target of ${device.name} cannot be above its high target.`);
  }

  const { actions } = kindTraits[device.kind];
  const implied: string[] = [];
  for (const [name, value] of implications(device, set)) {
    if (name in set && set[name] !== value) {
      return refuse(
        "invalid",
        `${JSON.stringify(changes)} contradicts itself: it also means ${name} = ${value}.`,
      );
    }
    if (!(name in set) && !actions) implied.push(name);
    set[name] = value;
  }
  if (actions) delete set.action;
  return { kind: "settled", set, implied };
}

function coerce(field: Field, value: Value): Value {
  if (typeof value !== "string") {
    if (field.type === "boolean" && (value === 0 || value === 1)) return value === 1;
    return field.type === "text" && typeof value === "number" ? String(value) : value;
  }
  if (field.type === "boolean") return parseFlag(value) ?? value;
  if (field.type === "number")
    return (
      parseDecimal(field.unit === "%" ? value.replace(/%$/, "") : value) ?? namedValue(field, value) ?? value
    );
  if (field.options?.includes(value)) return value;
  return field.options?.find((option) => String(option).toLowerCase() === value.toLowerCase()) ?? value;
}

function relative(
  device: Device,
  name: string,
  field: Field,
  change: Exclude<Change, Value>,
  current: State,
): Value | undefined {
  const base = current[name];
  if (base === undefined) return undefined;
  if ("by" in change) return typeof base === "number" ? stepFrom(base, field, change) : `${change.by} more`;
  const { main, power } = kindTraits[device.kind];
  if (name === main && power) return isActive(device, current) ? power.off : power.on;
  return typeof base === "boolean" ? !base : "toggled";
}

function stepFrom(base: number, { min, max, unit }: Field, { by, loose }: RelativeChange): number {
  const value = Number((base + by).toPrecision(12));
  if (!loose) return value;
  // A step with no amount never takes a percentage to zero, which would be off.
  if (unit === "%" && value <= 0) return Math.ceil(base / 2);
  return Math.min(Math.max(value, min ?? value), max ?? value);
}

function unmetExpectation({ type, options, min, max, unit }: Field, value: Value): string | undefined {
  if (options) return options.includes(value) ? undefined : options.join(" or ");
  if (type === "boolean") return typeof value === "boolean" ? undefined : "true or false";
  if (type === "text") {
    return typeof value === "string" && /^[^\p{Cc}]{1,255}$/u.test(value) ? undefined : "a line of text";
  }
  if (type === "any") return undefined;
  if (
    typeof value === "number" &&
    Number.isFinite(value) &&
    value >= (min ?? value) &&
    value <= (max ?? value)
  ) {
    return undefined;
  }
  const range = [
    min !== undefined && `from ${min}`,
    max !== undefined && `${min === undefined ? "up " : ""}to ${max}`,
  ];
  return ["a number", ...range, (min ?? max) !== undefined && unit].filter(Boolean).join(" ");
}

function notSettable(device: Device, name: string): string {
  const settable = Object.keys(device.fields).filter((field) => device.fields[field]?.settable);
  if (settable.length === 0) return `${device.name} can only be read.`;
  return `${device.name} has no setting "${name}". It has: ${settable.join(", ")}.`;
}

function label(field: string): string {
  return field === "on" || field === "locked" ? `"${field}" setting` : field.replaceAll("_", " ");
}

/** Whether it stops the device and sets nothing else, so that no other value rides on the rights of a stop. */
export function onlyStops(device: Device, set: State): boolean {
  const { main } = kindTraits[device.kind];
  return (
    isActive(device, set) === false &&
    Object.entries(set).every(([name, value]) => name === main || value === 0 || value === "off")
  );
}

/** Without the toggles and the relative steps. */
export function absoluteValues(changes: Record<string, Change>): State {
  const entries = Object.entries(changes);
  return Object.fromEntries(
    entries.flatMap(([field, change]) => (typeof change === "object" ? [] : [[field, change]])),
  );
}

export function overlaps(a: State, b: State): boolean {
  return Object.keys(a).some((field) => field in b);
}

/** Whether `state` holds every value of `wanted`. Devices round a percentage to their own scale, and kelvin to mireds. */
export function shows(device: Device, state: State, wanted: State): boolean {
  return Object.entries(wanted).every(([name, value]) => {
    const actual = state[name];
    if (typeof value !== "number" || typeof actual !== "number") return actual === value;
    if (name === "color_temp") return Math.abs(1e6 / actual - 1e6 / value) <= 1;
    const isRounded = device.fields[name]?.unit === "%" && value !== 0 && actual !== 0;
    return Math.abs(actual - value) <= (isRounded ? 1 : 1e-6);
  });
}
