import { z } from "zod";
import { text } from "../../core/schemas.js";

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

export const wiring = z.strictObject({
  /** The device's own id, unless given. */
  entity: text(255).optional(),
  /** For a lock or an alarm panel that wants one. */
  pin: text(64).optional(),
});

export type HomeAssistantOptions = z.output<typeof homeAssistantOptions>;
export type HomeAssistantWiring = z.output<typeof wiring>;
