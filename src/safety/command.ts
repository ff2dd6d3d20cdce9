import type { Caller } from "../core/caller.js";
import type { State, Value } from "../devices/device.js";
import type { Claim, Holder } from "./claim.js";

/** A value, or a change that the gate turns into one at the head of the device's queue. */
export type Change = Value | { toggle: true } | RelativeChange;

export interface RelativeChange {
  by: number;
  /** For "a bit more", where no amount was said: the step ends at the edge of the range, and short of zero. */
  loose?: boolean;
}

export interface CommandRequest {
  device: string;
  set: Record<string, Change>;
  /** Undo it after this long. */
  forMs?: number;
  caller: Caller;
  /** A repeat with the same key, from the same caller, returns the first outcome. */
  key?: string;
  /** Monotonic time after which the request is void. */
  expiresMs: number;
  /** How often the emergency stop had been pressed when this was heard. */
  stopCount: number;
  /** A person has approved exactly this, now or when the deferred work was created. Waives nothing else. */
  approved?: boolean;
  /** Ties the command to a turn or an automation's run. */
  run?: string;
  session?: string;
  /** For whom it holds the output. Without one, for the caller as a person. */
  holder?: Holder;
  /** The keeper's own: the claim that it applies. */
  claim?: Claim;
  /** It is one of the offs of "everything off", which leaves what is essential or needed. */
  sweeping?: boolean;
  /** Cancels it while it is still queued. */
  signal?: AbortSignal;
}

export type CommandStatus = "confirmed" | "sent" | "failed" | "unknown" | "refused" | "needs_approval";

export function wentThrough({ status }: { status: string }): boolean {
  return status === "confirmed" || status === "sent";
}

export type RefusalCode =
  | "unknown_device"
  | "forbidden"
  | "invalid"
  | "stopped"
  | "expired"
  | "busy"
  | "unavailable"
  | "unsettled"
  | "interlock"
  | "no_reading"
  | "max_on"
  | "max_per_day"
  | "min_off"
  | "taking_turns"
  | "outranked"
  | "held"
  | "storage";

/** The rule that a person's command goes against, and when it takes over again. */
export interface Override {
  by: string;
  /** After `forMs`; at the rule's next change; once it is handed back or the rule's reason has passed; or when its profile is resumed. */
  ends: "time" | "edge" | "reason" | "resume";
  forMs?: number;
}

export interface CommandOutcome {
  device: string;
  /** Absolute values, once the gate has worked them out. */
  set: State;
  status: CommandStatus;
  /** Why it was refused, failed or is unknown, or why it needs approval: a whole sentence. */
  reason?: string;
  code?: RefusalCode;
  /** The rule that kept the output on against "everything off". */
  heldBy?: string;
  commandId?: string;
  approvalId?: string;
  /** The output goes off after this long. `limit` says that a safety limit, not the request, set the time. */
  hold?: { forMs: number; timer: "device" | "host"; limit?: "max_on" | "max_per_day" };
  /** The earlier state comes back after this long. */
  restoreAfterMs?: number;
  overrides?: Override;
  /** What was left of the timed run that it ended. */
  cutShortMs?: number;
  /** A protective move that has not been confirmed and is still being sent. */
  retrying?: boolean;
}

/** A person's run that waits for its turn behind these devices. */
export interface Queued extends Pick<CommandOutcome, "device" | "set"> {
  status: "queued";
  behind: string[];
  /** The one-off that will run it. */
  automation?: string;
  forMs: number;
}
