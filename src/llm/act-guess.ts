/**
 * A rough guess at the action line, for speed alone. The model checks many guessed tokens in one
 * pass for less than it costs to write them one by one; a wrong guess wastes time and nothing else.
 */
import { commandVerbs, marks, noAction, type Verb } from "../language/action.js";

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
const questionOpeners = wordSet("what what's whats is are how how's which check");
const articles = wordSet("the a an my our your some");
const filler = wordSet(
  "turn switch put make get give please can could would will you i i'd me we want need like to be now " +
    "hey ok okay just for thanks thank bridle do go ahead back tell right",
);
const timeOpeners = wordSet("when whenever if after until before once tomorrow tonight");
const timePrepositions = wordSet("for in at every");
const timeWord = /^(sec|min|hour|morning|evening|night|noon|[ap]m$|\d+(:\d\d|[ap]m))/;

export function guessLine(said: readonly string[]): string {
  const opensTime = (word: string, i: number) =>
    timeOpeners.has(word) ||
    (timePrepositions.has(word) && said.slice(i + 1, i + 3).some((later) => timeWord.test(later)));
  const timeAt = said.findIndex(opensTime);
  const [command, time] = timeAt > 0 ? [said.slice(0, timeAt), said.slice(timeAt)] : [said, []];

  const cue = questionOpeners.has(said[0] ?? "") ? said[0] : command.find((word) => verbCues.has(word));
  const cuedVerb = cue === undefined ? noAction : (verbCues.get(cue) ?? "read");
  const toAt = command.lastIndexOf("to");
  const hasValue = toAt > 0 && (cuedVerb === "set" || /^\d/.test(command[toAt + 1] ?? ""));
  const isKept = (word: string) =>
    word !== cue && !articles.has(word) && !filler.has(word) && !questionOpeners.has(word);
  return [
    hasValue ? "set" : cuedVerb,
    ...(hasValue ? command.slice(0, toAt) : command).filter(isKept),
    ...(hasValue ? [marks.value, ...command.slice(toAt).filter(isKept)] : []),
    ...(time.length > 0 ? [marks.when, ...time] : []),
  ].join(" ");
}
