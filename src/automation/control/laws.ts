/** The control laws. They know no device and no clock: readings and times come in, and shares of full output go out. */
import { secondMs } from "../../core/duration.js";
import { clamp, Pid, type Tuning } from "./pid.js";
import { Pulses, type RelayTraits } from "./pulses.js";
import { Tuner } from "./tuner.js";

export const sides = ["raise", "lower"] as const;
export type Side = (typeof sides)[number];
export type Sides<T> = Partial<Record<Side, T>>;

/** Where the reading is wanted. A target has the same `low` and `high`; a mark has only one of them. */
export interface Marks {
  low?: number;
  high?: number;
}

export interface Moment extends Marks {
  nowMs: number;
  reading: number;
  /** The share of full output that each side has really been giving since the step before. */
  applied: Sides<number>;
}

/** At most one side works at a time. */
export interface Demand {
  side?: Side;
  /** From 0 to 1. */
  share: number;
  /** What the output is to be now: for a relay, 0 or 1. */
  level: number;
  /** It wants another step by then, even with no new reading. */
  againMs?: number;
}

export interface Law {
  step(moment: Moment): Demand;
}

export interface OutputTraits extends RelayTraits {
  isRelay: boolean;
}

export const idle: Demand = { share: 0, level: 0 };
const cycleDefaultMs = 30 * secondMs;

const signOf = (side: Side) => (side === "raise" ? 1 : -1);
/** Keeps floating-point error from switching a relay. */
const rounded = (value: number) => Number(value.toFixed(9));

/**
 * On and off. About a target, an output starts one deadband away and stops at it. At a mark, it starts when the
 * mark is crossed and stops one deadband past it; in a band with no output for the other way, at the far mark.
 */
export function deadbandLaw(deadband: number, outputs: Sides<unknown>, working?: Side): Law {
  const isWanted = (side: Side, { reading, low, high }: Moment) => {
    const [mark, far] = side === "raise" ? [low, high] : [high, low];
    if (mark === undefined || !outputs[side]) return false;
    const short = rounded(signOf(side) * (mark - reading));
    if (mark === far) return working === side ? short > 0 : short >= deadband;
    const width = Math.abs((far ?? Number.POSITIVE_INFINITY) - mark);
    const past =
      outputs.raise && outputs.lower ? Math.min(deadband, width / 2) : far === undefined ? deadband : width;
    return short > (working === side ? -rounded(past) : 0);
  };
  return {
    step(moment) {
      working = sides.find((side) => isWanted(side, moment));
      return working ? { side: working, share: 1, level: 1 } : idle;
    },
  };
}

/** At rest at the first reading of `across`, and full at the second. */
export function proportionalLaw([rest, full]: [number, number], side: Side): Law {
  return {
    step({ reading }) {
      const share = clamp((reading - rest) / (full - rest));
      return { side, share, level: share };
    },
  };
}

/** The side that a PID is working on, and its last step. */
export interface Approach {
  side: Side;
  loop: Pid | Tuner;
  share: number;
  lastMs: number;
}

export interface PidSettings {
  /** How far past its mark the reading goes before the other side takes over. */
  deadband: number;
  /** An error that is just tolerable, such as 0.5 °C. It gives the tuner its scale. */
  tolerance: number;
  cycleMs?: number;
  outputs: Sides<OutputTraits>;
  /** What is known of each side. The law keeps it up to date, and a side with nothing tunes itself. */
  tunings: Sides<Tuning>;
  /** The law keeps it up to date, and goes on with the one that it is given. */
  memory?: { approach?: Approach };
}

/** A heater and a chiller differ, so each side has a loop of its own. */
export function pidLaw({
  deadband,
  tolerance,
  cycleMs = cycleDefaultMs,
  outputs,
  tunings,
  memory = {},
}: PidSettings): Law {
  const loopFor = (side: Side) =>
    tunings[side]
      ? new Pid(tunings[side])
      : new Tuner(2 * tolerance, Math.max(cycleMs, outputs[side]?.restMs ?? 0));
  return {
    step({ nowMs, reading, low, high, applied }) {
      const markOf = (side: Side) => (outputs[side] && (side === "raise" ? low : high)) ?? Number.NaN;
      const shortOf = (side: Side) => signOf(side) * (markOf(side) - reading);
      let working = memory.approach;
      // With no other side to take over from, there is no reason to wait until the reading has strayed.
      const margin = working ? deadband : outputs.raise && outputs.lower ? 0 : -deadband;
      const next = sides.find((side) => side !== working?.side && shortOf(side) > margin);
      if (next && !working?.share) working = { side: next, loop: loopFor(next), share: 0, lastMs: nowMs };
      memory.approach = working;
      if (!working) return idle;

      const { side, loop, lastMs } = working;
      const [turned, target] = [signOf(side) * reading, signOf(side) * markOf(side)];
      const share = loop.step({
        elapsedMs: nowMs - lastMs,
        reading: turned,
        target,
        applied: applied[side] ?? 0,
      });
      Object.assign(working, { share, lastMs: nowMs });
      if (loop instanceof Tuner && loop.result) {
        tunings[side] = loop.result;
        working.loop = loopFor(side);
      }
      return { side, share, level: share, againMs: loop.stepMs };
    },
  };
}

/** Gives a law's shares to relays as pulses. */
export function pulsed(law: Law, outputs: Sides<OutputTraits>, cycleMs = cycleDefaultMs): Law {
  const relays = sides.flatMap((side) =>
    outputs[side]?.isRelay ? { side, pulses: new Pulses(outputs[side]) } : [],
  );
  return {
    step(moment) {
      let demand = law.step(moment);
      for (const { side, pulses } of relays) {
        const { isOn, forMs } = pulses.step(moment.nowMs, side === demand.side ? demand.share : 0, cycleMs);
        const againMs = Math.min(Math.ceil(forMs), demand.againMs ?? Number.POSITIVE_INFINITY);
        if (side === demand.side)
          demand = {
            ...demand,
            level: Number(isOn),
            againMs: Number.isFinite(againMs) ? againMs : undefined,
          };
      }
      return demand;
    },
  };
}
