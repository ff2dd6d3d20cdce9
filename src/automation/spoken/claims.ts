/** Whether an utterance is about an automation that exists or has just been spoken of, and so not about a device. */
import type { Device, State } from "../../devices/device.js";
import { isActive } from "../../devices/kinds.js";
import { spansOf } from "../../language/lexicon/lexicon.js";
import { isContent } from "../../language/resolver/terms.js";
import { plainDurationMs } from "../../language/timing.js";
import { textOf, toWords } from "../../language/words.js";
import type { Automations } from "../automations.js";
import { isOneOff } from "../definition.js";
import type { Automation } from "../shelf.js";
import { changesOf } from "../step.js";
import type { Dialogue } from "./dialogue.js";
import { namesSortIn } from "./find.js";
import { isThat } from "./finder.js";
import { extraIn, isDaysLong, plainly, type Request, requestsIn, withoutRemarks } from "./requests.js";
import type { Thread } from "./threads.js";
import { retimedRun } from "./timed-runs.js";

const lengthMax = 200;
const activity = /^(?:the |all )?(?:watering|irrigation|dosing|feeding|misting)$/;
const secondThought =
  /^\W*(?:no|actually|sorry|oops|wait|hang on|hmm|but|only|except|not|ok|okay|fine|just)\b|\b(?:instead|too|as well|only|then)\W*$/i;

const preamble =
  /^((?:(?:i|we|you|it|that|can|could|should|would|shall|let's|go|with|say|make|do|think|reckon|maybe|perhaps|better|rather|be|is|prefer|want|need|like|use|try|to|change|really|just) )*)(.+)$/;
const callsOff =
  /\b(?:cancel(?:led)?|scrap|scratch|forget|never ?mind|no need|no longer|not needed|changed my mind|abort|(?:not|no) (?:need|want|bother)|not necessary|any ?more)\b/;
const asks = /^(?:is|are|was|were|does|did|has|have|will|should|shall|do (?:i|we|you)|can (?:i|we))\b/;
const saysMore =
  /\b(?:now|instead|but|and|then|if|when|unless|note|remember|what|why|how|did|not (?:cancel|forget|scrap))\b|\d|\b(?:minutes?|hours?|later)\b/;

/** The call that it means. */
export function claim(
  utterance: string,
  session: string,
  dialogue: Dialogue,
): Record<string, unknown> | undefined {
  const { automations, threads, finder } = dialogue;
  const thread = threads.get(session);
  const isIdle = automations.engine.shelf.size === 0 && !thread;
  if (
    utterance.length > lengthMax ||
    (isIdle && !/next|timers|set up|scheduled|hold off|skip|pause|suspend|定时|规则|接下来/i.test(utterance))
  )
    return undefined;
  const said = plainly(utterance);
  const change = (when: string) => ({ op: "change", said: utterance, when });
  const isChange = (when: string) =>
    thread?.timed
      ? !setsDial(said, when, thread, automations) && retimedRun(thread, when, automations)
      : dialogue.amended("", when, thread);
  const extra = thread && extraIn(said);
  if (extra && isChange(`${extra} later`)) return change(`${extra} later`);
  if (
    /^(?:just )?(?:do|make) (?:it|that) (?:right )?now\b/.test(`${said} now`) &&
    /\bnow\b/i.test(utterance) &&
    isChange("now")
  )
    return change("now");
  const { op, about, when } =
    requestsIn(withoutRemarks(utterance)).find((request) =>
      request.op === "change" && request.about === ""
        ? isChange(request.when ?? "")
        : isMeant(request, utterance, thread, dialogue),
    ) ?? {};
  if (op) return { op, said: utterance, about, ...(when && { when }) };
  if (!thread) return undefined;
  const calledOff = calledOffBy(said, thread, dialogue);
  if (calledOff) return { ...calledOff, said: utterance };
  if (!threads.isOpen(thread)) return undefined;
  const [, lead, correction = ""] = preamble.exec(said.replace(/ not (?!on |at ).+/, "")) ?? [];
  if ((thread.rules || lead || secondThought.test(utterance)) && isChange(correction))
    return change(correction);
  const among = automations.inBatch(thread.among);
  const isChoice =
    among.length > 0 &&
    said.split(" ").length <= 5 &&
    !/^(?:turn|switch|start|open|close|run|stop)\b|\b(?:on|off)$/.test(said);
  const chosen = isChoice ? finder.find("cancel", said, among) : undefined;
  return chosen?.automations.length && (!chosen.isUnnamed || chosen.wantsAll)
    ? { op: "cancel", said: utterance, about: said }
    : undefined;
}

/** After "the lamp on for an hour", "set it to 50" is about its brightness. */
function setsDial(said: string, when: string, { timed }: Thread, { parts }: Automations): boolean {
  const hasDial = ({ device }: { device: string }) => parts.registry.device(device)?.kind !== "switch";
  return (
    /^(?:set|put|move|raise|lower|bump)\b.* to\b/.test(said) &&
    !plainDurationMs(when) &&
    Boolean(timed?.commands.some(hasDial))
  );
}

/** A loose way of calling off what was just set up, or one day of it. It may name that one's devices, and no others. */
function calledOffBy(said: string, thread: Thread, { automations, finder }: Dialogue) {
  const words = toWords(said);
  const that = thread.rules ? [] : automations.inBatch(thread.batch);
  const isSkip = /(?<!not )\bskip\b/.test(said);
  if (that.length === 0 || words.length > 12 || !(isSkip || callsOff.test(said))) return undefined;
  const [day, otherDay] = spansOf(words, "time").map(({ start, end }) => textOf(words.slice(start, end)));
  const isOnce = that.every(({ definition }) => isOneOff(definition));
  const isNear = day === undefined || /^to(?:day|night|morrow)$/.test(day);
  if (otherDay || !isNear || asks.test(said) || saysMore.test(said) || (isSkip && !day && !isOnce))
    return undefined;
  const { catalogue } = finder;
  const named = catalogue
    .termsOf(words)
    .filter(
      (term) =>
        isContent(term) &&
        term.role !== "weak" &&
        (term.role !== "word" || catalogue.lookUp([term]).length > 0),
    );
  const about = named.map((term) => textOf(term.words)).join(" ");
  const isAbout =
    about === ""
      ? /\b(?:it|that|this|them|mind)\b/.test(said)
      : finder.find("cancel", about, that).automations.length > 0;
  if (!isAbout) return undefined;
  return { about: about || "that", ...(day && !isOnce ? { op: "skip", when: day } : { op: "cancel" }) };
}

function isMeant(
  request: Request,
  utterance: string,
  thread: Thread | undefined,
  dialogue: Dialogue,
): boolean {
  const { automations, finder } = dialogue;
  const { op, about, when, needsSort, isOfPending } = request;
  if (op === "list") return !/^how\b/.test(plainly(utterance)) || Boolean(thread?.timed || thread?.batch);
  if (op === "change")
    return (
      isNamedChange(request, utterance, dialogue) && dialogue.amended(about, when ?? "", thread) !== undefined
    );
  const that = thread?.readBack ? [] : automations.inBatch(thread?.batch);
  // "Pause it" may be about a player, and "turn it off" is never about a schedule.
  const isOfThat =
    that.some(({ definition }) => !isOneOff(definition)) &&
    (/^th(?:at|is) one$/.test(about) ||
      (isThat(about) && !/\b(?:turn|switch|stop|start)\b/i.test(utterance)));
  if (needsSort && !(isOfThat && op !== "cancel") && !namesAutomation(request, automations)) return false;
  const { automations: found, isUnnamed, namesSort, wantsAll, guess } = finder.find(op, about);
  if (op === "next") return isUnnamed || found.length > 0;
  // With nothing to pause, "hold off on the watering" must still not reach a valve.
  if (found.length === 0 && op === "pause") return activity.test(about);
  if (found.length === 0) return op === "cancel" && !needsSort && guess !== undefined;
  const meant = isUnnamed && !namesSort && !wantsAll ? that : found;
  if (op === "cancel" && meant === that && (needsSort || that.length === 0)) return false;
  if (op === "skip" && isThat(about) && about !== "" && that.length === 0) return false;
  return (
    !isOfPending ||
    meant.every((each) => isOneOff(each.definition) && !keepsItsAim(utterance, each, automations))
  );
}

/** "Leave it on" calls off a switch-off, and not a switch-on. */
function keepsItsAim(utterance: string, { definition }: Automation, { parts }: Automations): boolean {
  const [, on, off] =
    /^(?:leave|keep) .*\b(?:(on|running|going|open|unlocked)|(off|shut|closed|locked))$/.exec(
      plainly(utterance),
    ) ?? [];
  return definition.do.some((step) => {
    const device = step.kind === "device" && parts.registry.device(step.device);
    return device && (on || off) && isActive(device, changesOf(step, device) as State) !== Boolean(off);
  });
}

/** "Change the lamp to 40" is about the lamp, and "move the lamp to 7" about its schedule. */
function isNamedChange({ about, when = "" }: Request, utterance: string, { automations }: Dialogue): boolean {
  return (
    (/\b(?:move|push|shift|reschedule)\b/i.test(utterance) &&
      !/%|percent|degree|half ?(?:way)?$/.test(when) &&
      !isCover(about, automations)) ||
    (/\b(?:am|pm|noon|midnight|oclock|sun(?:rise|set)|every|later|earlier)\b|\d:\d\d/.test(when) &&
      !/\b(?:set|switch|start)\b/i.test(utterance)) ||
    namesSortIn(about) ||
    activity.test(about) ||
    (/\b(?:threshold|one|time)$/.test(about) && !/\bset\b/i.test(utterance))
  );
}

function isCover(about: string, { parts }: Automations): boolean {
  return parts.registry.devices().some((device) => "position" in device.fields && goesBy(device, about));
}

function goesBy({ name, aliases }: Device, about: string): boolean {
  return [name, ...aliases].some((label) => label.toLowerCase().includes(about.replace(/^the /, "")));
}

const namesOf = (all: Automation[]) => new Set(all.map(({ definition }) => definition.name?.toLowerCase()));

/** Asked before any search, since every "turn off the lamp" has the form of a pause. */
function namesAutomation({ op, about, when }: Request, { engine, parts }: Automations): boolean {
  // "Pause watering for ten minutes" is about the valve that is open now.
  if (activity.test(about) && (op === "resume" || op === "skip" || (op === "pause" && isDaysLong(when))))
    return true;
  return (
    (namesSortIn(about) || engine.shelf.digest(namesOf).has(about.replace(/^the /, ""))) &&
    !parts.registry.devices().some((device) => goesBy(device, about))
  );
}
