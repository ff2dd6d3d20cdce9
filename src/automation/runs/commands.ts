/** An automation's way to the gate, and what it owes to people and to other automations on the way. */
import { systemCaller } from "../../core/caller.js";
import { sleep } from "../../core/clock.js";
import { hourMs, minuteMs, secondMs } from "../../core/duration.js";
import type { Device, State } from "../../devices/device.js";
import { isActive } from "../../devices/kinds.js";
import type { Tongue } from "../../language/understanding.js";
import { guardsEntry } from "../../safety/approval-policy.js";
import type { CommandOutcome, CommandRequest, RefusalCode } from "../../safety/command.js";
import { summarise } from "../../tools/device-tools.js";
import { isLevel, isOneOff } from "../definition.js";
import type { AutomationParts } from "../parts.js";
import type { Automation } from "../shelf.js";
import { changesOf, type DeviceStep, flatten, runningMs, type Step } from "../step.js";
import type { Run, StepResult } from "./run-log.js";
import { submitPastHooks } from "./submit.js";

export const automationChannel = "automation";
/** Refusals that pass by themselves, as when a link is still connecting after a boot. */
const passingCodes: RefusalCode[] = ["unknown_device", "unavailable", "unsettled", "no_reading"];
export const patienceMs = minuteMs;
export const lookAgainMs = secondMs;
const turnWaitMaxMs = 6 * hourMs;
/** A person who set an automation up this lately means it, whatever they then do by hand. */
const justSetUpMs = hourMs;
/** A report this soon after a command counts as caused by it. */
const echoMs = 10 * secondMs;

/** It only ends a run, which is never the harmful move. */
export function isStop(step: Step, device: Device | undefined): boolean {
  if (step.kind !== "device" || !device || step.for || device.safety.essential) return false;
  if (device.kind === "cover" || guardsEntry(device)) return false;
  const changes = changesOf(step, device);
  return (
    Object.values(changes).every((change) => typeof change !== "object") &&
    isActive(device, changes as State) === false
  );
}

export function onlyStops(steps: Step[] | undefined, { registry }: AutomationParts): boolean {
  return flatten(steps).every(
    ({ step }) => step.kind === "device" && isStop(step, registry.device(step.device)),
  );
}

/** As the reply to a spoken command would put it. */
export function outcomeInWords(
  outcome: CommandOutcome,
  { registry, language }: AutomationParts,
  tongue: Tongue = "en",
): string {
  const call = { tool: "set", input: { device: outcome.device, set: outcome.set } };
  return language.reply([{ call, result: { ...summarise(registry, outcome), at: "" } }], tongue);
}

export class Commands {
  private readonly byHand = new Map<string, { by: string; atMs: number }>();
  private readonly byAutomation = new Map<string, { depth: number; atMs: number }>();

  constructor(private readonly parts: AutomationParts) {
    parts.safety.gate.on("outcome", (outcome, request) => this.notePerson(outcome, request));
  }

  /** How long a chain of automations has just moved this device. */
  depthBehind(device: string | undefined): number {
    const last = device === undefined ? undefined : this.byAutomation.get(device);
    return last && this.parts.timeline.nowMs() - last.atMs < echoMs ? last.depth : 0;
  }

  /** How much longer automations that yield for `yieldMs` leave this device to the person who last moved it. */
  yieldLeftMs(device: string, yieldMs: number): number {
    const last = this.byHand.get(device);
    return last ? Math.max(last.atMs + yieldMs - this.parts.timeline.nowMs(), 0) : 0;
  }

  async send(
    step: Step & DeviceStep,
    key: string,
    run: Run,
    automation: Automation,
    signal: AbortSignal,
    isPatient = true,
  ): Promise<StepResult> {
    const { registry, safety, clock, timeline } = this.parts;
    if (this.parts.isMock) return { status: "failed", summary: "Mock mode is on, so nothing was sent." };
    const requestNow = (): CommandRequest => {
      const device = registry.device(step.device);
      const { caller, approved, stopCount } = run;
      const terms = {
        caller,
        approved,
        stopCount,
        key,
        signal,
        run: run.id,
        expiresMs: clock.monotonicMs() + minuteMs,
      };
      return {
        ...terms,
        device: step.device,
        set: device ? changesOf(step, device) : {},
        forMs: runningMs(step, device),
      };
    };
    const startedMs = clock.monotonicMs();
    for (; isPatient && !signal.aborted; await sleep(clock, lookAgainMs, signal)) {
      const yieldMs = this.yieldOwedMs(step, run, automation);
      const name = registry.device(step.device)?.name;
      if (yieldMs > 0 && !isLevel(automation.definition)) {
        return { status: "yielded", summary: `${name} was left alone, since a person has just set it.` };
      }
      if (yieldMs > 0) continue;
      const verdict = safety.gate.vet(requestNow());
      if (verdict.kind !== "refused") break;
      const waitedMs = clock.monotonicMs() - startedMs;
      const limitMs =
        verdict.code === "taking_turns"
          ? turnWaitMaxMs
          : passingCodes.includes(verdict.code)
            ? patienceMs
            : 0;
      // A level may wait, since it is aborted as soon as it no longer holds.
      const mayWait = isLevel(automation.definition) && (limitMs > 0 || verdict.code === "min_off");
      if (waitedMs >= limitMs && !mayWait) break;
    }
    if (signal.aborted) return { status: "failed", summary: "It was cancelled before it was sent." };
    const request = requestNow();
    if (step.amount && request.forMs === undefined) {
      return {
        status: "failed",
        summary: `${step.device} has no flow rate, so I cannot measure out an amount.`,
      };
    }
    this.byAutomation.set(step.device, { depth: run.depth, atMs: timeline.nowMs() });
    // A hook that refuses, fails or hangs must not leave anything running.
    const outcome = await (isStop(step, registry.device(step.device))
      ? safety.gate.submit(request)
      : submitPastHooks(request, this.parts));
    // Another that was waiting took the turn first.
    if (outcome.code === "taking_turns" && clock.monotonicMs() - startedMs < turnWaitMaxMs) {
      await sleep(clock, lookAgainMs, signal);
      return this.send(step, `${key}+`, run, automation, signal);
    }
    const { status } = outcome;
    const summary = outcomeInWords(outcome, this.parts);
    return {
      status: status === "confirmed" || status === "sent" ? "ok" : status === "unknown" ? status : "failed",
      summary,
    };
  }

  private yieldOwedMs(
    step: Step & DeviceStep,
    run: Run,
    { definition, author, createdMs }: Automation,
  ): number {
    const last = this.byHand.get(step.device);
    if (!last || run.caller.channel !== automationChannel || isOneOff(definition)) return 0;
    const isMeant = createdMs >= last.atMs || (last.by === author.id && last.atMs - createdMs < justSetUpMs);
    if (isMeant || isStop(step, this.parts.registry.device(step.device))) return 0;
    return this.yieldLeftMs(step.device, definition.yield_for);
  }

  private notePerson({ device, status }: CommandOutcome, { caller, key }: CommandRequest): void {
    const isPerson =
      caller.channel !== automationChannel && caller.id !== systemCaller.id && !key?.startsWith("delayed");
    if (!isPerson || status === "refused" || status === "needs_approval" || status === "failed") return;
    this.byHand.set(device, { by: caller.id, atMs: this.parts.timeline.nowMs() });
    this.byAutomation.delete(device);
  }
}
