import { expect, test } from "vitest";
import { viewOf } from "../../src/automation/views.js";
import { SimulatedClock } from "../../src/index.js";
import { startRuntime } from "../support/runtime.js";
import { day, hour, minute, second, startFarm, startMs } from "./site.js";

const pulse = { device: "churn", set: "on", for: "10s" };
const fan = { do: { device: "coop_fan", set: "on" }, else: { device: "coop_fan", set: "off" } };
const withRule = (rule: object, options = {}) =>
  startFarm({ automations: { rule: { do: pulse, ...rule } } }, options);

test("when is an edge, and hysteresis keeps a wavering reading from firing it again", async () => {
  const farm = await withRule({ when: "trough < 30", hysteresis: 3 });
  const counts = [];
  for (const level of [31, 29, 28, 32, 29, 34, 29]) {
    await farm.change("trough", level);
    counts.push(farm.starts("churn"));
  }
  expect(counts).toEqual([0, 1, 1, 1, 1, 1, 2]);
});

test("what is already so at the start, or still so after a power cut, is no edge", async () => {
  const farm = await withRule({ when: "trough < 70" });
  await farm.change("trough", 59);
  expect(farm.starts("churn")).toBe(0);
  await farm.change("trough", 80);
  await farm.change("trough", 60);
  await farm.cutPower(minute);
  await farm.change("trough", 59);
  expect(farm.starts("churn")).toBe(1);
});

test("what changed during an outage is an edge", async () => {
  const farm = await withRule({ when: "flood" });
  await farm.clock.advance(minute);
  await farm.cutPower(hour, { flood: { on: true } });
  expect(farm.starts("churn")).toBe(1);
});

test("a retained value fires nothing, and the next live one does", async () => {
  const farm = await startFarm({
    automations: { edge: { when: "trough < 30", do: pulse }, change: { changes: "trough", do: pulse } },
  });
  farm.runtime.parts.registry.report("trough", { value: 10 }, "retained");
  await farm.clock.advance(minute);
  expect(farm.starts("churn")).toBe(0);
  await farm.change("trough", 9);
  expect(farm.starts("churn")).toBe(2);
});

test("an edge that comes during a pause fires at the first reading after it", async () => {
  const farm = await withRule({ when: "trough < 30" });
  farm.automations.engine.pause(farm.automations.get("rule"), hour);
  await farm.change("trough", 20);
  await farm.clock.advance(2 * hour);
  expect(farm.starts("churn")).toBe(0);
  await farm.change("trough", 19);
  expect(farm.starts("churn")).toBe(1);
});

test("for starts again when the condition breaks", async () => {
  const farm = await withRule({ when: "dairy_door is open", for: "2m" });
  for (const open of [true, false, true]) {
    await farm.change("dairy_door", open);
    await farm.clock.advance(100 * second);
  }
  expect(farm.starts("churn")).toBe(0);
  await farm.clock.advance(20 * second);
  expect(farm.starts("churn")).toBe(1);
});

test("while is worked out again after a boot, and ends when its reading goes stale", async () => {
  const probe = { kind: "sensor", link: "bench", stale_after: "5m", sim: { state: { value: 35 } } };
  const farm = await startFarm({
    devices: { probe },
    automations: { cool: { while: "probe > 30", ...fan } },
  });
  expect(farm.state("coop_fan").on).toBe(true);
  await farm.cutPower(minute);
  expect(farm.state("coop_fan").on).toBe(true);
  await farm.clock.advance(6 * minute);
  expect(farm.state("coop_fan").on).toBe(false);
});

test("a restart does not repeat a level's timed run", async () => {
  const farm = await withRule({ while: "trough < 70" });
  await farm.cutPower(minute);
  await farm.restart();
  expect(farm.starts("churn")).toBe(1);
});

test("a shutdown ends what runs while a reading holds", async () => {
  const farm = await startFarm({ automations: { cool: { while: "coop_temp > 10", ...fan } } });
  expect(farm.state("coop_fan").on).toBe(true);
  await farm.runtime.stop();
  expect(farm.state("coop_fan").on).toBe(false);
});

test("a window that runs past midnight opens, survives a power cut and closes", async () => {
  const farm = await startFarm({
    automations: { night: { between: ["22:00", "06:00"], days: "tue", ...fan } },
  });
  const seen = [farm.state("coop_fan").on];
  await farm.clock.advance(14 * hour);
  seen.push(farm.state("coop_fan").on);
  await farm.cutPower(3 * hour);
  seen.push(farm.state("coop_fan").on);
  await farm.clock.advance(22 * hour);
  expect([...seen, farm.state("coop_fan").on]).toEqual([false, true, true, false]);
});

test("an interval within a window counts from its opening", async () => {
  const farm = await withRule({ every: "3h", between: ["10:00", "17:00"] });
  await farm.clock.advance(day);
  expect(farm.logged("automation").map(({ occurrence }) => occurrence.slice(11))).toEqual([
    "10:00",
    "13:00",
    "16:00",
  ]);
});

test("sunset is worked out offline, and a polar day has none", async () => {
  const farm = await withRule({ at: "sunset - 30m" });
  await farm.clock.advance(day);
  expect(farm.logged("automation")[0].occurrence).toMatch(/^2027-05-04T20:0\d$/);
  const location = { timezone: "Europe/Oslo", latitude: 78.2, longitude: 15.6 };
  const north = await startFarm({ location, automations: { rule: { at: "sunset", do: pulse } } });
  expect(viewOf(north.automations.get("rule"), north.automations).next).toMatch(/^2027-08/);
});

test("boot is the board's, not the process's", async () => {
  const farm = await withRule({ boot: true });
  await farm.restart();
  expect(farm.starts("churn")).toBe(1);
  await farm.cutPower();
  expect(farm.starts("churn")).toBe(2);
});

test("on a clock that is not trusted, intervals run and times of day wait with an alert", async () => {
  const clock = Object.assign(new SimulatedClock(startMs), { trusted: false });
  const automations = {
    daily: { at: "10:00", do: pulse },
    brave: { at: "10:00", untrusted_clock: true, do: pulse },
    often: { every: "90m", do: pulse },
  };
  const farm = await startFarm({ automations }, { clock });
  await clock.advance(2 * hour);
  const ran = () => farm.logged("automation").map(({ automation }) => automation);
  expect(ran()).toEqual(["brave", "often"]);
  expect(farm.runtime.parts.alerts.active()).toMatchObject([{ key: "clock" }]);
  clock.trusted = true;
  await clock.advance(day);
  expect([ran().includes("daily"), farm.runtime.parts.alerts.active()]).toEqual([true, []]);
});

test("a clock that was years ahead does not silence a schedule once it is put right", async () => {
  const farm = await withRule({ at: "10:00" });
  await farm.clock.advance(2 * hour);
  farm.clock.stepWall(3_650 * day);
  await farm.clock.advance(minute);
  farm.clock.stepWall(-3_650 * day - 2 * hour);
  await farm.clock.advance(day + 2 * hour);
  expect(farm.logged("automation").map(({ occurrence }) => occurrence)).toEqual([
    "2027-05-04T10:00",
    "2027-05-05T10:00",
  ]);
  expect(farm.logged("missed")).toMatchObject([{ hasMore: true }]);
});

test("rules that set each other off are cut short", async () => {
  const automations = {
    down: { when: "churn is on", do: [{ wait: "1s" }, { device: "churn", set: "off" }] },
    up: { when: "churn is off", do: [{ wait: "1s" }, { device: "churn", set: "on" }] },
  };
  const farm = await startFarm({ automations });
  await farm.change("churn", true);
  await farm.clock.advance(hour);
  expect(farm.starts("churn")).toBe(4);
  expect(farm.logged("alert").at(-1).text).toContain("set each other off");
});

test("each press of a remote is a trigger, and an old press is none", async () => {
  const devices = { remote: { kind: "event" }, dusk: { kind: "binary_sensor" } };
  const automations = {
    any: { changes: "remote", do: { notify: "any" } },
    single: { when: "remote is single and dusk", do: { notify: "single" } },
  };
  const { runtime, sim, clock } = await startRuntime({ devices, automations });
  const told = [];
  runtime.on("event", ({ type, data }) => type === "alert" && told.push(data.text));
  const single = ["remote", { value: "single" }];
  for (const change of [single, ["dusk", { on: true }], single, single, ["remote", { value: "hold" }]]) {
    sim.change(...change);
    await clock.advance(minute);
  }
  expect(told).toEqual(["any", "any", "single", "any", "single", "any"]);
});
