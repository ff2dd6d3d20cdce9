/** What a person's command does to the runs that move the same device. */
import { isActive } from "../../devices/kinds.js";
import type { Claim } from "../../safety/claim.js";
import type { Automation } from "../automation.js";
import { devicesOf, isProfile, isProgram, stepsOf } from "../definition.js";
import { profileHolderOf } from "../holding.js";
import type { AutomationParts } from "../parts.js";
import type { PlacedStep } from "../step.js";
import type { Commands } from "./commands.js";
import type { Run } from "./run-log.js";

interface Runs {
  commands: Commands;
  all(): { automation: Automation; run: Run }[];
  pause(automation: Automation, by: "halted", device?: string): boolean;
  resume(automation: Automation): void;
  abort(id: string, reason: string): void;
}

/** Each reaction is deferred, since the gate emits in the middle of a command. */
export function watchInterventions(runs: Runs, parts: AutomationParts): void {
  const { keeper, gate } = parts.safety;
  keeper.on("overridden", (claim, { sweeping }) =>
    queueMicrotask(() => giveWay(claim, runs, parts, !sweeping)),
  );
  keeper.onRelease = ({ id }) => resumeProfilesOf(id, runs, parts);
  gate.on("cleared", ({ device, set }, { sweeping, holder, claim, forMs }) => {
    if (sweeping) queueMicrotask(() => abortWatering(device.id, runs, parts));
    const isPersonsOff = !holder && !claim && forMs === undefined && isActive(device, set) === false;
    if (isPersonsOff) queueMicrotask(() => haltProfilesOf(device.id, runs));
  });
}

/**
 * A profile has lost its device. That ends a single ramp, and pauses anything longer. With `isTakenOver`, it goes on
 * when the device is handed back.
 */
export function giveWay(
  { device, holder }: Claim,
  runs: Runs,
  { safety }: AutomationParts,
  isTakenOver = false,
): void {
  const { automation } = runs.all().find((live) => profileHolderOf(live.automation) === holder) ?? {};
  if (!automation) return;
  // Dropped and not ended, since the profile owes nothing on a device that another has set.
  safety.claims.drop(device, holder);
  if (!runs.pause(automation, "halted", isTakenOver ? device : undefined))
    runs.abort(automation.id, "Its device was set otherwise.");
}

/** Says whether any profile was waiting for this device. */
function resumeProfilesOf(device: string, runs: Runs, { safety }: AutomationParts): boolean {
  if (safety.emergencyStop.state().latched) return false;
  const waiting = runs
    .all()
    .filter(({ automation, run }) => run.paused?.device === device && !automation.state.paused);
  for (const { automation } of waiting) runs.resume(automation);
  return waiting.length > 0;
}

/** After "everything off", no zone may open next. */
function abortWatering(device: string, runs: Runs, { turnGroups }: AutomationParts): void {
  const group = [device, ...turnGroups.filter((each) => each.includes(device)).flat()];
  const ids = [
    ...runs
      .all()
      .flatMap(({ automation: { id, definition } }) =>
        isProgram(definition) && devicesOf(definition).includes(device) ? id : [],
      ),
    ...runs.commands.queue.flatMap(({ step, run }) => (group.includes(step.device) ? run.automation : [])),
  ];
  for (const id of ids) runs.abort(id, "Everything was switched off.");
}

/** A profile must not restart what a person has switched off, even between two steps, when it has no claim. */
function haltProfilesOf(device: string, runs: Runs): void {
  for (const { automation, run } of runs.all()) {
    const hasSetIt = ({ step, path }: PlacedStep) =>
      step.kind === "device" && step.device === device && path.join(".") in run.results;
    if (!run.paused && isProfile(automation.definition) && stepsOf(automation.definition).some(hasSetIt))
      runs.pause(automation, "halted");
  }
}
