import { formatDuration } from "../core/duration.js";
import type { Field, State } from "./device.js";

const verbs: Record<string, string> = {
  "on true": "on",
  "on false": "off",
  "locked true": "lock",
  "locked false": "unlock",
  "muted true": "mute",
  "muted false": "unmute",
  "position 100": "open",
  "position 0": "close",
  "press true": "press",
};

/** A command as a person would put it: `unlock`, `on, brightness 40% for 5 minutes`. */
export function commandInWords(set: State, forMs?: number, fields: Record<string, Field> = {}): string {
  const parts = Object.entries(set).map(([field, value]) => {
    const unit = fields[field]?.unit ?? "";
    const word = typeof value === "boolean" ? (value ? "on" : "off") : value;
    const name = field === "action" || field === "value" ? "" : `${field.replaceAll("_", " ")} `;
    return verbs[`${field} ${value}`] ?? `${name}${word}${unit === "%" ? unit : ` ${unit}`}`.trim();
  });
  return `${parts.join(", ")}${forMs ? ` for ${formatDuration(forMs)}` : ""}`;
}
