import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { hour, minute, startFarm } from "./site.js";

test("zones take turns: a person is refused, and a schedule waits", async () => {
  const water = (device: string) => ({ at: "10:00", do: { device, set: "open", for: "10m" } });
  const together = { one_at_a_time: ["orchard", "berries"] };
  const farm = await startFarm({
    together,
    automations: { first: water("orchard"), second: water("berries") },
  });
  const positions = () => [farm.state("orchard").position, farm.state("berries").position];
  await farm.clock.advance(hour + minute);
  expect(positions()).toEqual([100, 0]);
  expect(await farm.set("berries", { position: 50 })).toMatchObject({
    status: "refused",
    code: "taking_turns",
  });
  await farm.clock.advance(10 * minute);
  expect(positions()).toEqual([0, 100]);
  await farm.clock.advance(10 * minute);
  expect(positions()).toEqual([0, 0]);
});

test("three that are set off in one instant all get their turn", async () => {
  const zones = ["orchard", "berries", "churn"];
  const automations = Object.fromEntries(
    zones.map((device) => [device, { when: "flood", do: { device, set: "on", for: "1m" } }]),
  );
  const farm = await startFarm({ together: { one_at_a_time: zones }, automations });
  await farm.change("flood", true);
  expect(zones.map(farm.starts)).toEqual([1, 0, 0]);
  await farm.clock.advance(4 * minute);
  expect(zones.map(farm.starts)).toEqual([1, 1, 1]);
});

test("a pump follows its valves", async () => {
  const farm = await startFarm({ together: { follows: { bore_pump: ["orchard", "berries"] } } });
  const seen = [];
  for (const [valve, position] of [
    ["orchard", 100],
    ["berries", 40],
    ["orchard", 0],
    ["berries", 0],
  ] as const) {
    await farm.set(valve, { position });
    seen.push(farm.state("bore_pump").on);
  }
  expect(seen).toEqual([true, true, true, false]);
});

function startVat(heater = {}) {
  const thermostat = { sensor: "dairy_temp", heat: "heater", cool: "cooler", deadband: 1, rest: "5m" };
  const devices = {
    heater: { kind: "switch", link: "bench", safety: heater },
    cooler: { kind: "switch", link: "bench" },
    vat: { kind: "climate", name: "Cheese Vat", link: "held", max: 80, thermostat },
  };
  return startFarm({ links: { held: { type: "thermostat" } }, devices });
}

const outputs = (farm) => ["heater", "cooler"].filter((id) => farm.state(id).on).join();

test("a thermostat holds its target within the deadband, and rests the compressor", async () => {
  const farm = await startVat();
  await farm.clock.advance(10 * minute);
  expect(outputs(farm)).toBe("");
  await farm.tell("hold the cheese vat at 38");
  const seen = [outputs(farm)];
  for (const reading of [37.5, 38, 37.5, 37, 40, 38.5, 38, 40]) {
    await farm.change("dairy_temp", reading);
    seen.push(outputs(farm));
  }
  expect(seen).toEqual(["heater", "heater", "", "", "heater", "cooler", "cooler", "", ""]);
  await farm.clock.advance(6 * minute);
  expect(outputs(farm)).toBe("cooler");
  expect(await farm.set("heater", { on: true })).toMatchObject({ code: "taking_turns" });
  expect(farm.runtime.parts.registry.state("vat")).toEqual({
    on: true,
    target_temperature: 38,
    current_temperature: 40,
  });
});

test("it heats for hours without a break, stops without a reading, and keeps its target through a power cut", async () => {
  const farm = await startVat();
  await farm.set("vat", { target_temperature: 38 });
  await farm.clock.advance(3 * hour);
  expect(farm.logged("action").filter(({ device, set }) => device === "heater" && !set.on)).toEqual([]);
  await farm.cutPower(minute);
  await farm.clock.advance(minute);
  expect(outputs(farm)).toBe("heater");
  farm.runtime.parts.registry.setPresence("dairy_temp", "unavailable");
  await farm.clock.advance(minute);
  expect([outputs(farm), farm.runtime.parts.alerts.active().map(({ key }) => key)]).toEqual([
    "",
    expect.arrayContaining(["thermostat:vat"]),
  ]);
});

test("it does not defeat max_on", async () => {
  const farm = await startVat({ max_on: "20m" });
  await farm.set("vat", { target_temperature: 38 });
  await farm.clock.advance(3 * hour);
  expect([outputs(farm), farm.starts("heater")]).toEqual(["", 1]);
  await farm.set("vat", { target_temperature: 38 });
  expect(outputs(farm)).toBe("heater");
});

test("releasing the emergency stop does not restart it", async () => {
  const farm = await startVat();
  await farm.set("vat", { target_temperature: 38 });
  await farm.runtime.emergencyStop();
  farm.runtime.releaseStop();
  await farm.clock.advance(hour);
  await farm.restart();
  expect([outputs(farm), farm.starts("heater")]).toEqual(["", 1]);
});

function configIn(page: string) {
  const text = readFileSync(new URL(`../../docs/${page}.md`, import.meta.url), "utf8");
  const config = {};
  for (const [, block] of text.matchAll(/```yaml\n(.*?)```/gs))
    for (const [key, value] of Object.entries(parse(block))) config[key] = { ...config[key], ...value };
  const kinds = {
    cover: "vent",
    valve: "lawn beds drip gas_valve",
    switch: "pump element chiller heater belt fridge",
    light: "lamp porch",
    climate: "fermenter",
    event: "remote",
    binary_sensor: "motion",
    sensor: "soil air shed_air co2 mash_probe wort beer",
  };
  config.devices ??= {};
  for (const [kind, ids] of Object.entries(kinds))
    for (const id of ids.split(" "))
      config.devices[id] ??= {
        kind,
        link: "bench",
        ...(kind === "sensor" && { sim: { state: { value: 20 } } }),
        ...(kind === "climate" && { min: 0 }),
      };
  return config;
}

test.each([
  ["automations", ["beds", "pump"]],
  ["controllers", ["drip", "gas_valve"]],
  ["recipes", ["beds", "lawn", "pump"]],
])("the examples in docs/%s.md are a config that runs", async (page, started) => {
  const farm = await startFarm(configIn(page));
  await farm.clock.advance(page === "controllers" ? minute : 24 * hour);
  expect([...new Set(farm.logged("intent").map(({ device }) => device))].sort()).toEqual(started);
});
