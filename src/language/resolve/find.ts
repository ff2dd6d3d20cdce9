/** From one mention to the devices that it means. */
import type { State } from "../../devices/device.js";
import { isChinese } from "../words.js";
import type { Catalogue } from "./catalogue.js";
import { type Entry, Fit, fitOf, isNamedBy, plays } from "./entry.js";
import type { Mention } from "./target.js";
import { areaHandle, hasKin, isPlace, partsOf, rootOf, sense, type Term, withoutWeak } from "./terms.js";

export interface Search {
  catalogue: Catalogue;
  area?: string;
  /** The devices last spoken of. */
  recent: readonly string[];
  /** A `Fit`: whether the device can do what is asked, and whether that is its own verb. */
  suits(entry: Entry): number;
  /** The speaker stands in a room, known or not. */
  isFromSomeRoom?: boolean;
  /** Tests of state that tell players apart, best first. */
  likely: ((state: State) => boolean)[];
  /** Reading several devices harms none, so a question is never asked back. */
  reading: boolean;
}

export type Finding =
  | { kind: "found"; entries: Entry[] }
  /** With one entry: it may be meant, but was not named. */
  | { kind: "unsure"; entries: Entry[] }
  | { kind: "unable"; entries: Entry[] }
  | { kind: "missing" };

export function impliedTerm(role: Term["role"], handle: string): Term {
  return { role, meaning: handle.slice(1), words: [], handles: [handle] };
}

/** The entries that pass, or all of them if none does. */
export function prefer(entries: Entry[], test: (entry: Entry) => boolean): Entry[] {
  if (entries.length < 2) return entries;
  const passed = entries.filter(test);
  return passed.length > 0 ? passed : entries;
}

export function find(mention: Mention, search: Search): Finding {
  const { catalogue, area } = search;
  const required = withoutWeak(mention.terms);
  const terms = required.length > 0 ? required : mention.terms;
  const isGeneric = terms.every(({ role }) => role === "sort" || role === "property");
  if (area !== undefined && (mention.here || (isGeneric && !mention.all))) {
    const nearby = choose(
      catalogue.lookUp([...terms, impliedTerm("place", areaHandle(area))]),
      mention,
      search,
      true,
    );
    if (nearby.kind === "found" || nearby.kind === "unsure") return nearby;
    // One robot cleans every room, and one thermostat may warm them all.
    const reaches = terms.some(({ meaning }) =>
      ["vacuum", "clean", "temperature", "heat", "cool"].includes(meaning),
    );
    if (mention.here && !reaches) return nearby;
  }
  return choose(catalogue.lookUp(terms), mention, search, terms.some(isPlace));
}

function choose(matches: Entry[], mention: Mention, search: Search, isPlaced: boolean): Finding {
  const { terms, head } = mention;
  const said = new Set(terms.flatMap((term) => [...term.handles, ...wordsOf(term)]));
  const namedLength = (entry: Entry) =>
    wholeNameLength(entry, said, terms.flatMap(({ words }) => words).length);
  const isHeaded = (entry: Entry) =>
    !head ||
    isA(entry, head) ||
    (!mention.plural && !mention.all && isKindOf(entry, head)) ||
    (entry.device.kind === "lock" && head.role === "thing" && isNamedBy(entry, head)) ||
    namedLength(entry) > 0;
  let able = matches.filter((entry) => search.suits(entry) > 0);
  // A device's exact name rules out others that only share its room.
  if (
    mention.literal &&
    !mention.plural &&
    !terms.every((term) => isPlace(term) || (term.role !== "word" && terms.length === 1))
  ) {
    const spoken = terms.filter((term) => term.words.length > 0 && term.role !== "property");
    able = able.filter((entry) => spoken.every((term) => isNamedBy(entry, term)) || spoken.every(isPlace));
  }
  if (able.length === 0) {
    const named = prefer(matches.filter(isHeaded), (entry) => namedLength(entry) > 0);
    return named.length > 0 ? { kind: "unable", entries: named } : { kind: "missing" };
  }
  if (!able.some(isHeaded)) {
    if (search.reading) return { kind: "found", entries: able };
    return mention.all || mention.plural ? { kind: "missing" } : { kind: "unsure", entries: able };
  }
  able = able.filter(isHeaded);
  // The speaker's own word comes before one that the lexicon gives as the same.
  if (head && (head.role === "thing" || head.words.length > 1) && !mention.plural && !mention.all)
    able = prefer(
      able,
      ({ named, maybe }) => named.has(head.handles[0] ?? "") || maybe.has(rootOf(head) ?? ""),
    );
  const isSet = mention.all || mention.plural;
  if (!isSet || head?.meaning !== "light") {
    able = prefer(able, (entry) =>
      terms.every((term) => term.role === "weak" || fitOf(entry, term) === Fit.strict),
    );
  }
  const whole = mention.all && !mention.literal ? [] : longestNamed(able, namedLength, mention);
  if (whole.length > 0 && !mention.all) able = whole;
  able = prefer(able, (entry) => search.suits(entry) === Fit.strict);
  const noun = head ?? terms.findLast((term) => term.role !== "weak" && !isPlace(term));
  if (noun && (!isSet || (noun.meaning !== "light" && noun.meaning !== "lamp"))) {
    // A water heater is not among "the heaters", but it may well be "the heater".
    able = prefer(
      able,
      (entry) => noun.handles.some((handle) => entry.is.has(handle)) || (!isSet && isKindOf(entry, noun)),
    );
  }
  if (!mention.all) {
    able = prefer(able, (entry) => terms.every((term) => term.role !== "weak" || isNamedBy(entry, term)));
    able = prefer(able, (entry) => terms.every((term) => term.role !== "word" || isNamedBy(entry, term)));
    if (!isPlaced)
      able = prefer(able, ({ device }) => device.area !== undefined && device.area === search.area);
  }
  const finding = settle(able, mention, search, isPlaced, whole.length > 0);
  const isGuess =
    !search.reading &&
    able.some(
      (entry) =>
        terms.some((term) => isOtherRoom(entry, term)) ||
        lacksAspect(entry, mention) ||
        (!isSet && isDeeperIn(entry, terms)),
    );
  return isGuess ? { kind: "unsure", entries: able } : finding;
}

/** Whether a word that could be ignored after the noun stands before it, and is not in the device's name. */
function lacksAspect(entry: Entry, { terms, head }: Mention): boolean {
  const before = head && terms[terms.indexOf(head) - 1];
  return before !== undefined && plays(before, "aspect") && !isNamedBy(entry, before);
}

/** Whether each of the device's names holds a room that was not said, as Shed Loft Fan does for "the shed fan". */
function isDeeperIn({ device, labels }: Entry, terms: Term[]): boolean {
  if (device.area !== undefined || !terms.some(({ role }) => role === "room")) return false;
  const isUnsaidRoom = ({ role, meaning }: Term) =>
    role === "room" && !terms.some((term) => term.meaning === meaning);
  return labels.every((label) => label.terms.some(isUnsaidRoom));
}

/** The study may be the office, but a device that is in no area shows only that someone called a room so. */
function isOtherRoom({ device, named }: Entry, { role, words }: Term): boolean {
  const first = words[0]?.key ?? "";
  if (role !== "room" || device.area !== undefined || isChinese(first)) return false;
  return ![...named].some((handle) => handle.startsWith(first.slice(0, 3)));
}

function wordsOf(term: Term): string[] {
  return term.role === "place" ? [...term.words.map(({ key }) => key), ...partsOf(term)] : partsOf(term);
}

function isA({ is, maybe, named }: Entry, noun: Term): boolean {
  return (
    noun.handles.some((handle) => is.has(handle) || maybe.has(handle)) ||
    is.has(partsOf(noun).at(-1) ?? "") ||
    (hasKin(noun) && !named.has(noun.handles[0] ?? "") && maybe.has(rootOf(noun) ?? ""))
  );
}

function isKindOf({ labels }: Entry, noun: Term): boolean {
  return labels.some(({ words }) => words.at(-1)?.key === noun.handles[0]);
}

/** How many words there are in the longest of its names that was said in full. */
function wholeNameLength({ labels }: Entry, said: ReadonlySet<string>, saidCount: number): number {
  let longest = 0;
  for (const { words, terms } of labels) {
    const isSaid = (term: Term) =>
      term.handles.some((handle) => said.has(handle)) || term.words.every(({ key }) => said.has(key));
    // A name is not said in full by fewer words than it has terms, even if one word matches them all.
    if (words.length > longest && terms.length <= saidCount && terms.every(isSaid)) longest = words.length;
  }
  return longest;
}

/** The devices with the longest name that was said in full. A plural counts only for a name that is plural itself. */
function longestNamed(entries: Entry[], namedLength: (entry: Entry) => number, mention: Mention): Entry[] {
  const isZhSet = isChinese(mention.said) && !mention.literal && isSortOnly(mention);
  const fitsNumber = ({ labels }: Entry) =>
    !mention.plural || labels.some(({ words }) => words.some(({ plural }) => plural) && mention.literal);
  const lengths = entries.map((entry) => (!isZhSet && fitsNumber(entry) ? namedLength(entry) : 0));
  const longest = Math.max(1, ...lengths);
  return entries.filter((_, at) => lengths[at] === longest);
}

function isSortOnly({ terms }: Mention): boolean {
  return terms.every((term) => ["sort", "property", "weak"].includes(term.role) || isPlace(term));
}

function settle(
  entries: Entry[],
  mention: Mention,
  search: Search,
  isPlaced: boolean,
  isNamed: boolean,
): Finding {
  if (entries.length === 1 || search.reading) return { kind: "found", entries };
  const isRoomInDoubt =
    search.area === undefined &&
    !mention.everywhere &&
    new Set(entries.flatMap(({ device }) => device.area ?? [])).size > 1;
  if (isRoomInDoubt && mention.here) return { kind: "unsure", entries };
  if (mention.all) return { kind: "found", entries };
  const every = (test: (entry: Entry) => boolean) => entries.every(test);
  const inOneArea = every(
    ({ device }) => device.area !== undefined && device.area === entries[0]?.device.area,
  );
  const isSpoken = mention.head !== undefined && mention.head.words.length > 0;
  if (every(({ device }) => device.kind === "media_player") && !mention.plural) {
    const { site } = search.catalogue;
    let players = prefer(entries, ({ device }) => search.recent.includes(device.id));
    for (const test of search.likely) players = prefer(players, ({ device }) => test(site.state(device.id)));
    return { kind: players.length === 1 ? "found" : "unsure", entries: players };
  }
  // From a room with no lights, or one that is not known, "the lights" is hardly every light on the site.
  const isInRoom = search.area !== undefined || (search.isFromSomeRoom && isRoomInDoubt);
  const isSpreadOverRooms = isInRoom && !isPlaced && !inOneArea && isSortOnly(mention);
  // A plural means several devices only if it names the devices, and not what they serve, as "the frogs" does.
  const counted = mention.terms.find(({ words }) => words.at(-1)?.plural);
  const countsDevices =
    !counted ||
    every(
      (entry) =>
        isA(entry, counted) ||
        entry.device.kind === "light" ||
        (!isSpoken &&
          mention.head !== undefined &&
          (isNamedBy(entry, counted) || entry.has.has(counted.meaning))),
    );
  if (
    mention.plural &&
    countsDevices &&
    (!isSpreadOverRooms || every(({ device }) => device.kind === "lock"))
  ) {
    return { kind: "found", entries };
  }
  const goTogether =
    every(({ is }) => ["light", "lamp", "curtain", "blind"].some((sort) => is.has(sense(sort)))) ||
    (!isSpoken && every(({ device }) => device.kind === "climate")) ||
    (isFloorSaid(mention) && every(({ device }) => device.kind === "fan")) ||
    (isChinese(mention.said) && every(({ device }) => device.kind === "fan" || device.kind === "cover"));
  const isWholePlace =
    inOneArea || (isPlaced && (!isSpoken || isChinese(mention.said) || isFloorSaid(mention)));
  if (goTogether && isWholePlace && !isNamed && isSortOnly(mention) && (isPlaced || !isSpoken)) {
    return { kind: "found", entries };
  }
  const recent = entries.filter(({ device }) => search.recent.includes(device.id));
  return recent.length === 1 ? { kind: "found", entries: recent } : { kind: "unsure", entries };
}

function isFloorSaid({ terms }: Mention): boolean {
  return terms.some(
    ({ role, handles }) => role === "storey" || handles.some((handle) => handle.startsWith("@floor ")),
  );
}
