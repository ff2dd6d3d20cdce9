/** A name that was garbled, found by its sound. Words of it that came through vouch for the rest. */
import { distance } from "fastest-levenshtein";
import { LRUCache } from "lru-cache";
import { phonesOf, soundDistance, spelledOut } from "../en/sounds.js";
import { isLexiconWord } from "../lexicon.js";
import type { Word } from "../words.js";
import { type Entry, fitOf } from "./entry.js";
import type { Finding, Search } from "./find.js";
import { closeness, isCommonWord, vectorOf } from "./meaning.js";
import { swapsOf } from "./speller.js";
import type { Mention } from "./target.js";
import { isNoun, isPlace, type Term, withoutWeak } from "./terms.js";

const garbledWordsMax = 4;
const runWordsMax = 3;
/** Distances, as shares of the longer sound. */
const nearMax = 0.3;
const sameMax = { word: 0.1, vouchedWord: 0.18, nonsense: 0.2, vouchedNonsense: 0.27 };
const siblingClosenessMin = 0.3;

interface Likeness {
  entry: Entry;
  distance: number;
  isSame: boolean;
}

export function findNearName({ terms }: Mention, { catalogue, suits }: Search): Finding | undefined {
  const required = withoutWeak(terms);
  if (required.every(({ words }) => words.every(({ key }) => catalogue.vocabulary.has(key))))
    return undefined;
  const vouched = new Set(required.flatMap((term) => catalogue.lookUp([term])));
  const pool = vouched.size > 0 ? vouched : catalogue.entries.values();
  const near = [...pool]
    .flatMap(
      (entry) => likenessOf(entry, required, oddFor(entry, required)) ?? asOneWord(entry, required) ?? [],
    )
    .filter(({ entry }) => suits(entry) > 0)
    .sort((a, b) => a.distance - b.distance);
  const [best] = near;
  if (!best) return undefined;
  const entries = near
    .filter(({ distance, isSame }) => distance <= best.distance + (best.isSame && !isSame ? 0.05 : 0.15))
    .map(({ entry }) => entry);
  return { kind: entries.length === 1 && best.isSame ? "found" : "unsure", entries };
}

/** Matches one word of a name that was heard as several, each of which the site also uses. */
function asOneWord(entry: Entry, terms: Term[]): Likeness | undefined {
  // Against a whole name, a shared long word would make any two names sound alike.
  const likeness = likenessOf(entry, terms, terms, 1);
  return likeness?.isSame ? likeness : undefined;
}

const oddFor = (entry: Entry, terms: Term[]) => terms.filter((term) => fitOf(entry, term) === 0);

/** How like some stretch of the entry's names the `odd` terms are. */
function likenessOf(entry: Entry, terms: Term[], odd: Term[], wordsMax = runWordsMax): Likeness | undefined {
  const heard = odd.flatMap(({ words }) => words);
  if (heard.length === 0 || heard.length > garbledWordsMax) return undefined;
  if (!heard.every(({ text }) => /^[a-z]{1,24}$/.test(text))) return undefined;
  // With nothing to vouch for it, one of Bridle's own words is itself.
  if (heard.length === 1 && odd.length === terms.length && isLexiconWord(heard[0]?.key ?? ""))
    return undefined;
  const spoken = heard
    .map(({ text, key, number }) => (number === undefined && heard.length === 1 ? key : text))
    .join(" ");
  const clear = terms.filter((term) => !odd.includes(term));
  const handles = new Set(clear.flatMap((term) => [...term.handles, ...term.words.map(({ key }) => key)]));
  let best: Likeness | undefined;
  for (const { words, terms: own } of entry.labels) {
    const isSaid = (term: Term) => term.handles.some((handle) => handles.has(handle));
    const said = new Set([
      ...handles,
      ...own.filter(isSaid).flatMap((term) => term.words.map(({ key }) => key)),
    ]);
    for (const run of runsOf(words, said, wordsMax)) {
      const spelling = run.map(({ key }) => key).join(" ");
      const share = distances.memo(`${spoken}|${spelling}`);
      if (share > nearMax || share >= (best?.distance ?? 1)) continue;
      const isLast = run.at(-1) === words.at(-1);
      // A name is nearer when none of its distinctive words is left unsaid.
      const isWhole = own.every(
        (term) =>
          isSaid(term) ||
          term.role === "sort" ||
          term.role === "weak" ||
          term.words.some((word) => run.includes(word)) ||
          entry.placed.has(term.handles[0] ?? ""),
      );
      const limit = limitFor(odd, spelling, clear.length > 0, isLast);
      best = { entry, distance: share, isSame: share <= (isWhole ? limit : Math.min(limit, sameMax.word)) };
    }
  }
  return best;
}

/** Keyed by what was heard and a name's words. A large site repeats its words many times. */
const distances = new LRUCache<string, number>({
  max: 5_000,
  memoMethod(pair) {
    const [heard = [], own = []] = pair.split("|").map((words) => words.split(" "));
    const [sound, spelling] = [heard.map(phonesOf).join(""), own.join("")];
    const sounds = [own.map(phonesOf).join(""), ...(spelling.length <= 4 ? [spelledOut(spelling)] : [])];
    return Math.min(...sounds.map((other) => shareOf(sound, other)), typingShare(heard.join(""), spelling));
  },
});

function shareOf(a: string, b: string): number {
  const length = Math.max(a.length, b.length);
  return Math.abs(a.length - b.length) >= length / 2 ? 1 : soundDistance(a, b) / length;
}

/** A slip of the finger sounds like nothing. */
function typingShare(typed: string, own: string): number {
  if (swapsOf(typed).includes(own)) return sameMax.word;
  return own.length < 4 || Math.abs(typed.length - own.length) > 2
    ? 1
    : (1.1 * distance(typed, own)) / Math.max(own.length, typed.length);
}

/** The more surely the speaker meant the word that was heard, the less is forgiven. */
function limitFor(odd: Term[], own: string, isVouched: boolean, isLast: boolean): number {
  const [word] = odd.flatMap(({ words }) => words.map(({ key }) => key));
  if (word === undefined) return -1;
  if (odd.length > 1)
    return odd.some((term) => isNoun(term) || isPlace(term)) ? sameMax.word : sameMax.nonsense;
  const [shorter = "", longer = ""] = [word, own].sort((a, b) => a.length - b.length);
  if (/^(?:un|de|re|in|non|anti|pre)$/.test(longer.slice(0, -shorter.length)) && longer.endsWith(shorter))
    return -1;
  if (!longer.startsWith(shorter) && areSiblings(word, own)) return -1;
  // The first words of a name tell it from its neighbours, and its last only says what it is.
  const isTelling = odd.some((term) => isNoun(term) || isPlace(term) || term.role === "synonym");
  if (isTelling) return isVouched && isLast && !odd.some(isPlace) ? sameMax.vouchedWord : -1;
  const isWord =
    word.length > 1 && (isLexiconWord(word) || isCommonWord(word) || isCommonWord(word.replace(/ing$/, "")));
  if (!isVouched) return isWord ? sameMax.word : sameMax.nonsense;
  return isWord && !isLast ? sameMax.vouchedWord : sameMax.vouchedNonsense;
}

/** Words as close in meaning as two directions are could both name a device, so one is no mishearing of the other. */
function areSiblings(a: string, b: string): boolean {
  const [first, second] = [vectorOf(a), vectorOf(b)];
  return first !== undefined && second !== undefined && closeness(first, second) >= siblingClosenessMin;
}

/** Each stretch of a name's words that were not said. */
function runsOf(words: Word[], said: ReadonlySet<string>, wordsMax: number): Word[][] {
  const runs: Word[][] = [];
  for (let start = 0; start < words.length; start++) {
    for (let end = start; end < Math.min(words.length, start + wordsMax); end++) {
      const { key } = words[end] as Word;
      if (said.has(key) || !/^[a-z]+$/.test(key)) break;
      runs.push(words.slice(start, end + 1));
    }
  }
  return runs;
}
