import type { Kind } from "../device.js";
import { kindTraits } from "../kinds.js";
import { defineLink, type WiredDevice } from "../link.js";
import { idleKeyProblems } from "../wiring-keys.js";
import { type BoardOptions, type BoardWiring, options, wiring } from "./config.js";

const pinKinds: Kind[] = ["switch", "light", "fan", "valve", "cover", "lock", "binary_sensor"];

/** A Raspberry Pi's header has GPIO 0 to 27. Its other lines work the Wi-Fi, the SD card and the power supply. */
const headerLineMax = 27;
const linesByPosition: Record<number, number> = {
  28: 1,
  29: 5,
  31: 6,
  32: 12,
  33: 13,
  35: 19,
  36: 16,
  37: 26,
  38: 20,
  40: 21,
};

function offTheHeader(pin: number): string {
  const line = linesByPosition[pin];
  const meant =
    line === undefined
      ? "Give the GPIO number, not the position."
      : `Position ${pin} on the header is GPIO ${line}: write pin: ${line}.`;
  return `GPIO ${pin} is not on a Raspberry Pi's header. ${meant} If you do mean line ${pin}, name its chip.`;
}

function problemsWith({ spec, wiring: given }: WiredDevice<BoardWiring>, { chip }: BoardOptions): string[] {
  const { kind } = spec;
  const [source, ...others] = (["pin", "onewire", "iio", "hwmon"] as const).filter(
    (key) => given[key] !== undefined,
  );
  if (!source || others.length > 0) return ["Give exactly one of pin, onewire, iio and hwmon under board."];
  const isPin = source === "pin";
  if (isPin && !pinKinds.includes(kind))
    return [`A pin is on or off, so it can be a ${pinKinds.join(", ")}.`];
  if (!isPin && kind !== "sensor") return [`${source} gives readings, so the kind must be sensor.`];
  const hasChannels = source === "iio" || source === "hwmon";
  const isInputPin = kind === "binary_sensor";
  const applies = {
    chip: isPin,
    active_low: isPin,
    pull: isInputPin,
    debounce: isInputPin,
    channel: hasChannels,
    poll: !isPin,
  };
  const problems = idleKeyProblems(kind, given, applies);
  if (given.pin !== undefined && given.pin > headerLineMax && !(given.chip ?? chip))
    problems.push(offTheHeader(given.pin));
  if (hasChannels && !given.channel)
    problems.push(`Say which channel to read, such as ${source === "iio" ? "temp" : "temp1"}.`);
  if (spec.features?.some((field) => field !== kindTraits[kind].main))
    problems.push("A pin can only be switched.");
  return problems;
}

export const boardLink = defineLink<BoardOptions, BoardWiring>({
  type: "board",
  options,
  wiring,
  checkDevice: problemsWith,
  async create(given, devices, host) {
    const [{ BoardLink }, { kernelGpio }] = await Promise.all([
      import("./board-link.js"),
      import("./gpio.js"),
    ]);
    return new BoardLink(given, devices, host, kernelGpio);
  },
});
