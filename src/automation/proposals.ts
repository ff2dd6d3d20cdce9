import { createHash } from "node:crypto";
import type { Caller } from "../core/caller.js";
import { minuteMs } from "../core/duration.js";
import { BridleError, messageOf } from "../core/errors.js";
import { describeProblems } from "../core/problems.js";
import type { Tongue } from "../language/understanding.js";
import { guardsEntry } from "../safety/approval-policy.js";
import type { Decision } from "../safety/approvals.js";
import type { Automations } from "./automations.js";
import { approvalNeeded, checkDefinition, commandProblem, sunHint, usesSun } from "./check.js";
import { conflictsOf } from "./conflicts.js";
import { type Definition, devicesOf, readDefinition, type Source, stepsOf } from "./definition.js";
import { listed } from "./describe.js";
import { commandInChinese, saying } from "./describe-chinese.js";
import type { AutomationParts } from "./parts.js";
import { outcomeInWords } from "./runs/commands.js";
import { submitPastHooks } from "./runs/submit.js";
import type { Automation } from "./shelf.js";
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
  /** The batch or the automations that it corrects. */
  replaces?: string | string[];
  tongue?: Tongue;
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

/** From a request for new automations to the shelf: checked, approved if need be, stored once. */
export class Proposals {
  private readonly parts: AutomationParts;

  constructor(private readonly automations: Automations) {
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
    { sources, now, tongue, replaces }: Proposal,
    caller: Caller,
  ): { summary: string; definitions: Definition[]; approval?: string; conflicts: string[] } {
    const { registry, calendar, safety, clock } = this.parts;
    const known = { registry, discovers: false };
    safety.roles.demand(caller, "automate");
    if (this.automations.engine.shelf.size + sources.length > automationsMax) {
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
    this.automations.demandDevices(
      steps.map(({ device }) => device),
      caller,
    );
    const approval = steps.map((step) => {
      const device = registry.device(step.device);
      return device && approvalNeeded(step, device);
    });
    const replaced = this.automations.inBatch(replaces);
    approval.push(...replaced.map((each) => this.automations.manager.approvalToEnd(each)));
    const conflicts = conflictsOf(definitions, replaced, this.automations);
    const waitsForClock =
      !clock.isWallTrusted() && definitions.some((each) => needsWallClock(each) && !each.untrusted_clock);
    const summary = [
      ...(now.length > 0 ? [this.nowInWords(now, tongue)] : []),
      ...definitions.map((definition) => this.automations.describe(definition, tongue)),
      ...(waitsForClock
        ? [
            saying(tongue)(
              "I do not know the time of day for sure, so it waits until the clock is set.",
              "时钟尚未校准，校准后才会执行。",
            ),
          ]
        : []),
      ...conflicts.map((name) =>
        saying(tongue)(`It can conflict with "${name}".`, `它可能与“${name}”冲突。`),
      ),
    ];
    return { summary: summary.join(" "), definitions, conflicts, approval: approval.find(Boolean) };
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

  private nowInWords(now: DeviceStep[], tongue: Tongue | undefined): string {
    return tongue === "zh"
      ? `现在${now.map((step) => commandInChinese(step, this.parts.registry)).join("，")}。`
      : `Now, ${listed(now.map((step) => this.automations.describer.command(step)))}.`;
  }

  private async store(proposal: Proposal, requester: Requester, approved: boolean): Promise<Creation> {
    const { engine } = this.automations;
    const { timeline, safety, store, log } = this.parts;
    const { caller: author, run, session } = requester;
    const { summary, definitions } = this.vet(proposal, author);
    const { batch, said, sources, tongue } = proposal;
    const say = saying(tongue);
    const replaced = this.automations.inBatch(proposal.replaces);
    for (const { id } of replaced) this.automations.removable(id, author);
    const { latched, count: stopCount } = safety.emergencyStop.state();
    if (latched)
      return {
        status: "refused",
        summary: say("The emergency stop is on, so nothing was set up.", "急停未解除，没有做任何设置。"),
      };
    // Said twice, a daily dose must not be given twice.
    const standing = new Set(
      engine.shelf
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
      const isTwin = standing.has(JSON.stringify(source)) && !definition.after && !definition.ends_after;
      // The same request makes the same id, so a repeat of it is known even after it has run.
      const id = `auto-${createHash("sha256").update(`${batch} ${index}`).digest("hex").slice(0, 12)}`;
      const isRepeat = engine.shelf.get(id) !== undefined || this.automations.runsOf(id, 1).length > 0;
      return isTwin || isRepeat ? [] : [{ id, source, definition, ...terms, state: {} }];
    });
    for (const automation of added) engine.shelf.add(automation);
    if (!store.flush()) {
      for (const { id } of added) engine.shelf.remove(id);
      return {
        status: "refused",
        summary: say("I cannot write to the disk, so nothing was set up.", "无法写入磁盘，没有做任何设置。"),
      };
    }
    for (const automation of added) {
      const devices = devicesOf(automation.definition).join();
      const earlier = replaced.find(({ definition }) => devicesOf(definition).join() === devices);
      if (earlier) engine.passOverrides(earlier, automation);
    }
    for (const earlier of replaced) engine.cancel(earlier);
    for (const automation of added) engine.arm(automation);
    store.flush();
    const ids = added.map(({ id }) => id);
    log("info", "automation_created", { ids, summary, caller: author.id, approved }, { run, session });
    const sent = await this.sendNow(proposal, { caller: author, run, session }, approved, stopCount);
    const told = definitions.map((definition) => this.automations.describe(definition, tongue));
    const heading =
      definitions.length === 0
        ? []
        : [
            added.length === 0
              ? say("That is already set up.", "之前已经设置过。")
              : say("Set up.", "已设置。"),
          ];
    return {
      status: sent.isWhole ? "ok" : "refused",
      summary: [...sent.told, ...heading, ...told].join(" "),
      ids,
    };
  }

  private async sendNow(
    { now, batch, tongue }: Proposal,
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
      told: outcomes.map((outcome) => outcomeInWords(outcome, this.parts, tongue)),
      isWhole: outcomes.every(({ status }) => status === "confirmed" || status === "sent"),
    };
  }
}
