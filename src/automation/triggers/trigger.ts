import type { Automation } from "../automation.js";

/** How many missed occurrences are reported one by one. */
export const missedListedMax = 500;

/** One reason to run. */
export interface Firing {
  /** Unique within the automation. Without one, each firing is an occurrence of its own. */
  occurrence?: string;
  /** `else` when a level has ended. */
  branch?: "do" | "else";
  /** The device whose report set it off. */
  cause?: string;
  /** Its `days` and `between` have been taken into account. */
  isOnTime?: boolean;
  /** A person set it off, as with a button. */
  isPersonal?: boolean;
  /** The level has ended for want of a reading, and is taken up again with the next. */
  isBlind?: boolean;
  /** The level held before: only its standing claims are made again. */
  restates?: boolean;
  /** Devices that the run is not to start. */
  leftOut?: string[];
  /** When those of them that are paused for a time are back, on the timeline. */
  backAtMs?: Record<string, number>;
}

/** What triggers tell the engine. */
export interface TriggerListener {
  fire(automation: Automation, firing: Firing): void;
  miss(automation: Automation, occurrences: string[], hasMore?: boolean): void;
  /** It will never fire again. */
  retire(automation: Automation): void;
}

/** One sort of trigger, for all automations. `add` ignores those that have none of its keys. */
export interface Triggers {
  add(automation: Automation): void;
  remove(automation: Automation): void;
  stop(): void;
}
