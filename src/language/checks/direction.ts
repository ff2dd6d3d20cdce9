/** A model's verb must not pull against what was said. */
import { type Action, isCommandVerb } from "../action.js";
import { mentions, phraseAt, skip } from "../lexicon/lexicon.js";
import type { Hearing } from "../resolver/hearing.js";
import { toWords } from "../words.js";
import { holds, marked, orders, type Range, segmentAt } from "./reading.js";

import { negatedOrders } from "./stance.js";
import { isVerbSaid, sidesOf, verbsSaid } from "./verbs.js";

/** The speaker gave a plain order, and this is some other verb. */
export function isOtherVerb({ verb }: Action, hearing: Hearing): boolean {
  return (
    isCommandVerb(verb) &&
    !["set", "mute", "unmute"].includes(verb) &&
    !isVerbSaid(verb, hearing) &&
    verbsSaid(hearing).some(({ isOrder }) => isOrder)
  );
}

/** The speaker ordered the opposite, and never this. */
export function isReversed({ verb, target }: Action, hearing: Hearing): boolean {
  const { same, opposite } = sidesOf(verb);
  const negated = negatedOrders(hearing);
  const said = verbsSaid(hearing).filter(({ start }) => !negated.some((range) => holds(range, start)));
  if (verb === "unmute" && hearing.words.some(({ key }) => /^(off|remove|cancel|stop|end)$/.test(key)))
    return false;
  return (
    said.some(
      (word) => word.isOrder && !isOwnPlan(word.start, target, hearing) && opposite.includes(word.verb),
    ) && !said.some((word) => same.includes(word.verb))
  );
}

/** "I need to close the shop, put the sign on": that closing is the speaker's own, and of something else. */
function isOwnPlan(at: number, target: string, { words }: Hearing): boolean {
  const { start, end } = segmentAt(words, at);
  const segment = words.slice(start, end);
  const named = toWords(target).map(({ key }) => key);
  const isAboutIt = segment.some(({ key }) => named.includes(key) || key === "it" || key === "them");
  return words[at - 1]?.key === "to" && named.length > 0 && !isAboutIt;
}

/** "It is too dark" asks for more light, whatever the model makes of it. */
export function worsensComplaint({ verb, topic, value }: Action, hearing: Hearing): boolean {
  if (!topic || value !== undefined || isVerbSaid(verb, hearing)) return false;
  const way = ["on", "up"].includes(verb) ? "up" : ["off", "down"].includes(verb) ? "down" : undefined;
  const about = topic === "heat" ? "temperature" : topic;
  const wanted = marked(hearing, "complaint").flatMap(({ meaning }) =>
    meaning.endsWith(` ${about}`) ? meaning : [],
  );
  return way !== undefined && wanted.length > 0 && !wanted.some((meaning) => meaning.startsWith(way));
}

/** The verb straight before the target is the opposite of the action's. */
export function isReversedAt(
  { verb }: Action,
  { start: position, end: after }: Range,
  hearing: Hearing,
): boolean {
  const { words } = hearing;
  // A later "close it", or a particle after the name, may be the action's true source.
  if (
    phraseAt(words, after, "particle") ||
    mentions(words.slice(after - 1), "pronoun", "correction") ||
    words[after - 2]?.key === "its"
  )
    return false;
  const said = verbsSaid(hearing).find(
    ({ end }) => end <= position && skip(words, end, "determiner", "all") >= position,
  );
  const isForbidden = said && negatedOrders(hearing).some((range) => holds(range, said.start));
  const isOwn =
    said &&
    !words[said.end]?.pause &&
    orders(hearing).some((order) => order.start === said.start || order.end === said.start);
  return Boolean(
    said?.isOrder && isOwn && !isForbidden && sidesOf(verb).opposite.includes(said.verb) && verb !== "unmute",
  );
}
