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

/** Starts a check on a timer. The check sends its own warnings; this tells when it could not finish. */
export function startHeartbeat(periodMs: number, { clock, alerts, isDue, ask }: HeartbeatParts): Cancel {
  return every(clock, periodMs, async () => {
    // It is turned away only while Bridle is busy, and then the next beat will do.
    const result = isDue() ? await ask().catch(() => undefined) : undefined;
    if (!result || result.stopReason === "cancelled") return;
    if (result.stopReason === "done") alerts.clear("heartbeat:failed", "The heartbeat check works again.");
    else alerts.raise("heartbeat:failed", `The heartbeat check did not finish. ${result.reply}`);
  });
}
