/** Where things stand in an utterance. */
import { phraseAt, type Span, spansOf } from "../lexicon/lexicon.js";
import type { Role } from "../lexicon/roles.js";
import type { Hearing } from "../resolver/hearing.js";
import type { Word } from "../words.js";

export interface Range {
  start: number;
  end: number;
}

export const overlaps = (a: Range, b: Range) => a.start < b.end && b.start < a.end;
export const holds = (range: Range, at: number) => range.start <= at && at < range.end;

/** The stretch between punctuation marks, or a "but" or "so", that holds the word. */
export function segmentAt(words: readonly Word[], at: number): Range {
  const starts = (word: Word | undefined) => !word || word.pause || word.key === "but" || word.key === "so";
  let start = at;
  while (start > 0 && !starts(words[start])) start--;
  let end = at + 1;
  while (!starts(words[end])) end++;
  return { start, end };
}

/** Names, places and idioms, whose words do not mean what they would alone: a "Morning Room Lamp" tells no time. */
export function setPhrases({ words, catalogue }: Pick<Hearing, "words" | "catalogue">): Range[] {
  const names = words.flatMap((_, start) => {
    const end = Math.max(
      catalogue.labels.at(words, start)[0]?.end ?? 0,
      catalogue.places.at(words, start)[0]?.end ?? 0,
    );
    return end > start + 1 ? [{ start, end }] : [];
  });
  return [...names, ...spansOf(words, "idiom")];
}

/** Phrases of these roles, outside names and idioms. */
export function marked(hearing: Pick<Hearing, "words" | "catalogue">, ...roles: Role[]): Span[] {
  const spans = spansOf(hearing.words, ...roles);
  const fixed = spans.length > 0 ? setPhrases(hearing) : [];
  return spans.filter((span) => !fixed.some((range) => holds(range, span.start) && span.end <= range.end));
}

/** The verbs that give an order, leaving out those that are nouns where they stand. */
export function orders(hearing: Hearing): Span[] {
  const { words } = hearing;
  return marked(hearing, "verb", "turn", "urge").filter(({ start, end }) => {
    const isNoun = phraseAt(words, start, "sort", "property", "thing", "weak") !== undefined;
    const takesObject =
      end > start + 1 ||
      phraseAt(words, end, "determiner", "pronoun", "all") ||
      words[start]?.key === "switch";
    const isNamed =
      /^(the|a|an|my|our|your|some|is|are)$/.test(words[start - 1]?.key ?? "") && !words[start]?.pause;
    return !words[start]?.plural && !isNamed && (!isNoun || takesObject);
  });
}

/** Where the wanted words stand, in order and closest together. Undefined unless all of them do. */
export function positionsOf(
  wanted: readonly Word[],
  words: readonly Word[],
  taken?: ReadonlySet<number>,
): number[] | undefined {
  let best: number[] | undefined;
  const cost = (found: number[]) =>
    (found.at(-1) ?? 0) - (found[0] ?? 0) + (found.some((at) => taken?.has(at)) ? 100 : 0);
  for (let start = 0; start < words.length; start++) {
    if (words[start]?.key !== wanted[0]?.key) continue;
    const found: number[] = [];
    for (let at = start; at < words.length && found.length < wanted.length; at++) {
      if (words[at]?.key === wanted[found.length]?.key) found.push(at);
    }
    if (found.length === wanted.length && (!best || cost(found) < cost(best))) best = found;
  }
  return best;
}

export function rangeOf(positions: readonly number[]): Range {
  return { start: positions[0] ?? 0, end: (positions.at(-1) ?? -1) + 1 };
}
