import type { z } from "zod";
import type { Problem } from "../core/problems.js";
import type { DeviceRegistry } from "../devices/registry.js";
import type { Gauge } from "../observability/metrics.js";
import type { Runtime } from "./runtime.js";

export interface FeatureInstance {
  /** Figures for `/metrics`, read at each scrape. */
  gauges?(): Gauge[];
  /** Called once links and the gate are up. */
  start?(): void | Promise<void>;
  /** Called whenever every link has had its time to bring its devices, and they have changed. */
  reviewSite?(): void;
  /** Called in reverse order: before outputs are sent safe, or with `outlastsSafety` after. */
  stop?(how: { isReload: boolean }): void | Promise<void>;
}

/** An optional part of the runtime with a top-level key of its own in the config. Importing one must be cheap. */
export interface Feature<Config = unknown, Instance extends FeatureInstance = FeatureInstance> {
  key: string;
  /** It is given `undefined` when the key is absent. */
  schema: z.ZodType<Config>;
  /** It lets callers in from outside, so it runs only in a runtime that serves. */
  serves?: boolean;
  /** It records or forwards what happens, so it must see the last protective moves. */
  outlastsSafety?: boolean;
  /** Problems that a schema cannot see. Paths start below `key`. */
  check?(config: Config, site: { registry: DeviceRegistry; roles: string[]; discovers: boolean }): Problem[];
  /** By id, the role of each caller that it lets in. */
  callers?(config: Config): Record<string, string>;
  /** Called before the links start: add tools and listeners here. Undefined when the feature is off. */
  create(config: Config, runtime: Runtime): Instance | undefined | Promise<Instance | undefined>;
}

export function defineFeature<Config, Instance extends FeatureInstance>(
  feature: Feature<Config, Instance>,
): Feature<Config, Instance> {
  return feature;
}
