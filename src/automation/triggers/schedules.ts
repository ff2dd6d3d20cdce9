import { type Cancel, every } from "../../core/clock.js";
import { dayMs, minuteMs, secondMs } from "../../core/duration.js";
import type { Automation } from "../automation.js";
import type { AutomationTable } from "../automation-table.js";
import { startOfDay } from "../calendar.js";
import { graceOf, isLevel } from "../definition.js";
import type { AutomationParts } from "../parts.js";
import { lengthMs, outlookOn } from "../timings.js";
import { hasSlots, needsWallClock, nextBoundary, nextSlot, occurrenceAt } from "./slots.js";
import { missedListedMax, type TriggerListener, type Triggers } from "./trigger.js";

/** Nothing announces that the wall clock was stepped or has become trusted, so it is looked at this often. */
const lookAgainMs = minuteMs;
const stepNoticedMs = secondMs;

/** A cursor further ahead than this was left by a clock that was wrong. */
const cursorAheadMaxMs = 2 * dayMs;

/** Times of day, cron and the edges of windows. Each automation's cursor only moves on, so no slot comes twice. */
export class Schedules implements Triggers {
  private readonly alarms = new Map<Automation, Cancel | undefined>();
  private cancelLooking: Cancel | undefined;
  private seen = { skewMs: 0, trusted: true };

  constructor(
    private readonly parts: AutomationParts,
    private readonly table: AutomationTable,
    private readonly listener: TriggerListener,
    /** Called for a level at each of its edges, and for any other once its slots are up to date. */
    private readonly onBoundary: (automation: Automation) => void,
  ) {}

  add(automation: Automation): void {
    if (!needsWallClock(automation.definition)) return;
    if (!this.alarms.has(automation)) this.alarms.set(automation, undefined);
    if (!this.cancelLooking) {
      this.seen = this.clockNow();
      this.cancelLooking = every(this.parts.clock, lookAgainMs, () => this.look());
    }
    this.wake(automation);
  }

  /** Its length has changed. A `finish_by` that should have started by now starts at once. */
  retime(automation: Automation): void {
    this.wake(automation, Infinity);
  }

  remove(automation: Automation): void {
    this.alarms.get(automation)?.();
    this.alarms.delete(automation);
    if (this.alarms.size > 0) return;
    this.stop();
    this.parts.alerts.clear("clock", "No schedule is waiting for the clock any more.");
  }

  stop(): void {
    for (const cancel of this.alarms.values()) cancel?.();
    this.alarms.clear();
    this.cancelLooking?.();
    this.cancelLooking = undefined;
  }

  private clockNow() {
    const { clock } = this.parts;
    return { skewMs: clock.wallMs() - clock.monotonicMs(), trusted: clock.isWallTrusted() };
  }

  private look(): void {
    const now = this.clockNow();
    if (Math.abs(now.skewMs - this.seen.skewMs) < stepNoticedMs && now.trusted === this.seen.trusted) return;
    this.seen = now;
    for (const automation of [...this.alarms.keys()]) this.wake(automation);
  }

  private wake(automation: Automation, graceMs = graceOf(automation.definition)): void {
    const { clock, calendar, alerts } = this.parts;
    const { definition } = automation;
    if (!this.alarms.has(automation)) return;
    this.alarms.get(automation)?.();
    if (isLevel(definition)) this.onBoundary(automation);
    if (clock.isWallTrusted()) alerts.clear("clock", "The clock is right again, and schedules are running.");
    else if (!definition.untrusted_clock) {
      const fix =
        "Connect the board to a time server, fit a clock chip, or vouch for it with `bridle clock`.";
      alerts.raise("clock", `I do not know the time of day for sure, so schedules are paused. ${fix}`);
      return;
    }
    const nowLocal = calendar.toLocal(clock.wallMs());
    const next = hasSlots(definition)
      ? this.catchUp(automation, nowLocal, graceMs)
      : nextBoundary(nowLocal, definition, calendar);
    if (!isLevel(definition)) this.onBoundary(automation);
    if (next === undefined && (definition.date ?? definition.until) !== undefined)
      this.listener.retire(automation);
    if (next === undefined || !this.alarms.has(automation)) return;
    const waitMs = this.startOf(automation, next) - clock.wallMs();
    // A boundary in an hour that the clocks repeat has passed once already.
    this.alarms.set(
      automation,
      clock.after(waitMs > 0 ? waitMs : lookAgainMs, () => this.wake(automation)),
    );
  }

  /** The wall time at which a slot's run starts. The slot of a `finish_by` is its end, which no change of length moves. */
  startOf(automation: Automation, slot: number): number {
    const { calendar, registry } = this.parts;
    const { definition, state } = automation;
    const leadMs = definition.finish_by
      ? lengthMs(definition.do, outlookOn(startOfDay(slot), registry, state.adjust))
      : 0;
    return calendar.toWallMs(slot) - leadMs;
  }

  /** Of the slots that have come due, runs the latest if it is within its grace. Returns the next one. */
  private catchUp(automation: Automation, nowLocal: number, graceMs: number): number | undefined {
    const { clock, calendar } = this.parts;
    const { definition, state } = automation;
    const nowMs = clock.wallMs();
    if (state.cursor === undefined || state.cursor > nowLocal + cursorAheadMaxMs) {
      // A one-off may have come due while its read-back waited for a yes, so its cursor starts a grace earlier.
      const isMoment = !automation.isConfigured && definition.date !== undefined && !definition.every;
      const leadMs = calendar.toWallMs(nowLocal) - this.startOf(automation, nowLocal);
      this.table.update(automation, { cursor: isMoment ? nowLocal - definition.grace : nowLocal + leadMs });
    }
    const due: { slot: number; wallMs: number }[] = [];
    let hasMore = false;
    let next = nextSlot(state.cursor ?? nowLocal, definition, calendar);
    while (next !== undefined) {
      const wallMs = this.startOf(automation, next);
      if (wallMs > nowMs) break;
      const isListFull: boolean = due.push({ slot: next, wallMs }) === missedListedMax;
      hasMore ||= isListFull;
      next = nextSlot(isListFull ? Math.max(next, nowLocal - definition.grace) : next, definition, calendar);
    }
    if (due.length > 0) {
      this.table.update(automation, { cursor: due.at(-1)?.slot });
      const latest = due.reduce((best, each) => (each.wallMs >= best.wallMs ? each : best));
      const fired = nowMs - latest.wallMs <= graceMs ? latest : undefined;
      const missed = due.filter((each) => each !== fired).map(({ slot }) => occurrenceAt(slot));
      if (missed.length > 0) this.listener.miss(automation, missed, hasMore);
      const isOnTime = !(definition.between && (definition.at || definition.cron));
      if (fired) this.listener.fire(automation, { occurrence: occurrenceAt(fired.slot), isOnTime });
    }
    return next;
  }
}
