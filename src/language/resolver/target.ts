/** The structure of a target: its lists, its exceptions, and how many devices each part means. */
import { isChinese, textOf, toWords, type Word } from "../words.js";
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

export function parseTarget(text: string, catalogue: Catalogue): Target {
  const words = catalogue.speller.respell(toWords(text));
  const inNames = wordsInNames(words, catalogue);
  const lists: [Term[][], Term[][]] = [[[]], []];
  let list = lists[0];
  let previous: Term | undefined;
  for (const term of catalogue.termsOf(words)) {
    const first = term.words[0] as Word;
    const isNamePart =
      inNames.has(first) ||
      (term.meaning === "a" && catalogue.vocabulary.has("a") && previous && isContent(previous));
    if (isNamePart && (term.role === "everywhere" || term.meaning === "a")) term.role = "word";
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
    exceptions: shareWords(exceptions, catalogue),
    property,
  };
}

/** So that the "and" of "Salt and Pepper Lamp" starts no list. */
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
  // In "chiller water", the chiller only says which water.
  const head = core.findLast((term, at) => isNoun(term) && !(term.role === "thing" && isStuff(core[at + 1])));
  const contentWords = content.filter(({ role }) => role !== "property").flatMap((term) => term.words);
  const literal =
    catalogue.labels.at(contentWords, 0)[0]?.end === contentWords.length &&
    !(isZh && said.slice(0, said.findLastIndex(isNoun)).some(({ role }) => role === "preposition"));
  const isBoth = terms.length === 0 && said.some(({ words }) => words[0]?.key === "both");
  const counted = head ?? core.findLast((term) => !isPlace(term) && term.role !== "property");
  return {
    said: textOf(words.slice(said[0]?.role === "determiner" ? said[0].words.length : 0)),
    terms,
    head,
    all: has("all") || has("everything") || has("everywhere"),
    plural:
      counted?.words.at(-1)?.plural === true ||
      one?.words[0]?.plural === true ||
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

/** "North and south vents", "bay 1 and 2", "lamps in the den and the hall", "fan and lamp in the den". */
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
      const lent = new Set([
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
