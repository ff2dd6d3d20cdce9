import { isActive, powerState } from "../devices/kinds.js";
import { approvalReason } from "../safety/approval-policy.js";
import { ranks } from "../safety/claim.js";
import type { Automation } from "./automation.js";
import { approvalNeeded } from "./check.js";
import { outputsOf } from "./control/keep.js";
import { stepsOf } from "./definition.js";
import { holderOf, lastingState } from "./holding.js";
import type { AutomationParts } from "./parts.js";

/** Why a person must approve that it stops acting: what it keeps on goes off, and what it owes is paid. */
export function approvalToEnd(
  automation: Automation,
  { registry, safety }: AutomationParts,
): string | undefined {
  const { definition, state } = automation;
  const reasons = stepsOf(definition).map(({ step, path }) => {
    const device = step.kind === "device" ? registry.device(step.device) : undefined;
    if (step.kind !== "device" || !device) return undefined;
    if (path[0] === "else") return state.met ? approvalNeeded(step, device) : undefined;
    if (safety.claims.get(device.id, holderOf(automation))?.rank === ranks.cutout)
      return `It is keeping ${device.name} off, so that needs approval.`;
    const keepsOn = device.safety.essential
      ? isActive(device, lastingState(step, device) ?? {}) || step.for
      : safety.claims.get(device.id, holderOf(automation))?.owes;
    return keepsOn ? approvalReason(device, powerState(device, "off") ?? {}) : undefined;
  });
  const kept = outputsOf(definition.keep).flatMap((id) => registry.device(id) ?? []);
  return [...reasons, ...kept.map((device) => approvalReason(device, powerState(device, "off") ?? {}))].find(
    Boolean,
  );
}
