/** The process that runs the acting model. */
import { BridleError, messageOf } from "../core/errors.js";
import { loadSequence, tokenModel } from "../inference/llama.js";
import { serve } from "../inference/serve.js";
import { actWriter, contextTokens } from "./act-writer.js";
import type { ActRequest } from "./provider.js";

export interface LoadRequest {
  path: string;
  threads: number;
  tuned: boolean;
}

let write: ReturnType<typeof actWriter> | undefined;
let reportLife = () => {};

serve<LoadRequest | Omit<ActRequest, "signal">>(async (request, signal, report) => {
  reportLife = report;
  if ("utterance" in request) return write?.({ ...request, signal });
  const { path, threads, tuned } = request;
  try {
    const sequence = await loadSequence({
      path,
      threads,
      contextTokens: contextTokens[tuned ? "tuned" : "untuned"],
    });
    const model = tokenModel(sequence, () => reportLife());
    write = actWriter(model, tuned);
  } catch (error) {
    const fix = tuned
      ? 'Run "bridle models pull" to repair it.'
      : "Check that it is a whole GGUF language model.";
    throw new BridleError(
      "model_unavailable",
      `llama.cpp could not load ${path} (${messageOf(error)}). ${fix}`,
    );
  }
  // Pages in the code and caches the prefix, so that the first real request is as fast as the rest.
  await write({ utterance: "hello", signal });
});
