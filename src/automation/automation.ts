/** An automation as it is kept: its definition, who made it, and what it remembers. */
import type { Caller } from "../core/caller.js";
import type { Definition, Source } from "./definition.js";

/** Who made it, and whether it was approved. */
export interface Terms {
  author: Caller;
  /** A person approved exactly this definition. */
  approved: boolean;
  /** On the timeline. */
  createdMs: number;
  stopCount: number;
  /** Shared by the automations that one sentence made. */
  batch?: string;
  said?: string;
}

export interface LeftOut {
  paused?: boolean;
  /** The end of the pause, on the timeline. */
  untilMs?: number;
  /** Local dates, as `2027-03-11`. */
  dates?: string[];
  next?: boolean;
}

/** What it remembers between runs and across restarts. */
export interface AutomationState {
  /** The local time up to which every slot has been run or logged. */
  cursor?: number;
  /** Whether its `when`, `while` or `between` was last found to hold. */
  met?: boolean;
  /** It was met, and its reading has been lost since. */
  isBlind?: boolean;
  paused?: boolean;
  /** Bridle paused it: its author's rights are gone, or a device that it names is. */
  pausedFor?: "rights" | "missing";
  /** Its pause is a rain delay. */
  isRainDelayed?: boolean;
  /** Local dates on which it does not run, as `2027-03-11`. */
  skipDates?: string[];
  skipNext?: boolean;
  /** By device. */
  leftOut?: Record<string, LeftOut>;
  /** A person's seasonal percentage. */
  adjust?: number;
  /** It will not fire again, and stays only for the run under way. */
  isSpent?: boolean;
  /** Of one in the config that has been edited: its entry there. The edit lasts while that stays the same. */
  original?: Source;
}

export interface Automation extends Terms {
  id: string;
  source: Source;
  definition: Definition;
  /** Only the config can remove it. */
  isConfigured: boolean;
  /** It stands for this thermostat device, and is changed through it. */
  dial?: string;
  state: AutomationState;
}

export type Configured = Record<string, Pick<Automation, "source" | "definition" | "dial">>;
