/** Words as they were said, and how alike they sound. */
import { doubleMetaphone } from "double-metaphone";
import { distance } from "fastest-levenshtein";
import { toWords } from "../../language/words.js";

/** In lower case and without punctuation, but for what is part of a word or a number. */
export function plainWords(text: string): string[] {
  return (
    text
      .toLowerCase()
      .match(/(?:(?<![\p{L}\p{N}])-(?=\d))?[\p{L}\p{N}]+(?:(?:'|(?<=\d)[.:,](?=\d))[\p{L}\p{N}]+)*%?/gu) ?? []
  );
}

/** As the matcher takes them: with numbers in digits, and no plurals. */
export function keysOf(text: string): string[] {
  return toWords(text.replaceAll("%", " percent")).map(({ key }) => key);
}

/** The consonants that are heard, whatever the spelling and the spaces. Digits stay as they are. */
export function soundOf(words: readonly string[]): string {
  return words
    .join("")
    .replace(/'/g, "")
    .replace(/\D+/g, (letters) => doubleMetaphone(letters)[0]);
}

/** From 0 for the same, to 1 for nothing in common. */
export function unlikeness(a: string, b: string): number {
  return distance(a, b) / Math.max(a.length, b.length, 1);
}
