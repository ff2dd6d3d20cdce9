/** Reminders, timers and "tell me if". */
import { readDefinition, type Source } from "../../automation/definition.js";
import { dayMs, hourMs, parseDurationMs } from "../../core/duration.js";
import { comparisonsOf } from "../../devices/condition.js";
import { mentions } from "../lexicon.js";
import { testInWords } from "../replies/rules.js";
import { type Clause, has, type Span, said } from "../request.js";
import { conditionsOf } from "./conditions.js";
import { askFor, type SentenceContext } from "./context.js";
import { formatLength, lengthOf, timingOf } from "./lengths.js";
import { nowLocal } from "./moments.js";
import type { Task } from "./steps.js";

const napMaxMs = 3 * hourMs;

export function tellingTask(given: Clause, context: SentenceContext): Task {
  const { say, catalogue, index } = context;
  const hasSubject = has(given, "when", "if", "while", "till");
  const isTimer = has(given, "for") && !hasSubject;
  const isClocked = has(given, "at", "by");
  // What is to be told of is waited for, and a timer's length is its delay.
  const spans = given.spans.flatMap((span): Span[] => {
    if (span.role === "target" && !hasSubject && has(given, "above", "below", "equal", "open", "on", "off"))
      return [{ ...span, role: "when" }];
    if (span.role === "for")
      return hasSubject
        ? [{ ...span, role: "held" }]
        : isClocked
          ? [{ ...span, role: "until" }]
          : [{ ...span, role: "at" }];
    return [["if", "till", "while"].includes(span.role) && !isClocked ? { ...span, role: "when" } : span];
  });
  const isOnce = has(given, "equal", "ready") && !has(given, "at");
  const clause: Clause = { ...given, spans, ...(isOnce && { manner: "once" }) };
  const conditions = conditionsOf(clause, context);
  const words = (said(clause, "say") || (conditions.length === 0 ? said(clause, "target") : "")).slice(
    0,
    500,
  );
  if (conditions.length === 0 && !has(clause, "at", "by")) askFor("at", say("when"), context);
  const timerMs =
    isTimer && !isClocked ? lengthOf({ role: "for", text: said(given, "for") }, context) : undefined;
  const events = conditions.map(({ test }) => {
    const [figure, other] = comparisonsOf(test).filter(({ value }) => typeof value === "number");
    const unit = figure && catalogue.site.device(figure.subject)?.fields.value?.unit;
    const reading = figure && !other && say.withUnit(`{${figure.subject}}`, unit);
    return say(reading ? "toldReading" : "told", testInWords(test, catalogue.site, say), reading || "");
  });
  const label = timerMs
    ? say("timerEnded", words || say.duration(timerMs))
    : words
      ? say("reminder", words)
      : "";
  const notify = say.sentences([label, ...events]) || say("reminderBare");
  const name = timerMs ? say("timerName", words || say.duration(timerMs)) : undefined;
  const timed = timerMs ? { after: formatLength(timerMs) } : undefined;
  const own = timed ? { ...clause, spans: [] } : clause;
  return {
    clause: own,
    index,
    commands: [],
    conditions,
    steps: [{ notify }],
    ...(isClocked && isMorningCall(clause, context) && { timing: { parts: ["morning"] } }),
    keys: { ...(name && { name }), ...timed },
  };
}

/** An hour to be woken at is in the morning, unless it comes soon enough to end a nap. */
function isMorningCall(clause: Clause, context: SentenceContext): boolean {
  if (!mentions(context.catalogue.wordsOf(context.utterance), "waking")) return false;
  const { times, parts, days, weekdays, repeats } = timingOf(clause, context);
  const [time] = times;
  if (!time || "sun" in time || parts.length > 0 || time.hour === 12) return false;
  const aheadMs = (time.hour + 12 + time.minutes / 60) * hourMs - (nowLocal(context) % dayMs);
  if (days.some((day) => "inDays" in day && day.inDays === 0)) return false;
  return Boolean(repeats || weekdays) || days.length > 0 || aheadMs <= 0 || aheadMs > napMaxMs;
}

/** A changed definition, whose message and name give its new test or length in place of the old. */
export function retold(changed: Source, before: Source, { say, catalogue }: SentenceContext): Source {
  const quotesOf = (source: Source) => {
    const read = readDefinition(source);
    const test = read.ok ? read.value.when?.expression : undefined;
    const afterMs = parseDurationMs(String(source.after));
    const lengths = afterMs ? [say.duration(afterMs)] : [];
    return [
      ...(test ? [testInWords(test, catalogue.site, say)] : []),
      ...lengths.flatMap((length) => [say("timerEnded", length), say("timerName", length)]),
    ];
  };
  const [olds, news] = [quotesOf(before), quotesOf(changed)];
  const reword = (text: unknown) =>
    olds.reduce((result, old, at) => result.replace(old, () => news[at] ?? old), String(text));
  const steps = [changed.do ?? []].flat() as Source[];
  if (olds.length !== news.length || !steps.some(({ notify }) => notify)) return changed;
  return {
    ...changed,
    ...(changed.name !== undefined && { name: reword(changed.name) }),
    do: steps.map((step) => (step.notify ? { ...step, notify: reword(step.notify) } : step)),
  };
}
