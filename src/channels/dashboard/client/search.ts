import type { LiveDevice } from "../live.js";
import { sortedDevices } from "./store.js";

const folded = (text: string) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** Every word of the search must be found, in any order and whatever the accents. */
export function matcher(search: string): (...texts: (string | undefined)[]) => boolean {
  const words = folded(search).split(/\s+/).filter(Boolean);
  return (...texts) => {
    const all = words.length > 0 ? folded(texts.join(" ")) : "";
    return words.every((word) => all.includes(word));
  };
}

/** A hidden device is found only by a search. */
export function findDevices(text: string): LiveDevice[] {
  const fits = matcher(text);
  return sortedDevices.value.filter((each) =>
    text.trim() === ""
      ? !each.hidden
      : fits(each.name, each.room, each.id, each.kind, each.class, ...each.aliases),
  );
}
