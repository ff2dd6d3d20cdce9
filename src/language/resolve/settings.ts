/** What a verb means for one device. */
import { type Device, fieldOf, type State } from "../../devices/device.js";
import { kindTraits, namedValue } from "../../devices/kinds.js";
import type { Change } from "../../safety/command.js";
import { inUnitOf, type Quantity } from "../read/values.js";
import type { CommandKind, Topic } from "../request.js";
import { keyOf, toWords } from "../words.js";
import { propertyOfTopic } from "./sorts.js";

export interface Order {
  verb: CommandKind;
  topic?: Topic;
  property?: string;
  quantity?: Quantity;
  /** "A bit" was said. */
  slightly: boolean;
  /** "All the way" was said. */
  fully: boolean;
  /** The target is called a lock. */
  namesLock?: boolean;
  /** The target is what plays, not the player. */
  aboutMusic: boolean;
  /** The target is more than a place or "it". A warmer lamp changes colour; a warmer room does not. */
  isNamed: boolean;
}

export interface Setting {
  set: Record<string, Change>;
  /** The verb is not the device's own, as in "close the light", so any device whose verb it is comes first. */
  stretched?: boolean;
}

const mainLevel: Partial<Record<Device["kind"], string>> = {
  light: "brightness",
  fan: "speed",
  cover: "position",
  valve: "position",
  climate: "target_temperature",
  water_heater: "target_temperature",
  humidifier: "target_humidity",
  media_player: "volume",
  number: "value",
  select: "value",
};

const looseSteps: Record<string, number> = { volume: 10, color_temp: 500, target_temperature: 1 };
const looseStepPercent = 20;

/** Undefined if the device cannot do it. */
export function settingFor(device: Device, order: Order, state: State): Setting | undefined {
  const setting = propose(device, order, state);
  if (!setting) return undefined;
  const { activity } = setting.set;
  if (typeof activity === "string" && !fieldOf(device, "activity")?.settable) {
    setting.set = { action: { cleaning: "start", idle: "stop" }[activity] ?? "return_to_base" };
  }
  return Object.keys(setting.set).every((field) => fieldOf(device, field)?.settable) ? setting : undefined;
}

function propose(device: Device, order: Order, state: State): Setting | undefined {
  const { kind } = device;
  const { verb } = order;
  const only = (wanted: Device["kind"], set: Setting["set"]) => (kind === wanted ? { set } : undefined);
  const stretch = (to: CommandKind): Setting | undefined => {
    const setting = propose(device, { ...order, verb: to }, state);
    return setting && { ...setting, stretched: true };
  };
  switch (verb) {
    case "stop":
      if (kind === "cover") return { set: { action: "stop" } };
      return power(device, order, state);
    case "on":
    case "off":
      if (order.property === "oscillating") return { set: { oscillating: verb === "on" } };
      // A child lock is switched on. A door is never unlocked by an "off".
      if (kind === "lock" && verb === "on" && order.namesLock) return { set: { locked: true } };
      return power(device, order, state);
    case "open":
    case "close": {
      const opens = verb === "open";
      if (order.property === "tilt") return { set: { tilt: opens ? 100 : 0 } };
      if (kind === "lock") return stretch(opens ? "unlock" : "lock");
      if (kind !== "cover" && kind !== "valve")
        return fieldOf(device, "press") ? undefined : stretch(opens ? "on" : "off");
      if (order.slightly) return step(device, { ...order, verb: opens ? "up" : "down" }, state);
      return { set: { position: opens ? 100 : 0 } };
    }
    case "toggle":
      return kindTraits[kind].power && { set: { [kindTraits[kind].main]: { toggle: true } } };
    case "lock":
    case "unlock":
      return only("lock", { locked: verb === "lock" });
    case "set":
      return absolute(device, order, state);
    case "up":
    case "down":
      return step(device, order, state);
    case "play":
    case "pause":
      if (verb === "play" && order.property === "volume") return only("media_player", { muted: false });
      if (fieldOf(device, "playback")?.settable)
        return { set: { playback: verb === "play" ? "playing" : "paused" } };
      return kind === "cover" || kind === "button" ? undefined : stretch(verb === "play" ? "on" : "off");
    case "next":
    case "previous":
      return only("media_player", { track: { by: verb === "next" ? 1 : -1 } });
    case "mute":
    case "unmute":
      if (verb === "mute" && !fieldOf(device, "muted")) return only("media_player", { volume: 0 });
      return only("media_player", { muted: verb === "mute" });
    case "dock":
      return only("vacuum", { activity: "returning" });
    case "press":
      return { set: { press: true } };
  }
}

function power(device: Device, order: Order, state: State): Setting | undefined {
  const on = order.verb === "on";
  const { main, power } = kindTraits[device.kind];
  if (fieldOf(device, "press"))
    return on ? { set: { press: true }, stretched: device.kind === "button" } : undefined;
  if (device.kind === "alarm_control_panel") return { set: { action: on ? "arm_away" : "disarm" } };
  if (!power || device.kind === "lock") return undefined;
  if (device.kind === "cover") {
    // A cover has no clear "on", so it is moved only when the topic says which way.
    if (order.topic !== "air" && order.topic !== "shade" && order.topic !== "cool") return undefined;
    const opensToServe = order.topic !== "shade" || device.class === "awning" || /awning/i.test(device.name);
    return { set: { position: on === opensToServe ? 100 : 0 }, stretched: order.topic === "air" };
  }
  if (device.kind === "media_player") {
    if (order.property === "volume" || order.topic === "volume") return { set: { muted: !on } };
    const isPlayback = on ? order.aboutMusic && state.on !== false : order.verb === "stop";
    if (fieldOf(device, "playback")?.settable && (isPlayback || !fieldOf(device, "on")?.settable)) {
      return { set: { playback: on ? "playing" : "paused" } };
    }
  }
  return { set: { [main]: on ? power.on : power.off } };
}

export function levelField(
  device: Device,
  { property, topic, isNamed }: Pick<Order, "property" | "topic" | "isNamed">,
): string | undefined {
  const wanted = property ?? (topic && propertyOfTopic[topic]);
  if (!wanted || device.kind === "number" || device.kind === "select") return mainLevel[device.kind];
  if (device.kind === "humidifier" && (wanted === "humidity" || wanted === "target"))
    return "target_humidity";
  if (wanted === "temperature" || wanted === "target") {
    if (device.kind === "fan" && topic === "cool") return "speed";
    return device.kind === "light" && (property || isNamed) ? "color_temp" : "target_temperature";
  }
  return wanted;
}

function step(device: Device, order: Order, state: State): Setting | undefined {
  const name = levelField(device, order);
  const field = name === undefined ? undefined : fieldOf(device, name);
  const { quantity, topic } = order;
  let sign = order.verb === "up" ? 1 : -1;
  if (order.fully && !quantity)
    return absolute(device, { ...order, quantity: { level: sign > 0 ? "max" : "min", key: "" } }, state);
  if (!name || !field?.settable) {
    // More light or heat from a device with no dial is to turn it on.
    const isWish = topic !== undefined && topic !== "temperature" && sign > 0 && !quantity && !order.property;
    const setting =
      isWish && topic !== "volume" && topic !== "speed"
        ? power(device, { ...order, verb: "on" }, state)
        : undefined;
    return setting && { ...setting, stretched: true };
  }
  if (field.type !== "number") return undefined;
  if (name === "target_temperature" && topic === "cool") sign = -1;
  // Warmer light has fewer kelvins.
  if (name === "color_temp" && topic === "temperature") sign = -sign;
  if (quantity) {
    const by = inUnitOf(field.unit, quantity, true);
    return by === undefined ? undefined : { set: { [name]: { by: sign * Math.abs(by) } } };
  }
  if (name === "position" && device.kind === "cover" && topic === "shade") sign = -sign;
  if (
    name === "position" &&
    (field.options || (!order.slightly && (device.kind === "cover" || !state.position)))
  ) {
    return { set: { position: sign > 0 ? 100 : 0 } };
  }
  const span = (field.max ?? 100) - (field.min ?? 0);
  const usual = name === "value" ? Math.max(field.step ?? 0, Math.round(span / 10)) : looseSteps[name];
  const size = (usual ?? looseStepPercent) * (/f$/i.test(field.unit ?? "") ? 2 : 1);
  return { set: { [name]: { by: sign * size, loose: true } } };
}

function absolute(device: Device, order: Order, state: State): Setting | undefined {
  const { quantity, property } = order;
  if (!quantity) return undefined;
  const listed = optionFor(device, quantity, property);
  if (listed) return { set: listed };
  if (device.kind === "light" && (quantity.kelvin || quantity.color)) {
    if (property === "brightness") return undefined;
    return { set: quantity.kelvin ? { color_temp: quantity.kelvin } : { color: quantity.color as string } };
  }
  const isKelvin =
    quantity.unit === "kelvin" || (!property && !quantity.unit && (quantity.number ?? 0) >= 1_000);
  const name = device.kind === "light" && isKelvin ? "color_temp" : levelField(device, order);
  const field = name === undefined ? undefined : fieldOf(device, name);
  if (!name || field?.type !== "number") {
    const isFull = quantity.level === "max" && !property;
    return isFull && device.kind !== "select" ? power(device, { ...order, verb: "on" }, state) : undefined;
  }
  const { level } = quantity;
  if (level === "max" || level === "min") {
    const edge = level === "min" && (name === "brightness" || name === "speed") ? 1 : field[level];
    return edge === undefined ? undefined : { set: { [name]: edge } };
  }
  if (level && name === "speed") return { set: { speed: level === "high" ? 100 : 33 } };
  if (level) {
    return step(
      device,
      { ...order, verb: level === "high" ? "up" : "down", quantity: undefined, slightly: true },
      state,
    );
  }
  // A small speed with no unit counts the device's steps. One that gives no steps has three.
  const isCounted = name === "speed" && !quantity.unit && (quantity.isStep || property === "speed");
  const steps = Math.round(100 / (field.step && field.step > 1 ? field.step : 100 / 3));
  if (isCounted && Number(quantity.number) <= steps)
    return { set: { speed: Math.round((100 * Number(quantity.number)) / steps) } };
  const value = inUnitOf(field.unit, quantity);
  if (value === undefined || (name === "color_temp" && !isKelvin && value < 200)) return undefined;
  // A bare number for a TV may be a channel, so it is not taken as a volume.
  if (name === "volume" && !property && !order.topic && !quantity.unit && device.class === "tv")
    return undefined;
  return { set: { [name]: value } };
}

/** A word that one of the device's own lists holds: a mode, a preset, a named speed. */
function optionFor(device: Device, { key, mode }: Quantity, property: string | undefined): State | undefined {
  const fields = Object.entries(device.fields).filter(([, { settable }]) => settable);
  const asked = fields.filter(([name]) => name === property || (property === "speed" && name === "fan_mode"));
  for (const [name, field] of [...asked, ...fields]) {
    const keyFor = (option: unknown) => keyOf(toWords(String(option)));
    const isSaid = (option: unknown) => keyFor(option) === key || option === mode;
    // An action may be named by its last word, as "away" names "arm away".
    const isEnd = (option: unknown) => name === "action" && keyFor(option).endsWith(` ${key}`);
    const option =
      field.options?.find((each) => typeof each === "string" && (isSaid(each) || isEnd(each))) ??
      namedValue(field, key);
    if (option !== undefined) return { [name]: option };
  }
  return undefined;
}
