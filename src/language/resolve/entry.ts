/** One device, as everything that it answers to. */

import type { Area, Device } from "../../devices/device.js";
import { temperatureUnit } from "../../devices/units.js";
import { isLexiconWord, phraseAt, phrasesAt } from "../lexicon.js";
import type { Locale } from "../packs.js";
import type { Topic } from "../request.js";
import type { Role } from "../roles.js";
import type { Trie } from "../trie.js";
import { toWords, type Word } from "../words.js";
import {
  dwellersOf,
  kindsForTopic,
  looselyCalled,
  placeImplies,
  possiblyCalled,
  propertiesOfField,
  sortsOf,
  topicsOfKind,
} from "./sorts.js";
import {
  areaHandle,
  hasKin,
  isContent,
  isNoun,
  isPlace,
  partsOf,
  rootOf,
  sense,
  type Term,
  toTerms,
} from "./terms.js";

/** Each set holds handles of terms. */
export interface Entry {
  device: Device;
  /** Its name and aliases. */
  labels: { words: Word[]; terms: Term[] }[];
  classTerms: Term[];
  purpose: Term[];
  named: Set<string>;
  /** What it is, as against what its name only mentions: a saw gate is a gate, and no saw. */
  is: Set<string>;
  placed: ReadonlySet<string>;
  /** Its properties, and the words of its purpose. */
  has: Set<string>;
  maybe: Set<string>;
}

export interface Whereabouts {
  placed: Set<string>;
  implied: string[];
}

export const topicHandle = (topic: Topic) => `~${topic}`;

export const couldServe = ({ is, maybe }: Entry, topic: Topic) =>
  is.has(topicHandle(topic)) || maybe.has(topicHandle(topic));

export const isMovable = ({ device }: Entry) => Object.values(device.fields).some(({ settable }) => settable);

export function whereaboutsOf(area: Area | undefined, floorHandles: string[], locale: Locale): Whereabouts {
  const placed = new Set(area ? [areaHandle(area.id), ...floorHandles] : []);
  for (const name of area ? [area.name, ...area.aliases] : []) {
    for (const term of toTerms(toWords(name, locale)).filter(isContent)) {
      const isBoundNumber = term.words[0]?.number !== undefined && term.handles.length > 1;
      for (const handle of [...term.handles.slice(isBoundNumber ? 1 : 0), ...partsOf(term)])
        placed.add(handle);
    }
  }
  return { placed, implied: [...placed].flatMap((handle) => related(placeImplies, handle)) };
}

function related(table: Record<string, string[]>, handle: string): string[] {
  const meaning = handle.slice(1);
  return handle === sense(meaning) && Object.hasOwn(table, meaning) ? (table[meaning] ?? []).map(sense) : [];
}

export function plays(term: Term, role: Role): boolean {
  return phraseAt(term.words, 0, role)?.end === term.words.length;
}

export function buildEntry(
  device: Device,
  { placed, implied }: Whereabouts,
  places: Trie<string>,
  locale: Locale,
): Entry {
  const termsOf = (words: Word[]) => toTerms(words).filter(isContent);
  const labels = [device.name, ...device.aliases]
    .map((name) => toWords(name, locale))
    .filter((words) => words.length > 0)
    .map((words) => ({ words, terms: labelTerms(words).map((term) => asNamed(term, device)) }));
  const named = new Set(
    labels.flatMap(({ terms }) => terms.flatMap((term) => [...term.handles, ...partsOf(term)])),
  );
  const heads = labels.flatMap(({ words, terms }) => headsOf(terms, words, places));
  const classTerms = termsOf(toWords(device.class ?? ""));
  // A soldering iron may be of class heater, but it is not "the heater".
  const ownClass =
    heads.some(({ role }) => role === "thing") && device.kind === "switch"
      ? []
      : classTerms.filter((term) => !isPlace(term));
  const is = new Set([
    ...sortsOf(device).map(sense),
    ...[...heads, ...ownClass].flatMap((term) => term.handles),
  ]);
  // A lock is taken for a door's, unless it is named for something else that locks.
  if (labels.some(({ terms }) => terms.some((term) => plays(term, "container"))) && !named.has(sense("door")))
    is.delete(sense("door"));
  const purpose = termsOf(toWords(device.purpose ?? "", locale));
  const has = new Set([...classTerms, ...purpose].flatMap((term) => term.handles));
  for (const field of Object.keys(device.fields)) {
    const properties = Object.hasOwn(propertiesOfField, field) ? propertiesOfField[field] : undefined;
    for (const property of properties ?? []) has.add(sense(property));
    if (!properties && field !== "on" && field !== "value") has.add(sense(field)).add(field);
  }
  const maybe = new Set([...implied, ...[...is].flatMap((handle) => related(looselyCalled, handle))]);
  for (const term of labels.flatMap(({ terms }) => terms)) maybe.add(rootOf(term) ?? "*");
  for (const head of heads) for (const handle of nounEnding(head)) maybe.add(handle);
  for (const [home, dwellers] of Object.entries(dwellersOf)) {
    if (named.has(home) || placed.has(home)) for (const dweller of dwellers) maybe.add(dweller);
  }
  const entry = { device, labels, classTerms, purpose, named, is, placed, has, maybe };
  for (const term of classTerms) if (isNoun(term)) maybe.add(sense(term.meaning));
  if (named.has(sense("irrigation"))) maybe.add(sense("sprinkler"));
  if (![named, placed, maybe].some((set) => set.has(sense("outside")))) maybe.add(sense("indoor"));
  if (device.fields.color_temp) maybe.add(sense("temperature"));
  if (temperatureUnit(device.fields.value?.unit)) has.add(sense("temperature"));
  addTopics(entry, heads);
  const isSpecific =
    device.class === "garage" ||
    [...heads, ...classTerms].some((term) => isNoun(term) && !sortsOf(device).includes(term.meaning));
  for (const sort of isSpecific ? [] : (possiblyCalled[device.kind] ?? [])) {
    const needs = sort === "heater" ? "heat" : sort === "ac" ? "cool" : undefined;
    if (!needs || is.has(topicHandle(needs))) maybe.add(sense(sort));
  }
  return entry;
}

/** A name's small words count only when it has no others, or when they tell it apart, as in "Pump A" and in initials. */
function labelTerms(words: Word[]): Term[] {
  const terms = toTerms(words);
  const isLetter = (term: Term, at: number) =>
    term.meaning === "a" && (at > 0 || /^[a-z]$/.test(words[1]?.key ?? ""));
  const kept = terms.filter(
    (term, at) => isContent(term) || term.role === "everywhere" || isLetter(term, at),
  );
  return (kept.length > 0 ? kept : terms).map((term) => (isContent(term) ? term : { ...term, role: "word" }));
}

/** A forehatch is a hatch. */
function nounEnding({ role, meaning, words }: Term): string[] {
  const locale = words[0]?.locale;
  if (role !== "word") return [];
  for (let cut = 3; cut <= meaning.length - 4; cut++) {
    const ending = meaning.slice(cut);
    const [term] = isLexiconWord(ending, locale) ? toTerms(toWords(ending, locale)) : [];
    if (term && isNoun(term)) return term.handles;
  }
  return [];
}

/** An air cleaner is no vacuum, and a show light plays no music. */
function asNamed(term: Term, device: Device): Term {
  const isStray =
    ["vacuum", "music"].includes(term.meaning) &&
    term.handles[0] !== term.meaning &&
    !sortsOf(device).includes(term.meaning);
  return isStray ? { ...term, role: "word", handles: term.handles.slice(0, 1) } : term;
}

/** The noun of a name, and also the one before it if that only carries power, as in "Kettle Plug". */
function headsOf(terms: Term[], words: Word[], places: Trie<string>): Term[] {
  const linkAt = words.findIndex(({ key }, at) => at > 0 && /^(of|in|for|by|over|under|at|near)$/.test(key));
  const heads: Term[] = [];
  for (const term of terms.toReversed()) {
    const first = term.words[0] as Word;
    const trails =
      first.number !== undefined ||
      isPlace(term) ||
      plays(term, "side") ||
      (linkAt > 0 && words.indexOf(first) > linkAt) ||
      (!isNoun(term) && places.at(term.words, 0).length > 0);
    if (trails && term !== terms[0]) continue;
    heads.push(term);
    const before = terms[terms.indexOf(term) - 1];
    const drives = ["pump", "fan", "valve"].includes(term.meaning) && before && plays(before, "driven");
    if (!plays(term, "carrier") && term.role !== "weak" && !drives) break;
  }
  return heads;
}

function addTopics(entry: Entry, heads: Term[]): void {
  const { device, labels, classTerms, is, maybe } = entry;
  const servedBy = (words: readonly Word[]) =>
    words.flatMap((_, at) => phrasesAt(words, at).filter(({ role }) => role === "serves"));
  // A noun other than these says what the device does, whatever stands before it: a water heater waters nothing.
  const isConduit = heads.every(
    (term) => !isNoun(term) || ["pump", "valve", "switch", "plug", "thermostat"].includes(term.meaning),
  );
  const telling = [
    ...(isConduit ? labels.map(({ words }) => words) : heads.map(({ words }) => words.slice(-1))),
    ...heads.filter((term) => term.meaning === "ac").map(({ words }) => words),
    ...(device.kind === "valve" ? [] : classTerms.map(({ words }) => words)),
    toWords(device.purpose ?? "").slice(0, 4),
  ];
  const told = telling
    .flatMap(servedBy)
    .map(({ meaning }) => meaning as Topic)
    .filter((topic) => kindsForTopic[topic]?.includes(device.kind));
  const topics = new Set([...(topicsOfKind[device.kind] ?? []), ...told]);
  if (device.kind === "climate" && told.length === 0) topics.add("heat").add("cool");
  if (device.kind === "valve" && told.length === 0 && (device.class ?? "water") === "water")
    topics.add("water");
  for (const topic of topics) is.add(topicHandle(topic));
  if (is.has(sense("pump")) && topics.size === 0) maybe.add(topicHandle("water"));
  if (device.kind === "fan") maybe.add(topicHandle("cool"));
  if (device.kind === "cover" && !device.class && isConduit) maybe.add(topicHandle("shade"));
}

export const Fit = { none: 0, loose: 1, strict: 2 } as const;

/** How well a device answers to a term. */
export function fitOf(entry: Entry, term: Term): number {
  const { named, is, placed, has, maybe } = entry;
  if (term.role === "place" || term.role === "storey") {
    if (term.handles.some((handle) => isPlaceHandle(handle, term) && placed.has(handle))) return Fit.strict;
    // The master bedroom's fan is not the bedroom's, if the site has both rooms.
    const key = term.words[0]?.key ?? "";
    if (term.role === "place" && placed.has(key)) return Fit.none;
    return isNamedBy(entry, term) || term.handles.some((handle) => has.has(handle)) ? Fit.strict : Fit.none;
  }
  const known = (handle: string) =>
    named.has(handle) || is.has(handle) || placed.has(handle) || has.has(handle);
  if (term.handles.some(known)) return Fit.strict;
  const parts = partsOf(term);
  if (parts.length > 0 && parts.every(known)) return Fit.strict;
  const isKin = hasKin(term) && maybe.has(rootOf(term) ?? "");
  return isKin || term.handles.some((handle) => maybe.has(handle)) ? Fit.loose : Fit.none;
}

function isPlaceHandle(handle: string, term: Term): boolean {
  return handle.startsWith("@") || term.role === "storey";
}

export function isNamedBy({ named }: Entry, term: Term): boolean {
  if (term.handles.some((handle) => named.has(handle))) return true;
  const parts = term.role === "place" ? toTerms(term.words).filter(isContent) : [];
  if (parts.length > 1) return parts.every((part) => named.has(part.handles.at(-1) ?? ""));
  return term.words.length > 1 && partsOf(term).length > 0 && partsOf(term).every((part) => named.has(part));
}
