/** The ways in which the words at one position can be read, likeliest first. */
import { type Phrase, phraseAt, phrasesAt, skip } from "../lexicon/lexicon.js";
import type { Role } from "../lexicon/roles.js";
import type { Catalogue } from "../resolver/catalogue.js";
import { contentRoles, nominalRoles } from "../resolver/terms.js";
import { durationAt, timeEndsAt } from "../timing.js";
import { quantityAt } from "../values.js";
import { conditionEndsIn } from "../when/when.js";
import { isChinese, type Word } from "../words.js";

/** Besides the lexicon's roles: any word that a device is found by, a value, and the three kinds of `when`. */
export interface Reading {
  role: Role | "noun" | "value" | "duration" | "moment";
  meaning: string;
  end: number;
}

/** Among readings of the same length. Roles that are not here mean nothing to a command. */
const order: Reading["role"][] = [
  "opener",
  "wish",
  "slightly",
  "moment",
  "duration",
  "particle",
  "verb",
  "turn",
  "value",
  "participle",
  "everything",
  "everywhere",
  "here",
  "noun",
  "except",
  "all",
  "other",
  "and",
  "sequel",
  "to",
  "by",
  "preposition",
  "determiner",
  "pronoun",
  "be",
  "fully",
  "more",
  "likewise",
  "filler",
  "tag",
];
const rank = new Map(order.map((role, index) => [role, index]));

export function readingsAt(words: readonly Word[], start: number, catalogue: Catalogue): Reading[] {
  const readings: Reading[] = [];
  const add = (role: Reading["role"], end: number | undefined) => {
    if (end !== undefined) readings.push({ role, meaning: "", end });
  };
  for (const phrase of phrasesAt(words, start)) {
    // "Opens" and "lights" give no orders.
    const isInflected = (phrase.role === "verb" || phrase.role === "turn") && words[start]?.plural;
    // 开大 is a verb, but not in 开大门.
    const cutsName =
      phrase.end > start + 1 && (catalogue.labels.at(words, phrase.end - 1)[0]?.end ?? 0) > phrase.end;
    if (rank.has(phrase.role) && !isInflected && !(cutsName && isChinese(words[start]?.text ?? "")))
      readings.push(phrase);
  }
  const nounEnds = nounEndsAt(words, start, catalogue);
  for (const end of nounEnds) add("noun", end);
  if (!isHour(words, start))
    add("value", quantityAt(words, start)?.end ?? catalogue.options.at(words, start)[0]?.end);
  add("duration", durationAt(words, start)?.end);
  for (const end of [...timeEndsAt(words, start), ...conditionEndsAt(words, start, catalogue)])
    add("moment", end);
  // "Back" says nothing in "turn it back on", and much in "the back door".
  const isModifier = ({ role, end }: Reading) =>
    (role === "filler" || role === "likewise" || role === "opener") &&
    end === start + 1 &&
    !isChinese(words[start]?.text ?? "") &&
    (nounEnds.includes(end) || words[start - 1]?.key === "the" || words[start]?.key === "right") &&
    end < words.length &&
    !words[end]?.pause &&
    nounEndsAt(words, end, catalogue).length > 0 &&
    !phraseAt(words, end, "particle", "turn");
  return readings
    .filter((reading) => !isModifier(reading))
    .sort((a, b) => b.end - a.end || (rank.get(a.role) ?? 0) - (rank.get(b.role) ?? 0));
}

/** "At 6 every morning" and "at 4 in the afternoon" set no value. */
function isHour(words: readonly Word[], at: number): boolean {
  if (words[at - 1]?.key !== "at" || (words[at]?.number ?? 24) > 12) return false;
  const next = skip(words, at + 1, "timeLead", "determiner", "preposition");
  return phraseAt(words, next, "timePart", "time") !== undefined || words[next]?.key === "day";
}

/** Where a name, a place or a single known noun that begins at `start` could end. */
export function nounEndsAt(words: readonly Word[], start: number, catalogue: Catalogue): number[] {
  const { key, number } = words[start] as Word;
  const phrases = phrasesAt(words, start);
  const ends = new Set<number>();
  for (const { role, end } of phrases) if ((contentRoles as readonly Role[]).includes(role)) ends.add(end);
  for (const { end } of catalogue.labels.at(words, start)) ends.add(end);
  for (const { end } of catalogue.places.at(words, start)) ends.add(end);
  const isGrammar = ({ role, end }: Phrase) =>
    end === start + 1 &&
    (nominalRoles.includes(role) || role === "to" || role === "be" || role === "negation");
  const isOnOrOff = key === "on" || key === "off";
  if (number !== undefined || (catalogue.vocabulary.has(key) && !isOnOrOff && !phrases.some(isGrammar))) {
    ends.add(start + 1);
  }
  return [...ends];
}

const conditionWordsMax = 24;

/** A subject, then what it does: "when the tank drops below 20". */
function conditionEndsAt(words: readonly Word[], start: number, catalogue: Catalogue): number[] {
  const opening = phraseAt(words, start, "condition");
  const isZh = isChinese(words[start]?.text ?? "");
  if (phraseAt(words, start, "sequel")) return [];
  if (!opening && !(isZh && start === 0 && words.some(({ key }) => key === "时"))) return [];
  const exact = conditionEndsIn(words, start, catalogue);
  if (exact.length > 0) return exact;
  const ends: number[] = [];
  let hasSubject = false;
  for (let at = opening?.end ?? start; at < Math.min(words.length, start + conditionWordsMax); ) {
    if (words[at]?.pause && at > start && ends.length > 0) break;
    const closing = phraseAt(words, at, "conditionEnd");
    if (closing) return ends.length > 0 ? [closing.end] : [];
    const isOrder =
      ends.length > 0 &&
      !words[at]?.plural &&
      phraseAt(words, at, "verb", "turn") &&
      !phraseAt(words, at, "state");
    if (isOrder && (words[at - 1]?.number !== undefined || phraseAt(words, at - 1, "state", "unit"))) break;
    const noun = Math.max(0, ...nounEndsAt(words, at, catalogue));
    const said = phraseAt(words, at, "predicate", "state", "unit", "unitBefore", "minus")?.end ?? 0;
    const predicate = Math.max(
      said,
      words[at]?.number === undefined ? 0 : (durationAt(words, at)?.end ?? at + 1),
    );
    const link = phraseAt(words, at, "determiner", "preposition", "pronoun", "and")?.end ?? 0;
    const end = Math.max(noun, predicate, link);
    if (end === 0) break;
    if (hasSubject && predicate === end && opening) ends.unshift(end);
    else if (hasSubject && predicate === end) ends[0] = -1;
    hasSubject ||= noun === end || phraseAt(words, at, "pronoun") !== undefined;
    at = end;
  }
  return opening ? ends : [];
}
