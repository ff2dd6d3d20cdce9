import { httpFeature } from "../channels/http/feature.js";
import { messageOf } from "../core/errors.js";
import type { Runtime } from "../harness/runtime.js";
import { keepFetching } from "../inference/retry.js";
import { Chat } from "./chat.js";
import { jsonLogger, writeLog } from "./json-log.js";
import { Keeper } from "./keeper.js";
import { readOptions, stringOption } from "./options.js";
import { shutdownSignal } from "./signals.js";
import { notifySystemd } from "./systemd.js";
import { configFrom, namedConfig } from "./target.js";

export async function runCommand(args: string[]): Promise<number> {
  const { values } = readOptions(args, { model: stringOption });
  const file = namedConfig(values.config);
  const signal = shutdownSignal();
  const chat = new Chat();
  let stopNotifying: (() => void) | undefined;
  let loading: AbortController | undefined;
  const keeper = new Keeper(() => configFrom(file, values.model), {
    created(runtime) {
      runtime.on("event", (event) => chat.show(event));
      if (!process.stderr.isTTY || !chat.isOnTerminal)
        runtime.on("event", jsonLogger(runtime.config.log.level));
    },
    started(runtime) {
      const url = runtime.feature(httpFeature)?.url;
      runtime.parts.log("info", "listening", { url });
      stopNotifying ??= notifySystemd(runtime.parts.clock);
      loading?.abort();
      loading = new AbortController();
      chat.attach(runtime, url, loadModel(runtime, chat, loading.signal));
    },
  });
  // After a bug nothing can be trusted, except that held outputs should not be left on.
  process.once("uncaughtException", (error) => {
    writeLog();
    console.error(error);
    void Promise.resolve(keeper.runtime?.stop()).finally(() => process.exit(1));
  });

  process.once("exit", writeLog);

  try {
    await keeper.run(signal);
  } finally {
    writeLog();
    stopNotifying?.();
    loading?.abort();
    chat.close();
  }
  return 0;
}

/** In the background, while plain commands work. Resolves after the first try; a failed download gets more. */
function loadModel(
  { parts: { model, log, clock } }: Runtime,
  chat: Chat,
  signal: AbortSignal,
): Promise<void> {
  return new Promise((tried) => {
    const load = async () => {
      try {
        await model?.prepare((progress) => chat.showProgress(progress));
        if (model) log("info", "model", { model: model.name, state: "ready" });
      } catch (error) {
        log("warn", "model", { state: model?.status().state, problem: messageOf(error) });
      }
      tried();
      return model?.status().state !== "missing";
    };
    void keepFetching(load, clock, signal);
  });
}
