import type { Caller } from "../core/caller.js";
import { BridleError } from "../core/errors.js";
import { suggest } from "../core/problems.js";
import type { Automation, Configured } from "./automation-table.js";
import { Refused } from "./calls.js";
import { type Definition, devicesOf, isLevel, type Source } from "./definition.js";
import { Engine } from "./engine.js";
import { Fitness } from "./fitness.js";
import { type Manage, type Managed, Manager } from "./manage.js";
import type { AutomationParts } from "./parts.js";
import { type Creation, type Proposal, Proposals, type Requester } from "./proposals.js";
import type { Run } from "./runs/run-log.js";
import { hookRefusal } from "./runs/submit.js";
import { sceneOf } from "./scenes.js";
import { formatDate } from "./time-of-day.js";
import { joinQueue, type Stopped, stopDevices, watering } from "./watering.js";

/** The engine as callers see it: every change is checked against the site and against the caller's rights. */
export class Automations {
  readonly engine: Engine;
  readonly proposals: Proposals;
  readonly manager: Manager;
  readonly fitness: Fitness;

  constructor(
    readonly parts: AutomationParts,
    configured: Configured,
  ) {
    this.engine = new Engine(
      { ...parts, nameOf: (each) => this.nameOf(each) },
      configured,
      (id, forMs, { caller, approved }) => {
        const automation = this.changeable(id, caller);
        const reason = !approved && this.manager.approvalToEnd(automation);
        if (reason) throw new BridleError("forbidden", reason);
        // A short pause must not cut a longer one short.
        if (this.engine.pauseLeftMs(automation) < forMs) this.engine.pause(automation, forMs);
      },
    );
    this.proposals = new Proposals(this);
    this.manager = new Manager(this);
    this.fitness = new Fitness(this);
    parts.safety.keeper.applier.screen = (request) => hookRefusal(request, parts);
    if (parts.turnGroups.length > 0) parts.safety.enqueue = (request) => joinQueue(request, this);
  }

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
    const { paused, skipNext, skipDates = [] } = automation.state;
    const isSkipped = skipNext || skipDates.some((date) => date >= formatDate(engine.today()));
    return (
      Boolean(paused || isSkipped) || engine.isPaused(automation) || engine.leftOuts.of(automation).length > 0
    );
  }

  watering(): ReturnType<typeof watering> {
    return watering(this);
  }

  stopDevices(ids: string[], requester: Requester): Promise<Stopped> {
    return stopDevices(ids, requester, this);
  }

  sceneOf(name: string, ids: string[]): Source {
    return sceneOf(name, ids, this.parts.registry);
  }

  manage(call: Manage, requester: Requester): Managed {
    return this.manager.manage(call, requester);
  }

  /** Throws what is wrong with it. Work that would need approval when it runs is approved now. */
  create(proposal: Proposal, requester: Requester): Promise<Creation> {
    return this.proposals.create(proposal, requester);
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
