/** A verb with one whole name, and perhaps a value and a length. It needs no model, and answers only if it accounts for every word. */
import { phraseAt, skip } from "../lexicon.js";
import type { Clause, Kind, Span } from "../request.js";
import type { Catalogue } from "../resolve/catalogue.js";
import { isChinese, textOf, type Word } from "../words.js";
import { durationAt } from "./durations.js";
import { quantityAt } from "./values.js";

const wordsMax = 24;

export interface Name {
  start: number;
  end: number;
}

/** Where the whole names of devices stand, longest first at each place and without overlap. */
export function namesIn(words: readonly Word[], catalogue: Catalogue): Name[] {
  const names: Name[] = [];
  for (let start = 0; start < words.length; start++) {
    const end = catalogue.labels.at(words, start)[0]?.end;
    if (end) names.push({ start, end });
    start = (end ?? start + 1) - 1;
  }
  return names;
}

export function readExact(
  words: readonly Word[],
  utterance: string,
  catalogue: Catalogue,
): Clause | undefined {
  const [name, other] = words.length <= wordsMax ? namesIn(words, catalogue) : [];
  const opened = skip(words, 0, "filler", "opener");
  if (!name || other || opened > name.start) return undefined;
  const spans: Span[] = [{ role: "target", text: textOf(words.slice(name.start, name.end)) }];
  let kind: string | undefined;
  let hasTurn = false;
  for (let at = opened; at < words.length; ) {
    const isAfter = at >= name.end;
    const [verb, turn] = [phraseAt(words, at, "verb"), phraseAt(words, at, "turn")];
    const lengthAt = isAfter && (phraseAt(words, at, "for")?.end ?? (isChinese(words[at]?.text ?? "") && at));
    const length = lengthAt && durationAt(words, lengthAt);
    const valueAt = isAfter && !kind && phraseAt(words, at, "to")?.end;
    const value = valueAt && quantityAt(words, valueAt);
    const idle = phraseAt(words, at, "filler", ...(isAfter ? [] : (["determiner"] as const)));
    // A verb with an "s" gives no order. In English, only "on" and "off" give one after the name.
    const isOrder =
      verb &&
      !kind &&
      !words[at]?.plural &&
      (!isAfter || /^(?:on|off)$/.test(verb.meaning) || words[0]?.locale !== "en");
    if (at === name.start) at = name.end;
    else if (length) {
      spans.push({ role: "for", text: textOf(words.slice(at, length.end)) });
      at = length.end;
    } else if (isOrder && verb.end >= (turn?.end ?? 0)) [kind, at] = [verb.meaning, verb.end];
    else if (value && (hasTurn || value.quantity.unit)) {
      spans.push({ role: "value", text: textOf(words.slice(valueAt, value.end)) });
      [kind, at] = ["set", value.end];
    } else if (turn && !hasTurn && !kind) [hasTurn, at] = [true, turn.end];
    else if (idle) at = idle.end;
    else return undefined;
    if (at > name.start && at < name.end) return undefined;
  }
  const isAsked = /[?？]\s*$/.test(utterance) && !phraseAt(words, skip(words, 0, "filler"), "opener");
  const isSure =
    kind === "read" ? spans.length === 1 : kind !== undefined && !isAsked && kind !== "up" && kind !== "down";
  return isSure ? { kind: kind as Kind, spans } : undefined;
}
