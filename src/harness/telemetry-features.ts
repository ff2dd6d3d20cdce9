import { Calendar } from "../automation/calendar.js";
import { type Problem, suggest } from "../core/problems.js";
import { historyTool } from "../language/answers/history.js";
import { historySchema } from "../telemetry/config.js";
import { History } from "../telemetry/history.js";
import { uplinkSchema } from "../telemetry/uplink/config.js";
import type { Config } from "./config.js";
import { defineFeature } from "./feature.js";
import { locationSection } from "./sections.js";

export const historyFeature = defineFeature({
  key: "history",
  schema: historySchema,
  outlastsSafety: true,
  check({ deadband, exclude }, { registry, discovers }): Problem[] {
    if (discovers) return [];
    const ids = registry.devices().map(({ id }) => id);
    const unknown = (path: string[], id: string) => ({
      path,
      message: `there is no device "${id}"; ${suggest(id, ids)}`,
    });
    return [
      ...Object.keys(deadband).flatMap((id) => (registry.locate(id) ? [] : unknown(["deadband", id], id))),
      ...exclude.flatMap((id) => (registry.device(id) ? [] : unknown(["exclude"], id))),
    ];
  },
  create(config, runtime) {
    const { registry, clock } = runtime.parts;
    const history = config.enabled ? new History(config, runtime.parts) : undefined;
    const calendar = new Calendar(runtime.config.features.get(locationSection));
    runtime.addTool(historyTool({ history, registry, clock, calendar }));
    return history;
  },
});

export const uplinkFeature = defineFeature({
  key: "uplink",
  schema: uplinkSchema,
  outlastsSafety: true,
  async create(config, runtime) {
    if (!config) return undefined;
    const history = runtime.feature(historyFeature);
    if (!history) {
      const message = "the uplink sends what history stores, so history cannot be off. Use history.exclude";
      throw runtime.config.error([{ path: ["history"], message }]);
    }
    const { Uplink } = await import("../telemetry/uplink/uplink.js");
    const { name: siteName, resolvePath } = runtime.config;
    return new Uplink(config, { ...runtime.parts, history, siteName, resolvePath });
  },
});

export function timeZoneOf({ features }: Config): string | undefined {
  return features.get(locationSection).timezone;
}
