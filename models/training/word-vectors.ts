/** Writes models/word-vectors.bin: MiniLM's embedding of each word that it or the training data knows, made short. */
import { readFileSync, writeFileSync } from "node:fs";
import { defaultModelsFolder, findModel, runtimeFiles } from "../../src/inference/manifest.js";
import { packagePath } from "../../src/inference/package-root.js";
import { pullModel } from "../../src/inference/pull.js";
import { dimensions, vectorsPath } from "../../src/language/resolve/meaning.js";
import { toWords } from "../../src/language/words.js";
import { createEmbedder } from "../../src/memory/embedder.js";
import { readLines } from "./example.js";

/** These say nothing about which device is meant, so they get no direction. */
const functionWords = new Set(
  `the and for are was were has have had been being its his her him she they them their our your you this that these those
  there here some any all too very much many more most with from into onto out off over about just not can could would
  will should shall may might does did done get got getting give let make put take need want please now again but
  what which when where who how why than then also really bit little thing something going come turn switch set keep`
    .split(/\s+/)
    .map((word) => toWords(word)[0]?.key),
);

function dot(a: number[], b: number[]): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] as number) * (b[at] as number);
  return sum;
}

const less = (a: number[], b: number[], times = 1) => a.map((value, at) => value - times * (b[at] as number));

function unit(vector: number[]): number[] {
  const length = Math.hypot(...vector);
  return vector.map((value) => value / length);
}

/** The directions along which the rows differ most, by orthogonal iteration. */
function principalAxes(rows: number[][]): number[][] {
  const columns = (rows[0] ?? []).map((_, at) => rows.map((row) => row[at] as number));
  const covariance = columns.map((a) => columns.map((b) => dot(a, b)));
  let axes = rows.slice(-dimensions);
  for (let round = 0; round < 30; round++) {
    const next: number[][] = [];
    for (const axis of axes) {
      const stretched = covariance.map((row) => dot(row, axis));
      next.push(unit(next.reduce((rest, other) => less(rest, other, dot(rest, other)), stretched)));
    }
    axes = next;
  }
  return axes;
}

const entry = findModel("minilm", "embed");
await pullModel(entry, defaultModelsFolder(), {});
const tokenizer = runtimeFiles(entry, defaultModelsFolder()).find(({ name }) => name === "tokenizer.json");
const known = Object.keys(JSON.parse(readFileSync(tokenizer?.path ?? "", "utf8")).model.vocab);
// Names of devices only: the utterances hold misspellings, which must not pass for words.
const names = readLines(packagePath("models/training/wishes"), String).filter((line) =>
  line.startsWith("@ "),
);
const texts = [...known.filter((token) => /^[a-z]+$/.test(token)), ...names];
const keys = [...new Set(texts.flatMap((text) => toWords(text)).map(({ key }) => key))].filter((key) =>
  /^[a-z]{2,}$/.test(key),
);
const hasMeaning = (key: string) =>
  (key.length > 2 || /^(uv|ph|ac|tv|ro)$/.test(key)) && !functionWords.has(key);

const embedder = createEmbedder((_level, _type, data) => console.error(data));
const embedded: number[][] = [];
for (let at = 0; at < keys.length; at += 500) {
  for (const vector of (await embedder.embed(keys.slice(at, at + 500))) ?? []) embedded.push([...vector]);
}
await embedder.close();
if (embedded.length !== keys.length) throw new Error("The embedding model failed.");

const mean = embedded.reduce((sum, row) => less(sum, row, -1 / keys.length), embedded[0]?.map(() => 0) ?? []);
const centred = embedded.map((row) => less(row, mean));
const axes = principalAxes(centred.filter((_, at) => at % 3 === 0));
const rows = centred.map((row, at) =>
  unit(axes.map((axis) => dot(axis, row))).map((value) =>
    hasMeaning(keys[at] ?? "") ? Math.round(value * 127) : 0,
  ),
);
writeFileSync(vectorsPath, Buffer.concat([Buffer.from(`${keys.join(" ")}\n`), Buffer.from(rows.flat())]));
console.log(`Wrote ${keys.length} words to ${vectorsPath}.`);
