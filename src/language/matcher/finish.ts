import type { Action, Verb } from "../action.js";
import { phraseAt } from "../lexicon/lexicon.js";
import { quantityAt } from "../values.js";
import { isChinese, textOf } from "../words.js";
import type { Clause } from "./clause.js";

const standsAlone: (Verb | undefined)[] = ["play", "pause", "next", "previous", "mute", "unmute", "dock"];

/** The clause's action. `before` is the action of the clause or turn before it, which lends what this one lacks. */
export function finish(clause: Clause, before: Action | undefined, isFirst: boolean): Action | undefined {
  const { link, value, extent, when, last } = clause;
  const isZh = clause.target.some(({ key }) => isChinese(key));
  if ((link && !value) || last === "determiner" || last === "and" || last === "except" || last === "be")
    return undefined;
  if ((last === "preposition" && !isZh) || clause.verb === "cancel") return undefined;
  let { verb, topic } = clause;
  const target = textOf(clause.target);
  const lender = !isFirst || clause.likewise || /\bother\b|另/.test(target) ? before : undefined;
  if (!verb && extent === "more" && clause.hasNoun && clause.target.length === 1) {
    verb = "up";
    if (clause.target[0]?.key === "light") topic = "light";
  }
  // "The pump for ten minutes" runs it.
  const hidesVerb = () =>
    clause.target.some((_, at) => phraseAt(clause.target, at, at === 0 ? "urge" : "determiner"));
  const isRun = clause.hasNoun && !clause.turn && !lender && !value && !extent && !isZh;
  if (
    !verb &&
    isRun &&
    clause.hasDuration &&
    when.some((phrase) => phrase.startsWith("for ")) &&
    !hidesVerb()
  )
    verb = "on";
  if (!verb && (!value || link === "by")) {
    const repeats = lender && (clause.hasNoun || lender.verb === "up" || lender.verb === "down");
    if (!repeats || clause.turn) return undefined;
    const lent = value ? textOf(value) : clause.hasNoun ? lender.value : undefined;
    const isTimed = when.length > 0 || !isFirst;
    return { ...lender, target, value: lent, when: isTimed ? when : lender.when };
  }
  const action = { target, ...(topic && { topic }), when };
  const isBare =
    !clause.hasNoun && !topic && !standsAlone.includes(verb) && !(verb === "lock" && clause.hasParticle);
  if (!value) {
    if (!verb || (isBare && !before)) return undefined;
    const isStep = verb === "up" || verb === "down";
    if (extent === "fully" && isStep) return { ...action, verb: "set", value: verb === "up" ? "max" : "min" };
    if (extent === "slightly" && !isStep && verb !== "open" && verb !== "close") return undefined;
    return { ...action, verb };
  }
  const quantity = quantityAt(value, 0)?.quantity;
  const isBareNumber = quantity?.number !== undefined && !quantity.unit && !link;
  const hasProperty = clause.target.some((_, at) => phraseAt(clause.target, at, "property"));
  const valued = { ...action, value: textOf(value) };
  if (verb === "up" || verb === "down") {
    const isLevel = link === "to" || quantity?.number === undefined;
    return { ...valued, verb: isLevel ? "set" : verb };
  }
  if (link === "by")
    return verb === "open" || verb === "close"
      ? { ...valued, verb: verb === "open" ? "up" : "down" }
      : undefined;
  // "Fan 2" is more likely a name, and "fan 40" a speed.
  if (isBareNumber && !hasProperty && (verb || (!clause.turn && (quantity.number ?? 0) < 10)))
    return undefined;
  if (!clause.hasNoun && !clause.turn && !before) return undefined;
  if (verb === "close" && !link && quantity?.number !== 50) return undefined;
  if (verb && verb !== "on" && verb !== "open" && verb !== "close") return undefined;
  return { ...valued, verb: verb === "on" ? "on" : "set" };
}
