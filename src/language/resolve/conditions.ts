/** A clause's conditions as trees of the one condition language. */
import type { Expression, Operator } from "../../devices/condition.js";
import { skip } from "../lexicon.js";
import { type Clause, isOneOf, type Span, subjectRoles, testRoles } from "../request.js";
import { textOf, toWords } from "../words.js";
import { decline, type SentenceContext } from "./context.js";
import { type Entry, Fit } from "./entry.js";
import { prefer } from "./find.js";
import { lengthOf } from "./lengths.js";
import { findSubjects, isOwnTest, narrowed, testFor } from "./subjects.js";
import { parseTarget } from "./target.js";
import { askWhich } from "./unsettled.js";

export type Lead = Exclude<(typeof subjectRoles)[number], "or">;

export interface SaidCondition {
  lead: Lead;
  test: Expression;
  heldMs?: number;
  entries: Entry[];
}

const isSubject = ({ role }: Span) => isOneOf(subjectRoles, role);

/** Conditions with the same lead are joined into one. `context.recent` is what "it" means. */
export function conditionsOf(clause: Clause, context: SentenceContext): SaidCondition[] {
  const groups: Span[][] = [];
  const spans = clause.spans.filter(
    (each) => isSubject(each) || each.role === "held" || isOneOf(testRoles, each.role),
  );
  for (const [at, span] of spans.entries()) {
    const last = groups.at(-1);
    // The words of one subject may be parted by others, or by its test: "when there is no motion".
    const isParted =
      last?.length === 1 ||
      (!isOneOf(testRoles, spans[at + 1]?.role) &&
        toWords(last?.[0]?.text ?? "", context.catalogue.locale).every((_, index, words) =>
          isAround(words, index),
        ));
    if (isParted && last?.[0]?.role === span.role && isSubject(span))
      last[0] = { ...span, text: `${last[0].text} ${span.text}` };
    else if (isSubject(span)) groups.push([span]);
    else if (last) last.push(span);
    else groups.push([{ role: "when", text: "" }, span]);
  }
  const conditions: SaidCondition[] = [];
  for (const [subject, ...rest] of groups as [Span, ...Span[]][]) {
    const before = conditions.at(-1);
    const recent = before?.entries.map(({ device }) => device.id) ?? context.recent;
    const { test, entries } = conditionFor(
      subject,
      rest.filter(({ role }) => role !== "held"),
      clause,
      { ...context, recent },
    );
    const held = rest.find(({ role }) => role === "held");
    const heldMs = held && lengthOf(held, context);
    if (before && (subject.role === "or" || subject.role === before.lead)) {
      before.test = joined(subject.role === "or" ? "or" : "and", [before.test, test]);
      before.entries = [...before.entries, ...entries];
      before.heldMs ??= heldMs;
    } else
      conditions.push({
        lead: subject.role === "or" ? "when" : (subject.role as Lead),
        test,
        heldMs,
        entries,
      });
  }
  return conditions;
}

function conditionFor(subject: Span, tests: Span[], clause: Clause, context: SentenceContext) {
  const { catalogue, say } = context;
  const words = toWords(subject.text, catalogue.locale);
  const named = words.filter((_, at) => !isAround(words, at));
  const target = parseTarget(textOf(named), catalogue);
  const asked = { property: target.property, isAwaited: true };
  // A condition with no test asks whether its subject is on.
  const spans: Span[] = tests.length > 0 ? tests : [{ role: "on", text: "" }];
  const testOf = ({ device }: Entry) => {
    const each = spans.map((span) => testFor(device, span, context, asked));
    const known = each.filter((test) => test !== undefined);
    return known.length < each.length ? undefined : joined(isEitherSide(known) ? "or" : "and", known);
  };
  const suits = (entry: Entry) => {
    const isOwn =
      tests.length > 0
        ? spans.every((span) => isOwnTest(entry, span))
        : entry.device.kind === "binary_sensor";
    return testOf(entry) && (isOwn || tests.length > 0) ? (isOwn ? Fit.strict : Fit.loose) : Fit.none;
  };
  const [mention] = target.mentions;
  const recent = catalogue.entriesOf(context.recent);
  const area = context.scene.area ?? recent[0]?.device.area;
  // With no subject of its own, a figure is about what is measured beside the device.
  const isLoose =
    mention?.terms.length === 0 &&
    !(recent.length > 0 && recent.every((entry) => suits(entry) === Fit.strict));
  const beside = () =>
    prefer(
      [...catalogue.entries.values()].filter((entry) => suits(entry) === Fit.strict),
      ({ device }) => device.area === area,
    );
  const isFigure = spans.some(({ role }) => ["above", "below", "equal", "high", "low"].includes(role));
  const text = [subject, ...tests].map((span) => span.text).join(" ");
  const isVague =
    !catalogue.lookUp(mention?.terms ?? []).some(suits) &&
    spans.some(({ role }) => ["high", "low", "is", "ready"].includes(role));
  if (isVague) decline(say("inexact", text));
  const found =
    context.chosen?.[mention?.said ?? ""] === undefined && isLoose && isFigure
      ? beside()
      : findSubjects(target, { kind: clause.kind, spans: [] }, { ...context, scene: { area } }, { suits });
  // A place that is occupied, or empty, is so by its sensor.
  const isOfPlace = !mention?.head && !mention?.plural && !mention?.all && target.mentions.length === 1;
  const entries = isFigure
    ? narrowed(found, target)
    : prefer(found, ({ device }) => isOfPlace && device.kind === "binary_sensor");
  if (entries.length === 0) decline(say("inexact", text));
  const isSet =
    target.mentions.length > 1 ||
    mention?.all ||
    mention?.plural ||
    entries.every(({ device }) => device.kind === "binary_sensor" && tests.length === 0);
  if (entries.length > 1 && !isSet) askWhich(entries, mention?.said ?? "", context);
  const operands = entries.flatMap((entry) => testOf(entry) ?? decline(say("inexact", text)));
  const isEither =
    named.some((_, at) => skip(named, at, "either") > at) || !(mention?.all || target.mentions.length > 1);
  return { test: joined(isEither ? "or" : "and", operands), entries };
}

/** Whether a word belongs to the "as soon as" before a subject, or the "is" after it. */
function isAround(words: Parameters<typeof skip>[0], at: number): boolean {
  return at < skip(words, 0, "conditionLead") || skip(words, at, "conditionLead") === words.length;
}

/** Whether the tests lie on either side of a range, as "below 5" and "above 30" do, so that only one can hold. */
function isEitherSide(tests: Expression[]): boolean {
  const markOf = (side: string) =>
    Number(
      tests.flatMap((test) =>
        test.kind === "compare" && test.operator.startsWith(side) ? [test.value] : [],
      )[0],
    );
  return markOf(">") > markOf("<");
}

export function joined(kind: "and" | "or", operands: Expression[]): Expression {
  return operands.length === 1 ? (operands[0] as Expression) : { kind, operands };
}

const oppositeOperators: Record<Operator, Operator> = {
  "<": ">=",
  "<=": ">",
  ">": "<=",
  ">=": "<",
  "==": "!=",
  "!=": "==",
};
const oppositeStates = [
  ["on", "off"],
  ["open", "closed"],
  ["locked", "unlocked"],
];

/** A single test is turned round, which reads back better than `not`. */
export function negated(test: Expression): Expression {
  if (test.kind !== "compare") return { kind: "not", operand: test };
  const state = oppositeStates
    .find((pair) => pair.includes(String(test.value)))
    ?.find((each) => each !== test.value);
  return state ? { ...test, value: state } : { ...test, operator: oppositeOperators[test.operator] };
}

/** As a definition writes it. */
export function sourceOf(test: Expression): string {
  const inner = (operand: Expression) =>
    operand.kind === "compare" ? sourceOf(operand) : `(${sourceOf(operand)})`;
  if (test.kind === "not") return `not ${inner(test.operand)}`;
  if (test.kind !== "compare") return test.operands.map(inner).join(` ${test.kind} `);
  const operator = { "==": "is", "!=": "is not" }[test.operator as string] ?? test.operator;
  return `${test.subject} ${operator} ${/^[\w.-]+$/.test(String(test.value)) ? test.value : JSON.stringify(test.value)}`;
}
