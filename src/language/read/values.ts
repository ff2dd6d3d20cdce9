/** The value in a command: a number with its unit, a level, a colour, a mode. */
import { convert, temperatureUnit } from "../../devices/units.js";
import { mentions, phraseAt, phrasesAt } from "../lexicon.js";
import { keyOf, type Word } from "../words.js";
import { shareAt } from "./durations.js";

export interface Quantity {
  number?: number;
  /** One of the lexicon's units. */
  unit?: string;
  /** The number is one of a few steps: speed 2. */
  isStep?: boolean;
  level?: "max" | "min" | "high" | "low";
  color?: string;
  kelvin?: number;
  mode?: string;
  /** The words themselves, for a device that lists its own options. */
  key: string;
}

export interface SaidQuantity {
  quantity: Quantity;
  end: number;
}

export function quantityAt(words: readonly Word[], start: number): SaidQuantity | undefined {
  const numeric = numberAt(words, start);
  const named = phraseAt(words, start, "level", "color", "white", "mode");
  if (!named || (numeric && numeric.end >= named.end)) return numeric;
  const quantity: Quantity = { key: keyOf(words.slice(start, named.end)) };
  for (const { role, meaning, end } of phrasesAt(words, start)) {
    if (end !== named.end) continue;
    if (role === "color") quantity.color = meaning;
    if (role === "white") quantity.kelvin = Number(meaning);
    if (role === "mode") quantity.mode = meaning;
    if (role !== "level") continue;
    if (Number.isNaN(Number(meaning))) quantity.level = meaning as Quantity["level"];
    else Object.assign(quantity, { number: Number(meaning), unit: "percent" });
  }
  return { quantity, end: named.end };
}

function numberAt(words: readonly Word[], start: number): SaidQuantity | undefined {
  const before = phraseAt(words, start, "unitBefore");
  const minus = phraseAt(words, before?.end ?? start, "minus");
  let end = minus?.end ?? before?.end ?? start;
  // A word such as "half" or "couple" is a number only before degrees.
  const few = phraseAt(words, end, "fraction");
  const isFew = few !== undefined && phraseAt(words, few.end, "unit")?.meaning === "degrees";
  let number = isFew ? Number(few.meaning) : words[end]?.number;
  end = isFew ? few.end : end + 1;
  if (number === undefined) return undefined;
  const share = shareAt(words, end);
  number += share?.value ?? 0;
  end = share?.end ?? end;
  // 开 is also "open", so it is kelvins only after thousands.
  const after =
    number >= 1_000 && words[end]?.key === "开" && !phraseAt(words, end, "unit")
      ? { meaning: "kelvin", end: end + 1 }
      : phraseAt(words, end, "unit");
  end = after?.end ?? end;
  const key = keyOf(words.slice(start, end));
  return { quantity: { number: minus ? -number : number, unit: (before ?? after)?.meaning, key }, end };
}

/** Every quantity in a span. "Below freezing" holds 0 °C. */
export function quantitiesIn(words: readonly Word[]): Quantity[] {
  const found: Quantity[] = [];
  for (let at = 0; at < words.length; ) {
    const said = quantityAt(words, at);
    if (said) found.push(said.quantity);
    else if (phraseAt(words, at, "freezing")) found.push({ number: 0, unit: "celsius", key: "" });
    at = said?.end ?? at + 1;
  }
  return found;
}

/** Reads a value. A figure outranks a word beside it, and several figures leave only `key`. */
export function parseQuantity(words: readonly Word[]): Quantity {
  const all = quantitiesIn(words);
  const figures = all.filter(({ number }) => number !== undefined);
  const [only, other] =
    figures.length > 0 ? figures : all.filter(({ level }) => !level || all.every((each) => each.level));
  const key = keyOf(
    words.filter(
      (_, at) =>
        !phraseAt(words, at, "determiner", "to") && phraseAt(words, at, "property")?.meaning !== "mode",
    ),
  );
  return !only || (other && figures.length > 0) ? { key } : { ...only, key, isStep: mentions(words, "step") };
}

const unitSymbols: Record<string, string> = { celsius: "°C", fahrenheit: "°F", kelvin: "K", percent: "%" };

/** Undefined if the unit that was said cannot be turned into the field's. */
export function inUnitOf(
  fieldUnit: string | undefined,
  { number, unit }: Quantity,
  difference = false,
): number | undefined {
  if (number === undefined || unit === undefined || !fieldUnit) return number;
  if (unit === "degrees") return temperatureUnit(fieldUnit) || fieldUnit === "°" ? number : undefined;
  if (unit === "percent") return fieldUnit.startsWith("%") ? number : undefined;
  const own = fieldUnit === "lux" ? "lx" : fieldUnit;
  const exact = convert(number, unitSymbols[unit] ?? unit, own, { difference });
  return exact === undefined || exact === number ? exact : Math.round(exact * 10) / 10;
}

export function volumeMlOf({ number, unit }: Quantity): number | undefined {
  return number === undefined || !unit ? undefined : convert(number, unit, "ml");
}
