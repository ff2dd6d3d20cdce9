import type { Kind } from "../../device.js";
import { climate, humidifier, waterHeater } from "./climate.js";
import type { Domain } from "./domain.js";
import { fan } from "./fan.js";
import { light } from "./light.js";
import { mediaPlayer } from "./media-player.js";
import { opening } from "./openings.js";
import { alarm, lock } from "./security.js";
import { binarySensor, event, number, pressedWith, select, sensor, switched } from "./simple.js";
import { vacuum } from "./vacuum.js";

export const domains: Record<Kind, Domain> = {
  ...{ light, fan, lock, climate, humidifier, vacuum, number, select, sensor, event },
  switch: switched,
  siren: switched,
  cover: opening("cover"),
  valve: opening("valve"),
  water_heater: waterHeater,
  media_player: mediaPlayer,
  alarm_control_panel: alarm,
  binary_sensor: binarySensor,
  button: pressedWith("press"),
  scene: pressedWith("turn_on"),
};
