import { sleep } from "../../core/clock.js";
import { formatDuration, minuteMs, secondMs } from "../../core/duration.js";
import { messageOf } from "../../core/errors.js";
import { newId } from "../../core/ids.js";
import type { Condition, Truth } from "../../devices/condition.js";
import { isSuccess } from "../../tools/success.js";
import type { Automation } from "../automation.js";
import { keepsItsPlace, stepsOf } from "../definition.js";
import type { EngineParts } from "../parts.js";
import { branchesOf, isPaced, type Step, type StepOf } from "../step.js";
import { type Commands, onlyStops, patienceMs } from "./commands.js";
import type { Pace } from "./pace.js";
import { askModel, askPerson } from "./questions.js";
import { ramp } from "./ramp.js";
import { cancelled, failed, isLeftOut, type Run, type StepResult } from "./run-log.js";
import { Variables } from "./variables.js";
import { runZones } from "./zones.js";

const retryFirstMs = 2 * secondMs;
/** A level that is stated again repeats no message, question or tool. */
const restatedKinds: Step["kind"][] = ["device", "if", "wait", "wait_until"];
const waitingKinds: Step["kind"][] = ["device", "zones", "wait", "wait_until", "ask"];

export interface WorkflowParts extends EngineParts {
  commands: Commands;
  agreed: Set<string>;
  save(run: Run): void;
  pause(id: string, forMs: number, run: Run): void;
}

/** Walks one run's steps. A step that has a stored result is not taken again, which is all that resuming needs. */
export class Workflow {
  /** The run has ended early, to leave this device to a better claim. */
  yieldedDevice: string | undefined;
  private readonly variables: Variables;
  private readonly signal: AbortSignal;

  constructor(
    private readonly parts: WorkflowParts,
    private readonly automation: Automation,
    private readonly run: Run,
    private readonly pace: Pace,
    private readonly onWait: () => void,
  ) {
    this.signal = pace.signal;
    this.variables = new Variables(run, parts.registry);
  }

  /** Gives what failed. Of the steps after it, only those that switch something off are still taken. */
  async walk(steps: Step[], path: string): Promise<string | undefined> {
    const failures: string[] = [];
    for (const [index, step] of steps.entries()) {
      if (this.signal.aborted) return undefined;
      // After a failure or an unknown outcome only stops are taken. An unknown outcome also allows a message.
      const isBarred = failures.length > 0 || (step.kind !== "notify" && this.isInDoubt());
      const isYielded = step.kind === "device" && step.device === this.yieldedDevice;
      if (this.run.restates && !restatedKinds.includes(step.kind)) continue;
      if (isYielded || (isBarred && !onlyStops([step], this.parts))) continue;
      const failure = await this.take(step, `${path}.${index}`);
      if (failure) failures.push(failure);
    }
    return failures.join(" ") || undefined;
  }

  /** Waits a little for readings that have not come yet, as after a boot. */
  async test(condition: Condition): Promise<Truth> {
    const truth = () => this.variables.truthOf(condition);
    await this.pace.until(this.pace.nowMs() + patienceMs, () => truth() !== undefined);
    return truth();
  }

  logRecovery(
    level: "retry" | "on_fail" | "partial",
    step: string | undefined,
    reason: string | undefined,
  ): void {
    this.parts.log(
      "warn",
      "recovery",
      { automation: this.automation.id, level, step, reason },
      { run: this.run.id },
    );
  }

  private async take(step: Step, path: string): Promise<string | undefined> {
    const stored = this.run.results[path];
    const result = stored && stored.status !== "started" ? stored : await this.attempt(step, path);
    if (result === stored && result.status === "ok") await this.restartIfLapsed(step, path);
    if (this.signal.aborted || result.status === "skipped") return undefined;
    if (result.status === "ok") {
      const [key, steps] =
        branchesOf(step).find(([each]) => each.join(".") === result.branch?.join(".")) ?? [];
      return key && steps && this.walk(steps, [path, ...key].join("."));
    }
    if (result.status === "yielded" && step.kind === "device") {
      this.yieldedDevice = step.device;
      return result.summary;
    }
    const failure = `Step ${path} failed: ${result.summary}`;
    if (!step.on_fail) return failure;
    this.logRecovery("on_fail", path, result.summary);
    const second = await this.walk(step.on_fail, `${path}.on_fail`);
    if (second) return `${failure} ${second}`;
    return result.status === "unknown" ? failure : undefined;
  }

  private isInDoubt(): boolean {
    return Object.values(this.run.results).some(({ status }) => status === "unknown");
  }

  private async attempt(step: Step, path: string): Promise<StepResult> {
    const { run, signal, parts } = this;
    for (let tries = 0; ; tries++) {
      run.step = path;
      run.results[path] ??= { status: "started" };
      parts.save(run);
      const key = `${run.automation}:${run.occurrence}:${path}:${tries}`;
      const result = await this.perform(step, path, key).catch((error) => failed(messageOf(error)));
      if (signal.aborted && result.status === "failed") return result;
      if (result.status !== "failed" || tries >= step.retry) {
        run.results[path] = result;
        parts.save(run);
        return result;
      }
      this.logRecovery("retry", path, result.summary);
      await sleep(parts.clock, retryFirstMs * 2 ** tries, signal);
    }
  }

  private async perform(step: Step, path: string, key: string): Promise<StepResult> {
    const { run, automation, signal, parts, pace } = this;
    const context = {
      parts,
      run,
      automation,
      path,
      key,
      pace,
      test: (condition: Condition) => this.test(condition),
    };
    if (step.kind === "device" && !isPaced(step)) {
      // Until it goes to the gate, a reload can take it up with no doubt.
      const result = run.results[path] as StepResult;
      const mark = (phase: StepResult["phase"]) => {
        result.phase = phase;
        parts.save(run);
      };
      if (parts.commands.ahead(step.device).length > 0) mark("queued");
      return parts.commands.send({ ...context, step, onSending: () => result.phase && mark(undefined) });
    }
    // A command's own commit carries the run. Any other step must see to that itself.
    if (!parts.store.flush() && step.kind === "tool") return failed("I cannot write to the disk.");
    if (waitingKinds.includes(step.kind)) this.onWait();
    switch (step.kind) {
      case "device":
        return isLeftOut(run, step.device, context.pace.nowMs())
          ? { status: "skipped" }
          : ramp(step, context);
      case "tool":
        return this.callTool(step, key);
      case "zones":
        return runZones(step, context);
      case "wait":
        return (await pace.until(this.endOf(path, step.wait))) === "aborted" ? cancelled : { status: "ok" };
      case "wait_until": {
        const end = await pace.until(
          this.endOf(path, step.timeout),
          () => this.variables.truthOf(step.wait_until) === true,
        );
        if (end === "done" || end === "skipped") return { status: "ok" };
        return failed(
          `"${step.wait_until.source}" did not come true within ${formatDuration(step.timeout)}.`,
        );
      }
      case "if": {
        const truth = await this.test(step.if);
        if (truth === undefined) return failed(`I have no reading to judge "${step.if.source}" by.`);
        return { status: "ok", branch: [truth ? "do" : "else"] };
      }
      case "notify":
        parts.alerts.notice(`notify:${automation.id}`, this.variables.fillIn(step.notify), {
          told: true,
          author: automation.author.id,
          automation: automation.id,
        });
        return { status: "ok" };
      case "ask":
        return askPerson(step, { parts, run, signal, variables: this.variables });
      case "ask_model":
        return askModel(step, { parts, run, signal, variables: this.variables });
      case "pause":
        for (const id of step.pause) parts.pause(id, step.for, run);
        return { status: "ok" };
    }
  }

  private async callTool({ tool, input, as }: StepOf<"tool">, key: string): Promise<StepResult> {
    const { run, signal, parts } = this;
    const filled = Object.entries(input).map(([name, value]) => [
      name,
      typeof value === "string" ? this.variables.fillIn(value) : value,
    ]);
    const expiresMs = parts.clock.monotonicMs() + minuteMs;
    const result = await parts.executor.run(
      { tool, input: Object.fromEntries(filled) },
      { caller: run.caller, run: run.id, stopCount: run.stopCount, key, expiresMs, signal },
    );
    const { status, summary } = result;
    if (as) {
      for (const [name, value] of Object.entries(result)) this.variables.keep(`${as}.${name}`, value);
      this.variables.keep(as, result.value ?? summary);
    }
    return {
      status: isSuccess(status) ? "ok" : status === "unknown" ? status : "failed",
      summary,
    };
  }

  /** A wait keeps its end across a restart. */
  private endOf(path: string, wholeMs: number): number {
    const { run, parts } = this;
    const untilMs = run.results[path]?.untilMs ?? this.pace.nowMs() + wholeMs;
    run.results[path] = { status: "started", untilMs };
    parts.save(run);
    return untilMs;
  }

  /** A profile or a program that goes on needs again what it had started, such as the pump for its zones. */
  private async restartIfLapsed(step: Step, path: string): Promise<void> {
    const { run, automation, pace, parts } = this;
    if (step.kind !== "device" || isPaced(step) || !keepsItsPlace(automation.definition)) return;
    const taken = stepsOf(automation.definition).filter(
      (each) =>
        each.step.kind === "device" && each.step.device === step.device && each.path.join(".") in run.results,
    );
    const order = { step, path, key: newId("again"), run, automation, pace };
    if (taken.at(-1)?.step === step && parts.commands.hasLapsed(order)) await parts.commands.send(order);
  }
}
