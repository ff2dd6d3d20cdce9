import { expect, test } from "vitest";
import { SimulatedClock } from "../../src/core/simulated-clock.js";
import { DeviceRegistry } from "../../src/devices/registry.js";
import { buildDevice } from "../../src/devices/spec.js";

test("an area that only devices name goes with the last of them, and a declared one stays", () => {
  const registry = new DeviceRegistry(new SimulatedClock());
  registry.putArea({ id: "yard", name: "Yard", aliases: ["outside"] });
  const put = (id, area) => registry.put(buildDevice(id, "house", { kind: "light", area }, "discovered"));
  const areas = () => registry.areas().map(({ id }) => id);
  put("lamp", "tool_shed");
  put("lamp", "tool_shed");
  put("strip", "Tool Shed");
  put("flood", "outside");
  registry.remove("lamp");
  expect(areas()).toEqual(["yard", "tool_shed"]);
  put("strip", "loft");
  expect([areas(), registry.findArea("tool shed")]).toEqual([["yard", "loft"], undefined]);
  put("strip", undefined);
  registry.remove("flood");
  expect([areas(), registry.findArea("outside")?.id]).toEqual([["yard"], "yard"]);
});
