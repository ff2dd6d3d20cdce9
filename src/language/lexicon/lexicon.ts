/** Every tongue's phrases in one table, since a Chinese sentence may hold an English name. */
import { Trie } from "../trie.js";
import { keyOf, toWords, type Word } from "../words.js";
import { chinese } from "./chinese.js";
import { english } from "./english.js";
import { englishNeeds } from "./english-needs.js";
import { englishNouns } from "./english-nouns.js";
import { englishQualifiers } from "./english-qualifiers.js";
import type { Lexicon, Role } from "./roles.js";

export interface Phrase {
  role: Role;
  meaning: string;
  /** The index after its last word. */
  end: number;
}

const phrases = new Trie<Omit<Phrase, "end">>();
const vocabulary = new Set<string>();

export const verbKeys = new Set<string>();

function learn(lexicon: Lexicon): void {
  for (const [role, listed] of Object.entries(lexicon) as [Role, string | Record<string, string>][]) {
    const groups =
      typeof listed === "string"
        ? listed.split(",").map((group) => [group.split("|")[0]?.trim() ?? "", group] as const)
        : Object.entries(listed);
    for (const [meaning, group] of groups) {
      for (const text of group.split(/[,|]/)) {
        const words = toWords(text);
        phrases.add(words, { role, meaning });
        for (const { key } of words) vocabulary.add(key);
        if (words.length === 1 && (role === "verb" || role === "turn")) verbKeys.add(keyOf(words));
      }
    }
  }
}

for (const lexicon of [english, englishNouns, englishNeeds, englishQualifiers, chinese]) learn(lexicon);

export function isLexiconWord(key: string): boolean {
  return vocabulary.has(key);
}

const seen = new WeakMap<readonly Word[], Phrase[][]>();

/** Every reading of the words from `start` on, longest first. */
export function phrasesAt(words: readonly Word[], start: number): readonly Phrase[] {
  let byStart = seen.get(words);
  if (!byStart) {
    byStart = [];
    seen.set(words, byStart);
  }
  let found = byStart[start];
  if (!found) {
    found = [];
    for (const { values, end } of phrases.at(words, start)) {
      for (const { role, meaning } of values) found.push({ role, meaning, end });
    }
    byStart[start] = found;
  }
  return found;
}

/** The longest phrase at `start` that plays one of the roles. */
export function phraseAt(words: readonly Word[], start: number, ...roles: Role[]): Phrase | undefined {
  return phrasesAt(words, start).find(({ role }) => roles.includes(role));
}

export interface Span extends Phrase {
  start: number;
}

/** Where phrases of these roles stand, left to right and without overlap. */
export function spansOf(words: readonly Word[], ...roles: Role[]): Span[] {
  const spans: Span[] = [];
  for (let start = 0; start < words.length; ) {
    const phrase = phraseAt(words, start, ...roles);
    if (phrase) spans.push({ ...phrase, start });
    start = phrase?.end ?? start + 1;
  }
  return spans;
}

export function mentions(words: readonly Word[], ...roles: Role[]): boolean {
  return words.some((_, start) => phraseAt(words, start, ...roles));
}

/** The index after any run of phrases in these roles. */
export function skip(words: readonly Word[], start: number, ...roles: Role[]): number {
  const phrase = phraseAt(words, start, ...roles);
  return phrase ? skip(words, phrase.end, ...roles) : start;
}
