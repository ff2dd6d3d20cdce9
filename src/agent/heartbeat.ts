import type { Caller } from "../core/caller.js";
import { type Cancel, type Clock, every } from "../core/clock.js";
import type { Alerts } from "../observability/alerts.js";
import type { TurnResult } from "../pipeline/turn.js";

export const heartbeatCaller: Caller = { id: "heartbeat", role: "viewer", channel: "heartbeat" };

interface HeartbeatParts {
  clock: Clock;
  alerts: Alerts;
  /** False with an empty checklist, or while a person is being answered. */
  isDue(): boolean;
  ask(): Promise<TurnResult>;
}

/** Goes through the checklist on a timer. Whatever the model says besides the quiet token becomes an alert. */
export function startHeartbeat(periodMs: number, { clock, alerts, isDue, ask }: HeartbeatParts): Cancel {
  let lastWarning = "";
  return every(clock, periodMs, async () => {
    // It is turned away only while Bridle is busy, and then the next beat will do.
    const result = isDue() ? await ask().catch(() => undefined) : undefined;
    if (!result || result.stopReason === "cancelled") return;
    const { reply, stopReason } = result;
    if (stopReason !== "done")
      return alerts.raise("heartbeat:failed", `The heartbeat check did not finish. ${reply}`);
    alerts.clear("heartbeat:failed", "The heartbeat check works again.");
    if (reply && reply !== lastWarning) alerts.notice("heartbeat", reply);
    lastWarning = reply;
  });
}
