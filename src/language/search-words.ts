/** The words of a text that are worth searching notes for. */
import { commonWords, idleLeft } from "./en/forms.js";
import { commonCharacters } from "./zh/words.js";

export const common = new Set(`${commonWords} ${commonCharacters}`.split(/\s+/));

/** Lower case, without punctuation. Each Chinese character stands as a word. */
export function plain(text: string): string {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\p{sc=Han}/gu, " $& ")
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, " ")
    .trim();
}

export function keywords(text: string): string[] {
  const words = plain(text).replace(idleLeft, "").split(" ");
  return [...new Set(words)].filter((word) => word && !common.has(word)).slice(0, 16);
}
