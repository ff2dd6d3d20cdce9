import { defineLink } from "../link.js";
import { homeAssistantOptions, wiring } from "./config.js";
import { domainNameOf, isEntityId, kindOf } from "./kinds.js";

export const homeAssistantLink = defineLink({
  type: "home_assistant",
  options: homeAssistantOptions,
  wiring,
  checkDevice({ id, spec, wiring: { entity = id, pin } }) {
    if (!isEntityId(entity)) return ["give entity, its id in Home Assistant, such as switch.pump"];
    const kind = kindOf(entity);
    if (!kind) return [`Bridle has no devices of the kind ${domainNameOf(entity)}`];
    if (kind !== spec.kind) return [`${entity} is a ${kind}, not a ${spec.kind}`];
    if (pin !== undefined && kind !== "lock" && kind !== "alarm_control_panel")
      return [`only a lock or an alarm panel takes a pin, and ${entity} is a ${kind}; remove the pin`];
    return [];
  },
  discovers: () => true,
  async create(options, devices, host) {
    const { HomeAssistantLink } = await import("./home-assistant-link.js");
    return new HomeAssistantLink(options, devices, host);
  },
});
