/** What the pipeline needs of a model that turns an utterance into an action line. */
import type { ModelProgress } from "../inference/progress.js";

export type { ModelProgress };

export interface ActRequest {
  utterance: string;
  /** Names of devices to choose from, for a wish that names none. */
  shortlist?: string[];
  /** What the line is likely to be. A good draft makes the answer come sooner, and no draft changes it. */
  draft?: string;
  /** An earlier answer and why it could not be used; the provider must not give it again. */
  rejected?: { line: string; problem: string };
  signal: AbortSignal;
}

export interface Proposal {
  line: string;
  /** From 0 to 1. Wrong answers can score high, so this adds to checks in code and replaces none. */
  confidence?: number;
  promptTokens: number;
  outputTokens: number;
}

export interface ModelStatus {
  state: "missing" | "fetching" | "loading" | "ready" | "unloaded" | "crashed";
  detail?: string;
}

export interface ActingModel {
  readonly name: string;
  /** Bridle's own tuned model is trusted; another GGUF is not unless the owner says so. */
  readonly tuned: boolean;
  /** Fetches, converts and, where memory allows, loads and warms the model. Safe to call again, and while it runs. */
  prepare(onProgress?: (progress: ModelProgress) => void): Promise<void>;
  status(): ModelStatus;
  /**
   * Waits for a load but never for a download: without a model it throws a `model_unavailable`
   * error that says what is missing and the fix.
   */
  propose(request: ActRequest): Promise<Proposal>;
  close(): Promise<void>;
}
