import type { Caller } from "../core/caller.js";
import { BridleError, messageOf } from "../core/errors.js";
import { newId } from "../core/ids.js";
import { guardsEntry } from "../devices/kinds.js";
import type { AutomationAccess } from "./access.js";
import type { Automation } from "./automation.js";
import { Refused } from "./calls.js";
import { oneTimeKeys } from "./config.js";
import { devicesOf, isProgram, type Source, stepsOf, zonesOf } from "./definition.js";
import { approvalToEnd } from "./ending-approval.js";
import type { Fitness } from "./fitness.js";
import type { Proposals, Requester } from "./proposals.js";
import type { Run } from "./runs/run-log.js";
import { stopIsOn } from "./runs/runs.js";
import { commandsOf } from "./step.js";
import { formatDate } from "./time-of-day.js";
import { type Earlier, takesAway } from "./undo-log.js";

const approvalKind = "automation_change";
const takingAway: Manage["op"][] = ["pause", "skip", "next", "stop", "remove"];

/**
 * It is plain data, so that an approval is bound to exactly this. `days` are the starts of local days, and `devices`
 * narrows a call to those zones. A rain delay shortens no longer pause, and lifting it leaves single zones, and
 * automations that were set aside, as they are.
 */
export type Manage = { ids: string[] } & (
  | { op: "run"; devices?: string[] }
  | { op: "pause"; forMs?: number; devices?: string[]; isRainDelay?: boolean }
  | { op: "skip"; days?: number[]; devices?: string[] }
  | { op: "resume"; devices?: string[]; isRainDelay?: boolean }
  | { op: "adjust"; percent: number }
  /** Each key replaces the one that it had, and null removes it. */
  | { op: "edit"; change: Source }
  /** Puts them back as they were before that change, or else before the latest to each. */
  | { op: "restore"; before?: string }
  | { op: "next" | "stop" | "retune" | "remove" }
);

export interface Managed {
  changed: string[];
  /** There was nothing to resume, to stop or to restore. */
  unchanged: string[];
  /** Nothing has been changed yet: `reason` says why it waits for a person. */
  approvalId?: string;
  reason?: string;
  /** The first that `run` started, as far as it has got. */
  run?: Run;
}

/** The one way for a caller to change an automation that stands. */
export class Manager {
  constructor(
    private readonly automations: AutomationAccess,
    private readonly proposals: Proposals,
    private readonly fitness: Fitness,
  ) {
    automations.parts.safety.approvals.onApproved(approvalKind, async ({ subject, caller }) => {
      try {
        this.apply(subject as Manage, this.targetsOf(subject as Manage, caller), { caller }, true);
        return { status: "ok", reason: "Done." };
      } catch (error) {
        return { status: "refused", reason: messageOf(error) };
      }
    });
  }

  /** Throws `not_found`, `forbidden` or `storage`. `change` names it for a later `restore`. */
  manage(call: Manage, requester: Requester, change?: string): Managed {
    const { registry, safety } = this.automations.parts;
    const { caller, run, session } = requester;
    const targets = this.targetsOf(call, caller);
    const reason = targets.map((each) => this.approvalFor(call, each, caller)).find(Boolean);
    if (!reason) return this.apply(call, targets, requester, false, change);
    const names = targets.map((each) => `"${this.automations.nameOf(each)}"`).join(", ");
    const moved = targets
      .flatMap((each) => [
        each.definition,
        ...(call.op === "edit" ? [this.proposals.check(edited(each, call.change), caller).definition] : []),
      ])
      .flatMap(devicesOf)
      .flatMap((id) => registry.device(id) ?? []);
    const summary = `${call.op.charAt(0).toUpperCase()}${call.op.slice(1)} ${names}${call.op === "edit" ? `: ${JSON.stringify(call.change)}` : ""}. ${reason}`;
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

  private approvalFor(call: Manage, automation: Automation, caller: Caller): string | undefined {
    const { proposals } = this;
    const { parts } = this.automations;
    if (call.op === "edit")
      return (
        proposals.check(edited(automation, call.change), caller).approval ?? approvalToEnd(automation, parts)
      );
    if (call.op === "restore")
      return this.earlierOf(call, [automation.id]).some(takesAway)
        ? approvalToEnd(automation, parts)
        : undefined;
    if (call.op !== "adjust")
      return takingAway.includes(call.op) ? approvalToEnd(automation, parts) : undefined;
    // A longer run may be past a device's threshold.
    const commands = stepsOf(automation.definition).flatMap(({ step }) =>
      step.kind === "zones" ? commandsOf(step, parts.registry, call.percent / 100) : [],
    );
    return call.percent > 100 ? proposals.approvalOf(commands) : undefined;
  }

  private targetsOf(call: Manage, caller: Caller): Automation[] {
    const { automations } = this;
    const { op, ids } = call;
    const { roles } = automations.parts.safety;
    if (op === "skip" && call.days?.some((day) => day < automations.engine.today()))
      throw new Refused({ code: "passed" }, "date: that day has passed");
    if (op !== "restore") return ids.map((id) => this.targetOf(call, id, caller));
    roles.demand(caller, "automate");
    return this.earlierOf(call).map(({ did, automation: earlier, settings }) => {
      const automation = automations.engine.table.get(earlier.id) ?? earlier;
      if (did === "changed") automations.changeable(earlier.id, caller);
      if (did !== "changed" || settings.wording) automations.demandOwn(automation, caller);
      if (did === "changed" && settings.wording)
        automations.demandDevices(devicesOf(earlier.definition), caller);
      return automation;
    });
  }

  private earlierOf(call: Manage, ids = call.ids): Earlier[] {
    return call.op === "restore" ? this.automations.undoLog.find(ids, call.before) : [];
  }

  private targetOf(call: Manage, id: string, caller: Caller): Automation {
    const { automations } = this;
    if (call.op === "remove") return automations.removable(id, caller);
    if (call.op === "run") return automations.runnable(id, caller);
    const automation = automations.changeable(id, caller);
    if (call.op !== "edit") return automation;
    automations.demandOwn(automation, caller);
    if (automation.dial)
      throw new Refused(
        { code: "configured", id },
        `Set ${automation.dial} itself, or change its thermostat in the config file.`,
      );
    const [key] = automation.isConfigured ? oneTimeKeys.filter((each) => call.change[each]) : [];
    if (key)
      throw new Refused(
        { code: "configured", id },
        `${key}: it is in the config file, so it cannot be made to end`,
      );
    return automation;
  }

  /** Those whose pause it lifts. */
  private resumedBy(call: Manage, targets: Automation[]): Automation[] {
    const { automations } = this;
    const isLifted = ({ did, settings: { pause, halt } }: Earlier) =>
      did === "changed" && ((pause && !pause.paused) || (halt && !halt.run));
    return targets.filter((each) =>
      call.op === "resume"
        ? automations.isHeldBack(each) && !(call.isRainDelay && automations.engine.pauses.isSetAside(each))
        : this.earlierOf(call, [each.id]).some(isLifted),
    );
  }

  private apply(
    call: Manage,
    targets: Automation[],
    requester: Requester,
    isApproved: boolean,
    change = newId("change"),
  ): Managed {
    const { engine, parts, undoLog } = this.automations;
    for (const each of this.resumedBy(call, targets)) {
      this.fitness.demandFit(each, requester.caller);
      if (engine.runs.liveRun(each.id)?.paused && parts.safety.emergencyStop.state().latched)
        throw new BridleError("bad_input", stopIsOn);
    }
    const standing = targets.filter(({ id }) => engine.table.get(id));
    const returning = this.earlierOf(call).flatMap(({ did, automation }) =>
      did === "removed" ? automation : [],
    );
    const record = call.op === "run" ? undefined : undoLog.begin(change, standing, returning);
    const changed = targets
      .filter((automation) => this.change(call, automation, requester, isApproved))
      .map(({ id }) => id);
    record?.();
    if (!parts.store.flush())
      throw new BridleError(
        "storage",
        "That is done, but I cannot write to the disk, so a restart may undo it.",
      );
    const [first] = call.op === "run" ? call.ids : [];
    const started = first && changed.includes(first) ? engine.runs.liveRun(first) : undefined;
    const run = first && (started ?? this.automations.runsOf(first, 1)[0]);
    return { changed, unchanged: call.ids.filter((id) => !changed.includes(id)), ...(run && { run }) };
  }

  /** False if there was nothing to change. */
  private change(
    call: Manage,
    automation: Automation,
    { caller, key }: Requester,
    isApproved: boolean,
  ): boolean {
    const { engine, parts } = this.automations;
    const { id, definition } = automation;
    const nowMs = parts.timeline.nowMs();
    const zones = zonesOf(definition);
    const named = "devices" in call ? call.devices?.filter((device) => zones.includes(device)) : undefined;
    if (named?.length === 0) return false;
    // Naming all of its devices is naming the automation.
    const some = named && named.length < zones.length && !definition.keep ? named : undefined;
    switch (call.op) {
      case "run":
        return engine.runFor(automation, caller, key, some)?.run.status === "running";
      case "pause": {
        const mayShorten = call.ids.length === 1 && !call.isRainDelay;
        if (some)
          engine.leftOuts.change(automation, some, {
            paused: true,
            untilMs: call.forMs && nowMs + call.forMs,
          });
        else if (mayShorten || engine.pauses.leftMs(automation) < (call.forMs ?? Infinity)) {
          engine.pause(automation, call.forMs);
          if (call.isRainDelay && !automation.state.pausedFor)
            engine.table.update(automation, { isRainDelayed: true });
        }
        return true;
      }
      case "skip":
        // A controller has no next run.
        if (definition.keep && !call.days?.length) return false;
        if (some)
          engine.leftOuts.change(
            automation,
            some,
            call.days?.length ? { dates: call.days.map(formatDate) } : { next: true },
          );
        else engine.skip(automation, call.days ?? []);
        return true;
      case "resume":
        return this.resume(automation, some, call.isRainDelay);
      case "next":
        return engine.runs.next(automation);
      case "stop": {
        const isRunning = engine.runs.isLive(id);
        return engine.stopRun(automation).length > 0 || isRunning;
      }
      case "adjust":
        if (isProgram(definition)) engine.adjust(automation, call.percent);
        return isProgram(definition);
      case "retune":
        return engine.controllers.retune(automation);
      case "edit": {
        const source = edited(automation, call.change);
        // An approval was for the definition as it stood.
        automation.approved = isApproved || automation.isConfigured;
        engine.edit(automation, source, this.proposals.check(source, caller).definition);
        return true;
      }
      case "restore":
        for (const earlier of this.earlierOf(call, [id])) this.automations.undoLog.putBack(earlier);
        return true;
      case "remove":
        engine.cancel(automation);
        return true;
    }
  }

  /** Lifts what holds back the whole, and only when nothing does, what holds back single zones. False if there was neither. */
  private resume(automation: Automation, zones: string[] | undefined, isRainDelay = false): boolean {
    const { engine } = this.automations;
    if (engine.leftOuts.of(automation).some(([device]) => zones?.includes(device))) {
      engine.leftOuts.change(automation, zones ?? []);
      return true;
    }
    if (isRainDelay && engine.pauses.isSetAside(automation)) return false;
    const isWhole = engine.isPaused(automation) || (!zones && engine.pauses.hasSkips(automation));
    if (!isWhole && (zones || isRainDelay || !this.automations.isHeldBack(automation))) return false;
    if (!isWhole) engine.leftOuts.set(automation, undefined);
    engine.resume(automation);
    return true;
  }
}

function edited({ source }: Automation, change: Source): Source {
  return Object.fromEntries(Object.entries({ ...source, ...change }).filter(([, value]) => value !== null));
}
