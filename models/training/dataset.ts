/** From examples to what each model is trained on. */
import { readFileSync } from "node:fs";
import { formatRequest } from "../../src/language/read/line.js";
import { clauseLists, shownWords, wordLists } from "../../src/language/read/tags.js";
import { tokeniser, type Vocabulary } from "../../src/language/read/tokens.js";
import { vectorsPath } from "../../src/language/resolve/meaning.js";
import { keyOf, plainText, toWords } from "../../src/language/words.js";
import { actAnswer, actPrompt, articles, copyableWords, inModelWords } from "../../src/llm/act-prompt.js";
import { type Example, requestOf, speechOf } from "./example.js";
import type { Random } from "./random.js";

/** Words with which a target is no device's name. */
const unnaming = /\b(?:it|them|that|this|all|every\w*|both|and|here|one|alle|und|es)\b|[,它所这那和都]/;
/** How often a target is a whole name at its site, and how often other words happen to be one. */
const namedShare = { target: 0.5, other: 0.35 };
/** Besides the pieces that the examples use, the commonest of these are kept. */
const sparePieces = [
  [/^▁?[\x21-\x7e°äöüßéèàç]$/u, 400],
  [/^▁?[a-zäöüß]{2,}$/u, 5_000],
  [/^▁?\d{1,4}$/, 1_200],
  [/^\p{sc=Han}$/u, 3_500],
] as const;

/** The publisher's word pieces, less those of other languages. */
export function pruneVocabulary(whole: Vocabulary, examples: readonly Example[]): number[] {
  const tokenise = tokeniser(whole);
  const english = readFileSync(vectorsPath, "latin1").split("\n", 1)[0]?.split(" ") ?? [];
  const texts = new Set(english.map((word) => `▁${word}`));
  for (const example of examples) {
    const speech = speechOf(example);
    for (const text of shownWords(toWords(speech, example.locale), speech).flat()) texts.add(text);
  }
  const kept = new Set([0, 1, 2, 3, ...[...texts].flatMap((text) => tokenise([[text]], []).ids)]);
  for (const [pattern, count] of sparePieces) {
    const fitting = [...whole.keys()].filter((id) => pattern.test(whole[id]?.[0] ?? ""));
    for (const id of fitting.slice(0, count)) kept.add(id);
  }
  return [...kept].sort((a, b) => a - b);
}

/** Gives an example's tokens, each word's labels, and each clause's. */
export function tagger(vocabulary: Vocabulary, examples: readonly Example[], random: Random) {
  const tokenise = tokeniser(vocabulary);
  const nameIn = (text: string, { locale }: Example) => {
    const name = text.toLowerCase().replace(articles, "");
    return unnaming.test(name) || /^(?:in|on|at|im) /.test(name) ? "" : keyOf(toWords(name, locale));
  };
  const namesIn = (example: Example) =>
    example.clauses
      .filter(({ topic, kind }) => !topic && /^(?:on|off|stop|open|close|lock|set|check)$/.test(kind))
      .flatMap(({ parts }) =>
        parts.flatMap(({ role, text }) => (role === "target" ? nameIn(text, example) : [])),
      );
  const known = new Set(examples.flatMap(namesIn));

  return (example: Example) => {
    const speech = speechOf(example);
    const words = toWords(speech, example.locale);
    let end = 0;
    const parts = example.clauses.flatMap((clause, index) =>
      clause.parts.map(({ role, text }) => {
        end += plainText(text).length;
        return { role, index, end };
      }),
    );
    const owners = words.map(({ start }) => parts.find((part) => start < part.end));
    const own = new Set(namesIn(example));
    const named = words.map(() => false);
    for (let start = 0; start < words.length; start++) {
      const length = [8, 7, 6, 5, 4, 3, 2, 1].find((count) => {
        const key = start + count <= words.length ? keyOf(words.slice(start, start + count)) : "";
        // A device is as often named in full in idle talk, so that being named must not make it a command.
        const isNounPhrase = known.has(key) && /^(?:the|my|that|our)$/.test(words[start - 1]?.key ?? "");
        if ((own.has(key) || isNounPhrase) && key) return random.chance(namedShare.target);
        return key !== "" && known.has(key) && random.chance(namedShare.other / (count === 1 ? 3 : 1));
      });
      if (length) named.fill(true, start, start + length);
      start += (length ?? 1) - 1;
    }
    const spoken = [...new Set(owners.map((owner) => owner?.index ?? 0))];
    return {
      ...tokenise(shownWords(words, speech), named),
      roles: owners.map((owner) => wordLists.role.indexOf(owner?.role ?? "")),
      owners: owners.map((owner) => spoken.indexOf(owner?.index ?? 0)),
      clauses: spoken.map((index) =>
        Object.entries(clauseLists).map(([name, list]) =>
          (list as readonly string[]).indexOf(
            example.clauses[index]?.[name as keyof typeof clauseLists] ?? "",
          ),
        ),
      ),
    };
  };
}

/** What the llama.cpp model reads and writes. Undefined if its grammar could not write the line. */
export function linePair(example: Example, choice?: { shortlist: string[]; line: string }) {
  const speech = speechOf(example)
    .replace(/\s+/g, " ")
    .replace(/ (?=[,.?])/g, "");
  const request = inModelWords(requestOf(example));
  const said = new Set(copyableWords(speech));
  const isCopied = request.every(({ spans }) =>
    spans.every(({ text }) => text.split(" ").every((word) => said.has(word))),
  );
  const prompt = actPrompt(speech, choice?.shortlist);
  return isCopied ? { prompt, answer: actAnswer(choice?.line ?? formatRequest(request)) } : undefined;
}
