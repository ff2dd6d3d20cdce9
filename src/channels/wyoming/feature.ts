import { defineFeature } from "../../harness/feature.js";
import { areaProblems, roleProblems } from "../voice/config.js";
import { voiceFeature } from "../voice/feature.js";
import { wyomingCallerId, wyomingSchema } from "./config.js";

export const wyomingFeature = defineFeature({
  key: "wyoming",
  schema: wyomingSchema,
  serves: true,
  check: (config, site) => [
    ...roleProblems(["role"], config?.role, site),
    ...areaProblems(["area"], config?.area, site),
    ...Object.entries(config?.areas ?? {}).flatMap(([id, area]) => areaProblems(["areas", id], area, site)),
  ],
  callers: (config): Record<string, string> => (config ? { [wyomingCallerId]: config.role } : {}),
  async create(config, runtime) {
    if (!config) return undefined;
    const { WyomingServer } = await import("./server.js");
    return new WyomingServer(config, runtime, runtime.feature(voiceFeature)?.speech);
  },
});
