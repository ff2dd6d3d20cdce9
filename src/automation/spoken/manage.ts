/** Listing, cancelling and overriding automations, with the reply for each. */
import type { Caller } from "../../core/caller.js";
import { formatDuration } from "../../core/duration.js";
import { BridleError } from "../../core/errors.js";
import type { Tongue } from "../../language/understanding.js";
import { readTimes } from "../../language/when/when.js";
import type { Automations } from "../automations.js";
import { startOfDay } from "../calendar.js";
import { dayInWords, listed, momentInWords } from "../describe.js";
import { dayInChinese, momentInChinese, saying } from "../describe-chinese.js";
import type { Manage } from "../manage.js";
import type { Automation } from "../shelf.js";
import { spanMaxMs } from "../step.js";
import { nextLocal } from "../upcoming.js";
import { inWords } from "../views.js";
import { meaningsOf, momentOf, namedDays } from "./moments.js";
import type { ManagingOp } from "./requests.js";
import { Unclear } from "./unclear.js";

const toldMax = 5;

export interface Managing {
  op: ManagingOp;
  about: string;
  when?: string;
  tongue: Tongue;
}

export function inBrief(
  list: Automation[],
  tell: (automation: Automation) => string,
  tongue: Tongue,
): string {
  const left = list.length - toldMax;
  const more =
    left > 0 ? [saying(tongue)(`There are ${left} more: see bridle automations.`, `还有${left}项。`)] : [];
  return [...list.slice(0, toldMax).map(tell), ...more].join(" ");
}

/** Soonest first, and those that no clock sets off last. */
export function byNextRun(
  list: Automation[],
  automations: Automations,
): { automation: Automation; next?: number }[] {
  return list
    .map((automation) => ({ automation, next: nextLocal(automation, automations) }))
    .sort((a, b) => (a.next ?? Number.MAX_VALUE) - (b.next ?? Number.MAX_VALUE));
}

/** The local days that "today and tomorrow" names. */
export function daysIn(said: string, { engine }: Automations): number[] {
  return said.split(" and ").flatMap((phrase) => {
    const timing = readTimes(phrase.replace(/.* weekend/, "weekend"));
    const days = timing && namedDays(timing, engine.nowLocal())?.slice(0, timing.weekdays?.length);
    if (!days) throw new Unclear(`I cannot tell which day "${phrase.slice(0, 80)}" is.`, "不清楚是哪一天。");
    return days;
  });
}

/** How long "for three days" or "until Monday" is from now. */
function lengthOf(said: string, { engine, parts: { calendar, clock } }: Automations): number | undefined {
  const [, lead, rest = ""] = /^(until|till) (.+)/.exec(said) ?? [];
  const ending = /\b(?:(week(?:end)?)|today|the day|tonight)$/.exec(said);
  const lengthMs = lead ? undefined : readTimes(said)?.durationMs;
  const timing = lead
    ? readTimes(rest.replace("next week", "monday"))
    : !lengthMs && ending && readTimes(ending[1] ? "monday" : "tomorrow");
  if (!timing) return lengthMs;
  const [time = { hour: 0, minutes: 0, isExact: true }] = timing.times;
  const days = namedDays(timing, engine.nowLocal());
  if (timing.times.length === 0 && (!days || timing.parts.some((part) => part !== "morning")))
    return undefined;
  return (
    calendar.toWallMs(momentOf(meaningsOf(time, timing.parts), days, engine.nowLocal(), calendar)) -
    clock.wallMs()
  );
}

/** Checks the caller's rights to all of them before it changes any. */
export function manage(
  { op, when, tongue }: Managing,
  list: Automation[],
  caller: Caller,
  automations: Automations,
): string {
  const { engine } = automations;
  const say = saying(tongue);
  const plain = ({ definition }: Automation) => automations.describe(definition, tongue);
  const whole = (automation: Automation) => inWords(automation, automations, tongue);
  const all = (tell = whole) => inBrief(list, tell, tongue);
  const nowLocal = engine.nowLocal();
  if (op === "next") {
    const [{ next, automation } = { next: undefined, automation: undefined }] = byNextRun(list, automations);
    if (next === undefined || !automation)
      return `${say("Nothing is due at a set time.", "没有定时执行的任务。")} ${all()}`.trim();
    const heading = say(
      `The next is ${momentInWords(next, nowLocal)}.`,
      `下一次是${momentInChinese(next, nowLocal)}。`,
    );
    return `${heading} ${plain(automation)}`;
  }
  if (op === "explain")
    return all((automation) => `${whole(automation)} ${lastRunInWords(automation, automations)}`);
  const ids = list.map(({ id }) => id);
  const apply = (call: Manage) => {
    const { reason, approvalId } = automations.manage(call, { caller });
    if (reason) throw new BridleError("forbidden", `${reason} Answer with: bridle approve ${approvalId}.`);
  };
  if (op === "cancel") {
    apply({ op: "remove", ids });
    return say("Cancelled: ", "已取消：") + all(plain);
  }
  if (op === "resume") {
    apply({ op, ids });
    return say("Resumed: ", "已恢复：") + all();
  }
  if (op === "skip") {
    const days = when ? daysIn(when, automations) : [];
    apply({ op, ids, days });
    const named = (name: typeof dayInWords) => days.map((day) => name(day, startOfDay(nowLocal)));
    return (
      say(
        `Skipped ${listed(named(dayInWords)) || "once"}: `,
        `已跳过${named(dayInChinese).join("、") || "一次"}：`,
      ) + all()
    );
  }
  const forMs = when ? lengthOf(when, automations) : undefined;
  if (when && !(forMs && forMs <= spanMaxMs))
    throw new Unclear(`Say how long to pause, up to ${formatDuration(spanMaxMs)}.`, "请说明暂停多久。");
  apply({ op: "pause", ids, forMs });
  return all();
}

function lastRunInWords({ id }: Automation, automations: Automations): string {
  const [run] = automations.runsOf(id, 1);
  if (!run) return "It has not run yet.";
  const agoMs = Math.max(automations.parts.clock.wallMs() - Date.parse(run.startedAt), 0);
  return `Its last run, ${formatDuration(agoMs)} ago: ${run.status}.${run.reason ? ` ${run.reason}` : ""}`;
}
