/** What carries over from one turn to the next. */

import { mentions, skip } from "../lexicon/lexicon.js";
import type { Word } from "../words.js";
import type { Hearing } from "./hearing.js";
import { parseTarget } from "./target.js";

export function addsToLastTurn(words: readonly Word[]): boolean {
  const isLent = /^(now|same|also|then)$/.test(words[0]?.key ?? "") && !mentions(words, "verb", "particle");
  return (
    isLent ||
    words[skip(words, 0, "filler")]?.key === "and" ||
    /^(too|well|也)$/.test(words.at(-1)?.key ?? "")
  );
}

/** What "it" means: of devices gathered over several turns, the last. */
export function lastSpokenOf({ words, scene, catalogue }: Hearing): string[] {
  const { devices = [], actions = [] } = scene.focus ?? {};
  const [action, second] = actions;
  const isSingular = !words.some(({ key }) => /^(them|both|they|those|these|all|other|们|都)$/.test(key));
  if (!action || second || devices.length < 2 || !isSingular) return devices;
  const named = parseTarget(action.target, catalogue).mentions.flatMap(({ terms }) =>
    terms.length > 0 ? catalogue.lookUp(terms).map(({ device }) => device.id) : [],
  );
  const last = devices.filter((id) => named.includes(id));
  return last.length > 0 ? last : devices;
}
