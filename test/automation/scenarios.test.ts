/** Spoken scenarios at invented sites, model-written and model-labelled. None needs the model. */
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runCase } from "../../src/eval/run-case.js";
import { readScenarios } from "./scenario-format.js";

const scenarios = readScenarios(readFileSync(new URL("scenarios.txt", import.meta.url), "utf8"));

test.each(scenarios.map((scenario) => [scenario.id, scenario]))("%s", async (_line, scenario) => {
  const result = await runCase(scenario, { matcher: true });
  const failed = [result, ...result.then].filter(({ pass, answered }) => !pass || answered === false);
  expect(failed).toEqual([]);
});
