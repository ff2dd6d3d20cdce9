/** Wishes that name a need and whom it is for, as in "water the beans", rather than a device. */

import { mentions, spansOf } from "../lexicon.js";
import type { Topic } from "../request.js";
import type { Word } from "../words.js";
import type { Catalogue } from "./catalogue.js";
import { type Entry, Fit, fitOf, plays, topicHandle } from "./entry.js";
import { type Finding, find, impliedTerm, prefer, type Search } from "./find.js";
import type { Mention } from "./target.js";
import { isNoun, isPlace, type Term } from "./terms.js";

const choicesMax = 6;

export function findForWish(mention: Mention, topic: Topic, search: Search): Finding {
  const need = impliedTerm("sort", topicHandle(topic));
  const spoken = mention.terms.filter((term) => !isTopicWord(term, topic));
  const direct = find({ ...mention, terms: [...spoken, need], head: mention.head ?? need }, search);
  if (direct.kind === "found" && direct.entries.some((entry) => isFarFetched(entry, need, spoken))) {
    return { ...direct, kind: "unsure" };
  }
  if (direct.kind !== "missing") return direct;
  const named = find(mention, search);
  const isCalled = (entry: Entry) =>
    spoken.some((term) => !isPlace(term) && term.handles.some((handle) => entry.is.has(handle)));
  const namesDevice =
    mention.head !== undefined ||
    mention.literal ||
    (named.kind !== "missing" && named.entries.some(isCalled));
  // To clean a pump is not to start it.
  if (
    topic === "clean" &&
    named.kind === "found" &&
    namesDevice &&
    !named.entries.every(({ maybe }) => maybe.has("*clean") || maybe.has("*vacuum"))
  ) {
    return named.entries.every(({ device }) => device.kind === "vacuum") ? named : { kind: "missing" };
  }
  if (
    namesDevice &&
    (named.kind === "found" || topic !== "clean") &&
    !(named.kind === "missing" && isBeneficiary(mention, topic))
  ) {
    return named;
  }
  const servers = search.catalogue.lookUp([need]).filter((entry) => search.suits(entry) > 0);
  if (topic === "clean") {
    const rest = spoken.filter((term) => !isFloor(term) && !isPlace(term));
    return rest.length < spoken.length
      ? find({ ...mention, terms: [...rest, need], all: false }, search)
      : direct;
  }
  const strangers = spoken.filter(
    (term) => term.role !== "weak" && !servers.some((entry) => fitOf(entry, term)),
  );
  // A room or machine that no such device is in or for is another place's business.
  if (strangers.some((term) => isPlace(term) || isNoun(term) || term.words[0]?.number !== undefined)) {
    const [only, rival] = servers;
    const warmsAll =
      only && !rival && only.is.has("thermostat") && strangers.every(({ role }) => role === "place");
    return warmsAll ? { kind: "found", entries: [only] } : direct;
  }
  const known = spoken.filter((term) => !strangers.includes(term) && term.role !== "weak");
  const fitting = prefer(
    servers.filter((entry) => known.every((term) => fitOf(entry, term))),
    (entry) => fitOf(entry, need) === Fit.strict,
  );
  const [only, rival] = fitting;
  if (!only || strangers.length === 0) return direct;
  const isFree = !isDeclaredForElse(only, topic, spoken);
  if (!rival && (isFree || (known.length > 0 && topic !== "water")))
    return { kind: "found", entries: [only] };
  return rival && fitting.length <= choicesMax ? { kind: "unsure", entries: fitting } : direct;
}

/** What a robot cleans. */
export function isFloor(term: Term): boolean {
  return plays(term, "floor");
}

/** A milk pump might pump water, but being in the right room does not make it the one. */
function isFarFetched(entry: Entry, need: Term, spoken: Term[]): boolean {
  const isPointedAt = spoken.some((term) => !isPlace(term) && term.role !== "weak");
  return (
    need.meaning === "water" &&
    !isPointedAt &&
    fitOf(entry, need) === Fit.loose &&
    isDeclaredForElse(entry, "water", spoken)
  );
}

function isBeneficiary({ head }: Mention, topic: Topic): boolean {
  return head === undefined || isTopicWord(head, topic);
}

/** Whether the term only repeats the topic, as "water" does in "water for the beans". */
function isTopicWord(term: Term, topic: Topic): boolean {
  return term.words[0]?.key === topic && term.words.length === 1 && !isNoun(term);
}

/** Whether its name or purpose holds a word that is neither about the topic nor about what it is. */
export function isDeclaredForElse({ purpose, labels, placed }: Entry, topic: Topic, said: Term[]): boolean {
  const isAboutTopic = (words: Word[]) => spansOf(words, "serves").some(({ meaning }) => meaning === topic);
  const isNeutral = (term: Term) =>
    term.role === "sort" ||
    term.role === "weak" ||
    term.words[0]?.number !== undefined ||
    isAboutTopic(term.words) ||
    plays(term, "general") ||
    plays(term, "carrier") ||
    mentions(term.words, "to", "conditionLead") ||
    said.some(({ handles }) => handles[0] === term.handles[0]) ||
    (!isPlace(term) && placed.has(term.handles[0] ?? ""));
  return ![...labels.flatMap(({ terms }) => terms), ...purpose].every(isNeutral);
}

/** The topics that the words hint at. */
export function topicsCued(words: readonly Word[], { places }: Catalogue): Topic[] {
  // The Warm Room is a place, and no wish for heat.
  const cues = spansOf(words, "cue").filter(
    ({ start }) => (places.at(words, start)[0]?.end ?? 0) <= start + 1,
  );
  return [...new Set(cues.map(({ meaning }) => meaning as Topic))];
}
