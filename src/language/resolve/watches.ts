/** A line of a checklist, as the test that calls for a warning. */
import type { Expression } from "../../devices/condition.js";
import { type Clause, has, isCommand, type Span, spansIn, subjectRoles, testRoles } from "../request.js";
import { resolveCommand } from "./commands.js";
import { conditionsOf, joined, negated } from "./conditions.js";
import { attempt, type SentenceContext } from "./context.js";

export interface Watch {
  alarm: Expression;
  devices: string[];
}

const states: Partial<Record<Clause["kind"], Span["role"]>> = {
  on: "on",
  off: "off",
  open: "open",
  close: "closed",
  lock: "locked",
};

/** "Tell me if it is so" warns when it is. "Make sure that it is so" warns when it is not. */
export function watchOf(clause: Clause, context: SentenceContext): Watch | undefined {
  const state = isCommand(clause) && attempt(() => resolveCommand(clause, context)) && states[clause.kind];
  const isTold = clause.kind === "tell" && has(clause, ...subjectRoles);
  const tests = state ? [{ role: state, text: "" }] : spansIn(clause, ...testRoles);
  if (
    !isTold &&
    (tests.length === 0 ||
      has(clause, ...subjectRoles) ||
      !(state || clause.kind === "check" || clause.kind === "hold"))
  )
    return undefined;
  const subjects = spansIn(clause, "target").map(({ text }) => ({ role: "unless" as const, text }));
  const conditions = attempt(() =>
    conditionsOf(isTold ? clause : { ...clause, spans: [...subjects, ...tests] }, context),
  );
  if (!conditions?.length || conditions.some(({ heldMs }) => heldMs)) return undefined;
  return {
    alarm: joined(
      "and",
      conditions.map(({ lead, test }) => (lead === "unless" ? negated(test) : test)),
    ),
    devices: conditions.flatMap(({ entries }) => entries.map(({ device }) => device.id)),
  };
}
