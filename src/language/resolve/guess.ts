/**
 * A wish that does not name its device gets a second look. Code ranks the site's devices by meaning, and unless one
 * stands far out the llama.cpp model chooses among the best. A guess with less behind it than that is offered.
 */
import { mentions } from "../lexicon.js";
import {
  type Clause,
  isCommand,
  type Kind,
  type Request,
  said,
  spansIn,
  subjectRoles,
  withSpans,
} from "../request.js";
import type { Understanding } from "../understanding.js";
import { keyOf, toWords, type Word } from "../words.js";
import { targetOf } from "./commands.js";
import type { SentenceContext } from "./context.js";
import { couldServe, type Entry, fitOf, plays } from "./entry.js";
import { offered, resolve } from "./resolve.js";
import { type Candidate, rankDevices } from "./shortlist.js";
import { parseTarget } from "./target.js";
import { isPlace, type Term } from "./terms.js";

const shortlistMax = 4;
/** Scores of the ranking. */
const scoreMin = { listed: 2, acting: 3, alone: 4 };
const leadMin = { listed: -3, withModel: 0.5, offered: -0.5, alone: 2 };
const confidenceMin = 0.5;
const starting: Kind[] = ["on", "open", "up", "unlock", "play", "unmute", "press"];
const stopping: Kind[] = ["off", "stop", "close", "down", "lock", "pause", "mute"];

export interface Look {
  wish: Clause;
  /** What the resolver made of it. */
  first: Understanding;
  /** Every device, best first. */
  ranked: Candidate[];
  /** Those that the model is shown. */
  candidates: Candidate[];
}

/** The words of the utterance that are in none of these spans. */
export function wordsOutside(texts: string[], { utterance, catalogue }: SentenceContext): Word[] {
  const words = catalogue.wordsOf(utterance);
  for (const own of texts.map((text) => catalogue.wordsOf(text))) {
    const start = words.findIndex((_, at) => keyOf(words.slice(at, at + own.length)) === keyOf(own));
    if (start >= 0) words.splice(start, own.length);
    else for (const { key } of own) words.splice(words.findIndex((word) => word.key === key) >>> 0, 1);
  }
  return words;
}

/** Undefined if the first understanding stands. */
export function lookAgain(
  [wish, second]: Request,
  first: Understanding,
  context: SentenceContext,
): Look | undefined {
  if (!wish || second || !isWish(wish, first, context)) return undefined;
  const ruledOut = spansIn(wish, "not", "old", ...subjectRoles).map(({ text }) => text);
  const ranked = rankDevices(wish, wordsOutside(ruledOut, context), context);
  const found = ranked.filter(({ entry }) => "devices" in first && first.devices.includes(entry.device.id));
  const [[best], [own]] = [ranked, found];
  if (!best || best.score < scoreMin.listed) return undefined;
  const isOneOfMany = best.isNamed && found.length > 1 && found.slice(1).every(({ isNamed }) => !isNamed);
  const isFoundBest = own !== undefined && own.score > best.score - leadMin.withModel && !isOneOfMany;
  if (isFoundBest && ((wish.topic && couldServe(own.entry, wish.topic)) || isFounded(wish, own, context)))
    return undefined;
  const listed = ranked.filter(
    ({ score }) => score >= Math.max(scoreMin.listed, best.score + leadMin.listed),
  );
  const look = {
    wish,
    first,
    ranked,
    candidates: [...new Set([...listed.slice(0, shortlistMax), ...found.slice(0, 1)])],
  };
  return hasEqual(best, look) ? undefined : look;
}

/** A device that was asked for by name must not become another, and a choice between namesakes is the speaker's. */
function isWish(clause: Clause, first: Understanding, context: SentenceContext): boolean {
  const {
    mentions: [mention, second],
    exceptions,
  } = targetOf(clause, context);
  if (!isCommand(clause) || !mention || second || exceptions.length > 0 || mention.all) return false;
  if (first.kind === "question" && first.question.wants) return false;
  const rest = wordsOutside(
    clause.spans.map(({ text }) => text),
    context,
  );
  if ("calls" in first) {
    const isUnnamed = mention.terms.every(
      (term) => isPlace(term) || term.role === "property" || term.role === "weak",
    );
    const isHousehold = clause.topic
      ? ["light", "volume", "temperature", "clean", "speed"].includes(clause.topic)
      : !mentions(rest, "need", "cue");
    const followsUp = context.scene.focus !== undefined && mention.terms.length === 0;
    const isOneOfMany = clause.topic !== undefined && mention.terms.length === 0 && first.devices.length > 1;
    const isManaging = first.calls.some(({ input }) => input.op && input.op !== "create");
    const isNamed = context.catalogue
      .entriesOf(first.devices)
      .some((entry) => !clause.topic && mention.terms.some((term) => isOwnNoun(entry, term)));
    if (
      isNamed ||
      mention.head ||
      mention.literal ||
      mention.elliptic ||
      followsUp ||
      isManaging ||
      ((isUnnamed || clause.topic) && isHousehold && !isOneOfMany)
    )
      return false;
  }
  if (mention.head?.role === "sort" && first.kind === "question" && rest.length <= 4) return false;
  return clause.topic !== undefined || mentions(rest, "need") || rest.length > 3 || !mention.head;
}

/** What can be done without the model: a device that stands so far out that it need not be asked. */
export function settleAlone(look: Look, context: SentenceContext): Understanding | undefined {
  const {
    wish,
    candidates: [best],
  } = look;
  if (!best || best.score < scoreMin.alone || leadOf(best, look) < leadMin.alone) return undefined;
  return isFounded(wish, best, context) ? resolveFor(wish, best, context) : undefined;
}

/** What comes of the model's choice from the shortlist, or of there being none. */
export function weighChoice(
  look: Look,
  [chosen, second]: Request,
  confidence: number,
  context: SentenceContext,
): Understanding {
  const { wish, first, candidates } = look;
  const named = keyOf(toWords(chosen ? said(chosen, "target") : ""));
  const candidate = candidates.find(({ label }) => keyOf(toWords(label)) === named);
  const kind = chosen && isCommand(chosen) && !said(wish, "value") ? chosen.kind : wish.kind;
  const understanding =
    chosen && !second && candidate && resolveFor({ ...wish, kind, topic: undefined }, candidate, context);
  if (!understanding) return fallbackFor(look, context);
  const lead = leadOf(candidate, look);
  const isSure =
    lead >= leadMin.withModel &&
    !hasEqual(candidate, look) &&
    candidate.score >= scoreMin.acting &&
    confidence >= confidenceMin;
  const isFirstToo = "devices" in first && first.devices.join() === candidate.entry.device.id;
  if ((isSure || isFirstToo) && agree(wish, kind) && isFounded(wish, candidate, context))
    return isFirstToo ? first : understanding;
  const choices = first.kind === "question" ? first.question.candidates : [];
  if (choices.length > 1 && choices.includes(candidate.entry.device.id)) return first;
  const isLikely = lead > leadMin.offered && (candidate.isNamed || candidate.serves || lead > 0);
  return isLikely ? asOffer(understanding, context) : fallbackFor(look, context);
}

const asOffer = (understanding: Understanding, context: SentenceContext) =>
  understanding.kind === "calls" ? offered(understanding, context) : understanding;

/** The best device is put to the speaker if their words point to it. */
function fallbackFor(look: Look, context: SentenceContext): Understanding {
  const {
    wish,
    first,
    candidates: [best],
  } = look;
  const isPointedAt = best && leadOf(best, look) >= leadMin.withModel && isFounded(wish, best, context);
  return asOffer((isPointedAt && resolveFor(wish, best, context)) || first, context);
}

/** Both want more, or both less. More shade is a blind closed, and less heat a cooler started. */
function agree({ kind, topic }: Clause, chosen: Kind): boolean {
  if (kind === chosen || topic === "shade" || (topic === "temperature" && kind === "down")) return true;
  return [starting, stopping].some((side) => side.includes(kind) && side.includes(chosen));
}

/** Whether the speaker's own words point to the device, and none points away. */
function isFounded(wish: Clause, { entry, isNamed, serves }: Candidate, context: SentenceContext): boolean {
  // A low pH is not brought up by the pH Down Pump.
  const spoken = [wish.kind, ...context.catalogue.wordsOf(context.utterance).map(({ key }) => key)];
  const own = entry.labels.flatMap(({ words }) => words.map(({ key }) => key));
  const isContrary = [
    ["up", "down"],
    ["down", "up"],
  ].some(([way = "", other = ""]) => spoken.includes(way) && !spoken.includes(other) && own.includes(other));
  return (serves || isNamed) && !isContrary && !namesAnother(wish, entry, context);
}

/** Whether the target has a word that does not fit this device, and so means some other one. */
function namesAnother(wish: Clause, entry: Entry, { catalogue }: SentenceContext): boolean {
  const { head: known, terms = [] } = parseTarget(said(wish, "target"), catalogue).mentions[0] ?? {};
  const head = known ?? terms.findLast((term) => isOwnNoun(entry, term));
  const isUnmatched = (term: Term) => term.role !== "weak" && fitOf(entry, term) === 0;
  if (!head)
    return (
      !wish.topic &&
      terms.some((term) => isUnmatched(term) && (isPlace(term) || term.words[0]?.number !== undefined))
    );
  const isJob = head === known && (plays(head, "cue") || plays(head, "need"));
  if (isJob || (wish.topic && head.role !== "sort")) return false;
  return (
    terms.slice(0, terms.indexOf(head) + 1).some(isUnmatched) ||
    terms.some((term) => isPlace(term) && isUnmatched(term))
  );
}

/** A noun that the lexicon lacks is known by being what the device is. */
function isOwnNoun({ is }: Entry, term: Term): boolean {
  return !isPlace(term) && term.handles.some((handle) => is.has(handle));
}

/** The calls for that wish on that device, if it can do it. */
function resolveFor(
  wish: Clause,
  { entry, label }: Candidate,
  context: SentenceContext,
): Understanding | undefined {
  const about = parseTarget(label, context.catalogue).mentions[0]?.said ?? label;
  const named = withSpans(wish, [{ role: "target", text: label }]);
  const understanding = resolve([named], { ...context, chosen: { [about]: [entry.device.id] } });
  return "calls" in understanding || understanding.kind === "question" ? understanding : undefined;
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
