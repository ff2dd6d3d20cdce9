import { expect, test } from "vitest";
import { hour, minute, second, startFarm } from "./site.js";
import { Vessel } from "./vessels.js";

const bench = (kind: string, rest = {}) => ({ kind, link: "bench", ...rest });
const alertKeys = (farm) => farm.runtime.parts.alerts.active().map(({ key }) => key);

function startTun(thermostat = {}, devices = {}) {
  const tun = {
    kind: "climate",
    link: "held",
    max: 200,
    thermostat: { sensor: "dairy_temp", heat: "heater", ...thermostat },
  };
  return startFarm({
    links: { held: { type: "thermostat" } },
    devices: { heater: bench("switch"), ...devices, tun: { ...tun, ...devices.tun } },
    history: false,
  });
}

async function follow(farm, readings: number[], id: string, output: string) {
  const seen = [];
  for (const reading of readings) {
    await farm.change(id, reading);
    seen.push(Object.values(farm.state(output))[0]);
  }
  return seen;
}

test("one made at run time starts at its mark, stops a little past it, and outlasts a power cut", async () => {
  const farm = await startFarm();
  const keep = { sensor: "coop_temp", above: 5, raise: "churn" };
  await farm.create({ keep });
  expect(await follow(farm, [5, 4.9, 5.4, 5.5, 4], "coop_temp", "churn")).toEqual([
    false,
    true,
    true,
    false,
    true,
  ]);
  await farm.cutPower(hour, { coop_temp: { value: 3 } });
  expect(farm.state("churn").on).toBe(true);
  const [id] = await farm.create({ keep: { ...keep, above: 2 } });
  expect([farm.sources().length, farm.state("churn").on]).toEqual([1, false]);
  await farm.change("coop_temp", 1);
  await farm.manage("remove", id);
  expect(farm.state("churn").on).toBe(false);
});

test("it keeps to its hours, and lets go while it is paused", async () => {
  const keep = { sensor: "trough", above: 70, raise: "orchard" };
  const farm = await startFarm({ automations: { top_up: { between: ["10:00", "11:00"], keep } } });
  const seen = [];
  for (const step of [0, hour, "pause", "resume", hour]) {
    await (typeof step === "string" ? farm.manage(step, "top_up") : farm.clock.advance(step));
    seen.push(farm.state("orchard").position);
  }
  expect(seen).toEqual([0, 100, 0, 100, 0]);
});

test("a vent opens in proportion, and does not twitch", async () => {
  const keep = { sensor: "coop_temp", lower: "pop_hole", method: "proportional", across: [20, 30] };
  const farm = await startFarm({ automations: { airing: { keep } } });
  expect(await follow(farm, [22.5, 22.6, 27, 34, 19], "coop_temp", "pop_hole")).toEqual([25, 25, 70, 100, 0]);
});

test("a thermostat in °F reads a probe in °C", async () => {
  const farm = await startTun({}, { tun: { unit: "°F" } });
  await farm.set("tun", { target_temperature: 150 });
  expect(await follow(farm, [60, 66, 99], "dairy_temp", "heater")).toEqual([true, false, false]);
  expect(farm.runtime.parts.registry.state("tun").current_temperature).toBe(210.2);
});

test("full output that moves nothing for 30 minutes is an alert, until the reading moves", async () => {
  const farm = await startTun();
  await farm.set("tun", { target_temperature: 66 });
  for (let reading = 7; reading < 12; reading++) {
    await farm.clock.advance(25 * minute);
    await farm.change("dairy_temp", reading);
  }
  await farm.clock.advance(29 * minute);
  expect(alertKeys(farm)).toEqual([]);
  await farm.clock.advance(2 * minute);
  expect(farm.runtime.parts.alerts.active()).toMatchObject([{ text: expect.stringContaining("fallen out") }]);
  await farm.change("dairy_temp", 40);
  expect(alertKeys(farm)).toEqual([]);
});

const kettle = {
  capacity: 20 * 4_186,
  watts: 2_500,
  loss: 7,
  heaterLag: 60,
  probeLag: 20,
  deadTime: 10,
  room: 18,
  start: 18,
};

async function brew(farm, vessel: Vessel, seconds: number, shareOf = () => Number(farm.state("heater").on)) {
  const temperatures = [];
  for (let count = 0; count < seconds; count++) {
    vessel.tick(shareOf());
    if (count % 2 === 0) farm.sim.change("dairy_temp", { value: vessel.reading });
    await farm.clock.advance(second);
    temperatures.push(vessel.temperature);
  }
  const last = temperatures.slice(-600);
  return { highest: Math.max(...temperatures), swing: Math.max(...last.map((each) => Math.abs(each - 66))) };
}

test("a PID tunes itself through the gate, within min_off, and keeps its gains", {
  timeout: 60_000,
}, async () => {
  const farm = await startTun(
    { method: "pid" },
    { heater: bench("switch", { safety: { min_off: "45s", max_on: "1h" } }) },
  );
  const vessel = new Vessel(kettle);
  const control = () => farm.view("tun.thermostat").control;
  await farm.change("dairy_temp", 18);
  await farm.set("tun", { target_temperature: 66 });
  expect(control()).toMatchObject({ tuning: true, output: 1 });
  const first = await brew(farm, vessel, 3_300);
  expect([first.highest < 66.7, first.swing < 0.25, control().tuning]).toEqual([true, true, undefined]);
  await farm.restart({ dairy_temp: { value: vessel.reading } });
  expect((await brew(farm, vessel, 700)).swing).toBeLessThan(0.25);
  expect(control().tuning).toBeUndefined();
  expect(farm.logged("action").filter(({ status }) => status === "refused")).toEqual([]);
  expect(alertKeys(farm)).toEqual([]);
  await farm.manage("retune", "tun.thermostat");
  expect(control().tuning).toBe(true);
});

test("a PID sets a number directly, and rests it when the probe dies", { timeout: 60_000 }, async () => {
  const heater = bench("number", { min: 0, max: 2_500, sim: { state: { value: 0 } } });
  const farm = await startTun({ method: "pid" }, { heater });
  await farm.change("dairy_temp", 18);
  await farm.set("tun", { target_temperature: 66 });
  const { highest, swing } = await brew(
    farm,
    new Vessel(kettle),
    3_300,
    () => farm.state("heater").value / 2_500,
  );
  expect([highest < 66.7, swing < 0.25]).toEqual([true, true]);
  await farm.change("dairy_temp", 50);
  await farm.clock.advance(minute);
  expect(farm.state("heater").value).toBe(2_500);
  await farm.change("dairy_temp", -127);
  expect(farm.state("heater").value).toBe(0);
  await farm.change("dairy_temp", 50);
  await farm.runtime.emergencyStop();
  await farm.clock.advance(second);
  expect(farm.state("heater").value).toBe(0);
});

test.each([
  [{ above: 5 }, "give raise, lower or both"],
  [{ above: 5, lower: "churn" }, "it needs below or a target"],
  [{ above: 5, below: 4, raise: "churn" }, "more than above"],
  [{ above: 5, raise: "flood" }, "cannot be driven"],
  [{ above: 5, raise: "churn", unit: "bar" }, "cannot be converted"],
  [{ above: 5, raise: "churn", sensor: "flood" }, "gives no number"],
])("%j is refused", async (keys, message) => {
  const farm = await startFarm();
  await expect(farm.create({ keep: { sensor: "coop_temp", ...keys } })).rejects.toThrow(message);
});

test("a thermostat's ids are checked under its own keys", async () => {
  await expect(startTun({ heat: "heatr" })).rejects.toThrow(/devices\.tun\.thermostat\.heat.*heater/);
});

test("everything off leaves a mark kept, and switches a thermostat off", async () => {
  const farm = await startTun();
  await farm.create({ keep: { sensor: "coop_temp", above: 30, raise: "churn" } });
  await farm.set("tun", { target_temperature: 66 });
  for (const device of ["churn", "heater"])
    await farm.runtime.call({ tool: "set", input: { device, set: { on: false }, sweeping: true } });
  await farm.clock.advance(hour);
  expect([
    farm.state("churn").on,
    farm.state("heater").on,
    farm.runtime.parts.registry.state("tun").on,
  ]).toEqual([true, false, false]);
});

test("a reload sends nothing to a PID's relay between two pulses", async () => {
  const farm = await startTun({ method: "pid", gains: { p: 10 } });
  await farm.set("tun", { target_temperature: 9 });
  await farm.clock.advance(15 * second);
  await farm.reload();
  expect([farm.starts("heater"), farm.state("heater").on]).toEqual([1, false]);
  await farm.clock.advance(40 * second);
  expect(farm.starts("heater")).toBe(2);
});

test("a reload during the first approach keeps what the PID has learned", { timeout: 60_000 }, async () => {
  const farm = await startTun({ method: "pid" });
  const vessel = new Vessel({ ...kettle, start: 40 });
  await farm.change("dairy_temp", 40);
  await farm.set("tun", { target_temperature: 66 });
  await brew(farm, vessel, 800);
  await farm.reload();
  expect((await brew(farm, vessel, 900)).highest).toBeLessThan(66.7);
});

test("its alerts go when it has run its time or has left the config", async () => {
  const keep = { sensor: "coop_temp", above: 30, raise: "churn" };
  const farm = await startFarm({ automations: { warm: { keep } } });
  const [id] = await farm.create({ keep: { ...keep, raise: "coop_fan" }, ends_after: "1h" });
  await farm.clock.advance(40 * minute);
  expect(alertKeys(farm).sort()).toEqual([`stalled:${id}`, "stalled:warm"]);
  await farm.reload({ automations: {} });
  await farm.clock.advance(hour);
  expect(alertKeys(farm)).toEqual([]);
});
