/** Volumes and flow rates, so that "two litres" can become a running time. */
import { parseDurationMs } from "../core/duration.js";

const usGallonMl = 3_785.411784;
const volumeUnits: [RegExp, number][] = [
  [/^(ml|millilit(re|er)s?)$/, 1],
  [/^(l|lit(re|er)s?)$/, 1_000],
  [/^(gal|gallons?)$/, usGallonMl],
];

/** Reads `2 l`, `250ml` and `1.5 gallons`, which are US gallons. */
export function parseVolumeMl(text: string): number | undefined {
  const [, count, unit = ""] = /^(\d+(?:\.\d+)?|\.\d+)\s*([a-z]+)$/.exec(text.trim().toLowerCase()) ?? [];
  const unitMl = volumeUnits.find(([pattern]) => pattern.test(unit))?.[1];
  return unitMl && Number(count) * unitMl;
}

/** Reads `6 l/min` and `50 ml per 30s`. */
export function parseFlowMlPerSecond(text: string): number | undefined {
  const [volume = "", time = "", ...extra] = text.split(/\/|\bper\b/i);
  const volumeMl = parseVolumeMl(volume);
  const timeMs = parseDurationMs(/\d/.test(time) ? time : `1${time}`);
  return volumeMl && timeMs && extra.length === 0 ? (volumeMl / timeMs) * 1_000 : undefined;
}

/** How long a device runs to give this much. Undefined if it has no flow rate. */
export function pouringMs(
  { flowMlPerSecond }: { flowMlPerSecond?: number },
  volumeMl: number,
): number | undefined {
  return flowMlPerSecond && Math.round((volumeMl / flowMlPerSecond) * 1_000);
}

export function formatVolume(volumeMl: number): string {
  return volumeMl < 1_000
    ? `${Number(volumeMl.toFixed(1))} ml`
    : `${Number((volumeMl / 1_000).toFixed(2))} l`;
}
