/** Numbers as people say them. */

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

export interface SpokenNumber {
  value: number;
  /** The index after its last word. */
  end: number;
}

/** "nine thirty" is two numbers; "a hundred and twenty one point five" is one. */
export function englishNumberAt(words: readonly string[], start: number): SpokenNumber | undefined {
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

const chineseScales: Record<string, number> = { 十: 10, 百: 100, 千: 1_000 };
const chineseDigit = (character: string) =>
  "零一二三四五六七八九".indexOf(character.replace("两", "二").replace("〇", "零"));

/** Undefined for a guess such as 三四 ("three or four"). */
export function chineseNumber(text: string): number | undefined {
  const [whole = "", fraction] = text.split("点");
  let total = 0;
  let digit: number | undefined;
  // In 两千七 the last digit counts hundreds.
  let lastPlace = 1;
  for (const character of whole) {
    const scale = chineseScales[character];
    if (scale) {
      total += (digit ?? 1) * scale;
      digit = undefined;
      lastPlace = scale / 10;
    } else if (chineseDigit(character) === 0) lastPlace = 1;
    else if (digit !== undefined) return undefined;
    else digit = chineseDigit(character);
  }
  total += (digit ?? 0) * lastPlace;
  return fraction ? total + chineseDigit(fraction) / 10 : total;
}
