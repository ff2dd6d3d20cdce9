/** For a wish that fits no device, the model may choose from a shortlist. Its choice needs a footing in what was said. */
import type { Action } from "../action.js";
import { mentions, skip } from "../lexicon/lexicon.js";
import { wordingFor } from "../replies/wording.js";
import { type Entry, fitOf, isNamedBy, topicHandle } from "../resolver/entry.js";
import type { Hearing } from "../resolver/hearing.js";
import { parseTarget } from "../resolver/target.js";
import { isContent, isNoun, isPlace, rootOf } from "../resolver/terms.js";
import { shortlistFor, topicsCued } from "../resolver/wishes.js";
import type { Understanding } from "../understanding.js";
import { toWords } from "../words.js";
import { orders, positionsOf, type Range } from "./reading.js";
import { isVerbSaid } from "./stance.js";

type Declined = Extract<Understanding, { kind: "declined" }>;
type Calls = Extract<Understanding, { kind: "calls" }>;

export function offerShortlist(declined: Declined, actions: Action[], hearing: Hearing): Declined {
  const [action, second] = actions;
  if (!action || second || action.value !== undefined || namesDevice(action, hearing)) return declined;
  const names = shortlistFor(hearing.words, action.topic ? [action.topic] : [], hearing.catalogue).map(
    ({ device }) => device.name,
  );
  return names.length > 0 ? { ...declined, shortlist: names } : declined;
}

/** A device that was asked for by name and is not there must not become another. */
function namesDevice({ target, topic }: Action, hearing: Hearing): boolean {
  const { words, catalogue } = hearing;
  const heads = parseTarget(target, catalogue).mentions.flatMap(({ head }) => head ?? []);
  if (heads.some((head) => head.role === "sort" || catalogue.lookUp([head]).length === 0)) return true;
  const [first] = positionsOf(catalogue.speller.respell(toWords(target)), words) ?? [];
  if (topic || first === undefined) return heads.length > 0;
  const isObjectOf = ({ end }: Range) => skip(words, end, "particle", "determiner") >= first && end <= first;
  return words.length <= 5 || orders(hearing).some((order) => order.role !== "urge" && isObjectOf(order));
}

/** The devices that can be moved and that have a word of their name in the utterance. */
function namedInPart({ words, catalogue }: Hearing): Entry[] {
  return catalogue
    .termsOf(words)
    .filter(
      (term) =>
        term.role === "word" ||
        isNoun(term) ||
        (isPlace(term) && term.role !== "place") ||
        term.role === "synonym",
    )
    .filter((term) => term.words[0]?.number === undefined)
    .flatMap((term) =>
      catalogue
        .lookUp([term])
        .filter((entry) => isNamedBy(entry, term) || entry.maybe.has(rootOf(term) ?? "")),
    )
    .filter(({ device }) => Object.values(device.fields).some(({ settable }) => settable));
}

function lookAgain({ utterance, words, catalogue }: Hearing): Declined {
  const shortlist = shortlistFor(words, [], catalogue).map(({ device }) => device.name);
  return { kind: "declined", text: wordingFor(utterance).unclear, shortlist };
}

/** The model saw no request, but "deal with it" was said of something on the site. */
export function reconsiderPlea(hearing: Hearing): Declined | undefined {
  return mentions(hearing.words, "plea") && namedInPart(hearing).length > 0 ? lookAgain(hearing) : undefined;
}

/** The model guessed at a topic that nothing hints at, while the words point to another device. */
export function reconsiderWish(
  { actions, devices }: Pick<Calls, "actions" | "devices">,
  hearing: Hearing,
): Declined | undefined {
  const [action, second] = actions;
  if (!action?.topic || second || !["water", "air", "heat", "cool", "shade"].includes(action.topic))
    return undefined;
  if (topicsCued(hearing.words).includes(action.topic)) return undefined;
  const named = namedInPart(hearing);
  return named.length > 0 && !named.some(({ device }) => devices.includes(device.id))
    ? lookAgain(hearing)
    : undefined;
}

export function checkSecondPass(understanding: Calls, shortlist: string[], hearing: Hearing): Understanding {
  const { utterance, words, catalogue } = hearing;
  const wording = wordingFor(utterance);
  const [chosen, second] = understanding.devices.flatMap((id) => catalogue.entries.get(id) ?? []);
  if (!chosen || second || !shortlist.includes(chosen.device.name)) {
    return { kind: "mismatch", problem: "choose one of the devices listed, or none", text: wording.unclear };
  }
  const terms = catalogue.termsOf(words).filter((term) => isContent(term) && term.role !== "weak");
  const topics = topicsCued(words).map(topicHandle);
  const footing = (entry: Entry) =>
    terms.filter((term) => fitOf(entry, term) > 0).length +
    Number(topics.some((topic) => entry.is.has(topic)));
  const rivals = shortlistFor(words, [], catalogue).filter((entry) => entry !== chosen);
  const isNamedInPart = terms.some((term) => fitOf(chosen, term) > 0 && topicsCued(term.words).length === 0);
  const namesOther = terms.some((term) => (isNoun(term) || isPlace(term)) && fitOf(chosen, term) === 0);
  const isBest = rivals.every((entry) => footing(entry) < footing(chosen));
  const { actions } = understanding;
  const isBacked =
    footing(chosen) > 1 || mentions(words, "plea") || actions.every(({ verb }) => isVerbSaid(verb, hearing));
  if (isBest && isNamedInPart && isBacked && !namesOther) return understanding;
  const text = wording.which([chosen.device.name]);
  return { kind: "question", question: { text, utterance, actions, candidates: [chosen.device.id] } };
}
