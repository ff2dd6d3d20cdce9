import { expect, test } from "vitest";
import { isBareStop, isEmergencyStop, yesOrNo } from "../../src/language/read/phrases.js";
import type { Clarification, Focus } from "../../src/language/understanding.js";
import { farm, gist, inn, languageOf, teahouse } from "./sites.js";

/** Carries the focus and the open question from turn to turn through JSON, as a session does. */
async function talk(site, ...utterances: string[]): Promise<string[]> {
  const language = languageOf(site);
  const gists: string[] = [];
  let focus: Focus | undefined;
  let question: Clarification | undefined;
  for (const utterance of utterances) {
    const answered = question && language.answer(question, utterance, { focus });
    const understood = answered ?? (await language.read(utterance, { focus }))?.understanding;
    const stored = JSON.parse(JSON.stringify(understood ?? {}));
    question = stored.question;
    if (stored.kind === "calls")
      focus = { ...stored, sent: stored.calls.filter(({ tool }) => tool === "set") };
    gists.push(gist(understood));
  }
  return gists;
}

test.each([
  [["start the milk pump", "stop it"], "milk on=false"],
  [["start the milk pump", "is it on?"], "read milk"],
  [["set bay 1 to 40", "and bay 2"], "bay2 position=40"],
  [["open the north vent", "and the south one", "close both"], "north position=0; south position=0"],
  [["open the north vent", "and the south one", "close it"], "south position=0"],
  [["open the north vent", "close that and open the other one"], "north position=0; south position=100"],
  [["raise the paddle speed", "a bit more"], "rate value+"],
  [["start the milk pump", "stop the pump"], "milk on=false"],
  [["open the vent", "north"], "north position=100"],
  [["open the vent for 2 minutes", "the second one, please"], "south position=100 120s"],
  [["open the vent", "both"], "north position=100; south position=100"],
  [["open the vent", "neither"], "nothing"],
  [["open the vent", "start the milk pump"], "milk on=true"],
  [["open the vent", "yes"], "nothing"],
  [["open the vent and stop the pump", "south", "the one in the dairy"], "south position=100; milk on=false"],
  [["turn it off", "the buttermaker"], "churn on=false"],
])("%j", async (utterances, expected) => {
  expect((await talk(farm, ...utterances)).at(-1)).toBe(expected);
});

test("a question tells apart devices of one name, in the speaker's locale", async () => {
  expect((await languageOf(inn).match("bedside light on", {})).question.text).toBe(
    "Which one: Bedside Light (Guest Room 1) or Bedside Light (Guest Room 2)?",
  );
  expect((await languageOf(teahouse).match("开灯", {})).question.text).toBe("哪一个：纸灯、壁灯还是阳台灯？");
  expect(await talk(teahouse, "开灯", "阳台的")).toEqual(["ask paper wall deck", "deck on=true"]);
});

test("undo gives the calls that the last turn left, and otherwise says that there are none", async () => {
  const undo = [{ tool: "set", input: { device: "milk", set: { on: false } } }];
  expect(
    gist(await languageOf(farm).match("undo that", { focus: { devices: ["milk"], request: [], undo } })),
  ).toBe("milk on=false");
  expect(gist(await languageOf(farm).match("undo that", {}))).toBe("declined");
});

test("the harness's phrases are whole utterances", () => {
  for (const text of ["Emergency stop!", "stop everything, please", "E-STOP", "紧急停止！", "请全部停止"]) {
    expect([isEmergencyStop(text), isBareStop(text)], text).toEqual([true, false]);
  }
  for (const text of ["stop", "Stop, stop, STOP!", "please stop it", "停下"]) {
    expect([isEmergencyStop(text), isBareStop(text)], text).toEqual([false, true]);
  }
  for (const text of ["stop the pump", "where is the emergency stop", "don't stop everything", ""]) {
    expect([isEmergencyStop(text), isBareStop(text)], text).toEqual([false, false]);
  }
  expect(["Yes, please.", "ok go ahead", "好的"].map(yesOrNo)).toEqual([true, true, true]);
  expect(["No thanks", "no, don't", "算了"].map(yesOrNo)).toEqual([false, false, false]);
  expect(["yes and no", "no the other one", "please"].map(yesOrNo)).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});
