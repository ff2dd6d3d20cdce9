import { defineFeature } from "../../harness/feature.js";
import { areaProblems, buttonProblems, roleProblems, satelliteCallerId, voiceSchema } from "./config.js";

export const voiceFeature = defineFeature({
  key: "voice",
  schema: voiceSchema,
  serves: true,
  check: (config, site) => [
    ...roleProblems(["role"], config?.role, site),
    ...areaProblems(["area"], config?.area, site),
    ...buttonProblems(config?.button, site),
    ...Object.entries(config?.satellites ?? {}).flatMap(([name, { role, area }]) => [
      ...roleProblems(["satellites", name, "role"], role, site),
      ...areaProblems(["satellites", name, "area"], area, site),
    ]),
  ],
  callers(config) {
    if (!config) return {};
    const satellites = Object.entries(config.satellites);
    return Object.fromEntries(
      satellites.map(([name, { role = config.role }]) => [satelliteCallerId(name), role]),
    );
  },
  async create(config, runtime) {
    if (!config) return undefined;
    const { VoiceChannel } = await import("./channel.js");
    return new VoiceChannel(config, runtime);
  },
});
