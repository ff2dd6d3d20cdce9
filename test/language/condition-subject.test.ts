import { expect, test } from "vitest";
import { scriptedModel, startRuntime } from "../support/runtime.js";

test('"it" in a condition is the sensor that was just asked about, not the temperature', async () => {
  const devices = {
    auger: { kind: "switch", name: "Grain Auger" },
    hopper: { kind: "sensor", name: "Hopper Level", unit: "%", sim: { state: { value: 70 } } },
    air: { kind: "sensor", class: "temperature", name: "Barn Temperature", sim: { state: { value: 12 } } },
  };
  const model = scriptedModel("read hopper level; on grain auger @ when when it @ below is under 40");
  const { runtime, sim } = await startRuntime({ devices }, { model });
  const { reply } = await runtime.ask(
    "look at the hopper level and start the grain auger when it is under 40",
  );
  expect(reply).toMatch(/Hopper Level.* below 40/);
  await runtime.ask("yes");
  expect(sim.commandCount).toBe(0);
});
