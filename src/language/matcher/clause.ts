/** One clause of a command, filled a reading at a time in whatever order the tongue puts them. */
import { type Action, type CommandVerb, parseActions, type Topic } from "../action.js";
import { phraseAt } from "../lexicon/lexicon.js";
import type { Catalogue } from "../resolver/catalogue.js";
import { quantityAt } from "../values.js";
import { isChinese, textOf, type Word } from "../words.js";
import type { Reading } from "./readings.js";

export interface Clause {
  /** It began with "could you" or "make sure". */
  opened?: "opener" | "wish";
  hasTurn?: boolean;
  hasBe?: boolean;
  verb?: CommandVerb;
  topic?: Topic;
  /** Whether the verb came from a verb, which a particle may still follow. */
  hasVerb?: boolean;
  hasParticle?: boolean;
  target: Word[];
  hasNoun?: boolean;
  link?: "to" | "by";
  value?: Word[];
  when: string[];
  hasDuration?: boolean;
  extent?: "slightly" | "fully" | "more";
  /** It leans on the last turn for its verb. */
  likewise?: boolean;
  /** The role of the last reading that was not a filler. */
  last?: Reading["role"];
}

export const emptyClause: Clause = { target: [], when: [] };

const meanings = new Map<string, Action | undefined>();

function actionOf(meaning: string): Action {
  if (!meanings.has(meaning)) {
    const parsed = parseActions(meaning);
    meanings.set(meaning, parsed.ok ? parsed.actions[0] : undefined);
  }
  return meanings.get(meaning) as Action;
}

/** What a verb and the particle after it mean together, where that is not the same as each alone. */
const phrasal: Record<string, CommandVerb> = {
  "close off": "off",
  "close down": "close",
  "close up": "close",
  "open up": "open",
  "lock up": "lock",
  "lock down": "lock",
  "on up": "on",
  "play on": "play",
  "open down": "down",
};

const opensNoun: Reading["role"][] = ["determiner", "preposition", "and", "except", "all", "other"];

/** The clause with one more reading, or undefined if no command goes on that way. */
export function extend(
  clause: Clause,
  reading: Reading,
  words: readonly Word[],
  start: number,
  catalogue: Catalogue,
): Clause | undefined {
  const { role } = reading;
  if (role === "filler") return clause;
  const said = words.slice(start, reading.end);
  const isZh = isChinese(said[0]?.key ?? "");
  const next: Clause = { ...clause, last: role };
  const { last } = clause;
  const awaitsValue = clause.link !== undefined && !clause.value;
  if (awaitsValue) {
    if (role === "determiner") return clause;
    return role === "value" ? { ...next, value: said } : undefined;
  }
  const isDangling =
    last === "determiner" ||
    last === "and" ||
    last === "except" ||
    (last === "preposition" && !isChinese(clause.target.at(-1)?.key ?? ""));
  const isFresh = !clause.verb && !clause.hasTurn && !clause.value && !clause.hasNoun;
  const inTarget = (isNoun: boolean): Clause => ({
    ...next,
    target: [...clause.target, ...said],
    hasNoun: clause.hasNoun || isNoun,
  });
  switch (role) {
    case "noun": {
      const isNumber = said.length === 1 && said[0]?.number !== undefined && said[0].text !== "one";
      return isNumber && last !== "noun" && last !== "and" && !isChinese(words[reading.end]?.key ?? "")
        ? undefined
        : inTarget(true);
    }
    case "everything":
    case "everywhere":
    case "here":
    case "other":
      return inTarget(true);
    case "pronoun":
      return last === "noun" && !clause.hasTurn && !clause.verb ? undefined : inTarget(true);
    case "all":
      return inTarget(!isZh && clause.target.length === 0 && !phraseAt(words, reading.end, "sort"));
    case "determiner": {
      const before = clause.target.length - 1;
      const startsNoun =
        before < 0 ||
        (last !== "noun" && phraseAt(clause.target, 0, "preposition")) ||
        (last && opensNoun.includes(last)) ||
        phraseAt(clause.target, before, "property");
      return startsNoun || isZh || clause.verb === "next"
        ? { ...next, target: [...clause.target, ...said] }
        : undefined;
    }
    case "preposition": {
      const isDoubled = last === "preposition" || last === "determiner" || last === "and";
      // In "fan off and lamp on upstairs", "on" is no preposition.
      const isParticle =
        said[0]?.key === "on" &&
        !phraseAt(words, reading.end, "determiner") &&
        clause.target.some(({ key }) => key === "and");
      return (isDoubled && !isZh) || isParticle || said[0]?.key === "with" ? undefined : inTarget(false);
    }
    case "and":
      return last === "noun" || last === "here" ? inTarget(false) : undefined;
    case "except":
      return isDangling || (!clause.hasNoun && !isZh) ? undefined : inTarget(false);
  }
  if (isDangling) return undefined;
  switch (role) {
    case "opener":
    case "wish":
      return isFresh && clause.target.length === 0
        ? { ...next, opened: clause.opened === "wish" ? "wish" : role }
        : undefined;
    case "tag":
      return clause.opened && reading.end === words.length ? clause : undefined;
    case "likewise":
      return isFresh || reading.end === words.length || isZh ? { ...clause, likewise: true } : undefined;
    case "be":
      return clause.opened === "wish" && !clause.verb && clause.hasNoun
        ? { ...next, hasBe: true }
        : undefined;
    case "turn": {
      const followsNoun = clause.hasNoun && phraseAt(words, start, "sort", "property", "weak");
      if (followsNoun && !phraseAt(words, reading.end, "particle", "pronoun")) return undefined;
      const isSecond =
        clause.hasTurn && !(clause.hasNoun && !followsNoun && phraseAt(words, reading.end, "to"));
      return isSecond || clause.value || (clause.verb && !isZh) ? undefined : { ...next, hasTurn: true };
    }
    case "verb": {
      // In "shed door lock" and "turn the hall light up", the noun is a noun.
      const isNoun = phraseAt(words, start, "sort", "property", "thing") !== undefined;
      if (clause.verb || clause.value || (!isZh && (clause.hasNoun || clause.extent) && isNoun))
        return undefined;
      if (clause.hasTurn && !isZh && !(clause.hasNoun && !isNoun)) return undefined;
      if (isZh && isNoun && clause.hasNoun && said.length === 1) return undefined;
      const { verb, topic } = actionOf(reading.meaning);
      return { ...next, verb: verb as CommandVerb, topic, hasVerb: true };
    }
    case "participle":
    case "particle": {
      if (role === "participle" && (clause.opened !== "wish" || !clause.hasNoun)) return undefined;
      if (clause.hasParticle || (clause.value && clause.link)) return undefined;
      const { verb, topic = clause.topic } = actionOf(reading.meaning);
      const joint =
        !clause.verb || clause.verb === verb ? (verb as CommandVerb) : phrasal[`${clause.verb} ${verb}`];
      if (!joint || (clause.topic && topic !== clause.topic)) return undefined;
      return { ...next, verb: joint, topic, hasParticle: true };
    }
    case "to":
    case "by":
      return clause.link || clause.value ? undefined : { ...next, link: role };
    case "value": {
      const isBareNumber = said.length === 1 && said[0]?.number !== undefined;
      const isInName = isBareNumber && catalogue.numbered.has(words[start - 1]?.key ?? "");
      // In "turn on the hall warm light", warm is part of a name.
      const isAdjective =
        clause.verb !== undefined && !isZh && phraseAt(words, reading.end, "sort", "thing", "room");
      return clause.value || isInName || isAdjective ? undefined : { ...next, value: said };
    }
    case "slightly":
      // Ahead of its verb, 一点 is one o'clock.
      return isZh && !clause.verb && said[0]?.number !== undefined ? undefined : { ...next, extent: role };
    case "fully":
      return { ...next, extent: role };
    case "more":
      return {
        ...next,
        extent: clause.hasNoun || clause.verb || clause.extent ? (clause.extent ?? "slightly") : role,
        likewise: clause.likewise || (!clause.hasNoun && !clause.verb),
      };
    case "duration":
    case "moment":
      if (role === "duration" && clause.hasDuration) return undefined;
      return {
        ...next,
        when: [...clause.when, textOf(said)],
        hasDuration: clause.hasDuration || role === "duration",
      };
    default:
      return undefined;
  }
}

const standsAlone: (CommandVerb | undefined)[] = [
  "play",
  "pause",
  "next",
  "previous",
  "mute",
  "unmute",
  "dock",
];

/** The clause's action. `before` is the action of the clause or turn before it, which lends what this one lacks. */
export function finish(clause: Clause, before: Action | undefined, isFirst: boolean): Action | undefined {
  const { link, value, extent, when, last } = clause;
  const isZh = clause.target.some(({ key }) => isChinese(key));
  if ((link && !value) || last === "determiner" || last === "and" || last === "except" || last === "be")
    return undefined;
  if (last === "preposition" && !isZh) return undefined;
  let { verb, topic } = clause;
  const target = textOf(clause.target);
  const lender = !isFirst || clause.likewise || /\bother\b|另/.test(target) ? before : undefined;
  if (!verb && extent === "more" && clause.hasNoun && clause.target.length === 1) {
    verb = "up";
    if (clause.target[0]?.key === "light") topic = "light";
  }
  if (!verb && (!value || link === "by")) {
    const repeats = lender && (clause.hasNoun || lender.verb === "up" || lender.verb === "down");
    if (!repeats || clause.hasTurn) return undefined;
    const lent = value ? textOf(value) : clause.hasNoun ? lender.value : undefined;
    const isTimed = when.length > 0 || !isFirst;
    return { ...lender, target, value: lent, when: isTimed ? when : lender.when };
  }
  const action = { target, ...(topic && { topic }), when };
  const isBare = !clause.hasNoun && !topic && !standsAlone.includes(verb);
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
  if (isBareNumber && !hasProperty && !(clause.hasTurn && !verb)) return undefined;
  if (!clause.hasNoun && !clause.hasTurn && !before) return undefined;
  if (verb === "close" && !link && quantity?.number !== 50) return undefined;
  if (verb && verb !== "on" && verb !== "open" && verb !== "close") return undefined;
  return { ...valued, verb: verb === "on" ? "on" : "set" };
}
