/** Reminders, timers and "tell me if". */
import { comparisonsOf } from "../../devices/condition.js";
import { testInWords } from "../replies/rules.js";
import { type Clause, has, type Span, said } from "../request.js";
import { conditionsOf } from "./conditions.js";
import { askFor, type SentenceContext } from "./context.js";
import { formatLength, lengthOf } from "./lengths.js";
import type { Task } from "./steps.js";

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
    keys: { ...(name && { name }), ...timed },
  };
}
