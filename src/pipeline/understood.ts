import type { Understanding } from "../language/index.js";
import type { Route, Turn } from "./turn.js";

/** Puts an understanding on the turn, in place of any other: calls to execute, a question to ask, or a reply. */
export function adopt(turn: Turn, understanding: Understanding, route: Route): void {
  const told = (reply: string, stopReason: Turn["stopReason"], ask?: Turn["ask"]) =>
    Object.assign(turn, { reply, stopReason, ask });
  Object.assign(turn, {
    understanding,
    route,
    calls: [],
    reply: undefined,
    stopReason: undefined,
    ask: undefined,
  });
  if (understanding.kind === "calls") turn.calls = understanding.calls;
  else if (understanding.kind === "offer")
    told(understanding.text, "needs_input", { kind: "proposal", calls: understanding.calls });
  else if (understanding.kind === "question")
    told(understanding.question.text, "needs_input", { kind: "which", question: understanding.question });
  else told(understanding.text, understanding.kind === "declined" ? "refused" : "done");
}
