import type { Caller } from "../../core/caller.js";
import { isoTime } from "../../core/clock.js";
import { minuteMs } from "../../core/duration.js";
import { messageOf } from "../../core/errors.js";
import { newId } from "../../core/ids.js";
import { isLevel, stepsOf } from "../definition.js";
import type { Holdings } from "../holding.js";
import type { EngineParts } from "../parts.js";
import { bookDebtsOf } from "../released.js";
import type { Automation, Shelf } from "../shelf.js";
import type { Firing } from "../triggers/trigger.js";
import { Commands, onlyStops } from "./commands.js";
import { questionKind } from "./questions.js";
import { type Run, RunLog, type RunStatus } from "./run-log.js";
import { Workflow, type WorkflowParts } from "./workflow.js";

const chainMax = 8;
const handOverMaxMs = minuteMs;

interface Live {
  automation: Automation;
  run: Run;
  controller: AbortController;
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
  ) {
    const { store, timeline, safety } = parts;
    this.log = new RunLog(store, () => timeline.mark());
    this.commands = new Commands(parts, holdings);
    const agreed = new Set<string>();
    const save = (run: Run) => this.log.save(Object.assign(run, { aliveMs: timeline.nowMs() }));
    this.parts = { ...parts, commands: this.commands, agreed, save, pause };
    safety.approvals.onApproved(questionKind, async ({ id }) => {
      agreed.add(id);
      return { status: "ok", reason: "The automation goes on." };
    });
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
    const { clock, safety, alerts } = this.parts;
    const { id, definition, source } = automation;
    const { occurrence = newId("event"), branch = "do", cause, isBlind, restates } = firing;
    if (firing.occurrence !== undefined && this.log.has(id, occurrence)) return undefined;
    const run: Run = {
      ...{ id: newId("run"), automation: id, occurrence, branch, results: {}, variables: {} },
      ...{ isBlind, restates, isPersonal: by ? true : firing.isPersonal || undefined },
      caller: by ?? this.holdings.callerOf(automation),
      approved: !by && automation.approved,
      stopCount: safety.emergencyStop.state().count,
      depth: this.commands.depthBehind(cause) + 1,
      startedAt: isoTime(clock.wallMs()),
      aliveMs: 0,
      status: "running",
      source: definition.resume_within ? JSON.stringify(source) : undefined,
    };
    let reason = skipBecause ?? (this.live.has(id) ? "Its last run is still going." : undefined);
    if (!reason && run.depth > chainMax && !onlyStops(definition[branch], this.parts)) {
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
    return { run, waiting, ended: this.carryOut(automation, run, onWait) };
  }

  abort(id: string, reason: string): void {
    const live = this.live.get(id);
    if (!live) return;
    live.controller.abort();
    this.end(live.run, "aborted", reason);
  }

  abortAll(reason: string): void {
    for (const id of [...this.live.keys()]) this.abort(id, reason);
  }

  /** Lets go of the runs without ending them, so that the next process finds them open. Their debts are the keeper's. */
  stop(isReload: boolean): void {
    for (const { automation, run, controller } of this.live.values()) {
      controller.abort();
      this.parts.save(
        Object.assign(run, isReload && { isHandedOver: true, source: JSON.stringify(automation.source) }),
      );
    }
    this.live.clear();
  }

  /** Resumes the runs that a reload let go of, or that asked for it. The others end as `interrupted`. */
  takeUp(shelf: Shelf): void {
    for (const run of this.log.leftOpen()) {
      const automation = shelf.get(run.automation);
      if (automation && run.predatesClaims) bookDebtsOf(run, automation, this.holdings, this.parts);
      const obstacle = automation ? this.obstacleToResuming(run, automation) : "";
      if (automation && obstacle === undefined) {
        void this.carryOut(automation, Object.assign(run, { isHandedOver: undefined }));
        continue;
      }
      this.end(
        run,
        "interrupted",
        `A restart cut it short${run.step ? ` at step ${run.step}` : ""}. ${obstacle}`.trim(),
      );
      // A level is worked out afresh, and one that has been removed is missed by nobody.
      if (!automation || isLevel(automation.definition)) continue;
      const text = `A restart cut "${this.parts.nameOf(automation)}" short. ${obstacle}`;
      this.parts.alerts.notice(`automation:${run.automation}`, text.trim());
    }
  }

  private obstacleToResuming(run: Run, { definition, source }: Automation): string | undefined {
    const { timeline, clock, safety } = this.parts;
    const withinMs = Math.max(
      definition.resume_within ?? 0,
      run.isHandedOver && !timeline.rebooted ? handOverMaxMs : 0,
    );
    if (!withinMs) return "";
    if (run.source !== JSON.stringify(source)) return "It has been changed since.";
    if (run.stopCount !== safety.emergencyStop.state().count) return "The emergency stop was pressed.";
    if (timeline.rebooted && !clock.isWallTrusted()) return "I cannot tell how long the power was off.";
    if (timeline.nowMs() - run.aliveMs > withinMs) return "That was too long ago to go on.";
    const isInDoubt = stepsOf(definition).some(({ step, path }) => {
      const status = run.results[path.join(".")]?.status;
      return (
        status === "unknown" || (status === "started" && (step.kind === "device" || step.kind === "tool"))
      );
    });
    return isInDoubt ? "That step may or may not have happened." : undefined;
  }

  private async carryOut(automation: Automation, run: Run, onWait = () => {}): Promise<void> {
    const { definition } = automation;
    const controller = new AbortController();
    const workflow = new Workflow(this.parts, automation, run, controller.signal, onWait);
    this.live.set(automation.id, { automation, run, controller });
    this.parts.save(run);
    // The report that set this off is still being handed round, and the gate may be in the middle of a command.
    await undefined;
    try {
      const guard = run.step === undefined && run.branch === "do" ? definition.if : undefined;
      const truth = guard ? await workflow.test(guard) : true;
      let failure = truth ? await workflow.walk(definition[run.branch] ?? [], run.branch) : undefined;
      if (truth === undefined) failure = `I have no reading to judge "${guard?.source}" by.`;
      else if (failure && definition.on_fail && !workflow.yieldedDevice) {
        workflow.recover("on_fail", run.step, failure);
        failure = [failure, await workflow.walk(definition.on_fail, "on_fail")].filter(Boolean).join(" ");
      }
      if (controller.signal.aborted) return;
      if (workflow.yieldedDevice) this.end(run, "skipped", failure);
      else if (failure) {
        workflow.recover("partial", run.step, failure);
        this.tellOfFailure(automation, run, failure);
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
      this.end(run, "partial", messageOf(error));
    }
  }

  private tellOfFailure(automation: Automation, { results }: Run, failure: string): void {
    const failures = Object.entries(results).filter(
      ([, { status }]) => status === "failed" || status === "unknown",
    );
    const [path, result] = failures.find(([, { isTold }]) => !isTold) ?? [];
    if (failures.length > 0 && !result) return;
    const text = `"${this.parts.nameOf(automation)}" did not finish. ${result?.summary ?? failure}`;
    this.parts.alerts.raise(`automation:${automation.id}`, text, path);
  }

  /** A run that was cut short pays for what it started. One that went to its end has chosen to leave the rest on. */
  private end(
    run: Run,
    status: RunStatus,
    reason?: string,
    debts: "paid" | "kept" | "waived" = "paid",
  ): void {
    const { automation, occurrence } = run;
    const wasLive = this.live.get(automation)?.run === run;
    if (wasLive) this.live.delete(automation);
    if ((wasLive || status === "interrupted") && debts !== "kept")
      this.commands.settle({ id: automation }, debts === "waived");
    this.parts.save(Object.assign(run, { status, reason }));
    this.log.prune(automation);
    this.parts.log("info", "automation", { automation, occurrence, status, reason }, { run: run.id });
  }
}
