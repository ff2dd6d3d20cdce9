/** A target must keep every word that says which device is meant. */
import { isLexiconWord, phraseAt, skip } from "../lexicon/lexicon.js";
import { nounEndsAt } from "../matcher/readings.js";
import type { Hearing } from "../resolver/hearing.js";
import { soundsLikeName } from "../resolver/near-names.js";
import { isNoun, isPlace } from "../resolver/terms.js";
import { textOf, toWords, type Word } from "../words.js";
import { holds, marked, orders, type Range, rangeOf, segmentAt } from "./reading.js";

const and = toWords("and");
const gapMax = 4;

/** The positions of the target's words, with those beside them that the model left out. */
export function widen(positions: number[], hearing: Hearing, isUsed: (at: number) => boolean): number[] {
  const { words, catalogue } = hearing;
  const verbs = orders(hearing);
  const isFree = (at: number) =>
    at >= 0 && at < words.length && !isUsed(at) && !verbs.some((verb) => holds(verb, at));
  const isGrammar = (at: number) =>
    phraseAt(
      words,
      at,
      "particle",
      "participle",
      "filler",
      "slightly",
      "more",
      "be",
      "level",
      "color",
      "white",
      "fully",
    ) !== undefined;
  const isName = (at: number) =>
    isFree(at) &&
    nounEndsAt(words, at, catalogue).length > 0 &&
    (!isGrammar(at) || (catalogue.vocabulary.has(words[at]?.key ?? "") && words[at - 1]?.key === "the"));
  const isLink = (at: number) =>
    phraseAt(words, at, "determiner", "preposition", "and", "all", "except") !== undefined;
  const kept = new Set(positions);
  for (const [index, at] of positions.entries()) {
    const gap = words.map((_, position) => position).slice(at + 1, positions[index + 1] ?? at);
    if (
      gap.length <= gapMax &&
      gap.every((position) => isFree(position) && (isName(position) || isLink(position)))
    ) {
      for (const position of gap)
        if (isName(position) || phraseAt(words, position, "except", "and")) kept.add(position);
    }
  }
  let { start, end } = rangeOf(positions);
  if (phraseAt(words, start, "pronoun") && end === start + 1) return positions;
  // A name that was said whole stays whole, though it may start like a verb.
  for (const from of [start - 3, start - 2, start - 1].filter((at) => at >= 0 && !isUsed(at))) {
    if ((catalogue.labels.at(words, from)[0]?.end ?? 0) > start) while (start > from) kept.add(--start);
  }
  while (!words[start]?.pause && isName(start - 1)) kept.add(--start);
  // Whatever stands between "the" and a noun tells that one from others, known to the site or not.
  const article = [2, 3].find((back) => /^(the|my|our)$/.test(words[start - back]?.key ?? ""));
  const between = Array.from({ length: (article ?? 1) - 1 }, (_, back) => start - 1 - back);
  if (
    between.every((at) => isFree(at) && !isLink(at) && !isGrammar(at) && !words[at + 1]?.pause) &&
    phraseAt(words, start, "sort", "thing")
  ) {
    for (const at of between) kept.add(at);
  }
  // "Knave lights on" is not about every light.
  const before = words[start - 1];
  if (before && isFree(start - 1) && !words[start]?.pause && !isLexiconWord(before.key)) {
    if (soundsLikeName(before, words.slice(start, end), catalogue)) kept.add(start - 1);
  }
  const quantifier = [1, 2, 3].find(
    (back) =>
      phraseAt(words, start - back, "all") && skip(words, start - back, "all", "determiner") === start,
  );
  if (quantifier && isFree(start - quantifier)) kept.add(start - quantifier);
  while (
    !words[end]?.pause &&
    isName(end) &&
    (words[end]?.number === undefined || catalogue.numbered.has(words[end - 1]?.key ?? ""))
  )
    kept.add(end++);
  return [...kept].sort((a, b) => a - b);
}

/** Without the verb before the device, or what is only said of it: "the sluice's leaking", "the music playing". */
export function trim(positions: number[], hearing: Hearing): number[] {
  const { words, catalogue } = hearing;
  const isForeign = (at: number) =>
    !catalogue.vocabulary.has(words[at]?.key ?? "") &&
    !phraseAt(words, at, "sort", "thing", "room", "property");
  const [first = 0] = positions;
  const verbEnd = phraseAt(words, first, "verb", "turn")?.end ?? first;
  const rest = positions.filter((at) => at >= verbEnd);
  // In "the dock lights", dock is no verb.
  const isNamePart =
    /^(the|my|our)$/.test(words[first - 1]?.key ?? "") ||
    orders(hearing).some(({ end }) => skip(words, end, "particle") === first && !words[first]?.pause);
  const isVerb = !isNamePart && (isForeign(first) || (verbEnd > first + 1 && positions.includes(first + 1)));
  const kept = rest.length > 0 && isVerb ? rest : positions;
  const saidAt = kept.findIndex((at, index) => {
    const isLink =
      /^(is|are)$/.test(words[at]?.key ?? "") ||
      (words[at]?.key === "'s" && /(ing|ed)$/.test(words[at + 1]?.key ?? "ing"));
    return index > 0 && (isLink || phraseAt(words, at, "state")) && kept.slice(index).every(isForeign);
  });
  return saidAt > 0 && words[kept[saidAt] ?? 0]?.key !== "on" ? kept.slice(0, saidAt) : kept;
}

/** The words at those positions as a target, with "and" for each comma of a list. */
export function targetAt(positions: number[], words: readonly Word[]): string {
  const isListed = positions.some((at) => words[at]?.key === "and");
  return textOf(
    positions.flatMap((at, index) => {
      const before = positions[index - 1];
      const isParted =
        isListed && before !== undefined && words.slice(before + 1, at + 1).some(({ pause }) => pause);
      const isJoined =
        phraseAt(words, at, "and", "except", "preposition") || phraseAt(words, before ?? at, "and", "except");
      return isParted && !isJoined ? [...and, words[at] as Word] : [words[at] as Word];
    }),
  );
}

/** Each "in the loft" that no action took. */
export function unusedPlaces(hearing: Hearing, isUsed: (at: number) => boolean): Range[] {
  const { words, catalogue } = hearing;
  return words.flatMap((word, at) => {
    const start = skip(words, at + 1, "determiner");
    if (!/^(in|on|inside|at)$/.test(word.key) || isUsed(start)) return [];
    const end = nameEndAt(start, hearing, isUsed);
    const terms = catalogue.termsOf(words.slice(start, end));
    return terms.some(isPlace) && !terms.some(isNoun) ? [{ start: at, end }] : [];
  });
}

/** Each "but the heater", and each "and the fan" that ends a list, that no action took. */
export function unusedItems(hearing: Hearing, isUsed: (at: number) => boolean): Range[] {
  const { words } = hearing;
  return marked(hearing, "except", "and").flatMap(({ role, start: at, end: after }) => {
    const start = skip(words, after, "determiner", "preposition");
    const end = nameEndAt(start, hearing, isUsed);
    const isPlainException = role === "except" && words[at]?.key !== "but";
    if (isUsed(start) || start >= words.length) return [];
    if (end === start) return isPlainException ? [{ start: at, end: segmentAt(words, start).end }] : [];
    const isWhole =
      skip(words, end, "filler", "likewise", "particle") >= segmentAt(words, start).end || isUsed(end);
    return isPlainException || isWhole ? [{ start: at, end }] : [];
  });
}

/** Each name that follows an order and that no action took. */
export function unusedOrders(hearing: Hearing, isUsed: (at: number) => boolean): Range[] {
  const { words, catalogue } = hearing;
  return orders(hearing).flatMap(({ role, start, end }) => {
    const isAside = role === "urge" || /^(to|i|we|can|will|not)$/.test(words[start - 1]?.key ?? "");
    const object = skip(words, end, "particle", "determiner");
    const name = catalogue.labels.at(words, object)[0];
    const isTaken =
      name &&
      words.some(
        (_, at) =>
          isUsed(at) &&
          words[at]?.key === words[name.end - 1]?.key &&
          words[at - 1]?.key === words[name.end - 2]?.key,
      );
    return name && !isAside && !isTaken && !isUsed(object) && !isUsed(name.end - 1)
      ? [{ start: object, end: name.end }]
      : [];
  });
}

export function nameEndAt(start: number, hearing: Hearing, isUsed: (at: number) => boolean): number {
  const { words, catalogue } = hearing;
  const verbs = orders(hearing);
  let end = start;
  while (
    end < words.length &&
    !isUsed(end) &&
    (end === start || !words[end]?.pause) &&
    !verbs.some((verb) => holds(verb, end))
  ) {
    const next = Math.max(end, ...nounEndsAt(words, end, catalogue));
    if (next === end) break;
    end = next;
  }
  return end;
}
