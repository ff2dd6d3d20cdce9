import cssColours from "color-name";
import { BridleError } from "../core/errors.js";

export type Rgb = [red: number, green: number, blue: number];

const named = new Map<string, readonly number[]>(Object.entries(cssColours));

/** A CSS colour name or `#rrggbb`, at full intensity: brightness is a field of its own. */
export function parseColour(text: string): Rgb {
  const name = text.toLowerCase().replace(/[\s_-]/g, "");
  const hex = /^#?([\da-f]{2})([\da-f]{2})([\da-f]{2})$/.exec(name)?.slice(1);
  const rgb = named.get(name) ?? hex?.map((pair) => Number.parseInt(pair, 16));
  if (!rgb?.some(Boolean))
    throw new BridleError(
      "bad_input",
      `"${text}" is not a colour of light. Use a name such as red, or #rrggbb.`,
    );
  return dimmed(rgb as Rgb, 255 / Math.max(...rgb));
}

export function dimmed(rgb: Rgb, ratio: number): Rgb {
  return rgb.map((channel) => Math.round(channel * ratio)) as Rgb;
}

const rounded = (value: number) => Number(value.toFixed(3));

/** Degrees and percent. */
export function hueAndSaturation([red, green, blue]: Rgb): [number, number] {
  const high = Math.max(red, green, blue);
  const range = high - Math.min(red, green, blue);
  if (range === 0) return [0, 0];
  const sixth =
    high === red
      ? (green - blue) / range
      : high === green
        ? 2 + (blue - red) / range
        : 4 + (red - green) / range;
  return [rounded((sixth * 60 + 360) % 360), rounded((range / high) * 100)];
}

/** CIE xy, by the wide-gamut matrix that Zigbee lamps expect. */
export function chromaticity(rgb: Rgb): [number, number] {
  const [red, green, blue] = rgb.map((channel) =>
    channel > 10 ? ((channel / 255 + 0.055) / 1.055) ** 2.4 : channel / 255 / 12.92,
  ) as Rgb;
  const x = red * 0.664511 + green * 0.154324 + blue * 0.162028;
  const y = red * 0.283881 + green * 0.668433 + blue * 0.047685;
  const z = red * 0.000088 + green * 0.07231 + blue * 0.986039;
  return [rounded(x / (x + y + z)), rounded(y / (x + y + z))];
}
