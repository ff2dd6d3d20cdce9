import type { Caller } from "../../core/caller.js";
import { isoTime } from "../../core/clock.js";
import { messageOf } from "../../core/errors.js";
import { newId } from "../../core/ids.js";
import { stepsOf } from "../definition.js";
import type { AutomationParts } from "../parts.js";
import type { Automation, Shelf } from "../shelf.js";
import type { Firing } from "../triggers/trigger.js";
import { automationChannel, Commands, isStop, onlyStops } from "./commands.js";
import { questionKind } from "./questions.js";
import { type Run, RunLog, type RunStatus } from "./run-log.js";
import { Workflow, type WorkflowParts } from "./workflow.js";

const chainMax = 8;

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

  constructor(parts: AutomationParts, pause: WorkflowParts["pause"]) {
    const { store, timeline, safety } = parts;
    this.log = new RunLog(store, () => timeline.mark());
    this.commands = new Commands(parts);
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
    const { id, definition, author, source } = automation;
    const { occurrence = newId("event"), branch = "do", cause } = firing;
    if (firing.occurrence !== undefined && this.log.has(id, occurrence)) return undefined;
    const run: Run = {
      ...{ id: newId("run"), automation: id, occurrence, branch, results: {}, variables: {} },
      caller: by ?? { ...author, channel: automationChannel },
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
      alerts.notice(`automation:${id}`, `${nameOf(automation)} was not run. ${reason}`);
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

  /** Aborts a run, and switches off what it had started and was still to stop. */
  cancel(id: string): void {
    const live = this.live.get(id);
    this.abort(id, "It was cancelled.");
    if (live) void this.windDown(live.automation, live.run);
  }

  /** Lets go of the runs without ending them, so that the next process finds them open. Gives the stops under way. */
  stop(): Promise<unknown>[] {
    const stops = [...this.live.values()].map(({ automation, run, controller }) => {
      controller.abort();
      this.parts.save(run);
      return this.windDown(automation, run, false);
    });
    this.live.clear();
    return stops;
  }

  /** Resumes the runs that a restart cut short and that asked for it. The others end as `interrupted`. */
  takeUp(shelf: Shelf): void {
    for (const run of this.log.leftOpen()) {
      const automation = shelf.get(run.automation);
      const obstacle = automation ? this.obstacleToResuming(run, automation) : "";
      if (automation && obstacle === undefined) void this.carryOut(automation, run);
      else {
        const reason = `A restart cut it short${run.step ? ` at step ${run.step}` : ""}. ${obstacle}`.trim();
        this.end(run, "interrupted", reason);
        if (automation) void this.windDown(automation, run);
        this.parts.alerts.notice(
          `automation:${run.automation}`,
          `${automation ? nameOf(automation) : run.automation}: ${reason}`,
        );
      }
    }
  }

  /** "Open, wait, close" that is cut short in its wait must still close. */
  private windDown(automation: Automation, run: Run, isPatient = true): Promise<unknown> {
    const { registry } = this.parts;
    const steps = stepsOf(automation.definition).flatMap(({ step, path }) =>
      step.kind === "device"
        ? [{ step, path: path.join("."), stops: isStop(step, registry.device(step.device)) }]
        : [],
    );
    const owed = new Map<string, (typeof steps)[number]>();
    for (const [path, { status }] of Object.entries(run.results)) {
      const taken = steps.find((each) => each.path === path);
      const stop = steps.find(({ step, stops }) => stops && step.device === taken?.step.device);
      if (!taken || !stop || status === "failed" || status === "yielded") continue;
      if (taken.stops && status === "ok") owed.delete(stop.step.device);
      else owed.set(stop.step.device, stop);
    }
    const { signal } = new AbortController();
    return Promise.allSettled(
      [...owed.values()].map(({ step }) =>
        this.commands.send(step, newId("end"), run, automation, signal, isPatient),
      ),
    );
  }

  private obstacleToResuming(run: Run, { definition, source }: Automation): string | undefined {
    const { timeline, clock, safety } = this.parts;
    if (!definition.resume_within) return "";
    if (run.source !== JSON.stringify(source)) return "It has been changed since.";
    if (run.stopCount !== safety.emergencyStop.state().count) return "The emergency stop was pressed.";
    if (timeline.rebooted && !clock.isWallTrusted()) return "I cannot tell how long the power was off.";
    if (timeline.nowMs() - run.aliveMs > definition.resume_within) return "That was too long ago to go on.";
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
        this.parts.alerts.raise(
          `automation:${automation.id}`,
          `${nameOf(automation)} did not finish. ${failure}`,
        );
        this.end(run, "partial", failure);
      } else if (truth) {
        this.parts.alerts.clear(
          `automation:${automation.id}`,
          `${nameOf(automation)} has run to its end again.`,
        );
        this.end(run, "done");
      } else this.end(run, "skipped", `"${guard?.source}" was not so.`);
    } catch (error) {
      this.end(run, "partial", messageOf(error));
    }
  }

  private end(run: Run, status: RunStatus, reason?: string): void {
    const { automation, occurrence } = run;
    if (this.live.get(automation)?.run === run) this.live.delete(automation);
    this.parts.save(Object.assign(run, { status, reason }));
    this.log.prune(automation);
    this.parts.log("info", "automation", { automation, occurrence, status, reason }, { run: run.id });
  }
}

export function nameOf({ id, definition }: Pick<Automation, "id" | "definition">): string {
  return `The automation "${definition.name ?? id}"`;
}
