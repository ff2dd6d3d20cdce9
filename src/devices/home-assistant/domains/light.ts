import { parseColour } from "../../colour.js";
import { featuresOf } from "../../translation.js";
import { type Domain, numberIn, switchedBy, wordsIn } from "./domain.js";

const colourModes = ["hs", "xy", "rgb", "rgbw", "rgbww"];

export const light: Domain = {
  spec({ attributes }) {
    const modes = wordsIn(attributes.supported_color_modes);
    const hasWarmth = modes.includes("color_temp");
    const range = {
      min: numberIn(attributes.min_color_temp_kelvin),
      max: numberIn(attributes.max_color_temp_kelvin),
    };
    return {
      features: featuresOf({
        on: true,
        brightness: modes.some((mode) => mode !== "onoff" && mode !== "unknown"),
        color: modes.some((mode) => colourModes.includes(mode)),
        color_temp: hasWarmth,
      }),
      fields: hasWarmth ? { color_temp: range } : undefined,
    };
  },
  read(entity) {
    const level = numberIn(entity.attributes.brightness);
    return {
      ...switchedBy(entity),
      brightness: level
        ? Math.max(Math.round((level * 100) / 255), 1)
        : entity.state === "off"
          ? 0
          : undefined,
      color_temp: numberIn(entity.attributes.color_temp_kelvin),
    };
  },
  plan({ set: { on, brightness, color, color_temp } }) {
    if (on === false) return { calls: [["turn_off"]], expect: { on } };
    // A lamp shows a colour or a white, and Home Assistant refuses both at once.
    const warmth =
      color === undefined && color_temp !== undefined ? Math.round(Number(color_temp)) : undefined;
    const rgb_color = color === undefined ? undefined : parseColour(String(color));
    return {
      calls: [["turn_on", { brightness_pct: brightness, rgb_color, color_temp_kelvin: warmth }]],
      expect: { on: true, brightness, color_temp: warmth },
    };
  },
};
