/** Finds policies that could not work, when the config is read. */
import { closestOf } from "../core/closest.js";
import { type Comparison, type Condition, compare, comparisonsOf, evaluate } from "../devices/condition.js";
import type { Device, State } from "../devices/device.js";
import { isActive, kindTraits } from "../devices/kinds.js";
import type { DeviceRegistry } from "../devices/registry.js";
import { settleChanges } from "./changes.js";

export interface PolicyProblem {
  /** The key under the device's `safety`. */
  key: string;
  message: string;
}

export interface KnownDevices {
  registry: DeviceRegistry;
  /** A link may yet announce a device that the config does not declare. */
  discovers: boolean;
}

export interface KnownSite extends KnownDevices {
  roles: string[];
}

export function checkPolicy(device: Device, known: KnownSite): PolicyProblem[] {
  const { safety, kind } = device;
  const problems: PolicyProblem[] = [];
  const add = (key: string, message: string | undefined | false) => {
    if (message) problems.push({ key, message });
  };
  const checkState = (key: string, state: State | string) => {
    const settled =
      typeof state === "object" && Object.keys(state).length > 0 && settleChanges(device, state, {});
    if (settled && settled.kind === "refused") add(key, settled.reason);
    else if (settled) Object.assign(state, settled.set);
  };

  const limits = { max_on: safety.maxOnMs, max_per_day: safety.maxPerDayMs, min_off: safety.minOffMs };
  const safeIsOn = safety.safe !== "keep" && isActive(device, safety.safe);
  for (const [key, limitMs] of Object.entries(limits)) {
    if (limitMs === undefined) continue;
    add(key, !kindTraits[kind].power && `a ${kind} has no on and off, so this limit cannot apply`);
    add(key, safeIsOn && key !== "min_off" && "this limit ends in off, but the safe state is on");
  }
  checkState("safe", safety.safe);
  checkState("on_boot", safety.onBoot.state);
  if (
    safety.safe !== "keep" &&
    Object.keys(safety.safe).length === 0 &&
    kindTraits[kind].power === undefined
  ) {
    add("safe", `a ${kind} has no on and off; give fields, such as { value: 0 }`);
  }
  for (const role of safety.roles ?? []) {
    add(
      "roles",
      !known.roles.includes(role) && `there is no role "${role}"; there are: ${known.roles.join(", ")}`,
    );
  }
  if (typeof safety.approval === "object") {
    const subjects = ["for", ...Object.keys(device.fields)];
    for (const { subject } of comparisonsOf(safety.approval.expression)) {
      add(
        "approval",
        !subjects.includes(subject) && `expected always, never or a threshold on ${subjects.join(" or ")}`,
      );
    }
  }
  for (const condition of safety.requires) {
    for (const problem of checkCondition(condition, known)) add("requires", problem);
    const staysOn = safeIsOn || (safety.essential && safety.safe === "keep");
    if (
      staysOn &&
      evaluate(condition.expression, (comparison) => whenSafe(comparison, known.registry)) === false
    ) {
      add(
        "requires",
        `this device stays on in a stop, but "${condition.source}" is false once the others are safe`,
      );
    }
  }
  return problems;
}

export function checkCondition(condition: Condition, { registry, discovers }: KnownDevices): string[] {
  return comparisonsOf(condition.expression).flatMap((comparison) => {
    const { subject } = comparison;
    const place = registry.locate(subject);
    if (!place) {
      if (discovers) return [];
      const near = closestOf(
        subject,
        registry.devices().map(({ id }) => id),
      );
      return [`"${subject}" is not a device id or a field of one${near ? `; did you mean "${near}"?` : ""}`];
    }
    const samples = { boolean: [true], number: [1], text: ["word"], any: [1, "word", true] };
    const type = place.device.fields[place.field]?.type ?? "any";
    const comparable = samples[type].some((sample) => compare(comparison, sample) !== undefined);
    return comparable ? [] : [`"${subject}" is a ${type} and cannot be compared like that`];
  });
}

function whenSafe(comparison: Comparison, registry: DeviceRegistry): boolean | undefined {
  const place = registry.locate(comparison.subject);
  if (!place || place.device.safety.safe === "keep") return undefined;
  return compare(comparison, place.device.safety.safe[place.field]);
}
