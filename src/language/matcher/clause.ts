/** One clause of a command, filled a reading at a time in whatever order the tongue puts them. */
import { type Action, parseActions, type Topic, type Verb } from "../action.js";
import { phraseAt } from "../lexicon/lexicon.js";
import type { Catalogue } from "../resolver/catalogue.js";
import { isChinese, textOf, type Word } from "../words.js";
import type { Reading } from "./readings.js";

export interface Clause {
  /** It began with "could you" or "make sure". */
  opened?: "opener" | "wish";
  /** The verb that waits for a particle or a value. */
  turn?: string;
  verb?: Verb;
  topic?: Topic;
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
const phrasal: Record<string, Verb> = {
  "close off": "off",
  "close down": "close",
  "close up": "close",
  "open up": "open",
  "lock up": "lock",
  "lock down": "lock",
  "on up": "on",
  "play on": "play",
  "play next": "next",
  "play previous": "previous",
  "play unmute": "unmute",
  "open mute": "mute",
  "on mute": "mute",
  "close mute": "unmute",
  "off mute": "unmute",
  "cancel mute": "unmute",
  "mute cancel": "unmute",
  "cancel pause": "play",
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
  // In "this off now and that at six", now ends the first command.
  const isDue = words[reading.end - 1]?.key === "now" && words[reading.end]?.key === "and" && clause.hasNoun;
  if (role === "filler") return isDue ? { ...clause, last: role } : clause;
  const said = words.slice(start, reading.end);
  const isZh = isChinese(said[0]?.text ?? "");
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
  const isFresh = !clause.verb && !clause.turn && !clause.value && !clause.hasNoun;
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
      return last === "noun" && !clause.turn && !clause.verb ? undefined : inTarget(true);
    case "all":
      return inTarget(!isZh && clause.target.length === 0 && !phraseAt(words, reading.end, "sort"));
    case "determiner": {
      // "This the lamp on" is a question, misheard.
      if (last === "determiner" && !isZh && said[0]?.key === "the") return undefined;
      const before = clause.target.length - 1;
      const startsNoun =
        before < 0 ||
        (last !== "noun" && (phraseAt(clause.target, 0, "preposition") || clause.topic === "clean")) ||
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
  if (isDangling || (!isZh && isRemark(clause, reading, words, start))) return undefined;
  switch (role) {
    case "opener":
    case "wish":
      return isFresh && clause.target.length === 0
        ? { ...next, opened: clause.opened === "wish" ? "wish" : role }
        : undefined;
    case "tag":
      return clause.opened && reading.end === words.length ? clause : undefined;
    case "sequel":
      return reading.end === words.length ? clause : undefined;
    case "likewise":
      return isFresh || reading.end === words.length || isZh ? { ...clause, likewise: true } : undefined;
    case "be":
      return clause.opened === "wish" && !clause.verb && clause.hasNoun ? next : undefined;
    case "turn": {
      const followsNoun = clause.hasNoun && phraseAt(words, start, "sort", "property", "weak");
      if (followsNoun && !phraseAt(words, reading.end, "particle", "pronoun")) return undefined;
      const isSecond =
        clause.turn &&
        !(clause.hasNoun && !followsNoun && phraseAt(words, reading.end, "to", "particle", "color"));
      return isSecond || clause.value || (clause.verb && !isZh) ? undefined : { ...next, turn: said[0]?.key };
    }
    case "verb": {
      // In "shed door lock" and "turn the hall light up", the noun is a noun.
      const isNoun = phraseAt(words, start, "sort", "property", "thing") !== undefined;
      const { verb, topic } = actionOf(reading.meaning);
      const joint = isZh && !clause.hasParticle ? phrasal[`${clause.verb} ${verb}`] : undefined;
      if (joint) return { ...next, verb: joint, hasParticle: true };
      if (clause.verb || clause.value || (!isZh && (clause.hasNoun || clause.extent) && isNoun))
        return undefined;
      if (clause.turn && !isZh && !(clause.hasNoun && !isNoun)) return undefined;
      if (isZh && isNoun && clause.hasNoun && said.length === 1) return undefined;
      // 灯关了 tells what happened, and 把灯关了 asks for it.
      if (said.at(-1)?.key === "了" && clause.hasNoun && !words.some(({ key }) => /[把将给请吧]/.test(key)))
        return undefined;
      return { ...next, verb, topic };
    }
    case "participle":
    case "particle": {
      if (role === "participle" && (clause.opened !== "wish" || !clause.hasNoun)) return undefined;
      // To take a fan out or off is not to stop it.
      const isRemoval =
        /^(take|bring|move|roll|pull|send)$/.test(clause.turn ?? "") && reading.meaning === "off";
      if (isRemoval || clause.hasParticle || (clause.value && clause.link)) return undefined;
      const { verb, topic = clause.topic } = actionOf(reading.meaning);
      const joint = !clause.verb || clause.verb === verb ? verb : phrasal[`${clause.verb} ${verb}`];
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
      // In "heat lamp on" and "heat the loft", heat is no mode.
      const isLeadingMode =
        isFresh &&
        !isZh &&
        phraseAt(words, start, "mode") &&
        phraseAt(words, reading.end, "determiner", "sort");
      return clause.value || isInName || isAdjective || isLeadingMode ? undefined : { ...next, value: said };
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
      if (role === "duration" && clause.hasDuration && clause.when.length < 2) return undefined;
      return {
        ...next,
        when: [...clause.when, textOf(said)],
        hasDuration: clause.hasDuration || role === "duration",
      };
    default:
      return undefined;
  }
}

/** Words in the order of a command that more likely tell of something. */
function isRemark(
  clause: Clause,
  { role, meaning, end }: Reading,
  words: readonly Word[],
  start: number,
): boolean {
  if (role !== "verb" && role !== "particle") return false;
  const key = words[start]?.key;
  // "Water everywhere", "light in the loft".
  if (role === "verb" && end === start + 1 && (key === "water" || key === "light")) {
    return (
      end === words.length || phraseAt(words, end, "preposition", "everywhere", "here", "weak") !== undefined
    );
  }
  // "The pump cut out", "keep off the lawn".
  if (
    role === "particle" &&
    ((key === "out" && clause.verb) || (clause.last === "wish" && /^(on|off|out)$/.test(key ?? "")))
  )
    return true;
  // "The vents open at 6".
  const hasSubject = clause.target[0] === words[0] && words[0]?.key === "the" && !clause.turn && !clause.verb;
  return hasSubject && !words[start]?.pause && (role === "verb" || meaning === "open" || meaning === "close");
}
