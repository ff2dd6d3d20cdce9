import { sleep } from "../../core/clock.js";
import type { Device } from "../../devices/device.js";
import type { AutomationParts } from "../parts.js";
import type { Run } from "./run-log.js";

/** A run's own time on the timeline. It stands still while the run is paused. */
export function timeOf({ paused, idleMs = 0 }: Run, { timeline }: Pick<AutomationParts, "timeline">): number {
  return (paused?.sinceMs ?? timeline.nowMs()) - idleMs;
}

/** The one way in which a run's steps wait. */
export class Pace {
  private woken = new AbortController();

  constructor(
    private readonly run: Run,
    private readonly parts: AutomationParts,
    readonly signal: AbortSignal,
    /** Whether news of this device may end a wait. */
    private readonly heeds: (device: string) => boolean,
  ) {
    signal.addEventListener("abort", () => this.wake());
  }

  nowMs(): number {
    return timeOf(this.run, this.parts);
  }

  /** Ends the wait that is under way, or else the next. */
  skip(): void {
    this.run.isSkipping = true;
    this.wake();
  }

  wake(): void {
    this.woken.abort();
  }

  /** Waits this long, or until it is woken. Gives whether it is to skip ahead. */
  async rest(forMs: number): Promise<boolean> {
    let looks = 0;
    return (await this.until(this.nowMs() + forMs, () => looks++ > 0)) === "skipped";
  }

  /** Waits until a time of the run's own, or until `look` is true. A number from it is how soon to look again. */
  async until(
    untilMs: number,
    look?: () => boolean | number,
  ): Promise<"done" | "late" | "skipped" | "aborted"> {
    const { registry, clock, safety } = this.parts;
    let hasBeenSo = false;
    const onDevice = ({ id }: Pick<Device, "id">) => {
      if (!this.heeds(id)) return;
      // A state may be gone again by the time that the run has woken.
      hasBeenSo ||= !this.signal.aborted && look?.() === true;
      this.wake();
    };
    const onReport = ({ device }: { device: Device }) => onDevice(device);
    const onOutcome = ({ device }: { device: string }) => onDevice({ id: device });
    if (look) {
      registry.on("report", onReport).on("presence", onDevice);
      safety.gate.on("outcome", onOutcome);
    }
    try {
      while (!this.signal.aborted && !this.run.isSkipping) {
        this.woken = new AbortController();
        const seen = hasBeenSo || look?.();
        if (seen === true) return "done";
        const leftMs = untilMs - this.nowMs();
        // The margin absorbs rounding errors.
        if (leftMs < 1e-3) return "late";
        await sleep(clock, Math.min(leftMs, seen || leftMs), this.woken.signal);
      }
      if (this.signal.aborted) return "aborted";
      this.run.isSkipping = undefined;
      return "skipped";
    } finally {
      registry.off("report", onReport).off("presence", onDevice);
      safety.gate.off("outcome", onOutcome);
    }
  }
}
