/** The verbs that the speaker used, and which pull the same way. */
import { parseActions, type Verb } from "../action.js";
import { phraseAt } from "../lexicon/lexicon.js";
import type { Hearing } from "../resolver/hearing.js";
import { holds, marked, orders, type Range, segmentAt } from "./reading.js";

const opposites: [Verb[], Verb[]][] = [
  [
    ["on", "open", "play"],
    ["off", "close", "pause"],
  ],
  [["lock"], ["unlock"]],
  [["up"], ["down"]],
  [["mute"], ["unmute"]],
  [["next"], ["previous"]],
];

export function sidesOf(verb: Verb): { same: Verb[]; opposite: Verb[] } {
  const [same = [verb], opposite = []] =
    opposites.flatMap((pair) => [pair, pair.toReversed()]).find(([side]) => side?.includes(verb)) ?? [];
  return { same, opposite };
}

/** The verbs said. "On" counts only where it is no preposition. */
export function verbsSaid(hearing: Hearing): (Range & { verb: Verb; isOrder: boolean })[] {
  const { words } = hearing;
  const ordered = orders(hearing);
  return marked(hearing, "verb", "particle", "participle").flatMap(({ role, meaning, start, end }) => {
    const parsed = parseActions(meaning);
    const verb = parsed.ok ? parsed.actions[0]?.verb : undefined;
    const turn = ordered.findLast(
      (order) => order.start <= start && holds(segmentAt(words, start), order.start),
    );
    const isPlacing =
      /^(on|off)$/.test(words[start]?.key ?? "") && turn?.end !== start && phraseAt(words, end, "determiner");
    const isSwitching = /^(turn|switch|power)$/.test(words[turn?.start ?? -1]?.key ?? "");
    const isTerse = !turn && words.length <= 5 && !words.some(({ key }) => key === "is" || key === "are");
    // "Water" and "light" are as often nouns, and "out" and "off" go with many verbs.
    const isOrder =
      role === "particle"
        ? isSwitching ||
          (/^(up|down)$/.test(meaning) && phraseAt(words, start - 1, "pronoun") !== undefined) ||
          ((isTerse || words[turn?.start ?? -1]?.key === "put") && words[start]?.key !== "out")
        : turn?.start === start && !meaning.startsWith("on ~") && words[start - 1]?.key !== "too";
    return verb && !isPlacing ? [{ verb, start, end, isOrder }] : [];
  });
}

/** Whether the speaker used this verb, or one like it. */
export function isVerbSaid(verb: Verb, hearing: Hearing): boolean {
  const isNoun = ({ start }: Range) =>
    phraseAt(hearing.words, start, "sort", "cue") && !orders(hearing).some((order) => order.start === start);
  return verbsSaid(hearing).some((said) => sidesOf(verb).same.includes(said.verb) && !isNoun(said));
}
