import { secondMs } from "../../core/duration.js";

/** `p` is the share of full output for each unit of error. `i` and `d` are the integral and derivative times, in ms. */
export interface Gains {
  p: number;
  i?: number;
  d?: number;
}

export interface Tuning {
  gains: Gains;
  /** The share of full output that holds the reading where it is. */
  load: number;
}

/** What a law is told at each step, turned so that its output always raises the reading. */
export interface Sample {
  /** Since the step before. */
  elapsedMs: number;
  reading: number;
  target: number;
  /** The share of full output that was really given in that time, whatever was asked for. */
  applied: number;
}

export const clamp = (value: number, least = 0, most = 1) => Math.min(Math.max(value, least), most);

/** How far a first-order lag closes on its input in this time. */
export const lagResponse = (elapsedMs: number, lagMs: number) =>
  lagMs > 0 ? 1 - Math.exp(-elapsedMs / lagMs) : 1;

/**
 * A PID in the external-reset form. Its integral follows the output that was really given, less the part that
 * went into moving the reading. So it is an estimate of the load, and cannot wind up: not at full output, nor
 * while an interlock, a rest or a person holds the output.
 */
export class Pid {
  private smoothed: number | undefined;
  private arriving: number;

  /** It keeps the tuning's `load` up to date. */
  constructor(private readonly tuning: Tuning) {
    this.arriving = tuning.load;
  }

  /** How often it wants a step when no reading brings one. */
  get stepMs(): number {
    return clamp(Math.round((this.tuning.gains.d ?? 0) / 4), 3 * secondMs, 30 * secondMs);
  }

  step({ elapsedMs, reading, target, applied }: Sample): number {
    const { tuning } = this;
    const { p, i, d = 0 } = tuning.gains;
    // A probe moves in steps, and each would kick an unfiltered derivative.
    const moved = (reading - (this.smoothed ?? reading)) * lagResponse(elapsedMs, d / 2);
    this.smoothed = (this.smoothed ?? reading) + moved;
    const slope = elapsedMs > 0 ? moved / elapsedMs : 0;
    this.arriving += (applied - this.arriving) * lagResponse(elapsedMs, 2.2 * d);
    if (i)
      tuning.load = clamp(
        tuning.load + (this.arriving - (p * i * slope) / 4 - tuning.load) * lagResponse(elapsedMs, i),
      );
    return clamp(tuning.load + p * (target - reading - d * slope));
  }
}
