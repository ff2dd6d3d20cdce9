import { expect, onTestFinished, test, vi } from "vitest";
import { findModel } from "../../src/inference/manifest.js";
import { pullModel } from "../../src/inference/pull.js";
import { scratchFolder } from "../support/folder.js";
import { startRuntime } from "../support/runtime.js";

test("recall finds a note by its meaning once the embedding model is pulled", async () => {
  const folder = scratchFolder();
  vi.stubEnv("BRIDLE_MODELS", folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { runtime } = await startRuntime({});
  const say = async (text) => (await runtime.ask(text)).reply;
  for (const note of [
    "my car is parked behind the bakery",
    "Piet is allergic to peanuts",
    "the rent is due on the first",
  ])
    await say(`remember that ${note}`);
  expect(await say("what do you know about my vehicle")).toBe("I have no note about that.");

  await pullModel(findModel("minilm"), folder);
  expect(await say("what do you know about my vehicle")).toBe(
    'My notes say: "my car is parked behind the bakery".',
  );
  expect(await say("do you remember who has a nut allergy")).toBe(
    'My notes say: "Piet is allergic to peanuts".',
  );
  expect(await say("what do you know about the moon")).toBe("I have no note about that.");
  expect(await say("what is the capital of Peru?")).not.toContain("notes");
});
