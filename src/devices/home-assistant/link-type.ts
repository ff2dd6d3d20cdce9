import { defineLink } from "../link.js";
import { homeAssistantOptions, wiring } from "./config.js";
import { domainNameOf, kindOf } from "./kinds.js";

export const homeAssistantLink = defineLink({
  type: "home_assistant",
  options: homeAssistantOptions,
  wiring,
  checkDevice({ id, spec, wiring: { entity = id } }) {
    if (!/^[a-z\d_]+\.[a-z\d_]+$/.test(entity))
      return ["give entity, its id in Home Assistant, such as switch.pump"];
    const kind = kindOf(entity);
    if (!kind) return [`Bridle has no devices of the kind ${domainNameOf(entity)}`];
    return kind === spec.kind ? [] : [`${entity} is a ${kind}, not a ${spec.kind}`];
  },
  discovers: () => true,
  async create(options, devices, host) {
    const { HomeAssistantLink } = await import("./home-assistant-link.js");
    return new HomeAssistantLink(options, devices, host);
  },
});
