import { httpFeature } from "../channels/http/feature.js";
import { instanceIn } from "../channels/http/instance.js";
import { messageOf, toBridleError } from "../core/errors.js";
import type { Config } from "../harness/config.js";
import type { Runtime } from "../harness/runtime.js";
import { keepFetching } from "../inference/retry.js";
import { Chat } from "./chat.js";
import { jsonLogger, writeLog } from "./json-log.js";
import { lastGoodText } from "./last-good.js";
import { readOptions, stringOption } from "./options.js";
import { Reloader } from "./reloader.js";
import { shutdownSignal } from "./signals.js";
import { notifySystemd } from "./systemd.js";
import { configFrom, configOrLastGood, namedConfig } from "./target.js";

export async function runCommand(args: string[]): Promise<number> {
  // V8 would let its young generation grow by 30 MB, for no gain in speed that can be measured.
  process.getBuiltinModule("node:v8").setFlagsFromString("--semi-space-growth-factor=1");
  const { values } = readOptions(args, { model: stringOption });
  const file = namedConfig(values.config);
  const signal = shutdownSignal();
  const chat = new Chat();
  let stopNotifying: (() => void) | undefined;
  let loading: AbortController | undefined;
  const reloader = new Reloader(() => configFrom(file, values.model), {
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
    void Promise.resolve(reloader.runtime?.stop()).finally(() => process.exit(1));
  });

  process.once("exit", writeLog);

  const { config, error } = await configOrLastGood(file, values.model);
  try {
    // Nobody reads a service's errors as it starts, and its outputs need a keeper.
    if (error && !process.env.NOTIFY_SOCKET) throw error;
    const problem = error
      ? `The config file is broken, so Bridle runs on the last good one. ${messageOf(error)}`
      : undefined;
    await settleWithLastGood(config);
    await reloader.run(config, problem, signal);
  } catch (cause) {
    const isAnotherRunning = toBridleError(cause).code === "already_running" || instanceIn(config.data);
    if (!isAnotherRunning) await payBeforeGivingUp(config);
    throw cause;
  } finally {
    writeLog();
    stopNotifying?.();
    loading?.abort();
    chat.close();
  }
  return 0;
}

async function settleWithLastGood(config: Config): Promise<void> {
  const text = lastGoodText(config.file);
  if (text === undefined || text === config.text) return;
  const before = await configFrom(config.file, undefined, text).catch(() => undefined);
  if (before) await (await import("./offline.js")).payForLeavers(before, config);
}

async function payBeforeGivingUp(config: Config): Promise<void> {
  const { payDebts } = await import("./offline.js");
  const { safe, unreached } = await payDebts(config, { andSafe: false });
  if (safe.length > 0) console.error(`Switched off before giving up: ${safe.join(", ")}.`);
  if (unreached.length > 0) console.error(`NOT REACHED, switch off by hand: ${unreached.join(", ")}.`);
}

/** In the background, while plain commands work. Resolves after the first try; a failed download gets more. */
function loadModel(
  { parts: { model, language, log, clock } }: Runtime,
  chat: Chat,
  signal: AbortSignal,
): Promise<void> {
  return new Promise((tried) => {
    const load = async () => {
      try {
        await language.prepare();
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
