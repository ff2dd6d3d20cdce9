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

function after(text: string, phrase: string[]): string | undefined {
  const spell = (words: string[]) => words.map((word) => (word === "ok" ? "okay" : word)).join("");
  const ends = [...text.matchAll(/[\p{L}\p{N}']+/gu)]
    .slice(0, phrase.length + 2)
    .map(({ 0: word, index }) => index + word.length);
  const misfits = ends.map((end) => {
    const words = plainWords(text.slice(0, end));
    return soundOf(words) === soundOf(phrase) ? unlikeness(spell(words), spell(phrase)) : 1;
  });
  const least = Math.min(...misfits);
  return least <= lettersUnlikenessMax
    ? text.slice(ends[misfits.indexOf(least)]).replace(/^[\s,.!?:;]+(?:- )?/, "")
    : undefined;
}
