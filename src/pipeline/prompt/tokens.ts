/** Budgets must hold for any model, so tokens are estimated. */
const piece = /[a-z]{1,7}|\S|\n/giu;

export function countTokens(text: string): number {
  return text.match(piece)?.length ?? 0;
}

/** What is cut off is named, so that the model knows there is more. */
export function cutToTokens(text: string, tokensMax: number): string {
  let count = 0;
  for (const { index } of text.matchAll(piece)) {
    if (++count > tokensMax)
      return `${text.slice(0, index).trimEnd()}\n[cut: ${text.length - index} more characters]`;
  }
  return text;
}

/** Short texts stay whole, and the long ones share what is left. */
export function shareTokens(texts: string[], tokensMax: number): string[] {
  const sizes = texts.map(countTokens).sort((a, b) => a - b);
  let left = tokensMax;
  for (const [at, size] of sizes.entries()) {
    const share = Math.floor(left / (sizes.length - at));
    if (size > share) return texts.map((text) => cutToTokens(text, share));
    left -= size;
  }
  return texts;
}
