import type { LogEvent } from "./event-log.js";

/**
 * The text of a message that the owner asked for: a reminder, a timer, a "tell me if". It travels as an alert,
 * so the webhook is owed it through outages, but it is no fault.
 */
export function toldIn({ type, data }: LogEvent): string | undefined {
  return type === "alert" && data.told === true ? String(data.text) : undefined;
}
