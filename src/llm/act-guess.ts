/**
 * A rough guess at how the line starts, for speed alone. A guessed token that rides with the prompt costs under half
 * of a pass of its own; a wrong guess wastes that time and nothing else.
 */
import { phraseAt, spansOf } from "../language/lexicon.js";
import { toWords } from "../language/words.js";

/** Empty when there is no good guess. */
export function guessLine(said: readonly string[]): string {
  const words = toWords(said.join(" "));
  const [verb] = spansOf(words, "verb");
  if (!verb || spansOf(words, "negation").length > 0) return "";
  const idle = spansOf(words, "verb", "turn", "filler", "opener", "determiner");
  const kept = words.filter(
    (_, at) => !idle.some(({ start, end }) => at >= start && at < end) && !phraseAt(words, at, "to"),
  );
  return [verb.meaning, ...kept.map(({ text }) => text)].join(" ");
}
