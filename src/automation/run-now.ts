import { within } from "../core/clock.js";
import { secondMs } from "../core/duration.js";
import type { CallContext } from "../tools/tool.js";
import type { Automations } from "./automations.js";
import type { Run } from "./runs/run-log.js";

/** A run that takes longer than this is answered for as far as it has got. */
const answerWithinMs = 3 * secondMs;

/** Runs an automation for a person, with that person's rights. A key that has been used before gives the first run. */
export async function runNow(
  id: string,
  { caller, key }: Pick<CallContext, "caller" | "key">,
  automations: Automations,
  devices?: string[],
): Promise<Run | undefined> {
  const started = automations.engine.runFor(automations.runnable(id, caller), caller, key, devices);
  if (started)
    await within(automations.parts.clock, answerWithinMs, Promise.race([started.ended, started.waiting]));
  return (
    started?.run ?? automations.runsOf(id, 100).find(({ occurrence }) => occurrence === `${caller.id}:${key}`)
  );
}
