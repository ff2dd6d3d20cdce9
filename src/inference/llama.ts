/** A GGUF under llama.cpp. Heavy, and native: import it only in a child process. */
import {
  type ControlledEvaluateInputItem,
  getLlama,
  type LlamaContextSequence,
  LlamaLogLevel,
  type Token,
  TokenBias,
} from "node-llama-cpp";
import type { Question, TokenModel } from "./token-model.js";

export interface LlamaOptions {
  path: string;
  threads: number;
  contextTokens: number;
}

/** Also the most that is read between two chances to abort. */
const batchTokens = 64;
/** Added to the allowed tokens, it lifts them above all others and keeps the odds between them. */
const allowedLogitBias = 1000;

export async function loadSequence(options: LlamaOptions): Promise<LlamaContextSequence> {
  const { path, threads, contextTokens } = options;
  const llama = await getLlama({
    // The only build for Apple silicon is the Metal one. With no layers on the GPU, it too runs on the CPU.
    gpu: process.platform === "darwin" && process.arch === "arm64" ? "metal" : false,
    build: "never",
    maxThreads: threads,
    logLevel: LlamaLogLevel.error,
  });
  const model = await llama.loadModel({ modelPath: path, gpuLayers: 0, useMmap: false });
  const context = await model.createContext({
    contextSize: contextTokens,
    batchSize: batchTokens,
    threads,
    flashAttention: true,
  });
  return context.getSequence();
}

/** `onPass` is called after each trip through the model, as a sign of life. */
export function tokenModel(sequence: LlamaContextSequence, onPass?: () => void): TokenModel {
  const { model } = sequence;
  const anchor = "x";
  const anchorTokens = model.tokenize(anchor).length;

  function asking(token: Token, { among }: Question): ControlledEvaluateInputItem {
    const tokenBias = new TokenBias(model.tokenizer).set(among as Token[], { logit: allowedLogitBias });
    // Cutting the list to the allowed tokens spares a sort and a softmax over the whole vocabulary.
    const options = { tokenBias, topK: among.length, topP: 1, temperature: 1 };
    return [token, { generateNext: { probabilities: true, options } }];
  }

  return {
    startTokens: model.tokens.shouldPrependBosToken && model.tokens.bos !== null ? [model.tokens.bos] : [],
    // Some tokenizers put a space ahead of any text; behind an anchor, none does.
    tokenize: (text) => model.tokenize(anchor + text).slice(anchorTokens),
    async rank(tokens, questions, signal) {
      const reusable = Math.min(
        sequence.compareContextTokens(tokens as Token[]).firstDifferentIndex,
        (questions[0]?.after ?? tokens.length) - 1,
      );
      await sequence.eraseContextTokenRanges([{ start: reusable, end: sequence.nextTokenIndex }]);
      const input: ControlledEvaluateInputItem[] = [...(tokens as Token[])];
      for (const question of questions) {
        input[question.after - 1] = asking(tokens[question.after - 1] as Token, question);
      }
      const odds = new Map<number, Map<Token, number> | undefined>();
      for (let start = reusable; start < input.length; start += batchTokens) {
        signal.throwIfAborted();
        const outputs = await sequence.controlledEvaluate(input.slice(start, start + batchTokens));
        for (const [i, output] of outputs.entries()) odds.set(start + i + 1, output?.next.probabilities);
        onPass?.();
      }
      return questions.map(({ after, among }) =>
        among
          .map((token) => ({ token, probability: odds.get(after)?.get(token as Token) ?? 0 }))
          .sort((a, b) => b.probability - a.probability),
      );
    },
  };
}
