/** The one table of what each kind of device is made of. The gate, the language, the page and MCP follow from it. */
import type { Device, Field, Kind, State, Value } from "./device.js";

const flag: Field = { type: "boolean", settable: true };
const percent: Field = { type: "number", settable: true, unit: "%", min: 0, max: 100 };
const number: Field = { type: "number", settable: true };
/** A word from a list that the device gives. */
const choice: Field = { type: "text", settable: true };
const oneOf = (...options: string[]): Field => ({ ...choice, options });
const readOnly = (field: Field): Field => ({ ...field, settable: false });

const vacuumActions = { start: "cleaning", stop: "idle", return_to_base: "returning" };
const alarmActions = {
  disarm: "disarmed",
  arm_home: "armed_home",
  arm_away: "armed_away",
  arm_night: "armed_night",
  arm_vacation: "armed_vacation",
  arm_custom_bypass: "armed_custom_bypass",
};

export interface KindTraits {
  fields: Record<string, Field>;
  /** The settable fields that a device has unless its `features` say otherwise. */
  features: string[];
  /** What a condition or a question means when it names no field. */
  main: string;
  /** The values of `main` at rest and at work. Limits such as `max_on` count the time away from rest. */
  power?: { off: Value; on: Value };
  /** Fields that also switch it on, or off at 0 or "off". Without this, a speed would get round a fan's limits. */
  starters?: string[];
  /** Words for `action` that stand for a value of `main`. */
  actions?: Record<string, string>;
  /** The field that tells what has just happened, so that the same value twice is two events. */
  event?: string;
  /** A flag that the device raises when it needs a person. */
  fault?: string;
  /** The range of its targets in °C, unless it gives its own. */
  targetRange?: { min: number; max: number };
}

const switched = { main: "on", power: { off: false, on: true } };
const positioned = { features: ["position"], main: "position", power: { off: 0, on: 100 } };
const pressed: KindTraits = {
  fields: { press: { ...flag, options: [true] } },
  features: ["press"],
  main: "press",
};

export const kindTraits: Record<Kind, KindTraits> = {
  light: {
    ...switched,
    fields: {
      on: flag,
      brightness: percent,
      color: { type: "text", settable: true },
      color_temp: { ...number, unit: "K", min: 1_000, max: 10_000 },
    },
    features: ["on"],
    starters: ["brightness", "color", "color_temp"],
  },
  switch: { ...switched, fields: { on: flag }, features: ["on"] },
  siren: { ...switched, fields: { on: flag }, features: ["on"] },
  fan: {
    ...switched,
    fields: { on: flag, speed: percent, preset: choice, oscillating: flag },
    features: ["on"],
    starters: ["speed", "preset"],
  },
  cover: { ...positioned, fields: { position: percent, tilt: percent, action: oneOf("stop") } },
  valve: { ...positioned, fields: { position: percent, action: oneOf("stop") } },
  lock: {
    fields: { locked: flag, jammed: readOnly(flag) },
    features: ["locked"],
    main: "locked",
    power: { off: true, on: false },
    fault: "jammed",
  },
  alarm_control_panel: {
    fields: { value: oneOf(...Object.values(alarmActions)), action: oneOf(...Object.keys(alarmActions)) },
    features: ["value", "action"],
    main: "value",
    actions: alarmActions,
  },
  climate: {
    ...switched,
    fields: {
      on: flag,
      target_temperature: number,
      target_low: number,
      target_high: number,
      mode: oneOf("off", "heat", "cool", "heat_cool", "auto", "dry", "fan_only"),
      preset: choice,
      fan_mode: choice,
      swing: choice,
      current_temperature: readOnly(number),
    },
    features: ["on", "target_temperature"],
    starters: ["mode"],
    targetRange: { min: 5, max: 35 },
  },
  water_heater: {
    ...switched,
    fields: {
      on: flag,
      target_temperature: number,
      mode: oneOf("off", "eco", "electric", "gas", "heat_pump", "high_demand", "performance"),
      current_temperature: readOnly(number),
    },
    features: ["on", "target_temperature"],
    starters: ["mode"],
    targetRange: { min: 40, max: 60 },
  },
  humidifier: {
    ...switched,
    fields: {
      on: flag,
      target_humidity: percent,
      mode: choice,
      current_humidity: { ...readOnly(number), unit: "%" },
    },
    features: ["on", "target_humidity"],
  },
  vacuum: {
    fields: {
      activity: oneOf("docked", "cleaning", "returning", "idle"),
      action: oneOf(...Object.keys(vacuumActions)),
    },
    features: ["activity", "action"],
    main: "activity",
    power: { off: "idle", on: "cleaning" },
    actions: vacuumActions,
  },
  media_player: {
    ...switched,
    fields: {
      on: flag,
      playback: oneOf("playing", "paused", "idle"),
      volume: percent,
      muted: flag,
      track: { ...number, min: 0, step: 1 },
    },
    features: ["on", "playback", "volume", "muted", "track"],
  },
  number: { fields: { value: number }, features: ["value"], main: "value" },
  select: { fields: { value: choice }, features: ["value"], main: "value" },
  button: pressed,
  scene: pressed,
  event: { fields: { value: readOnly(choice) }, features: [], main: "value", event: "value" },
  sensor: { fields: { value: { type: "any", settable: false } }, features: [], main: "value" },
  binary_sensor: { fields: { on: readOnly(flag) }, features: [], main: "on" },
};

/** The command that starts or stops a device, if its kind has one. */
export function powerState({ kind }: Pick<Device, "kind">, to: "on" | "off"): State | undefined {
  const { main, power } = kindTraits[kind];
  return power && { [main]: power[to] };
}

/** Whether a state or a command has the device running, open or unlocked. Undefined if it does not say. */
export function isActive({ kind }: Pick<Device, "kind">, state: State): boolean | undefined {
  const { main, power } = kindTraits[kind];
  const value = state[main];
  if (!power || value === undefined) return undefined;
  return kind === "vacuum" ? value === power.on : value !== power.off;
}

const levels = [
  "target_temperature",
  "target_humidity",
  "position",
  "speed",
  "brightness",
  "volume",
  "value",
];

/** The number that is meant when a device is set to a bare one. */
export function levelOf({ fields }: Pick<Device, "fields">): string | undefined {
  return levels.find(
    (name) => fields[name]?.settable && fields[name].type === "number" && !fields[name].options,
  );
}

/** What else the values of a command mean. */
export function implications(
  { kind, fields }: Pick<Device, "kind" | "fields">,
  set: State,
): [string, Value][] {
  const { main, starters, actions } = kindTraits[kind];
  return Object.entries(set).flatMap(([name, value]): [string, Value][] => {
    const meant = name === "action" ? actions?.[String(value)] : undefined;
    if (meant) return [[main, meant]];
    if (fields[name]?.starts && set[main] === undefined) return [[main, true]];
    return starters?.includes(name) ? [[main, value !== 0 && value !== "off"]] : [];
  });
}

/** A measurement drifts, like a temperature. Anything else is a state, which holds until it changes. */
export function isMeasurement({ kind, fields }: Pick<Device, "kind" | "fields">, field: string): boolean {
  const { settable, type } = kindTraits[kind].fields[field] ?? fields[field] ?? {};
  return !settable && (type === "number" || type === "any");
}

/** A command that leaves no state behind, so that there is nothing to report. */
export function isWriteOnly(field: string): boolean {
  return field === "press" || field === "action";
}

/** Locks, alarms, garage doors and gates: what keeps strangers out. */
export function guardsEntry({ kind, class: sort = "" }: Pick<Device, "kind" | "class">): boolean {
  if (kind === "lock") return sort !== "child_lock";
  return kind === "alarm_control_panel" || (kind === "cover" && /^(garage|gate)/i.test(sort));
}

const hazards = ["moisture", "leak", "smoke", "gas", "carbon_monoxide", "problem", "safety"];

/** A sensor whose "on" is bad news. */
export function isHazard({ kind, class: sort = "" }: Pick<Device, "kind" | "class">): boolean {
  return kind === "binary_sensor" && hazards.includes(sort);
}

/** The value that a word such as "low" stands for in this field. */
export function namedValue({ named = {} }: Field, word: string): Value | undefined {
  return Object.hasOwn(named, word.toLowerCase()) ? named[word.toLowerCase()] : undefined;
}

const garageWords = /garage|garaje|garagem|sectional|roller.?door|overhead.?door|车库/i;
const gateWords = /\bgates?\b|\b(hof|garten|einfahrts)?tor\b|portail|port[oó]n|cancello|大门|院门/i;
const otherCovers = /blind|curtain|shade|window|vent|awning|skylight|fenster|窗/i;

/** Few makers give a cover its class, and one that opens the house must not pass for a blind. */
export function classByName(kind: Kind, name = ""): string | undefined {
  const words = name.replace(/[_.-]+/g, " ");
  if (kind !== "cover" || otherCovers.test(words)) return undefined;
  return garageWords.test(words) ? "garage" : gateWords.test(words) ? "gate" : undefined;
}
