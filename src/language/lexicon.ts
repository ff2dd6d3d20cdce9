/** The meanings of a language's words. Each table also has the other packs' phrases, since a name may be in another language. */
import { type Locale, packs } from "./packs.js";
import type { Lexicon, Role } from "./roles.js";
import { Trie } from "./trie.js";
import { keyOf, toWords, type Word } from "./words.js";

export interface Phrase {
  role: Role;
  meaning: string;
  /** The index after its last word. */
  end: number;
}

interface Table {
  phrases: Trie<Omit<Phrase, "end">>;
  vocabulary: Set<string>;
}

const tables = new Map<Locale, Table>();

function entriesOf(lexicon: Lexicon) {
  return (Object.entries(lexicon) as [Role, string | Record<string, string>][]).flatMap(([role, listed]) => {
    const groups =
      typeof listed === "string"
        ? listed.split(",").map((group) => [group.split("|")[0]?.trim() ?? "", group] as const)
        : Object.entries(listed);
    return groups.flatMap(([meaning, group]) => group.split(/[,|]/).map((text) => ({ role, meaning, text })));
  });
}

/** A phrase of the language's own hides the same letters in another. */
function tableOf(locale: Locale): Table {
  const known = tables.get(locale);
  if (known) return known;
  const table: Table = { phrases: new Trie(), vocabulary: new Set() };
  const taken = new Set<string>();
  for (const pack of new Set([packs[locale], packs.en, packs.zh])) {
    const entries = pack.lexicons
      .flatMap(entriesOf)
      .map(({ text, ...entry }) => ({ ...entry, words: toWords(text, locale) }))
      .filter(({ words }) => !taken.has(keyOf(words)));
    for (const { words, role, meaning } of entries) {
      table.phrases.add(words, { role, meaning });
      taken.add(keyOf(words));
      for (const { key } of words) table.vocabulary.add(key);
    }
  }
  tables.set(locale, table);
  return table;
}

export function isLexiconWord(key: string, locale: Locale = "en"): boolean {
  return tableOf(locale).vocabulary.has(key);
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
    for (const { values, end } of tableOf(words[0]?.locale ?? "en").phrases.at(words, start)) {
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
