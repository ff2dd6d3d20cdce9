import { z } from "zod";
import { text } from "../../core/schemas.js";
import { defineLink } from "../link.js";
import { domainNameOf, kindOf } from "./kinds.js";

const urlHint = "expected Home Assistant's address, such as http://homeassistant.local:8123";
const tokenHint = "expected a long-lived access token, from the Security tab of your Home Assistant profile";

/** An address copied from the browser has a dashboard's path, and one typed from memory has no scheme or port. */
function originOf(given: string): string | undefined {
  const url = given.includes("://")
    ? given.replace(/^ws/i, "http")
    : `http://${given.replace(/^([^:/]+)(\/|$)/, "$1:8123/")}`;
  return URL.canParse(url) && /^https?:/i.test(url) ? new URL(url).origin : undefined;
}

export const homeAssistantOptions = z.strictObject({
  url: z
    .string({ error: urlHint })
    .trim()
    .transform(originOf)
    .pipe(z.string({ error: urlHint })),
  token: z.string({ error: tokenHint }).trim().min(1, tokenHint).max(4_096, tokenHint),
  /** The path of a PEM file, read at every attempt. */
  ca: text(4_096).optional(),
});

const wiring = z.strictObject({
  /** The device's own id, unless given. */
  entity: text(255).optional(),
  /** For a lock or an alarm panel that wants one. */
  pin: text(64).optional(),
});

export type HomeAssistantOptions = z.output<typeof homeAssistantOptions>;
export type HomeAssistantWiring = z.output<typeof wiring>;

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
