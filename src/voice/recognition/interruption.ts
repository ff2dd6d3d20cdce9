/** Finds a person's "stop" in sound that also holds Bridle's own voice. */
import { plainWords, soundOf } from "./words.js";

export const emergencyPhrases = ["emergency stop", "stop everything"];

/** `alone` is a "stop" that only Bridle's words follow; `within` may be the start of something longer. */
export type Interruption = "emergency" | "alone" | "within";

/** The phonetic codes of words that a microphone could take for "stop". */
const likeStop = /STP|^TP$|XP$/;

/** A phrase whose words Bridle is itself saying is never taken for a person's. */
export function interruptionIn(transcript: string, ownWords: string): Interruption | undefined {
  const [heard, own] = [plainWords(transcript), plainWords(ownWords)];
  const isOwn = (word: string) =>
    own.some((said) =>
      word === "stop" ? likeStop.test(soundOf([said])) : soundOf([said]).startsWith(soundOf([word])),
    );
  const at = heard.lastIndexOf("stop");
  if (at < 0 || /^(not|don't|never)$/.test(heard[at - 1] ?? "")) return undefined;
  const around = ` ${heard.slice(Math.max(0, at - 1), at + 2).join(" ")} `;
  if (emergencyPhrases.some((phrase) => around.includes(` ${phrase} `) && !phrase.split(" ").every(isOwn))) {
    return "emergency";
  }
  if (isOwn("stop")) return undefined;
  return heard.slice(at + 1).every(isOwn) ? "alone" : "within";
}
