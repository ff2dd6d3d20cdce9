/** The words of a name or a target, grouped into the terms that devices are found by. */
import { phrasesAt } from "../lexicon.js";
import { isOneOf } from "../request.js";
import type { Role } from "../roles.js";
import type { Trie } from "../trie.js";
import { isChinese, keyOf, type Word } from "../words.js";

const contentRoles = ["sort", "property", "thing", "storey", "room", "synonym", "floor", "weak"] as const;
const structureRoles = [
  "everything",
  "everywhere",
  "here",
  "except",
  "all",
  "other",
  "and",
  "preposition",
  "pronoun",
  "determiner",
] as const;
const nominalRoles: readonly Role[] = [...contentRoles, ...structureRoles];

export interface Term {
  /** A `place` is an area or floor of this site; a `word` is anything that the lexicon lacks. */
  role: (typeof contentRoles)[number] | (typeof structureRoles)[number] | "place" | "word";
  meaning: string;
  words: Word[];
  /** Its own key first, then what it means. A device answers to the term if it has any of them. */
  handles: string[];
}

/** A handle for a meaning, which no word's key can be mistaken for. */
export const sense = (meaning: string) => `#${meaning}`;
export const areaHandle = (id: string) => `@${id}`;

export function isContent({ role }: Term): boolean {
  return !isOneOf(structureRoles, role);
}

/** Leaves out the words that a device need not match, such as "smart". */
export const withoutWeak = (terms: readonly Term[]) => terms.filter(({ role }) => role !== "weak");

export const isNoun = ({ role }: Term) => role === "sort" || role === "thing";
export const isPlace = ({ role }: Term) => role === "place" || role === "room" || role === "storey";

/** `places` holds the handle of each area and floor under its names. */
export function toTerms(words: readonly Word[], places?: Trie<string>): Term[] {
  const terms: Term[] = [];
  for (let start = 0; start < words.length; ) {
    const term = termAt(words, start, places);
    const before = terms.at(-1);
    // A number is tied to the word before it, so that "bed 2" does not match "zone 2".
    if (term.words[0]?.number !== undefined && term.words.length === 1 && before && isContent(before)) {
      term.handles.push(`${before.words.at(-1)?.key}+${term.meaning}`);
    }
    terms.push(term);
    start += term.words.length;
  }
  return terms;
}

function termAt(words: readonly Word[], start: number, places?: Trie<string>): Term {
  const phrases = phrasesAt(words, start).filter(({ role }) => nominalRoles.includes(role));
  const place = places?.at(words, start)[0];
  const end = Math.max(phrases[0]?.end ?? start + 1, place?.end ?? 0);
  const said = words.slice(start, end);
  const key = keyOf(said);
  const readings = phrases
    .filter((phrase) => phrase.end === end)
    .sort((a, b) => nominalRoles.indexOf(a.role) - nominalRoles.indexOf(b.role));
  const handles = [key];
  for (const { role, meaning } of readings) {
    if (role !== "weak" && isOneOf(contentRoles, role)) handles.push(sense(meaning));
  }
  const [reading] = readings;
  if (place?.end === end) {
    handles.push(...place.values);
    if (reading?.role !== "sort") return { role: "place", meaning: key, words: said, handles };
  }
  // "One" may stand for a noun, but 1 is a number.
  const isDigit = key === "1" && said[0]?.text !== "one";
  if (!reading || isDigit) return { role: "word", meaning: key, words: said, handles };
  return { role: reading.role as Term["role"], meaning: reading.meaning, words: said, handles };
}

/** Whether words of the same root stand for it: a Misting Pump is a mister, but a Heat Mat no heater. */
export const hasKin = ({ role, words }: Term) =>
  role === "word" || (role === "thing" && /[eo]r$/.test(words[0]?.key ?? ""));

/** What "stir", "stirrer" and "stirring" share. */
export function rootOf({ words }: Term): string | undefined {
  const root =
    words.length === 1 ? /^([a-z]{3,}?)(?:ing|er|or|ed|e|y)?$/.exec(words[0]?.key ?? "")?.[1] : undefined;
  return root && `*${root.replace(/(.)\1$/, "$1")}`;
}

/** The separate words of a longer term. Chinese characters mean too little alone. */
export function partsOf(term: Term): string[] {
  if (term.words.length < 2 || isChinese(term.handles[0] ?? "")) return [];
  return term.words.map(({ key, number }, at) =>
    number !== undefined && at > 0 ? `${term.words[at - 1]?.key}+${key}` : key,
  );
}
