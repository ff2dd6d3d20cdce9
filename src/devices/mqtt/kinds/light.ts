import { z } from "zod";
import { chromaticity, hueAndSaturation, parseColour, type Rgb } from "../../colour.js";
import type { Heard, Order } from "../../translation.js";
import type { Behaviour } from "../entity.js";
import type { Payload } from "../payload.js";
import type { Py } from "../template/values.js";
import { type Config, defineKind, feed, int, invalid, key, message, onOff } from "./keys.js";
import { basicLight, basicLightKeys } from "./light-basic.js";
import { lightScales, sharedLightKeys } from "./light-scales.js";

const jsonLightKeys = {
  ...sharedLightKeys,
  supported_color_modes: key.words,
  brightness: key.flag,
  // How emitters said it before `supported_color_modes`.
  color_temp: key.flag,
  rgb: key.flag,
  hs: key.flag,
  xy: key.flag,
};

const templateLightKeys = {
  ...sharedLightKeys,
  command_on_template: key.template,
  command_off_template: key.template,
  state_template: key.template,
  brightness_template: key.template,
  color_temp_template: key.template,
  red_template: key.template,
  green_template: key.template,
  blue_template: key.template,
};

export const lightKeysBySchema = { basic: basicLightKeys, json: jsonLightKeys, template: templateLightKeys };

export const lightKind = defineKind(
  {
    ...basicLightKeys,
    ...jsonLightKeys,
    ...templateLightKeys,
    schema: z
      .preprocess(
        (input) => String(input).toLowerCase().replace("default", "basic"),
        z.enum(["basic", "json", "template"]),
      )
      .optional(),
  },
  (config) => {
    if (!config.command_topic) invalid("It needs a command_topic, such as lamp/set.");
    return { basic: basicLight, json: jsonLight, template: templateLight }[config.schema ?? "basic"](config);
  },
);

/** What an order to switch on asks for, in the device's scales. */
function wanted({ set }: Order, scales: ReturnType<typeof lightScales>) {
  const { on, brightness, color, color_temp } = set;
  return {
    level: on && typeof brightness === "number" ? scales.toLevel(brightness) : undefined,
    warmth: on && typeof color_temp === "number" ? scales.toWarmth(color_temp) : undefined,
    rgb: on && typeof color === "string" ? parseColour(color) : undefined,
  };
}

function jsonColour(modes: string[], rgb: Rgb): object {
  const [[r, g, b], [h, s], [x, y]] = [rgb, hueAndSaturation(rgb), chromaticity(rgb)];
  if (modes.includes("rgb")) return { r, g, b };
  if (modes.includes("rgbw")) return { r, g, b, w: 0 };
  if (modes.includes("rgbww")) return { r, g, b, c: 0, w: 0 };
  return modes.includes("hs") ? { h, s } : { x, y };
}

function jsonLight(config: Config<typeof jsonLightKeys>): Behaviour {
  const scales = lightScales(config);
  const modes =
    config.supported_color_modes ??
    (["color_temp", "rgb", "hs", "xy"] as const).filter((mode) => config[mode]);
  const read = (payload: Payload): Heard => {
    const state = payload.at("state");
    return {
      on: state instanceof Object ? undefined : onOff(state === null ? "None" : String(state)),
      brightness: scales.toPercent(payload.at("brightness")),
      color_temp: scales.toKelvin(payload.at("color_temp")),
    };
  };
  return {
    spec: scales.spec({
      brightness: config.brightness || modes.some((mode) => mode !== "onoff"),
      color: modes.some((mode) => /^(rgb|hs|xy)/.test(mode)),
      color_temp: modes.includes("color_temp"),
    }),
    feeds: config.state_topic ? [{ topic: config.state_topic, read }] : [],
    plan(order) {
      const { level, warmth, rgb } = wanted(order, scales);
      const state = order.set.on ? "ON" : "OFF";
      const body = { state, brightness: level, color_temp: warmth, color: rgb && jsonColour(modes, rgb) };
      const expect = {
        on: order.set.on,
        brightness: scales.toPercent(level),
        color_temp: scales.toKelvin(warmth),
      };
      return {
        messages: [message(order, config.command_topic, JSON.stringify(body))],
        expect: config.state_topic ? expect : {},
      };
    },
  };
}

function templateLight(config: Config<typeof templateLightKeys>): Behaviour {
  const { state_topic, state_template, brightness_template, color_temp_template } = config;
  if (!config.command_on_template || !config.command_off_template) {
    invalid("With the template schema it needs command_on_template and command_off_template.");
  }
  const scales = lightScales({ ...config, brightness_scale: 255 });
  return {
    spec: scales.spec({
      brightness: brightness_template,
      color: config.red_template && config.green_template && config.blue_template,
      color_temp: color_temp_template,
    }),
    feeds: [
      ...feed(state_topic, state_template, (text) => ({ on: onOff(text, "on", "off") })),
      ...feed(brightness_template && state_topic, brightness_template, (text) => ({
        brightness: scales.toPercent(text),
      })),
      ...feed(color_temp_template && state_topic, color_temp_template, (text) => ({
        color_temp: scales.toKelvin(text),
      })),
    ],
    plan(order) {
      const { on } = order.set;
      const { level, warmth, rgb } = wanted(order, scales);
      const variables: Record<string, Py> = { state: on };
      if (level) variables.brightness = int(level);
      if (warmth) variables.color_temp = int(warmth);
      if (rgb) {
        const [hue, sat] = hueAndSaturation(rgb);
        Object.assign(variables, { red: int(rgb[0]), green: int(rgb[1]), blue: int(rgb[2]), hue, sat });
      }
      const source = on ? config.command_on_template : config.command_off_template;
      const expect = {
        on: state_template ? on : undefined,
        brightness: scales.toPercent(level),
        color_temp: scales.toKelvin(warmth),
      };
      return {
        messages: [message(order, config.command_topic, null, source, variables)],
        expect: state_topic ? expect : {},
      };
    },
  };
}
