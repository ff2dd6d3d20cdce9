/** Questions about the present and the past, as typed calls. */

import type { Expression } from "../../devices/condition.js";
import { mentions } from "../lexicon.js";
import { readPeriod } from "../read/period.js";
import { symbolsOf } from "../read/symbols.js";
import { type Clause, has, isOneOf, type Role, type Span, said, spansIn, testRoles } from "../request.js";
import type { Enquiry, PlannedCall } from "../understanding.js";
import { toWords } from "../words.js";
import { targetOf } from "./commands.js";
import { joined } from "./conditions.js";
import { askFor, attempt, type SentenceContext } from "./context.js";
import { type Entry, Fit, isMovable, isNamedBy } from "./entry.js";
import { figureField, findSubjects, isAbout, isOwnTest, measures, narrowed, testFor } from "./subjects.js";
import type { Target } from "./target.js";

export interface Outcome {
  calls: PlannedCall[];
  devices: string[];
  rules?: string[];
}

export function oneCall(tool: string, input: PlannedCall["input"], devices: string[] = []): Outcome {
  return { calls: [{ tool, input }], devices };
}

const idsOf = (entries: Entry[]) => entries.map(({ device }) => device.id);
const testsIn = (clause: Clause) => spansIn(clause, ...testRoles);
const isFigure = ({ role }: Span) => ["above", "below", "equal"].includes(role);

/** A question may name its subject as a condition does: "tell me if the gate is open". */
function subjectTarget(clause: Clause, context: SentenceContext): Target {
  const spans = clause.spans.map((span) =>
    span.role === "if" && !has(clause, "target") ? { ...span, role: "target" as const } : span,
  );
  const target = targetOf({ ...clause, spans }, context);
  // A number before a plural is a count, and no part of a name.
  for (const mention of target.mentions) {
    const isCounted =
      mention.terms.at(-1)?.words.at(-1)?.plural &&
      !mention.literal &&
      mention.terms[0]?.words[0]?.number !== undefined;
    if (isCounted) Object.assign(mention, { terms: mention.terms.slice(1), all: true, plural: true });
  }
  return target;
}

/** A thermostat's temperature is read whole, so that the answer holds both what it is and what it should be. */
function fieldAsked({ property }: Target, entries: Entry[]): { field?: string } {
  const field = property === "target" ? "target_temperature" : property;
  return field && entries.every(({ device }) => Object.hasOwn(device.fields, field)) ? { field } : {};
}

export function resolveRead(clause: Clause, context: SentenceContext): Outcome {
  const target = subjectTarget(clause, context);
  const suits = (entry: Entry) => (!clause.topic || measures(entry) ? Fit.strict : Fit.loose);
  const entries = findSubjects(target, clause, context, { suits });
  const devices = idsOf(entries);
  return { calls: [{ tool: "read", input: { devices, ...fieldAsked(target, entries) } }], devices };
}

/** A yes or no comes only from a typed test on the very thing that was asked about. */
export function resolveCheck(clause: Clause, context: SentenceContext): Outcome {
  const target = subjectTarget(clause, context);
  const spans = testsIn(clause);
  const asked = isOneOf(["any", "all", "which", "many"] as const, clause.figure) ? clause.figure : "is";
  const words = context.catalogue.wordsOf(said(clause, "target"));
  const form = asked === "any" && mentions(words, "all") && !mentions(words, "either") ? "all" : asked;
  // A question with no test asks whether its subject is on.
  const tests: Span[] = spans.length > 0 ? spans : [{ role: "on", text: "" }];
  const testOf = ({ device }: Entry): Expression | undefined => {
    const each = tests.map((span) => testFor(device, span, context, { property: target.property }));
    const isAsked = spans.length > 0 || (device.kind === "binary_sensor" && form !== "is");
    return isAsked && each.every((test) => test !== undefined) ? joined("and", each) : undefined;
  };
  const isUnnamed = target.mentions.every(({ terms }) => terms.length === 0);
  const suits = (entry: Entry) => {
    if (testOf(entry) && tests.every((span) => isOwnTest(entry, span))) return Fit.strict;
    return isUnnamed && form !== "is" ? Fit.none : Fit.loose;
  };
  if (tests.some(({ role }) => role.endsWith("locked")))
    for (const mention of target.mentions) mention.all ||= mention.plural;
  const found = findSubjects(target, clause, context, { suits, isSurvey: form !== "is" });
  const entries = tests.some(isFigure) && form === "is" ? narrowed(found, target) : found;
  const asks: Enquiry = {
    form: form === "is" && target.mentions.length > 1 ? "all" : form,
    tests: Object.fromEntries(
      entries.flatMap((entry) => [testOf(entry) ?? []].flat().map((test) => [entry.device.id, test])),
    ),
  };
  const devices = idsOf(entries);
  const isAskable = !has(clause, "odd", "at");
  return { calls: [{ tool: "read", input: { devices }, ...(isAskable && { asks }) }], devices };
}

function subjectsOf(entries: Entry[], { property }: Target) {
  return entries.map(({ device }) => ({ device: device.id, field: figureField(device, property) }));
}

export function resolveCompare(given: Clause, context: SentenceContext): Outcome {
  // A comparison that names nothing is among the last turn's devices, if the topic is the same.
  const [last] = context.scene.focus?.request ?? [];
  const isUnnamed = subjectTarget(given, context).mentions.every(({ terms }) => terms.length === 0);
  const isAlike =
    [last?.topic, given.topic].every((topic) => topic === "moisture" || topic === "humidity") ||
    (given.topic ?? last?.topic) === last?.topic;
  const clause = last?.kind === "compare" && isUnnamed && isAlike ? { ...last, figure: given.figure } : given;
  const target = subjectTarget(clause, context);
  const suits = (entry: Entry) =>
    measures(entry) ? Fit.strict : clause.topic || !target.property ? Fit.none : Fit.loose;
  const look = (each: Target) => {
    const found = findSubjects(each, clause, context, { suits, isSurvey: true });
    // The vats are not all that stands in the Vat Room.
    const called = found.filter((entry) =>
      each.mentions.some(({ plural, terms }) => plural && terms.every((term) => isNamedBy(entry, term))),
    );
    return called.length > 1 ? called : found;
  };
  const each = [
    ...new Set(
      target.mentions.flatMap((mention) => attempt(() => look({ ...target, mentions: [mention] })) ?? []),
    ),
  ];
  const named = each.length >= Math.max(2, target.mentions.length) ? each : undefined;
  // With a topic and a target that names no device, everything that measures the topic is compared.
  const isLoose = clause.topic && !named && target.mentions.length === 1 && !target.mentions[0]?.plural;
  const entries = isLoose ? look(targetOf({ ...clause, spans: [] }, context)) : (named ?? look(target));
  const input = {
    about: "compare",
    statistic: clause.figure,
    subjects: subjectsOf(entries, target),
    locale: context.say.locale,
  };
  return { calls: [{ tool: "report", input }], devices: idsOf(entries) };
}

export function resolveHistory(clause: Clause, context: SentenceContext): Outcome {
  const { automations, say, catalogue } = context;
  const { figure: statistic } = clause;
  const target = subjectTarget(clause, context);
  const [test] = testsIn(clause);
  const wantsFigure = test ? isFigure(test) : isOneOf(["lowest", "highest", "mean", "trend"], statistic);
  const isVolume =
    statistic === "total" &&
    (clause.topic === "water" ||
      target.mentions.some(({ terms }) => terms.some(({ meaning }) => meaning === "water")));
  const suits = (entry: Entry) => {
    if (statistic === "total")
      return isAbout(entry, "water") || (!isVolume && measures(entry)) ? Fit.strict : Fit.loose;
    if (test && !wantsFigure)
      return isOwnTest(entry, test) && testFor(entry.device, test, context) ? Fit.strict : Fit.loose;
    return measures(entry) === wantsFigure || !statistic ? Fit.strict : Fit.loose;
  };
  // The water is what is counted, and no part of a name.
  for (const mention of isVolume ? target.mentions : []) {
    const terms = mention.terms.filter(({ meaning }) => meaning !== "water");
    if (!mention.literal) Object.assign(mention, { terms, all: mention.all || terms.length === 0 });
  }
  const topic = isVolume ? "water" : clause.topic;
  const look = (asked: Clause) => findSubjects(target, asked, context, { suits });
  const found = attempt(() => look({ ...clause, topic })) ?? look({ ...clause, topic: undefined });
  const entries = wantsFigure ? narrowed(found, target) : found;
  const periodIn = (...roles: Role[]) => {
    const text = spansIn(clause, ...roles)
      .map((span) => span.text)
      .join(" ");
    const line = symbolsOf(toWords(text, catalogue.locale));
    const { clock, calendar } = automations.parts;
    const isKnown =
      !text || line === "" || (line !== undefined && readPeriod(line, clock.wallMs(), calendar));
    return isKnown
      ? line
        ? text
        : undefined
      : askFor(roles[0] ?? "at", say("whichPeriod", text.slice(0, 120)), context);
  };
  const ever = catalogue.wordsOf(context.utterance).find((word) => symbolsOf([word]) === "ever ")?.text;
  const [first] = entries;
  const mark =
    test && first && isFigure(test)
      ? testFor(first.device, test, context, { property: target.property, isAwaited: true })
      : undefined;
  // A number that is no mark may be the time. It is asked about, and never dropped.
  const unread = test && isFigure(test) && !mark && /\d/.test(test.text) ? [test.role] : [];
  const field =
    first && (wantsFigure || target.property) ? figureField(first.device, target.property) : undefined;
  const input = {
    devices: idsOf(entries),
    field: entries.every(({ device }) => field && device.fields[field]) ? field : undefined,
    statistic: isOneOf(["any", "all", "which", "many", "more", "less"], statistic) ? undefined : statistic,
    period: periodIn("at", "until", "for", ...unread) ?? ever,
    against: periodIn("than"),
    ...(mark?.kind === "compare" && { [mark.operator.startsWith(">") ? "above" : "below"]: mark.value }),
    ...(test && isOneOf(["on", "open", "unlocked"], test.role) && { state: "active" }),
    ...(test && isOneOf(["off", "closed", "locked"], test.role) && { state: "resting" }),
    locale: say.locale,
  };
  return { calls: [{ tool: "history", input: JSON.parse(JSON.stringify(input)) }], devices: input.devices };
}

export function resolveWhy(clause: Clause, context: SentenceContext): Outcome {
  const suits = (entry: Entry) => (isMovable(entry) ? Fit.strict : Fit.loose);
  const target = subjectTarget(clause, context);
  const isUnnamed = !said(clause, "target") && context.recent.length === 0;
  const devices = isUnnamed
    ? []
    : idsOf(findSubjects(target, { ...clause, topic: undefined }, context, { suits }));
  return { calls: [{ tool: "explain", input: { devices } }], devices };
}
