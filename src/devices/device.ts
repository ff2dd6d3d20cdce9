import type { Condition, Value } from "./condition.js";

export type { Value };

export const kinds = [
  "light",
  "switch",
  "fan",
  "cover",
  "valve",
  "lock",
  "climate",
  "vacuum",
  "media_player",
  "number",
  "select",
  "button",
  "sensor",
  "binary_sensor",
  "humidifier",
  "water_heater",
  "siren",
  "scene",
  "alarm_control_panel",
  "event",
] as const;
export type Kind = (typeof kinds)[number];

export type State = Record<string, Value>;

export interface Field {
  /** `any` is a sensor's value, which may be a number or a word. */
  type: "boolean" | "number" | "text" | "any";
  settable: boolean;
  unit?: string;
  min?: number;
  max?: number;
  step?: number;
  /** Setting it also switches the device on. */
  starts?: boolean;
  /** When present, the only values that may be set. */
  options?: readonly Value[];
  /** Of a speed that comes in steps, the percentage of each, slowest first: "speed 2" is `steps[1]`. */
  steps?: readonly number[];
  /** Words that may be set in place of a value, such as `low`. */
  named?: Readonly<Record<string, Value>>;
}

/** docs/safety.md explains each of these. */
export interface Policy {
  safe: State | "keep";
  /** `safe` was stated, and is no default. */
  isSafeGiven: boolean;
  essential: boolean;
  onBoot: { state: State | "safe" | "last"; delayMs: number };
  maxOnMs?: number;
  maxPerDayMs?: number;
  minOffMs?: number;
  requires: Condition[];
  /** A condition is over the fields of the request, and `for`. */
  approval: "always" | "never" | "default" | Condition;
  /** The roles that may move it. Absent: every role that may control devices. */
  roles?: string[];
}

export interface Device {
  id: string;
  name: string;
  aliases: string[];
  /** An area's id. */
  area?: string;
  kind: Kind;
  class?: string;
  /** What the owner says it is for, such as "waters the tomatoes". */
  purpose?: string;
  link: string;
  fields: Record<string, Field>;
  /** Listed, but not found by what people say. */
  hidden: boolean;
  staleAfterMs?: number;
  /** What it delivers while it runs. */
  flowMlPerSecond?: number;
  calibration?: { scale: number; offset: number };
  safety: Policy;
}

export interface Area {
  id: string;
  name: string;
  aliases: string[];
  floor?: string;
  /** Other names of its floor. */
  floorAliases?: string[];
}

/** What the language layers may know of the devices. */
export interface Site {
  /** Rises whenever a device or area is added, changed or removed, so that an index knows to rebuild. */
  readonly version: number;
  devices(): Device[];
  areas(): Area[];
  device(id: string): Device | undefined;
  /** The last known values, however old. */
  state(id: string): State;
}

/** Own properties only: a field's name may come from anyone. */
export function fieldOf(device: Device, name: string): Field | undefined {
  return Object.hasOwn(device.fields, name) ? device.fields[name] : undefined;
}
