import { closest, distance } from "fastest-levenshtein";

/** The candidate that a mistyped word most likely meant, if any is near enough. */
export function closestOf(word: string, candidates: readonly string[]): string | undefined {
  if (candidates.length === 0) return undefined;
  const typed = word.toLowerCase().slice(0, 200);
  const nearest = closest(typed, candidates as string[]);
  return distance(typed, nearest) <= Math.max(2, Math.floor(typed.length / 3)) ? nearest : undefined;
}
