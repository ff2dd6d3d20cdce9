import type { Cancel } from "../core/clock.js";
import { dayMs, secondMs } from "../core/duration.js";
import { DurableTimers } from "../store/timers.js";
import type { Automation, AutomationState } from "./automation.js";
import type { AutomationTable } from "./automation-table.js";
import { localToday } from "./calendar.js";
import type { AutomationParts } from "./parts.js";
import { formatDate } from "./time-of-day.js";

/** Records which automations are paused or skipped, and for how long. The engine acts on it. */
export class Pauses {
  private readonly timers: DurableTimers<null>;
  private cancelMidnight: Cancel | undefined;

  constructor(
    private readonly parts: AutomationParts,
    private readonly table: AutomationTable,

    onTimeUp: (id: string) => void,
    /** Called at midnight for each automation that has days to skip. */
    private readonly onNewDay: (automation: Automation) => void,
  ) {
    this.timers = new DurableTimers(parts, { kind: "automation_pause", onDue: ({ id }) => onTimeUp(id) });
    for (const id of table.pausedByConfig) this.timers.clear(id);
  }

  start(): void {
    this.timers.start();
    this.watchMidnight();
  }

  stop(): void {
    this.timers.stop();
    this.cancelMidnight?.();
  }

  /** Without `forMs`, until it is resumed. */
  begin(automation: Automation, forMs = Infinity, pausedFor?: AutomationState["pausedFor"]): void {
    const { id } = automation;
    if (forMs === Infinity) this.timers.clear(id);
    else this.timers.set({ id, dueMs: this.parts.timeline.nowMs() + forMs, payload: null });
    this.table.update(automation, { paused: true, pausedFor, isRainDelayed: undefined });
  }

  clearTimer(id: string): void {
    this.timers.clear(id);
  }

  /** On the timeline, if it has a pause with an end. */
  endMs({ id }: Automation): number | undefined {
    return this.timers.get(id)?.dueMs;
  }

  /** Zero if it is not paused, and infinite if its pause has no end. */
  leftMs({ id, state }: Automation): number {
    const dueMs = this.timers.get(id)?.dueMs ?? Infinity;
    return state.paused ? Math.max(dueMs - this.parts.timeline.nowMs(), 0) : 0;
  }

  /** It has a pause of its own with no end, which the end of a rain delay does not lift. */
  isSetAside(automation: Automation): boolean {
    return this.leftMs(automation) === Infinity && !automation.state.isRainDelayed;
  }

  /** Skips whole local days, or without any the next run. */
  skip(automation: Automation, days: number[]): void {
    const dates = new Set([...(automation.state.skipDates ?? []), ...days.map(formatDate)]);
    const skipDates = [...dates].filter((date) => this.isAhead(date));
    this.table.update(automation, days.length > 0 ? { skipDates } : { skipNext: true });
    this.watchMidnight();
  }

  hasSkips({ state: { skipNext, skipDates = [] } }: Automation): boolean {
    return skipNext === true || skipDates.some((date) => this.isAhead(date));
  }

  /** It is paused, or today is skipped. */
  blocksNow(automation: Automation): boolean {
    const { skipDates } = automation.state;
    return this.leftMs(automation) > 0 || (skipDates?.includes(formatDate(localToday(this.parts))) ?? false);
  }

  /** A skipped day begins and ends at midnight, which no reading announces. */
  watchMidnight(): void {
    const { clock, calendar } = this.parts;
    const skipping = () => this.table.all().filter(({ state }) => state.skipDates?.length);
    this.cancelMidnight?.();
    if (!skipping().some((automation) => this.hasSkips(automation))) return;
    const waitMs = calendar.toWallMs(localToday(this.parts) + dayMs) - clock.wallMs();
    this.cancelMidnight = clock.after(Math.max(waitMs, secondMs), () => {
      for (const automation of skipping()) this.onNewDay(automation);
      this.watchMidnight();
    });
  }

  private isAhead(date: string): boolean {
    return date >= formatDate(localToday(this.parts));
  }
}
