/** The acting model as the runtime sees it. Everything heavy happens in child processes. */
import { availableParallelism } from "node:os";
import { basename, resolve } from "node:path";
import { boardMemoryBytes } from "../core/board-memory.js";
import { minuteMs } from "../core/duration.js";
import { BridleError, messageOf } from "../core/errors.js";
import {
  defaultModelsFolder,
  findModel,
  isPresent,
  listModels,
  modelPath,
  sizeOf,
} from "../inference/manifest.js";
import { packagePath } from "../inference/package-root.js";
import { describeProgress, type OnProgress } from "../inference/progress.js";
import { pullModel } from "../inference/pull.js";
import { Supervisor } from "../inference/supervisor.js";
import type { LoadRequest } from "./act-child.js";
import type { ActingModel, ModelStatus, Proposal } from "./provider.js";

export interface ActingModelOptions {
  /** An alias from the manifest, or the path of a `.gguf` file. */
  model: string;
  threads?: number;
  /** Without it, the model stays loaded, except on a small board. */
  idleUnloadMs?: number;
  /** What the board, or the service's own limit, allows. */
  memoryBytes?: number;
  modelsFolder?: string;
}

export interface LocalActingModel extends ActingModel {
  /** The id of the model's process while there is one. */
  pid(): number | undefined;
}

/** Another GGUF may be gigabytes on an SD card, and its load gives no sign of life. */
const silenceMaxMs = { tuned: 60_000, untuned: 300_000 };

/** With less, the model is loaded only when a sentence needs it, and unloaded soon after. */
const smallBoardBytes = 1.5e9;
const smallBoardIdleMs = 2 * minuteMs;

/** Throws `not_found` for an unknown alias. It starts nothing until `prepare` or `propose` is called. */
export function createActingModel(options: ActingModelOptions): LocalActingModel {
  const folder = options.modelsFolder ?? defaultModelsFolder();
  const entry = /\.gguf$/i.test(options.model) ? undefined : findModel(options.model, "act");
  const path = entry ? modelPath(entry, folder) : resolve(options.model);
  const tunedSha256 = listModels().find(({ build }) => build?.adapter && build.output.name === basename(path))
    ?.build?.output.sha256;
  const tuned = tunedSha256 !== undefined;
  const { memoryBytes = boardMemoryBytes() } = options;
  const isSmallBoard = memoryBytes < smallBoardBytes;
  const supervisor = new Supervisor({
    scriptPath: packagePath("dist/llm/act-child.js"),
    label: "The model's process",
    loadRequest: { path, tunedSha256, threads: options.threads ?? defaultThreads() } satisfies LoadRequest,
    isLean: true,
    silenceMaxMs: silenceMaxMs[tuned ? "tuned" : "untuned"],
    idleUnloadMs: options.idleUnloadMs ?? (isSmallBoard ? smallBoardIdleMs : undefined),
  });
  const closing = new AbortController();
  const listeners = new Set<OnProgress>();
  let pulling: Promise<void> | undefined;
  let pullProgress = "starting";
  let pullFailure: string | undefined;

  const hasFile = () => (entry ? isPresent(entry, folder) : sizeOf(path) !== undefined);

  function status(): ModelStatus {
    if (pulling) return { state: "fetching", detail: `The model is still being set up (${pullProgress}).` };
    if (supervisor.pid !== undefined || hasFile()) return supervisor.status;
    const detail = entry
      ? (pullFailure ?? `The model is not in ${folder}. Run "bridle models pull" to fetch it.`)
      : `There is no model file at ${path}. Correct the path, or use the model "default".`;
    return { state: "missing", detail };
  }

  function requireFile(): void {
    const { state, detail = state } = status();
    if (state === "missing" || state === "fetching") throw new BridleError("model_unavailable", detail);
  }

  function startPull(): void {
    if (!entry || hasFile()) return;
    const onProgress: OnProgress = (progress) => {
      pullProgress = describeProgress(progress);
      for (const listener of listeners) listener(progress);
    };
    pulling ??= pullModel(entry, folder, { signal: closing.signal, onProgress })
      .catch((error) => {
        pullFailure = messageOf(error);
        throw error;
      })
      .finally(() => {
        pulling = undefined;
      });
  }

  return {
    name: entry?.alias ?? basename(path),
    tuned,
    status,
    pid: () => supervisor.pid,
    async prepare(onProgress) {
      if (onProgress) listeners.add(onProgress);
      try {
        startPull();
        await pulling;
      } finally {
        if (onProgress) listeners.delete(onProgress);
      }
      requireFile();
      if (!isSmallBoard) await supervisor.load();
    },
    async propose({ signal, ...request }) {
      requireFile();
      return supervisor.call<Proposal>(request, { signal });
    },
    async close() {
      closing.abort(new BridleError("cancelled", "The model was shut down before it was ready."));
      await Promise.allSettled([pulling, supervisor.close()]);
    },
  };
}

/** llama.cpp's threads wait for each other, so one that must share a core with the runtime stalls them all. */
export function defaultThreads(): number {
  return Math.max(1, Math.min(4, availableParallelism() - 1));
}
