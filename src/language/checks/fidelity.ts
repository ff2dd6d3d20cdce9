/** Holds a model's commands against what was said. What it plainly dropped is put back; anything else is a problem. */
import { type Action, isCommandVerb } from "../action.js";
import { skip } from "../lexicon/lexicon.js";
import type { Hearing } from "../resolver/hearing.js";
import { isPlace } from "../resolver/terms.js";
import { textOf, toWords } from "../words.js";
import { squareValue, unusedValues } from "./amounts.js";
import { isReversedAt } from "./direction.js";
import { holds, marked, orders, positionsOf, type Range, rangeOf } from "./reading.js";
import { withDirection, withTopic } from "./slips.js";
import { negatedNames, negatedOrders } from "./stance.js";
import { nameEndAt, targetAt, trim, unusedItems, unusedOrders, unusedPlaces, widen } from "./targets.js";
import { checkTimes } from "./times.js";

export type Checked = { actions: Action[] } | { problem: string };

/** A word of the actions that neither the speaker, the last turn nor the shortlist gave. */
export function inventedWord(
  actions: Action[],
  { utterance, scene }: Hearing,
  shortlist: string[] = [],
): string | undefined {
  const earlier = scene.focus?.actions ?? [];
  const sources = (...texts: (string | undefined)[]) =>
    new Set(toWords([utterance, ...texts].join(" , ")).map(({ key }) => key));
  const forTargets = sources("and", ...earlier.map(({ target }) => target), ...shortlist);
  const forValues = sources(...earlier.flatMap(({ value, when }) => [value, ...when]));
  const stranger = (text: string, known: Set<string>) =>
    toWords(text).find(({ key }) => !known.has(key))?.text;
  return actions
    .map(
      ({ target, value, when }) =>
        stranger(target, forTargets) ?? stranger([value, ...when].join(" , "), forValues),
    )
    .find(Boolean);
}

export function checkFidelity(proposed: Action[], hearing: Hearing): Checked {
  const { words, catalogue } = hearing;
  const used = new Set<number>();
  const take = (text: string | undefined) => {
    const positions = positionsOf(catalogue.speller.respell(toWords(text ?? "")), words, used);
    for (const at of positions ?? []) used.add(at);
    return positions;
  };
  const targets = proposed.map(({ target }) => take(target));
  const values = proposed.map(({ value }) => take(value));
  const timed = checkTimes(proposed, hearing, new Set(values.flatMap((positions) => positions ?? [])));
  if ("unused" in timed) return { problem: `"${timed.unused}" says when, and must follow an @` };
  const setAside = [...timed.taken, ...negatedOrders(hearing), ...negatedNames(hearing)];
  const isUsed = (at: number) => used.has(at) || setAside.some((range) => holds(range, at));
  const textAt = ({ start, end }: Range) => textOf(words.slice(start, end));

  const actions: Action[] = [];
  for (const [index, action] of timed.actions.entries()) {
    const [target, value] = [targets[index], values[index]];
    if (target && isReversedAt(action, rangeOf(target), hearing)) {
      return { problem: `"${action.verb}" is the opposite of what was said of "${action.target}"` };
    }
    const mended = withTopic(withDirection(action), target?.[0], hearing);
    const squared = value && mended.value ? squareValue(mended, rangeOf(value), hearing) : mended;
    if (!squared) return { problem: `"${action.value}" is a step, so the verb must be up or down` };
    const widened = target && widen(trim(target, hearing), hearing, isUsed);
    for (const at of widened ?? []) used.add(at);
    actions.push(widened ? { ...squared, target: targetAt(widened, words) } : squared);
  }

  const corrections = marked(hearing, "correction").filter(
    ({ start }) => [...used].some((at) => at < start) || start > 1,
  );
  const isCorrected = ({ start }: Range) =>
    corrections.some((mark) => mark.start > start && [...used].some((at) => at >= mark.end));
  for (const mark of corrections) {
    const start = skip(words, mark.end, "correction", "filler", "determiner");
    const isSpoken = words[mark.start]?.pause || words[mark.end]?.pause || mark.end > mark.start + 1;
    const isTaken = used.has(start) && words[start]?.number === undefined;
    const isNamed =
      nameEndAt(start, hearing, () => false) > start &&
      words[start]?.number === undefined &&
      words[mark.end - 1]?.key !== "it";
    // Either the first thought was kept beside the second, or in its place.
    const keptFirst = targets.some(
      (positions) =>
        positions?.some((at) => at < mark.start) &&
        (!isTaken || !positions.includes(start) || positions.some((at) => words[at]?.key === "and")),
    );
    if (isSpoken && isNamed && keptFirst)
      return { problem: "the speaker corrected the device; use only the correction" };
  }

  const [only, second] = actions;
  const isSingle = only !== undefined && second === undefined;
  // Of two values for one device, the later stands.
  const isReplaced = ({ end }: Range) =>
    isSingle && (values[0]?.[0] ?? -1) >= end && (targets[0] ?? []).every((at) => at < end);
  const [value, secondValue] = unusedValues(hearing, isUsed).filter(
    (range) => !isCorrected(range) && !isReplaced(range),
  );
  if (value) {
    const takesValue =
      isSingle &&
      !secondValue &&
      !only.value &&
      ["on", "open", "close", "up", "down", "set"].includes(only.verb);
    const isOrdered = orders(hearing).some(({ start }) => start < value.start) || words.length < 8;
    const squared =
      takesValue && isOrdered ? squareValue({ ...only, value: textAt(value) }, value, hearing) : undefined;
    if (!squared) return { problem: `the value "${textAt(value)}" was left out` };
    actions[0] = squared;
  }
  const dropped = unusedOrders(hearing, isUsed);
  const name = isSingle && only.target === "" && dropped.length === 1 ? dropped.pop() : undefined;
  if (name && actions[0]) actions[0] = { ...actions[0], target: textAt(name) };
  const [item] = [...unusedItems(hearing, isUsed), ...dropped].filter(
    ({ start }) => !corrections.some((mark) => mark.start > start),
  );
  if (item) return { problem: `"${textAt(item)}" was left out` };
  const [place] = unusedPlaces(hearing, isUsed).filter((range) => !isCorrected(range));
  return {
    actions: actions.map((action) =>
      place && isUnplaced(action, hearing)
        ? { ...action, target: `${action.target} ${textAt(place)}` }
        : action,
    ),
  };
}

function isUnplaced({ verb, target }: Action, { catalogue }: Hearing): boolean {
  const words = catalogue.speller.respell(toWords(target));
  const isNarrowed = catalogue
    .termsOf(words)
    .some((term) => isPlace(term) || ["word", "thing", "synonym", "here", "except"].includes(term.role));
  return isCommandVerb(verb) && !isNarrowed;
}
