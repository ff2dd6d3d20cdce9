import { formatDuration } from "../core/duration.js";
import type { LogEvent } from "../observability/event-log.js";

type Data = LogEvent["data"];

const fields = (state: unknown) =>
  Object.entries(Object(state))
    .map(([field, value]) => `${field}=${value}`)
    .join(" ") || "unknown";
const command = ({ device, set, forMs }: Data) =>
  `${device} ${fields(set)}${typeof forMs === "number" ? ` for ${formatDuration(forMs)}` : ""}`;

const tellers: Record<string, (data: Data) => unknown[]> = {
  heard: ({ text, caller, channel }) => [JSON.stringify(text), `from ${caller} by ${channel}`],
  matched: ({ line, kind }) => [JSON.stringify(line ?? kind)],
  proposed: ({ line, ms }) => [JSON.stringify(line), `in ${Math.round(Number(ms))} ms`],
  intent: (data) => [command(data), "cleared by the gate and synced to the journal"],
  action: (data) => [
    `${command(data)}: ${data.status}`,
    data.cause !== "request" && `(${data.cause})`,
    data.why,
    data.reason,
  ],
  state: ({ device, before, after, why }) => [`${device} ${fields(before)} -> ${fields(after)} (${why})`],
  tool: ({ tool, status, ms }) => [`${tool}: ${status} in ${ms} ms`],
  turn: ({ stopReason, route, ms, reply }) => [`${stopReason} by ${route}`, ms && `in ${ms} ms:`, reply],
  alert: ({ state, text }) => [state === "cleared" && "All clear:", text],
  link: ({ link, connected, problem }) => [`${link} is ${connected ? "connected" : "down"}.`, problem],
};

/** One line for a person. */
export function eventInWords({ type, data }: LogEvent): string {
  return (tellers[type]?.(data) ?? [JSON.stringify(data)]).filter(Boolean).join(" ");
}
