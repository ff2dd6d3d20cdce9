import type { Caller } from "../core/caller.js";
import { minuteMs } from "../core/duration.js";
import type { CommandOutcome } from "../safety/command.js";
import { DurableTimers } from "../store/timers.js";
import type { Automation, AutomationState, Configured } from "./automation.js";
import { AutomationTable } from "./automation-table.js";
import { localNow, localToday } from "./calendar.js";
import { controllerAlerts } from "./control/controller.js";
import { Controllers } from "./control/controllers.js";
import { dialOf } from "./control/thermostat-link.js";
import {
  type Definition,
  isLevel,
  isMessage,
  isOneOff,
  isProgram,
  keepsItsPlace,
  type Source,
  subjectsOf,
  zonesOf,
  zoneTestsOf,
} from "./definition.js";
import { Holdings, holderOf } from "./holding.js";
import { LeftOuts } from "./left-out.js";
import type { EngineParts } from "./parts.js";
import { Pauses } from "./pauses.js";
import { RuleClaims } from "./rule-claims.js";
import { onlyStops } from "./runs/commands.js";
import { interruptionOf, programPauseMaxMs } from "./runs/resuming.js";
import { Runs, type Started } from "./runs/runs.js";
import type { WorkflowParts } from "./runs/workflow.js";
import { Countdowns } from "./triggers/countdowns.js";
import { Schedules } from "./triggers/schedules.js";
import { isInHours } from "./triggers/slots.js";
import type { Firing, Triggers } from "./triggers/trigger.js";
import { Watches, type WatchListener } from "./triggers/watches.js";

const zoneSubjects = (all: Automation[]) =>
  all.flatMap(({ definition }) => subjectsOf(...zoneTestsOf(definition)));

/** Joins triggers to runs. It checks nobody's rights. */
export class Engine implements WatchListener {
  readonly table: AutomationTable;
  readonly runs: Runs;
  readonly watches: Watches;
  readonly pauses: Pauses;
  readonly leftOuts: LeftOuts;
  readonly schedules: Schedules;
  readonly controllers: Controllers;
  private readonly claims: RuleClaims;
  private readonly countdowns: Countdowns;
  private readonly triggers: Triggers[];

  private readonly lifetimes: DurableTimers<null>;
  private hasStarted = false;

  constructor(
    private readonly parts: EngineParts,
    configured: Configured,
    pauseFromStep: WorkflowParts["pause"],
  ) {
    this.table = new AutomationTable(parts, configured);
    const holdings = new Holdings(parts, this.table);
    this.claims = new RuleClaims(parts, this.table, holdings);
    this.runs = new Runs(
      parts,
      holdings,
      pauseFromStep,
      (automation) => automation.state.isSpent && this.retire(automation),
    );
    this.leftOuts = new LeftOuts(parts, this.table, this.runs);
    this.watches = new Watches(parts, this.table, this);
    this.countdowns = new Countdowns(parts, this.table, this);
    this.controllers = new Controllers(
      parts,
      holdings,
      (automation) => !this.isBlocked(automation) && isInHours(automation.definition, parts) === true,
    );
    this.schedules = new Schedules(parts, this.table, this, (automation) => {
      this.controllers.review(automation);
      if (isLevel(automation.definition)) this.watches.review(automation);
      else this.claims.reconfirmPairs(automation);
    });
    this.triggers = [this.watches, this.countdowns, this.schedules, this.controllers];
    this.pauses = new Pauses(
      parts,
      this.table,
      (id) => this.endPause(id),
      (automation) => {
        // A plain window is judged only at its own edges.
        if (automation.definition.while) this.watches.review(automation);
        this.controllers.review(automation);
      },
    );
    this.lifetimes = new DurableTimers(parts, {
      kind: "automation_end",
      onDue: ({ id }) => this.expire(id),
    });
    parts.safety.emergencyStop.on("pressed", () => {
      this.runs.halt("The emergency stop was pressed.");
      this.cancelPendingOneOffs();
    });
  }

  start(): void {
    this.hasStarted = true;
    this.cancelPendingOneOffs();
    for (const run of this.runs.log.leftOpen()) {
      const automation = this.table.get(run.automation);
      const obstacle = this.runs.reattach(run, automation);
      // No notice is needed for a level, which is judged again, or for an automation that has been removed.
      if (obstacle === undefined || !automation || isLevel(automation.definition)) continue;
      const text = `${interruptionOf(run)} cut "${this.parts.nameOf(automation)}" short. ${obstacle}`;
      this.parts.alerts.notice(`automation:${run.automation}`, text.trim());
    }
    this.watches.start();
    this.controllers.start();
    this.pauses.start();
    this.lifetimes.start();
    for (const automation of this.table.all()) {
      this.arm(automation);
      // `boot` fires once for each boot of the board, not for a restart of the process.
      if (automation.definition.boot && automation.createdMs < this.parts.timeline.bootMs)
        this.fire(automation, { occurrence: this.parts.clock.bootId });
    }
    this.countdowns.start();
    this.claims.endOrphans((id) => this.runs.isLive(id));
    for (const id of this.table.leftConfig) {
      this.dismissAlerts(id, ["automation"]);
      this.dismissAlerts(dialOf(id) ?? id, controllerAlerts);
    }
  }

  /** What is owed stays with the keeper, which pays it unless a reload hands it on. */
  stop({ isReload }: { isReload: boolean }): void {
    for (const triggers of this.triggers) triggers.stop();
    this.pauses.stop();
    this.lifetimes.stop();
    if (this.hasStarted) this.runs.stop(isReload);
  }

  cancel(automation: Automation): void {
    this.deactivate(automation, "It was cancelled.");
    this.retire(automation);
    this.claims.endAll(automation, this.runs.isLive(automation.id));
    this.dismissAlerts(automation.id, ["automation", "paused"]);
  }

  /** Puts back one that was cancelled, as if it had just been made, with what is left of its pause and its countdown. */
  restore(automation: Automation, pauseLeftMs: number, dueMs?: number): void {
    const restored = { ...automation, state: { paused: false } };
    this.table.add(restored);
    this.copyOverrides(automation, restored, pauseLeftMs);
    if (pauseLeftMs > 0) this.table.update(restored, { isRainDelayed: automation.state.isRainDelayed });
    this.countdowns.add(restored, dueMs);
    this.arm(restored);
  }

  /** It will never fire again. Unless it is in the config, it is removed once its run is over. */
  retire(automation: Automation): void {
    const { id, definition } = automation;
    for (const triggers of this.triggers) triggers.remove(automation);
    this.dismissAlerts(id, controllerAlerts);
    // While it runs, it can still be seen, paused and stopped.
    if ((definition.now || keepsItsPlace(definition)) && this.runs.isLive(id))
      return void this.table.update(automation, { isSpent: true });
    this.pauses.clearTimer(id);
    this.lifetimes.clear(automation.id);
    if (!automation.isConfigured) this.table.remove(automation.id);
    if (!isLevel(automation.definition)) this.claims.endCondition(automation);
    // One that has just been set off for the last time still takes its steps.
    if (!this.runs.isLive(automation.id)) this.claims.passOnPairs(automation);
  }

  /** Without `forMs`, until it is resumed. What it holds is let go at once. */
  pause(automation: Automation, forMs?: number, pausedFor?: AutomationState["pausedFor"]): void {
    const { id } = automation;
    // Bridle's own pause lasts until its cause is gone, so a timed one must not replace it.
    if (automation.state.pausedFor && forMs !== undefined) return;
    this.pauses.begin(automation, forMs, pausedFor);
    // What a `when` had switched on is judged again at the first reading after the pause.
    if (this.claims.holdsEdge(automation)) this.table.update(automation, { met: false, isBlind: undefined });
    const isDelay = isProgram(automation.definition) && (forMs ?? 0) > programPauseMaxMs;
    const isHeld = !isDelay && this.runs.pause(automation, "asked");
    if (!isHeld) this.deactivate(automation, "It was paused.");
    this.claims.endAll(automation, !isHeld && this.runs.isLive(id));
    this.controllers.review(automation);
  }

  /** Ends the run under way and whatever it has timed. Gives the offs that this sends. */
  stopRun(automation: Automation): Promise<CommandOutcome>[] {
    const offs = this.parts.safety.keeper.end(
      holderOf(automation),
      ({ kind, set, endedBy }) => !kind && set !== undefined && !endedBy,
    );
    this.runs.abort(automation.id, "It was stopped.");
    return offs;
  }

  /** It keeps its id, its pause and its skips, and a profile under way keeps its place. */
  edit(automation: Automation, source: Source, definition: Definition, dueMs?: number): void {
    const { id, isConfigured, state, definition: before } = automation;
    if (isLevel(before) !== isLevel(definition) || Boolean(before.keep) !== Boolean(definition.keep)) {
      this.deactivate(automation, "It was changed.");
      this.claims.endAll(automation, this.runs.isLive(id));
    }
    // A timer that is running goes on, unless its length is what has changed.
    for (const triggers of this.triggers) if (triggers !== this.countdowns) triggers.remove(automation);
    this.lifetimes.clear(id);
    const run = this.runs.detach(automation, true);
    Object.assign(state, {
      original: isConfigured ? (state.original ?? automation.source) : undefined,
      met: state.met || undefined,
      cursor: undefined,
      isSpent: !isConfigured && isOneOff(definition) ? state.isSpent : undefined,
    });
    this.table.add(Object.assign(automation, { source, definition }));
    if (run && this.runs.reattach(run, automation) !== undefined && !isLevel(definition))
      this.parts.alerts.notice(
        `automation:${id}`,
        `The change to "${this.parts.nameOf(automation)}" has ended its run.`,
      );
    this.countdowns.add(automation, dueMs);
    this.arm(automation);
  }

  /** A seasonal percentage, from the next run on. 100 gives the config's own back. */
  adjust(automation: Automation, percent: number): void {
    this.table.update(automation, { adjust: percent === 100 ? undefined : percent });
    this.schedules.retime(automation);
  }

  isPaused(automation: Automation): boolean {
    return this.pauses.leftMs(automation) > 0 || this.runs.liveRun(automation.id)?.paused !== undefined;
  }

  /** It holds an output, which a one-off may do after it has been removed. */
  isActing(automation: Automation): boolean {
    return this.parts.safety.claims.heldBy(holderOf(automation)).length > 0;
  }

  /** Whether a rule or a zone reads this device. A controller raises its own alert for its probe. */
  reliesOn(deviceId: string): boolean {
    const isOfDevice = (subject: string) => this.parts.registry.locate(subject)?.device.id === deviceId;
    return this.watches.reliesOn(deviceId) || this.table.cached(zoneSubjects).some(isOfDevice);
  }

  countdownLeftMs(automation: Automation): number | undefined {
    return this.countdowns.leftMs(automation);
  }

  lifeLeftMs({ createdMs, definition: { ends_after: lifeMs } }: Automation): number {
    return lifeMs ? createdMs + lifeMs - this.parts.timeline.nowMs() : Number.POSITIVE_INFINITY;
  }

  /** Lifts the pause and the skips of the whole. Those of single zones are in `leftOuts`. */
  resume(automation: Automation): void {
    this.table.update(automation, { skipDates: undefined, skipNext: undefined });
    this.endPause(automation.id);
    this.runs.resume(automation);
  }

  skip(automation: Automation, days: number[]): void {
    this.pauses.skip(automation, days);
    if (isProgram(automation.definition) && days.includes(this.today()))
      this.runs.abort(automation.id, "Today is skipped.");
    this.watches.review(automation);
    this.controllers.review(automation);
  }

  setSkips(automation: Automation, { skipDates, skipNext }: AutomationState): void {
    this.table.update(automation, { skipDates, skipNext });
    this.pauses.watchMidnight();
    this.watches.review(automation);
    this.controllers.review(automation);
  }

  /** Gives `to` what people have set on `from`: its pause, its skips, its left-out zones and its percentage. */
  copyOverrides(from: Automation, to: Automation, pauseLeftMs = this.pauses.leftMs(from)): void {
    const { skipDates, skipNext, leftOut, adjust } = from.state;
    if (pauseLeftMs > 0) this.pauses.begin(to, pauseLeftMs);
    this.table.update(to, { skipDates, skipNext, leftOut, adjust });
    if (skipDates) this.pauses.watchMidnight();
  }

  isBlocked(automation: Automation): boolean {
    return this.pauses.blocksNow(automation);
  }

  /** Runs it now for a person, whatever its triggers and overrides. */
  runFor(automation: Automation, by: Caller, key?: string, only?: string[]): Started | undefined {
    // A zone that is paused, as for a broken pipe, runs only if it is asked for by name.
    const leftOut = only
      ? zonesOf(automation.definition).filter((device) => !only.includes(device))
      : this.leftOuts.of(automation).flatMap(([device, { paused }]) => (paused ? device : []));
    const backAtMs = only ? undefined : this.leftOuts.backAtMs(automation);
    return this.runs.start(automation, { occurrence: key && `${by.id}:${key}`, leftOut, backAtMs }, { by });
  }

  fire(automation: Automation, firing: Firing): Started | undefined {
    const { id, definition } = automation;
    const isEnd = firing.branch === "else";
    if (isLevel(definition)) this.runs.abort(id, "Its condition changed.");
    const skipBecause = isEnd || firing.restates ? undefined : this.reasonToSkip(automation, firing);
    // The off of a pair is owed, whatever has become of its automation.
    if (skipBecause) this.claims.endPairs(automation);
    else if (isLevel(definition) && !isEnd) this.claims.begin(automation);
    if (skipBecause) this.tellOfLostMoment(automation);
    const backAtMs = this.leftOuts.backAtMs(automation);
    const leftOut = isEnd || skipBecause ? undefined : this.leftOuts.takeForRun(automation);
    const started =
      !isEnd || definition.else
        ? this.runs.start(automation, { ...firing, leftOut, backAtMs }, { skipBecause })
        : undefined;
    if (isEnd && !firing.isBlind) this.claims.endAfter(automation, started?.ended);
    if (definition.once && !skipBecause && isEnd === isLevel(definition)) this.retire(automation);
    return started;
  }

  reconfirm(automation: Automation, isNew = false): void {
    const { id, definition } = automation;
    if (this.runs.liveRun(id)?.branch === "else") this.runs.abort(id, "Its condition changed.");
    const isWhole = this.claims.reconfirm(automation, isNew);
    if (!isWhole && isLevel(definition) && !this.runs.isLive(id)) this.fire(automation, { restates: true });
  }

  loseReading(automation: Automation, subjects: string[]): void {
    const { definition, state } = automation;
    if (isLevel(definition) && !state.met) return;
    if (isLevel(definition) && definition.once) return void this.fire(automation, { branch: "else" });
    this.claims.loseReading(automation, subjects);
    if (isLevel(definition)) this.fire(automation, { branch: "else", isBlind: true });
  }

  endPairs(automation: Automation): void {
    this.claims.endPairs(automation);
  }

  endCondition(automation: Automation): void {
    this.claims.endCondition(automation);
  }

  miss(automation: Automation, occurrences: string[], hasMore = false): void {
    const { log, alerts, nameOf } = this.parts;
    log("warn", "missed", { automation: automation.id, occurrences, hasMore });
    this.claims.endPairs(automation);
    if (automation.state.paused) return;
    const isSkipped = automation.state.skipNext && occurrences.length === 1;
    this.table.update(automation, { skipNext: undefined });
    if (isSkipped) return;
    const count = `${hasMore ? "more than " : ""}${occurrences.length} run${occurrences.length === 1 ? "" : "s"}`;
    const news = `missed ${count}, while Bridle was off or the clock changed.`;
    this.runs.miss(automation, occurrences.at(-1) as string, `It ${news}`);
    alerts.notice(`missed:${automation.id}`, `"${nameOf(automation)}" ${news}`);
  }

  nowLocal(): number {
    return localNow(this.parts);
  }

  today(): number {
    return localToday(this.parts);
  }

  /** Starts the triggers of an automation that is in the table. */
  arm(automation: Automation): void {
    const { id, createdMs, definition, state } = automation;
    if (definition.now && !state.isSpent) this.fire(automation, { occurrence: "now", isPersonal: true });
    if (definition.now || state.isSpent) return void this.retire(automation);
    if (definition.ends_after && !this.lifetimes.get(id))
      this.lifetimes.set({ id, dueMs: createdMs + definition.ends_after, payload: null });
    for (const triggers of this.triggers) {
      if (this.table.get(automation.id)) triggers.add(automation);
    }
  }

  /** Ends its run. A level that is on runs its `else`, so that nothing is left with nobody to stop it. */
  private deactivate(automation: Automation, reason: string): void {
    const { id, definition, state } = automation;
    if (this.runs.liveRun(id)?.branch !== "else") this.runs.abort(id, reason);
    if (!isLevel(definition) || !state.met) return;
    const { isBlind } = state;
    this.table.update(automation, { met: false, isBlind: undefined });
    if (!isBlind) this.fire(automation, { branch: "else" });
  }

  /** A one-off whose moment comes during a pause is removed without having run. */
  private tellOfLostMoment(automation: Automation): void {
    const { id, definition, state } = automation;
    const hasOneMoment =
      definition.after !== undefined || (definition.date !== undefined && !definition.every);
    if (!state.paused || !hasOneMoment || isLevel(definition) || onlyStops(definition.do, this.parts)) return;
    this.parts.alerts.notice(
      `missed:${id}`,
      `"${this.parts.nameOf(automation)}" was paused when its time came, so it did not run.`,
    );
  }

  private reasonToSkip(automation: Automation, { isOnTime }: Firing): string | undefined {
    const { state } = automation;
    if (this.lifeLeftMs(automation) <= 0 && !this.claims.isAwaited(automation)) return "Its time is over.";
    if (this.isBlocked(automation)) return state.paused ? "It is paused." : "Today is skipped.";
    const inHours = isOnTime || isInHours(automation.definition, this.parts);
    if (!inHours) return inHours === false ? "It is outside its hours." : "The time of day is not known.";
    if (!state.skipNext) return undefined;
    this.table.update(automation, { skipNext: undefined });
    return "This run was to be skipped.";
  }

  /** A run under way finishes, a level that is on is ended, and the off of a pair stays while it is owed. */
  private expire(id: string): void {
    const automation = this.table.get(id);
    if (!automation) this.lifetimes.clear(id);
    else if (isLevel(automation.definition)) this.cancel(automation);
    else if (this.claims.isAwaited(automation))
      this.lifetimes.set({ id, dueMs: this.parts.timeline.nowMs() + minuteMs, payload: null });
    else this.retire(automation);
  }

  endPause(id: string): void {
    const automation = this.table.get(id);
    this.pauses.clearTimer(id);
    if (!automation) return;
    this.table.update(automation, { paused: undefined, pausedFor: undefined, isRainDelayed: undefined });
    this.parts.alerts.clear(`paused:${id}`, `"${this.parts.nameOf(automation)}" runs again.`);
    this.watches.inherit(automation);
    this.controllers.review(automation);
    if (this.runs.liveRun(id)?.paused?.by === "asked") this.runs.resume(automation);
  }

  private dismissAlerts(id: string, sorts: readonly string[]): void {
    for (const sort of sorts) this.parts.alerts.dismiss(`${sort}:${id}`);
  }

  /** The emergency stop cancels each one-off that was still to start something. */
  private cancelPendingOneOffs(): void {
    const { safety, alerts } = this.parts;
    const { count } = safety.emergencyStop.state();
    for (const automation of this.table.all()) {
      const { definition, stopCount, isConfigured, state } = automation;
      if (isConfigured || !isOneOff(definition) || stopCount === count) continue;
      if (state.isSpent || isMessage(definition)) continue;
      if (onlyStops(state.met && isLevel(definition) ? definition.else : definition.do, this.parts)) continue;
      this.retire(automation);
      alerts.notice(
        `automation:${automation.id}`,
        `"${this.parts.nameOf(automation)}" was cancelled by the emergency stop.`,
      );
    }
  }
}
