import type { Caller } from "../core/caller.js";
import type { State } from "../devices/device.js";
import type {
  CallOutcome,
  Clarification,
  Focus,
  Locale,
  PlannedCall,
  Say,
  Scene,
  Understanding,
  Verdict,
} from "../language/index.js";
import type { CommandStatus } from "../safety/command.js";

export const stopReasons = [
  "done",
  "needs_input",
  "needs_approval",
  "refused",
  "step_limit",
  "repeating",
  "timeout",
  "cancelled",
  "error",
] as const;
export type StopReason = (typeof stopReasons)[number];

export type Route = "matcher" | "model" | "none";

/** The one question that a session may have open. */
export type OpenQuestion =
  | { kind: "which"; question: Clarification }
  | { kind: "approval"; ids: string[]; wantsPin: boolean }
  /** A tool read back what it would set up. A yes runs the calls again as `confirmed`. */
  | { kind: "read_back"; calls: PlannedCall[] }
  /** Bridle suggests these calls, doubts them, or may have misheard the words. */
  | { kind: "proposal"; calls: PlannedCall[] };

/** What a session carries from one turn to the next. Times are on the timeline. */
export interface SessionState {
  focus?: { value: Focus; atMs: number };
  question?: { value: OpenQuestion; atMs: number; stopCount: number };
  /** The latest run that sent a command, for a bare "stop". */
  lastActed?: { run: string; atMs: number };
  /** Said ahead of the next reply, such as that a restart cut the last turn short. */
  news?: string;
}

/** Add to this interface by declaration merging, one key for each of your layers. */
// biome-ignore lint/suspicious/noEmptyInterface: users extend it
export interface TurnData {}

/** Hints for whatever shows the reply. */
export interface Delivery {
  /** There is no reply, and nothing should be shown. */
  silent?: true;
  /** The run or message that it answers. */
  replyTo?: string;
  asVoice?: true;
}

export interface Turn {
  readonly runId: string;
  readonly session: string;
  readonly caller: Readonly<Caller>;
  readonly signal: AbortSignal;
  /** What the previous turn asked, if it is still open. */
  readonly question?: OpenQuestion;
  /** The words may have been misheard. The engine reads back any call that is not a read. */
  readonly unsure: boolean;
  /** Every call made so far. Only the engine adds to it. */
  readonly outcomes: readonly CallOutcome[];
  readonly data: Partial<TurnData> & Record<string, unknown>;
  text: string;
  locale: Locale;
  /** Words a sentence in that language. */
  readonly say: Say;
  scene: Scene;
  /** Counts the passes, from 1. */
  step: number;
  route: Route;
  usage: { promptTokens: number; outputTokens: number };
  /** What the reader made of the words. */
  verdict?: Verdict;
  understanding?: Understanding;
  /** Waiting for the `execute` layer. */
  calls: PlannedCall[];
  /** Left open for the next turn. */
  ask?: OpenQuestion;
  /** Once an action has been tried, the engine builds the reply from the outcomes and ignores this. */
  reply?: string;
  stopReason?: StopReason;
  delivery?: Delivery;
  /** The devices and tools that the reply rests on. */
  sources: string[];
}

export interface ActionReport {
  device: string;
  set: State;
  status: CommandStatus;
  reason?: string;
  approvalId?: string;
}

export interface TurnResult {
  runId: string;
  reply: string;
  stopReason: StopReason;
  route: Route;
  actions: ActionReport[];
  sources: string[];
  /** The sort of question that the reply ends on, if the next turn may answer it. */
  asks?: OpenQuestion["kind"];
  delivery?: Delivery;
  promptTokens: number;
  outputTokens: number;
}
