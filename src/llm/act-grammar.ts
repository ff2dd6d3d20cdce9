/**
 * What may come next in an action line. A line is a list of pieces, each a word or a mark with the
 * space ahead of it. Every line that this grammar can finish is one that `parseActions` accepts.
 */
import { marks, noAction, topics, verbs } from "../language/action.js";

const endOfLine = "\n";

const piece = (word: string) => ` ${word}`;
const verbPieces = verbs.map(piece);
const topicPieces = topics.map(piece);
const topicMark = piece(marks.topic);
const valueMark = piece(marks.value);
const whenMark = piece(marks.when);

/** `said` is the words that may be copied, each as often in one phrase as it was said. */
export function nextPieces(line: readonly string[], said: readonly string[]): string[] {
  const last = line.at(-1);
  if (last === undefined) return [...verbPieces, piece(noAction)];
  if (last === endOfLine) return [];
  if (line[0] === piece(noAction)) return [endOfLine];
  if (last.endsWith(marks.next)) return verbPieces;
  if (last === topicMark) return topicPieces;

  const afterVerb = line.slice(line.findLastIndex((text) => text.endsWith(marks.next)) + 2);
  const markAt = afterVerb.findLastIndex((text) => [topicMark, valueMark, whenMark].includes(text));
  const openMark = afterVerb[markAt];
  const unused = said.map(piece);
  for (const text of afterVerb.slice(markAt + 1)) {
    if (unused.includes(text)) unused.splice(unused.indexOf(text), 1);
  }
  const words = [...new Set(unused)];
  // A tokenizer may join a closing symbol to the mark after it, as in "40%;".
  words.push(...words.filter((word) => /[%°]$/.test(word)).map((word) => word + marks.next));
  if (last === valueMark || last === whenMark) return words;

  const laterMarks = [
    ...(openMark === undefined ? [topicMark] : []),
    ...(said.length > 0 && (openMark === undefined || openMark === topicMark) ? [valueMark] : []),
    ...(said.length > 0 ? [whenMark] : []),
  ];
  return [...(openMark === topicMark ? [] : words), ...laterMarks, marks.next, endOfLine];
}
