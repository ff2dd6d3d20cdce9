/** What must hold before Bridle acts on a device or a verb that the speaker did not say outright. */
import { type Action, isCommandVerb, type Verb } from "../action.js";
import { mentions, phraseAt } from "../lexicon/lexicon.js";
import { wordingFor } from "../replies/wording.js";
import { type Entry, fitOf, plays } from "../resolver/entry.js";
import type { Hearing } from "../resolver/hearing.js";
import { resolve } from "../resolver/resolve.js";
import type { Candidate } from "../resolver/shortlist.js";
import { parseTarget } from "../resolver/target.js";
import type { Term } from "../resolver/terms.js";
import { aboutKey } from "../resolver/unsettled.js";
import type { Understanding } from "../understanding.js";
import { orders, positionsOf, rangeOf } from "./reading.js";
import { isVerbSaid } from "./verbs.js";

/** With no sign of a request; with one, or for a verb that stops something; and where a job is named. */
const confidenceMin = { plain: 0.8, asked: 0.45, needed: 0.15 };

const starting: Verb[] = ["on", "open", "up", "unlock", "play", "unmute", "press"];
const stopping: Verb[] = ["off", "close", "down", "lock", "pause", "mute"];

/** Both passes want more, or both less. More shade is a blind closed, and less heat a cooler started. */
export function agree({ verb, topic, value }: Action, chosen: Action): boolean {
  if (topic === "shade" || value !== undefined || (topic === "temperature" && verb === "down")) return true;
  return [starting, stopping].some((side) => side.includes(verb) && side.includes(chosen.verb));
}

/** Whether the speaker's own words point to the device, and none points away. */
export function isFounded(action: Action, { entry, isNamed, serves }: Candidate, hearing: Hearing): boolean {
  // "I smell gas, get rid of it" names the gas valve, and does not want it opened.
  const isComplaint =
    mentions(hearing.words, "plea") && starting.includes(action.verb) && !isVerbSaid(action.verb, hearing);
  // A low pH is not brought up by the pH Down Pump.
  const said = [action.verb, ...hearing.words.map(({ key }) => key)];
  const own = entry.labels.flatMap(({ words }) => words.map(({ key }) => key));
  const isContrary = [
    ["up", "down"],
    ["down", "up"],
  ].some(([way = "", other = ""]) => said.includes(way) && !said.includes(other) && own.includes(other));
  return (serves || (isNamed && !isComplaint)) && !isContrary && !namesAnother(action, entry, hearing);
}

/** "The seat heater" is not the only heater that there is. */
function namesAnother({ target, topic }: Action, entry: Entry, { catalogue, words }: Hearing): boolean {
  const { head, terms = [] } = parseTarget(target, catalogue).mentions[0] ?? {};
  if (!head || (topic && head.role !== "sort") || plays(head, "cue") || plays(head, "need")) return false;
  const strangers = terms
    .slice(0, terms.indexOf(head))
    .filter((term) => term.role !== "weak" && fitOf(entry, term) === 0);
  const qualifies = (term: Term) => {
    const name = terms.slice(terms.indexOf(term), terms.indexOf(head) + 1).flatMap((part) => part.words);
    const { start, end } = rangeOf(positionsOf(name, words) ?? []);
    return end - start === name.length;
  };
  return fitOf(entry, head) === 0 || strangers.some(qualifies);
}

function aboutOf({ target }: Action, { catalogue }: Hearing): string {
  return aboutKey(0, parseTarget(target, catalogue).mentions[0]?.said ?? target);
}

/** The calls for that action on that device, if it can do it. */
export function resolveFor(
  action: Action,
  { entry, label }: Candidate,
  hearing: Hearing,
): Understanding | undefined {
  const named = { ...action, target: label };
  const understanding = resolve([named], {
    ...hearing,
    chosen: { [aboutOf(named, hearing)]: [entry.device.id] },
  });
  return understanding.kind === "calls" ? understanding : undefined;
}

/** Reads a guess back, so that a yes carries it out. */
export function askFirst(action: Action, { device }: Entry, hearing: Hearing): Understanding {
  const { utterance } = hearing;
  const text = wordingFor(utterance).shall(action, device.name);
  const about = aboutOf(action, hearing);
  return {
    kind: "question",
    question: { text, utterance, actions: [action], candidates: [device.id], about },
  };
}

/** "Overhaul the winch": with no verb that Bridle knows, an unsure model may have made one up. */
export function isVerbDoubted([action, second]: Action[], confidence: number, hearing: Hearing): boolean {
  if (!action || second || !isCommandVerb(action.verb) || action.value !== undefined) return false;
  if (isVerbSaid(action.verb, hearing)) return false;
  if (action.verb === "unlock")
    return !isVerbSaid("open", hearing) && !hearing.words.some(({ key }) => key === "let");
  if (confidence >= confidenceMin.plain) return false;
  const { words } = hearing;
  if (mentions(words, "need")) return confidence < confidenceMin.needed;
  const asks = orders(hearing).length > 0 || mentions(words, "plea", "wish");
  return !(asks || stopping.includes(action.verb)) || confidence < confidenceMin.asked;
}

/** "The capper jams on tall bottles" asks for nothing, however sure the model is. */
export function isBareRemark({ value }: Action, hearing: Hearing): boolean {
  const { words } = hearing;
  const endsInParticle = phraseAt(words, words.length - 1, "particle") !== undefined;
  const asks = orders(hearing).length > 0 || mentions(words, "plea", "wish", "opener", "need");
  return value === undefined && !asks && !endsInParticle;
}
