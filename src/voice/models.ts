/** Voice's entries in the manifest. */
import { BridleError } from "../core/errors.js";
import { defaultModelsFolder, findModel, isPresent, runtimeFiles } from "../inference/manifest.js";
import type { OnProgress } from "../inference/progress.js";
import { pullModel } from "../inference/pull.js";

export const voiceModels = {
  quick: "moonshine-tiny",
  careful: "moonshine-base",
  detector: "silero-vad",
  voice: "piper-ljspeech",
} as const;

export interface FetchOptions {
  signal?: AbortSignal;
  onProgress?: OnProgress;
}

/** Undefined unless all of the model's files are here. */
export function pathsIfPresent(alias: string): string[] | undefined {
  const [entry, folder] = [findModel(alias), defaultModelsFolder()];
  return isPresent(entry, folder) ? runtimeFiles(entry, folder).map(({ path }) => path) : undefined;
}

export function pathsOf(alias: string): string[] {
  const paths = pathsIfPresent(alias);
  if (paths) return paths;
  const fix = `Run "bridle models pull ${alias}" to fetch it.`;
  throw new BridleError("model_unavailable", `The model ${alias} is not in ${defaultModelsFolder()}. ${fix}`);
}

export async function fetchIfMissing(alias: string, options?: FetchOptions): Promise<void> {
  if (!pathsIfPresent(alias)) await pullModel(findModel(alias), defaultModelsFolder(), options);
}
