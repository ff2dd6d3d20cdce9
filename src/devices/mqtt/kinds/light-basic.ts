/** The default schema of a light: a topic for each thing that it can do. */
import { z } from "zod";
import { chromaticity, dimmed, hueAndSaturation, parseColour, type Rgb } from "../../colour.js";
import type { Order } from "../../translation.js";
import type { Behaviour, Outgoing, Plan } from "../entity.js";
import { type Config, feed, int, key, message, onOff } from "./keys.js";
import { lightScales, sharedLightKeys } from "./light-scales.js";

export const basicLightKeys = {
  ...sharedLightKeys,
  payload_on: key.word,
  payload_off: key.word,
  state_value_template: key.template,
  value_template: key.template,
  on_command_type: z.enum(["first", "last", "brightness"]).optional(),
  brightness_command_topic: key.command,
  brightness_command_template: key.template,
  brightness_state_topic: key.state,
  brightness_value_template: key.template,
  color_temp_command_topic: key.command,
  color_temp_command_template: key.template,
  color_temp_state_topic: key.state,
  color_temp_value_template: key.template,
  rgb_command_topic: key.command,
  rgb_command_template: key.template,
  rgb_state_topic: key.state,
  rgb_value_template: key.template,
  rgbw_command_topic: key.command,
  rgbw_command_template: key.template,
  rgbww_command_topic: key.command,
  rgbww_command_template: key.template,
  hs_command_topic: key.command,
  hs_command_template: key.template,
  xy_command_topic: key.command,
  xy_command_template: key.template,
};

type BasicLight = Config<typeof basicLightKeys>;

function colourMessage(config: BasicLight, order: Order, rgb: Rgb): Outgoing {
  const send = (mode: "rgb" | "rgbw" | "rgbww" | "hs" | "xy", parts: Record<string, number | bigint>) =>
    message(
      order,
      config[`${mode}_command_topic`],
      Object.values(parts).join(","),
      config[`${mode}_command_template`],
      parts,
    );
  const channels = { red: int(rgb[0]), green: int(rgb[1]), blue: int(rgb[2]) };
  if (config.rgb_command_topic) return send("rgb", channels);
  if (config.rgbw_command_topic) return send("rgbw", { ...channels, white: 0n });
  if (config.rgbww_command_topic) return send("rgbww", { ...channels, cold_white: 0n, warm_white: 0n });
  const [[hue, sat], [x, y]] = [hueAndSaturation(rgb), chromaticity(rgb)];
  return config.hs_command_topic ? send("hs", { hue, sat }) : send("xy", { x, y });
}

export function basicLight(config: BasicLight): Behaviour {
  const {
    payload_on = "ON",
    payload_off = "OFF",
    on_command_type = "last",
    brightness_command_topic,
  } = config;
  const { toLevel, toPercent, toWarmth, toKelvin, spec } = lightScales(config);
  const hasChannels = config.rgb_command_topic ?? config.rgbw_command_topic ?? config.rgbww_command_topic;
  const dimsByChannels = hasChannels && !brightness_command_topic;
  let lastColour: Rgb = [255, 255, 255];

  const readChannels = (text: string) => {
    const rgb = text.split(",").map(Number) as Rgb;
    const high = Math.max(...rgb.slice(0, 3));
    if (rgb.length !== 3 || !(high > 0 && high <= 255)) return {};
    lastColour = dimmed(rgb, 255 / high);
    return config.brightness_state_topic ? {} : { brightness: Math.max(Math.round(high / 2.55), 1) };
  };

  const planOn = (order: Order): Plan => {
    const { color, color_temp } = order.set;
    const isOnByLevel = on_command_type === "brightness" && (brightness_command_topic || hasChannels);
    const presentLevel = Number(order.last.brightness ?? 100);
    const brightness = order.set.brightness ?? (isOnByLevel ? presentLevel : undefined);
    const plan: Plan = { messages: [], expect: {} };
    if (color !== undefined) lastColour = parseColour(String(color));
    if (color !== undefined || (dimsByChannels && brightness !== undefined)) {
      const ratio = dimsByChannels ? Number(brightness ?? presentLevel) / 100 : 1;
      plan.messages.push(colourMessage(config, order, dimmed(lastColour, ratio)));
      if (dimsByChannels && config.rgb_state_topic) plan.expect.brightness = order.set.brightness;
    }
    if (brightness !== undefined && brightness_command_topic) {
      const level = toLevel(Number(brightness));
      plan.messages.push(
        message(order, brightness_command_topic, int(level), config.brightness_command_template),
      );
      if (config.brightness_state_topic && "brightness" in order.set)
        plan.expect.brightness = toPercent(level);
    }
    if (typeof color_temp === "number") {
      const warmth = toWarmth(color_temp);
      plan.messages.push(
        message(order, config.color_temp_command_topic, int(warmth), config.color_temp_command_template),
      );
      if (config.color_temp_state_topic) plan.expect.color_temp = toKelvin(warmth);
    }
    const on = message(order, config.command_topic, payload_on);
    if (!isOnByLevel) plan.messages[on_command_type === "first" ? "unshift" : "push"](on);
    // A lamp that is already on may answer only with what changed.
    if (config.state_topic && !(order.last.on && order.implied.includes("on"))) plan.expect.on = true;
    return plan;
  };

  return {
    spec: spec({
      brightness: brightness_command_topic ?? hasChannels,
      color: hasChannels ?? config.hs_command_topic ?? config.xy_command_topic,
      color_temp: config.color_temp_command_topic,
    }),
    feeds: [
      ...feed(config.state_topic, config.state_value_template ?? config.value_template, (text) => ({
        on: onOff(text, payload_on, payload_off),
      })),
      ...feed(config.rgb_state_topic, config.rgb_value_template, readChannels, {}),
      ...feed(
        config.brightness_state_topic,
        config.brightness_value_template,
        (text) => ({ brightness: toPercent(text) }),
        {},
      ),
      ...feed(
        config.color_temp_state_topic,
        config.color_temp_value_template,
        (text) => ({ color_temp: toKelvin(text) }),
        {},
      ),
    ],
    plan: (order) =>
      order.set.on
        ? planOn(order)
        : {
            messages: [message(order, config.command_topic, payload_off)],
            expect: config.state_topic ? { on: false } : {},
          },
  };
}
