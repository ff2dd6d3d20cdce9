import { describe, expect, test } from "vitest";
import { createBias } from "../../src/voice/recognition/bias.js";
import { interruptionIn } from "../../src/voice/recognition/interruption.js";
import { judge, judgeYesOrNo } from "../../src/voice/recognition/judge.js";
import { recognise } from "../../src/voice/recognition/recognise.js";
import { search } from "../../src/voice/recognition/search.js";
import { afterWakePhrase, forcedStartOf } from "../../src/voice/recognition/wake.js";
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
    ["a remark", { "Open the skylight": -0.5, "Who opened the skylight": -2 }],
    ["a lost negation", { "Do open the skylight": -0.5, "Don't open the skylight": -1.5 }],
    [
      "the opposite, in words for the model",
      { "Get that contraption going up": -0.2, "Get that contraption going down": -1 },
    ],
    ["what sounds the same as its opposite", { "And lock the stable door": -0.2 }],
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

  test("does not let the bias choose a number, or a verb", async () => {
    for (const [text, closer] of [
      ["Set the skylight to 15%", "Set the skylight to 50%"],
      ["Turn off the lantern", "Turn on a lamp turn"],
      ["Turn off the light", "Turn on the slight light"],
    ]) {
      expect(await judged([{ text, score: 3, acoustic: -2 }, ...guesses({ [closer]: -1.5 })])).toMatchObject({
        text,
        unsure: true,
      });
    }
  });

  test("does not drop a word to make a command of a remark", async () => {
    const heard = await judged(guesses({ "We turned on the sprinkler": -0.5, "Turn on the sprinkler": -3 }));
    expect(heard).toMatchObject({ text: "We turned on the sprinkler" });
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
      next: new Map(Object.entries(tree[token]).map(([next, chance]) => [Number(next), chance])),
    }));
  const order = async (names, forcedStart?) =>
    (await search(decode, pieces, createBias(names), 9, forcedStart)).map(({ text }) => text);
  expect(await order([])).toEqual(["the lent", "the landing", "the lantern"]);
  expect(await order(["Lantern"])).toEqual(["the lantern", "the lent", "the landing"]);
  const forcedStart = forcedStartOf("the landing", pieces);
  expect(await order([], { ...forcedStart, acousticMin: -2 })).toEqual(["the landing"]);
  expect(await order([], { ...forcedStart, acousticMin: -1 })).toEqual([]);
});

describe("the wake phrase", () => {
  async function heard(quick, careful = quick) {
    const { runtime } = await startBarn();
    const recogniser = {
      transcribe: async (_speech, _names, effort) => guesses(effort === "quick" ? quick : careful),
    };
    const frames = [{ samples: new Float32Array(512), speech: 1 }];
    return recognise(
      frames,
      recogniser,
      { ...runtime.parts, scene: {}, wakePhrases: ["hey farmhouse"] },
      false,
    );
  }

  test.each([
    ["alone, and close behind", { "Hay for mouse.": -1, "Hey farmhouse.": -5 }, true],
    ["alone, and far behind", { "Hey, Thomas.": -1, "Hey farmhouse.": -10 }, false],
    [
      "further behind, before a command",
      { "Hay for mouse, open the skylight": -1, "Hey farmhouse, open the skylight": -8 },
      true,
    ],
    ["as far behind, before other talk", { "Hay for mice is dear": -1, "Hey farmhouse is dear": -8 }, false],
    ["with its greeting misheard, before a command", { "In farmhouse, open the skylight": -1 }, true],
    ["with another word for its greeting, in other talk", { "A farmhouse is for sale": -1 }, false],
  ])("%s", async (_what, scores, woke) => {
    expect(await heard(scores)).toMatchObject({ woke });
  });

  test("is not taken on the quick model's word when that is in doubt", async () => {
    const doubtful = { "Hay for mouse.": -1, "Hey farmhouse.": -3 };
    expect(await heard(doubtful, { "Hey, Thomas.": -1 })).toMatchObject({ woke: false });
  });

  test("is followed by words for the acting model only if both models heard them", async () => {
    const said = (words) => ({ [`Hey farmhouse, ${words}`]: -2.2 });
    const [one, other] = [said("let some fresh air in"), said("let some fresh hair in")];
    expect(await heard(one)).toMatchObject({ woke: true, unsure: false });
    expect(await heard(other, one)).toMatchObject({ text: "let some fresh air in", unsure: true });
  });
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
