import type { Entity } from "../entity.js";

/** One entity of an announcement. */
export type Found =
  | {
      id: string;
      entity: Entity;
      /** Equal for two announcements of the same thing. */
      identity?: string;
    }
  | { id: string; problem: string }
  /** Well formed, but of a kind that Bridle has no use for. */
  | { id: string; name?: string; unsupported: string };

/** "Shed" and "Temperature" make "Shed Temperature"; a name that already holds the device's stays as it is. */
export function fullName(device: string | undefined, own: string | undefined): string | undefined {
  if (!device || !own) return device ?? own;
  return own.toLowerCase().startsWith(device.toLowerCase()) ? own : `${device} ${own}`;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function parseObject(text: string): Record<string, unknown> {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch {
    // The parser's message would quote the sender's text.
  }
  if (!isObject(parsed)) throw new Error("It is not a JSON object.");
  return parsed;
}
