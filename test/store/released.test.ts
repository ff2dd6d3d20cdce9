/** Each file in released/ is a database that a released Bridle wrote. Add one when a schema changes; never rewrite one. */
import { readdirSync, readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { SimulatedClock } from "../../src/index.js";
import { scratchFolder } from "../support/folder.js";
import { startRuntime } from "../support/runtime.js";

const folder = "test/store/released";
const site = JSON.parse(readFileSync(`${folder}/site.json`, "utf8"));

test.each(readdirSync(folder).filter((name) => name.endsWith(".db.gz")))("%s opens whole", async (name) => {
  const data = scratchFolder({ "bridle.db": gunzipSync(readFileSync(`${folder}/${name}`)) });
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
