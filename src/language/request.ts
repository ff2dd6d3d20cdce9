/**
 * What was asked, as every reader gives it: clauses, each with a kind, a few choices, and spans of the speaker's own
 * words by role. Code reads the spans, and never the sentence. models/training/labelling.md says what each name means.
 */

const commandKinds = [
  "on",
  "off",
  "stop",
  "toggle",
  "open",
  "close",
  "lock",
  "unlock",
  "set",
  "up",
  "down",
  "play",
  "pause",
  "next",
  "previous",
  "mute",
  "unmute",
  "dock",
  "press",
] as const;
const questionKinds = [
  "read",
  "check",
  "compare",
  "history",
  "why",
  "status",
  "running",
  "recap",
  "list",
  "due",
  "help",
  "time",
] as const;
const ruleKinds = ["run", "skip", "suspend", "resume", "cancel", "change", "release", "save"] as const;
const noteKinds = ["remember", "recall", "forget", "teach", "unlearn", "phrases"] as const;
const idleKinds = ["leave", "thanks", "none"] as const;

export const kinds = [
  ...commandKinds,
  "hold",
  "tell",
  "again",
  "undo",
  ...questionKinds,
  ...ruleKinds,
  ...noteKinds,
  ...idleKinds,
] as const;

/** A clause has at most one from each list. */
export const choices = {
  topic: [
    "light",
    "volume",
    "temperature",
    "heat",
    "cool",
    "speed",
    "water",
    "air",
    "clean",
    "shade",
    "humidity",
    "moisture",
    "level",
  ],
  manner: ["bit", "fully", "slowly", "hint", "turn", "once"],
  link: ["then", "apart", "else"],
  figure: [
    "lowest",
    "highest",
    "mean",
    "total",
    "duration",
    "count",
    "last",
    "first",
    "trend",
    "any",
    "all",
    "which",
    "many",
    "more",
    "less",
  ],
} as const;

export const subjectRoles = ["when", "if", "while", "unless", "till", "or"] as const;
export const testRoles = [
  "on",
  "off",
  "open",
  "closed",
  "locked",
  "unlocked",
  "above",
  "below",
  "equal",
  "high",
  "low",
  "ready",
  "is",
] as const;
export const timeRoles = ["for", "at", "until", "by", "over", "gap", "times", "held", "than"] as const;
export const roles = [
  "target",
  "value",
  "not",
  "old",
  "with",
  "odd",
  "say",
  "means",
  ...timeRoles,
  ...subjectRoles,
  ...testRoles,
] as const;

export type Kind = (typeof kinds)[number];
export type CommandKind = (typeof commandKinds)[number];
export type Role = (typeof roles)[number];
export type Choices = { [List in keyof typeof choices]?: (typeof choices)[List][number] };
export type Topic = NonNullable<Choices["topic"]>;

export interface Span {
  role: Role;
  text: string;
}

export interface Clause extends Choices {
  kind: Kind;
  /** In the order said. */
  spans: Span[];
}

export type Request = Clause[];

/** One way to read an utterance. `odds` are against the likeliest, which has 1. */
export interface Reading {
  request: Request;
  odds: number;
}

export function isOneOf<T extends string>(list: readonly T[], word: string | undefined): word is T {
  return (list as readonly (string | undefined)[]).includes(word);
}

export const isCommand = ({ kind }: Clause) => isOneOf(commandKinds, kind);
export const isQuestion = ({ kind }: Clause) => isOneOf(questionKinds, kind) || kind === "recall";
export const isIdle = ({ kind }: Clause) => isOneOf(idleKinds, kind);

export function spansIn({ spans }: Clause, ...wanted: readonly Role[]): Span[] {
  return spans.filter(({ role }) => wanted.includes(role));
}

/** The words in one role. Empty if there are none. */
export function said(clause: Clause, role: Role): string {
  return spansIn(clause, role)
    .map(({ text }) => text)
    .join(" ");
}

export function has(clause: Clause, ...wanted: readonly Role[]): boolean {
  return spansIn(clause, ...wanted).length > 0;
}

export function without(clause: Clause, ...unwanted: readonly Role[]): Clause {
  return { ...clause, spans: clause.spans.filter(({ role }) => !unwanted.includes(role)) };
}

/** The clause with these spans in place of its own in the same roles. */
export function withSpans(clause: Clause, spans: Span[]): Clause {
  return { ...clause, spans: [...without(clause, ...spans.map(({ role }) => role)).spans, ...spans] };
}

/** Undefined if the word is in no list. */
export function choiceOf(word: string): Choices | undefined {
  const list = Object.entries(choices).find(([, words]) => isOneOf<string>(words, word))?.[0];
  return list === undefined ? undefined : { [list]: word };
}

export function choicesIn({ topic, manner, link, figure }: Choices): string[] {
  return [topic, manner, link, figure].filter((choice) => choice !== undefined);
}
