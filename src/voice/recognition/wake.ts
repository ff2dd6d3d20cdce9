/** Finds the wake phrase at the start of what was said, by its sound. It needs no training. */
import { bestFit, type ForcedStart, type Guess } from "./search.js";
import { plainWords, soundOf, unlikeness } from "./words.js";

const greeting = /^\W*(?:hey|hi|okay|ok|oh|um|uh)\b/i;
/** A phonetic code leaves out vowels, so the letters must be fairly close too. */
const lettersUnlikenessMax = 0.35;

/** A guess with the phrase that fits the sound this much worse than the best guess is not worth following. */
export const wakeTrailMax = 12;

export interface WakeMatch {
  /** What followed the phrase in the guesses that have it, scored as if the phrase were certain. */
  remainders: Guess[];
  /** How much worse the best of those fits the sound than the best guess of all. */
  trail: number;
  /** The largest `trail` that still counts. It grows with the phrase's length, as few words sound like a long phrase. */
  allowance: number;
}

export function matchWakePhrase(guesses: readonly Guess[], phrases: readonly string[]): WakeMatch {
  const matches = phrases.map((phrase) => {
    const allowance = Math.min(5.5, Math.max(2, 0.7 * (lettersOf(phrase).length - 4)));
    const woken = guesses.flatMap(({ text: whole, acoustic, score }) => {
      const exact = afterWakePhrase(whole, [phrase]);
      const text = exact ?? afterWakePhrase(withGreeting(whole, phrase), [phrase]);
      // A restored greeting uses up most of the allowance, so it counts only alone or before a command.
      const cost = exact === undefined ? 0.85 * allowance : 0;
      return text === undefined ? [] : { text, acoustic: acoustic - cost, score: score - cost };
    });
    const trail = woken.length > 0 ? bestFit(guesses) - bestFit(woken) : Number.POSITIVE_INFINITY;
    const remainders = woken
      .map(({ text, acoustic, score }) => ({ text, acoustic: acoustic + trail, score: score + trail }))
      .sort((a, b) => b.score - a.score);
    return { remainders, trail, allowance };
  });
  return (
    matches.sort((a, b) => a.trail - b.trail)[0] ?? {
      remainders: [],
      trail: Number.POSITIVE_INFINITY,
      allowance: 0,
    }
  );
}

/** Replaces a short first word with the phrase's "hey" or "hi", which is so faint that it is often misheard. */
function withGreeting(text: string, phrase: string): string {
  const [weak] = phrase.match(/^(?:hey|hi)\b/i) ?? [];
  return weak
    ? text.replace(/^\W*(?!(?:stop|halt|the|my|your|our|his|her|this|that)\b)[a-z]{1,4}\b/i, weak)
    : text;
}

/** What follows the phrase, which may be nothing. Undefined if the text does not start with it. */
export function afterWakePhrase(text: string, phrases: readonly string[]): string | undefined {
  for (const phrase of phrases) {
    const rest = after(text, plainWords(phrase)) ?? after(text.replace(greeting, ""), plainWords(phrase));
    if (rest !== undefined) return rest;
  }
  return undefined;
}

/** Compares all vowels but the last, which is weak and spelt in many ways. */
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

/** For a search that starts with the phrase. Capitals, spaces and punctuation within it are free. */
export function forcedStartOf(phrase: string, pieces: readonly string[]): Omit<ForcedStart, "acousticMin"> {
  const letters = lettersOf(phrase);
  const whole = new RegExp(`^\\W*${[...letters].join("\\W*")}(?![\\w'])`, "i");
  return {
    tokens: pieces.flatMap((piece, token) => {
      const part = piece.trimStart().toLowerCase();
      return part && letters.includes(part) ? token : [];
    }),
    admits: (said, isEnd) =>
      [said, withGreeting(said, phrase)].some(
        (text) => whole.test(text) || (!isEnd && letters.startsWith(lettersOf(text))),
      ),
  };
}

function lettersOf(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}
