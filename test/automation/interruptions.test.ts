/** Where a person, a pause, the stop or an outage meets a watering program, a profile, a controller or a reminder. */
import { expect, test, vi } from "vitest";
import { Workflow } from "../../src/automation/runs/workflow.js";
import { day, hour, minute, startFarm } from "./site.js";

const zones = ["orchard", "berries"];
const beds = { name: "Morning watering", at: "10:00", do: { zones, for: "20m" } };
const evening = { at: "19:00", do: { device: "berries", set: "open", for: "5m" } };
const startBeds = (automations = {}) =>
  startFarm({
    together: { one_at_a_time: zones, follows: { bore_pump: zones } },
    automations: { beds, ...automations },
  });
const rainDelay = ({ automations, owner }, op: string) =>
  automations.manage({ op, ids: automations.watering().ids, isRainDelay: true }, owner);
const alertTexts = (farm) => farm.logged("alert").map(({ text }) => text);
const spoken = { timeout: 60_000 };

test.each(["resume watering", "undo that"])(
  '"%s" after a rain delay leaves a zone paused',
  spoken,
  async (text) => {
    const farm = await startBeds();
    await farm.manage("pause", "beds", { devices: ["berries"] });
    await farm.tell("pause watering for three days");
    await farm.tell(text);
    await farm.clock.advance(2 * hour);
    expect(zones.map(farm.starts)).toEqual([1, 0]);
    await farm.tell("resume watering");
    await farm.clock.advance(day);
    expect(zones.map(farm.starts)).toEqual([2, 1]);
  },
);

test.each([
  ["by a program", (farm) => rainDelay(farm, "resume")],
  ["by voice", (farm) => farm.tell("resume watering")],
])("lifting a rain delay %s leaves a program that was paused with no end", spoken, async (_name, lift) => {
  const farm = await startBeds({ evening });
  await farm.manage("pause", "beds");
  rainDelay(farm, "pause");
  await farm.restart();
  await lift(farm);
  expect([farm.view("beds").paused, farm.view("evening").paused]).toEqual([true, false]);
});

test("a shared pump that a person switched off stays off for the next zone", async () => {
  const farm = await startBeds();
  await farm.clock.advance(hour + minute);
  await farm.set("bore_pump", { on: false });
  await farm.clock.advance(hour);
  expect([farm.starts("bore_pump"), farm.logged("alert").length]).toEqual([1, 2]);
  await farm.clock.advance(day);
  expect(farm.starts("bore_pump")).toBe(3);
});

test("a run under way is not said to start again, and skipping today ends it", async () => {
  const farm = await startBeds();
  await farm.clock.advance(hour + minute);
  expect((await farm.manage("run", "beds")).run.status).toBe("skipped");
  await farm.manage("skip", "beds", { days: [farm.automations.engine.today()] });
  await farm.clock.advance(hour);
  expect(zones.map(farm.starts)).toEqual([1, 0]);
});

test("an outage over a run that was to be skipped uses up the skip", async () => {
  const farm = await startBeds();
  await farm.manage("skip", "beds");
  await farm.cutPower(3 * hour);
  await farm.clock.advance(day);
  expect([farm.starts("orchard"), farm.logged("alert").map(({ key }) => key)]).toEqual([1, ["restart"]]);
});

test("a program that is lengthened too late to finish in time starts at once", async () => {
  const farm = await startBeds({ beds: { finish_by: "10:00", do: beds.do } });
  await farm.clock.advance(10 * minute);
  await farm.manage("adjust", "beds", { percent: 200 });
  expect([farm.starts("orchard"), alertTexts(farm)]).toEqual([1, []]);
});

test("a run that a reload ends is not blamed on a restart", async () => {
  const farm = await startBeds();
  await farm.clock.advance(hour + minute);
  await farm.reload({ automations: { beds: { ...beds, at: "11:00" } } });
  expect(alertTexts(farm)).toEqual([expect.stringMatching(/^A change of the setup cut/)]);
});

test("an unexpected error in a run raises an alert", async () => {
  const farm = await startBeds();
  const walk = vi.spyOn(Workflow.prototype, "walk").mockRejectedValueOnce(new Error("Out of memory."));
  await farm.manage("run", "beds");
  walk.mockRestore();
  expect(alertTexts(farm)).toEqual(['"Morning watering" did not finish. Out of memory.']);
});

async function startMash() {
  const thermostat = { sensor: "dairy_temp", heat: "churn" };
  const steps = [
    { device: "vat", set: 66, hold: "1h" },
    { device: "vat", set: "off" },
  ];
  const farm = await startFarm({
    links: { held: { type: "thermostat" } },
    devices: { vat: { kind: "climate", link: "held", max: 80, thermostat } },
    automations: { mash: { do: steps } },
  });
  await farm.manage("run", "mash");
  return farm;
}

test("a new target says that it pauses a profile, and undoing it resumes the profile", spoken, async () => {
  const farm = await startMash();
  expect((await farm.tell("set the vat to 70")).reply).toContain('That pauses "mash" until you resume it.');
  await farm.tell("undo that");
  expect(farm.runtime.parts.registry.state("vat").target_temperature).toBe(66);
  await farm.clock.advance(2 * hour);
  expect(farm.state("churn").on).toBe(false);
});

test("a profile's clock does not run under the emergency stop", async () => {
  const farm = await startMash();
  await farm.runtime.emergencyStop();
  await expect(farm.manage("resume", "mash")).rejects.toThrow("emergency stop");
  expect((await farm.manage("run", "mash")).run.status).toBe("skipped");
  expect(farm.view("mash").progress.paused).toBeTruthy();
});

test('a bare "back to automatic" resumes a profile', spoken, async () => {
  const farm = await startMash();
  await farm.set("vat", { target_temperature: 50 });
  expect((await farm.tell("back to automatic")).reply).not.toContain("Nothing");
  expect(farm.runtime.parts.registry.state("vat").target_temperature).toBe(66);
});

test("a paused profile still skips its step after a reload", async () => {
  const farm = await startMash();
  await farm.manage("pause", "mash");
  await farm.manage("next", "mash");
  await farm.reload();
  await farm.manage("resume", "mash");
  await farm.clock.advance(minute);
  expect(farm.runtime.parts.registry.state("vat").on).toBe(false);
});

test("the emergency stop ends a single ramp", async () => {
  const farm = await startFarm();
  await farm.create({ now: true, do: { device: "pop_hole", set: "open", over: "20m" } });
  await farm.runtime.emergencyStop();
  expect(farm.sources()).toEqual([]);
});

async function startFrost(safety: object) {
  const farm = await startFarm({
    devices: { heater: { kind: "switch", link: "bench", safety } },
    automations: { frost: { keep: { sensor: "coop_temp", above: 5, raise: "heater" } } },
  });
  await farm.change("coop_temp", 4);
  return farm;
}

test("a controller that stays short of its daily allowance is one alert", async () => {
  const farm = await startFrost({ max_per_day: "20m" });
  await farm.clock.advance(day + hour);
  expect(farm.starts("heater")).toBeGreaterThan(1);
  expect(alertTexts(farm)).toHaveLength(1);
});

test("an allowance that frees as it is used gives one run", async () => {
  const farm = await startFrost({ max_per_day: "20m" });
  await farm.clock.advance(day + hour);
  expect(farm.starts("heater")).toBe(2);
});

test("the alert that a suspended controller waits goes with the controller", async () => {
  const farm = await startFrost({ max_on: "10m" });
  await farm.clock.advance(hour);
  await farm.reload({ automations: {} });
  expect(farm.runtime.parts.alerts.active()).toEqual([]);
});

test("a controller has no next run to skip", async () => {
  const farm = await startFrost({});
  expect((await farm.manage("skip", "frost")).changed).toEqual([]);
});

const reminder = { after: "10m", do: { notify: "Add the hops." } };

test("a reminder that is cancelled and put back keeps its time", async () => {
  const farm = await startFarm();
  const [id] = await farm.create(reminder);
  await farm.clock.advance(6 * minute);
  await farm.manage("remove", id);
  await farm.manage("restore", id);
  await farm.clock.advance(4 * minute);
  expect(alertTexts(farm)).toEqual(["Add the hops."]);
});

test("a reminder that falls in a pause is not lost in silence", async () => {
  const farm = await startFarm();
  const [id] = await farm.create(reminder);
  await farm.manage("pause", id, { forMs: hour });
  await farm.clock.advance(2 * hour);
  expect(alertTexts(farm)).toEqual([expect.stringMatching(/Add the hops.*was paused/)]);
});
