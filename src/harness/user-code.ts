/** Loads the layers, tools and hooks that the config names. */
import { pathToFileURL } from "node:url";
import { messageOf } from "../core/errors.js";
import type { Path, Problem } from "../core/problems.js";
import type { Layer } from "../pipeline/layer.js";
import type { Tool, ToolHook } from "../tools/tool.js";
import type { Config } from "./config.js";

export interface UserCode {
  layers: Layer[];
  tools: Tool[];
  hooks: ToolHook[];
}

interface UserModule {
  default?: Layer | Layer["run"];
  tools?: Tool[];
  hooks?: ToolHook[];
}

export async function loadUserCode(config: Config): Promise<UserCode> {
  const code: UserCode = { layers: [], tools: [], hooks: [] };
  const problems: Problem[] = [];
  const load = async (file: string, path: Path, take: (module: UserModule) => void) => {
    try {
      take(await import(pathToFileURL(config.resolvePath(file)).href));
    } catch (error) {
      problems.push({
        path,
        message: `cannot load ${file}: ${messageOf(error).replace(/ imported from .*/, "")}`,
      });
    }
  };

  for (const [name, { file }] of Object.entries(config.pipeline.layers)) {
    if (file === undefined) continue;
    await load(file, ["pipeline", "layers", name, "file"], ({ default: layer }) => {
      if (typeof layer === "function") code.layers.push({ name, run: layer });
      else if (typeof layer?.run === "function") code.layers.push({ ...layer, name });
      else throw new Error("its default export must be a layer, or a function of the turn");
    });
  }
  for (const [index, file] of config.tools.files.entries()) {
    await load(file, ["tools", "files", index], ({ tools = [], hooks = [] }) => {
      const isTool = (tool: Tool) => typeof tool.run === "function" && tool.name && tool.input && tool.output;
      if (tools.length + hooks.length === 0 || !tools.every(isTool)) {
        throw new Error("it must export tools, a list made with defineTool, or hooks, a list of functions");
      }
      code.tools.push(...tools);
      code.hooks.push(...hooks);
    });
  }
  if (problems.length > 0) throw config.error(problems);
  return code;
}
