/**
 * A span of time as a line of symbols that belong to no language, each with a space after it:
 *
 *     6  6:30  3rd   a number, a clock face, an ordinal       #60000  a length in ms     u60000  a unit with no number
 *     d1  d-1        so many days from today                  w12345  days of the week   m3      a month
 *
 * The rest are the keys of `time` in a pack, such as `every`, `until`, `evening` and `sunset`.
 */
import { phraseAt } from "../lexicon.js";
import { packs } from "../packs.js";
import { isChinese, type Word } from "../words.js";
import { durationAt } from "./durations.js";

/** Undefined if a word has nothing to do with time. With `isLenient` such words are left out. */
export function symbolsOf(words: readonly Word[], isLenient = false): string | undefined {
  const symbols: string[] = [];
  for (let at = 0; at < words.length; ) {
    const next = symbolAt(words, at);
    if (!next && !isLenient) return undefined;
    symbols.push(next?.symbol ?? "");
    at = next?.end ?? at + 1;
  }
  const locale = words.some(({ text }) => isChinese(text)) ? "zh" : (words[0]?.locale ?? "en");
  const line = packs[locale].timeOrder.reduce(
    (text, [pattern, order]) => text.replace(pattern, order),
    symbols.filter(Boolean).join(" "),
  );
  return line && `${line.trim()} `;
}

function symbolAt(words: readonly Word[], at: number): { symbol: string; end: number } | undefined {
  const { text, number } = words[at] as Word;
  const phrase = phraseAt(words, at, "time");
  const duration = durationAt(words, at);
  const unit = phraseAt(words, at, "timeUnit");
  if (duration && duration.end > (phrase?.end ?? 0)) return { symbol: `#${duration.ms}`, end: duration.end };
  if (phrase && phrase.end >= (unit?.end ?? 0)) {
    const { meaning, end } = phrase;
    // A plural day or part of a day means a repeat.
    const { plural, key } = words[end - 1] as Word;
    const repeats = plural && key.length > 4 && /^(?:w\d|morning|afternoon|evening|night)/.test(meaning);
    return { symbol: repeats ? `every ${meaning}` : meaning, end };
  }
  if (unit) return { symbol: `u${unit.meaning}`, end: unit.end };
  if (/^\d+(?:[:.]\d\d|st|nd|rd|th)?$/.test(text)) return { symbol: text.replace(".", ":"), end: at + 1 };
  if (number !== undefined) return { symbol: String(number), end: at + 1 };
  const idle = phraseAt(words, at, "filler", "roughly", "determiner");
  return idle && { symbol: "", end: idle.end };
}
