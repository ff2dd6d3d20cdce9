/** What a soak must show. */
import { percentile } from "../bench/timing.js";
import type { Load } from "./load.js";
import type { Runs } from "./runs.js";
import type { Vessel } from "./vessel.js";

export interface Probe {
  residentMb: number;
  liveMb: number;
  handles: number;
}

export interface Findings {
  /** Evenly spread over the soak. */
  probes: Probe[];
  faults: string[];
  load: Load;
  misters: Runs;
  cellar: Runs;
  /** The outputs that were still on, long after the last request. */
  unended: string[];
  /** For each part, how often it was killed, and how often it then worked again. */
  outages: Record<string, { kills: number; comebacks: number }>;
  readings: number;
  vessel: Vessel;
  /** How often the beacon's rule switched it, and how often its reading crossed the mark. */
  beacon: { switches: number; crossings: number };
}

export interface Verdict {
  check: string;
  passed: boolean;
  evidence: string;
}

const growthMax: Probe = { residentMb: 20, liveMb: 3, handles: 20 };
const lateMaxMs = 1_000;
/** The link's pause between tries has doubled a few times by the end of an outage. */
const heldUpMaxMs = 5_000;
/** In °C: what the tank gains or loses in ten seconds, which covers an outage that meets a reload. */
const strayMax = 1.5;
const busyMaxMs = 5_000;

const worst = (samples: number[]) => samples.reduce((most, sample) => Math.max(most, sample), 0);
const firstFew = (problems: string[]) => (problems.length > 0 ? `: ${problems.slice(0, 3).join("; ")}` : "");

function memory({ probes }: Findings, slack: number): Verdict {
  // The first quarter is left out: code is still being compiled, and bounded caches are filling.
  const quarter = Math.floor(probes.length / 4);
  const levels = (["residentMb", "liveMb", "handles"] as const).map((key) => {
    const [early, late] = [probes.slice(quarter, 2 * quarter), probes.slice(-quarter)].map((some) =>
      percentile(
        some.map((probe) => probe[key]),
        0.5,
      ),
    ) as [number, number];
    return {
      isFlat: late - early <= slack * growthMax[key],
      words: `${key} ${early.toFixed(1)} to ${late.toFixed(1)}`,
    };
  });
  return {
    check: "flat memory",
    passed: levels.every(({ isFlat }) => isFlat),
    evidence: `from the second quarter to the last, ${levels.map(({ words }) => words).join(", ")}`,
  };
}

function deadlines({ misters, cellar, unended }: Findings, slack: number): Verdict {
  const lateness = ({ lateMs }: Runs) =>
    `${lateMs.length} runs, late by p99 ${percentile(lateMs, 0.99).toFixed(0)} ms and at worst ${worst(lateMs).toFixed(0)} ms`;
  return {
    check: "no missed deadline",
    passed:
      [misters, cellar].every(({ lateMs }) => lateMs.length > 0 && worst(lateMs) <= slack * lateMaxMs) &&
      worst(misters.heldUpMs) <= slack * heldUpMaxMs &&
      unended.length === 0,
    evidence:
      `over MQTT ${lateness(misters)}; ${misters.heldUpMs.length} more met an outage, and ended at most ` +
      `${worst(misters.heldUpMs).toFixed(0)} ms after it; on the board ${lateness(cellar)}; ${unended.length} never ended${firstFew(unended)}`,
  };
}

function rules(
  { vessel: { starts, strayedMax }, beacon: { switches, crossings } }: Findings,
  slack: number,
): Verdict {
  return {
    check: "rules held",
    passed: starts > 0 && strayedMax <= slack * strayMax && switches >= crossings / 2 / slack,
    evidence:
      `the controller started its heater ${starts} times, and let the tank stray ${strayedMax.toFixed(2)} °C at most; ` +
      `the rule followed ${switches} of ${crossings} crossings`,
  };
}

function overload({ load: { shed, busyMs, wrong, turns } }: Findings, slack: number): Verdict {
  return {
    check: "overload shed",
    passed: shed.length > 0 && !shed.includes(0) && worst(busyMs) <= slack * busyMaxMs && wrong.length === 0,
    evidence:
      `${turns} turns answered; ${busyMs.length} told "busy" in ${shed.length} bursts, within ${worst(busyMs).toFixed(0)} ms; ` +
      `${wrong.length} got anything else${firstFew(wrong)}`,
  };
}

function recovery({ outages, readings, load }: Findings): Verdict {
  const counts = Object.entries(outages).map(
    ([part, { kills, comebacks }]) => `${part} ${comebacks} of ${kills}`,
  );
  return {
    check: "every part came back",
    passed:
      readings > 0 &&
      Object.values(outages).every(({ kills, comebacks }) => kills > 0 && comebacks === kills),
    evidence: `${counts.join(", ")}; ${readings} readings stored, ${load.modelTurns} turns by the model`,
  };
}

function rejections({ faults }: Findings): Verdict {
  return {
    check: "no unhandled rejection",
    passed: faults.length === 0,
    evidence: `${faults.length} rejections, warnings from Node or internal faults${firstFew(faults)}`,
  };
}

/** `slack` multiplies every limit. */
export function judge(findings: Findings, slack: number): Verdict[] {
  return [memory, rejections, deadlines, rules, overload, recovery].map((check) => check(findings, slack));
}
