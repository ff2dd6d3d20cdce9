/** A chat GGUF in a child process, loaded when it is first needed. */
import { minuteMs } from "../core/duration.js";
import { BridleError } from "../core/errors.js";
import { sizeOf } from "../inference/manifest.js";
import { packagePath } from "../inference/package-root.js";
import { Supervisor } from "../inference/supervisor.js";
import { defaultThreads } from "./acting-model.js";
import type { ChatAnswer, TalkingModel } from "./talking-model.js";

export interface LocalOptions {
  path: string;
  /** What to do if the file is not there. */
  fix: string;
  contextTokens: number;
  threads?: number;
  idleUnloadMs: number;
}

export function localModel({
  path,
  fix,
  contextTokens,
  threads = defaultThreads(),
  idleUnloadMs,
}: LocalOptions): TalkingModel {
  const supervisor = new Supervisor({
    scriptPath: packagePath("dist/llm/talk-child.js"),
    label: "The talking model's process",
    loadRequest: { path, contextTokens, threads },
    // Loading gigabytes from an SD card, or reading a long prompt, gives no sign of life.
    silenceMaxMs: 10 * minuteMs,
    idleUnloadMs,
  });
  return {
    async chat(request, signal) {
      if (sizeOf(path) === undefined)
        throw new BridleError("model_unavailable", `There is no model file at ${path}. ${fix}`);
      return supervisor.call<ChatAnswer>(request, { signal });
    },
    close: () => supervisor.close(),
  };
}
