import { z } from "zod";
import { suggest } from "../../core/problems.js";
import { listOf, text } from "../../core/schemas.js";
import { brokerUrlOf, type MqttLinkOptions } from "../../devices/mqtt/config.js";
import { mqttLink } from "../../devices/mqtt/link-type.js";
import type { Config } from "../../harness/config.js";
import { defineFeature } from "../../harness/feature.js";
import { type BrokerSettings, brokerShape } from "../../mqtt/settings.js";
import { topicSchema } from "../../mqtt/topics.js";

const key = "home_assistant";

const schema = z
  .strictObject({
    /** Anyone who can publish to the broker acts with it, so it has no default. */
    role: text(),
    /** An mqtt link whose broker to use, in place of `url`. */
    link: text().optional(),
    ...brokerShape,
    url: brokerShape.url.optional(),
    discovery_prefix: topicSchema.default("homeassistant"),
    /** All that Home Assistant would not otherwise know, unless given. */
    devices: listOf(text()).optional(),
  })
  .refine(({ link, url }) => !(link && url), { path: ["link"], error: "give link or url, not both" })
  .optional();

export type HomeAssistantConfig = NonNullable<z.output<typeof schema>>;

export const homeAssistantFeature = defineFeature({
  key,
  schema,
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
  const names = Object.keys(links).filter((name) => links[name]?.type.type === mqttLink.type);
  const name = config.link ?? (names.length === 1 ? names[0] : undefined);
  if (name === undefined || !names.includes(name)) {
    const message = `give the broker's url, or the name of an mqtt link${names.length ? `: ${names.join(", ")}` : ""}`;
    throw error([{ path: [key, "link"], message }]);
  }
  const options = links[name]?.options as MqttLinkOptions;
  // Two connections with one client id would evict each other.
  return { ...options, client_id: undefined, ...config, url: brokerUrlOf(options) };
}
