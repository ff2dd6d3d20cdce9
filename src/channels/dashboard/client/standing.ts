/** How a device stands, in a word and a note. Only what it has said, and may be believed, is shown as so. */
import type { Value } from "../../../devices/device.js";
import { isActive, isHazard, isWriteOnly, kindTraits } from "../../../devices/kinds.js";
import type { LiveDevice } from "../live.js";
import { headlineField, valueInWords, when } from "./words.js";

export interface Standing {
  text: string;
  look: "active" | "alarm" | "plain" | "unsure";
  note?: string;
}

export function knownValue({ state, doubts, assumed }: LiveDevice, field: string): Value | undefined {
  return doubts[field] || assumed.includes(field) ? undefined : state[field];
}

export function standingOf(device: LiveDevice, field = headlineField(device)): Standing {
  const { kind, state, doubts, assumed, reportedAt, available } = device;
  const { fault, event } = kindTraits[kind];
  const value = state[field];
  const text = value === undefined ? undefined : valueInWords(device, field, value);
  const at = reportedAt[field];
  const last = text && (at ? `${text}, ${when(at)}` : `Last known: ${text}`);
  if (!available) return { text: "Unavailable", look: "unsure", note: last };
  if (isWriteOnly(field)) return { text: "Ready", look: "plain" };
  if (doubts[field] === "impossible")
    return { text: "Faulty", look: "unsure", note: "Its reading is impossible" };
  if (text === undefined) return { text: "No report", look: "unsure" };
  if (doubts[field]) return { text: "Silent", look: "unsure", note: last };
  if (assumed.includes(field))
    return { text: `${text}?`, look: "unsure", note: "As last sent. It gives no feedback" };
  if (fault && state[fault] === true) return { text: "Jammed", look: "alarm" };
  if (value === true && isHazard(device)) return { text, look: "alarm" };
  return { text, look: isActive(device, state) ? "active" : "plain", note: event && at && when(at) };
}
