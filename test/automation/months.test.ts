/** Each example in config/examples, left for a month with a power cut, a dead probe and an override. */
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { SimulatedClock } from "../../src/index.js";
import { day, hour, minute, second, startFarm } from "./site.js";
import { Vessel } from "./vessels.js";

process.env.TZ = "UTC";
const timeout = 120_000;

/** The example with simulated devices in place of its wires. `readings` is what its probes show. */
async function startExample(
  name: string,
  startsAt: string,
  readings: Record<string, object>,
  announced = {},
) {
  const { links, devices, location, areas, stop, together, automations } = parse(
    readFileSync(`config/examples/${name}.yaml`, "utf8"),
  );
  const own = Object.entries(devices).map(([id, { board, modbus, ...spec }]) => [
    id,
    spec.thermostat
      ? spec
      : {
          kind: id.split(".")[0],
          ...announced[id],
          ...spec,
          link: "bench",
          sim: { state: readings[id] ?? {} },
        },
  ]);
  const config = {
    location,
    areas,
    stop,
    together,
    automations,
    devices: Object.fromEntries(own),
    history: false,
  };
  const clock = new SimulatedClock(Date.parse(startsAt));
  const farm = await startFarm({ ...config, links: links.held && { held: links.held } }, { clock });
  const startMs = clock.wallMs();
  const dead = new Set<string>();
  const alerts = () => farm.events.filter(({ type }) => type === "alert");
  return Object.assign(farm, {
    elapsed: () => clock.wallMs() - startMs,
    show(id: string, value: number) {
      readings[id] = { value: dead.has(id) ? -127 : Math.round(value * 16) / 16 };
      farm.sim.change(id, readings[id]);
    },
    /** Calls `tick` every `stepMs` until that long after the start. */
    async until(untilMs: number, stepMs: number, tick: () => unknown) {
      while (clock.wallMs() - startMs < untilMs) {
        await tick();
        await clock.advance(stepMs);
      }
    },
    dead,
    outage: (outageMs: number) => farm.cutPower(outageMs, readings),
    run: (id: string, set: object, time?: string) =>
      farm.runtime.call({ tool: "set", input: { device: id, set, for: time } }),
    told: () => alerts().flatMap(({ data }) => (data.told ? data.text : [])),
    /** As `DAY KEY`, but for the news of the power cut itself. */
    faults: () =>
      alerts()
        .filter(({ data }) => !data.told && data.state !== "cleared" && !/^(boot|restart)/.test(data.key))
        .map(({ ts, data }) => `${Math.floor((Date.parse(ts) - startMs) / day)} ${data.key}`),
    standing: () => farm.runtime.parts.alerts.active(),
  });
}

const range = (values: number[]) => [Math.min(...values), Math.max(...values)];

test("the greenhouse is watered, aired and kept from frost", { timeout }, async () => {
  const soil = { tomato_soil: 45, pepper_soil: 45 };
  let air = 8;
  const readings = {
    air: { value: air },
    tomato_soil: { value: 45 },
    pepper_soil: { value: 45 },
    float: { on: true },
  };
  const rig = await startExample("greenhouse", "2027-05-01T00:00:00+01:00", readings);
  const seen = { air: [], tomato_soil: [], pepper_soil: [], wateredAt: [] };
  const tick = () => {
    const hourOfDay = (rig.elapsed() % day) / hour;
    const sun = Math.sin(((hourOfDay - 9) / 24) * 2 * Math.PI);
    const vent = rig.state("vent").position / 100;
    const settlesAt = 10 + 11 * sun + Math.max(sun, 0) * 18 * (1 - vent) + (rig.state("heater").on ? 12 : 0);
    air += (settlesAt - air) / 40;
    const open = ["tomatoes", "peppers"].filter((id) => rig.state(id).position > 0);
    expect(open.length).toBe(Number(rig.state("pump").on));
    if (open.length > 0) seen.wateredAt.push(hourOfDay);
    soil.tomato_soil += open[0] === "tomatoes" ? 1.2 : -6 / 1_440;
    soil.pepper_soil += open[0] === "peppers" ? 1.5 : -4 / 1_440;
    for (const [id, value] of Object.entries({ air, ...soil })) {
      seen[id].push(value);
      rig.show(id, value);
    }
  };
  await rig.until(6 * day + 3 * hour, minute, tick);
  await rig.outage(20 * minute);
  await rig.until(12 * day, minute, tick);
  rig.dead.add("pepper_soil");
  await rig.until(14 * day, minute, tick);
  rig.dead.clear();
  await rig.until(20 * day + 14 * hour, minute, tick);
  await rig.run("vent", { position: 100 }, "1h");
  await rig.until(20 * day + 14.9 * hour, minute, tick);
  expect(rig.state("vent").position).toBe(100);
  await rig.until(31 * day, minute, tick);

  expect(range(seen.air)).toEqual([
    expect.toSatisfy((low) => low > 3.5),
    expect.toSatisfy((high) => high < 28),
  ]);
  expect(Math.min(...seen.tomato_soil)).toBeGreaterThan(33);
  expect(Math.min(...seen.pepper_soil)).toBeGreaterThan(22);
  expect(range(seen.wateredAt)).toEqual([
    expect.toSatisfy((first) => first > 6.5),
    expect.toSatisfy((last) => last <= 7),
  ]);
  expect(rig.told()).toEqual(Array(5).fill("Feed the tomatoes."));
  expect([rig.faults(), rig.standing()]).toEqual([["12 stale:pepper_soil"], []]);
});

test("the aquarium is lit, warmed and dosed", { timeout }, async () => {
  let water = 25;
  const rig = await startExample("aquarium", "2027-03-01T00:00:00Z", { water: { value: water } });
  await rig.run("filter", { on: true });
  const seen = { water: [], light: new Map<number, Set<number>>() };
  const tick = () => {
    water += (20 - water) / 900 + (rig.state("warmer").on ? 0.02 : 0);
    seen.water.push(water);
    rig.show("water", water);
    const { on, brightness } = rig.state("lamp");
    const minuteOfDay = Math.floor((rig.elapsed() % day) / minute);
    seen.light.set(minuteOfDay, (seen.light.get(minuteOfDay) ?? new Set()).add(on ? brightness : 0));
  };
  await rig.until(4 * day + 12 * hour, minute, tick);
  await rig.outage(30 * minute);
  await rig.until(10 * day + 2 * hour, minute, tick);
  rig.dead.add("water");
  await rig.until(10 * day + 4 * hour, minute, tick);
  expect(rig.state("warmer").on).toBe(false);
  rig.dead.clear();
  await rig.until(17 * day + 20 * hour, minute, tick);
  await rig.run("warmer", { on: false }, "40m");
  await rig.until(26 * day, minute, tick);
  const lit = (hours: number) => [...seen.light.get(hours * 60)];
  expect([lit(9), lit(14), lit(18.25)]).toEqual([[0], [80], [0]]);
  expect(range(lit(10.25))).toEqual([expect.closeTo(40, -1), expect.closeTo(40, -1)]);
  await rig.until(31 * day, minute, tick);

  expect(range(seen.water)).toEqual([
    expect.toSatisfy((low) => low > 23.5),
    expect.toSatisfy((high) => high < 25.2),
  ]);
  expect([rig.starts("doser"), rig.state("filter").on, rig.told().length]).toEqual([14, true, 2]);
  expect([rig.faults(), rig.standing()]).toEqual([["10 stale:water"], []]);
});

test("the brewery mashes and ferments a lager", { timeout }, async () => {
  const tun = new Vessel({
    capacity: 30 * 4_186,
    watts: 3_000,
    loss: 9,
    heaterLag: 50,
    probeLag: 20,
    deadTime: 10,
    room: 16,
    start: 16,
  });
  let beer = 13;
  const rig = await startExample("brewery", "2027-03-01T09:00:00Z", {
    wort: { value: 16 },
    beer: { value: beer },
    volume: { value: 30 },
  });
  const atRest = { 52: 0, 66: 0, 76: 0 };
  let overshoot = 0;
  await rig.tell("start the mash");
  await rig.until(3 * hour, second, () => {
    tun.tick(Number(rig.state("element").on));
    if (rig.elapsed() % (2 * second) === 0) rig.show("wort", tun.reading);
    const { on, target_temperature: target } = rig.runtime.parts.registry.state("mash");
    overshoot = Math.max(overshoot, tun.temperature - target);
    if (on && Math.abs(tun.temperature - target) < 0.5) atRest[target] += 1 / 60;
  });
  expect(overshoot).toBeLessThan(0.7);
  expect(Object.values(atRest)).toEqual([15, 60, 10].map((minutes) => expect.closeTo(minutes, -0.7)));

  await rig.tell("the yeast is in");
  const misses = [];
  const tick = () => {
    beer +=
      ((18 - beer) / 1_500 + (rig.state("belt").on ? 0.015 : 0) - (rig.state("glycol").on ? 0.04 : 0)) * 2;
    rig.show("beer", beer);
    const days = (rig.elapsed() - 3 * hour) / day;
    const wanted =
      days < 10 ? 11 : days < 13 ? Math.min(11 + 6 * (days - 10), 17) : Math.max(17 - 3 * (days - 13), 2);
    if (days > 0.1) misses.push(Math.abs(beer - wanted));
  };
  await rig.until(5 * day, 2 * minute, tick);
  rig.dead.add("beer");
  await rig.until(5 * day + hour, 2 * minute, tick);
  rig.dead.clear();
  await rig.until(15 * day, 2 * minute, tick);
  await rig.outage(2 * hour);
  await rig.until(22 * day, 2 * minute, tick);
  await rig.run("glycol", { on: false }, "30m");
  await rig.until(31 * day, 2 * minute, tick);

  expect(Math.max(...misses)).toBeLessThan(0.8);
  expect(rig.told()).toEqual(["The mash is done. Start the sparge.", "The lager is ready to keg."]);
  expect([rig.faults(), rig.standing()]).toEqual([["5 stale:beer"], []]);
});

test("the home lights its rooms and keeps its cellar dry", { timeout }, async () => {
  const id = (kind: string, end: string, part = kind) => `${kind}.0x00158d0001a2b3${end}.${part}`;
  const [lamp, landing, rail, dryer] = [
    id("light", "c4"),
    id("light", "c7"),
    id("switch", "c5"),
    id("switch", "c8"),
  ];
  const [damp, motion, button] = [
    id("sensor", "c9", "humidity"),
    id("binary_sensor", "ca", "occupancy"),
    id("event", "cb", "action"),
  ];
  let humidity = 62;
  const announced = { [damp]: { class: "humidity", unit: "%" } };
  const rig = await startExample(
    "zigbee-home",
    "2027-01-04T00:00:00+01:00",
    { [damp]: { value: humidity } },
    announced,
  );
  const seen = { humidity: [], lampAt: new Set(), landingSteps: 0 };
  const tick = () => {
    const minuteOfDay = Math.floor((rig.elapsed() % day) / (5 * minute)) * 5;
    humidity += rig.state(dryer).on ? -0.4 : 0.1;
    seen.humidity.push(humidity);
    rig.show(damp, humidity);
    if (rig.state(lamp).on) seen.lampAt.add(minuteOfDay / 60);
    if (rig.state(landing).on) seen.landingSteps++;
    if (minuteOfDay % 720 === 600 || minuteOfDay % 720 === 605)
      rig.sim.change(motion, { on: minuteOfDay % 720 === 600 });
    if (minuteOfDay === 420) rig.sim.change(button, { value: "single" });
  };
  await rig.until(3 * day + 19 * hour, 5 * minute, tick);
  await rig.outage(hour);
  await rig.until(3 * day + 21 * hour, 5 * minute, tick);
  expect(rig.state(lamp).on).toBe(true);
  await rig.until(9 * day, 5 * minute, tick);
  rig.dead.add(damp);
  await rig.until(9 * day + 3 * hour, 5 * minute, tick);
  rig.dead.clear();
  await rig.until(15 * day + 20 * hour, 5 * minute, tick);
  await rig.run(lamp, { on: false });
  await rig.until(15 * day + 22 * hour, 5 * minute, tick);
  expect(rig.state(lamp).on).toBe(false);
  await rig.until(31 * day, 5 * minute, tick);

  expect(range(seen.humidity)).toEqual([
    expect.toSatisfy((low) => low > 59),
    expect.toSatisfy((high) => high < 69),
  ]);
  expect(range([...seen.lampAt])).toEqual([expect.closeTo(16.5, 0), expect.closeTo(23, 0)]);
  expect([rig.starts(rail), rig.starts(landing), seen.landingSteps]).toEqual([31, 31, 31]);
  expect([rig.faults(), rig.standing()]).toEqual([[`9 stale:${damp}`], []]);
});
