/** The structure of a target: its lists, its exceptions, and how many devices each part means. */
import { phraseAt } from "../lexicon.js";
import { isChinese, textOf, type Word } from "../words.js";
import type { Catalogue } from "./catalogue.js";
import { isContent, isNoun, isPlace, type Term } from "./terms.js";

/** One item of a list, such as "both north vents". */
export interface Mention {
  said: string;
  terms: Term[];
  /** The noun that says what is meant: in "lamp by the door", the lamp. */
  head?: Term;
  all: boolean;
  plural: boolean;
  here: boolean;
  everywhere: boolean;
  everything: boolean;
  pronoun: boolean;
  other: boolean;
  /** It ends in "one", as in "the west one". */
  elliptic: boolean;
  /** The words are exactly some device's name. */
  literal: boolean;
}

export interface Target {
  mentions: Mention[];
  exceptions: Mention[];
  property?: string;
}

const rangeMax = 32;

/** `spared` holds the words of each device that is to be left out. */
export function parseTarget(text: string, catalogue: Catalogue, spared: string[] = []): Target {
  const words = withRanges(catalogue.wordsOf(text));
  const inNames = wordsInNames(words, catalogue);
  const terms = catalogue.termsOf(words);
  // A comma may also stand inside one name, or before its place.
  const isListed =
    terms.some(({ role }) => role === "and") || catalogue.lookUp(terms.filter(isContent)).length === 0;
  const lists: [Term[][], Term[][]] = [[[]], []];
  let list = lists[0];
  let previous: Term | undefined;
  for (const term of terms) {
    const first = term.words[0] as Word;
    const isNamePart =
      inNames.has(first) ||
      (term.meaning === "a" && catalogue.vocabulary.has("a") && previous && isContent(previous));
    if (isNamePart && (term.role === "everywhere" || term.meaning === "a")) term.role = "word";
    const followsNumber = isCount(first) && isCount(previous?.words.at(-1)) && !inNames.has(first);
    if (followsNumber || (first.pause && isListed && term.role !== "preposition")) list.push([]);
    if (term.role === "except" && !isNamePart) list = lists[1];
    if (!isNamePart && (term.role === "and" || term.role === "except")) list.push([]);
    // 除了台灯关掉所有灯 names the exception first.
    else if (list === lists[1] && lists[0][0]?.length === 0 && ["all", "other"].includes(term.role)) {
      list = lists[0];
      list.at(-1)?.push({ ...term, role: "all" });
    } else if (!isNamePart || isContent(term)) list.at(-1)?.push(term);
    previous = term;
  }
  const [mentions = [], exceptions = []] = lists.map((items) =>
    items.filter((terms) => terms.length > 0).map((terms) => toMention(terms, catalogue)),
  );
  const property = mentions
    .flatMap(({ terms }) => terms)
    .findLast(({ role }) => role === "property")?.meaning;
  return {
    mentions: mentions.length > 0 ? shareWords(mentions, catalogue) : [toMention([], catalogue)],
    exceptions: [
      ...shareWords(exceptions, catalogue),
      ...spared.flatMap((said) => parseTarget(said, catalogue).mentions),
    ],
    property,
  };
}

const isCount = (word: Word | undefined) => word?.number !== undefined && !isChinese(word.text);

/** Spells out a range of numbers, so that "bays 1 to 3" is bays 1, 2 and 3. */
function withRanges(words: Word[]): Word[] {
  for (const [at, first] of words.entries()) {
    const isHyphened =
      words[at + 1]?.start === first.end + 1 && !words[at + 1]?.pause && words.length === at + 2;
    const lastAt = phraseAt(words, at + 1, "range")?.end ?? (isHyphened ? at + 1 : 0);
    const isRenamed = words[lastAt]?.key === words[at - 1]?.key;
    const last = lastAt > 0 ? words[lastAt + Number(isRenamed)] : undefined;
    const length = (last?.number ?? 0) - (first.number ?? Number.NaN) + 1;
    if (!last || !(length > 1 && length <= rangeMax)) continue;
    const numbers = Array.from({ length }, (_, index): Word => {
      const number = Number(first.number) + index;
      return { ...first, number, text: String(number), key: String(number), pause: index > 0 };
    });
    return [...words.slice(0, at), ...numbers, ...words.slice(words.indexOf(last) + 1)];
  }
  return words;
}

/** The words inside a device's name. An "and" among them starts no list. */
function wordsInNames(words: Word[], catalogue: Catalogue): Set<Word> {
  const inNames = new Set<Word>();
  for (let start = 0; start < words.length; start++) {
    const end = catalogue.labels.at(words, start)[0]?.end ?? 0;
    if (end > start + 1) for (const word of words.slice(start, end)) inNames.add(word);
  }
  return inNames;
}

function toMention(said: Term[], catalogue: Catalogue): Mention {
  const has = (role: Term["role"]) => said.some((term) => term.role === role);
  const content = said.filter(isContent);
  const one = content.find(({ role, words }) => role === "weak" && /^(1|one)$/.test(words[0]?.key ?? ""));
  const isLast = (term: Term) =>
    term === content.at(-1) || said[said.indexOf(term) + 1]?.role === "preposition";
  const elliptic = one !== undefined && isLast(one);
  const terms = content.flatMap((term): Term[] =>
    term !== one ? [term] : elliptic ? [] : [{ ...term, role: "word" }],
  );
  const words = said.flatMap((term) => term.words);
  const isZh = words.some(({ key }) => isChinese(key));
  const linkAt = said.findIndex(
    ({ role, meaning }, at) => role === "preposition" && meaning !== "'s" && said.slice(0, at).some(isNoun),
  );
  const core = (isZh || linkAt < 0 ? said : said.slice(0, linkAt)).filter(isContent);
  // The head is the last noun, unless that only says whose stuff is meant, as in "chiller water".
  const head = core.findLast((term, at) => isNoun(term) && !(term.role === "thing" && isStuff(core[at + 1])));
  const contentWords = content.filter(({ role }) => role !== "property").flatMap((term) => term.words);
  const literal =
    catalogue.labels.at(contentWords, 0)[0]?.end === contentWords.length &&
    !(isZh && said.slice(0, said.findLastIndex(isNoun)).some(({ role }) => role === "preposition"));
  const isBoth = terms.length === 0 && said.some(({ words }) => words[0]?.key === "both");
  const isNumbered = content.some(({ words }) => isCount(words[0]) && words[0]?.text !== "one");
  const counted = head ?? core.findLast((term) => !isPlace(term) && term.role !== "property");
  return {
    said: textOf(words.slice(said[0]?.role === "determiner" ? said[0].words.length : 0)),
    terms,
    head,
    all: has("all") || has("everything") || has("everywhere"),
    plural:
      (counted?.words.at(-1)?.plural === true && !isNumbered) ||
      one?.words[0]?.plural === true ||
      said.some(({ role, words }) => role === "other" && (words[0]?.plural || words.length > 1)) ||
      head?.words[0]?.key === "lighting",
    here: has("here"),
    everywhere: has("everywhere"),
    everything: has("everything") || (has("all") && !has("pronoun") && !isBoth && terms.length === 0),
    pronoun: (has("pronoun") || isBoth) && terms.every(({ role }) => role === "property" || role === "weak"),
    other: has("other"),
    elliptic,
    literal,
  };
}

function isStuff(term: Term | undefined): boolean {
  return term !== undefined && /^(water|air|gas|oil|fuel|supply|feed|line|coolant)$/.test(term.meaning);
}

/** Lends a noun or a place that is said once to the other items of a list, as in "north and south vents". */
function shareWords(mentions: Mention[], catalogue: Catalogue): Mention[] {
  if (mentions.length < 2) return mentions;
  const nounOf = ({ head, terms }: Mention) =>
    head ??
    terms.findLast((term) => term.role === "property" || (!isPlace(term) && isHeadOfName(term, catalogue)));
  return mentions.map((mention, at) => {
    if (mention.literal || mention.pronoun || mention.everything) return mention;
    const { terms } = mention;
    if (!nounOf(mention)) {
      const lender = [...mentions.slice(at + 1), ...mentions.slice(0, at).reverse()].find(nounOf);
      const stem = mentions
        .slice(0, at)
        .flatMap((earlier) => earlier.terms.flatMap((term) => term.words))
        .findLast(({ key }) => catalogue.numbered.has(key));
      const isBareNumber = terms[0]?.words[0]?.number !== undefined && stem;
      const own = isBareNumber ? catalogue.termsOf([stem, ...terms.flatMap((term) => term.words)]) : terms;
      if (!lender) return { ...mention, terms: own };
      // An item that is only a place borrows the whole description, and not just the noun.
      const isPlaceOnly = terms.every(isPlace) && lender.terms.some(isPlace);
      const lent = new Set([
        ...(isPlaceOnly ? lender.terms.filter((term) => !isPlace(term)) : []),
        nounOf(lender) as Term,
        ...lender.terms.filter(({ role }) => role === "property"),
      ]);
      return {
        ...mention,
        terms: [...own, ...lent],
        head: lender.head,
        all: lender.all,
        plural: lender.plural,
      };
    }
    const [first, last] = [mentions[0] as Mention, mentions.at(-1) as Mention];
    const trailing = last.terms.at(-1);
    const shared = trailing && isPlace(trailing) && last.head ? trailing : first.terms.find(isPlace);
    if (!shared || mention.here || !terms.every(({ role }) => role === "sort")) return mention;
    const together = [...terms, shared];
    return catalogue.lookUp(together).length > 0 ? { ...mention, terms: together } : mention;
  });
}

function isHeadOfName(term: Term, catalogue: Catalogue): boolean {
  return catalogue.lookUp([term]).some(({ is }) => term.handles.some((handle) => is.has(handle)));
}
