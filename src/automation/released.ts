/** What an earlier release stored, in a form that today's code would refuse or overlook. */
import { parseDurationMs } from "../core/duration.js";
import type { Automation } from "./automation-table.js";
import { stepsOf } from "./definition.js";
import type { Holdings } from "./holding.js";
import type { AutomationParts } from "./parts.js";
import type { Run } from "./runs/run-log.js";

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

/** A run that was stored before there were claims owes the offs of what it started all the same. */
export function bookDebtsOf(
  run: Run,
  automation: Automation,
  holdings: Holdings,
  { registry, safety }: AutomationParts,
): void {
  for (const { step, path } of stepsOf(automation.definition)) {
    const device =
      step.kind === "device" && run.results[path.join(".")] ? registry.device(step.device) : undefined;
    const holding = device && holdings.of(step, path, device, automation, run);
    if (holding && "once" in holding && holding.once.owes)
      safety.claims.put({ ...holding.once, device: device.id, set: {}, cause: "ended" });
  }
}
