import { z } from "zod";
import { flag, numeric, parseFlag, text } from "../../core/schemas.js";
import { brokerShape } from "../../mqtt/settings.js";
import { topicSchema } from "../../mqtt/topics.js";

const loopbackHosts = ["127.0.0.1", "::1", "localhost"];

const builtInBroker = z.preprocess(
  (input) => {
    const wanted = typeof input === "string" ? parseFlag(input) : input;
    return wanted === true ? {} : wanted === false ? undefined : input;
  },
  z
    .strictObject({
      host: text().default("127.0.0.1"),
      port: numeric(z.number().int().min(1).max(65_535)).default(1_883),
    })
    .optional(),
);

export const optionsSchema = z
  .strictObject({
    ...brokerShape,
    url: brokerShape.url.optional(),
    broker: builtInBroker.optional(),
    discovery: flag.default(false),
    birth: flag.optional(),
    discovery_prefix: topicSchema.default("homeassistant"),
    tasmota_prefix: topicSchema.default("tasmota/discovery"),
  })
  .superRefine(({ url, broker, username, password }, context) => {
    const complain = (key: string, message: string) =>
      context.addIssue({ code: "custom", path: [key], message });
    if (!url && !broker) {
      complain(
        "url",
        "expected a broker's address, such as mqtt://127.0.0.1:1883, or broker: true to run one",
      );
    }
    if (url && broker)
      complain("broker", "give url for a broker that exists, or broker to run one, not both");
    if (broker && !loopbackHosts.includes(broker.host) && !password) {
      complain("password", "a broker that other machines can reach needs a username and a password");
    }
    if (broker && password && !username) complain("username", "a password needs a username");
  });

export type MqttLinkOptions = z.output<typeof optionsSchema>;

/** Where a client on this board finds the link's broker. */
export function brokerUrlOf({ url, broker }: MqttLinkOptions): string {
  if (!broker) return String(url);
  const host = ["0.0.0.0", "::"].includes(broker.host) ? "127.0.0.1" : broker.host;
  return `mqtt://${host.includes(":") ? `[${host}]` : host}:${broker.port}`;
}
