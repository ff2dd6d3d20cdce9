/** From what the calls came to, the reply, the reason for stopping and the question left open. */
import type { CallOutcome, Language } from "../language/index.js";
import type { Approvals } from "../safety/approvals.js";
import type { SetResult, ToolStatus } from "../tools/calls.js";
import type { ActionReport, OpenQuestion, StopReason, Turn } from "./turn.js";

export interface Conclusion {
  reply: string;
  stopReason: StopReason;
  ask?: OpenQuestion;
}

/** The first that any outcome has decides. */
const reasonsByStatus: [ToolStatus, StopReason][] = [
  ["needs_approval", "needs_approval"],
  ["needs_input", "needs_input"],
  ["unknown", "error"],
  ["failed", "error"],
  ["error", "error"],
  ["refused", "refused"],
];

export function conclude(
  outcomes: CallOutcome[],
  { caller, locale, say }: Pick<Turn, "caller" | "locale" | "say">,
  { language, approvals }: { language: Language; approvals: Approvals },
): Conclusion {
  const told = language.reply(outcomes, locale);
  const stopReason =
    reasonsByStatus.find(([status]) => outcomes.some(({ result }) => result.status === status))?.[1] ??
    "done";
  const ids = outcomes.flatMap(({ result }) =>
    typeof result.approvalId === "string" ? [result.approvalId] : [],
  );
  if (ids.length > 0) {
    const obstacles = ids.map((id) => approvals.obstacle(id, caller));
    if (obstacles.includes("no_right") || obstacles.includes("other_channel")) {
      return { reply: `${told} ${say("approveElsewhere", ids.join(" "))}`, stopReason };
    }
    const wantsPin = obstacles.includes("pin");
    const reply = `${told} ${say(wantsPin ? "pin" : "approve")}`;
    return { reply, stopReason, ask: { kind: "approval", ids, wantsPin } };
  }
  const calls = outcomes.filter(({ result }) => result.status === "needs_input").map(({ call }) => call);
  return { reply: told, stopReason, ask: calls.length > 0 ? { kind: "read_back", calls } : undefined };
}

export function actionsOf(outcomes: readonly CallOutcome[]): ActionReport[] {
  return outcomes
    .filter(({ call }) => call.tool === "set")
    .map(({ result }) => {
      const { device, set, status, reason, approvalId } = result as SetResult;
      return { device, set, status, reason, approvalId };
    });
}
