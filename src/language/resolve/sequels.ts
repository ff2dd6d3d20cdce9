/** Clauses that wait for the device that was commanded just before: "start the pump, and when it stops, ...". */
import { type Clause, has, isOneOf, spansIn, subjectRoles, testRoles, without } from "../request.js";
import type { Command } from "./commands.js";
import type { SentenceContext } from "./context.js";
import { timingOf } from "./lengths.js";
import { starts, type Task } from "./steps.js";
import { isRepeating } from "./triggers.js";

/** Whether the clause waits for a start or for an end. Undefined if it waits for anything else. */
function awaitedBy(clause: Clause): "start" | "end" | undefined {
  const [test, second] = spansIn(clause, ...testRoles);
  if (spansIn(clause, ...subjectRoles).some(({ role }) => role !== "when") || second) return undefined;
  if (isOneOf(["on", "open", "unlocked"], test?.role)) return "start";
  return isOneOf(["off", "closed", "locked"], test?.role) ? "end" : undefined;
}

/** Whether the "it" of a condition is what was commanded before, and not the clause's own device. */
export function awaitsEarlier(clause: Clause, own: Command[], context: SentenceContext): boolean {
  const awaited = awaitedBy(clause);
  if (!awaited || (context.index === 0 && !context.scene.focus?.sent?.length)) return false;
  // A device that is named first, and is to be stopped once it has started, waits for itself.
  const isNamedFirst = spansIn(clause, "target", "when", ...testRoles)[0]?.role === "target";
  return !(isNamedFirst && awaited === "start" && own.every((each) => starts(each, context) === false));
}

/** A wait for the task before is the next step after it, or else a rule of its own. That task never shares it. */
export function asSequel(task: Task, before: Task | undefined, context: SentenceContext): Task {
  const { clause, conditions } = task;
  const [condition, other] = conditions;
  const awaited = awaitedBy(clause);
  if (!before || !condition || other || !awaited) return task;
  const isOfBefore = condition.entries.every(({ device }) =>
    before.commands.some((command) => command.device === device.id),
  );
  const isStarted = before.commands.every((command) => starts(command, context));
  if (!isOfBefore || (awaited === "start" && !isStarted)) return task;
  const { heldMs } = condition;
  const isTimed = isStarted && before.commands.every(({ forMs }) => forMs);
  const isStep = !has(clause, "at") && (awaited === "start" ? heldMs !== undefined : isTimed);
  if (!isStep) {
    if (before.conditions.length > 0) return task;
    const manner = isRepeating(timingOf(before.clause, context)) ? clause.manner : "once";
    return { ...task, clause: { ...clause, link: "apart", manner } };
  }
  return {
    ...task,
    clause: { ...without(clause, "when", "held", ...testRoles), link: "then" },
    conditions: [],
    ...(heldMs && { timing: { delayMs: heldMs, delayFrom: awaited } }),
  };
}
