/** What can be known to be wrong with a definition before it ever runs. */
import { formatDuration } from "../core/duration.js";
import type { Problem } from "../core/problems.js";
import { suggest } from "../core/problems.js";
import type { Condition } from "../devices/condition.js";
import { comparisonsOf } from "../devices/condition.js";
import type { Device, State } from "../devices/device.js";
import { guardsEntry, isActive, isWriteOnly, kindTraits, levelOf, powerState } from "../devices/kinds.js";
import { convert } from "../devices/units.js";
import { approvalReason } from "../safety/approval-policy.js";
import { settleChanges } from "../safety/changes.js";
import { timedCommandMaxMs } from "../safety/ending.js";
import { checkCondition, type KnownDevices } from "../safety/policy-check.js";
import type { Refusal } from "./calls.js";
import { driveOf } from "./control/drive.js";
import type { Keep } from "./control/keep.js";
import { type Definition, stepsOf } from "./definition.js";
import { changesOf, commandsOf, type DeviceStep, isPaced, runningMs, type Zone } from "./step.js";

const cyclesMax = 100;

export function usesSun({ at = [], between }: Definition): boolean {
  return [...at, ...(between ?? [])].some(({ from }) => from !== "midnight");
}

export const sunHint =
  "I need location.latitude and location.longitude in the config to work out sunrise and sunset.";

/** With a `refusal` where a person can be told more exactly than by the message. */
export type Finding = Problem & { refusal?: Refusal };

export function checkDefinition(definition: Definition, known: KnownDevices): Finding[] {
  const problems: Finding[] = definition.keep ? checkKeep(definition.keep, known) : [];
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
    commandsOf(step, known.registry).forEach((command, index) => {
      const zone = step.kind === "zones" ? step.zones[index] : undefined;
      const at = zone ? [...path, "zones", index] : path;
      look(zone?.if, [...at, "if"]);
      const { message, refusal } = commandProblem(command, known) ?? {
        message: zone && zoneProblem(zone, known),
      };
      if (message) problems.push({ path: at, message, refusal });
    });
  }
  return problems;
}

export function unknownDeviceProblem(id: string, { registry, discovers }: KnownDevices): string | undefined {
  const ids = registry.devices().map((device) => device.id);
  return discovers ? undefined : `there is no device "${id}"; ${suggest(id, ids)}`;
}

export function checkKeep(keep: Keep, known: KnownDevices): Problem[] {
  const { registry } = known;
  const probe = registry.locate(keep.sensor);
  const { type, unit } = probe?.device.fields[probe.field] ?? {};
  const convertible = (to: string | undefined) =>
    convert(0, unit, to) === undefined && `${unit} cannot be converted to ${to}`;
  const ofDevice = (id: unknown, problem: (device: Device) => string | false) => {
    const device = typeof id === "string" && registry.device(id);
    return device === undefined ? unknownDeviceProblem(String(id), known) : device && problem(device);
  };
  const ofOutput = (device: Device) =>
    (!driveOf(device) || guardsEntry(device)) && `${device.name} cannot be driven by a controller`;
  const messages = {
    sensor: probe
      ? type !== "number" && type !== "any" && `${probe.device.name} gives no number`
      : unknownDeviceProblem(keep.sensor, known),
    unit: convertible(keep.unit),
    target: ofDevice(keep.target, (dial) => {
      const level = levelOf(dial);
      return level
        ? convertible(dial.fields[level]?.unit)
        : `${dial.name} has no level to take a target from`;
    }),
    raise: ofDevice(keep.raise, ofOutput),
    lower: ofDevice(keep.lower, ofOutput),
  };
  return Object.entries(messages).flatMap(([key, message]) =>
    message ? { path: ["keep", key], message } : [],
  );
}

function zoneProblem(zone: Zone, { registry }: KnownDevices): string | false {
  if (!zone.for && !zone.amount) return "give for or amount, here or for all the zones";
  const cycles =
    (runningMs(zone, registry.device(zone.device)) ?? 0) / (zone.cycle ?? Number.POSITIVE_INFINITY);
  return cycles > cyclesMax && `a zone may run in at most ${cyclesMax} cycles`;
}

function paceProblem(step: DeviceStep, device: Device): string | false {
  const changes = Object.entries(changesOf(step, device));
  const isNumber = ([field]: (typeof changes)[number]) =>
    device.fields[field]?.type === "number" && !device.fields[field].options;
  if (step.timeout && !step.reach) return "timeout needs reach";
  if (!isPaced(step)) return false;
  if (step.over && step.rate) return "give over or rate, not both";
  if (step.for || step.amount) return "it cannot go with for or amount; use hold, and another step after it";
  if ((step.over || step.rate || step.reach) && !changes.some(isNumber))
    return "only a number can ramp or be reached";
  const isMomentary = changes.some(
    ([field, change]) => isWriteOnly(field) || (typeof change === "object" && "toggle" in change),
  );
  return isMomentary && "a press or a toggle cannot be held";
}

export function commandProblem(step: DeviceStep, known: KnownDevices): Omit<Finding, "path"> | undefined {
  const plain = (message: string | false | undefined) => (message ? { message } : undefined);
  const device = known.registry.device(step.device);
  if (!device) return plain(unknownDeviceProblem(step.device, known));
  const { id, name, safety } = device;
  if (step.amount && step.for) return plain("give for or amount, not both");
  if (step.amount && !device.flowMlPerSecond) {
    const message = `${name} has no flow in the config, so I cannot measure out an amount.`;
    return { message, refusal: { code: "no_flow", device: id } };
  }
  if (typeof step.set === "number" && !levelOf(device))
    return {
      message: `${name} has no level to set to a number.`,
      refusal: { code: "bad_value", device: id },
    };
  const changes = changesOf(step, device);
  const settled = settleChanges(device, changes, {});
  if (settled.kind === "refused" && settled.code === "invalid")
    return {
      message: settled.reason,
      refusal: { code: "bad_value", device: id, field: Object.keys(changes).at(-1) },
    };
  const forMs = runningMs(step, device) ?? 0;
  const starts = settled.kind === "settled" && isActive(device, settled.set);
  const limitMs = Math.min(
    timedCommandMaxMs,
    ...(starts ? [safety.maxOnMs, safety.maxPerDayMs] : []).flatMap((ms) => ms ?? []),
  );
  if (forMs <= limitMs) return plain(paceProblem(step, device));
  const message = `${name} may be timed for at most ${formatDuration(limitMs)}, not ${formatDuration(forMs)}.`;
  return { message, refusal: { code: "too_long", device: id, limitMs } };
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
