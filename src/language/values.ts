/** The value in a command: a number with its unit, a level, a colour, a mode. */
import { phraseAt, phrasesAt, skip } from "./lexicon/lexicon.js";
import { keyOf, type Word } from "./words.js";

export interface Quantity {
  number?: number;
  /** One of the lexicon's units, or a sensor's own as said. */
  unit?: string;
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
  return { quantity, end: quantity.color && words[named.end]?.text === "shade" ? named.end + 1 : named.end };
}

function numberAt(words: readonly Word[], start: number): SaidQuantity | undefined {
  const before = phraseAt(words, start, "unitBefore");
  const minus = phraseAt(words, before?.end ?? start, "minus");
  let end = minus?.end ?? before?.end ?? start;
  // "A couple of degrees", "half a degree".
  const few = phraseAt(words, end, "fraction");
  const isFew = few !== undefined && phraseAt(words, few.end, "unit")?.meaning === "degrees";
  let number = isFew ? Number(few.meaning) : words[end]?.number;
  end = isFew ? few.end : end + 1;
  if (number === undefined) return undefined;
  if (keyOf(words.slice(end, end + 3)) === "and a half") {
    number += 0.5;
    end += 3;
  }
  // 开 is also "open", so it is kelvins only after thousands.
  const after =
    number >= 1_000 && words[end]?.key === "开" && !phraseAt(words, end, "unit")
      ? { meaning: "kelvin", end: end + 1 }
      : phraseAt(words, end, "unit");
  end = after?.end ?? end;
  const key = keyOf(words.slice(start, end));
  return { quantity: { number: minus ? -number : number, unit: (before ?? after)?.meaning, key }, end };
}

/** Reads an action's value. Words around it that change nothing are passed over; any others leave only `key`. */
export function parseQuantity(words: readonly Word[]): Quantity {
  const around = ["determiner", "to", "by", "roughly", "property", "weak", "sort", "filler"] as const;
  for (let start = 0; start < words.length; ) {
    const said = quantityAt(words, start);
    if (said && skip(words, said.end, ...around, "state") === words.length) return said.quantity;
    if (said?.quantity.number !== undefined && !said.quantity.unit) {
      return { ...said.quantity, unit: keyOf(words.slice(said.end)) };
    }
    const lead = phraseAt(words, start, ...around);
    if (said || !lead) break;
    start = lead.end;
  }
  return { key: keyOf(words) };
}
