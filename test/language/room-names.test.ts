import { expect, test } from "vitest";
import { startRuntime } from "../support/runtime.js";

test.each([
  ["dim the lamp in bay 52 to 33%", "lamp_52", { brightness: 33 }],
  ["shut the hatch in bay 235", "hatch_235", { position: 0 }],
])("the number in a room's name is no value: %s", async (text, device, set) => {
  const [areas, devices] = [{}, {}];
  for (const bay of [1, 52, 235]) {
    const area = `bay_${bay}`;
    areas[area] = { name: `Bay ${bay}` };
    devices[`lamp_${bay}`] = { kind: "light", name: `Bay ${bay} Lamp`, area, features: ["on", "brightness"] };
    devices[`hatch_${bay}`] = { kind: "cover", name: `Bay ${bay} Hatch`, area };
  }
  const { runtime } = await startRuntime({ areas, devices });
  expect(await runtime.parts.language.match(text, {})).toMatchObject({ calls: [{ input: { device, set } }] });
});
