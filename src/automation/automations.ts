import { createHash } from "node:crypto";
import type { Caller } from "../core/caller.js";
import { minuteMs } from "../core/duration.js";
import { BridleError, messageOf } from "../core/errors.js";
import { describeProblems, suggest } from "../core/problems.js";
import { guardsEntry } from "../safety/approval-policy.js";
import type { Decision } from "../safety/approvals.js";
import { approvalNeeded, checkDefinition, commandProblem, sunHint, usesSun } from "./check.js";
import { type Definition, devicesOf, readDefinition, type Source, stepsOf } from "./definition.js";
import { Describer, listed } from "./describe.js";
import { Engine } from "./engine.js";
import type { AutomationParts } from "./parts.js";
import { outcomeInWords } from "./runs/commands.js";
import type { Run } from "./runs/run-log.js";
import { submitPastHooks } from "./runs/submit.js";
import type { Automation, Configured } from "./shelf.js";
import { changesOf, type DeviceStep } from "./step.js";
import { needsWallClock } from "./triggers/slots.js";

const automationsMax = 5_000;
const approvalKind = "automation";

/** What one request would set up. It is plain data, so that an approval is bound to exactly this. */
export interface Proposal {
  batch: string;
  sources: Source[];
  /** Commands to send as soon as the rest is stored. */
  now: DeviceStep[];
  said?: string;
  /** The batch that it corrects. */
  replaces?: string;
}

export interface Requester {
  caller: Caller;
  run?: string;
  session?: string;
}

export interface Creation {
  status: "ok" | "refused" | "needs_approval";
  summary: string;
  ids?: string[];
  approvalId?: string;
}

/** The engine as callers see it: every change is checked against the site and against the caller's rights. */
export class Automations {
  readonly engine: Engine;
  readonly describer: Describer;

  constructor(
    readonly parts: AutomationParts,
    configured: Configured,
  ) {
    this.engine = new Engine(parts, configured, (id, forMs, { caller }) => {
      const automation = this.changeable(id, caller);
      // A short pause must not cut a longer one short.
      if (this.engine.pauseLeftMs(automation) < forMs) this.engine.pause(automation, forMs);
    });
    this.describer = new Describer(parts.registry, () => this.engine.today());
    parts.safety.approvals.onApproved(approvalKind, async ({ subject, ...requester }): Promise<Decision> => {
      try {
        const { status, summary } = await this.store(subject as Proposal, requester, true);
        return { status: status === "ok" ? "ok" : "refused", reason: summary };
      } catch (error) {
        return { status: "refused", reason: messageOf(error) };
      }
    });
  }

  /** Throws `not_found`. */
  get(id: string): Automation {
    const { shelf } = this.engine;
    const automation = shelf.get(id);
    if (automation) return automation;
    const ids = shelf.all().map((each) => each.id);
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
    const { roles } = this.parts.safety;
    roles.demand(caller, "automate");
    if (automation.isConfigured) {
      throw new BridleError(
        "forbidden",
        `"${automation.definition.name ?? id}" is in the config file, so it can only be paused from here.`,
      );
    }
    if (automation.author.id === caller.id || roles.can(caller, "admin")) return automation;
    throw new BridleError(
      "forbidden",
      `${automation.author.id} set that up, so the ${caller.role} role may only pause it.`,
    );
  }

  /** Makes a change, and throws if the disk has not taken it. It holds until the next restart even so. */
  commit(change: (engine: Engine) => void): void {
    change(this.engine);
    if (!this.parts.store.flush()) {
      throw new BridleError(
        "storage",
        "That is done, but I cannot write to the disk, so a restart may undo it.",
      );
    }
  }

  /** Throws what is wrong with a proposal. Gives it in words, and why it needs approval if it does. */
  vet(
    { sources, now }: Proposal,
    caller: Caller,
  ): { summary: string; definitions: Definition[]; approval?: string } {
    const { registry, calendar, safety, clock } = this.parts;
    const known = { registry, discovers: false };
    safety.roles.demand(caller, "automate");
    if (this.engine.shelf.size + sources.length > automationsMax) {
      throw new BridleError("too_large", `There may be at most ${automationsMax} automations.`);
    }
    const definitions = sources.map((source) => {
      const read = readDefinition(source);
      if (!read.ok) throw new BridleError("bad_input", describeProblems(read.problems));
      if (usesSun(read.value) && !calendar.knowsSun) throw new BridleError("bad_input", sunHint);
      if (read.value.mqtt)
        throw new BridleError("bad_input", "mqtt: this trigger can only be set in the config file");
      // A phrase is heard ahead of every command, whoever is speaking.
      if (read.value.phrase) safety.roles.demand(caller, "admin");
      return read.value;
    });
    const steps = [
      ...now,
      ...definitions.flatMap(stepsOf).flatMap(({ step }) => (step.kind === "device" ? [step] : [])),
    ];
    const refusal = steps.map((step) => commandProblem(step, known)).find(Boolean);
    const problems = definitions.flatMap((definition) => checkDefinition(definition, known));
    if (refusal || problems.length > 0)
      throw new BridleError("bad_input", refusal ?? describeProblems(problems));
    this.demandDevices(
      steps.map(({ device }) => device),
      caller,
    );
    const approval = steps.map((step) => {
      const device = registry.device(step.device);
      return device && approvalNeeded(step, device);
    });
    const waitsForClock =
      !clock.isWallTrusted() && definitions.some((each) => needsWallClock(each) && !each.untrusted_clock);
    const summary = [
      ...(now.length > 0 ? [`Now, ${listed(now.map((step) => this.describer.command(step)))}.`] : []),
      ...definitions.map((definition) => this.describer.definition(definition)),
      ...(waitsForClock
        ? ["I do not know the time of day for sure, so it waits until the clock is set."]
        : []),
    ];
    return { summary: summary.join(" "), definitions, approval: approval.find(Boolean) };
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

  inBatch(batch: string | undefined): Automation[] {
    return batch === undefined
      ? []
      : this.engine.shelf.all().filter((automation) => automation.batch === batch);
  }

  /** Newest first. */
  runsOf(id: string, limit: number): Run[] {
    return this.engine.runs.log.latest(id, limit);
  }

  private demandDevices(ids: string[], caller: Caller): void {
    const { registry, safety } = this.parts;
    const barred = ids
      .flatMap((id) => registry.device(id) ?? [])
      .find((device) => !safety.roles.mayMove(caller, device));
    if (barred) throw new BridleError("forbidden", `The ${caller.role} role may not control ${barred.name}.`);
  }

  private async store(proposal: Proposal, requester: Requester, approved: boolean): Promise<Creation> {
    const { engine } = this;
    const { timeline, safety, store, log } = this.parts;
    const { caller: author, run, session } = requester;
    const { summary, definitions } = this.vet(proposal, author);
    const { batch, said, sources } = proposal;
    const { latched, count: stopCount } = safety.emergencyStop.state();
    if (latched) return { status: "refused", summary: "The emergency stop is on, so nothing was set up." };
    // Said twice, a daily dose must not be given twice.
    const standing = new Set(
      engine.shelf
        .all()
        .filter((each) => each.batch !== proposal.replaces || !each.batch)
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
      const isTwin = standing.has(JSON.stringify(source)) && !definition.after;
      // The same request makes the same id, so a repeat of it is known even after it has run.
      const id = `auto-${createHash("sha256").update(`${batch} ${index}`).digest("hex").slice(0, 12)}`;
      const isRepeat = engine.shelf.get(id) !== undefined || this.runsOf(id, 1).length > 0;
      return isTwin || isRepeat ? [] : [{ id, source, definition, ...terms, state: {} }];
    });
    for (const automation of added) engine.shelf.add(automation);
    if (!store.flush()) {
      for (const { id } of added) engine.shelf.remove(id);
      return { status: "refused", summary: "I cannot write to the disk, so nothing was set up." };
    }
    for (const earlier of this.inBatch(proposal.replaces)) engine.cancel(earlier);
    for (const automation of added) engine.arm(automation);
    store.flush();
    const ids = added.map(({ id }) => id);
    log("info", "automation_created", { ids, summary, caller: author.id, approved }, { run, session });
    const sent = await this.sendNow(proposal, { caller: author, run, session }, approved, stopCount);
    const told = definitions.map((definition) => this.describer.definition(definition));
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
      told: outcomes.map((outcome) => outcomeInWords(outcome, this.parts)),
      isWhole: outcomes.every(({ status }) => status === "confirmed" || status === "sent"),
    };
  }
}
