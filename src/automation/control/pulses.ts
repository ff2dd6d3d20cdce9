import { secondMs } from "../../core/duration.js";

/** A relay is not worth moving for less. */
const pulseMinMs = secondMs;

export interface RelayTraits {
  restMs: number;
  maxOnMs?: number;
  /** The pulse or the gap that it is in already, as after a reload. */
  last?: { isOn: boolean; sinceMs: number };
}

/** Time-proportioning: turns a share of full output into the on and off of a relay, which starts once in a cycle at most. */
export class Pulses {
  private startedMs = Number.NEGATIVE_INFINITY;
  private stoppedMs = Number.NEGATIVE_INFINITY;
  private isOn = false;

  constructor(private readonly limits: RelayTraits) {
    if (limits.last?.isOn) [this.isOn, this.startedMs] = [true, limits.last.sinceMs];
    else if (limits.last) this.stoppedMs = limits.last.sinceMs;
  }

  /** The share may change within a pulse. `forMs` is how long the answer stands if it does not. */
  step(nowMs: number, share: number, cycleMs: number): { isOn: boolean; forMs: number } {
    const { restMs, maxOnMs = Number.POSITIVE_INFINITY } = this.limits;
    const forever = Number.POSITIVE_INFINITY;
    // The cycle stretches where the pulse or the rest would be too short. Only full output may run into `max_on`.
    const wholeMs = Math.max(cycleMs, pulseMinMs / share, Math.max(restMs, pulseMinMs) / (1 - share));
    const onMs = share >= 1 ? forever : share > 0 ? Math.min(share * wholeMs, maxOnMs * 0.9) : 0;
    if (this.isOn && nowMs >= this.startedMs + onMs) [this.isOn, this.stoppedMs] = [false, nowMs];
    const offMs = share >= 1 ? 0 : (onMs * (1 - share)) / share;
    const dueMs =
      share > 0 ? Math.max(this.startedMs + cycleMs, this.stoppedMs + Math.max(restMs, offMs)) : forever;
    if (!this.isOn && nowMs >= dueMs) [this.isOn, this.startedMs] = [true, nowMs];
    return { isOn: this.isOn, forMs: (this.isOn ? this.startedMs + onMs : dueMs) - nowMs };
  }
}
