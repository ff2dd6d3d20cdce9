/**
 * Steers a first approach while it learns the vessel, which it takes to be
 *
 *     slope = power × (the output, lagged) − leak × rise + drift
 *
 * For each of many lags it fits the other three by least squares, and gives the least output that any lag
 * which still fits would ask for. So it is careful while it knows little, and needs no test cycle that overshoots.
 * Times here are in seconds, and readings in units for which half of one is a tolerable error, as with °C.
 */
import { secondMs } from "../../core/duration.js";
import { clamp, lagResponse, type Sample, type Tuning } from "./pid.js";

/** Ways to share a lag between stages: one slow heater, several alike, and nearly a dead time. */
const shapes = [
  [0.85, 0.1, 0.05],
  [0.65, ...Array<number>(7).fill(0.05)],
  [0.55, 0.25, 0.1, 0.1],
  Array<number>(8).fill(1 / 8),
];
/** From 4 seconds to 27 minutes. */
const lags = Array.from({ length: 34 }, (_, index) => 4 * 1.2 ** index);

/** What is believed beforehand, as standard deviations. `coast` is how far a reading runs on after full output. */
const expected = { power: 0.07, coast: 6, leak: 1e-3, drift: 3e-3, noise: 0.04 };
/** A fit is ruled out at this many standard deviations. */
const doubt = 2.2;
/** Errors of fit come in runs, so a record counts as no more independent readings than this. */
const readingsMax = 40;
const memorySeconds = 3 * 3_600;
const arrivedWithin = 0.2;
/** The end of a lag is slow, so aiming a little past the target arrives much sooner. */
const aimPast = 0.3;

type Terms = [offset: number, power: number, leak: number, drift: number];

class Fit {
  power = 0;
  powerError = 0;
  /** How fast the reading would now fall with no output. */
  drain = 0;
  leak = 0;
  /** Chi-squared, with what was believed beforehand. */
  misfit = 0;
  /** The weighted sum of squared errors. */
  residue = 0;
  /** Seconds of full output that have been given and do not show yet. */
  pending = 0;
  private shown = 0;
  private readonly stages: number[];
  /** Sums of products of the four terms and the rise, five by five. */
  private readonly sums = new Float64Array(25);

  constructor(
    readonly lag: number,
    private readonly shape: number[],
  ) {
    this.stages = shape.map(() => 0);
  }

  add(seconds: number, applied: number, age: number, rise: number, riseSum: number, kept: number): void {
    const { stages, sums } = this;
    let input = applied;
    this.pending = 0;
    this.shape.forEach((share, index) => {
      const lag = share * this.lag;
      const moved = (input - (stages[index] as number)) * lagResponse(seconds, lag);
      stages[index] = (stages[index] as number) + moved;
      this.pending += (stages[index] as number) * lag;
      input -= (moved * lag) / seconds;
    });
    this.shown += input * seconds;
    const row = [1, this.shown, -riseSum, age, rise];
    for (let at = 0; at < 25; at++)
      sums[at] =
        (sums[at] as number) * kept + seconds * (row[(at / 5) | 0] as number) * (row[at % 5] as number);
  }

  solve(weight: number, rise: number, leakExpected = expected.leak): void {
    const spreads: Terms = [
      1,
      Math.min(expected.power, expected.coast / this.lag),
      leakExpected,
      expected.drift,
    ];
    const matrix = this.sums.map((sum) => sum * weight);
    spreads.forEach((spread, index) => {
      matrix[index * 6] = (matrix[index * 6] as number) + spread ** -2;
    });
    for (let pivot = 0; pivot < 4; pivot++) sweep(matrix, pivot);
    const terms = spreads.map((_, index) => matrix[index * 5 + 4] as number) as Terms;
    const [, power, leak, drift] = terms;
    // A negative leak is impossible, so the fit is solved again with none.
    if (leak < 0 && leakExpected === expected.leak) return void this.solve(weight, rise, 1e-9);
    this.power = Math.max(power, 0);
    this.powerError = Math.sqrt(Math.abs(matrix[6] as number));
    this.leak = Math.max(leak, 0);
    this.drain = leak * rise - drift;
    this.misfit = matrix[24] as number;
    const surprise = terms.reduce((sum, term, index) => sum + (term / (spreads[index] as number)) ** 2, 0);
    this.residue = (this.misfit - surprise) / weight;
  }
}

/** The sweep operator. Over the four terms it leaves their covariance, their values in the last column, and the misfit. */
function sweep(matrix: Float64Array, pivot: number): void {
  const at = (row: number, column: number) => matrix[row * 5 + column] as number;
  const divisor = at(pivot, pivot);
  for (let row = 0; row < 5; row++)
    for (let column = 0; column < 5; column++)
      if (row !== pivot && column !== pivot)
        matrix[row * 5 + column] = at(row, column) - (at(row, pivot) * at(pivot, column)) / divisor;
  for (let other = 0; other < 5; other++)
    matrix[other * 5 + pivot] = matrix[pivot * 5 + other] = at(pivot, other) / divisor;
  matrix[pivot * 6] = -1 / divisor;
}

export class Tuner {
  /** Set once it has arrived and is sure of the vessel. */
  result: Tuning | undefined;
  private readonly fits = lags.flatMap((lag) => shapes.map((shape) => new Fit(lag, shape)));
  private start: number | undefined;
  private age = 0;
  private remembered = 0;
  private rise = 0;
  private riseSum = 0;
  private variance = expected.noise ** 2;
  private hasArrived = false;
  private output = 0;
  /** The time since it last learned, and how much full output was given in it. */
  private unseenMs = 0;
  private givenMs = 0;

  constructor(
    /** One of its own units, in the sensor's. */
    private readonly unit: number,
    /** How soon the output can be changed again. */
    private readonly cycleMs: number,
  ) {}

  /** A vessel that has taken long is a slow one, and needs fewer looks. */
  get stepMs(): number {
    return clamp(Math.round(this.age / 150), 3, 30) * secondMs;
  }

  step({ elapsedMs, reading, target, applied }: Sample): number {
    this.start ??= reading;
    const error = (target - reading) / this.unit;
    this.unseenMs += elapsedMs;
    this.givenMs += elapsedMs * applied;
    if (this.unseenMs < this.stepMs) return this.age > 0 ? this.output : clamp(error);
    this.learn(this.unseenMs / secondMs, (reading - this.start) / this.unit, this.givenMs / this.unseenMs);
    this.unseenMs = this.givenMs = 0;
    const best = this.fits.reduce((one, other) => (other.misfit < one.misfit ? other : one));
    const fitting = this.fits.filter(({ misfit }) => misfit - best.misfit < doubt ** 2);
    this.variance = Math.max(best.residue / this.remembered, expected.noise ** 2);
    this.hasArrived ||= error < arrivedWithin;

    const short = error + (this.hasArrived ? 0 : aimPast);
    const outputs = fitting.map(({ power, powerError, drain, pending, lag, misfit }) => {
      const strongest = power + powerError * Math.sqrt(doubt ** 2 - (misfit - best.misfit));
      const coast = strongest * pending - drain * lag;
      return (
        (drain + (short - coast) / Math.max(this.cycleMs / secondMs / 2, Math.min(lag, best.lag) / 8)) /
        strongest
      );
    });
    this.output = clamp(Math.min(...outputs));

    // The lag hardly matters where the reading runs on so little.
    const longest = (fitting.at(-1) as Fit).lag;
    const lagSpread = longest / (fitting[0] as Fit).lag;
    const isSure = best.powerError < best.power / 8 && (lagSpread < 2.5 || longest * best.power < 0.5);
    if (isSure && Math.abs(error) < arrivedWithin) this.result = this.tuningFor(best);
    return this.output;
  }

  private learn(seconds: number, rise: number, applied: number): void {
    const kept = Math.exp(-seconds / memorySeconds);
    this.age += seconds;
    this.remembered = this.remembered * kept + seconds;
    this.riseSum += ((this.rise + rise) / 2) * seconds;
    this.rise = rise;
    const weight = Math.min(this.age / 4, readingsMax) / (this.remembered * this.variance);
    for (const fit of this.fits) {
      fit.add(seconds, applied, this.age, rise, this.riseSum, kept);
      fit.solve(weight, rise);
    }
  }

  /** The rule for an integrator with a lag, critically damped. The output's own cycle adds to the lag. */
  private tuningFor({ power, lag, drain, leak }: Fit): Tuning {
    const lagMs = lag * secondMs + this.cycleMs / 2;
    const responseMs = 0.85 * lagMs;
    // More gain than this would only switch the output on each step of the probe.
    const p = Math.min(secondMs / (power * responseMs), 2);
    const gains = { p: p / this.unit, i: secondMs / ((power * p) / 4 + leak / 2), d: 0.47 * lagMs };
    return { gains, load: clamp(drain / power) };
  }
}
