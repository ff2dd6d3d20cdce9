/** What a command's condition tells about its target. */
import type { Action } from "../action.js";
import { mentions, phraseAt, skip, spansOf } from "../lexicon/lexicon.js";
import { toWords } from "../words.js";
import type { Catalogue } from "./catalogue.js";
import type { Entry } from "./entry.js";
import { isContent } from "./terms.js";

function split(phrase: string) {
  const words = toWords(phrase);
  const start = skip(words, 0, "condition");
  const end = words.findIndex((_, at) => at >= start && phraseAt(words, at, "predicate", "state"));
  return start > 0 && end > start ? { subject: words.slice(start, end), claim: words.slice(end) } : undefined;
}

/** What a condition is about, which "it" then means, and which tells the place: "if the den is cold, heat it". */
export function subjectOf(when: string[], catalogue: Catalogue): Entry[] {
  const terms = catalogue.termsOf(when.map(split).find(Boolean)?.subject ?? []).filter(isContent);
  const entries = terms.length > 0 ? catalogue.lookUp(terms) : [];
  return entries.every(({ device }) => device.area === entries[0]?.device.area) ? entries : [];
}

const stateAfter: Partial<Record<Action["verb"], [reached: string, left: string]>> = {
  on: ["on", "off"],
  off: ["off", "on"],
  open: ["open", "closed"],
  close: ["closed", "open"],
  lock: ["locked", "unlocked"],
};

/** "Stop the pump if it is running" is no rule: it only says "unless there is no need". */
export function isNeedless(
  phrase: string,
  { verb }: Action,
  devices: string[],
  catalogue: Catalogue,
): boolean {
  const { subject, claim } = split(phrase) ?? {};
  if (!subject || !claim || !/^if\b/.test(phrase) || !/^(is|are)$/.test(claim[0]?.key ?? "")) return false;
  const [state, second] = spansOf(claim, "state");
  const isPlain = claim.every(
    ({ key }, at) => at === state?.start || /^(is|are|not|still|already|yet|turned|switched)$/.test(key),
  );
  const named = subjectOf([phrase], catalogue).map(({ device }) => device.id);
  const isSame =
    subject.length === 1 && mentions(subject, "pronoun") ? true : named.join() === devices.join();
  return (
    isPlain &&
    !second &&
    isSame &&
    state?.meaning === stateAfter[verb]?.[mentions(claim, "negation") ? 0 : 1] &&
    state !== undefined
  );
}
