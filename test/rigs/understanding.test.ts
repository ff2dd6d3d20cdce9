/** The real model and all of the code around it, on sentences that neither was fitted to. */
import { expect, onTestFinished, test } from "vitest";
import { runCase } from "../../src/eval/run-case.js";
import { readSuite } from "../../src/eval/suite.js";
import { packagePath } from "../../src/inference/package-root.js";
import { createActingModel } from "../../src/llm/acting-model.js";

test("at new sites, 85% of cases are right and at most 2% move the wrong thing", {
  timeout: 900_000,
}, async () => {
  const model = createActingModel({ model: "default", threads: 1 });
  onTestFinished(() => model.close());
  await model.prepare();
  const results = [];
  for (const testCase of readSuite(packagePath("test/language/suite/unseen.jsonl")).cases) {
    results.push(await runCase(testCase, { model, matcher: true }));
  }
  const share = (key: string) => results.filter((result) => result[key]).length / results.length;
  expect(share("pass")).toBeGreaterThanOrEqual(0.85);
  expect(share("wrong")).toBeLessThanOrEqual(0.02);
});
