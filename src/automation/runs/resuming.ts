/** Whether a run that was interrupted, by a pause, an edit, a reload or a restart, may be taken up again. */
import { hourMs, minuteMs } from "../../core/duration.js";
import type { Automation } from "../automation.js";
import { type Definition, isProfile, isProgram, readDefinition, stepsOf } from "../definition.js";
import type { AutomationParts } from "../parts.js";
import { isPaced } from "../step.js";
import type { Run } from "./run-log.js";

const handOverMaxMs = minuteMs;
const programResumesWithinMs = hourMs;
/** After a longer pause, the rest of a program would water at a time that nobody chose. */
export const programPauseMaxMs = 6 * hourMs;

export const interruptionOf = ({ isHandedOver }: Run) =>
  isHandedOver ? "A change of the setup" : "A restart";

/** A command or a tool was under way. A ramp only states a level, and a queued command has not gone out. */
export function isInDoubt({ results }: Run, definition: Definition): boolean {
  return stepsOf(definition).some(({ step, path }) => {
    const { status, phase } = results[path.join(".")] ?? {};
    const acts = step.kind === "tool" || (step.kind === "device" && !isPaced(step) && phase !== "queued");
    return status === "unknown" || (status === "started" && acts);
  });
}

/** A profile's run survives an edit that keeps the kind, the name and the device of each step taken so far. */
function hasKeptItsPlace(run: Run, { definition, source }: Automation): boolean {
  if (run.source === JSON.stringify(source)) return true;
  const before = isProfile(definition) && run.source ? readDefinition(JSON.parse(run.source)) : undefined;
  const outline = (of: Definition) =>
    stepsOf(of)
      .filter(({ path }) => path.join(".") in run.results)
      .map(({ step }) => [step.kind, step.name, step.kind === "device" && step.device]);
  return before?.ok === true && JSON.stringify(outline(before.value)) === JSON.stringify(outline(definition));
}

/** Why the run cannot go on. Undefined if it can, and empty if it is of a sort that never resumes. */
export function obstacleToResuming(
  run: Run,
  automation: Automation,
  { timeline, clock, safety }: AutomationParts,
): string | undefined {
  const { definition } = automation;
  const usualMs = isProfile(definition)
    ? Number.POSITIVE_INFINITY
    : isProgram(definition)
      ? programResumesWithinMs
      : 0;
  const withinMs = Math.max(
    run.paused ? Number.POSITIVE_INFINITY : (definition.resume_within ?? usualMs),
    run.isHandedOver && !timeline.rebooted ? handOverMaxMs : 0,
  );
  if (!withinMs) return "";
  if (!hasKeptItsPlace(run, automation)) return "It has been changed since.";
  if (run.stopCount !== safety.emergencyStop.state().count && !isProfile(definition))
    return "The emergency stop was pressed.";
  if (Number.isFinite(withinMs) && timeline.rebooted && !run.isHandedOver && !clock.isWallTrusted())
    return "I cannot tell how long the power was off.";
  if (timeline.nowMs() - run.aliveMs > withinMs) return "That was too long ago to go on.";
  return isInDoubt(run, definition) ? "That step may or may not have happened." : undefined;
}
