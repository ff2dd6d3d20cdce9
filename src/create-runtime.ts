import { channelFeatures } from "./channels/features.js";
import type { LinkType } from "./devices/link.js";
import { type AssemblyOptions, assemble } from "./harness/assemble.js";
import { type Config, loadConfig } from "./harness/config.js";
import { coreFeatures } from "./harness/features.js";
import { builtInLinkTypes } from "./harness/link-types.js";
import type { Runtime } from "./harness/runtime.js";

export interface RuntimeOptions extends AssemblyOptions {
  /** The path of a YAML file, or the same data as an object. */
  config: string | object;
  /** Link types of your own, for the config's `links` to name. */
  links?: LinkType[];
  /** Also opens the HTTP API and the other channels of the config. */
  serve?: boolean;
}

export const features = [...coreFeatures, ...channelFeatures];

/** Throws `bad_config` with every problem in it. */
export function readConfig(
  source: string | object,
  links: LinkType[] = [],
  cacheFolder?: string,
  text?: string,
): Promise<Config> {
  return loadConfig(source, { linkTypes: [...builtInLinkTypes, ...links], features }, cacheFolder, text);
}

export function runtimeFrom(
  config: Config,
  options: Omit<RuntimeOptions, "config" | "links">,
): Promise<Runtime> {
  return assemble(
    config,
    features.filter(({ serves }) => options.serve || !serves),
    options,
  );
}

/** Reads the config and opens the data. Nothing reaches a device until `start`. */
export async function createRuntime(options: RuntimeOptions): Promise<Runtime> {
  return runtimeFrom(await readConfig(options.config, options.links), options);
}
