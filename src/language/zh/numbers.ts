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
