/** An automation's way to the keeper and the gate. */

import { hourMs, minuteMs, secondMs } from "../../core/duration.js";
import type { Device, State } from "../../devices/device.js";
import { guardsEntry, isActive } from "../../devices/kinds.js";
import { passingCodes } from "../../safety/applier.js";
import type { HolderId } from "../../safety/claim.js";
import { type Holder, holders, ranks } from "../../safety/claim.js";
import { type CommandOutcome, type CommandRequest, wentThrough } from "../../safety/command.js";
import type { StandingClaim } from "../../safety/keeper.js";
import type { Automation } from "../automation.js";
import { isLevel, isSingleRamp } from "../definition.js";
import { type Holdings, holderOf, isOfRun, profileHolderOf } from "../holding.js";
import type { AutomationParts, EngineParts } from "../parts.js";
import { changesOf, type DeviceStep, flatten, isPaced, runningMs, type Step } from "../step.js";
import type { Pace } from "./pace.js";
import { failed, isLeftOut, type Run, type StepResult } from "./run-log.js";
import { submitPastHooks } from "./submit.js";

export const patienceMs = minuteMs;
export const lookAgainMs = secondMs;
const turnWaitMaxMs = 6 * hourMs;
/** After this long behind a device that is not about to stop, the owner is told. */
const turnPatienceMs = 15 * minuteMs;
/** A report this soon after a command counts as caused by it. */
const echoMs = 10 * secondMs;

/** It only ends a run, which is never the harmful move. */
export function isStop(step: Step | DeviceStep, device: Device | undefined): boolean {
  if (step.kind !== "device" || !device || step.for || isPaced(step) || device.safety.essential) return false;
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

/** One device step of one run. `path` is as in `Run.step`. */
export interface Order {
  step: Step & DeviceStep;
  path: string;
  key: string;
  run: Run;
  automation: Automation;
  pace: Pace;
  /** Called as its wait ends, just before the command goes to the gate. */
  onSending?(): void;
}

export const mocked = failed("Mock mode is on, so nothing was sent.");

const pathOf = ({ path }: Order) => path.split(".").map((key) => (/^\d+$/.test(key) ? Number(key) : key));

export class Commands {
  /** Starts that wait for their turn, first come first. */
  readonly queue: Order[] = [];
  private readonly byAutomation = new Map<string, { depth: number; atMs: number }>();

  constructor(
    private readonly parts: EngineParts,
    private readonly holdings: Holdings,
  ) {
    parts.safety.gate.on("cleared", ({ device }, { caller }) => {
      if (caller.channel !== "automation") this.byAutomation.delete(device.id);
    });
  }

  /** How long a chain of automations has just moved this device. */
  depthBehind(device: string | undefined): number {
    const last = device === undefined ? undefined : this.byAutomation.get(device);
    return last && this.parts.timeline.nowMs() - last.atMs < echoMs ? last.depth : 0;
  }

  /** The devices that take turns with this one and come before it: the one that runs, and those queued ahead. */
  ahead(device: string, own?: Order): string[] {
    const { registry, turnGroups, safety } = this.parts;
    const rivals = turnGroups.flatMap((group) =>
      group.includes(device) ? group.filter((id) => id !== device) : [],
    );
    const isRunning = (id: string) => isActive(registry.device(id) ?? { kind: "sensor" }, registry.state(id));
    const queued = this.queue.slice(0, own && this.queue.indexOf(own)).map(({ step }) => step.device);
    const others = [...rivals.filter(isRunning), ...queued.filter((id) => rivals.includes(id))];
    // A timed run waits for another of the same device, since overlapping runs would not add up.
    const isTaken = (order: Order) =>
      queued.includes(device) ||
      safety.claims
        .of(device)
        .some(
          ({ holder, untilMs, set, lapse }) =>
            holder !== holderOf(order.automation) && untilMs && set && !lapse && isRunning(device),
        );
    return [
      ...new Set(own && (own.step.for || own.step.amount) && isTaken(own) ? [...others, device] : others),
    ];
  }

  async send(order: Order): Promise<StepResult> {
    const { step, automation } = order;
    const { registry, safety, isMock, turnGroups } = this.parts;
    if (isMock) return mocked;
    const steered = safety.claims.get(step.device, profileHolderOf(automation));
    safety.claims.drop(step.device, profileHolderOf(automation));
    if (steered?.owes) safety.claims.put({ ...steered, holder: holderOf(automation), kind: undefined });
    const device = registry.device(step.device);
    const starts = device && isActive(device, changesOf(step, device) as State);
    // With no reading the keeper has paid the offs, and the claims wait for the next. Only what is essential is started.
    const isLeft = starts ? !device?.safety.essential : safety.claims.get(step.device, holderOf(automation));
    if (order.run.isBlind && isLeft) return { status: "ok" };
    if (!starts || !turnGroups.some((group) => group.includes(step.device))) return this.sendInTurn(order);
    this.queue.push(order);
    return this.sendInTurn(order).finally(() => {
      this.queue.splice(this.queue.indexOf(order), 1);
      for (const { pace } of this.queue) pace.wake();
    });
  }

  /** Gives the way to say where a profile's step has its device now. */
  steer(order: Order, device: Device): (set: State) => Promise<unknown> {
    const { step, run, automation } = order;
    const { safety, nameOf } = this.parts;
    const holding = this.holdings.of(step, pathOf(order), device, automation, run);
    const { caller, approved } = run;
    const terms = {
      device: device.id,
      holder: profileHolderOf(automation),
      by: nameOf(automation),
      caller,
      approved,
    };
    const owes = "once" in holding ? holding.once.owes : undefined;
    // The step before may owe its off under the automation's own name. This one owes it from now on.
    if (owes) safety.claims.drop(device.id, holderOf(automation));
    // Starting or resuming a profile ends an earlier override of its device.
    const isOverridden =
      safety.claims.get(device.id, holders.override) && safety.roles.mayMove(caller, device);
    if (isOverridden && (run.isPersonal || run.pauses)) safety.keeper.release(device, caller);
    const { definition } = automation;
    const givesWay = isLevel(definition) ? undefined : isSingleRamp(definition) ? "ends" : "pauses";
    return (set) =>
      safety.keeper.hold({ ...terms, kind: "level", rank: ranks.clock, set, owes, givesWay, run: run.id });
  }

  /** Whether a step started something that a later one is to stop, and a pause or a restart has stopped it meanwhile. */
  hasLapsed(order: Order): boolean {
    const { step, run, automation } = order;
    const device = this.parts.registry.device(step.device);
    const holding = device && this.holdings.of(step, pathOf(order), device, automation, run);
    const claim = this.parts.safety.claims.get(step.device, holderOf(automation));
    return Boolean(
      holding && "once" in holding && holding.once.owes && !holding.once.endedBy && (!claim || claim.lapse),
    );
  }

  private async sendInTurn(order: Order): Promise<StepResult> {
    const { step, run, automation, pace } = order;
    const { registry, safety, clock, timeline } = this.parts;
    const path = pathOf(order);
    const startedMs = clock.monotonicMs();
    let isSkipped = false;
    let isTold = false;
    for (let tries = 0; !pace.signal.aborted; isSkipped = await pace.rest(lookAgainMs)) {
      const device = registry.device(step.device);
      if (isSkipped || (isLeftOut(run, step.device, pace.nowMs()) && !isStop(step, device)))
        return { status: "skipped", summary: `${device?.name ?? step.device} was skipped.` };
      const holding = device && this.holdings.of(step, path, device, automation, run);
      this.byAutomation.set(step.device, { depth: run.depth, atMs: timeline.nowMs() });
      if (holding && "standing" in holding) return this.hold(holding.standing, order);
      if (holding && "end" in holding) return this.end(holding.end, order);
      if (holding && run.restates) return { status: "ok" };
      const request = this.requestFor(order, holding?.once);
      if (device && step.amount && request.forMs === undefined)
        return failed(`${device.name} has no flow rate, so I cannot measure out an amount.`);
      const verdict = safety.gate.vet(request);
      const isBehind = this.queue.includes(order) && this.ahead(step.device, order).length > 0;
      const code = verdict.kind === "refused" ? verdict.code : isBehind ? "taking_turns" : undefined;
      const limitMs =
        code === "taking_turns" ? turnWaitMaxMs : code && passingCodes.includes(code) ? patienceMs : 0;
      if (!isTold && code === "taking_turns" && clock.monotonicMs() - startedMs >= turnPatienceMs)
        isTold = this.tellIfBlocked(order);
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
      order.onSending?.();
      const keyed = { ...request, key: order.key + "+".repeat(tries++) };
      // A hook that refuses, fails or hangs must not leave anything running.
      const outcome = await (stops ? safety.gate.submit(keyed) : submitPastHooks(keyed, this.parts));
      // A `when` does not fire again by itself, so the release of the stop lists this output as left off.
      if (outcome.code === "stopped" && automation.definition.when && !request.forMs && !stops)
        safety.claims.put({ device: step.device, holder: holders.stopped });
      // Another that was waiting took the turn first.
      if (outcome.code !== "taking_turns" || code === "taking_turns") return this.resultOf(outcome);
    }
    return failed("It was cancelled before it was sent.");
  }

  /** Says whether it waits for a device that has no end within the hour. */
  private tellIfBlocked(order: Order): boolean {
    const { registry, safety, alerts, nameOf } = this.parts;
    const { step, automation } = order;
    const blocker = this.ahead(step.device, order)
      .flatMap((id) => registry.device(id) ?? [])
      .find(
        (device) =>
          isActive(device, registry.state(device.id)) &&
          (safety.timerOf(device.id)?.leftMs ?? Infinity) > hourMs,
      );
    if (blocker)
      alerts.notice(
        `automation:${automation.id}`,
        `"${nameOf(automation)}" is waiting for ${blocker.name}, which is still running.`,
      );
    return blocker !== undefined;
  }

  /** The keeper goes on trying, so the run goes on too, unless it has a way of its own to deal with a failure. */
  private async hold(claim: StandingClaim, { step, automation }: Order): Promise<StepResult> {
    const { keeper, claims } = this.parts.safety;
    const holding = keeper.hold(claim);
    if (claim.rank === ranks.cutout)
      for (const pair of this.holdings.endedBy(automation)) keeper.endClaim(pair);
    const outcome = await holding;
    const result = outcome && this.resultOf(outcome);
    if (!step.on_fail && !automation.definition.on_fail) return { status: "ok", summary: result?.summary };
    const lodged = claims.inForce(claim.device).find(({ holder }) => holder === claim.holder);
    const verdict = lodged && !result ? keeper.applier.vet(lodged) : undefined;
    const isBlocked =
      verdict?.kind === "refused" && (verdict.code === "interlock" || verdict.code === "max_per_day");
    return isBlocked ? { ...failed(verdict.reason), isTold: true } : (result ?? { status: "ok" });
  }

  private async end(owing: HolderId[], { step }: Order): Promise<StepResult> {
    const { keeper } = this.parts.safety;
    const [outcome] = await Promise.all(
      owing.flatMap((holder) => keeper.end(holder, (claim) => claim.device === step.device)),
    );
    return outcome ? this.resultOf(outcome) : { status: "ok" };
  }

  private requestFor({ step, run, pace: { signal } }: Order, holder: Holder | undefined): CommandRequest {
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
    const summary = this.parts.wording.outcome(outcome);
    if (wentThrough(outcome)) return { status: "ok", summary };
    const isTold = code === "stopped" || retrying || this.parts.safety.outputAlerts.stands(device);
    return { status: status === "unknown" ? status : "failed", summary, isTold };
  }

  /** Ends the claims that last no longer than the run. A level that has run to its end keeps its own. */
  settle(automation: Pick<Automation, "id">, debts: "paid" | "kept" | "waived"): void {
    const { keeper, claims } = this.parts.safety;
    const holder = holderOf(automation);
    const ending = [
      ...claims.heldBy(profileHolderOf(automation)),
      ...(debts === "kept" ? [] : claims.heldBy(holder).filter(isOfRun)),
    ];
    if (debts === "paid")
      for (const each of [profileHolderOf(automation), holder])
        keeper.end(each, (claim) => ending.includes(claim));
    else for (const claim of ending) claims.drop(claim.device, claim.holder);
  }
}
