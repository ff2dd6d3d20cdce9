import { suggest } from "../../core/problems.js";
import { defineFeature } from "../../harness/feature.js";
import { uplinkFeature } from "../../harness/telemetry-features.js";
import { remoteSchema } from "./config.js";

export const remoteFeature = defineFeature({
  key: "remote",
  schema: remoteSchema,
  serves: true,
  check: (config, { roles }) =>
    Object.entries(config?.senders ?? {})
      .filter(([, { role }]) => !roles.includes(role))
      .map(([name, { role }]) => ({
        path: ["senders", name, "role"],
        message: `there is no role "${role}"; ${suggest(role, roles)}`,
      })),
  callers: (config) =>
    Object.fromEntries(
      Object.entries(config?.senders ?? {}).map(([name, { role }]) => [`remote:${name}`, role]),
    ),
  async create(config, runtime) {
    if (!config) return undefined;
    const uplink = runtime.feature(uplinkFeature);
    if (!uplink || runtime.config.features.get(uplinkFeature)?.preset === "thingsboard") {
      const message = uplink
        ? "ThingsBoard has no topics for remote commands"
        : "remote commands arrive over the uplink, so set uplink.url too";
      throw runtime.config.error([{ path: ["remote"], message }]);
    }
    const { RemoteCommands } = await import("./remote-commands.js");
    return new RemoteCommands(config, runtime, uplink);
  },
});
