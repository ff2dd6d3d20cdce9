import type { Caller } from "../core/caller.js";
import { BridleError } from "../core/errors.js";
import type { AutomationAccess } from "./access.js";
import type { Automation } from "./automation.js";
import { devicesOf, namesIn } from "./definition.js";

/** Pauses a stored automation that can no longer do its job, and tells the owner. */
export class Fitness {
  constructor(private readonly automations: AutomationAccess) {}

  /** With `isSiteKnown`, every link has had its time to bring its devices, so an id that names nothing is a fault. */
  review(isSiteKnown: boolean): void {
    const { engine, parts } = this.automations;
    for (const automation of engine.table.all()) {
      if (automation.isConfigured) continue;
      const { pausedFor, paused } = automation.state;
      const lostRights = this.lostRights(automation);
      const missing = this.missingId(automation);
      if (pausedFor === "missing" && !missing && !lostRights) engine.endPause(automation.id);
      const cause = lostRights ? "rights" : missing && isSiteKnown ? "missing" : undefined;
      if (!cause || (paused && pausedFor === cause)) continue;
      // A person's pause is left as it is, so that the device's return does not lift it.
      const isOwnPause = paused && !pausedFor && cause === "missing";
      if (isOwnPause) continue;
      engine.pause(automation, undefined, cause);
      const why = lostRights ?? `There is no device "${missing}" any more. Set it up again, or remove it.`;
      parts.alerts.raise(
        `paused:${automation.id}`,
        `"${this.automations.nameOf(automation)}" is paused. ${why}`,
        cause,
      );
    }
  }

  /** For a resume. An administrator takes over an automation whose author may no longer run it. */
  demandFit(automation: Automation, caller: Caller): void {
    const { engine, parts } = this.automations;
    const missing = automation.state.pausedFor === "missing" && this.missingId(automation);
    if (missing) throw new BridleError("bad_input", `It cannot run: there is no device "${missing}".`);
    if (!this.lostRights(automation)) return;
    parts.safety.roles.demand(caller, "admin");
    engine.table.add(Object.assign(automation, { author: caller }));
  }

  private lostRights({ author, definition }: Automation): string | undefined {
    const { registry, safety } = this.automations.parts;
    const devices = devicesOf(definition).flatMap((id) => registry.device(id) ?? []);
    if (
      safety.roles.can(author, "automate") &&
      devices.every((device) => safety.roles.mayMove(author, device))
    )
      return undefined;
    const change = safety.roles.current(author) ? "may no longer do that" : "has been removed";
    return `${author.id}, who set it up, ${change}. Resume it to take it over, or remove it.`;
  }

  private missingId({ definition }: Automation): string | undefined {
    return namesIn(definition).find((name) => !this.automations.parts.registry.locate(name));
  }
}
