/** Listing, cancelling and overriding automations, with the reply for each. */
import type { Caller } from "../../core/caller.js";
import { formatDuration } from "../../core/duration.js";
import { readTimes } from "../../language/when/when.js";
import type { Automations } from "../automations.js";
import { startOfDay } from "../calendar.js";
import { dayInWords, listed, momentInWords } from "../describe.js";
import type { Automation } from "../shelf.js";
import { spanMaxMs } from "../step.js";
import { inWords } from "../views.js";
import { meaningsOf, momentOf, namedDays, unclear } from "./moments.js";
import type { ManagingOp } from "./requests.js";

const toldMax = 5;

export function inBrief(list: Automation[], tell: (automation: Automation) => string): string {
  const more =
    list.length > toldMax ? [`There are ${list.length - toldMax} more: see bridle automations.`] : [];
  return [...list.slice(0, toldMax).map(tell), ...more].join(" ");
}

/** Soonest first, and those that no clock sets off last. */
export function byNextRun(
  list: Automation[],
  { engine }: Automations,
): { automation: Automation; next?: number }[] {
  return list
    .map((automation) => ({ automation, next: engine.nextLocal(automation) }))
    .sort((a, b) => (a.next ?? Number.MAX_VALUE) - (b.next ?? Number.MAX_VALUE));
}

/** The local days that "today and tomorrow" names. */
export function daysIn(said: string, { engine }: Automations): number[] {
  return said.split(" and ").flatMap((phrase) => {
    const timing = readTimes(phrase.replace("this weekend", "weekend"));
    const days = timing && namedDays(timing, engine.nowLocal())?.slice(0, timing.weekdays?.length);
    if (!days) throw unclear(`I cannot tell which day "${phrase.slice(0, 80)}" is.`);
    return days;
  });
}

/** How long "for three days" or "until Monday" is from now. */
export function lengthOf(
  said: string,
  { engine, parts: { calendar, clock } }: Automations,
): number | undefined {
  const [, lead, rest = ""] = /^(for|until|till) (.+)/.exec(said) ?? [];
  const timing = readTimes(lead === "for" ? said : rest);
  if (!timing || lead === "for") return timing?.durationMs;
  const [time = { hour: 0, minutes: 0, isExact: true }] = timing.times;
  const days = namedDays(timing, engine.nowLocal());
  if (timing.times.length === 0 && (!days || timing.parts.length > 0)) return undefined;
  return (
    calendar.toWallMs(momentOf(meaningsOf(time, timing.parts), days, engine.nowLocal(), calendar)) -
    clock.wallMs()
  );
}

/** Checks the caller's rights to all of them before it changes any. */
export function manage(
  op: ManagingOp,
  list: Automation[],
  when: string | undefined,
  caller: Caller,
  automations: Automations,
): string {
  const { engine, describer } = automations;
  const plain = ({ definition }: Automation) => describer.definition(definition);
  const whole = (automation: Automation) => inWords(automation, automations);
  if (op === "next") {
    const [first] = byNextRun(list, automations);
    if (first?.next === undefined) return `Nothing is due at a set time. ${inBrief(list, whole)}`.trim();
    return `The next is ${momentInWords(first.next, engine.nowLocal())}. ${plain(first.automation)}`;
  }
  if (op === "explain")
    return inBrief(list, (automation) => `${whole(automation)} ${lastRunInWords(automation, automations)}`);
  for (const { id } of list) automations[op === "cancel" ? "removable" : "changeable"](id, caller);
  const apply = (change: (automation: Automation) => void) => automations.commit(() => list.forEach(change));
  if (op === "cancel") {
    apply((automation) => engine.cancel(automation));
    return `Cancelled: ${inBrief(list, plain)}`;
  }
  if (op === "resume") {
    apply((automation) => engine.resume(automation));
    return `Resumed: ${inBrief(list, whole)}`;
  }
  if (op === "skip") {
    const days = when ? daysIn(when, automations) : [];
    apply((automation) => engine.skip(automation, days));
    const skipped = listed(days.map((day) => dayInWords(day, startOfDay(engine.nowLocal())))) || "once";
    return `Skipped ${skipped}: ${inBrief(list, whole)}`;
  }
  const forMs = when ? lengthOf(when, automations) : undefined;
  if (when && !(forMs && forMs <= spanMaxMs))
    throw unclear(`Say how long to pause, up to ${formatDuration(spanMaxMs)}.`);
  apply((automation) => engine.pause(automation, forMs));
  return inBrief(list, whole);
}

function lastRunInWords({ id }: Automation, automations: Automations): string {
  const [run] = automations.runsOf(id, 1);
  if (!run) return "It has not run yet.";
  const agoMs = Math.max(automations.parts.clock.wallMs() - Date.parse(run.startedAt), 0);
  return `Its last run, ${formatDuration(agoMs)} ago: ${run.status}.${run.reason ? ` ${run.reason}` : ""}`;
}
