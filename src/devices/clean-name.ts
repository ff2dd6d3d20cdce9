const nameLengthMax = 100;

/** An announced name may come from anyone, so it becomes one short line with nothing invisible in it. */
export function cleanName(given: unknown): string | undefined {
  if (typeof given !== "string" && typeof given !== "number") return undefined;
  const line = String(given)
    .slice(0, 4 * nameLengthMax)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .replace(/[\p{Cf}\p{Cs}]/gu, "");
  return [...line.trim()].slice(0, nameLengthMax).join("").trim() || undefined;
}
