import { compare, evaluate } from "../devices/condition.js";
import type { Device, State } from "../devices/device.js";
import { guardsEntry, isActive } from "../devices/kinds.js";

/** Why a person must approve this command, if one must. `forMs` is absent for an open-ended one. */
export function approvalReason(device: Device, set: State, forMs?: number): string | undefined {
  const { approval, essential } = device.safety;
  const active = isActive(device, set);
  if (approval === "never") return undefined;
  if (approval === "always") return `Every command to ${device.name} needs approval.`;
  if (approval === "default") {
    if (essential && active === false)
      return `${device.name} is essential, so switching it off needs approval.`;
    if (device.kind === "alarm_control_panel" && set.value === "disarmed")
      return `Disarming ${device.name} needs approval.`;
    if (!guardsEntry(device) || !active) return undefined;
    return `${device.kind === "lock" ? "Unlocking" : "Opening"} ${device.name} needs approval.`;
  }
  const asked: State = { ...set, ...(active && { for: forMs ?? Number.POSITIVE_INFINITY }) };
  const exceeds = evaluate(approval.expression, (comparison) =>
    Object.hasOwn(asked, comparison.subject) ? compare(comparison, asked[comparison.subject]) : false,
  );
  return exceeds === false ? undefined : `${device.name} needs approval when ${approval.source}.`;
}
