import { chineseNumber, englishNumberAt } from "./numbers.js";

/** "twenty-four hours" becomes "24 hours". */
export function inDigits(text: string): string {
  const words = text
    .toLowerCase()
    .replace(/[零一二两三四五六七八九十百]+/g, (numeral) => String(chineseNumber(numeral) ?? numeral))
    .split(/\s+|(?<=[a-z])-(?=[a-z])/);
  const read: string[] = [];
  for (let at = 0; at < words.length; ) {
    const number = englishNumberAt(words, at);
    read.push(String(number?.value ?? words[at]));
    at = number?.end ?? at + 1;
  }
  return read.join(" ");
}
