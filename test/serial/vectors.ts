import { readFileSync } from "node:fs";

export const vectorsText = readFileSync(
  new URL("../../firmware-bridge/test/vectors.tsv", import.meta.url),
  "utf8",
);

const unescaped = (column: string) =>
  Buffer.from(
    column.replace(/\\x(..)/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))),
    "latin1",
  );

export const vectors = vectorsText
  .split("\n")
  .filter((line) => line !== "" && !line.startsWith("#"))
  .map((line) => {
    const [kind, ...columns] = line.split("\t");
    return { line, kind, columns: columns.map(unescaped) };
  });
