import { expect, test } from "vitest";
import { startRuntime } from "../support/runtime.js";

test("in the demo greenhouse the soil dries, and watering wets it and drains the tank until the interlock cuts in", async () => {
  const { clock, set, state } = await startRuntime({}, { config: "config/greenhouse.yaml" });
  await clock.advance(30 * 60_000);
  expect(state("soil").value).toBeCloseTo(33.4, 1);

  await set("pump", { on: true }, { for: "5m" });
  await clock.advance(6 * 60_000);
  expect(state("pump").on).toBe(false);
  expect(state("soil").value).toBeGreaterThan(70);
  expect(state("tank").value).toBeCloseTo(50, 0);

  await set("pump", { on: true });
  await clock.advance(8 * 60_000);
  expect(state("pump").on).toBe(false);
  expect(state("tank").value).toBeCloseTo(10, 0);
});

test("a state that is written as text takes its field's type", async () => {
  const { state } = await startRuntime({
    devices: {
      lamp: {
        kind: "light",
        features: ["on", "brightness"],
        sim: { state: { on: "off", brightness: "40" } },
      },
      gear: { kind: "select", options: [1, 2], sim: { state: { value: 2 } } },
    },
  });
  expect([state("lamp"), state("gear")]).toEqual([{ on: false, brightness: 40 }, { value: "2" }]);
});
