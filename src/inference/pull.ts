import { type CallOptions, Child } from "./child.js";
import type { ModelEntry } from "./manifest.js";
import { packagePath } from "./package-root.js";
import type { ModelProgress } from "./progress.js";

/** Flushing a whole model to a slow SD card says nothing for minutes. */
const silenceMaxMs = 600_000;

/**
 * Checks a model's files, and fetches and converts what is missing or damaged. The work is done in a
 * child process, so the caller's event loop and memory stay free. An aborted download resumes later.
 */
export async function pullModel(entry: ModelEntry, folder: string, options?: CallOptions<ModelProgress>) {
  const scriptPath = packagePath("dist/inference/pull-child.js");
  const child = new Child({ scriptPath, label: "The process that fetches models", silenceMaxMs });
  try {
    await child.call({ entry, folder }, options);
  } finally {
    await child.kill();
  }
}
