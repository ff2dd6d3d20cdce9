import { type Clock, systemClock } from "../core/clock.js";
import { messageOf } from "../core/errors.js";
import type { LocalActingModel } from "../llm/acting-model.js";
import type { ActingModel } from "../llm/provider.js";
import { buildPipeline } from "../pipeline/config.js";
import type { Layer } from "../pipeline/layer.js";
import { markDamaged } from "../store/data-folder.js";
import { isDamage } from "../store/store.js";
import type { Tool, ToolHook } from "../tools/tool.js";
import type { Config } from "./config.js";
import type { Feature } from "./feature.js";
import { Identities } from "./identity.js";
import { Pairings } from "./pairings.js";
import { type LiveSite, wireParts } from "./parts.js";
import { Runtime } from "./runtime.js";
import { memoryStorage, openStorage, type Storage } from "./storage.js";
import { loadUserCode } from "./user-code.js";

export interface AssemblyOptions {
  tools?: Tool[];
  hooks?: ToolHook[];
  layers?: Layer[];
  /** In place of the config's `model`. The caller closes it. */
  model?: ActingModel;
  clock?: Clock;
  /** From the runtime that this one replaces. */
  site?: LiveSite;
  /** In place of the config's data folder. With `memory`, nothing is kept. */
  storage?: Storage | "memory";
}

/** Builds a runtime that has its data open, and has not yet reached any device. */
export async function assemble(
  config: Config,
  features: Feature[],
  options: AssemblyOptions,
): Promise<Runtime> {
  const code = await loadUserCode(config);
  const pipeline = buildPipeline(
    config.pipeline,
    [...code.layers, ...(options.layers ?? [])],
    config.roleNames,
  );
  if (!pipeline.ok) throw config.error(pipeline.problems);
  const model = options.model ?? (await configuredModel(config));
  const clock =
    options.clock ??
    options.site?.clock ??
    systemClock(config.clock, options.storage ? undefined : config.data);

  const build = async (mayRetry: boolean): Promise<Runtime> => {
    const storage =
      options.storage === "memory"
        ? memoryStorage(clock)
        : (options.storage ?? openStorage(config.data, clock));
    let runtime: Runtime | undefined;
    try {
      const identities = new Identities(
        config.callers,
        storage.folder,
        new Pairings(storage.store, clock),
        config.channelRoles,
      );
      const parts = wireParts(config, { clock, storage, model, identities, site: options.site });
      runtime = new Runtime({
        config,
        parts,
        pipeline: pipeline.value,
        storage,
        identities,
        ownsModel: !options.model,
      });
      for (const tool of [...code.tools, ...(options.tools ?? [])]) runtime.addTool(tool);
      for (const hook of [...code.hooks, ...(options.hooks ?? [])]) parts.executor.addHook(hook);
      for (const feature of features) await runtime.install(feature);
      return runtime;
    } catch (error) {
      if (runtime) await runtime.stop();
      else storage.close();
      if (!mayRetry || options.storage || !isDamage(error)) throw error;
      markDamaged(config.data);
      return build(false);
    }
  };
  return build(true);
}

export async function configuredModel({
  model,
  resolvePath,
  error,
}: Config): Promise<LocalActingModel | undefined> {
  if (model.use === "none") return undefined;
  const { createActingModel } = await import("../llm/acting-model.js");
  try {
    const name = /\.gguf$/i.test(model.use) ? resolvePath(model.use) : model.use;
    return createActingModel({ model: name, threads: model.threads, idleUnloadMs: model.unload_after });
  } catch (cause) {
    throw error([{ path: ["model"], message: messageOf(cause) }]);
  }
}
