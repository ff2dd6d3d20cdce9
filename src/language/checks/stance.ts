/** Whether the speaker meant it: a command that is negated, taken back, reported or only asked about is none. */
import type { Action } from "../action.js";
import { phraseAt, skip, spansOf } from "../lexicon/lexicon.js";
import { nounEndsAt } from "../matcher/readings.js";
import type { Hearing } from "../resolver/hearing.js";
import { toWords } from "../words.js";
import { holds, marked, orders, type Range, segmentAt } from "./reading.js";

import { sidesOf, verbsSaid } from "./verbs.js";

export function isRetracted(hearing: Hearing): boolean {
  const { words, catalogue } = hearing;
  const end = words.findLastIndex((_, at) => skip(words, at, "filler") < words.length) + 1;
  if (end > 2 && /^(no|not|nope|nah)$/.test(words[end - 1]?.key ?? "") && words[end - 2]?.key !== "or")
    return true;
  const last = words.flatMap((_, at) => phraseAt(words, at, "retraction") ?? []).at(-1);
  if (!last) return false;
  const lead = words[last.end - 2]?.key;
  if (lead === "leave" && words[last.end - 3]?.key === "and") return false;
  const segment = segmentAt(words, Math.min(last.end, words.length - 1));
  const namesMore = words.some(
    (_, at) => at >= last.end && holds(segment, at) && nounEndsAt(words, at, catalogue).length > 0,
  );
  const ordersMore = orders(hearing).some(({ start }) => start >= last.end);
  const turnsMore =
    lead !== "leave" && holds(segment, last.end) && phraseAt(words, last.end, "particle", "color", "level");
  return !ordersMore && !turnsMore && (!namesMore || lead === "leave");
}

/** Reported, past, imagined, quoted or asked about, with no order standing apart from that. */
export function isUnreal(hearing: Hearing): boolean {
  const { words } = hearing;
  const ranges: Range[] = marked(hearing, "unreal")
    // "Says" reports, and "say" does not.
    .filter(({ start }) => words[start]?.plural || !/^(say|read)$/.test(words[start]?.key ?? ""))
    .map(({ start, end }) => ({
      start: segmentAt(words, start).start,
      // "She said, open it" runs on past its comma.
      end: segmentAt(
        words,
        words[end]?.pause && /^(said|say|read|wrote)$/.test(words[end - 1]?.key ?? "") ? end : start,
      ).end,
    }));
  const first = skip(words, 0, "filler");
  const isRequest = phraseAt(words, first, "opener", "wish", "likewise", "idiom") !== undefined;
  const asks = /^(is|are|was|were|did|does|has|how|why|who|which|what|where)$/.test(words[first]?.key ?? "");
  // "Is the" is often heard as "this the".
  const isMisheard = /^t?his$/.test(words[first]?.key ?? "") && words[first + 1]?.key === "the";
  if ((asks || isMisheard) && !isRequest) {
    const isFresh = ({ start }: Range) =>
      /^(and|also|then|please)$/.test(words[start - 1]?.key ?? "") &&
      /^(is|are)$/.test(words[first]?.key ?? "");
    ranges.push({
      start: first,
      end: Math.min(segmentAt(words, first).end, orders(hearing).find(isFresh)?.start ?? words.length),
    });
  }
  for (const { start } of marked(hearing, "past")) {
    const segment = segmentAt(words, start);
    const isWished = spansOf(words.slice(segment.start, start), "wish", "opener", "be", "urge").length > 0;
    const next = orders(hearing).find((order) => order.start > start);
    const hasObject = phraseAt(words, start + 1, "determiner", "pronoun", "particle", "all");
    const hasDoer =
      start > segment.start &&
      !phraseAt(words, start - 1, "determiner") &&
      nounEndsAt(words, start - 1, hearing.catalogue).length === 0;
    if (hasObject && hasDoer && !isWished)
      ranges.push({ start: segment.start, end: Math.min(segment.end, next?.start ?? segment.end) });
  }
  if (ranges.length === 0) return false;
  const isReal = (at: number) => !ranges.some((range) => holds(range, at));
  const ordered = orders(hearing);
  if (ordered.some(({ start }) => isReal(start))) return false;
  const wishes = spansOf(words, "wish", "opener").some(({ start }) => isReal(start));
  return (
    !wishes && (ordered.length > 0 || words.every((_, at) => !isReal(at) || skip(words, at, "filler") > at))
  );
}

/** The stretches that say what not to do: "do not open the hatch", "I never want it on". */
export function negatedOrders(hearing: Hearing): Range[] {
  const { words } = hearing;
  const ordered = orders(hearing);
  return marked(hearing, "negation").flatMap(({ start, end }) => {
    const at = skip(words, end, "bridge");
    const isWanting = words.slice(end, at).some(({ key }) => key === "want" || key === "need");
    if (
      !isWanting &&
      !ordered.some((order) => holds(order, at) || holds({ start: end, end: at }, order.start))
    )
      return [];
    const segment = segmentAt(words, start);
    const next = ordered.find(
      (order) => order.start > at + 1 && !/^(or|and|to)$/.test(words[order.start - 1]?.key ?? ""),
    );
    return [{ start, end: Math.min(Math.max(segment.end, at + 1), next?.start ?? words.length) }];
  });
}

/** The stretches that say which device is not meant: "not the left one". */
export function negatedNames(hearing: Hearing): Range[] {
  const { words, catalogue } = hearing;
  return marked(hearing, "negation").flatMap(({ start, end: first }) => {
    if (words[start]?.key !== "not" || /^(is|are|am|was|do|does|did)$/.test(words[start - 1]?.key ?? ""))
      return [];
    let end = skip(words, first, "determiner", "preposition");
    const limit = segmentAt(words, start).end;
    const from = end;
    while (end < limit && nounEndsAt(words, end, catalogue).length > 0)
      end = Math.max(...nounEndsAt(words, end, catalogue));
    return end > from ? [{ start: first, end }] : [];
  });
}

export function isNegated(action: Action, hearing: Hearing): boolean {
  const { words } = hearing;
  const ranges = negatedOrders(hearing);
  if (ranges.length === 0) return false;
  const isInside = (at: number) => ranges.some((range) => holds(range, at));
  const { same, opposite } = sidesOf(action.verb);
  const said = verbsSaid(hearing);
  const isAskedElsewhere =
    orders(hearing).some(({ start }) => !isInside(start)) ||
    said.some(({ start, verb }) => !isInside(start) && same.includes(verb));
  const forbidden = said.filter(({ start }) => isInside(start)).map(({ verb }) => verb);
  const isWanting = ranges.every(({ start, end }) =>
    words.slice(start, end).some(({ key }) => key === "want" || key === "need"),
  );
  // "I do not want the fan on" may well mean off. "Do not turn the fan on" does not.
  if (!isAskedElsewhere) {
    const hasOrder = orders(hearing).length > 0;
    return (
      hasOrder ||
      !isWanting ||
      !(
        forbidden.some((verb) => opposite.includes(verb)) ||
        (forbidden.length === 0 && action.verb === "off")
      )
    );
  }
  const keys = toWords(action.target).filter(
    (word) => !phraseAt([word], 0, "preposition", "determiner", "and", "all"),
  );
  const isOnlyInside = keys.some(
    ({ key }) =>
      words.some((word) => word.key === key) && words.every((word, at) => word.key !== key || isInside(at)),
  );
  const isRestated =
    said.some(({ start, verb }) => !isInside(start) && same.includes(verb)) &&
    !forbidden.some((verb) => same.includes(verb));
  return (
    isOnlyInside &&
    !isRestated &&
    !/\b(except|but)\b/.test(action.target) &&
    !(action.verb === "set" && forbidden.length > 0)
  );
}

/** "On and off", "open or close". */
export function isTorn(hearing: Hearing): boolean {
  const said = verbsSaid(hearing);
  return said.some(({ verb, end }, at) => {
    const next = said[at + 1];
    const isJoined = next?.start === end + 1 && /^(and|or)$/.test(hearing.words[end]?.key ?? "");
    return isJoined && sidesOf(verb).opposite.includes(next.verb);
  });
}

/** "Open the hatch, do not open the hatch": what is forbidden is also ordered, in the same words. */
export function forbidsItsOwnOrder(hearing: Hearing): boolean {
  const { words } = hearing;
  const gistOf = ({ start, end }: Range) =>
    words
      .slice(start, end)
      .filter((word) => !phraseAt([word], 0, "determiner", "pronoun", "filler"))
      .map(({ key }) => key);
  const negated = negatedOrders(hearing);
  const ordered = orders(hearing);
  return negated.some((range) => {
    const start = ordered.find((order) => holds(range, order.start))?.start;
    const forbidden = start === undefined ? [] : gistOf({ start, end: range.end });
    return ordered.some((order) => {
      if (forbidden.length === 0 || negated.some((other) => holds(other, order.start))) return false;
      const end = Math.min(
        segmentAt(words, order.start).end,
        order.start < range.start ? range.start : words.length,
      );
      const wanted = gistOf({ start: order.start, end });
      // "Do not start it, start it at six" forbids only the plain start.
      return (
        forbidden.every((key) => wanted.includes(key)) &&
        (order.start < range.start || wanted.length === forbidden.length)
      );
    });
  });
}

/** A name with nothing said about it. */
export function isBareName({ target, value }: Action, { words }: Hearing): boolean {
  const named = toWords(target).map(({ key }) => key);
  const said = words.filter((word) => !phraseAt([word], 0, "determiner"));
  // Counted, because in "lock the lock" the verb is a word of the name too.
  return value === undefined && said.length <= named.length && said.every(({ key }) => named.includes(key));
}
