import { createHash } from "node:crypto";
import type { Caller } from "../core/caller.js";
import { minuteMs } from "../core/duration.js";
import { BridleError, messageOf } from "../core/errors.js";
import { describeProblems } from "../core/problems.js";
import type { Device } from "../devices/device.js";
import { guardsEntry } from "../devices/kinds.js";
import type { Decision } from "../safety/approvals.js";
import { wentThrough } from "../safety/command.js";
import type { AutomationAccess } from "./access.js";
import type { Automation } from "./automation.js";
import { Refused } from "./calls.js";
import { approvalNeeded, checkDefinition, commandProblem, type Finding, sunHint, usesSun } from "./check.js";
import { conflictsOf } from "./conflicts.js";
import { driveOf } from "./control/drive.js";
import { outputsOf } from "./control/keep.js";
import { type Definition, devicesOf, isScene, readDefinition, type Source, stepsOf } from "./definition.js";
import { approvalToEnd } from "./ending-approval.js";
import type { AutomationParts } from "./parts.js";
import { submitPastHooks } from "./runs/submit.js";
import { changesOf, commandsOf, type DeviceStep } from "./step.js";
import { needsWallClock } from "./triggers/slots.js";
import { truthOf } from "./truth.js";

const automationsMax = 5_000;
const approvalKind = "automation";

/** What one request would set up. It is plain data, so that an approval is bound to exactly this. */
export interface Proposal {
  batch: string;
  sources: Source[];
  /** Commands to send as soon as the rest is stored. */
  now: DeviceStep[];
  said?: string;
  /** The batch or the automations that it corrects. */
  replaces?: string | string[];
}

export interface Requester {
  caller: Caller;
  run?: string;
  session?: string;
  /** A `run` with a key that has been used before starts nothing. */
  key?: string;
}

export interface Creation {
  status: "ok" | "refused" | "needs_approval";
  summary: string;
  ids?: string[];
  approvalId?: string;
}

function throwIfAny(problems: Finding[]): void {
  const { refusal, message = "" } = problems.find((problem) => problem.refusal) ?? {};
  if (refusal) throw new Refused(refusal, message);
  if (problems.length > 0) throw new Refused({ code: "invalid", problems }, describeProblems(problems));
}

/** From a request for new automations to the table: checked, approved if need be, stored once. */
export class Proposals {
  private readonly parts: AutomationParts;

  constructor(private readonly automations: AutomationAccess) {
    const { parts } = automations;
    this.parts = parts;
    parts.safety.approvals.onApproved(approvalKind, async ({ subject, ...requester }): Promise<Decision> => {
      try {
        const { status, summary } = await this.store(subject as Proposal, requester, true);
        return { status: status === "ok" ? "ok" : "refused", reason: summary };
      } catch (error) {
        return { status: "refused", reason: messageOf(error) };
      }
    });
  }

  /** Throws what is wrong with a proposal. Gives it in words, and why it needs approval if it does. */
  vet(
    { sources, now, replaces }: Proposal,
    caller: Caller,
  ): {
    summary: string;
    definitions: Definition[];
    approval?: string;
    conflicts: string[];
    waitsForClock: boolean;
    isSoNow: boolean;
  } {
    const { registry, safety, clock } = this.parts;
    safety.roles.demand(caller, "automate");
    if (this.automations.engine.table.size + sources.length > automationsMax) {
      throw new BridleError("too_large", `There may be at most ${automationsMax} automations.`);
    }
    const checked = sources.map((source) => this.check(source, caller));
    const definitions = checked.map(({ definition }) => definition);
    for (const step of now) {
      const problem = commandProblem(step, { registry, discovers: false });
      if (problem) throwIfAny([{ ...problem, path: [] }]);
    }
    this.automations.demandDevices(
      now.map(({ device }) => device),
      caller,
    );
    const approval = [this.approvalOf(now), ...checked.map((each) => each.approval)];
    const replaced = this.replacedBy(definitions, replaces);
    approval.push(...replaced.map((each) => approvalToEnd(each, this.parts)));
    const conflicts = conflictsOf(definitions, replaced, this.automations);
    const waitsForClock =
      !clock.isWallTrusted() && definitions.some((each) => needsWallClock(each) && !each.untrusted_clock);
    const summary = [
      ...(now.length > 0
        ? [`Now, ${this.parts.wording.steps(now.map((step) => ({ ...step, retry: 0 })))}.`]
        : []),
      ...definitions.map((definition) => this.automations.describe(definition)),
      ...(waitsForClock
        ? ["I do not know the time of day for sure, so it waits until the clock is set."]
        : []),
      ...conflicts.map((name) => `It can conflict with "${name}".`),
    ];
    // A `when` whose condition already holds does not fire until it has been false.
    const isSoNow = definitions.some(({ when, for: holdMs }) => when && !holdMs && truthOf(when, registry));
    return {
      summary: summary.join(" "),
      definitions,
      conflicts,
      waitsForClock,
      isSoNow,
      approval: approval.find(Boolean),
    };
  }

  /** Throws what is wrong with one definition, here and for this caller. */
  check(source: Source, caller: Caller): { definition: Definition; approval?: string } {
    const { registry, calendar, safety } = this.parts;
    const read = readDefinition(source);
    if (!read.ok)
      throw new Refused({ code: "invalid", problems: read.problems }, describeProblems(read.problems));
    const definition = read.value;
    if (usesSun(definition) && !calendar.knowsSun) throw new Refused({ code: "no_sun" }, sunHint);
    if ((definition.until ?? Number.POSITIVE_INFINITY) < this.automations.engine.today())
      throw new Refused({ code: "passed" }, "until: that day has passed");
    if (definition.mqtt)
      throwIfAny([{ path: ["mqtt"], message: "this trigger can only be set in the config file" }]);
    // A phrase is heard ahead of every command, whoever is speaking.
    if (definition.phrase) safety.roles.demand(caller, "admin");
    throwIfAny(checkDefinition(definition, { registry, discovers: false }));
    this.automations.demandDevices(devicesOf(definition), caller);
    const driven = outputsOf(definition.keep).flatMap((id) => {
      const drive = driveOf(registry.device(id) as Device, definition.keep?.output);
      return [0, 1].map(
        (share): DeviceStep => ({ kind: "device", device: id, set: drive?.stateFor(share) ?? {} }),
      );
    });
    // Approval is judged on the longest run that any season's percentage gives.
    const commands = stepsOf(definition).flatMap(({ step }) => {
      const most =
        step.kind === "zones" ? Math.max(100, ...(step.adjust ?? []).map(({ percent }) => percent)) : 100;
      return commandsOf(step, registry, most / 100);
    });
    return { definition, approval: this.approvalOf([...commands, ...driven]) };
  }

  approvalOf(steps: DeviceStep[]): string | undefined {
    const reasons = steps.map((step) => {
      const device = this.parts.registry.device(step.device);
      return device && approvalNeeded(step, device);
    });
    return reasons.find(Boolean);
  }

  /** Those that were named, a scene of the same name, and a controller of the same sensor and output at the same hours. */
  replacedBy(definitions: Definition[], replaces: Proposal["replaces"]): Automation[] {
    const isSame = (one: Definition, other: Definition) =>
      one.keep
        ? one.keep.sensor === other.keep?.sensor &&
          devicesOf(one).some((id) => devicesOf(other).includes(id)) &&
          JSON.stringify([one.between, one.days, one.dates]) ===
            JSON.stringify([other.between, other.days, other.dates])
        : isScene(one) &&
          isScene(other) &&
          one.name !== undefined &&
          one.name.toLowerCase() === other.name?.toLowerCase();
    const candidates = definitions.filter((each) => each.keep || isScene(each));
    const older =
      candidates.length === 0
        ? []
        : this.automations.engine.table
            .all()
            .filter((each) => !each.isConfigured && candidates.some((one) => isSame(one, each.definition)));
    return [...new Set([...this.automations.inBatch(replaces), ...older])];
  }

  /** Work that would need approval when it runs is approved now. Throws what `vet` does. */
  async create(proposal: Proposal, requester: Requester): Promise<Creation> {
    const { summary, approval, definitions } = this.vet(proposal, requester.caller);
    if (!approval) return this.store(proposal, requester, false);
    const moved = [...proposal.now.map(({ device }) => device), ...definitions.flatMap(devicesOf)];
    const { caller, run, session } = requester;
    const approvalId = this.parts.safety.approvals.open({
      ...{ kind: approvalKind, subject: proposal, summary: `${summary} ${approval}`, caller, run, session },
      guardsEntry: moved.flatMap((id) => this.parts.registry.device(id) ?? []).some(guardsEntry),
    });
    return { status: "needs_approval", summary: `${summary} ${approval}`, approvalId };
  }

  private async store(proposal: Proposal, requester: Requester, approved: boolean): Promise<Creation> {
    const { engine } = this.automations;
    const { timeline, safety, store, log } = this.parts;
    const { caller: author, run, session } = requester;
    const { summary, definitions } = this.vet(proposal, author);
    const { batch, said, sources } = proposal;
    const replaced = this.replacedBy(definitions, proposal.replaces).filter((each) => each.batch !== batch);
    for (const { id } of replaced) this.automations.removable(id, author);
    const { latched, count: stopCount } = safety.emergencyStop.state();
    if (latched)
      return {
        status: "refused",
        summary: "The emergency stop is on, so nothing was set up.",
      };
    // A definition that already stands is not added again, or it would act twice.
    const standing = new Set(
      engine.table
        .all()
        .filter((each) => !replaced.includes(each))
        .map(({ source }) => JSON.stringify(source)),
    );
    const terms = {
      author,
      approved,
      createdMs: timeline.nowMs(),
      stopCount,
      batch,
      said,
      isConfigured: false,
    };
    const added = definitions.flatMap((definition, index): Automation[] => {
      const source = sources[index] as Source;
      const isTwin =
        standing.has(JSON.stringify(source)) &&
        !definition.now &&
        !definition.after &&
        !definition.ends_after;
      // The same request makes the same id, so a repeat of it is known even after it has run.
      const id = `auto-${createHash("sha256").update(`${batch} ${index}`).digest("hex").slice(0, 12)}`;
      const isRepeat = engine.table.get(id) !== undefined || this.automations.runsOf(id, 1).length > 0;
      return isTwin || isRepeat ? [] : [{ id, source, definition, ...terms, state: {} }];
    });
    for (const automation of added) engine.table.add(automation);
    if (!store.flush()) {
      for (const { id } of added) engine.table.remove(id);
      return {
        status: "refused",
        summary: "I cannot write to the disk, so nothing was set up.",
      };
    }
    for (const automation of added) {
      const devices = devicesOf(automation.definition).join();
      const earlier = replaced.find(({ definition }) => devicesOf(definition).join() === devices);
      if (earlier) engine.copyOverrides(earlier, automation);
    }
    const record = this.automations.undoLog.begin(batch, replaced, added);
    for (const earlier of replaced) engine.cancel(earlier);
    record();
    for (const automation of added) engine.arm(automation);
    store.flush();
    const ids = added.map(({ id }) => id);
    log("info", "automation_created", { ids, summary, caller: author.id, approved }, { run, session });
    const sent = await this.sendNow(proposal, { caller: author, run, session }, approved, stopCount);
    const told = definitions.map((definition) => this.automations.describe(definition));
    const heading =
      definitions.length === 0 ? [] : [added.length === 0 ? "That is already set up." : "Set up."];
    return {
      status: sent.isWhole ? "ok" : "refused",
      summary: [...sent.told, ...heading, ...told].join(" "),
      ids,
    };
  }

  private async sendNow(
    { now, batch }: Proposal,
    requester: Requester,
    approved: boolean,
    stopCount: number,
  ) {
    const { registry, clock } = this.parts;
    const outcomes = [];
    for (const [index, step] of now.entries()) {
      const device = registry.device(step.device);
      const terms = {
        ...requester,
        approved,
        stopCount,
        key: `${batch}:${index}`,
        expiresMs: clock.monotonicMs() + minuteMs,
      };
      const set = device ? changesOf(step, device) : {};
      outcomes.push(
        await submitPastHooks({ ...terms, device: step.device, set, forMs: step.for }, this.parts),
      );
    }
    return {
      told: outcomes.map((outcome) => this.parts.wording.outcome(outcome)),
      isWhole: outcomes.every(wentThrough),
    };
  }
}
