import { minuteMs } from "../core/duration.js";
import { messageOf } from "../core/errors.js";
import { defaultModelsFolder, findModel, isPresent, runtimeFiles } from "../inference/manifest.js";
import { packagePath } from "../inference/package-root.js";
import { Supervisor } from "../inference/supervisor.js";
import type { Log } from "../observability/event-log.js";

export interface Embedder {
  /** Unit vectors, times 256. Undefined while the model is absent or failing. It never downloads. */
  embed(texts: string[]): Promise<Int8Array[] | undefined>;
  close(): Promise<void>;
}

export function createEmbedder(log: Log, folder = defaultModelsFolder()): Embedder {
  const entry = findModel("minilm", "embed");
  let supervisor: Supervisor | undefined;
  return {
    async embed(texts) {
      if (!supervisor && !isPresent(entry, folder)) return undefined;
      supervisor ??= new Supervisor({
        scriptPath: packagePath("dist/memory/embed-child.js"),
        label: "The embedding model's process",
        loadRequest: { paths: runtimeFiles(entry, folder).map(({ path }) => path) },
        silenceMaxMs: minuteMs,
        idleUnloadMs: 10 * minuteMs,
      });
      return supervisor.call<Int8Array[]>({ texts }).catch((error) => {
        log("warn", "embedding", { message: messageOf(error) });
        return undefined;
      });
    },
    close: async () => supervisor?.close(),
  };
}
