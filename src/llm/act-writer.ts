/** Writes the action line for an utterance, on any model that ranks tokens. */

import type { TokenModel } from "../inference/token-model.js";
import { formatRequest, parseLine } from "../language/read/line.js";
import { nextPieces } from "./act-grammar.js";
import { actInstructions } from "./act-instructions.js";
import { actAnswer, actPrompt, copyableWords, inModelWords, plainSpeech } from "./act-prompt.js";
import { type DecodeTask, decode } from "./decode.js";
import type { ActRequest, Proposal } from "./provider.js";

const promptTokensMax = 384;
const answerTokensMax = 96;
/** Room for the longest prompt and answer, and for an untuned model the instructions too. */
export const contextTokens = { tuned: 512, untuned: 1280 };
/** Pushed off a sure answer, a model says something unrelated. Below this, `none` is safer. */
const secondAnswerProbabilityMin = 0.05;

export function actWriter(model: TokenModel, tuned: boolean): (request: ActRequest) => Promise<Proposal> {
  const prefix = [...model.startTokens, ...(tuned ? [] : model.tokenize(actInstructions))];

  return async ({ utterance, shortlist, draft, rejected, signal }) => {
    const advice = rejected && !tuned ? ` (not "${rejected.line}": ${plainSpeech(rejected.problem)})` : "";
    const prompt = model.tokenize(advice + actPrompt(utterance, shortlist));
    // An answer from part of a sentence, or part of an answer, could lose a "not" or a time limit.
    const nothing = { line: "none", confidence: 0, promptTokens: prompt.length, outputTokens: 0 };
    if (prompt.length > promptTokensMax) return nothing;

    const said = copyableWords(utterance, shortlist);
    const drafted = draft === undefined ? undefined : parseLine(draft);
    const task: DecodeTask = {
      prompt: [...prefix, ...prompt],
      nextPieces: (line) => nextPieces(line, said),
      guess: drafted?.ok ? model.tokenize(actAnswer(formatRequest(inModelWords(drafted.request)))) : [],
      tokensMax: answerTokensMax,
      signal,
    };
    let answer = await decode(model, task);
    if (answer && answer.text.trim() === rejected?.line) {
      answer = await decode(model, task, answer.runnerUp);
      const isCredible = (answer?.probability ?? 0) >= secondAnswerProbabilityMin || rejected.line === "none";
      if (!isCredible || answer?.text.trim() === rejected.line) return nothing;
    }
    if (!answer) return nothing;
    const { text, probability, tokens } = answer;
    return { ...nothing, line: text.trim(), confidence: probability, outputTokens: tokens.length };
  };
}
