/**
 * A rough guess at how the action line starts, for speed alone. A guessed token that rides with the
 * prompt costs under half of a pass of its own; a wrong guess wastes that time and nothing else.
 */
import { commandVerbs, marks, type Verb } from "../language/action.js";
import { copyableWords } from "./act-prompt.js";

const wordSet = (text: string) => new Set(text.split(" "));
const cuesFor = (verb: Verb, text: string) => text.split(" ").map((cue) => [cue, verb] as const);

const verbCues = new Map<string, Verb>([
  ...commandVerbs.map((verb) => [verb, verb] as const),
  ...cuesFor("on", "start run activate enable"),
  ...cuesFor("off", "stop kill cut deactivate disable"),
  ...cuesFor("close", "shut"),
  ...cuesFor("set", "change adjust"),
  ...cuesFor("up", "increase raise brighten"),
  ...cuesFor("down", "decrease lower dim reduce"),
]);
/** Words with which a sentence is too seldom a plain command for a guess to pay. */
const doubts = wordSet(
  "don't dont not never no what what's why how is are was were did if when i'm it's had has said told",
);
const filler = wordSet(
  "the a an my our your some turn switch put make get give please can could would will you i i'd me we " +
    "want need like to be now hey hi ok okay um uh just for thanks thank bridle go ahead back kindly",
);

/** Empty when there is no good guess. */
export function guessLine(utterance: string): string {
  // Greetings and reasons tend to be set off by punctuation.
  const parts = utterance.split(/[,.?!] /).map((part) => copyableWords(part));
  const said = parts.findLast((words) => words.some((word) => verbCues.has(word))) ?? [];
  const cue = said.find((word) => verbCues.has(word));
  if (cue === undefined || said.some((word) => doubts.has(word))) return "";

  const valueAt = said.findIndex(
    (word, i) => word === "to" && (cue === "set" || /^\d/.test(said[i + 1] ?? "")),
  );
  const kept = (words: string[]) => words.filter((word) => word !== cue && !filler.has(word));
  const line =
    valueAt < 0
      ? [verbCues.get(cue), ...kept(said)]
      : ["set", ...kept(said.slice(0, valueAt)), marks.value, ...kept(said.slice(valueAt))];
  return line.join(" ");
}
