/** What a question about state asks: its form and the state in question. */
import type { Device, State } from "../../devices/device.js";
import { isActive } from "../../devices/kinds.js";
import { phraseAt, phrasesAt, spansOf } from "../lexicon/lexicon.js";
import type { Enquiry } from "../understanding.js";
import { textOf, type Word } from "../words.js";
import type { Catalogue } from "./catalogue.js";
import { nominalRoles } from "./terms.js";

export function enquiryOf(words: readonly Word[], catalogue: Catalogue): Enquiry | undefined {
  const forms = new Set<string>();
  const states: string[] = [];
  for (let at = 0; at < words.length; ) {
    const phrase = phraseAt(words, at, "ask", "askAbout", "askFiller", "state", "filler", ...nominalRoles);
    const name = catalogue.labels.at(words, at)[0]?.end ?? 0;
    const end = Math.max(phrase?.end ?? at + 1, name);
    for (const { role, meaning, end: phraseEnd } of name === end && end > at + 1
      ? []
      : phrasesAt(words, at)) {
      if (phraseEnd !== end) continue;
      if (role === "ask") forms.add(meaning);
      if (role === "askAbout") forms.add("how");
      if (role === "state" && !isOtherPart(words, at)) states.push(meaning);
    }
    at = end;
  }
  const state = states.findLast((said) => said !== "on") ?? states[0];
  const isEitherOr = new Set(states).size > 1 && /\bor\b|还是/.test(textOf(words));
  // One yes or no cannot answer two questions.
  const isTwofold = /\band (is|are)\b/.test(textOf(words));
  if (state === undefined || forms.has("how") || isEitherOr || isTwofold) return undefined;
  const isNegated = spansOf(words, "negation").some(
    ({ start, end }) => phraseAt(words, end, "state") && !phraseAt(words, start, "state"),
  );
  if (words[0]?.key === "what" && forms.has("value") && words.length <= 4) forms.add("which");
  const isOpenEnded = forms.has("value") && !forms.has("is");
  const form = (["count", "which", "all", "any"] as const).find((name) => forms.has(name));
  return isNegated || (isOpenEnded && !form) ? undefined : { form: form ?? "is", state };
}

/** "On" before a place is a preposition, and "lock" in "the lock" is a noun. */
function isOtherPart(words: readonly Word[], at: number): boolean {
  if (words[at]?.key === "on") return phraseAt(words, at + 1, "determiner") !== undefined;
  return (
    /^(the|a|my|our)$/.test(words[at - 1]?.key ?? "") ||
    (words[at]?.key === "lock" && !phraseAt(words, at + 1, "determiner", "all"))
  );
}

const lowPercent = 20;

/** Undefined if the state is not one that the device can be in, or its readings do not say. */
export function isInState(device: Device, state: State, asked: string): boolean | undefined {
  const { kind } = device;
  const known = (field: string, test: boolean) => (state[field] === undefined ? undefined : test);
  const active = kind === "binary_sensor" ? known("on", state.on === true) : isActive(device, state);
  const not = (holds: boolean | undefined) => (holds === undefined ? undefined : !holds);
  switch (asked) {
    case "on":
    case "open":
    case "detected":
      return active;
    case "off":
    case "closed":
    case "clear":
      return not(active);
    case "locked":
    case "unlocked":
      if (kind !== "lock" && device.class !== "lock") return undefined;
      return asked === "locked" ? not(active) : active;
    case "playing":
    case "paused":
      return known("playback", state.playback === asked);
    case "muted":
      return known("muted", state.muted === true);
    case "docked":
      return known("activity", state.activity === "docked");
    case "low":
      if (device.class !== "battery") return undefined;
      return typeof state.value === "number" ? state.value <= lowPercent : active;
    default:
      return undefined;
  }
}

const kindsOfState: Record<string, Device["kind"][]> = {
  on: ["light", "switch", "fan", "climate", "media_player", "vacuum", "valve"],
  open: ["cover", "valve"],
  locked: ["lock"],
  playing: ["media_player"],
  docked: ["vacuum"],
  detected: ["binary_sensor"],
};
const sameKindsAs: Record<string, string> = {
  off: "on",
  closed: "open",
  unlocked: "locked",
  paused: "playing",
  muted: "playing",
  clear: "detected",
};

/** Whether the state is in the device's own words: a door is open, and a lamp is on. */
export function isOwnState({ kind, class: sort }: Device, asked: string): boolean {
  const state = sameKindsAs[asked] ?? asked;
  if (state === "low") return sort === "battery";
  if (kind === "binary_sensor" && state === "open") return /door|window|opening/.test(sort ?? "door");
  return kindsOfState[state]?.includes(kind) ?? false;
}
