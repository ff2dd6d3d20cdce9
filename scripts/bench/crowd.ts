/**
 * Whether understanding holds on a large site: each case of a suite is run in its own home, and again with other
 * devices added to make 2,000. The added ones may move only for a sentence about all of a sort.
 *
 *     tsx scripts/bench/crowd.ts [SUITE.jsonl]
 */
import type { Kind } from "../../src/devices/device.js";
import { type CaseResult, runCase } from "../../src/eval/run-case.js";
import { type Case, type Home, readSuite } from "../../src/eval/suite.js";
import { packagePath } from "../../src/inference/package-root.js";
import { createActingModel } from "../../src/llm/acting-model.js";

const deviceCount = 2_000;
const buildings = [
  "Foundry",
  "Tannery",
  "Granary",
  "Hangar",
  "Depot",
  "Annex",
  "Mews",
  "Wharf",
  "Arcade",
  "Hostel",
];
const fittings: [Kind, string, Home["devices"][number]["state"]][] = [
  ["light", "Downlight", { on: false }],
  ["fan", "Wall Fan", { on: false }],
  ["switch", "Booster Pump", { on: false }],
  ["switch", "Space Heater", { on: false }],
  ["switch", "Hoist", { on: false }],
  ["valve", "Isolation Valve", { position: 0 }],
  ["cover", "Roller Shutter", { position: 0 }],
  ["lock", "Fire Door", { locked: true }],
  ["sensor", "Temperature", { value: 18, unit: "°C" }],
  ["sensor", "Meter", { value: 3, unit: "kW" }],
];

function crowded(testCase: Case): Case {
  const { home, text, expect } = testCase;
  const areas = Array.from({ length: deviceCount / fittings.length }, (_, index) => ({
    id: `crowd${index}`,
    name: `${buildings[index % buildings.length]} ${101 + Math.floor(index / buildings.length)}`,
  }));
  const added = areas
    .flatMap((area) =>
      fittings.map(([kind, noun, state], at) => ({
        id: `${area.id}_${at}`,
        name: `${area.name} ${noun}`,
        area: area.id,
        kind,
        state,
      })),
    )
    .slice(home.devices.length);
  const isAboutAll = /\b(all|every\w*)\b/i.test(text ?? "");
  const free = Object.fromEntries(isAboutAll ? added.map(({ id, state }) => [id, Object.keys(state)]) : []);
  return {
    ...testCase,
    home: { areas: [...home.areas, ...areas], devices: [...home.devices, ...added] },
    expect: expect && { ...expect, may_change: { ...expect.may_change, ...free } },
  };
}

const { cases } = readSuite(process.argv[2] ?? packagePath("test/language/suite/unseen.jsonl"));
const model = createActingModel({ model: "default" });
await model.prepare();
const results: [CaseResult[], CaseResult[]] = [[], []];
for (const testCase of cases) {
  results[0].push(await runCase(testCase, { model, matcher: true }));
  results[1].push(await runCase(crowded(testCase), { model, matcher: true }));
}
await model.close();

for (const [at, own] of results.entries()) {
  const count = (key: "pass" | "wrong") => own.filter((result) => result[key]).length;
  const site = at === 0 ? "In their own homes" : `Among ${deviceCount} devices`;
  console.log(`${site}: ${count("pass")} of ${own.length} right, ${count("wrong")} wrong actions`);
}
