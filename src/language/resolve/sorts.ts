/** What a device is called for being of its kind and class, in the lexicon's meanings. */
import type { Device, Kind } from "../../devices/device.js";
import type { Topic } from "../request.js";

const byKind: Record<Kind, string[]> = {
  light: ["light"],
  switch: ["switch"],
  fan: ["fan"],
  cover: ["cover"],
  valve: ["valve"],
  lock: ["lock", "door"],
  climate: ["thermostat"],
  vacuum: ["vacuum"],
  media_player: ["player", "music"],
  number: [],
  select: [],
  button: ["button"],
  sensor: ["sensor"],
  binary_sensor: ["sensor"],
  humidifier: [],
  water_heater: [],
  siren: [],
  scene: [],
  alarm_control_panel: [],
  event: [],
};

export function sortsOf(device: Device): string[] {
  const isGarageDoor = device.class === "garage" || device.class === "garage_door";
  return [...byKind[device.kind], ...(isGarageDoor ? ["door"] : [])];
}

/** What people also call a sort, when nothing fits the word better. */
export const looselyCalled: Record<string, string[]> = {
  light: ["lamp"],
  lamp: ["light"],
  blind: ["curtain"],
  curtain: ["blind"],
  shutter: ["blind"],
  plug: ["switch"],
  vent: ["window"],
  radio: ["speaker", "music"],
};

/** What a device may be when neither its class nor its name says. */
export const possiblyCalled: Partial<Record<Kind, string[]>> = {
  switch: ["plug"],
  cover: ["blind", "curtain"],
  media_player: ["speaker", "tv"],
  climate: ["heater", "ac"],
};

/** What an area also is: a porch is outside, and the door of the entry is the front door. */
export const placeImplies: Record<string, string[]> = {
  entry: ["front"],
  garden: ["outside", "yard"],
  yard: ["outside", "garden"],
  backyard: ["outside", "yard", "garden"],
  "front yard": ["outside", "yard", "garden"],
  lawn: ["outside"],
  porch: ["outside"],
  patio: ["outside", "terrace"],
  terrace: ["outside", "patio"],
  balcony: ["outside"],
  deck: ["outside"],
  driveway: ["outside"],
};

/** Who lives in or depends on what, so that a wish for the chicks finds the brooder. */
export const dwellersOf: Record<string, string[]> = {
  brooder: ["chick", "duckling"],
  incubator: ["egg"],
  coop: ["hen", "chicken", "bird"],
  hen: ["chicken", "bird"],
  chicken: ["hen", "bird"],
  stable: ["horse", "pony"],
  kennel: ["dog", "puppy"],
  hive: ["bee"],
  aquarium: ["fish"],
  pond: ["fish", "koi"],
  reef: ["coral"],
  propagator: ["seedling", "cutting"],
  propagation: ["seedling", "cutting"],
  lawn: ["grass", "turf"],
  nursery: ["baby"],
};

/** The property that each field answers to. */
export const propertiesOfField: Record<string, string[]> = {
  target_temperature: ["temperature", "target"],
  current_temperature: ["temperature"],
  color_temp: ["color_temp", "color"],
  muted: ["volume"],
  target_humidity: ["humidity", "target"],
  current_humidity: ["humidity"],
};

export const topicsOfKind: Partial<Record<Kind, Topic[]>> = {
  light: ["light"],
  fan: ["air", "speed"],
  climate: ["temperature"],
  vacuum: ["clean"],
  media_player: ["volume"],
};

/** The kinds that a name can make serve a topic. A light over the water tank waters nothing. */
export const kindsForTopic: Partial<Record<Topic, Kind[]>> = {
  water: ["switch", "valve"],
  heat: ["switch", "climate"],
  cool: ["switch", "climate", "fan"],
  air: ["switch", "cover", "valve"],
  light: ["switch"],
  shade: ["cover"],
};

export const propertyOfTopic: Partial<Record<Topic, string>> = {
  light: "brightness",
  volume: "volume",
  temperature: "temperature",
  heat: "temperature",
  cool: "temperature",
  speed: "speed",
  humidity: "humidity",
  moisture: "moisture",
};
