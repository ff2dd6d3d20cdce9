import { suggest } from "../../core/problems.js";
import { brokerOf } from "../../devices/mqtt/link-type.js";
import type { Config } from "../../harness/config.js";
import { defineFeature } from "../../harness/feature.js";
import type { BrokerSettings } from "../../mqtt/settings.js";
import { announcerSchema, type HomeAssistantConfig } from "./config.js";

const key = "home_assistant";

export const homeAssistantFeature = defineFeature({
  key,
  schema: announcerSchema,
  serves: true,
  // Home Assistant should see the outputs go safe.
  outlastsSafety: true,
  check(config, { registry, roles, discovers }) {
    if (!config) return [];
    const ids = registry.devices().map(({ id }) => id);
    const unknown = discovers ? [] : (config.devices ?? []).filter((id) => !ids.includes(id));
    const problems = unknown.map((id) => ({
      path: ["devices"],
      message: `there is no device "${id}"; ${suggest(id, ids)}`,
    }));
    if (roles.includes(config.role)) return problems;
    return [
      { path: ["role"], message: `there is no role "${config.role}"; ${suggest(config.role, roles)}` },
      ...problems,
    ];
  },
  async create(config, runtime) {
    if (!config) return undefined;
    const broker = brokerFor(config, runtime.config);
    const { Announcer } = await import("./announcer.js");
    return new Announcer(config, broker, runtime);
  },
});

function brokerFor(config: HomeAssistantConfig, { links, error }: Config): BrokerSettings {
  if (config.url) return { ...config, url: config.url };
  const names = Object.keys(links).filter((name) => brokerOf(links[name]));
  const name = config.link ?? (names.length === 1 ? names[0] : undefined);
  const broker = brokerOf(links[name ?? ""]);
  if (!broker) {
    const message = `give the broker's url, or the name of an mqtt link${names.length ? `: ${names.join(", ")}` : ""}`;
    throw error([{ path: [key, "link"], message }]);
  }
  // Two connections with one client id would evict each other.
  return { ...broker, client_id: undefined, ...config, url: broker.url };
}
