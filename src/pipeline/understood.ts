import type { Understanding } from "../language/understanding.js";
import type { Route, Turn } from "./turn.js";

const stopReasons = { declined: "refused", mismatch: "needs_input", nothing: "done" } as const;

/** Puts an understanding on the turn: calls to execute, a question to ask, or a reply. */
export function adopt(turn: Turn, understanding: Understanding, route: Route): void {
  Object.assign(turn, { understanding, route });
  if (understanding.kind === "calls") turn.calls = understanding.calls;
  else if (understanding.kind === "question") {
    turn.ask = { kind: "which", question: understanding.question };
    turn.reply = understanding.question.text;
    turn.stopReason = "needs_input";
  } else {
    turn.reply = understanding.text;
    turn.stopReason = stopReasons[understanding.kind];
  }
}
