import { DurableTimers, type Timer } from "../../store/timers.js";
import type { Automation } from "../automation.js";
import type { AutomationTable } from "../automation-table.js";
import { type Definition, graceOf } from "../definition.js";
import type { AutomationParts } from "../parts.js";
import { hasSlots } from "./slots.js";
import { missedListedMax, type TriggerListener, type Triggers } from "./trigger.js";

function periodOf(definition: Definition): number | undefined {
  return hasSlots(definition) ? undefined : (definition.after ?? definition.every);
}

/** Delays and plain intervals. They count monotonic time, so they run whatever the wall clock does. */
export class Countdowns implements Triggers {
  private readonly timers: DurableTimers<{ periodMs: number }>;

  constructor(
    private readonly parts: AutomationParts,
    private readonly table: AutomationTable,
    private readonly listener: TriggerListener,
  ) {
    this.timers = new DurableTimers(parts, {
      kind: "automation",
      onDue: (timer) => this.onDue(timer),
    });
  }

  start(): void {
    this.timers.start();
  }

  /** Without `dueMs`, a whole period is counted from now. */
  add({ id, definition }: Automation, dueMs?: number): void {
    const periodMs = periodOf(definition);
    if (periodMs === undefined) this.timers.clear(id);
    else if (this.timers.get(id)?.payload.periodMs !== periodMs) {
      this.timers.set({ id, dueMs: dueMs ?? this.parts.timeline.nowMs() + periodMs, payload: { periodMs } });
    }
  }

  remove({ id }: Automation): void {
    this.timers.clear(id);
  }

  stop(): void {
    this.timers.stop();
  }

  leftMs({ id }: Automation): number | undefined {
    const timer = this.timers.get(id);
    return timer && Math.max(timer.dueMs - this.parts.timeline.nowMs(), 0);
  }

  private onDue({ id, dueMs, payload }: Timer<{ periodMs: number }>): void {
    const automation = this.table.get(id);
    if (!automation) return void this.timers.clear(id);
    const { every } = automation.definition;
    const lateMs = Math.max(this.parts.timeline.nowMs() - dueMs, 0);
    const passed = every ? Math.floor(lateMs / every) : 0;
    const occurrence = (index: number) => `t${Math.round(dueMs + index * payload.periodMs)}`;
    if (every) this.timers.set({ id, dueMs: dueMs + (passed + 1) * every, payload });
    const isInGrace = lateMs - passed * payload.periodMs <= graceOf(automation.definition);
    const missed = isInGrace ? passed : passed + 1;
    if (missed > 0) {
      const listed = Array.from({ length: Math.min(missed, missedListedMax) }, (_, index) =>
        occurrence(index),
      );
      this.listener.miss(automation, listed, missed > missedListedMax);
    }
    if (isInGrace) this.listener.fire(automation, { occurrence: occurrence(passed) });
    if (!every) this.listener.retire(automation);
  }
}
