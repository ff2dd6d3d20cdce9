/** What the acting model reads and writes. The training data is built by these same functions. */

import type { Request } from "../language/request.js";

export const articles = /^(?:(?:the|an?|my|our|your|some|die|der|das|den|dem) )+/;

/** Lower case with single spaces, and free of the marks that the action language reserves. */
export function plainSpeech(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[‘’`]/g, "'")
    .replace(/[“”]/g, '"')
    .replaceAll("@", " at ")
    .replaceAll(";", ",")
    .replace(/[~=<>|\s]+/g, " ")
    .replace(/[.! ]+$/, "")
    .trim();
}

/**
 * Follows the model's start token. Each part opens with a space, so that a word is the same tokens
 * where it is said and where it is copied. `shortlist` holds device names, for a wish that names none.
 */
export function actPrompt(utterance: string, shortlist?: readonly string[]): string {
  const contextLine = shortlist ? ` devices: ${shortlist.join(", ").toLowerCase()} |` : "";
  return `${contextLine} ${plainSpeech(utterance)} =>`;
}

/** The model writes no punctuation, no article in a target, and nothing that the speaker took back. */
export function inModelWords(request: Request): Request {
  return request.map((clause) => ({
    ...clause,
    spans: clause.spans.flatMap(({ role, text }) => {
      const words = copyableWords(text).filter((word) => role !== "target" || !articles.test(`${word} `));
      return words.length > 0 && role !== "old" ? { role, text: words.join(" ") } : [];
    }),
  }));
}

export function actAnswer(actionLine: string): string {
  return ` ${actionLine}\n`;
}

/** The words that an action may copy: numbers such as 21.5 and 6:30 are whole, punctuation is left out. */
export function copyableWords(utterance: string, shortlist: readonly string[] = []): string[] {
  const text = plainSpeech(`${shortlist.join(", ")} ${utterance}`);
  return text.match(/(?:(?<!\S)-(?=\d))?[\p{L}\p{N}]+(?:['.:/-][\p{L}\p{N}]+)*(?:%|°[cf]?)?/gu) ?? [];
}
