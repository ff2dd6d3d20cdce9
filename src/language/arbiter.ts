/** Decides, for every source of readings, whether to act, to get a second opinion or to ask. */
import { onlyAsks } from "./en/forms.js";
import { mentions, phraseAt, spansOf } from "./lexicon.js";
import { durationAt } from "./read/durations.js";
import { formatRequest, parseLine } from "./read/line.js";
import {
  has,
  isCommand,
  isIdle,
  isOneOf,
  isQuestion,
  type Kind,
  type Reading,
  type Request,
  said,
  subjectRoles,
  timeRoles,
} from "./request.js";
import type { SentenceContext } from "./resolve/context.js";
import { type Look, lookAgain, settleAlone, weighChoice, wordsOutside } from "./resolve/guess.js";
import { offered, resolve } from "./resolve/resolve.js";
import type { Understanding } from "./understanding.js";

/** A reading is doubted if another that would do something else has these odds against it. */
const rivalOddsMin = 0.2;
/** With no second opinion to be had, it is still acted on below these. */
const aloneOddsMax = 0.45;
/** The model's own confidence, when it has the only opinion. */
const modelConfidenceMin = 0.3;
const readingTools = ["read", "history", "report", "explain", "recall"];
const sides: Kind[][] = [["off", "stop", "close"]];
const opposites: Kind[][] = [
  ["on", "off"],
  ["open", "close"],
  ["lock", "unlock"],
  ["up", "down"],
  ["mute", "unmute"],
];

interface Resolved extends Reading {
  understanding: Understanding;
}

/** What the reader makes of an utterance. Unless it `isSure`, `understanding` is what to do if no model can help. */
export interface Verdict {
  understanding: Understanding;
  isSure: boolean;
  /** The reader took it for a question, which a tool's own `match` may know better. */
  isOnlyAsking?: boolean;
  /** A question that names nothing, and may be about no device at all. */
  isVague?: boolean;
  /** The likeliest reading as a line, for the log. */
  line: string;
  readings: Resolved[];
  look?: Look;
}

/** One pass of the llama.cpp model. */
export type Propose = (terms: {
  shortlist?: string[];
  draft?: string;
  rejected?: { line: string; problem: string };
}) => Promise<{ line: string; confidence?: number }>;

/** Equal for understandings that change the same things. Empty for one that changes nothing. */
export function effectOf(understanding: Understanding): string {
  const calls =
    understanding.kind === "calls"
      ? understanding.calls.filter(({ tool }) => !readingTools.includes(tool))
      : [];
  // The speaker's own words are kept with what they set up, and no two readers cut them alike.
  return calls.length > 0
    ? JSON.stringify(calls, (name, value) =>
        ["said", "notify", "name", "means"].includes(name) ? undefined : value,
      )
    : "";
}

const limitsIn = (request: Request) =>
  request.filter((clause) => has(clause, ...timeRoles, ...subjectRoles, "not", "odd")).length;
const kindsOf = (request: Request) =>
  request.map(({ kind, manner }) => `${kind} ${manner === "hint"}`).join();

/** Why a reading that would act cannot be trusted, whatever its reader's confidence. */
function flawIn(request: Request, context: SentenceContext): string | undefined {
  const commands = request.filter(isCommand);
  if (commands.length === 0) return undefined;
  const rest = wordsOutside(
    request.flatMap(({ spans }) => spans.map(({ text }) => text)),
    context,
  );
  const verbs = spansOf(rest, "verb").map(({ meaning }) => meaning);
  const opposed = commands.find(({ kind, manner }) => {
    const side = sides.find((each) => each.includes(kind)) ?? [];
    const against = opposites.flatMap((pair) => (pair.includes(kind) ? pair : []));
    return (
      manner !== "hint" &&
      verbs.some((verb) => isOneOf(against, verb)) &&
      !verbs.some((verb) => verb === kind || isOneOf(side, verb))
    );
  });
  if (opposed) return `"${opposed.kind}" is the opposite of what was said`;
  if (onlyAsks.test(context.utterance) && commands.length === request.length)
    return "a question was taken for a command";
  const isCutShort = commands.some((clause) =>
    mentions(context.catalogue.wordsOf(said(clause, "target")).slice(1).slice(-1), "and", "preposition"),
  );
  if (isCutShort) return "the end of a name was left out";
  const isForbidden = spansOf(rest, "forbid").some(
    ({ end }) => phraseAt(rest, end, "verb", "turn") || mentions(rest.slice(end), "them", "pronoun"),
  );
  if (isForbidden && !request.some((clause) => isIdle(clause) || has(clause, "not")))
    return "a negation was left out";
  if (mentions(rest, "proviso") && limitsIn(request) === 0) return "a condition or an exception was left out";
  const isOrdered = request.some((clause) => clause.link === "then" || has(clause, ...subjectRoles, "at"));
  if (commands.length > 1 && mentions(rest, "sequel") && !isOrdered)
    return "the order of the steps was left out";
  const hasTime = rest.some(({ key, number }, at) => {
    const isClock = /^[ap]m$|^\d+:\d\d$/.test(key) && rest[at - 1]?.number !== undefined;
    return isClock || (number !== undefined && durationAt(rest, at));
  });
  return hasTime && !request.some((clause) => has(clause, ...timeRoles)) ? "a time was left out" : undefined;
}

/** Whether the second reading leaves out a word of the first's targets that might have been part of a name. */
function losesName(first: Request, second: Request, { catalogue }: SentenceContext): boolean {
  const wordsIn = (request: Request) =>
    catalogue.wordsOf(request.map((clause) => said(clause, "target")).join(", "));
  const kept = wordsIn(second).map(({ key }) => key);
  return wordsIn(first).some(
    (word) => !kept.includes(word.key) && !mentions([word], "verb", "turn", "to", "determiner", "filler"),
  );
}

export function weighReadings(readings: Reading[], context: SentenceContext): Verdict | undefined {
  const resolved = readings.map((reading) => ({
    ...reading,
    understanding: resolve(reading.request, context),
  }));
  const [likeliest, ...others] = resolved;
  if (!likeliest) return undefined;
  // Where the likeliest reading names nothing, one that cuts the same words another way may.
  const isMend = ({ request, understanding }: Resolved) =>
    understanding.kind === "calls" &&
    limitsIn(request) >= limitsIn(likeliest.request) &&
    (effectOf(understanding) === "" || kindsOf(request) === kindsOf(likeliest.request));
  const isQuestionToo = (other: Resolved) => other.odds >= rivalOddsMin && isMend(other);
  const isUnflawed = (other: Resolved) =>
    effectOf(other.understanding) !== "" && !flawIn(other.request, context);
  // A change that cannot be made is not to be replaced by another change.
  const isUnresolved =
    (likeliest.understanding.kind === "declined" &&
      likeliest.understanding.text !== context.say("whatToChange")) ||
    (likeliest.understanding.kind === "offer" && !likeliest.request.some(({ manner }) => manner === "hint"));
  const isNothing = likeliest.request.every(({ kind }) => kind === "none");
  const test = isUnresolved
    ? isMend
    : isNothing
      ? isQuestionToo
      : flawIn(likeliest.request, context) && isUnflawed;
  const mended = test ? others.find(test) : undefined;
  const { request, understanding: first } = mended ?? likeliest;
  const verdict = { line: formatRequest(request), readings: resolved, isOnlyAsking: effectOf(first) === "" };
  const look = lookAgain(request, first, context);
  const understanding = (look && settleAlone(look, context)) ?? first;
  if (look && understanding === first)
    return { ...verdict, look, isSure: false, understanding: weighChoice(look, [], 0, context) };

  const effect = effectOf(understanding);
  const isRival = (other: Resolved) => {
    if (effectOf(other.understanding) === effectOf(first)) return false;
    const isVoid = other.understanding.kind === "declined" || other.understanding.kind === "question";
    return !effect || !isVoid || limitsIn(other.request) > limitsIn(request);
  };
  const odds = Math.max(
    0,
    ...others.filter((other) => other !== mended && isRival(other)).map((other) => other.odds),
  );
  const isShortened = mended && losesName(likeliest.request, mended.request, context);
  const isFlawed = effect !== "" && (isShortened || flawIn(request, context) !== undefined);
  const isActed = understanding.kind !== "calls" || !effect || (!isFlawed && odds < aloneOddsMax);
  return {
    ...verdict,
    isVague:
      request.every((clause) => isQuestion(clause) && clause.spans.length === 0) &&
      others.some((other) => other.odds >= aloneOddsMax && other.request.every(isIdle)),
    isSure: !isFlawed && odds < rivalOddsMin,
    understanding: isActed ? understanding : offered(understanding, context),
  };
}

/** Gets the model's opinion. Where it and the reader disagree on what should move, Bridle asks. */
export async function consult(
  verdict: Verdict | undefined,
  propose: Propose,
  context: SentenceContext,
): Promise<Understanding> {
  const choose = async (look: Look) => {
    const { line, confidence = 0 } = await propose({ shortlist: look.candidates.map(({ label }) => label) });
    const parsed = parseLine(line);
    return weighChoice(look, parsed.ok ? parsed.request : [], confidence, context);
  };
  if (verdict?.look) return choose(verdict.look);
  const proposal = await checkedProposal(propose, verdict !== undefined, context);
  if (!proposal) return verdict?.understanding ?? { kind: "declined", text: context.say("unclear") };
  const { request, confidence = 1 } = proposal;
  const understanding = resolve(request, context);
  const effect = effectOf(understanding);
  if (verdict) {
    const agreed = verdict.readings.find((reading) => effectOf(reading.understanding) === effect);
    const own = verdict.understanding;
    if (effect && agreed) return agreed.understanding;
    return own.kind === "calls" &&
      effectOf(own) &&
      (effect || request.every(isIdle) || "calls" in understanding)
      ? offered(own, context)
      : own;
  }
  const look = lookAgain(request, understanding, context);
  if (look) return settleAlone(look, context) ?? choose(look);
  return understanding.kind === "calls" && effect && confidence < modelConfidenceMin
    ? offered(understanding, context)
    : understanding;
}

/** A model that has the only opinion gets one more try after a line that cannot stand. */
async function checkedProposal(propose: Propose, isSecond: boolean, context: SentenceContext) {
  let rejected: { line: string; problem: string } | undefined;
  for (let tries = isSecond ? 1 : 2; tries > 0; tries--) {
    const { line, confidence } = await propose({ rejected });
    const parsed = parseLine(line);
    const problem = parsed.ok
      ? (inventedIn(parsed.request, context) ?? (isSecond ? undefined : flawIn(parsed.request, context)))
      : parsed.problem;
    if (parsed.ok && !problem) return { request: parsed.request, confidence };
    rejected = { line, problem: problem ?? "" };
  }
  return undefined;
}

/** Bridle's own grammar cannot write a word that was not said, but a model that is handed in can. */
function inventedIn(request: Request, { utterance, catalogue }: SentenceContext): string | undefined {
  const heard = new Set(
    catalogue
      .termsOf(catalogue.wordsOf(utterance))
      .flatMap(({ words }) => words.flatMap(({ key, text }) => [key, ...text.split(" ")])),
  );
  const written = request.flatMap(({ spans }) => spans.flatMap(({ text }) => catalogue.wordsOf(text)));
  const invented = written.find(({ key, text }) => !heard.has(key) && !heard.has(text));
  return invented && `"${invented.text}" was not said`;
}
