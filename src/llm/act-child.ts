/** The process that runs the acting model. */
import { BridleError, messageOf } from "../core/errors.js";
import { sha256Of } from "../inference/files.js";
import { loadSequence, tokenModel } from "../inference/llama.js";
import { serve } from "../inference/serve.js";
import { actWriter, contextTokens } from "./act-writer.js";
import type { ActRequest } from "./provider.js";

export interface LoadRequest {
  path: string;
  threads: number;
  /** Given for Bridle's own tuned model, and only for it. */
  tunedSha256?: string;
}

const repair = 'Run "bridle models pull" to repair it.';
let write: ReturnType<typeof actWriter> | undefined;
let reportLife = () => {};

serve<LoadRequest | Omit<ActRequest, "signal">>(async (request, signal, report) => {
  reportLife = report;
  if ("utterance" in request) return write?.({ ...request, signal });
  [write] = await Promise.all([load(request), checkHash(request)]);
  // Pages in the code and caches the prefix, so that the first real request is as fast as the rest.
  await write({ utterance: "hello", signal });
  setImmediate(() => globalThis.gc?.());
});

async function load({ path, threads, tunedSha256 }: LoadRequest) {
  const tuned = tunedSha256 !== undefined;
  try {
    const sequence = await loadSequence({
      path,
      threads,
      contextTokens: contextTokens[tuned ? "tuned" : "untuned"],
    });
    return actWriter(
      tokenModel(sequence, () => reportLife()),
      tuned,
    );
  } catch (error) {
    const fix = tuned ? repair : "Check that it is a whole GGUF language model.";
    throw new BridleError(
      "model_unavailable",
      `llama.cpp could not load ${path} (${messageOf(error)}). ${fix}`,
    );
  }
}

/** Weights that a worn SD card has spoiled still load, and their answers would be trusted. */
async function checkHash({ path, tunedSha256 }: LoadRequest): Promise<void> {
  if (tunedSha256 === undefined || tunedSha256 === (await sha256Of(path))) return;
  throw new BridleError("model_unavailable", `${path} is damaged: its hash is wrong. ${repair}`);
}
