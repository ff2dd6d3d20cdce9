/** What the reader's network is shown, and what its scores mean. The training data is built by these same functions. */
import { phraseAt } from "../lexicon.js";
import { type Clause, choices, type Kind, kinds, type Reading, type Role, roles } from "../request.js";
import { isChinese, plainText, type Word } from "../words.js";

/** The lists that each word is scored against. A word in no span, and a clause with no choice, take the first. */
export const wordLists = { role: ["", ...roles], starts: ["", "starts"] } as const;
export const clauseLists = {
  kind: kinds,
  topic: ["", ...choices.topic],
  manner: ["", ...choices.manner],
  link: ["", ...choices.link],
  figure: ["", ...choices.figure],
} as const;

/** Each word as the network sees it, with the mark that follows it. Numbers are digits, but "one" may be a pronoun. */
export function shownWords(words: readonly Word[], utterance: string): string[][] {
  const plain = plainText(utterance);
  return words.map(({ text, key, number, end }, at) => {
    const next = words[at + 1];
    const spelt = number === undefined || number === 1 ? text.slice(0, 24) : key.slice(0, 8);
    const mark = plain.slice(end, next?.start).includes("?") ? ["?"] : next?.pause ? [","] : [];
    return [isChinese(spelt) ? spelt : `▁${spelt}`, ...mark];
  });
}

/** One decision of the network's: the log probability of each item of a list. */
type Scores = number[];

/** Below these odds, another reading is not worth resolving. */
const oddsMin = 0.08;
const rivalsMax = 5;
/** What it costs to part two words of one name. */
const partingCost = 4;

function logSoftmax(logits: number[]): Scores {
  const top = Math.max(...logits);
  const total = Math.log(logits.reduce((sum, logit) => sum + Math.exp(logit - top), 0));
  return logits.map((logit) => logit - top - total);
}

function split<Name extends string>(row: number[], lists: Record<Name, readonly string[]>) {
  let at = 0;
  const entries = Object.entries<readonly string[]>(lists).map(([name, { length }]) => {
    at += length;
    return [name, logSoftmax(row.slice(at - length, at))];
  });
  return Object.fromEntries(entries) as Record<Name, Scores>;
}

const ranked = (scores: Scores) => [...scores.keys()].sort((a, b) => (scores[b] ?? 0) - (scores[a] ?? 0));
const wordColumns = wordLists.role.length + wordLists.starts.length;

/**
 * The likeliest reading, and then those that differ from it in one decision. `rows` has a row for each word: its scores
 * on the word lists, its weight within its clause, and its scores on the clause lists. `names` are ranges of words.
 */
export function readingsOf(
  rows: number[][],
  words: readonly Word[],
  utterance: string,
  names: { start: number; end: number }[],
): Reading[] {
  const own = rows.map((row) => split(row, wordLists));
  for (const { start, end } of names) keepTogether(own.slice(start, end), words.slice(start, end));
  const doubts = new Map<string, number>();

  const build = (flipped?: string): Clause[] => {
    const pick = (scores: Scores, decision: string) => {
      const [best = 0, second = 0] = ranked(scores);
      if (!flipped) doubts.set(decision, Math.exp((scores[second] ?? 0) - (scores[best] ?? 0)));
      return decision === flipped ? second : best;
    };
    // Neighbours that waver between the same two roles are one decision.
    let run = "";
    const tags = own.map(({ role }, at) => {
      const pair = ranked(role).slice(0, 2).join();
      const [best = 0, second = 0] = ranked(role);
      const wavers = Math.exp((role[second] ?? 0) - (role[best] ?? 0)) >= oddsMin;
      run = wavers && run.endsWith(` ${pair}`) ? run : `role ${at} ${wavers ? pair : ""}`;
      return wordLists.role[pick(role, run)] ?? "";
    });
    // A time word between two parts of a time belongs to it, as in "quarter to six".
    for (const [at, tag] of tags.entries()) {
      if (!tag && tags[at - 1] === "at" && tags[at + 1] === "at" && phraseAt(words, at, "time"))
        tags[at] = "at";
    }
    const starts = [...own.keys()].filter(
      (at) => at === 0 || pick(own[at]?.starts ?? [], `start ${at}`) === 1,
    );
    const clauses = starts.map((start, index): Clause => {
      const end = starts[index + 1] ?? words.length;
      const lists = split(pooled(rows.slice(start, end)), clauseLists);
      const picked = Object.entries(clauseLists).flatMap(([name, list]) => {
        const item = list[pick(lists[name as keyof typeof lists], `${name} ${start}`)];
        return item ? [[name, item]] : [];
      });
      const spans = spansOf(tags.slice(start, end), words.slice(start, end), utterance);
      return { ...(Object.fromEntries(picked) as { kind: Kind }), spans };
    });
    // An opening remark is sometimes cut off from its request, and takes its kind along.
    return clauses.filter(
      ({ kind, spans, topic }, at) => spans.length > 0 || topic || kind !== clauses[at + 1]?.kind,
    );
  };

  const best = { request: build(), odds: 1 };
  const rivals = [...doubts].filter(([, odds]) => odds >= oddsMin).sort((a, b) => b[1] - a[1]);
  return [
    best,
    ...rivals.slice(0, rivalsMax).map(([decision, odds]) => ({ request: build(decision), odds })),
  ];
}

/** The words of a whole name take one role and start no clause, unless the network is sure of the contrary. */
function keepTogether(name: Record<keyof typeof wordLists, Scores>[], words: readonly Word[]): void {
  // A number looks like a value wherever it stands, so it has little say.
  const weights = words.map(({ number }) => (number === undefined ? 1 : 0.1));
  const votes = wordLists.role.map((_, index) =>
    name.reduce((sum, { role }, at) => sum + Math.exp(role[index] ?? 0) * (weights[at] ?? 1), 0),
  );
  const [shared = 0] = ranked(votes);
  for (const [at, { role, starts }] of name.entries()) {
    role[shared] = (role[shared] ?? 0) + partingCost;
    if (at > 0) starts[0] = (starts[0] ?? 0) + partingCost;
  }
}

function pooled(rows: number[][]): number[] {
  const weights = logSoftmax(rows.map((row) => row[wordColumns] ?? 0)).map(Math.exp);
  const sums = (rows[0] ?? []).map((_, column) =>
    rows.reduce((sum, row, at) => sum + (row[column] ?? 0) * (weights[at] ?? 0), 0),
  );
  return sums.slice(wordColumns + 1);
}

function spansOf(tags: (Role | "")[], words: readonly Word[], utterance: string) {
  // A note keeps its capitals.
  const plain = plainText(utterance);
  const source = utterance.normalize("NFKC").length === plain.length ? utterance.normalize("NFKC") : plain;
  return tags.flatMap((role, at) => {
    if (role === "" || role === tags[at - 1]) return [];
    const after = tags.findIndex((other, index) => index > at && other !== role);
    return { role, text: source.slice(words[at]?.start, words.at(after < 0 ? -1 : after - 1)?.end) };
  });
}
