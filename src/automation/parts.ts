import type { Caller } from "../core/caller.js";
import type { DeviceRegistry } from "../devices/registry.js";
import type { Alerts } from "../observability/alerts.js";
import type { Log } from "../observability/event-log.js";
import type { CommandOutcome } from "../safety/command.js";
import type { Safety } from "../safety/safety.js";
import type { TimerParts } from "../store/timers.js";
import type { Executor } from "../tools/executor.js";
import type { Automation } from "./automation.js";
import type { Calendar } from "./calendar.js";
import type { Definition } from "./definition.js";
import type { Step } from "./step.js";

/** Puts a question to whatever model there is, and gives its reply. Rejects if there is no answer. */
export type Ask = (request: { text: string; caller: Caller; signal: AbortSignal }) => Promise<string>;

/** For logs, approvals and the API. The language folder does the wording. */
export interface Wording {
  definition(definition: Definition): string;
  steps(steps: Step[]): string;
  outcome(outcome: CommandOutcome): string;
}

/** What the harness hands to this folder. */
export interface AutomationParts extends TimerParts {
  registry: DeviceRegistry;
  safety: Safety;
  executor: Executor;
  wording: Wording;
  alerts: Alerts;
  log: Log;
  calendar: Calendar;
  ask: Ask;
  /** The config's `one_at_a_time`. */
  turnGroups: string[][];
  /** Mock mode: nothing is sent to any device. */
  isMock: boolean;
}

export interface EngineParts extends AutomationParts {
  /** In the owner's words. */
  nameOf(automation: Automation): string;
}
