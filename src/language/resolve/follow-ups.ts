/** Turns that do the last one again, put it right, or change a stored automation. */
import { isDeepStrictEqual } from "node:util";
import type { Automation } from "../../automation/automation.js";
import type { Source } from "../../automation/definition.js";
import { hourMs, minuteMs, parseDurationMs, secondMs } from "../../core/duration.js";
import type { State } from "../../devices/device.js";
import { kindTraits } from "../../devices/kinds.js";
import { definitionInWords } from "../replies/rules.js";
import {
  type Clause,
  has,
  isCommand,
  isIdle,
  type Request,
  type Role,
  type Span,
  said,
  spansIn,
  subjectRoles,
  testRoles,
  without,
  withSpans,
} from "../request.js";
import type { PlannedCall } from "../understanding.js";
import { amend, unitOf } from "./amend.js";
import { resolveCommand } from "./commands.js";
import { askFor, attempt, decline, type SentenceContext } from "./context.js";
import { formatLength, lengthSaid, unitIn } from "./lengths.js";
import { askWhichRule, isOneBatch, manageCall, rulesOf } from "./managing.js";
import type { Outcome } from "./questions.js";
import { editPart } from "./rule-parts.js";
import { retold } from "./telling.js";

/** Another request stands for the words. `before` puts back what it corrects, and `replaces` is what it supersedes. */
export interface Restated {
  request: Request;
  before?: PlannedCall[];
  replaces?: string[];
  /** It adds to these devices. */
  earlier?: string[];
}

const changeableRoles: Role[] = [
  "value",
  "for",
  "at",
  "until",
  "by",
  "over",
  "held",
  "above",
  "below",
  "equal",
];

function lastRequest({ scene, say }: SentenceContext): Request {
  const request = scene.focus?.request.filter((clause) => !isIdle(clause)) ?? [];
  return request.length > 0 ? request : decline(say("nothingBefore"));
}

/** Gives a bare number the unit of the last length. */
function withUnit(clause: Clause, last: Clause, context: SentenceContext): Clause {
  const own = lengthSaid(said(clause, "for"), context);
  const unitMs = unitIn([clause], [last], context);
  return own && "bare" in own && unitMs
    ? withSpans(clause, [{ role: "for", text: formatLength(own.bare * unitMs) }])
    : clause;
}

/** The last clauses that are about one target, with new words: in "lamp on at six and off at ten", both. */
function retargeted(request: Request, spans: Span[], context: SentenceContext): Request {
  const from = request.every(isCommand) ? request.findLastIndex((each) => namesTarget(each, context)) : -1;
  const [first, ...rest] = withSpansInEach(request.slice(from), spans, context);
  return [{ ...(first as Clause), link: undefined }, ...rest];
}

function namesTarget(clause: Clause, { catalogue }: SentenceContext): boolean {
  return catalogue.termsOf(catalogue.wordsOf(said(clause, "target"))).some(({ role }) => role !== "pronoun");
}

/** Puts new words into every clause. One time cannot stand for several that differed. */
function withSpansInEach(request: Request, spans: Span[], { say }: SentenceContext): Request {
  const times = new Set(request.map((clause) => said(clause, "at")).filter(Boolean));
  if (times.size > 1 && spans.some(({ role }) => role === "at")) decline(say("whatToChange"));
  return request.map((clause) => withSpans(clause, spans));
}

/** Repeats the last request, with any new target, time or value in place of the old. */
export function again(clause: Clause, context: SentenceContext): Restated {
  const request = lastRequest(context);
  const last = request.at(-1) as Clause;
  const { spans } = withUnit(clause, last, context);
  const isRetargeted = namesTarget(clause, context);
  const given = isRetargeted ? spans : spans.filter(({ role }) => role !== "target");
  if (!isRetargeted) return { request: withSpansInEach(request, given, context) };
  // A question that is repeated for another place keeps to the quantity that was last read.
  const [subject] = context.catalogue.entriesOf(context.recent);
  const topic = (["temperature", "humidity", "moisture"] as const).find(
    (each) => subject?.device.class === each,
  );
  return {
    request: retargeted(request, given, context).map((own) => ({
      ...own,
      topic: own.topic ?? (isCommand(own) ? undefined : topic),
    })),
    earlier: context.scene.focus?.gathered ?? context.recent,
  };
}

export function change(clause: Clause, context: SentenceContext): Outcome | Restated {
  const { scene, say, automations } = context;
  const { focus } = scene;
  const found = rulesOf(clause, context);
  const isNamed = has(clause, "target") && !rulesOf(clause, { ...context, scene: {} }).isUnnamed;
  if (has(clause, "with") && !isNamed) {
    const request = retargeted(
      lastRequest(context),
      [{ role: "target", text: said(clause, "with") }],
      context,
    );
    return {
      request,
      before: focus?.rules || focus?.pending ? [] : focus?.undo,
      replaces: focus?.pending ? undefined : focus?.rules,
    };
  }
  const [pending] = (!isNamed && focus?.pending) || [];
  if (
    pending?.input.op === "create" &&
    has(clause, ...changeableRoles) &&
    (pending.input.sources as Source[]).length > 0
  ) {
    const given = pending.input.sources as Source[];
    const sources = amend(given, clause, context).map((each, at) =>
      retold(each, given[at] as Source, context),
    );
    return { calls: [{ ...pending, input: { ...pending.input, sources } }], devices: context.recent };
  }
  const isAboutRule = isNamed
    ? found.rules.length > 0
    : found.namesSort || (Boolean(focus?.rules?.length) && !found.isUnnamed);
  const setting = { ...clause, kind: "set" as const };
  const isSetting =
    isNamed &&
    found.namesOnlyDevice &&
    !has(clause, "at", "for", "old", "above", "below") &&
    attempt(() => resolveCommand(setting, context));
  if (isSetting) return { request: [setting] };
  if (!isAboutRule)
    return isNamed && !(found.namesOnlyDevice && context.recent.length > 0)
      ? decline(say("noSuchRule"))
      : changeCommand(clause, context);

  const { rules, devices } = found;
  if (rules.length === 0) decline(say("noSuchRule"));
  if (!isOneBatch(rules) && !found.wantsAll) askWhichRule(rules, clause, context);
  if (!has(clause, ...changeableRoles)) {
    const told = rules.map(({ definition }) => definitionInWords(definition, automations, say));
    askFor("value", say.sentences([...told, say("askChange")]), context);
  }
  const percent = /^(\d+) ?%$/.exec(said(clause, "value"))?.[1];
  const sign = clause.figure === "more" ? 1 : clause.figure === "less" ? -1 : 0;
  if (percent && rules.every(({ definition }) => definition.do.some(({ kind }) => kind === "zones")))
    return manageCall("adjust", rules, context, {
      percent: sign ? 100 + sign * Number(percent) : Number(percent),
    });
  // A change would end a sequence that is under way, and its later steps would never come.
  const isSequence = ({ definition: { now, do: steps } }: Automation) =>
    now && (steps.length > 1 || steps[0]?.kind === "zones");
  if (rules.some(isSequence)) decline(say("whatToChange"));
  // A delay that is under way counts from now.
  const sources = rules.map((rule) => {
    const { source } = rule;
    const leftMs = source.after ? automations.engine.countdownLeftMs(rule) : undefined;
    return leftMs ? { ...source, after: formatLength(Math.ceil(leftMs / secondMs) * secondMs) } : source;
  });
  const edited = editPart(rules, sources, clause, (given) => amend(given, clause, context, devices), context);
  const calls = edited.flatMap((changed, at) => {
    const source = retold(changed, rules[at]?.source ?? changed, context);
    const before = sources[at] as Source;
    const keys = [...new Set([...Object.keys(before), ...Object.keys(source)])].filter(
      (key) => !isDeepStrictEqual(before[key], source[key]),
    );
    const edit = Object.fromEntries(keys.map((key) => [key, source[key] ?? null]));
    return keys.length > 0
      ? manageCall("edit", rules.slice(at, at + 1), context, { change: edit }).calls
      : [];
  });
  return calls.length > 0 ? { ...manageCall("edit", rules, context), calls } : decline(say("alreadySo"));
}

/** After "for 60 seconds", which is kept as a minute, a bare 90 may be seconds or minutes. */
function mayBeSmallerUnit(count: number, earlierMs: number): boolean {
  const unitMs = unitOf(earlierMs);
  if (unitMs === hourMs) return count >= 10 && count * hourMs > 2 * earlierMs;
  return unitMs === minuteMs && count >= 30 && earlierMs <= 3 * minuteMs;
}

function changeCommand(clause: Clause, context: SentenceContext): Outcome | Restated {
  const { scene, catalogue } = context;
  if (!scene.focus && has(clause, "value")) return { request: [{ ...clause, kind: "set" }] };
  const request = lastRequest(context);
  const last = request.at(-1) as Clause;
  const sent = scene.focus?.sent ?? [];
  if (!isCommand(last) && last.kind !== "hold" && last.kind !== "tell") {
    const setting = { ...clause, kind: "set" as const };
    return {
      request: [
        has(clause, "value") && last.kind === "read"
          ? setting
          : withSpans(last, without(clause, "old").spans),
      ],
    };
  }
  const isPlain = sent.every(({ input }) => {
    const { kind = "sensor" } = catalogue.site.device(String(input.device)) ?? {};
    return (
      kind !== "climate" &&
      Object.entries(input.set as State).every(
        ([field, value]) =>
          field === kindTraits[kind].main && [true, false, 0, 100].includes(value as number),
      )
    );
  });
  const [span] = spansIn(clause, "for", "value", ...(clause.figure === "more" ? (["at"] as const) : []));
  const length = span && lengthSaid(span.text, context);
  // A bare number is a length only if the last command was timed and set no level.
  const isLength =
    length &&
    (span.role === "for" ||
      "ms" in length ||
      (isPlain && sent.some(({ input }) => input.for) && /^[\w ]+$/.test(span.text)));
  if (isLength && sent.length > 0)
    return { calls: sent.map((call) => retimed(call, length, clause, context)), devices: context.recent };
  if (!has(clause, ...changeableRoles, ...subjectRoles, ...testRoles))
    return { request: [furtherStep(clause, last, context)] };
  const spans = without(clause, "old", "target").spans.map((each) =>
    isLength && each === span ? { ...each, role: "for" as const } : each,
  );
  if (has(clause, "value") && !isLength && sent.length > 0) {
    const kind = clause.figure === "more" ? "up" : clause.figure === "less" ? "down" : "set";
    return { request: [withSpans({ ...last, kind, manner: undefined }, spans)] };
  }
  // A correction that gives a start time undoes what was done at once.
  return {
    request: withSpansInEach(request, spans, context),
    before: has(clause, "at") ? scene.focus?.undo : [],
  };
}

/** A new length counts from the same start, and one that is added counts from the same end. */
function retimed(
  { tool, input }: PlannedCall,
  length: NonNullable<ReturnType<typeof lengthSaid>>,
  { figure }: Clause,
  context: SentenceContext,
): PlannedCall {
  const { say, automations } = context;
  const earlierMs = parseDurationMs(String(input.for)) ?? 0;
  if ("bare" in length && (!earlierMs || mayBeSmallerUnit(length.bare, earlierMs)))
    askFor("for", say("whichUnit", length.bare), context);
  const lengthMs = "ms" in length ? length.ms : length.bare * unitOf(earlierMs);
  const leftMs = automations.parts.safety.timerOf(String(input.device))?.leftMs;
  if (figure === "less" && leftMs === undefined) decline(say("whatToChange"));
  const ranMs = leftMs === undefined || !earlierMs ? 0 : earlierMs - leftMs;
  const dueMs =
    figure === "more"
      ? (leftMs ?? 0) + lengthMs
      : figure === "less"
        ? (leftMs ?? 0) - lengthMs
        : lengthMs - ranMs;
  const forMs = Math.max(Math.round(dueMs / secondMs), 1) * secondMs;
  return { tool, input: { ...input, for: `${forMs / secondMs}s` }, wholeMs: ranMs + forMs };
}

/**
 * A further step for "more", or a step back for "less". After a setting that lowered the value, "more" is declined
 * as unclear.
 */
function furtherStep({ figure }: Clause, last: Clause, context: SentenceContext): Clause {
  const { say, scene, catalogue } = context;
  if (figure !== "more" && figure !== "less") decline(say("whatToChange"));
  const wasLowered = (scene.focus?.undo ?? []).some(({ input: { device, set = {} } }) =>
    Object.entries(set as State).some(
      ([field, earlier]) =>
        typeof earlier === "number" && earlier > Number(catalogue.site.state(String(device))[field]),
    ),
  );
  if (last.kind === "set" && wasLowered && figure === "more") decline(say("upOrDown"));
  const wentDown = last.kind === "close" || last.kind === "down";
  return {
    ...without(last, "value", "for", "at"),
    kind: wentDown === (figure === "less") ? "up" : "down",
    manner: "bit",
  };
}
