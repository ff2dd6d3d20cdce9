/** Lengths of time. */
import { dayMs, hourMs, minuteMs } from "../../core/duration.js";
import { mentions, phraseAt, skip } from "../lexicon.js";
import { isChinese, type Word } from "../words.js";

export interface SaidDuration {
  ms: number;
  /** The smallest unit that was said. */
  unitMs: number;
  end: number;
}

/** Reads a length of one or more parts, such as "an hour and a half" or "two minutes thirty". */
export function durationAt(words: readonly Word[], start: number): SaidDuration | undefined {
  const first = partAt(words, start);
  if (!first) return undefined;
  const { ms, end, unitMs } = first;
  const next = durationAt(words, skip(words, end, "and"));
  if (next && next.ms < unitMs) return { ...next, ms: ms + next.ms };
  const share = shareAt(words, end);
  if (share) return { ms: ms + share.value * unitMs, unitMs, end: share.end };
  const { number = 0, pause, text = "" } = words[end] ?? {};
  const isPart = number >= 5 && number < 60 && !pause && !isChinese(text) && end + 1 === words.length;
  return isPart && (unitMs === minuteMs || unitMs === hourMs)
    ? { ms: ms + (number * unitMs) / 60, unitMs, end: end + 1 }
    : first;
}

/** The "and a half" after a number or a unit. */
export function shareAt(words: readonly Word[], at: number): { value: number; end: number } | undefined {
  const joint =
    phraseAt(words, at, "and") ??
    (isChinese(words[at]?.text ?? "") ? phraseAt(words, at, "determiner") : undefined);
  const share = joint && phraseAt(words, joint.end, "fraction");
  return share && Number(share.meaning) < 1 ? { value: Number(share.meaning), end: share.end } : undefined;
}

function partAt(words: readonly Word[], start: number): SaidDuration | undefined {
  const fraction = phraseAt(words, start, "fraction");
  const count = fraction ? Number(fraction.meaning) : words[start]?.number;
  if (count === undefined || count < 0) return undefined;
  const share = shareAt(words, fraction?.end ?? start + 1);
  const unit = phraseAt(words, skip(words, share?.end ?? fraction?.end ?? start + 1, "roughly"), "timeUnit");
  const unitMs = Number(unit?.meaning);
  return unit && { ms: Math.round((count + (share?.value ?? 0)) * unitMs), unitMs, end: unit.end };
}

export type Length = { ms: number; unitMs: number } | { bare: number };

/** The one length in a span, whatever stands round it. A number with no unit is `bare`, and a unit alone is one of it. */
export function lengthIn(words: readonly Word[]): Length | undefined {
  const lengths: Length[] = [];
  for (let at = 0; at < words.length; at++) {
    const duration = durationAt(words, at);
    const { number } = words[at] as Word;
    if (duration) lengths.push(duration);
    else if (number !== undefined) lengths.push({ bare: number });
    at = (duration?.end ?? at + 1) - 1;
  }
  if (lengths.length > 0) return lengths.length === 1 ? lengths[0] : undefined;
  const unit = phraseAt(words, words.length - 1, "timeUnit");
  const unitMs = Number(unit?.meaning);
  const isOne = unit && !words.at(-1)?.plural && !mentions(words, "vague") && unitMs !== dayMs;
  return isOne ? { ms: unitMs, unitMs } : undefined;
}

/** Reads a number of times, such as "three times", "x2" or "twice". */
export function countIn(words: readonly Word[]): number | undefined {
  const counts = words.flatMap(({ number }, at) => number ?? phraseAt(words, at, "count")?.meaning ?? []);
  return counts.length === 1 ? Number(counts[0]) : undefined;
}
