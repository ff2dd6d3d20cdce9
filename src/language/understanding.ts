/** What comes of an utterance, and what a session keeps of it. */
import type { Expression } from "../devices/condition.js";
import type { ToolCall, ToolResult } from "../tools/calls.js";
import type { Request, Role } from "./request.js";

/** What the session's previous turn was about, for "it", "the other one" and "a bit more". Stored as JSON. */
export interface Focus {
  devices: string[];
  request: Request;
  /** After "and the other one", what "them" means. */
  gathered?: string[];
  /** The other devices that were last commanded before it, which "both" takes in. */
  previous?: string[];
  /** The automations that it set up, changed or told of. */
  rules?: string[];
  /** Its calls, if they were read back and have had no yes. */
  pending?: ToolCall[];
  /** The commands that it sent. */
  sent?: ToolCall[];
  /** The calls that put back what it changed, for "undo that". */
  undo?: ToolCall[];
}

/** What is known besides the words. */
export interface Scene {
  /** The id of the speaker's area. */
  area?: string;
  /** It was said aloud, so it came from some room even if `area` does not say which. */
  isSpoken?: boolean;
  focus?: Focus;
}

/** A question back to the speaker, with whatever is needed to finish once it is answered. Stored as JSON. */
export interface Clarification {
  text: string;
  utterance: string;
  request: Request;
  /** The ids of the devices or automations to choose from. */
  candidates: string[];
  /** The words that are in doubt. */
  about?: string;
  /** In place of a choice, it asks for words in this role, for the clause at this index. */
  wants?: { role: Role; index: number };
  /** The answers to earlier questions about the same utterance, by their `about`. */
  chosen?: Record<string, string[]>;
}

/** A question that wants a yes or no, a list or a count. A device with no test gets no verdict. */
export interface Enquiry {
  form: "is" | "any" | "all" | "which" | "many";
  tests: Record<string, Expression>;
}

export interface PlannedCall extends ToolCall {
  /** On a `read`, for the reply. */
  asks?: Enquiry;
  /** On a `set` that gives a run under way a new end: its whole length. */
  wholeMs?: number;
}

/** Every target is resolved. All but `calls` becomes the next turn's focus. */
export interface Plan {
  calls: PlannedCall[];
  request: Request;
  devices: string[];
  gathered?: string[];
  rules?: string[];
  /** A condition was looked at and does not hold, so the calls only read. */
  isUnmet?: boolean;
}

export type Understanding =
  | ({ kind: "calls" } & Plan)
  /** Bridle's own suggestion, or a reading that it doubts. A yes carries it out. */
  | ({ kind: "offer"; text: string } & Plan)
  | { kind: "question"; question: Clarification }
  /** Understood, but it cannot be done: no such device, or no such action on it. */
  | { kind: "declined"; text: string; request?: Request }
  /** Nothing is to be done. It is `open` if the words may still be meant for a note, a skill or the talking model. */
  | { kind: "nothing"; text: string; isOpen?: boolean };

export interface CallOutcome {
  call: PlannedCall;
  result: ToolResult;
}
