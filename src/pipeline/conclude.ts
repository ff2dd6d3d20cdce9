/** From what the calls came to, the reply, the reason for stopping and the question left open. */
import type { CallOutcome, Language } from "../language/understanding.js";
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

const prompts = {
  en: {
    approve: "Go ahead? Say yes or no.",
    pin: "Say the PIN to go ahead, or no.",
    other: (ids: string[]) =>
      `It waits for approval from another person or channel: bridle approve ${ids.join(" ")}`,
  },
  zh: {
    approve: "要继续吗？请回答“是”或“否”。",
    pin: "请说出 PIN 码以继续，或回答“否”。",
    other: (ids: string[]) => `需要由其他人或通过其他渠道批准：bridle approve ${ids.join(" ")}`,
  },
};

export function conclude(
  outcomes: CallOutcome[],
  { caller, tongue }: Pick<Turn, "caller" | "tongue">,
  { language, approvals }: { language: Language; approvals: Approvals },
): Conclusion {
  const told = language.reply(outcomes, tongue);
  const stopReason =
    reasonsByStatus.find(([status]) => outcomes.some(({ result }) => result.status === status))?.[1] ??
    "done";
  const ids = outcomes.flatMap(({ result }) =>
    typeof result.approvalId === "string" ? [result.approvalId] : [],
  );
  if (ids.length > 0) {
    const obstacles = ids.map((id) => approvals.obstacle(id, caller));
    if (obstacles.includes("no_right") || obstacles.includes("other_channel")) {
      return { reply: `${told} ${prompts[tongue].other(ids)}`, stopReason };
    }
    const wantsPin = obstacles.includes("pin");
    const reply = `${told} ${prompts[tongue][wantsPin ? "pin" : "approve"]}`;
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
