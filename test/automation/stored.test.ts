import { expect, test, vi } from "vitest";
import { startFarm } from "./site.js";

test("a plain command does not go through the automations, and names and phrases are still heard", async () => {
  const stir = { name: "Morning stir", at: "06:00", do: { device: "churn", set: "on", for: "1m" } };
  const farm = await startFarm({ automations: { stir } });
  await farm.tell("turn off the coop fan");
  const all = vi.spyOn(farm.automations.engine.table, "all");
  for (const text of ["turn on the coop fan", "turn off the coop fan", "stop the churn"])
    await farm.tell(text);
  expect(all).not.toHaveBeenCalled();

  expect((await farm.tell("turn off the morning stir")).reply).toContain("Paused");
  const sources = [{ phrase: "lambing time", do: { device: "hen_lamp", set: "on" } }];
  const caller = { id: "owner", role: "owner", channel: "library" };
  await farm.automations.create({ batch: "new", sources, now: [] }, { caller });
  await farm.tell("lambing time");
  expect(farm.state("hen_lamp").on).toBe(true);
});

test("one that 0.1.0 stored with a unit in a condition is kept, paused and told of once", async () => {
  const farm = await startFarm();
  await farm.tell("run the bore pump while the trough level is below 20");
  const { store } = farm.runtime.parts;
  store.flush();
  const pump = (set) => ({ device: "bore_pump", set });
  const stored = (low, high) => ({
    while: `trough < ${low}`,
    do: [{ if: `bank is above ${high}`, do: pump("on") }, { notify: "below 2m" }],
    else: pump("off"),
  });
  store.run("UPDATE automations SET source = ?", JSON.stringify(stored("2m", "1s")));
  await farm.restart();
  await farm.restart();
  expect([farm.sources(), farm.starts("bore_pump")]).toEqual([[stored(120_000, 1_000)], 0]);
  expect((await farm.tell("what is scheduled?")).reply).toContain("Paused");
  const told = farm.runtime.parts.store.all("SELECT data FROM events WHERE type = 'alert'");
  expect(told.filter(({ data }) => data.includes("unit"))).toHaveLength(1);
});
