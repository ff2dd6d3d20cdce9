/** The relays, lights, shutters and fan of a Tasmota `config` message. */

import { cleanName } from "../../clean-name.js";
import { parseColour } from "../../colour.js";
import { fanSteps } from "../../fan-steps.js";
import { asksForPower } from "../../translation.js";
import type { Behaviour, Outgoing } from "../entity.js";
import { lightScales } from "../kinds/light-scales.js";
import { at } from "../kinds/openings.js";
import { finiteNumber, type Payload } from "../payload.js";
import type { Found } from "./found.js";
import type { TasmotaDevice } from "./tasmota-device.js";

const relayTypes = { relay: 1, light: 2, shutter: 3 };
const lightTypes = { dimmer: 1, white: 2, rgb: 3, rgbw: 4, rgbcw: 5 };
const setOptions = { dimmerLeavesPower: 20, relaysAreLights: 30, separateChannels: 68, narrowWhite: 82 };

export function tasmotaOutputs(device: TasmotaDevice): Found[] {
  const { rl, fn, so, if: isFan } = device.config;
  const found: Found[] = [];
  let shutters = 0;
  for (let index = 0; index < rl.length; index++) {
    const type = rl[index];
    const number = index + 1;
    if (type === relayTypes.shutter) {
      // A shutter is a pair of relays, which must never be switched one by one.
      if (rl[++index] !== relayTypes.shutter) continue;
      found.push(
        device.found("cover", `shutter${++shutters}`, `shutter ${shutters}`, shutter(device, shutters)),
      );
    } else if ((type === relayTypes.relay || type === relayTypes.light) && !(isFan && index > 0)) {
      const isDimmable = type === relayTypes.light && !isFan;
      const kind = isDimmable || isFan || so[setOptions.relaysAreLights] ? "light" : "switch";
      const behaviour = isDimmable ? light(device, number) : relay(device, number);
      // Tasmota names an output after itself until its owner does better.
      behaviour.spec.name = /^Tasmota\d*$/.test(fn[index] ?? "") ? undefined : cleanName(fn[index]);
      found.push(
        device.found(kind, `power${number}`, index > 0 ? `${kind} ${number}` : undefined, behaviour),
      );
    }
  }
  return isFan ? [...found, device.found("fan", "fan", "fan", fan(device))] : found;
}

function powerOf(device: TasmotaDevice, number: number) {
  return {
    read: (payload: Payload) =>
      device.onOff(payload.at(`POWER${number}`) ?? (number === 1 ? payload.at("POWER") : undefined)),
    command: (on: unknown) => device.command(`Power${number}`, device.config.state[on ? 1 : 0]),
  };
}

function relay(device: TasmotaDevice, number: number): Behaviour {
  const power = powerOf(device, number);
  return {
    spec: {},
    poll: device.command("STATE"),
    feeds: device.stateFeeds((payload) => ({ on: power.read(payload) })),
    plan: ({ set }) => ({ messages: [power.command(set.on)], expect: { on: set.on } }),
  };
}

/** Which of the device's channels this light has, and the names under which it is dimmed. */
function channelsOf({ config }: TasmotaDevice, number: number) {
  const { so, lk, lt_st, ty, rl } = config;
  if (so[setOptions.separateChannels]) {
    return { type: lightTypes.dimmer, command: `Channel${number}`, state: `Channel${number}`, colour: "" };
  }
  if (lk || lt_st < lightTypes.rgbw) {
    return { type: lt_st, command: ty ? "Dimmer3" : "Dimmer", state: "Dimmer", colour: "" };
  }
  const isColour = number - 1 === rl.indexOf(relayTypes.light);
  const white = lt_st === lightTypes.rgbw ? lightTypes.dimmer : lightTypes.white;
  const name = isColour ? "Dimmer1" : "Dimmer2";
  // A closing = leaves the white channels as they are.
  return { type: isColour ? lightTypes.rgb : white, command: name, state: name, colour: "=" };
}

function light(device: TasmotaDevice, number: number): Behaviour {
  const { so } = device.config;
  const power = powerOf(device, number);
  const channels = channelsOf(device, number);
  const [min_mireds, max_mireds] = so[setOptions.narrowWhite] ? [200, 380] : [153, 500];
  const scales = lightScales({ brightness_scale: 100, min_mireds, max_mireds });
  return {
    spec: scales.spec({
      brightness: channels.type >= lightTypes.dimmer,
      color: channels.type >= lightTypes.rgb,
      color_temp: channels.type === lightTypes.white || channels.type === lightTypes.rgbcw,
    }),
    poll: device.command("STATE"),
    feeds: device.stateFeeds((payload) => ({
      on: power.read(payload),
      brightness: scales.toPercent(payload.at(channels.state)),
      color_temp: scales.toKelvin(payload.at("CT")),
    })),
    plan(order) {
      const { on, brightness, color, color_temp } = order.set;
      if (!on) return { messages: [power.command(false)], expect: { on } };
      const level = typeof brightness === "number" ? scales.toLevel(brightness) : undefined;
      const warmth = typeof color_temp === "number" ? scales.toWarmth(color_temp) : undefined;
      const messages: Outgoing[] = [];
      if (color)
        messages.push(device.command("Color2", parseColour(String(color)).join(",") + channels.colour));
      if (warmth) messages.push(device.command("CT", warmth));
      if (level) messages.push(device.command(channels.command, level));
      if (asksForPower(order) || so[setOptions.dimmerLeavesPower]) messages.push(power.command(true));
      return { messages, expect: { on, brightness: level, color_temp: scales.toKelvin(warmth) } };
    },
  };
}

function shutter(device: TasmotaDevice, number: number): Behaviour {
  const isInverted = ((device.config.sho[number - 1] ?? 0) & 1) === 1;
  const turned = (position: number) => (isInverted ? 100 - position : position);
  const read = (find: Payload["at"]) => {
    const position = finiteNumber(find(`Shutter${number}`, "Position"));
    return position !== undefined && position >= 0 && position <= 100 ? at(turned(position)) : {};
  };
  return {
    spec: { features: ["position", "action"] },
    poll: device.command("STATUS", 10),
    feeds: [device.results((payload) => read((...path) => payload.at(...path))), ...device.sensorFeeds(read)],
    plan({ set: { position } }) {
      const verb =
        position === undefined ? "Stop" : position === 100 ? "Open" : position === 0 ? "Close" : "Position";
      const payload = verb === "Position" ? turned(Math.round(Number(position))) : "";
      return { messages: [device.command(`Shutter${verb}${number}`, payload)], expect: { position } };
    },
  };
}

function fan(device: TasmotaDevice): Behaviour {
  const { toStep, toPercent, traits } = fanSteps(3);
  let stepForOn = 2;
  return {
    spec: { features: ["on", "speed"], fields: { speed: traits } },
    poll: device.command("STATE"),
    feeds: device.stateFeeds((payload) => {
      const step = [0, 1, 2, 3].find((one) => one === finiteNumber(payload.at("FanSpeed")));
      stepForOn = step || stepForOn;
      return step === undefined ? {} : { on: step > 0, speed: toPercent(step) };
    }),
    plan({ set: { on, speed } }) {
      const step = !on ? 0 : speed === undefined ? stepForOn : toStep(Number(speed));
      return { messages: [device.command("FanSpeed", step)], expect: { on, speed: toPercent(step) } };
    },
  };
}
