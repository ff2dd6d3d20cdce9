/** What can be known to be wrong with a definition before it ever runs. */
import { formatDuration } from "../core/duration.js";
import type { Problem } from "../core/problems.js";
import { suggest } from "../core/problems.js";
import type { Condition } from "../devices/condition.js";
import { comparisonsOf } from "../devices/condition.js";
import type { Device, State } from "../devices/device.js";
import { isActive, kindTraits, powerState } from "../devices/kinds.js";
import type { DeviceRegistry } from "../devices/registry.js";
import { approvalReason } from "../safety/approval-policy.js";
import { settleChanges } from "../safety/changes.js";
import { timedCommandMaxMs } from "../safety/ending.js";
import { checkCondition } from "../safety/policy-check.js";
import { type Definition, stepsOf } from "./definition.js";
import { changesOf, type DeviceStep, runningMs } from "./step.js";

interface Known {
  registry: DeviceRegistry;
  /** A link may yet announce a device that is not known now. */
  discovers: boolean;
}

export function usesSun({ at = [], between }: Definition): boolean {
  return [...at, ...(between ?? [])].some(({ from }) => from !== "midnight");
}

export const sunHint =
  "I need location.latitude and location.longitude in the config to work out sunrise and sunset.";

export function checkDefinition(definition: Definition, known: Known): Problem[] {
  const problems: Problem[] = [];
  const steps = stepsOf(definition);
  const isVariable = (subject: string) =>
    steps.some(({ step }) => "as" in step && step.as && `${subject}.`.startsWith(`${step.as}.`));
  const look = (condition: Condition | undefined, path: Problem["path"]) => {
    for (const expression of condition ? comparisonsOf(condition.expression) : []) {
      if (path.length > 1 && isVariable(expression.subject)) continue;
      for (const message of checkCondition({ source: "", expression }, known))
        problems.push({ path, message });
    }
  };
  for (const key of ["when", "while", "if"] as const) if (definition[key]) look(definition[key], [key]);
  const { changes } = definition;
  if (changes && !known.discovers && !known.registry.locate(changes))
    problems.push({ path: ["changes"], message: `"${changes}" is not a device id or a field of one` });
  for (const { step, path } of steps) {
    if (step.kind === "if") look(step.if, [...path, "if"]);
    if (step.kind === "wait_until") look(step.wait_until, [...path, "wait_until"]);
    const message = step.kind === "device" && commandProblem(step, known);
    if (message) problems.push({ path, message });
  }
  return problems;
}

export function commandProblem(step: DeviceStep, { registry, discovers }: Known): string | undefined {
  const device = registry.device(step.device);
  if (!device) {
    const ids = registry.devices().map(({ id }) => id);
    return discovers ? undefined : `there is no device "${step.device}"; ${suggest(step.device, ids)}`;
  }
  const { name, safety } = device;
  if (step.amount && step.for) return "give for or amount, not both";
  if (step.amount && !device.flowMlPerSecond)
    return `${name} has no flow in the config, so I cannot measure out an amount.`;
  const settled = settleChanges(device, changesOf(step, device), {});
  if (settled.kind === "refused" && settled.code === "invalid") return settled.reason;
  const forMs = runningMs(step, device);
  if (!forMs) return undefined;
  const starts = settled.kind === "settled" && isActive(device, settled.set);
  const limitMs = Math.min(
    timedCommandMaxMs,
    ...(starts ? [safety.maxOnMs, safety.maxPerDayMs] : []).flatMap((ms) => ms ?? []),
  );
  return forMs > limitMs
    ? `${name} may be timed for at most ${formatDuration(limitMs)}, not ${formatDuration(forMs)}.`
    : undefined;
}

/** Why a person must approve this step. Whatever it might come to when it runs, or afterwards put back, counts. */
export function approvalNeeded(step: DeviceStep, device: Device): string | undefined {
  const changes = changesOf(step, device);
  const settled = settleChanges(device, changes, {});
  const ends = [powerState(device, "on"), powerState(device, "off")].filter((state) => state !== undefined);
  const extremes = Object.keys(changes).flatMap((field) =>
    [device.fields[field]?.min, device.fields[field]?.max].flatMap((value) =>
      value === undefined ? [] : [{ [field]: value }],
    ),
  );
  const forMs = runningMs(step, device);
  const possible: State[] =
    settled.kind === "settled"
      ? [settled.set]
      : [...(kindTraits[device.kind].main in changes ? ends : []), ...extremes, {}];
  const reasons = possible.map((set) => approvalReason(device, set, forMs));
  const afterwards = forMs
    ? possible.map((set) => powerState(device, isActive(device, set) === false ? "on" : "off") ?? {})
    : [];
  return [...reasons, ...afterwards.map((set) => approvalReason(device, set))].find(Boolean);
}
