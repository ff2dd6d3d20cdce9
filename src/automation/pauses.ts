import { DurableTimers } from "../store/timers.js";
import type { Automation, AutomationState } from "./automation.js";
import type { AutomationTable } from "./automation-table.js";
import { localToday } from "./calendar.js";
import type { AutomationParts } from "./parts.js";
import { formatDate } from "./time-of-day.js";

/** Records which automations are paused or skipped, and for how long. The engine acts on it. */
export class Pauses {
  private readonly timers: DurableTimers<null>;

  constructor(
    private readonly parts: AutomationParts,
    private readonly table: AutomationTable,

    onTimeUp: (id: string) => void,
  ) {
    this.timers = new DurableTimers(parts, { kind: "automation_pause", onDue: ({ id }) => onTimeUp(id) });
    for (const id of table.pausedByConfig) this.timers.clear(id);
  }

  start(): void {
    this.timers.start();
  }

  stop(): void {
    this.timers.stop();
  }

  /** Without `forMs`, until it is resumed. */
  begin(automation: Automation, forMs = Infinity, pausedFor?: AutomationState["pausedFor"]): void {
    const { id } = automation;
    if (forMs === Infinity) this.timers.clear(id);
    else this.timers.set({ id, dueMs: this.parts.timeline.nowMs() + forMs, payload: null });
    this.table.update(automation, { paused: true, pausedFor });
  }

  clearTimer(id: string): void {
    this.timers.clear(id);
  }

  /** Zero if it is not paused, and infinite if its pause has no end. */
  leftMs({ id, state }: Automation): number {
    const dueMs = this.timers.get(id)?.dueMs ?? Infinity;
    return state.paused ? Math.max(dueMs - this.parts.timeline.nowMs(), 0) : 0;
  }

  /** Skips whole local days, or without any the next run. */
  skip(automation: Automation, days: number[]): void {
    const dates = new Set([...(automation.state.skipDates ?? []), ...days.map(formatDate)]);
    const skipDates = [...dates].filter((date) => this.isAhead(date));
    this.table.update(automation, days.length > 0 ? { skipDates } : { skipNext: true });
  }

  hasSkips({ state: { skipNext, skipDates = [] } }: Automation): boolean {
    return skipNext === true || skipDates.some((date) => this.isAhead(date));
  }

  /** It is paused, or today is skipped. */
  blocksNow(automation: Automation): boolean {
    const { skipDates } = automation.state;
    return this.leftMs(automation) > 0 || (skipDates?.includes(formatDate(localToday(this.parts))) ?? false);
  }

  private isAhead(date: string): boolean {
    return date >= formatDate(localToday(this.parts));
  }
}
