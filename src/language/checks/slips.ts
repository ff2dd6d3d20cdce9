/** Slips of form that the utterance itself puts right. */

import { isActive } from "../../devices/kinds.js";
import { type Action, parseActions } from "../action.js";
import { isLexiconWord, spansOf } from "../lexicon/lexicon.js";
import type { Hearing } from "../resolver/hearing.js";
import { isContent, isPlace } from "../resolver/terms.js";
import { topicsCued } from "../resolver/wishes.js";
import { parseQuantity } from "../values.js";
import { toWords } from "../words.js";
import { marked } from "./reading.js";

function actionOf(meaning: string | undefined): Action | undefined {
  const parsed = parseActions(meaning ?? "");
  return parsed.ok ? parsed.actions[0] : undefined;
}

/** `set lamp = brighter` is `up lamp`. */
export function withDirection(action: Action): Action {
  if (action.verb !== "set" || action.value === undefined) return action;
  const { key: _, ...quantity } = parseQuantity(toWords(action.value));
  const [way, second] = spansOf(toWords(action.value), "particle", "participle", "degree");
  // In "at high tide", high is no direction.
  const after = way && toWords(action.value)[way.end];
  const isPlain = !after || isLexiconWord(after.key);
  const meant = Object.keys(quantity).length === 0 && !second && isPlain ? actionOf(way?.meaning) : undefined;
  return meant
    ? { ...action, verb: meant.verb, topic: action.topic ?? meant.topic, value: undefined }
    : action;
}

/** "Some dim light" is not the light as it last was. */
export function withDimness(action: Action, { words }: Hearing): Action {
  const isDim = spansOf(words, "degree").some(
    ({ meaning, end }) => meaning === "down" && words[end]?.key === "light",
  );
  const isUnnamed = action.topic === "light" && action.value === undefined && action.target === "";
  return isDim && isUnnamed && action.verb === "on" ? { ...action, value: "low" } : action;
}

/** In "the seal has gone, switch it off", it is what was just started, though the model may copy the seal. */
export function withPronoun(action: Action, { words, scene, catalogue }: Hearing): Action {
  const [device, second] = (scene.focus?.devices ?? []).map((id) => catalogue.site.device(id));
  if (!device || second || (action.verb !== "off" && action.verb !== "close") || action.topic) return action;
  const terms = catalogue.termsOf(catalogue.speller.respell(toWords(action.target))).filter(isContent);
  const isUnknown =
    terms.length > 0 && terms.every((term) => term.role === "word" && catalogue.lookUp([term]).length === 0);
  const saysIt = spansOf(words, "verb", "turn").some(({ end }) => words[end]?.key === "it");
  return isUnknown && saysIt && isActive(device, catalogue.site.state(device.id))
    ? { ...action, target: "it" }
    : action;
}

/** A place alone means its lights, unless the verb before it, or what else was said, is about something else. */
export function withTopic(action: Action, position: number | undefined, hearing: Hearing): Action {
  const { catalogue, words } = hearing;
  const [cued, second] = topicsCued(words, catalogue);
  // "Cool it down" asks for no less cooling.
  if (
    action.verb === "down" &&
    action.topic === "cool" &&
    words.some(({ key }) => key === "cool" || key === "cooler")
  ) {
    return { ...action, topic: "temperature" };
  }
  // Whatever the model made of it, a frozen trough wants no water.
  if (action.topic === "water" && (cued === "heat" || cued === "light") && !second)
    return { ...action, topic: cued };
  if (action.topic || position === undefined || action.value !== undefined) return action;
  const terms = catalogue.termsOf(catalogue.speller.respell(toWords(action.target)));
  if (terms.some(({ role }) => role === "sort" || role === "thing" || role === "property")) return action;
  const verb = marked(hearing, "verb").findLast(({ end }) => end <= position && position - end <= 2);
  const meant = actionOf(verb?.meaning);
  if (meant?.topic && meant.verb === action.verb) return { ...action, topic: meant.topic };
  const isPlaceOnly = terms.some(isPlace) && !terms.some(({ role }) => role === "word");
  return isPlaceOnly && cued && !second && ["on", "off", "up", "down"].includes(action.verb)
    ? { ...action, topic: cued }
    : action;
}
