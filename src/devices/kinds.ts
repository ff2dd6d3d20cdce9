/** What each kind of device is made of, and what "on" means for it. */
import type { Device, Field, Kind, State, Value } from "./device.js";

const flag: Field = { type: "boolean", settable: true };
const percent: Field = { type: "number", settable: true, unit: "%", min: 0, max: 100 };
const oneOf = (...options: string[]): Field => ({ type: "text", settable: true, options });

export const vacuumActivities = { start: "cleaning", stop: "idle", return_to_base: "returning" } as const;

interface KindTraits {
  fields: Record<string, Field>;
  /** The settable fields that a device has unless its `features` say otherwise. */
  features: string[];
  /** What a condition or a question means when it names no field. */
  main: string;
  /** The values of `main` at rest and at work. Limits such as `max_on` count the time away from rest. */
  power?: { off: Value; on: Value };
}

const switched = { main: "on", power: { off: false, on: true } };
const positioned: KindTraits = {
  fields: { position: percent },
  features: ["position"],
  main: "position",
  power: { off: 0, on: 100 },
};

export const kindTraits: Record<Kind, KindTraits> = {
  light: {
    ...switched,
    fields: {
      on: flag,
      brightness: percent,
      color: { type: "text", settable: true },
      color_temp: { type: "number", settable: true, unit: "K", min: 1_000, max: 10_000 },
    },
    features: ["on"],
  },
  switch: { ...switched, fields: { on: flag }, features: ["on"] },
  fan: { ...switched, fields: { on: flag, speed: percent }, features: ["on"] },
  cover: positioned,
  valve: positioned,
  lock: { fields: { locked: flag }, features: ["locked"], main: "locked", power: { off: true, on: false } },
  climate: {
    ...switched,
    fields: {
      on: flag,
      target_temperature: { type: "number", settable: true },
      mode: oneOf("off", "heat", "cool", "heat_cool", "auto", "dry", "fan_only"),
      current_temperature: { type: "number", settable: false },
    },
    features: ["on", "target_temperature"],
  },
  vacuum: {
    fields: {
      activity: oneOf("docked", "cleaning", "returning", "idle"),
      action: oneOf(...Object.keys(vacuumActivities)),
    },
    features: ["activity", "action"],
    main: "activity",
    power: { off: "idle", on: "cleaning" },
  },
  media_player: {
    ...switched,
    fields: {
      on: flag,
      playback: oneOf("playing", "paused", "idle"),
      volume: percent,
      muted: flag,
      track: { type: "number", settable: true, min: 0, step: 1 },
    },
    features: ["on", "playback", "volume", "muted", "track"],
  },
  number: { fields: { value: { type: "number", settable: true } }, features: ["value"], main: "value" },
  select: { fields: { value: { type: "text", settable: true } }, features: ["value"], main: "value" },
  button: {
    fields: { press: { type: "boolean", settable: true, options: [true] } },
    features: ["press"],
    main: "press",
  },
  sensor: { fields: { value: { type: "any", settable: false } }, features: [], main: "value" },
  binary_sensor: { fields: { on: { type: "boolean", settable: false } }, features: [], main: "on" },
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
