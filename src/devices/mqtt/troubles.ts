import type { Cancel, Clock } from "../../core/clock.js";
import type { Log } from "../../observability/event-log.js";

export type DropCause = "oversized" | "malformed" | "flood" | "over_limit";

const periodMs = 10_000;
const problemsPerPeriodMax = 100;
const problemsRememberedMax = 5_000;

/** Tells the owner what the link could not use, at a rate that no publisher can turn into a flood of the log. */
export class Troubles {
  private readonly untold = new Map<DropCause, { count: number; topic: string }>();
  private readonly toldProblems = new Set<string>();
  private problemQuota = { left: 0, untilMs: Number.NEGATIVE_INFINITY };
  private cancelPeriod: Cancel | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** The `count`s of the `mqtt_dropped` events add up to all that was dropped. */
  dropped(cause: DropCause, topic: string, count = 1): void {
    this.untold.set(cause, {
      count: count + (this.untold.get(cause)?.count ?? 0),
      topic: topic.slice(0, 200),
    });
    if (!this.cancelPeriod) this.tell();
  }

  /** Said once for each device or topic. */
  problem(about: { device: string } | { topic: string }, problem: string): void {
    const data = { ...about, problem: problem.slice(0, 300) };
    const key = JSON.stringify(data);
    const nowMs = this.clock.monotonicMs();
    if (nowMs >= this.problemQuota.untilMs)
      this.problemQuota = { left: problemsPerPeriodMax, untilMs: nowMs + periodMs };
    if (this.toldProblems.has(key) || this.problemQuota.left-- <= 0) return;
    if (this.toldProblems.size >= problemsRememberedMax) this.toldProblems.clear();
    this.toldProblems.add(key);
    this.log("warn", "mqtt_problem", data);
  }

  stop(): void {
    this.cancelPeriod?.();
    this.tell();
    this.cancelPeriod?.();
  }

  private tell(): void {
    for (const [cause, facts] of this.untold) this.log("warn", "mqtt_dropped", { cause, ...facts });
    this.untold.clear();
    this.cancelPeriod = this.clock.after(periodMs, () => {
      this.cancelPeriod = undefined;
      if (this.untold.size > 0) this.tell();
    });
  }
}
