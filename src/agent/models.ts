import { join } from "node:path";
import { BridleError, messageOf } from "../core/errors.js";
import { hubPath } from "../inference/hub.js";
import { defaultModelsFolder, listModels, modelPath } from "../inference/manifest.js";
import type { ChatAnswer, ChatRequest, TalkingModel } from "../llm/talking-model.js";
import { isServer, type TalkConfig } from "./config.js";

/** The configured talking models. When one fails, the local ones are tried in its place. */
export class TalkingModels {
  readonly aliases: string[];
  private readonly opened = new Map<string, Promise<TalkingModel>>();

  constructor(
    private readonly config: TalkConfig,
    private readonly resolvePath: (path: string) => string,
  ) {
    this.aliases = Object.keys(config.models);
  }

  async chat(
    chosen: string,
    request: ChatRequest,
    signal: AbortSignal,
    onFailure: (alias: string, reason: string) => void,
  ): Promise<ChatAnswer & { alias: string; trusted: boolean }> {
    const all = Object.entries(this.config.models);
    const order = [
      ...all.filter(([alias]) => alias === chosen),
      ...all.filter(([alias, { use }]) => alias !== chosen && !isServer(use)),
    ];
    const reasons: string[] = [];
    for (const [alias, settings] of order) {
      const model = this.opened.get(alias) ?? this.open(settings);
      this.opened.set(alias, model);
      try {
        return { ...(await (await model).chat(request, signal)), alias, trusted: settings.trusted };
      } catch (error) {
        signal.throwIfAborted();
        reasons.push(messageOf(error));
        onFailure(alias, messageOf(error));
      }
    }
    throw new BridleError(
      "model_unavailable",
      `No talking model answered. ${reasons.join(" ")} Plain commands still work.`,
    );
  }

  async close(): Promise<void> {
    await Promise.all([...this.opened.values()].map(async (model) => (await model).close()));
  }

  private async open({ use, ...settings }: TalkConfig["models"][string]): Promise<TalkingModel> {
    if (isServer(use)) {
      const { serverModel } = await import("../llm/talk-server.js");
      return serverModel({
        ...settings,
        url: use,
        silenceMaxMs: settings.timeout,
        takesSchema: settings.json_schema,
      });
    }
    const { localModel } = await import("../llm/talk-local.js");
    const [folder, fromHub] = [defaultModelsFolder(), hubPath(use)];
    const entry = listModels().find(({ alias }) => alias === use);
    const pulled = entry ? modelPath(entry, folder) : fromHub && join(folder, fromHub);
    return localModel({
      path: pulled ?? this.resolvePath(use),
      fix: pulled ? `Run "bridle models pull ${use}".` : "Correct the path under talk in the config.",
      contextTokens: this.config.context,
      threads: settings.threads,
      idleUnloadMs: settings.unload_after,
    });
  }
}
