import type { Caller } from "../core/caller.js";
import { BridleError } from "../core/errors.js";
import { suggest } from "../core/problems.js";
import type { Automation } from "./automation.js";
import { Refused } from "./calls.js";
import { type Definition, devicesOf, isLevel } from "./definition.js";
import type { Engine } from "./engine.js";
import type { AutomationParts } from "./parts.js";
import type { Run } from "./runs/run-log.js";
import type { UndoLog } from "./undo-log.js";

/** Finds and names automations, and checks what a caller may do with each. */
export abstract class AutomationAccess {
  abstract readonly engine: Engine;
  abstract readonly undoLog: UndoLog;

  constructor(readonly parts: AutomationParts) {}

  /** Its name, its key in the config, or else what it does. */
  nameOf({ id, definition, isConfigured }: Automation): string {
    return definition.name ?? (isConfigured ? id : this.describe(definition).replace(/\.$/, ""));
  }

  /** Throws `not_found`. */
  get(id: string): Automation {
    const { table } = this.engine;
    const automation = table.get(id);
    if (automation) return automation;
    const ids = table.all().map((each) => each.id);
    throw new BridleError(
      "not_found",
      `There is no automation "${id.slice(0, 80)}"${ids.length ? `; ${suggest(id, ids)}` : "."}`,
    );
  }

  /** Throws unless the caller may move all that it moves. */
  changeable(id: string, caller: Caller): Automation {
    const automation = this.get(id);
    this.parts.safety.roles.demand(caller, "automate");
    this.demandDevices(devicesOf(automation.definition), caller);
    return automation;
  }

  /** Throws unless it is the caller's own, or the caller administers Bridle. */
  removable(id: string, caller: Caller): Automation {
    const automation = this.get(id);
    this.parts.safety.roles.demand(caller, "automate");
    if (automation.isConfigured) {
      throw new Refused(
        { code: "configured", id },
        `"${automation.definition.name ?? id}" is in the config file, so it can only be paused from here.`,
      );
    }
    this.demandOwn(automation, caller);
    return automation;
  }

  demandOwn(automation: Automation, caller: Caller): void {
    if (automation.author.id === caller.id || this.parts.safety.roles.can(caller, "admin")) return;
    throw new Refused(
      { code: "not_yours", id: automation.id, author: automation.author.id },
      `${automation.author.id} set that up, so the ${caller.role} role may only pause it.`,
    );
  }

  /** Throws unless it has steps that can be taken at any time. The gate judges them with the caller's own rights. */
  runnable(id: string, caller: Caller): Automation {
    const automation = this.get(id);
    this.parts.safety.roles.demand(caller, "control");
    this.demandDevices(devicesOf(automation.definition), caller);
    if (!isLevel(automation.definition) && !automation.definition.keep) return automation;
    throw new Refused({ code: "is_level", id }, `"${id}" runs only while its condition holds.`);
  }

  /** It is paused or skipped, in whole or in part, so that a resume would change it. */
  isHeldBack(automation: Automation): boolean {
    const { engine } = this;
    const isPaused = automation.state.paused || engine.isPaused(automation);
    return isPaused || engine.pauses.hasSkips(automation) || engine.leftOuts.of(automation).length > 0;
  }

  /** Takes the ids of batches, or of automations. */
  inBatch(given: string | string[] = []): Automation[] {
    const ids = [given].flat();
    return ids.length === 0
      ? []
      : this.engine.table.all().filter(({ id, batch = id }) => ids.includes(batch) || ids.includes(id));
  }

  /** One sentence. */
  describe(definition: Definition): string {
    return this.parts.wording.definition(definition);
  }

  /** Newest first. */
  runsOf(id: string | undefined, limit: number): Run[] {
    return this.engine.runs.log.latest(id, limit);
  }

  /** Throws unless the caller may move them all. */
  demandDevices(ids: string[], caller: Caller): void {
    const { registry, safety } = this.parts;
    const barred = ids
      .flatMap((id) => registry.device(id) ?? [])
      .find((device) => !safety.roles.mayMove(caller, device));
    if (barred) throw new BridleError("forbidden", `The ${caller.role} role may not control ${barred.name}.`);
  }
}
