/** Reads misspelt, misheard, split and run-together words as the site's own. */

import { distance } from "fastest-levenshtein";
import { soundOf } from "../en/sounds.js";
import { isLexiconWord, phraseAt } from "../lexicon.js";
import { type Locale, spellingOf } from "../packs.js";
import { merge, type Word } from "../words.js";

const wordLengthMax = 32;
const joinedWordsMax = 4;

export class Speller {
  #byInitial: Map<string, { key: string; sound: string }[]> | undefined;

  constructor(
    private readonly vocabulary: ReadonlySet<string>,
    private readonly numbered: ReadonlySet<string>,
    private readonly locale: Locale,
  ) {}

  /** Changes keys only: each word keeps the text that was said. */
  respell(words: readonly Word[]): Word[] {
    const spelt: Word[] = [];
    for (let at = 0; at < words.length; at++) {
      const joined = this.#joinAt(words, at);
      if (joined) {
        spelt.push(joined.word);
        at = joined.end - 1;
      } else spelt.push(...(this.#asNumber(words, at, spelt.at(-1)) ?? this.#mend(words[at] as Word)));
    }
    return spelt;
  }

  #isKnown(key: string): boolean {
    return this.vocabulary.has(key) || isLexiconWord(key, this.locale);
  }

  /** Joins words that the site writes as one, such as "wave maker", unless it also uses each part by itself. */
  #joinAt(words: readonly Word[], start: number): { word: Word; end: number } | undefined {
    let key = "";
    let found: { word: Word; end: number } | undefined;
    for (let at = start; at < Math.min(words.length, start + joinedWordsMax); at++) {
      const word = words[at] as Word;
      if (word.number !== undefined || (at > start && word.pause)) break;
      if (at > start && this.vocabulary.has(key + word.key)) {
        const parts = words.slice(start, at + 1);
        const isApart =
          parts.every((part) => this.vocabulary.has(part.key)) ||
          (parts.some((part) => part.key.length > 1) &&
            phraseAt(words, start, "verb", "turn")?.end === at + 1);
        if (!isApart) found = { word: merge(parts, key + word.key), end: at + 1 };
      }
      key += word.text;
    }
    return found;
  }

  /** Mends a number that was heard as a word, as in "bay to valve". Before a value, "to" stays a word. */
  #asNumber(words: readonly Word[], at: number, before: Word | undefined): Word[] | undefined {
    const word = words[at] as Word;
    const isNumbered = this.numbered.has(before?.key ?? "");
    // Before a value, "too" means "to". So does "two" before a percentage, unless it may number the device.
    const isTo =
      word.text === "too" ||
      (word.text === "two" && !isNumbered && phraseAt(words, at + 2, "unit")?.meaning === "percent");
    if (isTo && before && before.key !== "to" && (words[at + 1]?.number ?? 0) >= 10)
      return [{ ...word, key: "to", number: undefined }];
    if (!isNumbered) return undefined;
    if (word.key === "1") return [{ ...word, text: "1" }];
    const digit = phraseAt(words, at, "homophone")?.meaning;
    const next = words[at + 1];
    const isInName =
      !next || next.key === "to" || next.key === "for" || phraseAt(words, at + 1, "sort", "thing");
    if (!digit || !isInName || this.vocabulary.has(word.key)) return undefined;
    return [{ ...word, text: digit, key: digit, number: Number(digit) }];
  }

  #mend(word: Word): Word[] {
    const { key } = word;
    if (word.number !== undefined || this.#isKnown(key) || !/^[a-zß]+$/.test(key)) return [word];
    if (key.length > wordLengthMax) return [word];
    // A name may be typed without its apostrophe.
    if (key.endsWith("s") && this.vocabulary.has(key.slice(0, -1)))
      return [{ ...word, key: key.slice(0, -1) }];
    if (key.length > 6 && this.vocabulary.has(key.slice(1))) return [{ ...word, key: key.slice(1) }];
    const swapped = swapsOf(key.length < 4 ? "" : key).filter((swap) => this.#isKnown(swap));
    const [only, rival] = swapped.length > 0 ? swapped : this.#nearest(key);
    if (only !== undefined) return [rival === undefined ? { ...word, key: only } : word];
    for (let cut = 2; cut <= key.length - 2; cut++) {
      const [first, second] = [key.slice(0, cut), key.slice(cut)];
      const stem = this.#stemOf(first, second);
      if (!stem) continue;
      return [
        { ...word, text: first, key: stem, plural: false, end: word.start + cut },
        { ...word, text: word.text.slice(cut), key: second, pause: false, start: word.start + cut },
      ];
    }
    return [word];
  }

  /** The first of two words that were run together. Where such words are usual, any two known ones make one. */
  #stemOf(first: string, second: string): string | undefined {
    const { joints } = spellingOf(this.locale);
    if (!joints) return this.vocabulary.has(first) && this.vocabulary.has(second) ? first : undefined;
    const stems = joints.flatMap((joint) =>
      first.endsWith(joint) ? first.slice(0, first.length - joint.length) : [],
    );
    return second.length > 2 && this.#isKnown(second)
      ? stems.find((stem) => stem.length > 2 && this.#isKnown(stem))
      : undefined;
  }

  /** A short word one letter off is as likely another word, so it must also sound the same. */
  #nearest(key: string): string[] {
    const sound = soundOf(key);
    const editsMax = key.length >= 9 ? 2 : key.length >= 5 ? 1 : 0;
    let nearest: string[] = [];
    let least = Number.POSITIVE_INFINITY;
    for (const known of this.#startingWith(sound.charAt(0))) {
      if (Math.abs(known.key.length - key.length) > 3) continue;
      const edits = known.sound === sound && key.length > 2 ? 0 : distance(key, known.key);
      const isOtherWord =
        edits > 0 && key.length < 7 && key.length === known.key.length && !sameConsonants(key, known.key);
      if (edits > editsMax || edits > least || isOtherWord) continue;
      nearest = edits < least ? [known.key] : [...nearest, known.key];
      least = edits;
    }
    return nearest;
  }

  #startingWith(initial: string) {
    if (!this.#byInitial) {
      this.#byInitial = new Map();
      for (const key of this.vocabulary) {
        if (!/^[a-z]{3,}$/.test(key)) continue;
        const sound = soundOf(key);
        const alike = this.#byInitial.get(sound.charAt(0)) ?? [];
        alike.push({ key, sound });
        this.#byInitial.set(sound.charAt(0), alike);
      }
    }
    return this.#byInitial.get(initial) ?? [];
  }
}

/** The word with each pair of neighbouring letters swapped, but for its first. */
export function swapsOf(key: string): string[] {
  return Array.from(
    { length: key.length - 2 },
    (_, at) => key.slice(0, at + 1) + key.charAt(at + 2) + key.charAt(at + 1) + key.slice(at + 3),
  );
}

function sameConsonants(a: string, b: string): boolean {
  return a.replace(/[aeiouy]/g, "_") === b.replace(/[aeiouy]/g, "_");
}
