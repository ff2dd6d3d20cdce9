import type { Automation } from "../automation.js";
import { stepsOf } from "../definition.js";
import type { Holdings } from "../holding.js";
import type { AutomationParts } from "../parts.js";
import type { Run } from "./run-log.js";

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
