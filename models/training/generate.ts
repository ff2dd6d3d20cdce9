/** Writes the training data of the reader or of the adapter: train.jsonl and valid.jsonl. */
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { locales } from "../../src/language/packs.js";
import { clauseLists, wordLists } from "../../src/language/read/tags.js";
import type { Vocabulary } from "../../src/language/read/tokens.js";
import { Augmenter } from "./augment.js";
import { linePair, pruneVocabulary, tagger } from "./dataset.js";
import { type Example, isHeldAside, readLines, readMarkup, speechOf, utteranceKey } from "./example.js";
import { loadGrammar } from "./grammar.js";
import { Random } from "./random.js";
import { drawShortlist, loadWishes } from "./wishes.js";

/** How many rewordings each written example gets, and how many sentences are drawn from the grammar. */
const amounts = { reader: { rewordings: 9, drawn: 50_000 }, adapter: { rewordings: 2, drawn: 9_000 } };
const shortlistsPerWish = 2;
const drawnWordsMax = 24;

const { values } = parseArgs({
  options: {
    out: { type: "string", default: "" },
    /** The publisher's tokenizer.json. With it the data is the reader's, and without it the adapter's. */
    tokenizer: { type: "string" },
    seed: { type: "string", default: "1" },
    exclude: { type: "string", multiple: true, default: [] },
  },
});
if (!values.out)
  throw new Error("Usage: generate.ts --out DIR [--tokenizer FILE] [--seed N] [--exclude FILE.jsonl]");

const here = (name: string) => fileURLToPath(new URL(name, import.meta.url));
const random = new Random(Number(values.seed));
const grammar = loadGrammar(random);
const barred = new Set(values.exclude.flatMap(utterancesIn).map(utteranceKey));
const isAllowed = (example: Example) => !barred.has(utteranceKey(speechOf(example)));
const hasWords = (example: Example) => utteranceKey(speechOf(example)) !== "";

const wishes = loadWishes(here("wishes"));
const written = [
  ...(values.tokenizer ? locales : (["en"] as const)).flatMap((locale) =>
    readLines(here(`examples/${locale}`), (line) => readMarkup(line, locale)),
  ),
  ...wishes.map(({ example }) => example),
].filter(isAllowed);
const valid = written.filter(isHeldAside);
const taught = written.filter((example) => !isHeldAside(example));
const augmenter = new Augmenter(grammar, taught);
const amount = amounts[values.tokenizer ? "reader" : "adapter"];
const families = taught.map((example) =>
  [example, ...Array.from({ length: amount.rewordings }, () => augmenter.reword(example))]
    .filter(isAllowed)
    .filter(hasWords),
);
const drawn = Array.from({ length: amount.drawn }, () => readMarkup(grammar.draw("example")))
  .filter((example) => speechOf(example).trim().split(/ +/).length <= drawnWordsMax && hasWords(example))
  .map((example) => augmenter.restyle(example))
  .filter(isAllowed);

mkdirSync(values.out, { recursive: true });
if (values.tokenizer) {
  const whole: Vocabulary = JSON.parse(readFileSync(values.tokenizer, "utf8")).model.vocab;
  const ids = pruneVocabulary(whole, [...taught, ...drawn]);
  const vocabulary = ids.map((id) => whole[id] as Vocabulary[number]);
  const tag = tagger(vocabulary, taught, random);
  write("lists.jsonl", [{ ids, vocabulary, wordLists, clauseLists }]);
  write("valid.jsonl", valid.map(tag));
  write(
    "train.jsonl",
    families.map((family) => family.map(tag)),
  );
  write("drawn.jsonl", drawn.map(tag));
} else {
  const shortlists = wishes
    .filter(({ example }) => isAllowed(example) && !isHeldAside(example))
    .flatMap((wish) =>
      Array.from({ length: shortlistsPerWish }, () => linePair(wish.example, drawShortlist(wish, random))),
    );
  write(
    "valid.jsonl",
    random.shuffled(valid).map((example) => linePair(example)),
  );
  write("train.jsonl", [
    ...[...families.flat(), ...drawn].map((example) => linePair(example)),
    ...shortlists,
  ]);
}
console.log(`${taught.length} written examples, ${drawn.length} drawn, and ${valid.length} held aside.`);

function write(name: string, rows: unknown[]): void {
  const lines = rows.filter(Boolean).map((row) => `${JSON.stringify(row)}\n`);
  writeFileSync(join(values.out, name), lines.join(""));
}

function utterancesIn(file: string): string[] {
  return readFileSync(file, "utf8")
    .split("\n")
    .flatMap((line, index) => {
      try {
        const testCase: { text?: string; then?: { say?: string }[] } = JSON.parse(line.trim() || "{}");
        return [testCase.text, ...(testCase.then ?? []).map(({ say }) => say)].filter(
          (text) => text !== undefined,
        );
      } catch {
        // The parser's own message would quote a held-back sentence.
        throw new Error(`${file}:${index + 1} is not a test case in JSON`);
      }
    });
}
