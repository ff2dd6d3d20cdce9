/** The names of a site's devices and areas, as speech may hold them. */
import type { Site } from "../../devices/device.js";
import { keysOf, soundOf } from "./words.js";

const nameWordsMax = 8;
/** Fewer consonants are shared by too many words. */
const soundLengthMin = 4;
const indexes = new WeakMap<Site, { version: number; names: Set<string> }>();

export function namesOf(site: Site): string[] {
  const named = [...site.devices().filter(({ hidden }) => !hidden), ...site.areas()];
  return named.flatMap(({ name, aliases }) => [name, ...aliases]);
}

/** The models cannot spell a rare name, so one that is long enough is known by its sound. */
export function hasWholeName(text: string, site: Site): boolean {
  let index = indexes.get(site);
  if (index?.version !== site.version) {
    index = { version: site.version, names: new Set(namesOf(site).map((name) => signatureOf(keysOf(name)))) };
    indexes.set(site, index);
  }
  const { names } = index;
  const keys = keysOf(text);
  return keys.some((_, start) =>
    keys
      .slice(start, start + nameWordsMax)
      .some((_, last, rest) => names.has(signatureOf(rest.slice(0, last + 1)))),
  );
}

function signatureOf(keys: string[]): string {
  const sound = soundOf(keys);
  return sound.length >= soundLengthMin ? sound : keys.join(" ");
}
