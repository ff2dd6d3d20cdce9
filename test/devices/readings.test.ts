import { describe, expect, test } from "vitest";
import { hourMs, minuteMs } from "../../src/core/duration.js";
import { SimulatedClock } from "../../src/core/simulated-clock.js";
import { DeviceRegistry } from "../../src/devices/registry.js";
import { buildDevice } from "../../src/devices/spec.js";
import { convert } from "../../src/devices/units.js";

function watch(spec, presence = "alive") {
  const clock = new SimulatedClock();
  const registry = new DeviceRegistry(clock);
  const define = (given) => registry.put(buildDevice("it", "bench", given, "configured"));
  define(spec);
  registry.setPresence("it", presence);
  const told = [];
  registry.on("doubt", (_device, field, doubt) =>
    told.push(`${clock.monotonicMs() / minuteMs} ${field} ${doubt ?? "good"}`),
  );
  const say = (values, source = "live", options = {}) => registry.report("it", values, source, options);
  return { clock, registry, told, say, define };
}

test("a measurement goes stale though its board is online, and that is told at the moment", async () => {
  const { clock, registry, told, say } = watch({ kind: "sensor" });
  say({ value: 20 });
  await clock.advance(10 * minuteMs);
  say({ value: 20 });
  await clock.advance(hourMs);
  expect([registry.value("it", "value"), registry.reading("it", "value").value]).toEqual([undefined, 20]);
  say({ value: 21 });
  say({ value: null });
  expect(told).toEqual(["0 value good", "25 value stale", "70 value good", "70 value missing"]);
});

test("a slow poll is allowed for, and stale_after outranks it", async () => {
  const [slow, strict] = [watch({ kind: "sensor" }), watch({ kind: "sensor", stale_after: minuteMs })];
  for (const { say, clock } of [slow, strict]) {
    say({ value: 1 }, "live", { nextWithinMs: hourMs });
    await clock.advance(3 * hourMs);
  }
  expect([slow.told[1], strict.told[1]]).toEqual(["120 value stale", "1 value stale"]);
});

test("a state lasts while its device is alive, and after an outage has to be heard again", async () => {
  const { clock, registry, told, say } = watch({ kind: "lock" });
  say({ locked: true }, "retained");
  await clock.advance(100 * hourMs);
  registry.setPresence("it", "unavailable");
  registry.setPresence("it", "alive");
  say({ locked: true }, "retained");
  expect(registry.doubtUnlessLeftAlone("it", "locked")).toBe("stale");
  say({ locked: false }, "retained");
  expect(registry.doubt("it", "locked")).toBe("stale");
  say({ locked: true });
  expect(told).toEqual(["0 locked good", "6000 locked unavailable", "6000 locked good"]);
});

test("a kept measurement counts from when the device said it, and not at all without a date", async () => {
  const { clock, registry, told, say } = watch({ kind: "sensor" });
  say({ value: 80 }, "retained");
  expect(registry.doubt("it", "value")).toBe("stale");
  say({ value: 80 }, "retained", { ageMs: 10 * minuteMs });
  await clock.advance(hourMs);
  expect(told).toEqual(["0 value good", "5 value stale"]);
});

test("with no sign of life, a lamp is told to be as it was left, and a lock or a float is not", async () => {
  const doubts = [];
  for (const [kind, field] of [
    ["light", "on"],
    ["lock", "locked"],
    ["binary_sensor", "on"],
  ]) {
    const { clock, registry, say } = watch({ kind }, "assumed");
    say({ [field]: true });
    await clock.advance(hourMs);
    doubts.push([registry.doubt("it", field), registry.doubtUnlessLeftAlone("it", field)]);
  }
  expect(doubts).toEqual([
    ["stale", undefined],
    ["stale", "stale"],
    ["stale", "stale"],
  ]);
});

test("each press is news, and a kept one is none", () => {
  const { registry, say } = watch({ kind: "event" }, "assumed");
  const news = [];
  registry.on("report", ({ changed }) => news.push(changed.length));
  say({ value: "double" }, "retained");
  say({ value: "single" });
  say({ value: "single" });
  expect(news).toEqual([0, 1, 1]);
});

test("a number does not outlive a change of its unit", () => {
  const { registry, say, define } = watch({ kind: "sensor", unit: "°F" });
  say({ value: 70 });
  define({ kind: "sensor", unit: "°C" });
  expect(registry.doubt("it", "value")).toBe("missing");
});

describe("what is possible", () => {
  test.each([
    [{ unit: "°C" }, -127, false],
    [{ unit: "F" }, -196.6, false],
    [{ unit: "°F" }, -112, true],
    [{ class: "temperature" }, 655.35, false],
    [{ unit: "°C", max: 1_300 }, 1_200, true],
    [{ unit: "°C", max: 40 }, -127, false],
    [{ unit: "°C", max: -150 }, -196, true],
    [{ class: "humidity", unit: "%" }, 255, false],
    [{ class: "moisture" }, 700, true],
    [{ unit: "pH" }, 15, false],
    [{ class: "atmospheric_pressure", unit: "inHg" }, 29.9, true],
    [{ class: "power", unit: "W" }, -3_000, true],
  ])("%j at %d: %s", (spec, value, isPossible) => {
    const { registry, say } = watch({ kind: "sensor", ...spec });
    say({ value });
    expect(registry.doubt("it", "value")).toBe(isPossible ? undefined : "impossible");
  });

  test("holds for a radiator's own probe", () => {
    const { registry, say } = watch({ kind: "climate" });
    say({ current_temperature: -327.68 });
    expect(registry.doubt("it", "current_temperature")).toBe("impossible");
  });
});

test("units convert within a quantity only", () => {
  expect(convert(99, "°C", "°F")).toBe(210.2);
  expect(convert(212, "ºF", "℃")).toBe(100);
  expect(convert(1, "C", "°F", { difference: true })).toBe(1.8);
  expect(convert(1.5, "kW", "W")).toBe(1_500);
  expect(convert(5, undefined, "°F")).toBe(5);
  expect(convert(5, "%", "°C")).toBeUndefined();
});
