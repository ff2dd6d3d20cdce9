/** What the acting model reads and writes. The training data is built by these same functions. */

/** The one optional line ahead of the utterance. */
export type ActContext =
  /** The action line of the previous turn, for "and the other one". */
  | { kind: "last"; text: string }
  /** The action line that Bridle asked a question about. */
  | { kind: "asked"; text: string }
  /** Comma-separated device names, for a wish that names none. */
  | { kind: "devices"; text: string };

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
 * where it is said and where it is copied.
 */
export function actPrompt(utterance: string, context?: ActContext): string {
  const contextLine = context ? ` ${context.kind}: ${context.text.toLowerCase()} |` : "";
  return `${contextLine} ${plainSpeech(utterance)} =>`;
}

export function actAnswer(actionLine: string): string {
  return ` ${actionLine}\n`;
}

/** The words that an action may copy: numbers such as 21.5 and 6:30 are whole, punctuation is left out. */
export function copyableWords(utterance: string, context?: ActContext): string[] {
  const text = plainSpeech(`${context?.text ?? ""} ${utterance}`);
  return text.match(/(?:(?<!\S)-(?=\d))?[\p{L}\p{N}]+(?:['.:/-][\p{L}\p{N}]+)*(?:%|°[cf]?)?/gu) ?? [];
}
