/** What the pipeline asks of the language folder. */
import type { Site } from "../devices/device.js";
import type { ToolCall, ToolResult } from "../tools/calls.js";
import type { Action } from "./action.js";

export type Tongue = "en" | "zh";

/** What the session's previous turn was about, for "it", "the other one" and "a bit more". Stored as JSON. */
export interface Focus {
  devices: string[];
  actions: Action[];
  /** The calls that put back what that turn changed, for "undo that". */
  undo?: ToolCall[];
}

/** What is known besides the words. */
export interface Scene {
  /** The id of the speaker's area. */
  area?: string;
  focus?: Focus;
}

/** A question back to the speaker, with whatever is needed to finish once it is answered. Stored as JSON. */
export interface Clarification {
  text: string;
  utterance: string;
  actions: Action[];
  candidates: string[];
  /** Which words of which action are in doubt. */
  about?: string;
  /** The answers to earlier questions about the same utterance, by their `about`. */
  chosen?: Record<string, string[]>;
}

/** A question that wants a yes or no, a list or a count. `state` is a meaning of the lexicon, such as `open`. */
export interface Enquiry {
  form: "is" | "any" | "all" | "which" | "count";
  state: string;
}

export interface PlannedCall extends ToolCall {
  /** On a `read`, for the reply. */
  asks?: Enquiry;
}

export type Understanding =
  /** Every target is resolved. `actions` and `devices` become the next turn's focus. */
  | { kind: "calls"; calls: PlannedCall[]; actions: Action[]; devices: string[] }
  | { kind: "question"; question: Clarification }
  /** Understood, but it cannot be done: no such device, or no such action on it. */
  | { kind: "declined"; text: string /** Names for a second pass of the model. */; shortlist?: string[] }
  /** The model's proposal does not fit what was said. `problem` is for the model, `text` for the person. */
  | { kind: "mismatch"; problem: string; text: string }
  /** Nothing was asked of Bridle. */
  | { kind: "nothing"; text: string };

/** What the model wrote when it was shown a shortlist. */
export interface Choice {
  actions: Action[];
  confidence?: number;
}

/** What else is known of the model's answer. */
export interface Passes {
  /** In the actions, from 0 to 1. */
  confidence?: number;
  choice?: Choice;
}

export interface CallOutcome {
  call: PlannedCall;
  result: ToolResult;
}

export interface Language {
  tongueOf(utterance: string): Tongue;
  /** The matcher. Undefined unless it accounts for every word. */
  match(utterance: string, scene: Scene): Understanding | undefined;
  /** Checks a model's actions against the utterance, and resolves them. Given a shortlist, call it again with the `choice`. */
  interpret(actions: Action[], utterance: string, scene: Scene, passes?: Passes): Understanding;
  /** Undefined if the utterance is no answer to the question. */
  answer(question: Clarification, utterance: string, scene: Scene): Understanding | undefined;
  /** Built from outcomes alone. A tool other than `set` and `read` speaks through its summary. */
  reply(outcomes: CallOutcome[], tongue: Tongue): string;
}

export type CreateLanguage = (site: Site) => Language;
