/** How close two English words are in meaning, from a table of embeddings that is read at its first use. */
import { readFileSync } from "node:fs";
import { packagePath } from "../../inference/package-root.js";

/** A line of words, then for each a unit vector times 127. */
export const vectorsPath = packagePath("models/word-vectors.bin");
export const dimensions = 128;

let table: { rows: Map<string, number>; values: Int8Array } | undefined;

function load() {
  if (!table) {
    const file = readFileSync(vectorsPath);
    const end = file.indexOf("\n");
    const keys = file.toString("latin1", 0, end).split(" ");
    const values = new Int8Array(file.buffer, file.byteOffset + end + 1, keys.length * dimensions);
    table = { rows: new Map(keys.map((key, row) => [key, row])), values };
  }
  return table;
}

/** Whether the table has the word. It holds the common ones, and many names. */
export function isCommonWord(key: string): boolean {
  return load().rows.has(key);
}

/** A word that the table lacks stands for its stem: "thawing" for "thaw". */
export function vectorOf(key: string): Int8Array | undefined {
  const { rows, values } = load();
  const stem = key.replace(/(?:ing|ed|er|or|y|ly|ier|iest)$/, "");
  const row = [key, stem, `${stem}e`, stem.replace(/(.)\1$/, "$1"), `${stem}ing`, `${stem}ed`]
    .map((form) => rows.get(form))
    .find((found) => found !== undefined);
  const vector = row === undefined ? undefined : values.subarray(row * dimensions, (row + 1) * dimensions);
  return vector?.some((value) => value !== 0) ? vector : undefined;
}

/** The cosine: 1 for the same word, and about 0 for unrelated ones. */
export function closeness(a: Int8Array, b: Int8Array): number {
  let sum = 0;
  for (let at = 0; at < dimensions; at++) sum += (a[at] as number) * (b[at] as number);
  return sum / 127 ** 2;
}
