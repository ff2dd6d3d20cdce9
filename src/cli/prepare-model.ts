import { messageOf } from "../core/errors.js";
import type { ActingModel } from "../llm/provider.js";
import { createProgressBar } from "./progress-bar.js";

/** Fetches and loads the model behind a progress bar. Gives what went wrong, if anything did. */
export async function prepareModel(model: ActingModel): Promise<string | undefined> {
  const bar = createProgressBar();
  try {
    await model.prepare(bar.update);
    return undefined;
  } catch (error) {
    return messageOf(error);
  } finally {
    bar.finish();
  }
}
