import { defineLink } from "../link.js";
import { brokerUrlOf, optionsSchema } from "./config.js";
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
