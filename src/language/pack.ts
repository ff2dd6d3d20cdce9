/** Everything that is particular to one language. docs/language.md says how to add one. */
import type { Replies } from "./en/replies.js";
import type { Lexicon } from "./roles.js";

export interface SpokenNumber {
  value: number;
  /** The index after its last word. */
  end: number;
}

export interface Spelling {
  /** The words that a contraction stands for. */
  expand(word: string): string[];
  singular(word: string): string;
  numberAt(words: readonly string[], start: number): SpokenNumber | undefined;
  hasDecimalComma?: boolean;
  /** What may stand between the parts of a word that is made of two. Absent if such words are rare. */
  joints?: string[];
}

export interface Pack {
  spelling: Spelling;
  lexicons: Lexicon[];
  /** Puts the symbols of a time into the order that `read/times.ts` reads. */
  timeOrder: [RegExp, string][];
  /** Sources of patterns, over lower-case words without punctuation. */
  phrases: Record<"courtesy" | "emergency" | "stop" | "yes" | "no", string>;
  replies: Replies;
}
