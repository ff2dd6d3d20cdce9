import { expect, test } from "vitest";
import { day, hour, startFarm } from "./site.js";

const beds = { at: "10:00", do: { zones: ["orchard", "berries"], for: "10m" } };

test("a pause in the config outlasts a timed pause that was under way", async () => {
  const farm = await startFarm({ automations: { beds } });
  await farm.manage("pause", "beds", { forMs: day });
  await farm.reload({ automations: { beds: { ...beds, paused: true } } });
  await farm.clock.advance(3 * day);
  expect([farm.view("beds").paused, farm.starts("orchard")]).toEqual([true, 0]);
});

test("a timed pause keeps its end when its automation is removed and put back", async () => {
  const farm = await startFarm();
  const [id] = await farm.create(beds);
  await farm.manage("pause", id, { forMs: day });
  await farm.manage("remove", id);
  await farm.manage("restore", id);
  await farm.clock.advance(day + 2 * hour);
  expect(farm.starts("orchard")).toBe(1);
});

test("a corrected program keeps its paused zones and its seasonal percentage", async () => {
  const farm = await startFarm();
  const [id] = await farm.create(beds);
  await farm.manage("pause", id, { devices: ["orchard"] });
  await farm.manage("adjust", id, { percent: 50 });
  const correction = { batch: "later", sources: [{ ...beds, at: "11:00" }], now: [], replaces: id };
  const { ids } = await farm.automations.create(correction, farm.owner);
  await farm.clock.advance(3 * hour);
  expect([farm.starts("orchard"), farm.starts("berries"), farm.view(ids[0]).adjust]).toEqual([0, 1, 50]);
});

test("a pause and a thermostat's target are stored when a disk that was long full has room again", async () => {
  const bath = { kind: "climate", link: "held", thermostat: { sensor: "dairy_temp", heat: "churn" } };
  const farm = await startFarm({
    automations: { beds },
    links: { held: { type: "thermostat" } },
    devices: { bath },
  });
  await farm.set("bath", { target_temperature: 20 });
  const { store } = farm.runtime.parts;
  store.flush();
  store.db.pragma("query_only = ON");
  await expect(farm.manage("pause", "beds")).rejects.toThrow("cannot write to the disk");
  await farm.set("bath", { on: false });
  for (let count = 0; count < 1_000; count++) store.defer(() => store.run("DELETE FROM commands WHERE 0"));
  store.flush();
  store.db.pragma("query_only = OFF");
  await farm.restart();
  expect([farm.view("beds").paused, farm.runtime.parts.registry.state("bath").on]).toEqual([true, false]);
});
