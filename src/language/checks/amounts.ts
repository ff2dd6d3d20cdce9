/** Each value must be the one that was said, in full, and "to" is not "by". */
import type { Action } from "../action.js";
import { phraseAt, skip } from "../lexicon/lexicon.js";
import type { Hearing } from "../resolver/hearing.js";
import { quantityAt } from "../values.js";
import { textOf, type Word } from "../words.js";
import { holds, marked, type Range, setPhrases } from "./reading.js";

function linkBefore(words: readonly Word[], start: number): string | undefined {
  let at = start - 1;
  while (at > 0 && phraseAt(words, at, "determiner", "roughly") && words[at]?.key !== "another") at--;
  return words[at]?.key;
}

/** The action with its value read from the utterance, where it stands at `range`. Undefined if it cannot be squared. */
export function squareValue(action: Action, range: Range, hearing: Hearing): Action | undefined {
  const { words } = hearing;
  const start = phraseAt(words, range.start - 1, "minus")
    ? range.start - 1
    : skip(words, range.start, "to", "by", "determiner");
  const said = quantityAt(words, start);
  const isStep = action.verb === "up" || action.verb === "down";
  if (!said) {
    const vague =
      phraseAt(words, range.start, "slightly", "more", "particle", "fully") ??
      phraseAt(words, range.start - 1, "slightly");
    const isJunk = isStep && !words.slice(range.start, range.end).some(({ number }) => number !== undefined);
    return (vague || isJunk) && action.verb !== "set" ? { ...action, value: undefined } : action;
  }
  const value = textOf(words.slice(start, Math.max(said.end, range.end)));
  const link = linkBefore(words, start);
  const after = phraseAt(words, said.end, "particle");
  const isRelative =
    link === "by" ||
    link === "another" ||
    (said.quantity.number !== undefined &&
      link !== "to" &&
      link !== "at" &&
      /^(up|down)/.test(after?.meaning ?? ""));
  if (isStep)
    return {
      ...action,
      value,
      verb: link === "to" || said.quantity.number === undefined ? "set" : action.verb,
    };
  if (!isRelative) return { ...action, value };
  const ways = new Set(
    marked(hearing, "verb", "particle").map(({ meaning }) =>
      /^(up|open)/.test(meaning) ? "up" : /^(down|close)/.test(meaning) ? "down" : undefined,
    ),
  );
  ways.delete(undefined);
  const [way, other] = ways;
  return way && !other ? { ...action, value, verb: way } : undefined;
}

/** The values that were said as values and that no action took: "to 40", "40 percent", "to half". */
export function unusedValues(hearing: Hearing, isUsed: (at: number) => boolean): Range[] {
  const { words } = hearing;
  const names = setPhrases(hearing);
  const ranges: Range[] = [];
  const isAfterthought = (start: number, end: number) =>
    skip(words, end, "filler", "correction") === words.length &&
    words
      .slice(0, start)
      .some(({ number }, at) => number !== undefined && isUsed(at) && linkBefore(words, at) === "to");
  for (let start = 0; start < words.length; start++) {
    const said = quantityAt(words, start);
    if (!said || isUsed(start) || isUsed(said.end - 1) || names.some((name) => holds(name, start))) continue;
    const { number, unit, level, color } = said.quantity;
    const link = linkBefore(words, start) ?? "";
    const isLinked = link === "to" || link === "by";
    const isDescribed =
      /^(is|are|was|it|at|from|read|say|already|only|over|not)$/.test(link) && link !== "it";
    const isCorrection =
      number !== undefined &&
      words[start]?.text !== "one" &&
      (marked(hearing, "correction").some(({ end }) => end === start) || isAfterthought(start, said.end));
    if (
      isCorrection ||
      (isLinked && (number !== undefined || level || color)) ||
      (unit && !isDescribed && words[start]?.number !== undefined)
    ) {
      ranges.push({ start, end: said.end });
    }
    start = said.end - 1;
  }
  return ranges;
}
