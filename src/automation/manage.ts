import { LRUCache } from "lru-cache";
import type { Caller } from "../core/caller.js";
import { BridleError, messageOf } from "../core/errors.js";
import { guardsEntry, isActive, powerState } from "../devices/kinds.js";
import { approvalReason } from "../safety/approval-policy.js";
import type { Automations } from "./automations.js";
import { approvalNeeded } from "./check.js";
import { devicesOf, stepsOf } from "./definition.js";
import { holderOf, lastingState } from "./holding.js";
import type { Requester } from "./proposals.js";
import type { Automation } from "./shelf.js";

const approvalKind = "automation_change";

/** It is plain data, so that an approval is bound to exactly this. `days` are the starts of local days. */
export type Manage = { ids: string[] } & (
  | { op: "pause"; forMs?: number }
  | { op: "skip"; days?: number[] }
  | { op: "resume" | "remove" | "restore" }
);

export interface Managed {
  changed: string[];
  /** There was nothing to resume or to restore. */
  unchanged: string[];
  /** Nothing has been changed yet: `reason` says why it waits for a person. */
  approvalId?: string;
  reason?: string;
}

const verbs = { pause: "Pause", skip: "Skip", remove: "Remove", resume: "Resume", restore: "Restore" };

/** The one way for a caller to change an automation that stands. */
export class Manager {
  private readonly removed = new LRUCache<string, Automation>({ max: 100 });

  constructor(private readonly automations: Automations) {
    automations.parts.safety.approvals.onApproved(approvalKind, async ({ subject, caller }) => {
      try {
        this.apply(subject as Manage, this.targetsOf(subject as Manage, caller), caller);
        return { status: "ok", reason: "Done." };
      } catch (error) {
        return { status: "refused", reason: messageOf(error) };
      }
    });
  }

  /** Throws `not_found`, `forbidden` or `storage`. */
  manage(call: Manage, requester: Requester): Managed {
    const { registry, safety } = this.automations.parts;
    const { caller, run, session } = requester;
    const targets = this.targetsOf(call, caller);
    const takesAway = call.op !== "resume" && call.op !== "restore";
    const reason = takesAway ? targets.map((each) => this.approvalToEnd(each)).find(Boolean) : undefined;
    if (!reason) return this.apply(call, targets, caller);
    const names = targets.map((each) => `"${this.automations.nameOf(each)}"`).join(", ");
    const moved = targets
      .flatMap(({ definition }) => devicesOf(definition))
      .flatMap((id) => registry.device(id) ?? []);
    const summary = `${verbs[call.op]} ${names}. ${reason}`;
    const approvalId = safety.approvals.open({
      kind: approvalKind,
      subject: call,
      summary,
      caller,
      run,
      session,
      guardsEntry: moved.some(guardsEntry),
    });
    return { changed: [], unchanged: call.ids, approvalId, reason: summary };
  }

  /** Why a person must approve that it stops acting: what it keeps on goes off, and what it owes is paid. */
  approvalToEnd(automation: Automation): string | undefined {
    const { registry, safety } = this.automations.parts;
    const { definition, state } = automation;
    const reasons = stepsOf(definition).map(({ step, path }) => {
      const device = step.kind === "device" ? registry.device(step.device) : undefined;
      if (step.kind !== "device" || !device) return undefined;
      if (path[0] === "else") return state.met ? approvalNeeded(step, device) : undefined;
      const keepsOn = device.safety.essential
        ? isActive(device, lastingState(step, device) ?? {}) || step.for
        : safety.claims.get(device.id, holderOf(automation))?.owes;
      return keepsOn ? approvalReason(device, powerState(device, "off") ?? {}) : undefined;
    });
    return reasons.find(Boolean);
  }

  private targetsOf({ op, ids }: Manage, caller: Caller): Automation[] {
    const { automations } = this;
    if (op !== "restore")
      return ids.map((id) => automations[op === "remove" ? "removable" : "changeable"](id, caller));
    automations.parts.safety.roles.demand(caller, "automate");
    const gone = ids.flatMap((id) => (automations.engine.shelf.get(id) ? [] : (this.removed.get(id) ?? [])));
    for (const automation of gone) automations.demandOwn(automation, caller);
    return gone;
  }

  private apply(call: Manage, targets: Automation[], caller: Caller): Managed {
    const { engine, parts, fitness } = this.automations;
    const isHeldBack = ({ state }: Automation) => state.paused || state.skipNext || state.skipDates?.length;
    const changed = call.op === "resume" ? targets.filter(isHeldBack) : targets;
    if (call.op === "resume") for (const automation of changed) fitness.demandFit(automation, caller);
    for (const automation of changed) {
      if (call.op === "pause") engine.pause(automation, call.forMs);
      else if (call.op === "skip") engine.skip(automation, call.days ?? []);
      else if (call.op === "resume") engine.resume(automation);
      else if (call.op === "restore") engine.restore(automation);
      else {
        this.removed.set(automation.id, { ...automation, state: { ...automation.state } });
        engine.cancel(automation);
      }
    }
    if (!parts.store.flush())
      throw new BridleError(
        "storage",
        "That is done, but I cannot write to the disk, so a restart may undo it.",
      );
    const ids = changed.map(({ id }) => id);
    return { changed: ids, unchanged: call.ids.filter((id) => !ids.includes(id)) };
  }
}
