/** Each file in released/ is a database that a released Bridle wrote. Add one when a schema changes; never rewrite one. */
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { SimulatedClock } from "../../src/index.js";
import { scratchFolder } from "../support/folder.js";
import { startRuntime } from "../support/runtime.js";

const folder = "test/store/released";
const siteIn = (name: string) => JSON.parse(readFileSync(`${folder}/${name}`, "utf8"));
const dataFrom = (name: string) =>
  scratchFolder({ "bridle.db": gunzipSync(readFileSync(`${folder}/${name}`)) });

test("0.1.0 opens whole", async () => {
  const [site, data] = [siteIn("site.json"), dataFrom("0.1.0.db.gz")];
  const clock = new SimulatedClock();
  await clock.advance(3_600_000);
  const { runtime, sim, set } = await startRuntime({ ...site, data }, { clock, storage: undefined });

  const repeated = await runtime.ask({ text: "run the dough mixer for 8 minutes", key: "first" });
  expect([repeated.actions[0].status, sim.commandCount]).toEqual(["confirmed", 0]);
  expect(runtime.parts.events.trace(repeated.runId).map(({ type }) => type)).toContain("intent");
  expect((await set("mixer", { on: true }, { for: "5m" })).reason).toContain("Only 2 minutes");
  expect((await runtime.ask("what is scheduled?")).reply).toContain("Flour Level");
  const lowest = await runtime.call({
    tool: "history",
    input: { devices: ["flour"], statistic: "lowest", period: "the last 2 hours" },
  });
  expect(lowest.summary).toContain("22");
});

test("the holds, runs, automations and thermostat of ccbd25d become claims", async () => {
  const site = siteIn("rules-site.json");
  for (const id of ["auger", "sifter", "coil"]) site.devices[id].sim = { state: { on: true } };
  site.devices.flour.sim.state.value = 20;
  const clock = new SimulatedClock();
  await clock.advance(60_000);
  const { runtime, sim, state } = await startRuntime(
    { ...site, data: dataFrom("ccbd25d.db.gz") },
    { clock, storage: undefined },
  );
  const runningAfter = async (minutes: number) => {
    await clock.advance(minutes * 60_000);
    return Object.entries(sim.snapshot()).flatMap(([id, { on, position }]) => (on || position ? [id] : []));
  };

  expect(state("prover")).toMatchObject({ on: true, target_temperature: 28 });
  expect(await runningAfter(0)).toEqual(["mixer", "flap", "auger", "fan", "coil"]);
  expect(runtime.devices().find(({ id }) => id === "fan").control).toMatchObject({ by: "Dust", rank: 5 });
  sim.change("dough", { value: 29 });
  expect(await runningAfter(1)).toEqual(["mixer", "flap", "auger", "fan"]);
  expect(await runningAfter(8)).toEqual(["flap", "auger", "fan"]);
  expect(await runningAfter(10)).toEqual(["fan"]);
  sim.change("flour", { value: 80 });
  expect(await runningAfter(10)).toEqual(["lamp"]);
});
