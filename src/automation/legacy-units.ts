/** What an earlier release stored, in a form that today's code would refuse or overlook. */
import { parseDurationMs } from "../core/duration.js";

const conditionKeys = ["when", "while", "if", "wait_until"];
const valueWithUnit =
  /"[^"]*"|'[^']*'|(?<=(?:[<>=]|\b(?:is|not|above|below)\s)\s*)[\d.]+\p{L}[^\s()<>=!&|"']*/giu;

/** 0.1.0 read the `2m` of `depth < 2m` as milliseconds. This writes out the number that it compared with. */
export function withoutUnits(given: unknown, key = ""): unknown {
  if (typeof given === "string" && conditionKeys.includes(key))
    return given.replace(valueWithUnit, (word) => String(parseDurationMs(word) ?? word));
  if (Array.isArray(given)) return given.map((item) => withoutUnits(item));
  if (!(given instanceof Object) || key === "input" || key === "set") return given;
  return Object.fromEntries(Object.entries(given).map(([name, value]) => [name, withoutUnits(value, name)]));
}
