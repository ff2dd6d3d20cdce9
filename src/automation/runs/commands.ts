/** An automation's way to the keeper and the gate. */
import { sleep } from "../../core/clock.js";
import { hourMs, minuteMs, secondMs } from "../../core/duration.js";
import type { Device, State } from "../../devices/device.js";
import { guardsEntry, isActive } from "../../devices/kinds.js";
import type { Tongue } from "../../language/understanding.js";
import { passingCodes } from "../../safety/applier.js";
import { type Holder, ranks } from "../../safety/claim.js";
import type { CommandOutcome, CommandRequest } from "../../safety/command.js";
import type { StandingClaim } from "../../safety/keeper.js";
import { summarise } from "../../tools/device-tools.js";
import { isLevel } from "../definition.js";
import { automationChannel, type Holdings, holderOf, isOfRun } from "../holding.js";
import type { AutomationParts } from "../parts.js";
import type { Automation } from "../shelf.js";
import { changesOf, type DeviceStep, flatten, runningMs, type Step } from "../step.js";
import { failed, type Run, type StepResult } from "./run-log.js";
import { submitPastHooks } from "./submit.js";

export const patienceMs = minuteMs;
export const lookAgainMs = secondMs;
const turnWaitMaxMs = 6 * hourMs;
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

/** One device step of one run. `path` is as in `Run.step`. */
export interface Order {
  step: Step & DeviceStep;
  path: string;
  key: string;
  run: Run;
  automation: Automation;
  signal: AbortSignal;
}

export class Commands {
  private readonly byAutomation = new Map<string, { depth: number; atMs: number }>();

  constructor(
    private readonly parts: AutomationParts,
    private readonly holdings: Holdings,
  ) {
    parts.safety.gate.on("cleared", ({ device }, { caller }) => {
      if (caller.channel !== automationChannel) this.byAutomation.delete(device.id);
    });
  }

  /** How long a chain of automations has just moved this device. */
  depthBehind(device: string | undefined): number {
    const last = device === undefined ? undefined : this.byAutomation.get(device);
    return last && this.parts.timeline.nowMs() - last.atMs < echoMs ? last.depth : 0;
  }

  async send(order: Order): Promise<StepResult> {
    const { step, run, automation, signal } = order;
    const { registry, safety, clock, timeline } = this.parts;
    if (this.parts.isMock) return failed("Mock mode is on, so nothing was sent.");
    const path = order.path.split(".").map((key) => (/^\d+$/.test(key) ? Number(key) : key));
    const startedMs = clock.monotonicMs();
    for (let tries = 0; !signal.aborted; await sleep(clock, lookAgainMs, signal)) {
      const device = registry.device(step.device);
      const holding = device && this.holdings.of(step, path, device, automation, run);
      this.byAutomation.set(step.device, { depth: run.depth, atMs: timeline.nowMs() });
      if (holding && "standing" in holding) return this.hold(holding.standing, order);
      if (holding && "end" in holding) return this.end(holding.end, order);
      if (holding && run.restates) return { status: "ok" };
      const request = this.requestFor(order, holding?.once);
      if (device && step.amount && request.forMs === undefined)
        return failed(`${device.name} has no flow rate, so I cannot measure out an amount.`);
      const verdict = safety.gate.vet(request);
      const code = verdict.kind === "refused" ? verdict.code : undefined;
      const limitMs =
        code === "taking_turns" ? turnWaitMaxMs : code && passingCodes.includes(code) ? patienceMs : 0;
      // A level may wait, since it is aborted as soon as it no longer holds.
      const mayWait =
        isLevel(automation.definition) && run.branch === "do" && (limitMs > 0 || code === "min_off");
      if (mayWait || clock.monotonicMs() - startedMs < limitMs) continue;

      const stops = isStop(step, device);
      // Its own standing claim would undo this.
      if (stops)
        safety.keeper.end(
          holderOf(automation),
          (own) => own.device === step.device && !own.owes && !!own.kind,
        );
      const keyed = { ...request, key: order.key + "+".repeat(tries++) };
      // A hook that refuses, fails or hangs must not leave anything running.
      const outcome = await (stops ? safety.gate.submit(keyed) : submitPastHooks(keyed, this.parts));
      // Another that was waiting took the turn first.
      if (outcome.code !== "taking_turns" || code === "taking_turns") return this.resultOf(outcome);
    }
    return failed("It was cancelled before it was sent.");
  }

  /** The keeper goes on trying, so the run goes on too, unless it has a way of its own to deal with a failure. */
  private async hold(claim: StandingClaim, { step, automation }: Order): Promise<StepResult> {
    const { keeper, claims, gate } = this.parts.safety;
    const holding = keeper.hold(claim);
    if (claim.rank === ranks.cutout)
      for (const pair of this.holdings.endedBy(automation)) keeper.end(pair.holder, (each) => each === pair);
    const outcome = await holding;
    const result = outcome && this.resultOf(outcome);
    if (!step.on_fail && !automation.definition.on_fail) return { status: "ok", summary: result?.summary };
    const lodged = claims.inForce(claim.device).find(({ holder }) => holder === claim.holder);
    const verdict = lodged && !result ? gate.vet(keeper.applier.requestFor(lodged)) : undefined;
    const isBlocked =
      verdict?.kind === "refused" && (verdict.code === "interlock" || verdict.code === "max_per_day");
    return isBlocked ? { ...failed(verdict.reason), isTold: true } : (result ?? { status: "ok" });
  }

  private async end(holders: string[], { step, run }: Order): Promise<StepResult> {
    const { keeper } = this.parts.safety;
    const device = this.parts.registry.device(step.device);
    // With no reading the keeper has paid what may be paid, and the claim waits for the next.
    if (
      run.isBlind &&
      isActive(device ?? { kind: "sensor" }, changesOf(step, device as Device) as State) === false
    )
      return { status: "ok" };
    const [outcome] = await Promise.all(
      holders.flatMap((holder) => keeper.end(holder, (claim) => claim.device === step.device)),
    );
    return outcome ? this.resultOf(outcome) : { status: "ok" };
  }

  private requestFor({ step, run, signal }: Order, holder: Holder | undefined): CommandRequest {
    const device = this.parts.registry.device(step.device);
    const { caller, approved, stopCount } = run;
    const terms = {
      caller,
      approved,
      stopCount,
      signal,
      holder,
      expiresMs: this.parts.clock.monotonicMs() + minuteMs,
    };
    const set = device ? changesOf(step, device) : {};
    return { ...terms, run: run.id, device: step.device, set, forMs: runningMs(step, device) };
  }

  private resultOf(outcome: CommandOutcome): StepResult {
    const { status, code, reason, device, retrying } = outcome;
    if (code === "outranked") return { status: "yielded", summary: reason };
    const summary = outcomeInWords(outcome, this.parts);
    if (status === "confirmed" || status === "sent") return { status: "ok", summary };
    const isTold = code === "stopped" || retrying || this.parts.safety.outputAlerts.stands(device);
    return { status: status === "unknown" ? status : "failed", summary, isTold };
  }

  /** Ends the claims that wait for a later step of the run. */
  settle(automation: Pick<Automation, "id">, isWaived: boolean): void {
    const { keeper, claims } = this.parts.safety;
    const holder = holderOf(automation);
    if (!isWaived) keeper.end(holder, isOfRun);
    else for (const claim of claims.heldBy(holder).filter(isOfRun)) claims.drop(claim.device, holder);
  }
}
