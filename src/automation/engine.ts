import type { Caller } from "../core/caller.js";
import { within } from "../core/clock.js";
import { dayMs, minuteMs } from "../core/duration.js";
import { isActive } from "../devices/kinds.js";
import { DurableTimers } from "../store/timers.js";
import { startOfDay } from "./calendar.js";
import { devicesOf, isLevel, isOneOff } from "./definition.js";
import type { AutomationParts } from "./parts.js";
import { onlyStops } from "./runs/commands.js";
import { nameOf, Runs, type Started } from "./runs/runs.js";
import type { WorkflowParts } from "./runs/workflow.js";
import { type Automation, type Configured, Shelf } from "./shelf.js";
import { formatDate } from "./time-of-day.js";
import { Countdowns } from "./triggers/countdowns.js";
import { Schedules } from "./triggers/schedules.js";
import { isInWindow, needsWallClock } from "./triggers/slots.js";
import type { Firing, TriggerListener, Triggers } from "./triggers/trigger.js";
import { Watches } from "./triggers/watches.js";

const endingsWaitMs = 900;

/** Joins triggers to runs, and keeps the overrides that stand between them. It checks nobody's rights. */
export class Engine implements TriggerListener {
  readonly shelf: Shelf;
  readonly runs: Runs;
  private readonly watches: Watches;
  private readonly countdowns: Countdowns;
  private readonly triggers: Triggers[];
  private readonly pauses: DurableTimers<null>;
  private readonly lifetimes: DurableTimers<null>;
  private hasStarted = false;

  constructor(
    private readonly parts: AutomationParts,
    configured: Configured,
    pauseFromStep: WorkflowParts["pause"],
  ) {
    this.shelf = new Shelf(parts, configured);
    this.runs = new Runs(parts, pauseFromStep);
    this.watches = new Watches(parts, this.shelf, this);
    this.countdowns = new Countdowns(parts, this.shelf, this);
    const schedules = new Schedules(parts, this.shelf, this, (automation) => this.watches.review(automation));
    this.triggers = [this.watches, this.countdowns, schedules];
    this.pauses = new DurableTimers(parts, {
      kind: "automation_pause",
      expiresOnReboot: false,
      onDue: ({ id }) => this.endPause(id),
    });
    this.lifetimes = new DurableTimers(parts, {
      kind: "automation_end",
      expiresOnReboot: false,
      onDue: ({ id }) => this.expire(id),
    });
    parts.safety.emergencyStop.on("pressed", () => {
      this.runs.abortAll("The emergency stop was pressed.");
      this.dropVoided();
    });
  }

  start(): void {
    this.hasStarted = true;
    this.dropVoided();
    this.runs.takeUp(this.shelf);
    this.watches.start();
    this.pauses.start();
    this.lifetimes.start();
    for (const automation of this.shelf.all()) {
      this.arm(automation);
      // A restart of the process alone is no boot.
      if (automation.definition.boot && automation.createdMs < this.parts.timeline.bootMs)
        this.fire(automation, { occurrence: this.parts.clock.bootId });
    }
    this.countdowns.start();
  }

  /** What runs `while` a reading holds is switched off, since nobody will be here to see the reading change. */
  async stop(): Promise<void> {
    for (const triggers of this.triggers) triggers.stop();
    this.pauses.stop();
    this.lifetimes.stop();
    if (!this.hasStarted) return;
    const endings = this.shelf.all().flatMap((automation) => {
      const { definition, state } = automation;
      if (!definition.while || !definition.else || !state.met || !onlyStops(definition.else, this.parts))
        return [];
      return this.fire(automation, { branch: "else" })?.ended ?? [];
    });
    const waitFor = (work: Promise<unknown>[]) =>
      work.length > 0 && within(this.parts.clock, endingsWaitMs, Promise.all(work));
    await waitFor(endings);
    await waitFor(this.runs.stop());
  }

  /** A level that is on is ended first, so that nothing is left running with nobody to stop it. */
  cancel(automation: Automation): void {
    this.runs.cancel(automation.id);
    if (isLevel(automation.definition) && automation.state.met) this.fire(automation, { branch: "else" });
    this.spend(automation);
    this.parts.alerts.clear(`automation:${automation.id}`, `${nameOf(automation)} has been cancelled.`);
  }

  spend(automation: Automation): void {
    for (const triggers of this.triggers) triggers.remove(automation);
    this.pauses.clear(automation.id);
    this.lifetimes.clear(automation.id);
    if (!automation.isConfigured) this.shelf.remove(automation.id);
  }

  /** Without `forMs`, until it is resumed. A run under way finishes. */
  pause(automation: Automation, forMs?: number): void {
    const { id } = automation;
    if (forMs === undefined) this.pauses.clear(id);
    else this.pauses.set({ id, dueMs: this.parts.timeline.nowMs() + forMs, payload: null });
    this.shelf.update(automation, { paused: true });
    this.watches.review(automation);
  }

  pauseLeftMs({ id, state }: Automation): number {
    const dueMs = this.pauses.get(id)?.dueMs ?? Number.POSITIVE_INFINITY;
    return state.paused ? Math.max(dueMs - this.parts.timeline.nowMs(), 0) : 0;
  }

  countdownLeftMs(automation: Automation): number | undefined {
    return this.countdowns.leftMs(automation);
  }

  lifeLeftMs({ createdMs, definition: { ends_after: lifeMs } }: Automation): number {
    return lifeMs ? createdMs + lifeMs - this.parts.timeline.nowMs() : Number.POSITIVE_INFINITY;
  }

  /** Lifts a pause and every skip. */
  resume(automation: Automation): void {
    this.shelf.update(automation, { skipDates: undefined, skipNext: undefined });
    this.endPause(automation.id);
  }

  /** Skips whole local days, or without any the next run. */
  skip(automation: Automation, days: number[]): void {
    const today = formatDate(this.nowLocal());
    const dates = [...(automation.state.skipDates ?? []), ...days.map(formatDate)].filter(
      (date) => date >= today,
    );
    this.shelf.update(automation, days.length > 0 ? { skipDates: [...new Set(dates)] } : { skipNext: true });
    this.watches.review(automation);
  }

  /** A change to an automation does not lift its pause or its skips. */
  passOverrides(from: Automation, to: Automation): void {
    const { skipDates, skipNext } = from.state;
    const leftMs = this.pauseLeftMs(from);
    if (leftMs > 0) this.pause(to, Number.isFinite(leftMs) ? leftMs : undefined);
    if (skipDates || skipNext) this.shelf.update(to, { skipDates, skipNext });
  }

  isHeldBack(automation: Automation): boolean {
    const { skipDates } = automation.state;
    const isOverridden = this.pauseLeftMs(automation) > 0 || skipDates?.includes(formatDate(this.nowLocal()));
    return Boolean(isOverridden) && !this.owesAnEnd(automation);
  }

  /** Runs it now for a person, whatever its triggers and overrides. */
  runFor(automation: Automation, by: Caller, key?: string): Started | undefined {
    return this.runs.start(automation, { occurrence: key && `${by.id}:${key}` }, { by });
  }

  fire(automation: Automation, firing: Firing): Started | undefined {
    const { id, definition } = automation;
    const isEnd = firing.branch === "else";
    if (isLevel(definition)) this.runs.abort(id, "Its condition changed.");
    const skipBecause = isEnd ? undefined : this.reasonToSkip(automation, firing);
    const started =
      !isEnd || definition.else ? this.runs.start(automation, firing, { skipBecause }) : undefined;
    if (definition.once && !skipBecause && isEnd === isLevel(definition)) this.spend(automation);
    return started;
  }

  miss(automation: Automation, occurrences: string[], hasMore = false): void {
    const { log, alerts } = this.parts;
    log("warn", "missed", { automation: automation.id, occurrences, hasMore });
    if (automation.state.paused) return;
    const count = `${hasMore ? "more than " : ""}${occurrences.length} run${occurrences.length === 1 ? "" : "s"}`;
    alerts.notice(
      `missed:${automation.id}`,
      `${nameOf(automation)} missed ${count}, while Bridle was off or the clock changed.`,
    );
  }

  nowLocal(): number {
    return this.parts.calendar.toLocal(this.parts.clock.wallMs());
  }

  today(plusDays = 0): number {
    return startOfDay(this.nowLocal()) + plusDays * dayMs;
  }

  /** For one that is on the shelf. */
  arm(automation: Automation): void {
    const { id, createdMs, definition } = automation;
    if (definition.ends_after && !this.lifetimes.get(id))
      this.lifetimes.set({ id, dueMs: createdMs + definition.ends_after, payload: null });
    for (const triggers of this.triggers) {
      if (this.shelf.get(automation.id)) triggers.add(automation);
    }
  }

  /** Those that one sentence set up. One that is changed gets a new batch, but keeps the sentence. */
  private siblingsOf({ batch, said }: Automation): Automation[] {
    const isSibling = (other: Automation) => other.batch === batch || (said && other.said === said);
    return batch === undefined ? [] : this.shelf.all().filter(isSibling);
  }

  /** Of "on at ten and off at seven", the off must not be left out while the device is still running. */
  private owesAnEnd(automation: Automation): boolean {
    const { registry } = this.parts;
    const { definition } = automation;
    if (!onlyStops(definition.do, this.parts)) return false;
    const started = this.siblingsOf(automation)
      .filter((other) => !onlyStops(other.definition.do, this.parts))
      .flatMap((other) => devicesOf(other.definition));
    return devicesOf(definition).some((id) => {
      const device = registry.device(id);
      return device && started.includes(id) && isActive(device, registry.state(id));
    });
  }

  private reasonToSkip(automation: Automation, { isOnTime }: Firing): string | undefined {
    const { clock, calendar } = this.parts;
    const { definition, state } = automation;
    if (this.lifeLeftMs(automation) <= 0 && !this.owesAnEnd(automation)) return "Its time is over.";
    if (this.isHeldBack(automation)) return state.paused ? "It is paused." : "Today is skipped.";
    if (!isOnTime && needsWallClock(definition)) {
      if (!clock.isWallTrusted() && !definition.untrusted_clock) return "The time of day is not known.";
      if (!isInWindow(this.nowLocal(), definition, calendar)) return "It is outside its hours.";
    }
    if (!state.skipNext) return undefined;
    this.shelf.update(automation, { skipNext: undefined });
    return this.owesAnEnd(automation) ? undefined : "This run was to be skipped.";
  }

  /** A run under way finishes, a level that is on is ended, and a pair stays until its last end. */
  private expire(id: string): void {
    const automation = this.shelf.get(id);
    if (!automation) this.lifetimes.clear(id);
    else if (isLevel(automation.definition)) this.cancel(automation);
    else if (this.siblingsOf(automation).some((each) => this.owesAnEnd(each)))
      this.lifetimes.set({ id, dueMs: this.parts.timeline.nowMs() + minuteMs, payload: null });
    else this.spend(automation);
  }

  private endPause(id: string): void {
    const automation = this.shelf.get(id);
    this.pauses.clear(id);
    if (!automation) return;
    this.shelf.update(automation, { paused: undefined });
    this.watches.review(automation);
  }

  /** Releasing the stop restarts nothing, so a start that was only waiting for its moment is void. */
  private dropVoided(): void {
    const { safety, alerts } = this.parts;
    const { count } = safety.emergencyStop.state();
    for (const automation of this.shelf.all()) {
      const { definition, stopCount, isConfigured, state } = automation;
      if (isConfigured || !isOneOff(definition) || stopCount === count) continue;
      if (onlyStops(state.met && isLevel(definition) ? definition.else : definition.do, this.parts)) continue;
      this.spend(automation);
      alerts.notice(
        `automation:${automation.id}`,
        `${nameOf(automation)} was cancelled by the emergency stop.`,
      );
    }
  }
}
