import { type Action, formatActions, parseActions } from "../../src/language/action.js";
import { type ActContext, actAnswer, actPrompt, copyableWords } from "../../src/llm/act-prompt.js";

export interface Example {
  utterance: string;
  actions: Action[];
  context?: ActContext;
}

/** One line of train.jsonl or valid.jsonl. */
export interface TrainingPair {
  prompt: string;
  answer: string;
}

export function trainingPair({ utterance, actions, context }: Example): TrainingPair {
  return { prompt: actPrompt(utterance, context), answer: actAnswer(formatActions(actions)) };
}

export function copiedWords(actions: readonly Action[]): string[] {
  return actions
    .flatMap(({ target, value = "", when }) => [target, value, ...when])
    .flatMap((phrase) => phrase.split(" "))
    .filter(Boolean);
}

/** Why the runtime could not write this example's answer, if it could not. */
export function findProblem({ utterance, actions, context }: Example): string | undefined {
  if (copyableWords(utterance).length === 0) return "the utterance has no words";
  const parsed = parseActions(formatActions(actions));
  if (!parsed.ok) return parsed.problem;
  const said = new Set(copyableWords(utterance, context));
  const unsaid = copiedWords(actions).find((word) => !said.has(word));
  return unsaid && `"${unsaid}" was not said`;
}

/** Equal for utterances that differ only in case and punctuation. */
export function utteranceKey(utterance: string): string {
  return utterance.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "");
}

export function parseContext(text: string): ActContext {
  const [, kind, rest = ""] = /^\s*(\w+):\s*(.*\S)\s*$/.exec(text) ?? [];
  if (kind === "last" || kind === "asked" || kind === "devices") return { kind, text: rest };
  throw new Error(`"${text}" does not begin with last:, asked: or devices:`);
}
