/** Which Bridle a command is about. Finding a running one loads neither the config nor the runtime. */
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Instance, instanceIn, runningInstances, stateFolder } from "../channels/http/instance.js";
import { BridleError } from "../core/errors.js";
import type { Config } from "../harness/config.js";
import { packagePath } from "../inference/package-root.js";

const demoConfig = packagePath("config/greenhouse.yaml");

export interface Target {
  instance?: Instance;
  data: string;
  config(): Promise<Config>;
}

export function namedConfig(option: string | undefined): string | undefined {
  return (
    option ?? (process.env.BRIDLE_CONFIG || ["bridle.yaml", "bridle.yml"].find((file) => existsSync(file)))
  );
}

/** With no file, the simulated greenhouse. `model` overrides the config's. */
export async function configFrom(file: string | undefined, model?: string): Promise<Config> {
  const { readConfig } = await import("../create-runtime.js");
  // systemd names a folder, since the unit makes the home folder read-only.
  const cacheFolder = process.env.CACHE_DIRECTORY || join(stateFolder(), "cache");
  const config = await readConfig(file ?? demoConfig, [], cacheFolder);
  if (config.file === demoConfig) config.data = join(stateFolder(), "greenhouse");
  if (model !== undefined) config.model.use = /\.gguf$/i.test(model) ? resolve(model) : model;
  return config;
}

/** Several only when no config is named and several instances run. */
export async function findTargets(option: string | undefined, model?: string): Promise<Target[]> {
  const file = namedConfig(option);
  const running = runningInstances().filter(
    (instance) => file === undefined || instance.config === resolve(file),
  );
  if (running.length > 0) {
    return running.map((instance) => ({
      instance,
      data: instance.data,
      config: () => configFrom(instance.config, model),
    }));
  }
  const config = await configFrom(file, model);
  return [{ instance: instanceIn(config.data), data: config.data, config: async () => config }];
}

export async function findTarget(option: string | undefined, model?: string): Promise<Target> {
  const [target, ...others] = await findTargets(option, model);
  if (target && others.length === 0) return target;
  const configs = [target, ...others].map((each) => each?.instance?.config ?? each?.data);
  throw new BridleError(
    "bad_input",
    `Several instances are running. Choose one with --config: ${configs.join(", ")}`,
  );
}
