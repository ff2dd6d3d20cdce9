import { z } from "zod";
import { minuteMs } from "../../core/duration.js";
import { suggest } from "../../core/problems.js";
import { duration, identifier, text } from "../../core/schemas.js";
import { defineFeature } from "../../harness/feature.js";
import { uplinkFeature } from "../../harness/telemetry-features.js";
import type { UplinkConfig } from "../../telemetry/uplink/config.js";

/** AWS IoT Core allows 50 subscriptions on a connection. */
const sendersMax = 50;

const schema = z
  .strictObject({
    senders: z
      .record(identifier, z.strictObject({ role: text() }))
      .refine((senders) => Object.keys(senders).length > 0, "expected at least one sender")
      .refine(
        (senders) => Object.keys(senders).length <= sendersMax,
        `expected at most ${sendersMax} senders`,
      ),
    /** How far ahead a command's expiry may lie. */
    max_lifetime: duration.default(5 * minuteMs),
  })
  .optional();

export type RemoteConfig = NonNullable<z.output<typeof schema>>;

export const remoteFeature = defineFeature({
  key: "remote",
  schema,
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
    if (!uplink || (runtime.config.features.uplink as UplinkConfig).preset === "thingsboard") {
      const message = uplink
        ? "ThingsBoard has no topics for remote commands"
        : "remote commands arrive over the uplink, so set uplink.url too";
      throw runtime.config.error([{ path: ["remote"], message }]);
    }
    const { RemoteCommands } = await import("./remote-commands.js");
    return new RemoteCommands(config, runtime, uplink);
  },
});
