import { describe, expect, test } from "vitest";
import { createBias } from "../../src/voice/hearing/bias.js";
import { interruptionIn } from "../../src/voice/hearing/interruption.js";
import { judge, judgeYesOrNo } from "../../src/voice/hearing/judge.js";
import { search } from "../../src/voice/hearing/search.js";
import { afterWakePhrase } from "../../src/voice/hearing/wake.js";
import { guesses, startBarn } from "./site.js";

async function judged(list) {
  const { runtime } = await startBarn();
  return judge(list, (text) => runtime.parts.language.match(text, {}), "careful");
}

describe("choosing among guesses", () => {
  test.each([
    ["the opposite", { "Turn on the sprinkler": -0.5, "Turn off the sprinkler": -1.5 }],
    ["another number", { "Set the skylight to 15%": -0.5, "Set the skylight to 50%": -1.2 }],
    ["another device", { "Turn on the oven": -0.5, "Turn on the lantern": -2 }],
    ["a lost duration", { "Run the sprinkler": -0.5, "Run the sprinkler for two minutes": -2 }],
    ["a lost negation", { "Do open the skylight": -0.5, "Don't open the skylight": -1.5 }],
    [
      "the opposite, in words for the model",
      { "Get that contraption going up": -0.2, "Get that contraption going down": -1 },
    ],
    ["words that barely fit the sound", { "Open the skylight": -9 }],
  ])("is unsure with %s", async (_what, scores) => {
    expect(await judged(guesses(scores))).toMatchObject({ text: Object.keys(scores)[0], unsure: true });
  });

  test.each([
    ["a distant opposite", { "Turn on the sprinkler": -0.1, "Turn off the sprinkler": -4 }],
    [
      "a rival that comes to the same",
      { "Set the skylight to 50%": -0.5, "Set a skylight to fifty percent": -0.9 },
    ],
  ])("is sure despite %s", async (_what, scores) => {
    expect(await judged(guesses(scores))).toMatchObject({ text: Object.keys(scores)[0], unsure: false });
  });

  test("prefers a close guess that sounds alike and makes sense", async () => {
    const heard = await judged(guesses({ "Tern on the sprint clerk": -1, "Turn on the sprinkler": -2 }));
    expect(heard).toMatchObject({ text: "Turn on the sprinkler", unsure: false });
  });

  test("does not let the bias bend an unknown device into a known one", async () => {
    const bent = { text: "Turn on the lantern", score: 1, acoustic: -4 };
    expect(await judged([bent, ...guesses({ "Turn on the dishwasher": -1.5 })])).toMatchObject({
      unsure: true,
    });
  });

  test("reads on past the full stop of a pause", async () => {
    const { understanding } = await judged(guesses({ "Run the sprinkler. For two minutes.": -0.3 }));
    expect(understanding).toMatchObject({
      calls: [{ input: { device: "sprinkler", for: expect.anything() } }],
    });
  });

  test("weighs yes against no, and takes no yes on trust", () => {
    expect(judgeYesOrNo(guesses({ "Yes.": -0.2, "No.": -4 }))).toEqual({ text: "Yes.", unsure: false });
    expect(judgeYesOrNo(guesses({ "Yes.": -0.6, "No.": -1.5 }))).toEqual({ text: "Yes.", unsure: true });
    expect(judgeYesOrNo(guesses({ "This.": -0.3, "Yes.": -2 }))).toEqual({ text: "Yes.", unsure: true });
    expect(judgeYesOrNo(guesses({ "Now.": -0.3, "No.": -2 }))).toEqual({ text: "No.", unsure: false });
    expect(judgeYesOrNo(guesses({ "Close the skylight.": -0.3, "Yes.": -4 }))).toBeUndefined();
  });
});

describe("an unsure utterance", () => {
  test("is read back, and moves nothing until a sure yes", async () => {
    const { runtime, state } = await startBarn();
    const asked = await runtime.ask({ text: "Turn on the sprinkler.", unsure: true });
    expect(asked).toMatchObject({
      reply: expect.stringMatching(/^Did you say "Turn on the sprinkler"\?/),
      actions: [],
    });
    expect(await runtime.ask({ text: "yes", unsure: true })).toMatchObject({ asks: "proposal", actions: [] });
    expect(state("sprinkler")).toEqual({ on: false });
    await runtime.ask("yes");
    expect(state("sprinkler")).toEqual({ on: true });
  });

  test("approves nothing, but may read", async () => {
    const { runtime, state } = await startBarn();
    expect(await runtime.ask({ text: "is the oven on", unsure: true })).toMatchObject({ stopReason: "done" });
    await runtime.ask("turn on the oven");
    expect(await runtime.ask({ text: "yes", unsure: true })).toMatchObject({ asks: "approval" });
    expect(state("oven")).toEqual({ on: false });
  });
});

test("the search leans toward a name, and takes the bonus back from a word that only starts like it", async () => {
  const pieces = ["", "", "", " the", " lent", " lan", "tern", "ding"];
  const tree = {
    1: { 3: 0 },
    3: { 4: -0.4, 5: -1.2 },
    4: { 2: 0 },
    5: { 7: -0.2, 6: -0.9 },
    6: { 2: 0 },
    7: { 2: 0 },
  };
  const decode = async (steps) =>
    steps.map(({ token }) => ({
      slot: 0,
      next: Object.entries(tree[token])
        .map(([next, logProbability]) => ({ token: Number(next), logProbability }))
        .sort((a, b) => b.logProbability - a.logProbability),
    }));
  const order = async (names) => (await search(decode, pieces, createBias(names), 9)).map(({ text }) => text);
  expect(await order([])).toEqual(["the lent", "the landing", "the lantern"]);
  expect(await order(["Lantern"])).toEqual(["the lantern", "the lent", "the landing"]);
});

test.each([
  ["Computer, open the skylight.", "open the skylight."],
  ["Hey computer.", ""],
  ["Hey, bridal! Lantern to -5", "Lantern to -5"],
  ["OK, farm house, stop", "stop"],
  ["My computer is slow.", undefined],
  ["Computers are slow.", undefined],
  ["Commuter trains are slow.", undefined],
  ["Hey, Bradley!", undefined],
  ["Okay, farm hands.", undefined],
])("after the wake phrase in %j comes %j", (text, rest) => {
  expect(afterWakePhrase(text, ["computer", "hey bridle", "okay farmhouse"])).toBe(rest);
});

test.each([
  ["The lantern is stop everything on", "The lantern is on.", "emergency"],
  ["Stop everything", "Stopped the sprinkler.", "emergency"],
  ["The lantern stop is on", "The lantern is on.", "alone"],
  ["Stop the sprinkler", "The lantern is on.", "within"],
  ["Don't stop", "The lantern is on.", undefined],
  ["Stop the sprinkler", "Stopped the sprinkler.", undefined],
  ["Work stop", "The workshop is warm.", undefined],
  ["The emergency stop", "The emergency stop is on.", undefined],
  ["or say stop everything", 'Name a device, or say "stop everything".', undefined],
])("%j heard while saying %j is %j", (transcript, own, interruption) => {
  expect(interruptionIn(transcript, own)).toBe(interruption);
});
