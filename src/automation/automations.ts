import { BridleError } from "../core/errors.js";
import { AutomationAccess } from "./access.js";
import type { Configured } from "./automation.js";
import type { Source } from "./definition.js";
import { approvalToEnd } from "./ending-approval.js";
import { Engine } from "./engine.js";
import { Fitness } from "./fitness.js";
import { type Manage, type Managed, Manager } from "./manage.js";
import type { AutomationParts } from "./parts.js";
import { type Creation, type Proposal, Proposals, type Requester } from "./proposals.js";
import { hookRefusal } from "./runs/submit.js";
import { sceneOf } from "./scenes.js";
import { UndoLog } from "./undo-log.js";
import { joinQueue, type Stopped, stopDevices, watering } from "./watering.js";

/** The engine as callers see it: every change is checked against the site and against the caller's rights. */
export class Automations extends AutomationAccess {
  readonly engine: Engine;
  readonly undoLog: UndoLog;
  readonly proposals: Proposals;
  readonly manager: Manager;
  readonly fitness: Fitness;

  constructor(parts: AutomationParts, configured: Configured) {
    super(parts);
    this.engine = new Engine(
      { ...parts, nameOf: (each) => this.nameOf(each) },
      configured,
      (id, forMs, { caller, approved }) => {
        const automation = this.changeable(id, caller);
        const reason = !approved && approvalToEnd(automation, parts);
        if (reason) throw new BridleError("forbidden", reason);
        // A short pause must not cut a longer one short.
        if (this.engine.pauses.leftMs(automation) < forMs) this.engine.pause(automation, forMs);
      },
    );
    this.undoLog = new UndoLog(parts, this.engine);
    this.proposals = new Proposals(this);
    this.fitness = new Fitness(this);
    this.manager = new Manager(this, this.proposals, this.fitness);
    parts.safety.keeper.applier.screen = (request) => hookRefusal(request, parts);
    if (parts.turnGroups.length > 0)
      parts.safety.enqueue = (request) => joinQueue(request, this, this.proposals);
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

  manage(call: Manage, requester: Requester, change?: string): Managed {
    return this.manager.manage(call, requester, change);
  }

  /** Throws what is wrong with it. Work that would need approval when it runs is approved now. */
  create(proposal: Proposal, requester: Requester): Promise<Creation> {
    return this.proposals.create(proposal, requester);
  }
}
