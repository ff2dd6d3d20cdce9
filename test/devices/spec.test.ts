import { expect, test } from "vitest";
import { buildDevice, mergeSpecs } from "../../src/devices/spec.js";

test("a device that the config calls essential is kept in a stop, whatever safe state its board announces", () => {
  const safeOf = (safety) =>
    buildDevice(
      "filter",
      "stand",
      { ...mergeSpecs({ safety: { safe: "off" } }, { safety }), kind: "switch" },
      "discovered",
    ).safety.safe;
  expect([{}, { essential: true }, { essential: true, safe: "on" }].map(safeOf)).toEqual([
    { on: false },
    "keep",
    { on: true },
  ]);
});
