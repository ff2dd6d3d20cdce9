/** Reads an action's phrases of time and condition. It accounts for every word, or says which it could not. */
import { phraseAt } from "../lexicon/lexicon.js";
import { isChinese, textOf, type Word } from "../words.js";
import { readCondition, type SaidCondition, type Surroundings, type Unclear } from "./conditions.js";
import { plainLine, wordsOfPhrase } from "./plain.js";
import { emptyTiming, readTiming, type Timing } from "./times.js";

/** `if` may be asked once or stand as a rule; `once` is a `when` that is meant for the next time only. */
export type Lead = "if" | "when" | "once" | "while" | "until" | "unless";

export interface When extends Timing {
  conditions: (SaidCondition & { lead: Lead })[];
}

const leads: [Lead, RegExp][] = [
  ["once", /^(?:once|(?:the )?next time(?: that)?|(?:wait|hold off) (?:until|till|for))$/],
  ["while", /^(?:(?:only )?while|whilst|all the time|(?:for )?(?:as|so) long as|只 要)$/],
  ["until", /^(?:(?:or )?(?:until|till|til)|直 到)$/],
  [
    "unless",
    /^(?:unless|except (?:if|when|while)|but not (?:if|when|while)|not if|(?:but )?skip (?:it )?if|除 非)$/,
  ],
  ["if", /^(?:(?:but )?(?:only )?if|provided(?: that)?|providing|assuming|如 果|要 是|假 如)$/],
  [
    "when",
    /^(?:(?:but )?(?:only )?when(?:ever)?|if at any (?:point|time)|if ever|if and when|as soon as|(?:any|every|each) ?time(?: that)?|the (?:moment|minute|second|instant)|after|in case|should|in the event(?: that)?|(?:每 )?当|1 旦)$/,
  ],
];
const leadWordsMax = 4;
const phraseWordsMax = 40;
const conditionWordsMax = 20;

/** Other ways of putting a time. The sun's own doings are times of day. */
const paraphrases: [RegExp, string][] = [
  [/\bby the time it(?:'s| is)\b/i, "by"],
  [
    /^(?!for |in )(.+? (?:sec|second|min|minute|hour)s?) after ((?:the|it|my|our|i|we|someone) (?!sun\b).+)/i,
    "wait $1 when $2",
  ],
  [/\bthe next (hour|day|week)\b/i, "the next 1 $1"],
  [/\b(?:in|within|over|during) the next\b/i, "lasting"],
  [/\b(?:in (?:the )?(?:case|event) of|at the first sign of) (?:an? |any )?/i, "when there is "],
  [/\b(?:until|till) it(?: gets|'s| is) dark/i, "until dusk"],
  [/\b(?:when(?:ever)?|once|as soon as) (?:it(?: gets|'s| is| goes| turns) dark|night falls)/i, "at dusk"],
  [/\b(?:when(?:ever)?|once|as soon as) it(?: gets|'s| is) light/i, "at dawn"],
  [/\b(?:when(?:ever)?|once|as soon as) the sun (?:sets|goes down)/i, "at sunset"],
  [/\b(?:when(?:ever)?|once|as soon as) the sun (?:rises|comes up)/i, "at sunrise"],
  [/\b(?:while|if) it(?:'s| is) dark/i, "from dusk to dawn"],
  [/\bduring (?:the day|daylight)\b|\bwhile the sun(?:'s| is) (?:up|out)/i, "from sunrise to sunset"],
];

export function readWhen(phrases: readonly string[], around: Surroundings): When | Unclear {
  const apart = readPhrases(phrases, around);
  // "If it gets hot" and "over 30" may have been cut apart.
  const joined = "problem" in apart && phrases.length > 1 ? readPhrases([phrases.join(" ")], around) : apart;
  return "problem" in joined ? apart : joined;
}

function readPhrases(phrases: readonly string[], around: Surroundings): When | Unclear {
  let timing = emptyTiming();
  const conditions: When["conditions"] = [];
  // "At six" and "thirty" may have been cut apart, so phrases of time are also tried as one.
  const joined = phrases.length > 1 ? readTimes(phrases.join(" ")) : undefined;
  if (joined) return { ...joined, conditions };
  for (const phrase of phrases) {
    const words = wordsOf(phrase);
    const watched = conditions.at(-1)?.devices ?? around.watched;
    const read =
      words.length <= phraseWordsMax ? readPhrase(words, timing, { ...around, watched }) : undefined;
    if (!read) {
      const said = phrase.slice(0, 80);
      return {
        problem: `I cannot turn "${said}" into an exact time or reading.`,
        chinese: `“${said}”不是确切的时间或读数。`,
      };
    }
    if ("problem" in read) return read;
    const { conditions: more, ...rest } = read;
    timing = rest;
    conditions.push(...more);
  }
  return { ...timing, conditions };
}

/** For a phrase that holds no condition. */
export function readTimes(phrase: string): Timing | undefined {
  const words = wordsOf(phrase);
  return words.length <= phraseWordsMax ? readTiming(plainLine(words), emptyTiming()) : undefined;
}

function wordsOf(phrase: string): Word[] {
  return wordsOfPhrase(paraphrases.reduce((text, [pattern, time]) => text.replace(pattern, time), phrase));
}

/** Times, then perhaps a condition, then the same again. */
function readPhrase(words: Word[], earlier: Timing, around: Surroundings): When | Unclear | undefined {
  const whole = readTiming(plainLine(words), earlier);
  if (whole) return { ...whole, conditions: [] };
  let unclear: Unclear | undefined;
  for (let start = 0; start < words.length; start++) {
    const opening = leadAt(words, start);
    const timing = opening && readTiming(plainLine(words.slice(0, start)), earlier);
    if (!opening || !timing) continue;
    for (let end = words.length; end > opening.end; end--) {
      const condition = readCondition(words.slice(opening.end, end), around);
      const rest =
        condition &&
        readPhrase(
          words.slice(end),
          timing,
          "devices" in condition ? { ...around, watched: condition.devices } : around,
        );
      if (!condition || !rest) continue;
      if ("problem" in condition) unclear ??= condition;
      else if ("problem" in rest) unclear ??= rest;
      else return { ...rest, conditions: [{ ...condition, lead: opening.lead }, ...rest.conditions] };
    }
    // Each further start would only read the same condition again, and the search must stay small.
    return unclear;
  }
  return unclear;
}

function leadAt(words: readonly Word[], start: number): { lead: Lead; end: number } | undefined {
  for (let end = Math.min(words.length, start + leadWordsMax); end > start; end--) {
    const said = words
      .slice(start, end)
      .map(({ text, number }) => number ?? text)
      .join(" ");
    const lead = leads.find(([, pattern]) => pattern.test(said))?.[0];
    if (lead) return { lead, end };
  }
  // Chinese may mark a condition at its end alone.
  return start === 0 && isChinese(textOf(words)) && /时候?$/.test(textOf(words))
    ? { lead: "when", end: 0 }
    : undefined;
}

/** Where a condition that begins at `start` ends, if it can be read whole and its subject is known. Longest first. */
export function conditionEndsIn(
  words: readonly Word[],
  start: number,
  catalogue: Surroundings["catalogue"],
): number[] {
  const opening = isChinese(words[start]?.text ?? "") ? undefined : leadAt(words, start);
  const ends: number[] = [];
  for (let end = Math.min(words.length, start + conditionWordsMax); opening && end > opening.end; end--) {
    // In "in case of a leak close the valve", close gives the order.
    const isOrder =
      !words[end]?.pause &&
      !words[end - 1]?.plural &&
      phraseAt(words, end - 1, "verb") &&
      phraseAt(words, end, "determiner");
    const pauseAt = words.findLastIndex(({ pause }, at) => pause && at > start && at < end);
    // Only a number or a second condition carries it on past a comma.
    const isOverrun =
      pauseAt > 0 &&
      !words
        .slice(pauseAt, end)
        .some(({ key, number }) => number !== undefined || key === "and" || key === "or");
    const condition =
      isOrder || isOverrun
        ? undefined
        : readCondition(words.slice(opening.end, end), { catalogue, moved: [] });
    if (condition && ("source" in condition || condition.isAmbiguous)) ends.push(end);
  }
  return ends;
}
