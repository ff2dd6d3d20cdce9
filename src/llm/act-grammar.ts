/**
 * What may come next in an action line. A line is a list of pieces, each a word or a mark with the
 * space ahead of it. Every line that this grammar can finish is one that `parseLine` accepts.
 */
import { marks } from "../language/read/line.js";
import { choices, kinds, roles } from "../language/request.js";

const endOfLine = "\n";

const piece = (word: string) => ` ${word}`;
const kindPieces = kinds.map(piece);
const choicePieces = Object.values(choices).flat().map(piece);
const rolePieces = roles.filter((role) => role !== "target" && role !== "value").map(piece);
const choiceMark = piece(marks.choice);
const valueMark = piece(marks.value);
const spanMark = piece(marks.span);

/** `said` is the words that may be copied, each as often in one phrase as it was said. */
export function nextPieces(line: readonly string[], said: readonly string[]): string[] {
  const last = line.at(-1);
  if (last === undefined) return kindPieces;
  if (last === endOfLine) return [];
  if (line[0] === piece("none")) return [endOfLine];
  if (last.endsWith(marks.next)) return kindPieces;
  if (last === choiceMark) return choicePieces;
  if (last === spanMark) return rolePieces;

  const afterVerb = line.slice(line.findLastIndex((text) => text.endsWith(marks.next)) + 2);
  const markAt = afterVerb.findLastIndex((text) => [choiceMark, valueMark, spanMark].includes(text));
  const openMark = afterVerb[markAt];
  const unused = said.map(piece);
  for (const text of afterVerb.slice(markAt + (openMark === spanMark ? 2 : 1))) {
    if (unused.includes(text)) unused.splice(unused.indexOf(text), 1);
  }
  const words = [...new Set(unused)];
  // A tokenizer may join a closing symbol to the mark after it, as in "40%;".
  words.push(...words.filter((word) => /[%°]$/.test(word)).map((word) => word + marks.next));
  if (last === valueMark) return words;

  const laterMarks = [
    ...(openMark === undefined || openMark === choiceMark ? [choiceMark] : []),
    ...(said.length > 0 && (openMark === undefined || openMark === choiceMark) ? [valueMark] : []),
    ...(said.length > 0 ? [spanMark] : []),
  ];
  return [...(openMark === choiceMark ? [] : words), ...laterMarks, marks.next, endOfLine];
}
