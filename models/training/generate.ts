/** Writes the acting model's training data: train.jsonl and valid.jsonl. */
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { buildDataset } from "./dataset.js";
import type { TrainingPair } from "./example.js";
import { loadFreehand } from "./freehand.js";
import { loadGrammar } from "./grammar.js";
import { Random } from "./random.js";
import { loadWishes } from "./wishes.js";

const usage = "Usage: generate.ts --out DIR [--count N] [--seed N] [--exclude FILE.jsonl ...]";
const mostExamples = 1_000_000;

function main(): void {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      out: { type: "string" },
      count: { type: "string", default: "45000" },
      seed: { type: "string", default: "1" },
      exclude: { type: "string", multiple: true, default: [] },
    },
  });
  if (!values.out || (positionals.length > 0 && values.exclude.length === 0)) throw new Error(usage);
  const count = wholeNumber("--count", values.count, mostExamples);
  const grammar = loadGrammar(new Random(wholeNumber("--seed", values.seed, 2 ** 31)));
  const excluded = [...values.exclude, ...positionals].flatMap(readUtterances);
  const { examples, problems } = loadFreehand(fileURLToPath(new URL("freehand", import.meta.url)));
  for (const problem of problems) console.error(`Dropped ${problem}`);

  const wishes = loadWishes(fileURLToPath(new URL("wishes", import.meta.url)));

  const dataset = buildDataset(grammar, { count, freehand: examples, wishes, excluded });
  mkdirSync(values.out, { recursive: true });
  writePairs(join(values.out, "valid.jsonl"), dataset.valid);
  writePairs(join(values.out, "train.jsonl"), dataset.train);
  console.log(
    `Wrote ${dataset.train.length} training examples, ${dataset.freehandInTrain} of them from ` +
      `${examples.length + wishes.length} freehand lines, and ${dataset.valid.length} for validation.`,
  );
}

function wholeNumber(option: string, text: string, highest: number): number {
  const number = Number(text);
  if (Number.isInteger(number) && number >= 1 && number <= highest) return number;
  throw new Error(`${option} takes a whole number from 1 to ${highest}, not "${text}"`);
}

function readUtterances(file: string): string[] {
  const lines = readFileSync(file, "utf8").split("\n");
  return lines.flatMap((line, index) => {
    if (!line.trim()) return [];
    try {
      const testCase: { text?: string; then?: { say?: string }[] } = JSON.parse(line.trim());
      const said = [testCase.text, ...(testCase.then ?? []).map((turn) => turn.say)];
      return said.filter((text) => typeof text === "string");
    } catch {
      // The parser's own message would quote a held-back sentence.
      throw new Error(`${file}:${index + 1} is not a test case in JSON`);
    }
  });
}

/** By renaming, since a training run may read the file at any moment. */
function writePairs(file: string, pairs: readonly TrainingPair[]): void {
  writeFileSync(`${file}.partial`, pairs.map((pair) => `${JSON.stringify(pair)}\n`).join(""));
  renameSync(`${file}.partial`, file);
}

try {
  main();
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
