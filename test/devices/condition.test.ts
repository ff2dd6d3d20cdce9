import { expect, test } from "vitest";
import { compare, evaluate, parseCondition } from "../../src/devices/condition.js";

const world = { tank: 12, "heater.on": false, valve: 100, mode: "Eco", leak: true, cold: -4 };
const truthOf = (source) =>
  evaluate(parseCondition(source).expression, (comparison) => compare(comparison, world[comparison.subject]));

test.each([
  ["tank > 10", true],
  ["tank>12", false],
  ["tank >= 12%", true],
  ["tank is below 10", false],
  ["cold < -3.5", true],
  ["valve is open and heater.on is off", true],
  ["valve is not open", false],
  ["valve is !closed", true],
  ["not leak || tank = 12", true],
  ["leak and (tank < 5 or mode == 'eco')", true],
  ["tank < 5 and leak or valve is open", true],
  ["gone > 1", undefined],
  ["not gone > 1", undefined],
  ["gone > 1 or leak", true],
  ["gone > 1 and not leak", false],
  ["mode > 3", undefined],
  ["mode != 3", undefined],
])("%s is %s", (source, truth) => {
  expect(truthOf(source)).toBe(truth);
});

test.each([
  ["tank >", "expected a number or a word but found the end"],
  ["tank > full", 'expected a number but found "full"'],
  ["(tank > 1", 'expected ")"'],
  ["tank level > 1", 'but found "level"'],
  ["tank > 1,5", 'found "1,5"'],
  ["depth < 2m", 'expected a number with no unit but found "2m"'],
  ["load < 500W", "a number with no unit"],
  ["", "expected a device id"],
  ["(".repeat(501), "at most 500 characters"],
])("%j is refused with the cause", (source, message) => {
  expect(() => parseCondition(source)).toThrow(message);
});
