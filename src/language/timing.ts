/** Finds where phrases of time stand, and reads plain durations. What any other phrase means is left to automation. */
import { phraseAt, skip } from "./lexicon/lexicon.js";
import { isChinese, keyOf, toWords, type Word } from "./words.js";

export interface SaidDuration {
  ms: number;
  end: number;
}

/** "ten minutes", "an hour and a half", "for another 2 minutes 30 seconds". */
export function durationAt(words: readonly Word[], start: number): SaidDuration | undefined {
  const first = partAt(words, skip(words, start, "for", "roughly"));
  if (!first) return undefined;
  let { ms, end, unitMs } = first;
  for (;;) {
    const next = partAt(words, words[end]?.key === "and" ? end + 1 : end);
    if (next && next.unitMs < unitMs) {
      ms += next.ms;
      ({ end, unitMs } = next);
    } else if (keyOf(words.slice(end, end + 3)) === "and a half")
      return { ms: ms + unitMs / 2, end: end + 3 };
    else if (keyOf(words.slice(end, end + 3)) === "and a quarter")
      return { ms: ms + unitMs / 4, end: end + 3 };
    else if (isBarePart(words, end, unitMs))
      return { ms: ms + ((words[end]?.number ?? 0) * unitMs) / 60, end: end + 1 };
    else return { ms, end };
  }
}

/** The thirty of "two minutes thirty". */
function isBarePart(words: readonly Word[], at: number, unitMs: number): boolean {
  const { number = 0, pause, text } = words[at] ?? {};
  const isPart =
    number >= 5 &&
    number < 60 &&
    !pause &&
    !isChinese(text ?? "") &&
    (unitMs === 60_000 || unitMs === 3_600_000);
  return isPart && endsThought(words[at + 1]);
}

function endsThought(next: Word | undefined): boolean {
  return !next || next.pause || /^(and|then|please|at|every|if|when)$/.test(next.key);
}

function partAt(words: readonly Word[], start: number): (SaidDuration & { unitMs: number }) | undefined {
  const whole =
    /(?:for the next|another)$/.test(keyOf(words.slice(Math.max(start - 3, 0), start))) &&
    phraseAt(words, start, "timeUnit");
  if (whole) return { ms: Number(whole.meaning), unitMs: Number(whole.meaning), end: whole.end };
  const fraction = phraseAt(words, start, "fraction");
  let count = fraction ? Number(fraction.meaning) : words[start]?.number;
  if (count === undefined || count < 0) return undefined;
  let at = fraction?.end ?? start + 1;
  const half = ["and a half", "个 半"].find(
    (said) => keyOf(words.slice(at, at + said.split(" ").length)) === said,
  );
  if (half) {
    count += 0.5;
    at += half.split(" ").length;
  }
  const unit = phraseAt(words, skip(words, at, "roughly"), "timeUnit");
  return (
    unit && { ms: Math.round(count * Number(unit.meaning)), unitMs: Number(unit.meaning), end: unit.end }
  );
}

/** The length of a phrase that says only how long. */
export function plainDurationMs(phrase: string): number | undefined {
  const words = toWords(phrase);
  const duration = durationAt(words, 0);
  return duration?.end === words.length ? duration.ms : undefined;
}

const clockFace = /^\d{1,2}:\d\d$/;
const timeWordsMax = 24;

/** Where a delay, clock time or repeat that begins at `start` could end, longest first. */
export function timeEndsAt(words: readonly Word[], start: number): number[] {
  if (isBareLength(words, start)) return [start + 2];
  const ends: number[] = [];
  let led = false;
  let anchored = false;
  for (let at = start; at < Math.min(words.length, start + timeWordsMax); ) {
    const word = words[at] as Word;
    const before = words[at - 1];
    const counted = at > start && before?.number !== undefined;
    const duration = word.key === "for" ? undefined : durationAt(words, at);
    const later = phraseAt(words, duration?.end ?? at, "later");
    const anchor =
      phraseAt(words, at, "time") ?? (led || counted || anchored ? partOfTimeAt(words, at) : undefined);
    if (duration && (led || later || anchored)) at = later?.end ?? duration.end;
    else if (anchor) at = anchor.end;
    else if (clockFace.test(word.key)) at++;
    else if (word.number !== undefined) {
      const isHour =
        at > start && /^(at|until|till|before|after)$/.test(before?.key ?? "") && word.number <= 24;
      // The 2 of "bay 2 at noon" is no hour.
      if (at === start && !phraseAt(words, at + 1, "timePart")) break;
      if (phraseAt(words, ++at, "unit")) break;
      if (!anchored && !isHour) continue;
    } else {
      const glue =
        phraseAt(words, at, "timeLead") ?? (at > start ? phraseAt(words, at, "timeGlue") : undefined);
      // In "off at six and on at nine", on gives the next order.
      if (!glue || (word.key === "on" && !startsDay(words, at + 1))) break;
      led ||= glue.role === "timeLead";
      at = glue.end;
      continue;
    }
    anchored = true;
    ends.unshift(at);
  }
  return ends;
}

/** "Run it for twenty" has lost its unit, which must be asked for or borrowed. */
function isBareLength(words: readonly Word[], at: number): boolean {
  return (
    (words[at]?.key === "for" || (words[at]?.key === "in" && Number(words[at + 1]?.number) >= 5)) &&
    words[at + 1]?.number !== undefined &&
    endsThought(words[at + 2]) &&
    !durationAt(words, at)
  );
}

function startsDay(words: readonly Word[], at: number): boolean {
  return !/^(at|in|after|until|till|from|between|and|every)$/.test(words[at]?.key ?? "");
}

function partOfTimeAt(words: readonly Word[], at: number) {
  const repeats = /^(every|each|other|next|a|per|few|每)$/.test(words[at - 1]?.key ?? "");
  return phraseAt(words, at, "timePart") ?? (repeats ? phraseAt(words, at, "timeUnit") : undefined);
}
