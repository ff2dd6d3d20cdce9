import type { BrokerSettings } from "../../mqtt/settings.js";
import { defineLink, type LinkType } from "../link.js";
import { brokerUrlOf, type MqttLinkOptions, optionsSchema } from "./config.js";
import { checkConfigured, wiringSchema } from "./configured.js";

export const mqttLink = defineLink({
  type: "mqtt",
  options: optionsSchema,
  wiring: wiringSchema,
  checkDevice: checkConfigured,
  discovers: (options) => options.discovery,
  async create(options, devices, host) {
    const { MqttLink } = await import("./mqtt-link.js");
    return new MqttLink({ ...options, url: brokerUrlOf(options) }, devices, host);
  },
});

/** How another client reaches the broker of a configured link. Undefined unless it is an MQTT link. */
export function brokerOf(
  link: { type?: LinkType; options?: unknown } | undefined,
): BrokerSettings | undefined {
  const options = link?.type?.type === mqttLink.type ? (link.options as MqttLinkOptions) : undefined;
  return options && { ...options, url: brokerUrlOf(options) };
}
