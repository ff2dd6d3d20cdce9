/** Text as words. Utterances, names and the lexicon all pass through here, so they compare alike. */
import { type Locale, spellingOf } from "./packs.js";
import { chineseNumber } from "./zh/numbers.js";

/** A word, a whole number or one Chinese character. */
export interface Word {
  /** As said, in lower case. */
  text: string;
  /** What it is compared by: singular, without accents, a number in digits. */
  key: string;
  number?: number;
  /** It ended in an s that the key lacks. */
  plural: boolean;
  /** Punctuation stands before it. */
  pause: boolean;
  start: number;
  end: number;
  /** Whose lexicon gives it its meanings. */
  locale: Locale;
}

const numeral = "[零〇一二两三四五六七八九十百千]";
const letter = String.raw`(?:(?!\p{sc=Han})[\p{L}\p{M}])`;
const piece = new RegExp(
  [
    String.raw`百分[之比]|'s\b|[ap]\.m\b\.?|a/c\b|\d+(?:[:/]\d+)+|\d+(?:st|nd|rd|th)\b`,
    String.raw`((?:(?<![a-z\d-])-)?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+(?:\.\d+)?|(?<![\p{L}.])\.\d+))`,
    `(${numeral}(?:(?!百分)${numeral})*(?:点${numeral}(?=度|摄))?)`,
    String.raw`\p{sc=Han}|${letter}+(?:'${letter}+)?`,
    String.raw`([,;:.!?。、—–]|\s-\s)`,
    String.raw`[^\s'()/_#*\p{Cf}-]`,
  ].join("|"),
  "gu",
);

const han = /\p{sc=Han}/u;

export function isChinese(text: string): boolean {
  return han.test(text);
}

/** The text that a word's `start` and `end` count in. */
export function plainText(text: string): string {
  return text.normalize("NFKC").toLowerCase().replace(/[‘’`]/g, "'").replaceAll("−", "-");
}

export function toWords(text: string, locale: Locale = "en"): Word[] {
  const { expand, singular, hasDecimalComma } = spellingOf(locale);
  const plain = hasDecimalComma ? plainText(text).replace(/(?<=\d),(?=\d)/g, ".") : plainText(text);
  const words: Word[] = [];
  piece.lastIndex = 0;
  let pause = false;
  // Not `matchAll`, which copies the pattern at every call.
  for (let found = piece.exec(plain); found; found = piece.exec(plain)) {
    const { 0: said, 1: digits, 2: numerals, 3: punctuation, index: start } = found;
    if (punctuation) {
      pause = words.length > 0;
      continue;
    }
    const number = digits
      ? Number(digits.replaceAll(",", ""))
      : numerals
        ? chineseNumber(numerals)
        : undefined;
    for (const part of expand(said)) {
      const bare = /^[ -~]*$/.test(part) ? part : part.normalize("NFD").replace(/[\u0300-\u036f]/g, "");
      const key = number === undefined ? singular(bare) : String(number);
      const plural = number === undefined && key !== bare;
      words.push({ text: part, key, number, plural, pause, start, end: start + said.length, locale });
      pause = false;
    }
  }
  return joinNumbers(words, locale);
}

function joinNumbers(words: Word[], locale: Locale): Word[] {
  const { numberAt } = spellingOf(locale);
  const texts = words.map((word) => word.text);
  const joined: Word[] = [];
  for (let at = 0; at < words.length; at++) {
    let spoken = numberAt(texts, at);
    const pauseAt = spoken ? words.slice(at + 1, spoken.end).findIndex((word) => word.pause) : -1;
    if (pauseAt >= 0) spoken = numberAt(texts.slice(0, at + 1 + pauseAt), at);
    const word = words[at] as Word;
    if (!spoken) joined.push(word);
    else {
      joined.push({ ...merge(words.slice(at, spoken.end), String(spoken.value)), number: spoken.value });
      at = spoken.end - 1;
    }
  }
  return joined;
}

/** Several words as one. */
export function merge(words: readonly Word[], key: string): Word {
  const last = words.at(-1) as Word;
  return {
    ...(words[0] as Word),
    text: textOf(words),
    key,
    number: undefined,
    plural: last.plural,
    end: last.end,
  };
}

export function textOf(words: readonly Word[]): string {
  return words
    .map((word, at) => (at === 0 || words[at - 1]?.end === word.start ? word.text : ` ${word.text}`))
    .join("");
}

export function keyOf(words: readonly Word[]): string {
  return words.length === 1 ? (words[0] as Word).key : words.map((word) => word.key).join(" ");
}
