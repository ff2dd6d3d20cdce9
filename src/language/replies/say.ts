/**
 * Fills in a pack's sentences. In one, `{0}` is the first argument, and `{0:is/are}` goes by whether that is one or
 * several. A list of names is joined with "and".
 */
import { dayMs, formatDuration, hourMs, minuteMs, secondMs } from "../../core/duration.js";
import type { Value } from "../../devices/device.js";
import type { Sentence } from "../en/replies.js";
import { type Locale, packs } from "../packs.js";

/** Longer lists are cut short, since a reply may be spoken. */
export const namesMax = 6;

type Argument = string | number | readonly string[];
type Parts = readonly (string | false | 0 | undefined)[];

export interface Say {
  (key: Sentence, ...args: Argument[]): string;
  locale: Locale;
  /** The pack's word for a field, a value or a state, or else the word itself. */
  term(word: string): string;
  list(items: readonly string[]): string;
  either(items: readonly string[]): string;
  /** Those that are there, one after another, each with its capital. */
  sentences(parts: Parts): string;
  /** The same for the parts of one sentence, with commas or without. */
  clauses(parts: Parts): string;
  words(parts: Parts): string;
  duration(lengthMs: number): string;
  withUnit(value: Value | undefined, unit: string | undefined): string;
}

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
const present = (parts: Parts) => parts.filter((part): part is string => Boolean(part));

export function sayIn(locale: Locale): Say {
  const { sentences, terms, joints } = packs[locale].replies;
  const joined = (items: readonly string[], last: string) =>
    items.length < 2 ? items.join("") : items.slice(0, -1).join(joints.item) + last + items.at(-1);
  const fill = (key: Sentence, ...args: Argument[]): string =>
    sentences[key].replace(/\{(\d)(?::([^/}]*)\/([^}]*))?\}/g, (_, index, one, several) => {
      const argument = args[Number(index)] ?? "";
      if (one !== undefined)
        return (typeof argument === "object" ? argument.length : argument) === 1 ? one : several;
      if (typeof argument !== "object") return String(argument);
      const rest = argument.length - namesMax + 1;
      return joined(
        rest > 1 ? [...argument.slice(0, namesMax - 1), fill("more", rest)] : argument,
        joints.and,
      );
    });
  const say: Say = Object.assign(fill, {
    locale,
    term: (word: string) =>
      Object.hasOwn(terms, word) ? (terms[word] as string) : word.replaceAll("_", " "),
    list: (items: readonly string[]) => joined(items, joints.and),
    either: (items: readonly string[]) => joined(items, joints.or),
    sentences: (parts: Parts) => present(parts).map(capitalised).join(joints.word),
    clauses: (parts: Parts) => present(parts).join(joints.clause),
    words: (parts: Parts) => present(parts).join(joints.word),
    duration: (lengthMs: number) => lengthIn(lengthMs, say),
    withUnit(value: Value | undefined, unit: string | undefined) {
      const text =
        typeof value === "number"
          ? String(Number(value.toFixed(Math.abs(value) < 10 ? 3 : 2)))
          : String(value);
      return unit ? `${text}${unit === "%" ? "" : " "}${unit}` : text;
    },
  });
  return say;
}

const lengthUnits = [
  ["days", dayMs],
  ["hours", hourMs],
  ["minutes", minuteMs],
  ["seconds", secondMs],
] as const;

/** The config's own way of writing a length is English. */
function lengthIn(lengthMs: number, say: Say): string {
  if (say.locale === "en") return formatDuration(lengthMs);
  const rounded = Math.round(lengthMs / 100) * 100;
  const parts = lengthUnits.map(([key, unitMs], at) => {
    const count = (rounded % (lengthUnits[at - 1]?.[1] ?? Number.POSITIVE_INFINITY)) / unitMs;
    return count >= 1 || (unitMs === secondMs && count > 0)
      ? say(key, unitMs === secondMs ? count : Math.floor(count))
      : "";
  });
  return say.words(parts) || say("seconds", 0);
}
