/** From a whole target to its devices: lists, exceptions, pronouns and what the verb implies. */
import { isActive } from "../../devices/kinds.js";
import type { Quantity } from "../read/values.js";
import type { Clause, Kind } from "../request.js";
import { isChinese } from "../words.js";
import { type Entry, Fit, fitOf, isNamedBy } from "./entry.js";
import { type Finding, find, impliedTerm, type Search } from "./find.js";
import { findNearName } from "./near-names.js";
import type { Mention, Target } from "./target.js";
import { areaHandle, isPlace, sense, type Term, withoutWeak } from "./terms.js";
import { findForWish, isFloor } from "./wishes.js";

/** `mention` is the part of the target that could not be settled. */
export type Located = Finding & { mention?: Mention };

const sortOfVerb: Partial<Record<Kind, string>> = {
  lock: "lock",
  unlock: "lock",
  play: "player",
  pause: "player",
  next: "player",
  previous: "player",
  mute: "player",
  unmute: "player",
  dock: "vacuum",
};

export function locate(
  target: Target,
  action: Pick<Clause, "kind" | "topic">,
  quantity: Quantity | undefined,
  search: Search,
  chosen: (said: string) => Entry[] | undefined,
): Located {
  const entries = new Set<Entry>();
  for (const said of target.mentions) {
    const mention =
      target.exceptions.length > 0 && !said.literal ? { ...said, plural: true, other: false } : { ...said };
    // To lock a plural, or with no target, covers the whole site and not only the speaker's room.
    if (action.kind === "lock" && !said.here && !said.pronoun && (said.plural || said.terms.length === 0))
      mention.all = true;
    const answer = chosen(mention.said);
    const finding: Finding = answer
      ? { kind: "found", entries: answer }
      : locateOne(mention, action, quantity, search);
    if (finding.kind !== "found") return { ...finding, mention };
    for (const entry of finding.entries) entries.add(entry);
  }
  for (const mention of target.exceptions) {
    const spared = findSpared(mention, search);
    // When one device is named, an exception counts only if it names that same device.
    if (
      entries.size === 1 &&
      !target.mentions.some(({ all }) => all) &&
      (spared.length !== 1 || !entries.has(spared[0] as Entry))
    )
      continue;
    if (spared.length === 0) return { kind: "missing", mention };
    for (const entry of spared) entries.delete(entry);
  }
  return entries.size > 0 ? { kind: "found", entries: [...entries] } : { kind: "missing" };
}

/** An exception spares whatever it could mean. */
function findSpared(mention: Mention, { catalogue, area, recent }: Search): Entry[] {
  const terms = requiredTerms(mention, area);
  return terms.length > 0 ? catalogue.lookUp(terms) : catalogue.entriesOf(recent);
}

/** The terms that a device must match, with the speaker's room in place of "here". */
function requiredTerms({ terms, here }: Mention, area = ""): Term[] {
  return [...withoutWeak(terms), ...(here ? [impliedTerm("place", areaHandle(area))] : [])];
}

function locateOne(
  mention: Mention,
  action: Pick<Clause, "kind" | "topic">,
  quantity: Quantity | undefined,
  search: Search,
): Finding {
  const { catalogue } = search;
  const { topic } = action;
  const recent = catalogue.entriesOf(search.recent);
  const terms = withoutWeak(mention.terms);
  if (mention.everything && !topic && !mention.head) return findEverything(mention, action.kind, search);
  if (mention.other) return findOther(mention, recent, search);
  if (mention.elliptic || (terms.length > 0 && terms.every((term) => term.words[0]?.number !== undefined))) {
    const like = recent.length > 0 ? find(mention, { ...search, suits: likeAny(recent, search) }) : undefined;
    if (like && like.kind !== "missing" && like.kind !== "unable") return like;
  }
  const isUnnamed = terms.every(({ role }) => role === "property") && !mention.here && !mention.everywhere;
  if (isUnnamed && recent.length > 0 && !mention.literal) {
    const fits = (entry: Entry) => search.suits(entry) > 0 && terms.every((term) => fitOf(entry, term) > 0);
    if (recent.every(fits) && (mention.pronoun || !["on", "off", "stop"].includes(action.kind) || !topic)) {
      return { kind: "found", entries: recent };
    }
    if (mention.pronoun && !topic && !sortOfVerb[action.kind]) return { kind: "unable", entries: recent };
  }
  if (topic) return findForWish(mention, topic, search);
  const [flowing, ...rest] = terms.filter((term) => !isPlace(term));
  const isWater =
    flowing?.meaning === "water" || (flowing?.handles[0] === "irrigation" && !catalogue.knows("irrigation"));
  if (isWater && rest.length === 0 && !mention.literal && !search.reading) {
    // To turn off the water is to turn off all of it.
    const isShutting = ["off", "stop", "close"].includes(action.kind);
    return findForWish({ ...mention, terms: terms.filter(isPlace), plural: isShutting }, "water", search);
  }
  const isPlaceOnly = terms.every((term) => isPlace(term) || isAreaWord(term, search));
  if (!isPlaceOnly || (terms.length === 0 && mention.literal)) {
    const finding = find(mention, search);
    if (finding.kind !== "missing") return finding;
    const near = findBySize(mention, search) ?? findNearName(mention, search);
    if (near) return near;
    return findRoaming(mention, search) ?? finding;
  }
  const named = mention.literal ? find(mention, search) : undefined;
  if (
    named?.kind === "found" &&
    named.entries.length === 1 &&
    terms.every((term) => isNamedBy(named.entries[0] as Entry, term))
  ) {
    return named;
  }
  const hasPlace = terms.length > 0 || mention.here || mention.everywhere;
  // A bare number for a place with no lights is a temperature.
  const isUnlit = () => catalogue.lookUp([...terms, impliedTerm("sort", sense("light"))]).length === 0;
  const isDegrees = quantity?.number !== undefined && !quantity.unit && terms.length > 0 && isUnlit();
  const implied = impliedBy(action.kind, isDegrees ? { ...quantity, unit: "degrees" } : quantity, hasPlace);
  if (implied) {
    const finding = find({ ...mention, terms: [...terms, implied], head: implied, literal: false }, search);
    return finding.kind === "missing" && terms.length > 0 ? unsureIfInArea(find(mention, search)) : finding;
  }
  return terms.length > 0 ? find(mention, search) : { kind: "unsure", entries: [] };
}

function unsureIfInArea(finding: Finding): Finding {
  return finding.kind === "found" && finding.entries.some(({ device }) => device.area !== undefined)
    ? { ...finding, kind: "unsure" }
    : finding;
}

/** A size word is ignored if just one device fits the rest, and its name gives no size. */
function findBySize(mention: Mention, search: Search): Finding | undefined {
  const sizes = ["big", "small"];
  const terms = mention.terms.filter(({ meaning }) => !sizes.includes(meaning));
  if (terms.length === mention.terms.length || !mention.head) return undefined;
  const [only, rival] = search.catalogue.lookUp(terms).filter((entry) => search.suits(entry) === Fit.strict);
  return only && !rival && !sizes.some((size) => only.named.has(sense(size)))
    ? find({ ...mention, terms }, search)
    : undefined;
}

/** A robot is sent to a room that it is not listed in. */
function findRoaming(mention: Mention, search: Search): Finding | undefined {
  const terms = mention.terms.filter((term) => term.role !== "place" && !isFloor(term));
  if (terms.length === mention.terms.length || terms.length === 0) return undefined;
  const [only, rival] = search.catalogue.lookUp([impliedTerm("sort", sense("vacuum"))]);
  const isMeant =
    only &&
    !rival &&
    search.suits(only) > 0 &&
    terms.every((term) => term.role === "weak" || fitOf(only, term));
  return isMeant ? { kind: "found", entries: [only] } : undefined;
}

/** Whether the word is only part of an area's name. It is not if a switch is also named by it. */
function isAreaWord(term: Term, { catalogue }: Search): boolean {
  if (term.role !== "word") return false;
  const entries = catalogue.lookUp([term]);
  const isMachine = entries.some((entry) => entry.device.kind === "switch" && isNamedBy(entry, term));
  return (
    !isMachine &&
    entries.length > 0 &&
    entries.every(({ placed }) => term.handles.some((handle) => placed.has(handle)))
  );
}

/** What sort of device is meant when none is named. */
function impliedBy(verb: Kind, quantity: Quantity | undefined, hasPlace: boolean): Term | undefined {
  const isDegrees = ["degrees", "celsius", "fahrenheit"].includes(quantity?.unit ?? "") || quantity?.mode;
  const isColor = quantity?.color ?? quantity?.kelvin ?? quantity?.unit === "kelvin";
  const ofValue = isDegrees ? "thermostat" : isColor ? "light" : undefined;
  const isLighting = ["on", "off", "toggle", "up", "down"].includes(verb) || quantity?.unit === "percent";
  const ofPlace = verb === "open" || verb === "close" ? "cover" : isLighting ? "light" : undefined;
  const sort =
    sortOfVerb[verb] ??
    ofValue ??
    (hasPlace ? ofPlace : verb === "up" || verb === "down" ? "player" : undefined);
  return sort === undefined ? undefined : impliedTerm("sort", sense(sort));
}

/** Leaves out what "on" or "off" would set moving. The gate leaves what must keep running. */
function findEverything(mention: Mention, verb: Kind, search: Search): Finding {
  const { catalogue, area } = search;
  const entries = catalogue.lookUp(requiredTerms(mention, area)).filter((entry) => {
    const { device } = entry;
    if (search.suits(entry) < Fit.strict) return false;
    if (search.reading) return true;
    // In Chinese, opening everything is turning it on.
    if (isChinese(mention.said) && device.kind === "cover") return false;
    if (verb === "on" || (verb === "open" && isChinese(mention.said)))
      return device.kind !== "valve" && device.kind !== "vacuum";
    if (device.kind === "vacuum") return isActive(device, catalogue.site.state(device.id)) === true;
    return verb === "off" || verb === "stop" || !device.safety.essential;
  });
  return entries.length > 0 ? { kind: "found", entries } : { kind: "missing" };
}

function likeAny(recent: Entry[], search: Search): Search["suits"] {
  const nouns = recent.flatMap(({ is, named }) => [...is].filter((handle) => named.has(handle)));
  const isAlike = (entry: Entry) =>
    recent.some(({ device }) => device.kind === entry.device.kind) &&
    (nouns.length === 0 || entry.device.kind === "light" || nouns.some((handle) => entry.is.has(handle)));
  return (entry) => (isAlike(entry) ? search.suits(entry) : Fit.none);
}

function findOther(mention: Mention, recent: Entry[], search: Search): Finding {
  if (recent.length === 0) return { kind: "unsure", entries: [] };
  const suits = mention.head ? search.suits : likeAny(recent, search);
  const others = search.catalogue
    .lookUp(withoutWeak(mention.terms))
    .filter((entry) => !recent.includes(entry) && suits(entry) > 0);
  const beside = others.filter(({ device }) => recent.some((entry) => entry.device.area === device.area));
  const entries = beside.length > 0 && !mention.all ? beside : others;
  if (entries.length === 0) return { kind: "missing" };
  const isSet = mention.all || mention.plural;
  return { kind: entries.length === 1 || isSet ? "found" : "unsure", entries };
}
