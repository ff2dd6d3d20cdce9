/** Running, skipping, pausing, resuming and removing automations. Only what was named changes. */

import type { Automation } from "../../automation/automation.js";
import { startOfDay } from "../../automation/calendar.js";
import { devicesOf, isOneOff } from "../../automation/definition.js";
import { onlyStops } from "../../automation/runs/commands.js";
import { dayMs } from "../../core/duration.js";
import { guardsEntry, isActive, powerState } from "../../devices/kinds.js";
import { ranks } from "../../safety/claim.js";
import { symbolsOf } from "../read/symbols.js";
import { definitionInWords } from "../replies/rules.js";
import { type Clause, has, said, spansIn, without } from "../request.js";
import type { PlannedCall } from "../understanding.js";
import { toWords } from "../words.js";
import { resolveCommand } from "./commands.js";
import { ask, askFor, attempt, decline, type SentenceContext } from "./context.js";
import { type FoundRules, findRules } from "./find-rules.js";
import { lengthOf, timingOf } from "./lengths.js";
import { comingDays, meaningsOf, momentOf, msUntil, namedDays, nowLocal } from "./moments.js";
import type { Outcome } from "./questions.js";

const toldMax = 4;
const idsOf = (rules: Automation[]) => rules.map(({ id }) => id);
/** Whether one sentence set them all up. */
export const isOneBatch = (rules: Automation[]) =>
  new Set(rules.map(({ batch, id }) => batch ?? id)).size === 1;

export function manageCall(
  op: string,
  rules: Automation[],
  context: SentenceContext,
  terms: object = {},
): Outcome {
  const input = JSON.parse(JSON.stringify({ op, ids: idsOf(rules), ...terms, locale: context.say.locale }));
  const devices = [...new Set(rules.flatMap(({ definition }) => devicesOf(definition)))];
  return { calls: [{ tool: "automate", input }], devices, rules: idsOf(rules) };
}

/** The automations that a clause is about: those that it names, or else "that". */
export function rulesOf(clause: Clause, context: SentenceContext): FoundRules {
  const { automations, scene, chosen } = context;
  const found = findRules(clause, context);
  const picked = chosen?.[said(clause, "target")];
  if (picked) return { ...found, rules: automations.inBatch(picked), wantsAll: true, namesOnlyDevice: false };
  const that = automations.inBatch(scene.focus?.rules);
  const isThat =
    found.isUnnamed &&
    !found.wantsAll &&
    that.length > 0 &&
    (!found.namesSort || that.some((each) => found.rules.includes(each)));
  return isThat ? { ...found, rules: that, isUnnamed: false, wantsAll: true } : found;
}

export function askWhichRule(rules: Automation[], clause: Clause, context: SentenceContext): never {
  const { say, automations } = context;
  const told = rules
    .slice(0, toldMax)
    .map(({ definition }) => definitionInWords(definition, automations, say));
  return ask(say.sentences([say("whichRule"), ...told]), context, {
    candidates: idsOf(rules),
    about: said(clause, "target"),
  });
}

/** The same words as a command to a device, if they are one. */
function asCommand(clause: Clause, kind: Clause["kind"], context: SentenceContext): Clause | undefined {
  const command = { ...clause, kind };
  return attempt(() => resolveCommand(command, context)) && command;
}

/** Gives a clause instead where the words turn out to be about a device. */
export function resolveManaging(clause: Clause, context: SentenceContext): Outcome | Clause {
  const { say, automations, catalogue } = context;
  const found = rulesOf(clause, context);
  const { rules, devices } = found;
  const none = () => decline(say("noSuchRule"));
  if (clause.kind === "cancel") return removal(clause, found, context);
  if (clause.kind === "run") {
    const runnable = rules.filter(
      ({ definition }) =>
        !definition.keep &&
        !definition.while &&
        !definition.when &&
        !onlyStops(definition.do, automations.parts),
    );
    const isDevice =
      !found.namesSort && (found.namesOnlyDevice || has(clause, "for") || runnable.length === 0);
    const command =
      isDevice && (has(clause, "for") || runnable.length === 0) && asCommand(clause, "on", context);
    if (command) return command;
    if (has(clause, "at", "for")) decline(say("unclear"));
    if (runnable.length === 0) none();
    // The same steps at two times of day are run once.
    const distinct = [...new Map(runnable.map((each) => [JSON.stringify(each.source.do), each])).values()];
    if (distinct.length > 1 && !found.wantsAll) askWhichRule(distinct, clause, context);
    return manageCall("run", distinct, context, { devices });
  }
  if (clause.kind === "resume") {
    const held = rules.filter((each) => automations.isHeldBack(each));
    if (held.length > 0) return manageCall("resume", delayedOf(held, found, context), context, { devices });
    const moved = rules.flatMap(({ definition }) => devicesOf(definition));
    const isOverridden = catalogue
      .entriesOf(moved)
      .some(({ device }) => automations.parts.safety.controlOf(device)?.rank === ranks.person);
    if (isOverridden) return { calls: [{ tool: "release", input: { devices: moved } }], devices: moved };
    const played = attempt(() => resolveCommand({ ...clause, kind: "play" }, context));
    const isPlayer = played?.every(({ device }) => catalogue.site.device(device)?.kind === "media_player");
    return isPlayer && !found.namesSort ? { ...clause, kind: "play" } : decline(say("nothingPaused"));
  }
  // "Pause watering" leaves a rule that only ever stops the water, and a skip leaves rules on readings.
  const isGuard = ({ definition }: Automation) =>
    definition.when && onlyStops(definition.do, automations.parts);
  const isSkip = clause.kind === "skip";
  const isOnReadings = ({ definition }: Automation) => definition.when ?? definition.while ?? definition.keep;
  const touched = rules.filter(
    (each) => (found.namesSort && rules.length === 1) || !(isSkip ? isOnReadings(each) : isGuard(each)),
  );
  if (touched.length === 0) {
    const isBare =
      !found.namesSort &&
      (isSkip ? !has(clause, "at", "for", "until") : found.namesOnlyDevice || found.isUnnamed);
    return (isBare && asCommand(clause, isSkip ? "next" : "pause", context)) || none();
  }
  const isSweeping = found.isUnnamed && !isOneBatch(touched);
  const terms = { devices, ...(isSweeping && { isSweeping }) };
  const isLength = has(clause, "for", "until");
  const days = isLength ? undefined : daysOf(clause, context);
  if (isSkip && !isLength) {
    const isUnderWay = !days && touched.every(({ id }) => automations.engine.runs.liveRun(id));
    const due = touched.filter(
      ({ definition: { date, every } }) => !days || date === undefined || every || days.includes(date),
    );
    return due.length === 0
      ? none()
      : manageCall(isUnderWay ? "next" : "skip", due, context, isUnderWay ? {} : { ...terms, days });
  }
  if (days) return manageCall("skip", touched, context, { ...terms, days });
  const forMs = pauseMs(clause, context);
  // Only a pause with no end has to be told from one that sets a program aside.
  const isRainDelay = (found.namesOnlyWatering && !forMs) || undefined;
  return manageCall("pause", touched, context, { ...terms, forMs, isRainDelay });
}

/** "Resume watering" ends a rain delay first, and leaves what was paused by itself with no end. */
function delayedOf(held: Automation[], found: FoundRules, { automations }: SentenceContext): Automation[] {
  const { ids } = automations.watering();
  const isAllWatering = !found.wantsAll && idsOf(found.rules).join() === ids.join();
  const { pauses } = automations.engine;
  const delayed = held.filter((each) => each.state.paused && !pauses.isSetAside(each));
  return isAllWatering && delayed.length > 0
    ? held.filter((each) => delayed.includes(each) || (!each.state.paused && pauses.hasSkips(each)))
    : held;
}

/** The local days that "today and tomorrow" names. They may stand in the target: "tomorrow's watering". */
function daysOf(clause: Clause, context: SentenceContext): number[] | undefined {
  const now = nowLocal(context);
  if (!has(clause, "at")) {
    const [, inDays] =
      /\bd(\d) /.exec(symbolsOf(toWords(said(clause, "target"), context.catalogue.locale), true) ?? "") ?? [];
    return inDays ? [startOfDay(now) + Number(inDays) * dayMs] : undefined;
  }
  const timing = timingOf(clause, context);
  const lastMs = timing.lastDay
    ? (comingDays(timing.lastDay, now)[0] ?? 0) + dayMs - startOfDay(now)
    : timing.lastsMs;
  if (lastMs)
    return Array.from({ length: Math.ceil(lastMs / dayMs) }, (_, day) => startOfDay(now) + day * dayMs);
  const days = namedDays(timing, now).flatMap(([first]) => first ?? []);
  return days.length > 0
    ? days
    : timing.startsNow || timing.times.length + timing.parts.length > 0
      ? undefined
      : askFor("at", context.say("whichDay"), context);
}

/** How long "for three days" or "until Monday" is from now. */
function pauseMs(clause: Clause, context: SentenceContext): number | undefined {
  const [length] = spansIn(clause, "for");
  const exact = length && attempt(() => lengthOf(length, context));
  if (exact || !has(clause, "for", "until")) return exact;
  const spans = spansIn(clause, "for", "until").map(({ text }) => ({ role: "until" as const, text }));
  const timing = attempt(() => timingOf({ ...clause, spans }, context));
  const now = nowLocal(context);
  const days = timing?.lastDay && comingDays(timing.lastDay, now);
  if (timing?.end) return msUntil(momentOf(meaningsOf(timing.end, []), days, now, context), context);
  // A length includes its last day. An "until" ends as its day begins, unless that day is today.
  const end = days
    ?.map((day) => day + (length || (day === startOfDay(now) && days.length === 1) ? dayMs : 0))
    .find((day) => day > now);
  return end ? msUntil(end, context) : (timing?.lastsMs ?? askFor("for", context.say("howLong"), context));
}

/** A removal is read back by its tool. Words that may only be about a device get a question of doubt first. */
function removal(clause: Clause, found: FoundRules, context: SentenceContext): Outcome | Clause {
  const { say, scene, automations } = context;
  const { rules } = found;
  if (has(clause, "at", "until", "for") && !rules.every(({ definition }) => isOneOff(definition))) {
    const timing = attempt(() => timingOf(clause, context));
    if (!timing || (timing.times.length === 0 && !timing.repeats))
      return resolveManaging({ ...clause, kind: "skip" }, context);
  }
  if (scene.focus?.pending && found.isUnnamed && !found.namesSort) decline(say("leftAlone"));
  const endings = found.isUnnamed && !found.namesSort && !found.wantsAll ? endingsOf(context) : [];
  if (endings.length > 0) return { calls: endings, devices: context.recent };
  const pending = rules.filter(({ definition }) => isOneOff(definition));
  if (found.namesOnlyDevice && pending.length === 0) {
    const stop = asCommand(without(clause, "at"), "stop", context);
    const isRunning =
      stop && resolveCommand(stop, context).some(({ device }) => automations.parts.safety.timerOf(device));
    if (stop && (isRunning || rules.length === 0)) return stop;
    if (rules.length > 0) askWhichRule(rules, clause, context);
  }
  const meant = found.namesOnlyDevice ? pending : rules;
  if (meant.length === 0) decline(say("noSuchRule"));
  if ((!isOneBatch(meant) && !found.wantsAll) || (found.isUnnamed && !found.namesSort && !found.wantsAll))
    askWhichRule(meant, clause, context);
  return manageCall("remove", meant, context, { devices: found.devices });
}

/** What ends the runs that the last turn started. Closing a vent or a door would be a new movement. */
export function endingsOf({ scene, catalogue, automations }: SentenceContext): PlannedCall[] {
  return (scene.focus?.sent ?? []).flatMap(({ input }) => {
    const device = catalogue.site.device(String(input.device));
    const isRunning =
      device &&
      isActive(device, catalogue.site.state(device.id)) &&
      automations.parts.safety.timerOf(device.id);
    const set = isRunning && device.kind !== "cover" && !guardsEntry(device) && powerState(device, "off");
    return set ? [{ tool: "set", input: { device: device.id, set } }] : [];
  });
}
