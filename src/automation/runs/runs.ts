import type { Caller } from "../../core/caller.js";
import { isoTime } from "../../core/clock.js";
import { messageOf } from "../../core/errors.js";
import { newId } from "../../core/ids.js";
import type { Claim } from "../../safety/claim.js";
import type { Automation } from "../automation.js";
import { localToday } from "../calendar.js";
import {
  devicesOf,
  isLevel,
  isProfile,
  isProgram,
  isSingleRamp,
  keepsItsPlace,
  namesIn,
} from "../definition.js";
import { type Holdings, holderOf, profileHolderOf } from "../holding.js";
import type { EngineParts } from "../parts.js";
import { type Progress, progressOf } from "../progress.js";
import { outlookOn } from "../timings.js";
import type { Firing } from "../triggers/trigger.js";
import { Commands, onlyStops } from "./commands.js";
import { giveWay, watchInterventions } from "./interventions.js";
import { bookDebtsOf } from "./legacy-runs.js";
import { Pace, timeOf } from "./pace.js";
import { questionKind } from "./questions.js";
import { interruptionOf, isInDoubt, obstacleToResuming, programPauseMaxMs } from "./resuming.js";
import { isLeftOut, type Run, RunLog, type RunStatus } from "./run-log.js";
import { Workflow, type WorkflowParts } from "./workflow.js";

const chainMax = 8;
export const stopIsOn = "The emergency stop is on. Release it first.";

interface Live {
  automation: Automation;
  run: Run;
  controller: AbortController;
  pace: Pace;
}

export interface Started {
  run: Run;
  /** Never rejects. */
  ended: Promise<void>;
  /** It has come to a step that may take long. */
  waiting: Promise<void>;
}

/** Starts and ends runs: each occurrence once, one live run for each automation. */
export class Runs {
  readonly log: RunLog;
  readonly commands: Commands;
  private readonly live = new Map<string, Live>();
  private readonly parts: WorkflowParts;

  constructor(
    parts: EngineParts,
    private readonly holdings: Holdings,
    pause: WorkflowParts["pause"],
    private readonly onEnded: (automation: Automation) => void,
  ) {
    const { store, timeline, safety } = parts;
    this.log = new RunLog(store, () => timeline.mark());
    this.commands = new Commands(parts, holdings);
    const agreed = new Set<string>();
    const save = (run: Run) => this.log.save(Object.assign(run, { aliveMs: timeline.nowMs() }));
    this.parts = { ...parts, commands: this.commands, agreed, save, pause };
    watchInterventions(this, parts);
    safety.approvals.onApproved(questionKind, async ({ id }) => {
      agreed.add(id);
      return { status: "ok", reason: "The automation goes on." };
    });
  }

  all(): Pick<Live, "automation" | "run">[] {
    return [...this.live.values()];
  }

  isLive(id: string): boolean {
    return this.live.has(id);
  }

  liveRun(id: string): Run | undefined {
    return this.live.get(id)?.run;
  }

  /**
   * Undefined if the occurrence has been seen before. With `skipBecause` it is only recorded. With `by`, a
   * person asked for it, and it has that person's rights.
   */
  start(
    automation: Automation,
    firing: Firing,
    { skipBecause, by }: { skipBecause?: string; by?: Caller } = {},
  ): Started | undefined {
    const { alerts } = this.parts;
    const { id, definition } = automation;
    if (firing.occurrence !== undefined && this.log.has(id, firing.occurrence)) return undefined;
    const run = this.newRun(automation, firing, by);
    // Under the stop, a profile's holds would run out with nothing moved.
    const isStopped =
      this.parts.safety.emergencyStop.state().latched && isProfile(definition) && !isLevel(definition);
    let reason = skipBecause ?? (isStopped ? stopIsOn : undefined);
    if (!reason && this.liveRun(id)?.paused) this.abort(id, "It was started afresh.");
    if (this.live.has(id)) reason ??= "Its last run is still going.";
    if (!reason && run.depth > chainMax && !onlyStops(definition[run.branch], this.parts)) {
      reason = `${chainMax} automations had set each other off in a row.`;
      alerts.notice(`automation:${id}`, `"${this.parts.nameOf(automation)}" was not run. ${reason}`);
    }
    if (reason) {
      this.end(run, "skipped", reason);
      return { run, ended: Promise.resolve(), waiting: Promise.resolve() };
    }
    let onWait = () => {};
    const waiting = new Promise<void>((resolve) => {
      onWait = resolve;
    });
    // Two profiles cannot steer one device, so the older gives way.
    const steered = isProfile(definition)
      ? devicesOf(definition).flatMap((device) => this.parts.safety.claims.of(device))
      : [];
    for (const claim of steered) giveWay(claim, this, this.parts);
    return { run, waiting, ended: this.carryOut(automation, run, onWait) };
  }

  abort(id: string, reason: string): void {
    const live = this.live.get(id);
    if (!live) return;
    live.controller.abort();
    // A zone's time is part of the run, unlike that of a plain timed step.
    if (isProgram(live.automation.definition)) this.parts.safety.keeper.end(holderOf(live.automation));
    this.end(live.run, "aborted", reason);
  }

  /** Ends every run but a profile's, which waits to be resumed. */
  halt(reason: string): void {
    for (const { automation } of this.all())
      if (!isProfile(automation.definition) || !this.pause(automation, "halted"))
        this.abort(automation.id, reason);
  }

  /**
   * Holds a run where it is, and pays what it owes. False if it could not go on from there: a plain run does not
   * repeat a start, so one that owes an off, or is queued, has to end. So has a single ramp that is halted.
   */
  pause(automation: Automation, by: NonNullable<Run["paused"]>["by"], device?: string): boolean {
    const { claims, keeper } = this.parts.safety;
    const { definition, source } = automation;
    const live = this.live.get(automation.id);
    if (!live || isLevel(definition) || isInDoubt(live.run, definition)) return false;
    if (by === "halted" && isSingleRamp(definition)) return false;
    const isMidway =
      claims.heldBy(holderOf(automation)).some(({ owes }) => owes) || this.queued([automation]).length > 0;
    if (isMidway && !keepsItsPlace(definition)) return false;
    const { run } = live;
    live.controller.abort();
    run.paused = {
      sinceMs: this.parts.timeline.nowMs(),
      ...run.paused,
      by: run.paused?.by === "halted" ? "halted" : by,
      device,
    };
    this.parts.save(Object.assign(run, { pauses: (run.pauses ?? 0) + 1, source: JSON.stringify(source) }));
    keeper.end(holderOf(automation));
    // During a pause that was asked for, a thermostat keeps the target that it has reached.
    const isHeldOn = ({ set = {} }: Claim) =>
      by === "asked" && Object.keys(set).some((field) => field.startsWith("target_"));
    keeper.end(profileHolderOf(automation), (claim) => !isHeldOn(claim));
    this.parts.log("info", "automation", { automation: automation.id, status: "paused" }, { run: run.id });
    return true;
  }

  resume(automation: Automation): void {
    const { timeline, safety } = this.parts;
    const run = this.liveRun(automation.id);
    if (!run?.paused) return;
    const pausedMs = timeline.nowMs() - run.paused.sinceMs;
    if (isProgram(automation.definition) && pausedMs > programPauseMaxMs)
      return void this.abort(automation.id, "It was paused for too long to go on.");
    Object.assign(run, {
      paused: undefined,
      idleMs: (run.idleMs ?? 0) + pausedMs,
      stopCount: safety.emergencyStop.state().count,
    });
    void this.carryOut(automation, run);
  }

  /** Ends the wait, the profile's step or the zone in hand. A paused run skips it when it resumes. False if there is none. */
  next({ id }: Automation): boolean {
    const live = this.live.get(id);
    live?.pace.skip();
    if (live) this.parts.save(live.run);
    return live !== undefined;
  }

  /** Leaves devices out of the run under way, or takes them back in. */
  leaveOut({ id }: Automation, change: (leftOut: string[]) => string[], backAtMs: Run["backAtMs"]): void {
    const live = this.live.get(id);
    if (!live) return;
    const { run, pace } = live;
    const standing = (run.leftOut ?? []).filter((device) => isLeftOut(run, device, pace.nowMs()));
    this.parts.save(Object.assign(run, { leftOut: change(standing), backAtMs }));
    pace.wake();
  }

  progressOf({ id, definition, state }: Automation): Progress | undefined {
    const run = this.liveRun(id);
    const outlook = run && outlookOn(localToday(this.parts), this.parts.registry, state.adjust);
    return outlook && progressOf(run, definition[run.branch] ?? [], timeOf(run, this.parts), outlook);
  }

  /** What these are still to start in the runs under way. */
  queued(automations: Automation[]): { device: string; forMs?: number }[] {
    return automations.flatMap(
      (automation) =>
        this.progressOf(automation)?.queued ??
        this.commands.queue.flatMap(({ step, run }) =>
          run.automation === automation.id ? { device: step.device, forMs: step.for } : [],
        ),
    );
  }

  /** Records slots that passed unseen. If the clock was wrong they may yet come, so the record has a name of its own. */
  miss(automation: Automation, occurrence: string, reason: string): void {
    this.parts.save({
      ...this.newRun(automation, { occurrence: `${occurrence} missed` }),
      status: "missed",
      reason,
    });
    this.log.prune(automation.id);
  }

  /** Lets go of the runs without ending them, so that the next process finds them open. Their debts are the keeper's. */
  stop(isReload: boolean): void {
    for (const { automation } of this.live.values()) this.detach(automation, isReload);
    this.live.clear();
  }

  /** Stops walking a run's steps. With `isHandedOver`, it is about to be taken up under a new definition. */
  detach({ id, source }: Automation, isHandedOver: boolean): Run | undefined {
    const live = this.live.get(id);
    live?.controller.abort();
    if (live)
      this.parts.save(
        Object.assign(live.run, isHandedOver && { isHandedOver, source: JSON.stringify(source) }),
      );
    return live?.run;
  }

  /** Goes on with a run that was detached, or else ends it as `interrupted` and gives the reason, if there is one to give. */
  reattach(run: Run, automation: Automation | undefined): string | undefined {
    if (automation && run.predatesClaims) bookDebtsOf(run, automation, this.holdings, this.parts);
    const obstacle = automation ? obstacleToResuming(run, automation, this.parts) : "";
    if (!automation || obstacle !== undefined) {
      this.end(
        run,
        "interrupted",
        `${interruptionOf(run)} cut it short${run.step ? ` at step ${run.step}` : ""}. ${obstacle}`.trim(),
      );
      return obstacle;
    }
    Object.assign(run, { isHandedOver: undefined, source: JSON.stringify(automation.source) });
    if (run.stopCount !== this.parts.safety.emergencyStop.state().count)
      run.paused ??= { by: "halted", sinceMs: run.aliveMs };
    void this.carryOut(automation, run);
    return undefined;
  }

  private newRun(automation: Automation, firing: Firing, by?: Caller): Run {
    const { clock, safety } = this.parts;
    const { id, definition, source } = automation;
    const {
      occurrence = newId("event"),
      branch = "do",
      cause,
      isBlind,
      restates,
      leftOut,
      backAtMs,
    } = firing;
    return {
      ...{ id: newId("run"), automation: id, occurrence, branch, results: {}, variables: {} },
      ...{ isBlind, restates, leftOut, backAtMs, isPersonal: by ? true : firing.isPersonal || undefined },
      caller: by ?? this.holdings.callerOf(automation),
      approved: !by && automation.approved,
      stopCount: safety.emergencyStop.state().count,
      depth: this.commands.depthBehind(cause) + 1,
      startedAt: isoTime(clock.wallMs()),
      aliveMs: 0,
      status: "running",
      source: definition.resume_within || keepsItsPlace(definition) ? JSON.stringify(source) : undefined,
    };
  }

  private async carryOut(automation: Automation, run: Run, onWait = () => {}): Promise<void> {
    const { definition } = automation;
    const { turnGroups } = this.parts;
    const controller = new AbortController();
    let heeded: string[] | undefined;
    const pace = new Pace(run, this.parts, controller.signal, (id) => {
      heeded ??= [...namesIn(definition), ...turnGroups.flat()];
      return heeded.some((name) => name.startsWith(id));
    });
    const workflow = new Workflow(this.parts, automation, run, pace, onWait);
    this.live.set(automation.id, { automation, run, controller, pace });
    if (run.paused) return controller.abort();
    this.parts.save(run);
    // The report that set this off is still being handed round, and the gate may be in the middle of a command.
    await undefined;
    try {
      const guard = run.step === undefined && run.branch === "do" ? definition.if : undefined;
      const truth = guard ? await workflow.test(guard) : true;
      let failure = truth ? await workflow.walk(definition[run.branch] ?? [], run.branch) : undefined;
      if (truth === undefined) failure = `I have no reading to judge "${guard?.source}" by.`;
      else if (failure && definition.on_fail && !workflow.yieldedDevice) {
        workflow.logRecovery("on_fail", run.step, failure);
        failure = [failure, await workflow.walk(definition.on_fail, "on_fail")].filter(Boolean).join(" ");
      }
      if (controller.signal.aborted) return;
      if (workflow.yieldedDevice) this.end(run, "skipped", failure);
      else if (failure) {
        workflow.logRecovery("partial", run.step, failure);
        this.alertFailure(automation, run, failure);
        this.end(run, "partial", failure);
      } else if (truth) {
        if (run.branch === "do" && !run.restates)
          this.parts.alerts.clear(
            `automation:${automation.id}`,
            `"${this.parts.nameOf(automation)}" has run to its end again.`,
          );
        this.end(run, "done", undefined, isLevel(definition) ? "kept" : "waived");
      } else this.end(run, "skipped", `"${guard?.source}" was not so.`);
    } catch (error) {
      this.alertFailure(automation, { results: {} }, messageOf(error));
      this.end(run, "partial", messageOf(error));
    }
  }

  private alertFailure(automation: Automation, { results }: Pick<Run, "results">, failure: string): void {
    const failures = Object.entries(results).filter(
      ([, { status }]) => status === "failed" || status === "unknown",
    );
    const [path, result] = failures.find(([, { isTold }]) => !isTold) ?? [];
    if (failures.length > 0 && !result) return;
    const text = `"${this.parts.nameOf(automation)}" did not finish. ${result?.summary ?? failure}`;
    this.parts.alerts.raise(`automation:${automation.id}`, text, path);
  }

  /** A run that was cut short pays for what it started. One that finished leaves its outputs as they are. */
  private end(
    run: Run,
    status: RunStatus,
    reason?: string,
    debts: "paid" | "kept" | "waived" = "paid",
  ): void {
    const { automation, occurrence } = run;
    const live = this.live.get(automation);
    const wasLive = live?.run === run;
    if (wasLive) this.live.delete(automation);
    if (wasLive || status === "interrupted") this.commands.settle({ id: automation }, debts);
    this.parts.save(Object.assign(run, { status, reason, paused: undefined }));
    this.log.prune(automation);
    this.parts.log("info", "automation", { automation, occurrence, status, reason }, { run: run.id });
    if (wasLive) this.onEnded(live.automation);
  }
}
