/** A name with one word garbled. The other words vouch for it, so more is forgiven than of a word alone. */
import { distance } from "fastest-levenshtein";
import { isLexiconWord } from "../lexicon/lexicon.js";
import type { Entry } from "./entry.js";
import type { Finding, Search } from "./find.js";
import { consonantsOf } from "./speller.js";
import type { Mention } from "./target.js";
import { isNoun, isPlace, type Term } from "./terms.js";

export function findNearName({ terms }: Mention, { catalogue, suits }: Search): Finding | undefined {
  const required = terms.filter(({ role }) => role !== "weak");
  const [odd, secondOdd] = required.filter((term) => catalogue.lookUp([term]).length === 0);
  const heard = odd?.words.length === 1 ? (odd.words[0]?.key ?? "") : "";
  if (!odd || secondOdd || required.length < 2 || !/^[a-z]{3,24}$/.test(heard)) return undefined;
  const rest = required.filter((term) => term !== odd);
  const said = new Set(rest.flatMap((term) => term.words.map(({ key }) => key)));
  const near = catalogue
    .lookUp(rest)
    .filter((entry) => suits(entry) > 0)
    .flatMap((entry) =>
      unsaidWords(entry, said).map((unsaid) => ({ entry, likeness: likenessOf(odd, heard, unsaid) })),
    )
    .filter(({ likeness }) => likeness !== undefined);
  const entries = [...new Set(near.map(({ entry }) => entry))];
  if (entries.length === 0) return undefined;
  return {
    kind: entries.length === 1 && near.some(({ likeness }) => likeness === "same") ? "found" : "unsure",
    entries,
  };
}

/** Of each name that was said but for one word, that word. */
function unsaidWords({ labels }: Entry, said: ReadonlySet<string>): { key: string; isLast: boolean }[] {
  return labels.flatMap(({ words }) => {
    const [word, second] = words.filter(({ key }) => !said.has(key));
    return word && !second && words.length > 1 ? [{ key: word.key, isLast: word === words.at(-1) }] : [];
  });
}

/** The first words of a name tell it from its neighbours, so there a changed consonant may be another device. */
function likenessOf(odd: Term, heard: string, { key, isLast }: { key: string; isLast: boolean }) {
  const soundsAlike = consonantsOf(heard) === consonantsOf(key);
  const edits = distance(heard, key);
  if (!soundsAlike && edits > (Math.min(heard.length, key.length) >= 6 ? 2 : 1)) return undefined;
  if (isNoun(odd) || isPlace(odd) || odd.role === "synonym") return edits === 1 ? "near" : undefined;
  if (isLast) return "same";
  return soundsAlike && heard[0] === key[0] && edits <= 3 && !isLexiconWord(heard) ? "same" : "near";
}
