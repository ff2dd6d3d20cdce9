/** Reads the model-written, model-labelled examples, in the form that labelling.md describes. */
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseActions } from "../../src/language/action.js";
import { type Example, findProblem, parseContext, utteranceKey } from "./example.js";

const heldAsideShare = 0.08;

export function loadFreehand(folder: string): { examples: Example[]; problems: string[] } {
  const examples: Example[] = [];
  const problems: string[] = [];
  for (const { line, where } of readLines(folder)) {
    try {
      examples.push(parseLine(line));
    } catch (error) {
      problems.push(`${where}: ${(error as Error).message}`);
    }
  }
  return { examples, problems };
}

export function readLines(folder: string): { line: string; where: string }[] {
  const files = existsSync(folder) ? readdirSync(folder).filter((file) => file.endsWith(".tsv")) : [];
  return files.sort().flatMap((file) =>
    readFileSync(join(folder, file), "utf8")
      .split(/\r?\n/)
      .flatMap((line, index) => (line.trim() ? [{ line, where: `${file}:${index + 1}` }] : [])),
  );
}

export function parseLine(line: string): Example {
  const [utterance = "", actionLine, context] = line.split("\t").map((field) => field.trim());
  if (!actionLine) throw new Error("no action line follows a tab");
  const parsed = parseActions(actionLine);
  if (!parsed.ok) throw new Error(parsed.problem);
  const example = {
    utterance,
    actions: parsed.actions,
    ...(context && { context: parseContext(context) }),
  };
  const problem = findProblem(example);
  if (problem) throw new Error(problem);
  return example;
}

/** Depends on the utterance alone, so an example never changes sides as others are added. */
export function isHeldAside({ utterance }: Example): boolean {
  const hash = createHash("sha256").update(utteranceKey(utterance)).digest();
  return hash.readUInt32BE() / 2 ** 32 < heldAsideShare;
}
