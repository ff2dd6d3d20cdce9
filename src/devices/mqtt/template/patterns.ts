/** Regular expressions, on an engine whose time is linear, so that no pattern from the broker can hang the board. */
import { createRequire } from "node:module";
import { LRUCache } from "lru-cache";
import type { Matcher, RE2JS } from "re2js";
import { fail, type Py, paid, spend, tuple } from "./values.js";

const patternLengthMax = 256;
const instructionsMax = 2_000;
const compiled = new LRUCache<string, RE2JS>({ max: 32 });

function compile(pattern: string): RE2JS {
  if (pattern.length > patternLengthMax) fail("a pattern this long", "unsupported");
  // A render is synchronous, and few sites have a pattern at all.
  const engine: typeof RE2JS = createRequire(import.meta.url)("re2js").RE2JS;
  try {
    return engine.compile(pattern);
  } catch {
    return fail("a pattern that is not valid, or that looks ahead, behind or back", "unsupported");
  }
}

/** Each search may read all the text that is left, and is paid for as if it did. */
function* matchesOf(text: string, given: string, ignoreCase: boolean): Generator<Matcher> {
  const source = ignoreCase ? `(?i)${given}` : given;
  const known = compiled.get(source);
  const pattern = known ?? compile(source);
  const size = pattern.programSize();
  if (size > instructionsMax) fail("a pattern this large", "unsupported");
  if (!known) compiled.set(source, pattern);
  spend(known ? 1 : size);
  const matcher = pattern.matcher(text);
  for (let fromIndex = 0; ; fromIndex = matcher.end()) {
    spend(1 + (size * (text.length - fromIndex)) / 32);
    if (!matcher.find()) return;
    yield matcher;
  }
}

/** Where the first match begins, or -1. */
export function searchIndex(text: string, pattern: string, ignoreCase: boolean): number {
  for (const match of matchesOf(text, pattern, ignoreCase)) return match.start();
  return -1;
}

/** As Python's `findall`: whole matches, or the one group, or tuples of several. */
export function findAll(text: string, pattern: string, ignoreCase: boolean): Py[] {
  return Array.from(matchesOf(text, pattern, ignoreCase), (match) => {
    const groups = Array.from({ length: match.groupCount() }, (_none, index) =>
      paid(match.group(index + 1) ?? ""),
    );
    return groups.length > 1 ? tuple(groups) : (groups[0] ?? match.group());
  });
}

export function replaceAll(text: string, pattern: string, replacement: string, ignoreCase: boolean): string {
  let [result, fromIndex] = ["", 0];
  for (const match of matchesOf(text, pattern, ignoreCase)) {
    const group = (_all: string, digit?: string, name = "") =>
      paid(match.group(Number(digit ?? name) || name || 0) ?? "");
    result += text.slice(fromIndex, match.start()) + paid(replacement).replace(/\\(\d)|\\g<(\w+)>/g, group);
    fromIndex = match.end();
  }
  return result + text.slice(fromIndex);
}
