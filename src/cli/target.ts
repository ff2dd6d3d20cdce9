/** Which Bridle a command is about. Finding a running one loads neither the config nor the runtime. */
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Instance, instanceIn, runningInstances, stateFolder } from "../channels/http/instance.js";
import { BridleError, messageOf } from "../core/errors.js";
import type { Config } from "../harness/config.js";
import { packagePath } from "../inference/package-root.js";
import { cacheFolder, lastGoodText } from "./last-good.js";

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
export async function configFrom(file: string | undefined, model?: string, text?: string): Promise<Config> {
  const { readConfig } = await import("../create-runtime.js");
  const config = await readConfig(
    file ?? demoConfig,
    [],
    text === undefined ? cacheFolder() : undefined,
    text,
  );
  if (config.file === demoConfig) config.data = join(stateFolder(), "greenhouse");
  if (model !== undefined) config.model.use = /\.gguf$/i.test(model) ? resolve(model) : model;
  return config;
}

/** If the file is broken, the config as it last started, and what is wrong. Throws that if there is none. */
export async function configOrLastGood(
  file: string | undefined,
  model?: string,
): Promise<{ config: Config; error?: unknown }> {
  try {
    return { config: await configFrom(file, model) };
  } catch (error) {
    const text = lastGoodText(file);
    const config =
      text === undefined ? undefined : await configFrom(file, model, text).catch(() => undefined);
    if (!config) throw error;
    return { config, error };
  }
}

/** For the commands that make outputs safe, which a typo must not hold up. */
export async function configToStopWith(file: string | undefined): Promise<Config> {
  const { config, error } = await configOrLastGood(file);
  if (error) console.error(`${messageOf(error)}\nThe config as it last started is used instead.`);
  return config;
}

/** Several only when no config is named and several instances run. */
export async function findTargets(
  option: string | undefined,
  model?: string,
  read = configFrom,
): Promise<Target[]> {
  const file = namedConfig(option);
  const running = runningInstances().filter(
    (instance) => file === undefined || instance.config === resolve(file),
  );
  if (running.length > 0) {
    return running.map((instance) => ({
      instance,
      data: instance.data,
      config: () => read(instance.config, model),
    }));
  }
  const config = await read(file, model);
  return [{ instance: instanceIn(config.data), data: config.data, config: async () => config }];
}

export async function findTarget(
  option: string | undefined,
  model?: string,
  read = configFrom,
): Promise<Target> {
  const [target, ...others] = await findTargets(option, model, read);
  if (target && others.length === 0) return target;
  const configs = [target, ...others].map((each) => each?.instance?.config ?? each?.data);
  throw new BridleError(
    "bad_input",
    `Several instances are running. Choose one with --config: ${configs.join(", ")}`,
  );
}
