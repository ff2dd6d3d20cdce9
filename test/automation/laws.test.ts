import { expect, test } from "vitest";
import { deadbandLaw, pidLaw, proportionalLaw, pulsed } from "../../src/automation/control/laws.js";
import { Pulses } from "../../src/automation/control/pulses.js";
import { buildOf, families, trial, Vessel } from "./vessels.js";

const count = Number(process.env.BRIDLE_VESSELS ?? 6);
const relay = { isRelay: true, restMs: 0 };

function selfTuning(outputs = { raise: relay }, tunings = {}) {
  return pulsed(pidLaw({ deadband: 0.5, tolerance: 0.5, outputs, tunings }), outputs);
}

test.each(families)("tunes itself on a first approach: %s", { timeout: count * 20_000 }, (family) => {
  const rows = Array.from({ length: count }, (_, index) => {
    const build = buildOf(family, 9_000 + index);
    const plain = trial(deadbandLaw(0.5, { raise: relay }), new Vessel(build), build.target, 60_000);
    const seconds = plain.arrival * 2 + (family === "fermenter" ? 15_000 : 4_000);
    const { overshoot, swing, arrival, starts } = trial(
      selfTuning(),
      new Vessel(build),
      build.target,
      seconds,
    );
    expect(starts.every((atMs, at) => at === 0 || atMs - starts[at - 1] >= 30_000)).toBe(true);
    return { overshoot, swing, time: arrival / plain.arrival, deadband: plain.overshoot };
  });
  const limits = { overshoot: 0.7, swing: 0.25, time: 2, deadband: 0.7 };
  const misses = {};
  for (const [key, limit] of Object.entries(limits)) {
    const sorted = rows.map((row) => row[key]).sort((a, b) => a - b);
    misses[key] = sorted.filter((value) => value > limit).length;
    if (process.env.BRIDLE_VESSELS)
      console.log(
        family,
        key,
        sorted[count >> 1].toFixed(2),
        sorted.at(-1).toFixed(2),
        `${misses[key]} over`,
      );
  }
  expect(misses.swing).toBeLessThanOrEqual(count * 0.03);
  expect(misses.overshoot).toBeLessThanOrEqual(count * 0.03);
  // From near the target, the deadband is quick only because it overshoots. docs/controllers.md has the figures.
  expect(Math.max(...rows.map(({ time }) => time))).toBeLessThan(family === "kettle" ? 2 : 3);
});

const kettle = {
  capacity: 25 * 4_186,
  watts: 3_000,
  loss: 8,
  heaterLag: 45,
  probeLag: 20,
  deadTime: 10,
  room: 18,
  start: 18,
  target: 66,
  period: 2,
};

test.each([0.5, 1, 2])("gains that were kept still serve a batch %d times the size", (size) => {
  const gains = {};
  trial(selfTuning(undefined, gains), new Vessel(kettle), 66, 4_000);
  expect(gains.raise.gains.p).toBeGreaterThan(0);
  const vessel = new Vessel({ ...kettle, capacity: kettle.capacity * size });
  const law = selfTuning(undefined, gains);
  for (const [index, target] of [52, 66, 72].entries()) {
    const { overshoot, swing } = trial(law, vessel, target, 6_000, index * 6_000);
    expect(overshoot).toBeLessThan(0.7);
    expect(swing).toBeLessThan(0.25);
  }
});

test("an hour in which its output gave nothing winds nothing up", () => {
  const law = selfTuning(undefined, { raise: { gains: { p: 0.45, i: 320_000, d: 42_000 }, load: 0 } });
  for (let nowMs = 0; nowMs < 3_600_000; nowMs += 5_000)
    law.step({ nowMs, reading: 60, low: 66, high: 66, applied: { raise: 0 } });
  expect(trial(law, new Vessel({ ...kettle, start: 60 }), 66, 3_000, 3_600).overshoot).toBeLessThan(0.4);
});

test("cools with a compressor that must rest, and drives a valve directly", () => {
  const fridge = { ...kettle, watts: 90, loss: 2, heaterLag: 400, probeLag: 90, room: 22, start: 22 };
  const outputs = { lower: { isRelay: true, restMs: 300_000 } };
  const cooled = trial(selfTuning(outputs), new Vessel(fridge), 12, 50_000, 0, -1);
  expect(cooled.overshoot).toBeLessThan(0.7);
  expect(cooled.swing).toBeLessThan(0.25);
  const direct = trial(selfTuning({ raise: { isRelay: false, restMs: 0 } }), new Vessel(kettle), 66, 6_000);
  expect(direct.overshoot).toBeLessThan(0.7);
  expect(direct.swing).toBeLessThan(0.15);
});

test.each([0.01, 0.3, 0.9])("pulses give a share of %d within a rest and a longest run", (share) => {
  const pulses = new Pulses({ restMs: 20_000, maxOnMs: 600_000 });
  const spans = { true: [], false: [] };
  for (let nowMs = 0, turns = 0; turns < 40; turns++) {
    const { isOn, forMs } = pulses.step(nowMs, share, 30_000);
    spans[isOn].push(forMs);
    nowMs += Math.ceil(forMs);
  }
  expect(Math.min(...spans.false)).toBeGreaterThanOrEqual(19_999);
  expect(spans.true[5] / (spans.true[5] + spans.false[5])).toBeCloseTo(share);
});

test.each([
  [
    "a target",
    { low: 20, high: 20 },
    { raise: 1, lower: 1 },
    [19.6, 19.5, 19.9, 20, 20.5, 20.1, 20],
    "-rr-ll-",
  ],
  ["a mark", { low: 5 }, { raise: 1 }, [5, 4.9, 5.4, 5.5, 9], "-rr--"],
  ["a band with one output", { low: 30, high: 60 }, { raise: 1 }, [31, 29, 59, 60, 70], "-rr--"],
  ["a band with two", { low: 30, high: 60 }, { raise: 1, lower: 1 }, [29, 30.5, 61, 59.6, 59.5], "r-ll-"],
])("the deadband about %s", (_name, marks, outputs, readings, expected) => {
  const law = deadbandLaw(0.5, outputs);
  expect(readings.map((reading) => law.step({ ...marks, reading }).side?.[0] ?? "-").join("")).toBe(expected);
});

test("a proportional output runs from rest to full, either way round", () => {
  const levels = (across) =>
    [15, 22.5, 35].map((reading) => proportionalLaw(across, "lower").step({ reading }).level);
  expect(levels([20, 30])).toEqual([0, 0.25, 1]);
  expect(levels([30, 20])).toEqual([1, 0.75, 0]);
});
