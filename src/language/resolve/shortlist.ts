/** Ranks the devices that a wish could be about, by all of its words and their meaning. */
import type { Device, Kind, State } from "../../devices/device.js";
import { isActive } from "../../devices/kinds.js";
import { phrasesAt } from "../lexicon.js";
import { type Clause, choices, said } from "../request.js";
import type { Role } from "../roles.js";
import { toWords, type Word } from "../words.js";
import type { SentenceContext } from "./context.js";
import { type Entry, isMovable, isNamedBy, plays, topicHandle } from "./entry.js";
import { closeness, vectorOf } from "./meaning.js";
import { isContent, rootOf, type Term } from "./terms.js";
import { isDeclaredForElse, topicsCued } from "./wishes.js";

export interface Candidate {
  entry: Entry;
  /** The name or alias that fits best. */
  label: string;
  score: number;
  /** A telling word of its name or purpose was said. */
  isNamed: boolean;
  /** It does the job that was asked for, and is not in another place than the one named. */
  serves: boolean;
  /** How many plain signs point to it: words of its name, its job, its place. Likeness of meaning is none. */
  signs: number;
}

/** What each sign, from 0 to 1, adds to a score. A lead of 1 is odds of about three to one. */
const worth = {
  name: 5.5,
  word: 1.5,
  class: 1.5,
  shared: 1,
  topic: 3,
  otherTopic: -1.3,
  cue: 1,
  need: 3,
  place: 1,
  elsewhere: -2,
  nearby: 1,
  kind: 2.5,
  needless: -1,
};
type Signs = typeof worth;

/** A word outside the model's target may only give the reason. */
const asideWeight = 0.85;
/** A word for a sort of device, such as "pump", says less about which is meant than other words do. */
const sortWeight = 0.5;

const kindsOfVerb: Partial<Record<Clause["kind"], Kind[]>> = {
  open: ["cover", "valve", "lock"],
  close: ["cover", "valve", "lock"],
  lock: ["lock"],
  unlock: ["lock"],
  mute: ["media_player"],
};

/** Best first. `words` leaves out what the speaker ruled out. */
export function rankDevices(
  action: Clause,
  words: Word[],
  { catalogue, scene }: SentenceContext,
): Candidate[] {
  const terms = catalogue
    .termsOf(words)
    .filter((term) => isContent(term) && term.role !== "weak" && !plays(term, "turn"));
  const likenessTo = likenessMeter(terms, action);
  const cued = topicsCued(words, catalogue);
  const needs = meaningsIn(words, "need");
  // "Too much smoke" names the machine to stop, and "clear the smoke" not the one to start.
  const isStopping = (action.kind === "off" || action.kind === "stop") && !action.topic;
  const sharing = new Map<Entry, Term[]>();
  const places = new Set<Term>();
  for (const term of terms) {
    const mayPlace = term.words[0]?.number === undefined && !plays(term, "cue");
    for (const entry of catalogue.lookUp([term])) {
      sharing.set(entry, [...(sharing.get(entry) ?? []), term]);
      if (mayPlace && term.handles.some((handle) => entry.placed.has(handle))) places.add(term);
    }
  }

  const weigh = (entry: Entry): Candidate => {
    const { device, labels, classTerms, purpose, is, maybe } = entry;
    const names = labels.map((label) => withoutPlace(label.terms, entry));
    const fits = names.map((name) => meanLikeness(name, likenessTo));
    const shared = sharing.get(entry) ?? [];
    const named = shared.filter((term) => !places.has(term));
    const serving = (handle: string) => (is.has(handle) ? 1 : maybe.has(handle) ? 0.5 : 0);
    const topic = action.topic && serving(topicHandle(action.topic));
    const own = [...names.flat(), ...purpose];
    const signs: Signs = {
      name: Math.max(0, ...fits),
      word: Math.max(0, ...own.filter(({ role }) => role !== "sort").map(likenessTo)),
      class: Math.max(0, ...classTerms.filter(({ role }) => role !== "sort").map(likenessTo)),
      shared: Math.min(2, named.length) / 2,
      topic: topic || 0,
      otherTopic: Number(topic === 0 && choices.topic.some((other) => is.has(topicHandle(other)))),
      cue: Math.max(0, ...cued.map(topicHandle).map(serving)),
      need: Number(needs.length > 0 && jobsOf(entry).some((job) => needs.includes(job))),
      place: Number(named.length < shared.length),
      elsewhere: Number(places.size > 0 && device.area !== undefined && named.length === shared.length),
      nearby: Number(scene.area !== undefined && device.area === scene.area),
      kind: kindFit(action.kind, device.kind),
      needless: Number(isNeedless(action, device, catalogue.site.state(device.id))),
    };
    const wanted = action.topic ?? (cued.length === 1 ? cued[0] : undefined);
    // Water goes where its line goes: a Lawn Sprinkler does nothing for the leeks.
    const isForElse =
      wanted === "water" && shared.length === named.length && isDeclaredForElse(entry, wanted, terms);
    const servesTopic = wanted !== undefined && is.has(topicHandle(wanted)) && !isForElse;
    const telling = named.filter(
      (term) => term.role !== "sort" && (isStopping || !plays(term, "cue")) && isCalled(entry, term),
    );
    return {
      entry,
      label: [device.name, ...device.aliases][fits.indexOf(signs.name)] ?? device.name,
      score: (Object.keys(worth) as (keyof Signs)[]).reduce(
        (sum, sign) => sum + worth[sign] * signs[sign],
        0,
      ),
      isNamed: telling.length > 0,
      signs: telling.length + signs.need + Number(servesTopic) + signs.place,
      serves: (signs.need === 1 || servesTopic) && !signs.elsewhere,
    };
  };
  return [...catalogue.entries.values()]
    .filter(isMovable)
    .map(weigh)
    .sort((a, b) => b.score - a.score);
}

function isCalled(entry: Entry, term: Term): boolean {
  const isPurpose = entry.purpose.some(({ handles }) => handles[0] === term.handles[0]);
  return isPurpose || isNamedBy(entry, term) || entry.maybe.has(rootOf(term) ?? "");
}

function meaningsIn(words: readonly Word[], role: Role): string[] {
  return words.flatMap((_, at) =>
    phrasesAt(words, at).flatMap((phrase) => (phrase.role === role ? phrase.meaning : [])),
  );
}

export function jobsOf({ device, labels, classTerms, purpose }: Entry): string[] {
  if (device.kind === "light") return [];
  return [...labels, ...classTerms, ...purpose].flatMap(({ words }) => meaningsIn(words, "meets"));
}

/** Its place counts once, whether or not its name repeats it. */
function withoutPlace(terms: Term[], { placed }: Entry): Term[] {
  return terms.filter((term, at) => at === terms.length - 1 || !placed.has(term.handles[0] ?? ""));
}

function meanLikeness(terms: Term[], likenessTo: (own: Term) => number): number {
  let [sum, weights] = [0, 0];
  for (const term of terms) {
    const weight = term.role === "sort" || term.role === "weak" ? sortWeight : 1;
    sum += weight * likenessTo(term);
    weights += weight;
  }
  return sum / Math.max(1, weights);
}

/** How nearly some word of the utterance says a term of a name, from 0 to 1. */
function likenessMeter(spoken: Term[], action: Clause): (own: Term) => number {
  const target = new Set(toWords(said(action, "target")).map(({ key }) => key));
  const vectorsOf = ({ words }: Term) =>
    words.map(({ key }) => vectorOf(key)).filter((vector) => vector !== undefined);
  const heard = spoken.map((term) => ({
    handles: [...term.handles, rootOf(term)],
    vectors: vectorsOf(term),
    weight: term.words.some(({ key }) => target.has(key)) ? 1 : asideWeight,
  }));
  const measure = (own: Term) => {
    const handles = [...own.handles, rootOf(own) ?? ""];
    const vectors = vectorsOf(own);
    const each = heard.map((word) => {
      if (handles.some((handle) => word.handles.includes(handle))) return word.weight;
      return word.weight * Math.max(0, ...vectors.flatMap((a) => word.vectors.map((b) => closeness(a, b))));
    });
    return Math.max(0, ...each);
  };
  const known = new Map<string, number>();
  return (own) => {
    const key = own.handles.join();
    const likeness = known.get(key) ?? measure(own);
    known.set(key, likeness);
    return likeness;
  };
}

function kindFit(verb: Clause["kind"], kind: Kind): number {
  const kinds = kindsOfVerb[verb];
  return kinds ? Number(kinds.includes(kind)) : -Number(kind === "lock" || kind === "cover") / 2;
}

/** Whether the device is already as the verb would leave it. */
function isNeedless({ kind: verb, topic }: Clause, device: Device, state: State): boolean {
  if (topic === "shade" || topic === "temperature" || device.kind === "climate") return false;
  const active = isActive(device, state);
  return active
    ? verb === "on" || verb === "open"
    : active === false && ["off", "stop", "close", "down"].includes(verb);
}
