/** Finds the wake phrase at the start of what was said, by its sound. It needs no training. */
import { plainWords, soundOf, unlikeness } from "./words.js";

const greeting = /^\W*(?:hey|hi|okay|ok|oh|um|uh)\b/i;
/** The sound leaves out vowels, so the letters must be fairly close too. */
const lettersUnlikenessMax = 0.35;

/** What follows the phrase, which may be nothing. Undefined if the text does not start with it. */
export function afterWakePhrase(text: string, phrases: readonly string[]): string | undefined {
  for (const phrase of phrases) {
    const rest = after(text, plainWords(phrase)) ?? after(text.replace(greeting, ""), plainWords(phrase));
    if (rest !== undefined) return rest;
  }
  return undefined;
}

/** The last vowel is left out, being weak and spelt many ways: "bridal" is "bridle", but "Bradley" is not. */
function sharesVowels(a: string, b: string): boolean {
  const [first = [], second = []] = [a, b].map((text) => text.match(/[aeiouy]+/g) ?? []);
  return first
    .slice(0, Math.min(first.length, second.length) - 1)
    .every((vowel, at) => vowel[0] === second[at]?.[0]);
}

function after(text: string, phrase: string[]): string | undefined {
  const spell = (words: string[]) => words.map((word) => (word === "ok" ? "okay" : word)).join("");
  const ends = [...text.matchAll(/[\p{L}\p{N}']+/gu)]
    .slice(0, phrase.length + 2)
    .map(({ 0: word, index }) => index + word.length);
  const misfits = ends.map((end) => {
    const words = plainWords(text.slice(0, end));
    const isAlike = soundOf(words) === soundOf(phrase) && sharesVowels(spell(words), spell(phrase));
    return isAlike ? unlikeness(spell(words), spell(phrase)) : 1;
  });
  const least = Math.min(...misfits);
  return least <= lettersUnlikenessMax
    ? text.slice(ends[misfits.indexOf(least)]).replace(/^[\s,.!?:;]+(?:- )?/, "")
    : undefined;
}
