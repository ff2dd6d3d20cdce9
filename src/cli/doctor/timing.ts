import { formatDuration } from "../../core/duration.js";

/** A slow board gets fewer tries, so that the whole still takes about a minute. */
const budgetMs = 4_000;

/** The first input pays for loading, so `usualMs` is the median of the others, of which one is always tried. */
export async function timeEach<T>(
  inputs: T[],
  work: (input: T, index: number) => Promise<unknown>,
): Promise<{ firstMs: number; usualMs: number }> {
  const times: number[] = [];
  for (const [index, input] of inputs.entries()) {
    const startedMs = performance.now();
    await work(input, index);
    times.push(performance.now() - startedMs);
    if (times.slice(1).reduce((sum, ms) => sum + ms, 0) > budgetMs) break;
  }
  const [firstMs = 0, ...others] = times;
  return { firstMs, usualMs: others.sort((a, b) => a - b)[others.length >> 1] ?? firstMs };
}

export function inWords(ms: number): string {
  return ms < 1_000 ? `${Number(ms.toPrecision(2))} ms` : formatDuration(ms);
}
