import type { Feature, FeatureInstance } from "./runtime.js";

export type { Feature, FeatureInstance };

export function defineFeature<Config, Instance extends FeatureInstance>(
  feature: Feature<Config, Instance>,
): Feature<Config, Instance> {
  return feature;
}
