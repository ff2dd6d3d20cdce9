/** A place, or the first word of a name, usually stands for a light. Here is when it may not. */
import { mentions, phraseAt } from "../lexicon/lexicon.js";
import { type Entry, isMovable, plays } from "./entry.js";
import type { Hearing } from "./hearing.js";
import type { Mention } from "./target.js";
import { sense } from "./terms.js";

const isLight = ({ is }: Entry) => is.has(sense("light")) || is.has(sense("lamp"));

/** The devices to ask about, if only lights were found and the words are not those of lighting. */
export function doubtedLights(
  { terms, literal }: Mention,
  found: Entry[],
  { words, catalogue }: Hearing,
): Entry[] | undefined {
  const isCalledLight = ({ is }: Entry) =>
    terms.some(({ handles }) => handles.some((handle) => is.has(handle)));
  if (literal || terms.length === 0 || found.some((entry) => !isLight(entry) || isCalledLight(entry))) {
    return undefined;
  }
  if (terms.some(({ role }) => role === "sort" || role === "thing")) return undefined;
  // To drop the anchor is not to dim the Anchor Light, nor is the sauna started by lighting it.
  const isHoisted = mentions(words, "hoist") && terms.some(({ role }) => role === "word");
  const isPlaceOnly = terms.every(({ handles }) => handles.some((handle) => found[0]?.placed.has(handle)));
  const isRun =
    isPlaceOnly &&
    words.some(({ key }, at) => /^(start|stop|run)$/.test(key) && phraseAt(words, at + 1, "determiner"));
  const isMachine = terms.some((term) => plays(term, "thing"));
  const there = catalogue.lookUp(terms).filter(isMovable);
  const machines = there.filter((entry) => entry.device.kind === "switch" && !isLight(entry));
  const isPlant =
    isPlaceOnly &&
    machines.length > found.length &&
    !terms.some((term) => plays(term, "room") || plays(term, "storey"));
  return isHoisted || isRun || isMachine || isPlant ? there : undefined;
}
