/** English: numbers, contractions and plurals. */
import type { Spelling, SpokenNumber } from "../pack.js";

const small =
  "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen";
const tens = "twenty thirty forty fifty sixty seventy eighty ninety";
const englishNumbers = new Map<string, number>([
  ...small.split(" ").map((word, index) => [word, index] as const),
  ...tens.split(" ").map((word, index) => [word, 20 + 10 * index] as const),
  ["fourty", 40],
  ["ninty", 90],
  ["nought", 0],
]);

/** Reads one spoken number. It takes all of "a hundred and twenty one point five", and only the nine of "nine thirty". */
function numberAt(words: readonly string[], start: number): SpokenNumber | undefined {
  // The "03" of a name is said "zero three". Among other digits, as in a PIN, each stands alone.
  const isDigit = (word = "") => /^\d/.test(word) || englishNumbers.has(word) || word === "oh";
  const isApart = !isDigit(words[start - 1]) && !isDigit(words[start + 2]);
  const padded = words[start] === "zero" ? englishNumbers.get(words[start + 1] ?? "") : undefined;
  if (padded && padded < 10 && isApart) return { value: padded, end: start + 2 };
  const whole = scaled(words, start, "thousand", 1_000, (at) =>
    scaled(words, at, "hundred", 100, (from) => belowHundred(words, from)),
  );
  if (!whole || words[whole.end] !== "point") return whole;
  let digits = "";
  let end = whole.end + 1;
  for (; (englishNumbers.get(words[end] ?? "") ?? 10) < 10; end++)
    digits += englishNumbers.get(words[end] ?? "");
  return digits ? { value: Number(`${whole.value}.${digits}`), end } : whole;
}

function scaled(
  words: readonly string[],
  start: number,
  name: string,
  scale: number,
  smallerAt: (start: number) => SpokenNumber | undefined,
): SpokenNumber | undefined {
  const count = smallerAt(start);
  const scaleAt = count?.end ?? (words[start] === "a" ? start + 1 : start);
  if (words[scaleAt] !== name) return count;
  const rest = smallerAt(words[scaleAt + 1] === "and" ? scaleAt + 2 : scaleAt + 1);
  return { value: (count?.value ?? 1) * scale + (rest?.value ?? 0), end: rest?.end ?? scaleAt + 1 };
}

function belowHundred(words: readonly string[], start: number): SpokenNumber | undefined {
  const value = englishNumbers.get(words[start] ?? "");
  if (value === undefined) return undefined;
  const units = englishNumbers.get(words[start + 1] ?? "") ?? 0;
  return value >= 20 && units > 0 && units < 10
    ? { value: value + units, end: start + 2 }
    : { value, end: start + 1 };
}

const endings: Record<string, string> = { d: "would", ll: "will", m: "am", re: "are", ve: "have" };
const takesIs = new Set(["what", "it", "that", "how", "where", "there", "who", "here", "he", "she"]);
const negated =
  /^(do|does|did|is|are|was|were|ca|wo|would|should|could|must|need|has|have|had)n'?t$|^(can)not$/;

function expand(word: string): string[] {
  if (word === "whats") return ["what", "is"];
  if (word === "'s") return [word];
  if (/^[ap]\.m|^a\/c/.test(word)) return [word.replace(/[./]/g, "")];
  const [, auxiliary, can] = negated.exec(word) ?? [];
  const stem = auxiliary ?? can;
  if (stem) return [stem === "ca" ? "can" : stem === "wo" ? "will" : stem, "not"];
  const [head = "", ending] = word.split("'");
  if (ending === undefined) return [word];
  if (ending === "s") return [head, takesIs.has(head) ? "is" : "'s"];
  return Object.hasOwn(endings, ending) ? [head, endings[ending] ?? ""] : [head + ending];
}

function singular(word: string): string {
  if (word === "tvs" || word === "acs") return word.slice(0, -1);
  if (word.length < 4 || !word.endsWith("s") || /(?:ss|us|is|stairs|^does|^yes|doors)$/.test(word)) {
    return word === "doors" ? "door" : word;
  }
  if (/[^aeiou]ies$/.test(word) && word.length > 4) return `${word.slice(0, -3)}y`;
  return word.slice(0, /(?:ch|sh|ss|x|to)es$/.test(word) ? -2 : -1);
}

export const spelling: Spelling = { expand, singular, numberAt };
