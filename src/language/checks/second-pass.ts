/**
 * A wish that does not name its device gets a second look. Code ranks the site's devices by meaning, and unless one
 * stands far out the model chooses among the best. A guess with less behind it than that is read back.
 */
import { type Action, isCommandVerb } from "../action.js";
import { mentions, skip } from "../lexicon/lexicon.js";
import { wordingFor } from "../replies/wording.js";
import { couldServe } from "../resolver/entry.js";
import type { Hearing } from "../resolver/hearing.js";
import { type Candidate, rankDevices } from "../resolver/shortlist.js";
import { parseTarget } from "../resolver/target.js";
import { isPlace } from "../resolver/terms.js";
import type { Choice, Understanding } from "../understanding.js";
import { keyOf, toWords, type Word } from "../words.js";
import { agree, askFirst, isBareRemark, isFounded, resolveFor } from "./guess.js";
import { holds, marked, orders, positionsOf, type Range } from "./reading.js";
import { negatedNames, negatedOrders } from "./stance.js";
import { isVerbSaid } from "./verbs.js";

const shortlistMax = 4;
/** Scores of the ranking. */
const scoreMin = { listed: 2, acting: 3, alone: 4 };
const leadMin = { listed: -3, withModel: 0.5, asked: -0.5, alone: 2 };
const confidenceMin = 0.5;

export interface Look {
  /** The first pass's action. There is none if the model saw no request in a plea such as "deal with it". */
  action?: Action;
  /** What the resolver made of it. */
  first: Understanding;
  /** Nothing but an unsure model says that the speaker wants this verb. */
  isDoubted: boolean;
  /** Every device, best first. */
  ranked: Candidate[];
  /** Those that the model is shown. */
  candidates: Candidate[];
}

/** Undefined if the first understanding stands. */
export function lookAgain(
  actions: Action[],
  first: Understanding,
  isDoubted: boolean,
  hearing: Hearing,
): Look | undefined {
  const [action, second] = actions;
  if (second || (action ? !isWish(action, first, hearing) : !mentions(hearing.words, "plea")))
    return undefined;
  const ranked = rankDevices(action, meantWords(action, hearing), hearing);
  const found = ranked.filter(
    ({ entry }) => first.kind === "calls" && first.devices.includes(entry.device.id),
  );
  const [best] = ranked;
  if (!best || best.score < scoreMin.listed || (!action && !best.isNamed && !best.serves)) return undefined;
  const [own] = found;
  const isOneOfMany = best.isNamed && found.length > 1 && found.slice(1).every(({ isNamed }) => !isNamed);
  const isFoundBest = own !== undefined && own.score > best.score - leadMin.withModel;
  if (
    action?.topic &&
    isFoundBest &&
    !isOneOfMany &&
    (couldServe(own.entry, action.topic) || isFounded(action, own, hearing))
  )
    return undefined;
  const listed = ranked.filter(
    ({ score }) => score >= Math.max(scoreMin.listed, best.score + leadMin.listed),
  );
  const candidates = [...new Set([...listed.slice(0, shortlistMax), ...found.slice(0, 1)])];
  const isRemark = action !== undefined && isBareRemark(action, hearing);
  const look = { action, first, isDoubted: isDoubted || isRemark, ranked, candidates };
  return hasEqual(best, look) ? undefined : look;
}

/** Without what was negated or put right afterwards, and without a device that a condition only watches. */
function meantWords(action: Action | undefined, hearing: Hearing): Word[] {
  const { words, catalogue } = hearing;
  const corrected = marked(hearing, "correction")
    .filter(
      ({ start, end }) =>
        words[start]?.pause && catalogue.vocabulary.has(words[skip(words, end, "determiner")]?.key ?? ""),
    )
    .map(({ start }) => ({ start: 0, end: start }));
  const watched = (action?.when ?? [])
    .flatMap((phrase) => positionsOf(toWords(phrase), words) ?? [])
    .flatMap((start) => catalogue.labels.at(words, start).map(({ end }) => ({ start, end })));
  const ruledOut = [...watched, ...negatedOrders(hearing), ...negatedNames(hearing), ...corrected];
  return words.filter((_, at) => !ruledOut.some((range) => holds(range, at)));
}

/** A device that was asked for by name must not become another, and a choice between namesakes is the speaker's. */
function isWish(action: Action, first: Understanding, hearing: Hearing): boolean {
  const { words, catalogue, scene } = hearing;
  const target = parseTarget(action.target, catalogue);
  const [mention, second] = target.mentions;
  if (!isCommandVerb(action.verb) || !mention || second || target.exceptions.length > 0 || mention.all)
    return false;
  if (first.kind === "calls") {
    const isUnnamed = mention.terms.every(
      (term) => isPlace(term) || term.role === "property" || term.role === "weak",
    );
    const isHousehold = action.topic
      ? ["light", "volume", "temperature", "clean", "speed"].includes(action.topic)
      : action.value !== undefined || isVerbSaid(action.verb, hearing);
    // The name may be a sensor's, which another device only mentions.
    const isNamedWhole =
      mention.literal &&
      catalogue.labels
        .at(toWords(action.target), 0)[0]
        ?.values.some(({ device }) => first.devices.includes(device.id)) !== false;
    const followsUp = scene.focus !== undefined && mention.terms.length === 0;
    const isOneOfMany = action.topic !== undefined && mention.terms.length === 0 && first.devices.length > 1;
    if (
      mention.head ||
      isNamedWhole ||
      mention.elliptic ||
      followsUp ||
      (isUnnamed && isHousehold && !isOneOfMany)
    )
      return false;
  }
  if (mention.head?.role === "sort" && first.kind === "question" && words.length <= 6) return false;
  if (action.topic) return true;
  const said = catalogue.speller.respell(toWords(action.target));
  const [start = -1] = positionsOf(said, words) ?? [];
  const ordered = orders(hearing).filter(
    (order) => order.start < start || order.start >= start + said.length,
  );
  const isObjectOf = ({ end }: Range) => end <= start && skip(words, end, "particle", "determiner") >= start;
  const isOrdered = ordered.some((order) => order.role !== "urge" && isObjectOf(order));
  if (isOrdered) return first.kind !== "calls" && (ordered.length > 1 || words.some(({ pause }) => pause));
  return mentions(words, "need") || words.length > said.length + 2;
}

/** The calls for a device that stands so far out that the model need not be asked. */
export function settleAlone(look: Look, hearing: Hearing): Understanding | undefined {
  const { action, candidates } = look;
  const [best] = candidates;
  if (!action || look.isDoubted || !best || best.score < scoreMin.alone || leadOf(best, look) < leadMin.alone)
    return undefined;
  return isFounded(action, best, hearing) && !hasEqual(best, look)
    ? resolveFor(action, best, hearing)
    : undefined;
}

/** What comes of the model's choice. It has passed the checks if the look has no action of its own. */
export function weighChoice(
  look: Look,
  { actions, confidence = 0 }: Choice,
  hearing: Hearing,
): Understanding {
  const { first, candidates } = look;
  const fallback = fallbackFor(look, hearing);
  const [chosen, second] = actions;
  const named = keyOf(toWords(chosen?.target ?? ""));
  const candidate = candidates.find(({ label }) => keyOf(toWords(label)) === named);
  if (!chosen || second || !candidate || !isCommandVerb(chosen.verb)) return fallback;
  const wish = look.action ?? chosen;
  const action = {
    verb: wish.value === undefined ? chosen.verb : wish.verb,
    target: candidate.label,
    value: wish.value,
    when: wish.when,
  };
  const understanding = resolveFor(action, candidate, hearing);
  if (!understanding) return fallback;

  const choices = first.kind === "question" ? first.question.candidates : [];
  const lead = leadOf(candidate, look);
  const isLeading = lead >= leadMin.withModel && !hasEqual(candidate, look);
  const isSure =
    isLeading && !look.isDoubted && candidate.score >= scoreMin.acting && confidence >= confidenceMin;
  if (isSure && agree(wish, chosen) && isFounded(wish, candidate, hearing)) return understanding;
  const isFirstToo = first.kind === "calls" && first.devices.join() === candidate.entry.device.id;
  if (isFirstToo && !look.isDoubted && agree(wish, chosen) && isFounded(wish, candidate, hearing))
    return first;
  if (choices.length > 1 && choices.includes(candidate.entry.device.id)) return first;
  const isLikely = lead > leadMin.asked && (candidate.isNamed || candidate.serves || lead > 0);
  return isLikely ? askFirst(action, candidate.entry, hearing) : fallback;
}

/** Without the model's help: the best device is put to the speaker if their words point to it. */
function fallbackFor(look: Look, hearing: Hearing): Understanding {
  const {
    action,
    first,
    candidates: [best],
  } = look;
  if (
    action &&
    best &&
    leadOf(best, look) >= leadMin.withModel &&
    isFounded(action, best, hearing) &&
    resolveFor(action, best, hearing)
  ) {
    return askFirst({ ...action, target: best.label }, best.entry, hearing);
  }
  return first.kind === "calls" ? { kind: "declined", text: wordingFor(hearing.utterance).unclear } : first;
}

/** Where the resolver would ask "which one?", a closer meaning alone is no answer. */
function hasEqual(candidate: Candidate, { first, ranked }: Look): boolean {
  const choices = first.kind === "question" ? first.question.candidates : [];
  return ranked.some(
    (other) =>
      other !== candidate && other.signs >= candidate.signs && choices.includes(other.entry.device.id),
  );
}

function leadOf(candidate: Candidate, { ranked }: Look): number {
  return candidate.score - Math.max(0, ranked.find((other) => other !== candidate)?.score ?? 0);
}
