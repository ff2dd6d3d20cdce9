import { expect, test } from "vitest";
import { day, hour, minute, startFarm } from "./site.js";

const vat = {
  kind: "climate",
  link: "held",
  min: 0,
  max: 80,
  thermostat: { sensor: "dairy_temp", heat: "churn" },
};
const ale = [
  { name: "Primary", device: "vat", set: 18, hold: "5d" },
  { name: "Rise", device: "vat", set: 21, rate: "1 per day", hold: "1d" },
  { name: "Crash", device: "vat", set: 2, over: "2d" },
];

async function startProfile(steps = ale) {
  const config = {
    links: { held: { type: "thermostat" } },
    devices: { vat },
    automations: { ale: { do: steps } },
  };
  const farm = await startFarm(config);
  await farm.change("dairy_temp", 30);
  await farm.manage("run", "ale");
  return Object.assign(farm, {
    dial: () => farm.runtime.parts.registry.state("vat"),
    target: () => farm.dial().target_temperature,
    progress: () => farm.view("ale").progress,
    cut: (outageMs: number) => farm.cutPower(outageMs, { dairy_temp: { value: 30 } }),
  });
}

test("a fade is linear from the present setting, and goes when it is done", async () => {
  const farm = await startFarm();
  await farm.set("hen_lamp", { brightness: 90 });
  await farm.create({ now: true, do: { device: "hen_lamp", set: { brightness: 10 }, over: "20m" } });
  const seen = [];
  for (let quarter = 0; quarter < 4; quarter++) {
    await farm.clock.advance(5 * minute);
    seen.push(farm.state("hen_lamp").brightness);
  }
  expect([seen, farm.sources()]).toEqual([[70, 50, 30, 10], []]);
});

test("a person's setting ends a ramp", async () => {
  const farm = await startFarm();
  await farm.create({ now: true, do: { device: "pop_hole", set: "open", rate: "1%/min" } });
  await farm.clock.advance(30 * minute);
  expect(farm.state("pop_hole").position).toBe(30);
  await farm.set("pop_hole", { position: 5 });
  await farm.clock.advance(2 * hour);
  expect([farm.state("pop_hole").position, farm.sources()]).toEqual([5, []]);
});

test("a profile tells its place, and keeps it through power cuts", async () => {
  const farm = await startProfile();
  await farm.clock.advance(2 * day);
  expect(farm.progress()).toMatchObject({
    step: 1,
    steps: 3,
    name: "Primary",
    phase: "holding",
    stepLeftMs: 3 * day,
    leftMs: 9 * day,
  });
  expect(
    farm
      .progress()
      .curve.points.map(({ atMs, value }) => `${atMs / day}:${value}`)
      .join(" "),
  ).toBe("0:18 5:18 5:18 8:21 9:21 9:21 11:2");
  await farm.cut(day);
  await farm.clock.advance(3.5 * day);
  expect([farm.target(), farm.progress().phase]).toEqual([19.5, "ramping"]);
  await farm.cut(minute);
  await farm.clock.advance(3.5 * day);
  expect(farm.target()).toBeCloseTo(11.5, 0);
  await farm.clock.advance(2 * day);
  expect([farm.dial(), farm.view("ale").running]).toMatchObject([{ on: true, target_temperature: 2 }, false]);
  expect(farm.runtime.parts.alerts.active()).toEqual([]);
});

test("an outage longer than a step skips none of those after it", async () => {
  const farm = await startProfile();
  await farm.cut(30 * day);
  expect([farm.target(), farm.progress().name]).toEqual([18, "Rise"]);
});

test.each([
  ["pausing it", (farm) => farm.manage("pause", "ale"), true],
  ["switching its device off", (farm) => farm.set("vat", { on: false }), false],
  [
    "the emergency stop",
    (farm) => farm.runtime.emergencyStop().then(() => farm.runtime.releaseStop()),
    false,
  ],
])("%s holds it where it is, through a restart", async (_name, interrupt, on) => {
  const farm = await startProfile();
  await farm.clock.advance(6 * day);
  await interrupt(farm);
  await farm.clock.advance(day);
  await farm.cut(10 * day);
  expect([farm.dial(), farm.progress()]).toMatchObject([
    { on, target_temperature: 19 },
    { paused: true, stepLeftMs: 3 * day },
  ]);
  await farm.manage("resume", "ale");
  await farm.clock.advance(day);
  expect(farm.dial()).toMatchObject({ on: true, target_temperature: 20 });
});

test("it can be skipped forward and aborted", async () => {
  const farm = await startProfile();
  await farm.manage("next", "ale");
  await farm.clock.advance(day);
  expect([farm.target(), farm.progress().step]).toEqual([19, 2]);
  await farm.manage("stop", "ale");
  await farm.clock.advance(10 * day);
  expect([farm.target(), farm.view("ale").running]).toEqual([19, false]);
});

test("a hold starts once the reading is there, and fails if it never is", async () => {
  const rest = (set: number) => ({ device: "vat", set, reach: true, timeout: "2h", hold: "10m" });
  const farm = await startProfile([rest(52), rest(66), { device: "vat", set: "off" }]);
  await farm.clock.advance(hour);
  expect(farm.progress().phase).toBe("reaching");
  await farm.change("dairy_temp", 51.6);
  await farm.clock.advance(9 * minute);
  expect(farm.target()).toBe(52);
  await farm.clock.advance(2 * minute);
  expect(farm.target()).toBe(66);
  await farm.clock.advance(2 * hour);
  expect([farm.dial().on, farm.automations.runsOf("ale", 1)[0].status]).toEqual([false, "partial"]);
});

test("a ramp does not undo a person's hold on the heater", async () => {
  const farm = await startProfile([
    { device: "vat", set: 40 },
    { device: "vat", set: 60, over: "2h" },
  ]);
  await farm.set("churn", { on: false });
  await farm.clock.advance(hour);
  expect(farm.state("churn").on).toBe(false);
});

test("pausing a plain staircase of waits holds it too", async () => {
  const farm = await startProfile([{ device: "vat", set: 18 }, { wait: "1d" }, { device: "vat", set: 21 }]);
  await farm.manage("pause", "ale");
  await farm.clock.advance(3 * day);
  expect(farm.target()).toBe(18);
  await farm.manage("resume", "ale");
  await farm.clock.advance(day);
  expect(farm.target()).toBe(21);
});

test.each([
  [{ device: "churn", set: "on", over: "1h" }, "only a number can ramp"],
  [{ device: "hen_lamp", set: 20, over: "1h", rate: "1/h" }, "not both"],
  [{ device: "hen_lamp", set: 20, over: "1h", for: "2h" }, "use hold"],
  [{ device: "hen_lamp", set: 120, over: "1h" }, "100"],
  [{ device: "hen_lamp", set: 20, rate: "fast" }, "such as 0.5/h"],
  [{ device: "churn", set: 20 }, "no level"],
])("%j is refused", async (step, message) => {
  await expect(startFarm({ automations: { bad: { do: step } } })).rejects.toThrow(message);
});

test("a reload and an edit keep its place, also when they change the step that it is in", async () => {
  const farm = await startProfile();
  await farm.clock.advance(2 * day);
  const sent = farm.logged("action").length;
  await farm.reload();
  expect(farm.logged("action")).toHaveLength(sent);
  await farm.reload({ automations: { ale: { do: [{ ...ale[0], hold: "3d" }, ...ale.slice(1)] } } });
  expect(farm.progress()).toMatchObject({ step: 1, stepLeftMs: day });
  await farm.manage("edit", "ale", { change: { do: [{ ...ale[0], set: 17 }, ...ale.slice(1)] } });
  expect([farm.target(), farm.progress().stepLeftMs]).toEqual([17, 3 * day]);
  await farm.manage("edit", "ale", { change: { do: ale.slice(1) } });
  expect(farm.view("ale").running).toBe(false);
});

test("what a profile started for its length stops for a pause or a power cut, and starts again", async () => {
  const stir = (set: string) => ({ device: "coop_fan", set });
  const farm = await startProfile([
    stir("on"),
    { device: "vat", set: 40, hold: "1h" },
    stir("off"),
    { device: "vat", set: "off" },
  ]);
  const seen = [];
  for (const step of [
    () => farm.manage("pause", "ale"),
    () => farm.manage("resume", "ale"),
    () => farm.cut(minute),
    () => farm.restart(),
    () => farm.clock.advance(hour),
  ]) {
    await step();
    await farm.clock.advance(5_000);
    seen.push(`${farm.state("coop_fan").on} ${farm.dial().on}`);
  }
  expect(seen).toEqual(["false true", "true true", "true true", "true true", "false false"]);
});

test("a second ramp takes the place of the first, and a window may fade in and out", async () => {
  const fade = (set: number, over: string) => ({ device: "hen_lamp", set, over });
  const farm = await startFarm({
    automations: { day: { between: ["12:00", "14:00"], do: fade(80, "20m"), else: fade(0, "20m") } },
  });
  await farm.create({ now: true, do: fade(100, "100m") });
  await farm.clock.advance(50 * minute);
  await farm.create({ now: true, do: fade(0, "10m") });
  const seen = [];
  for (const minutes of [5, 30, 105, 60, 60, 20]) {
    await farm.clock.advance(minutes * minute);
    seen.push(farm.state("hen_lamp").on && farm.state("hen_lamp").brightness);
  }
  expect(seen).toEqual([25, false, 40, 80, 40, false]);
});

test("switching its device off between two steps pauses it too", async () => {
  const farm = await startProfile([
    { device: "vat", set: 18 },
    { wait: "2d" },
    { device: "vat", set: 21, over: "1d" },
  ]);
  await farm.set("vat", { on: false });
  await farm.clock.advance(4 * day);
  expect([farm.dial().on, farm.progress().paused]).toEqual([false, true]);
});

test("skipping a ramp to closed still closes", async () => {
  const farm = await startProfile([
    { device: "pop_hole", set: 100, hold: "1m" },
    { device: "pop_hole", set: 0, over: "1h" },
  ]);
  await farm.clock.advance(10 * minute);
  await farm.manage("next", "ale");
  expect(farm.state("pop_hole").position).toBe(0);
});
