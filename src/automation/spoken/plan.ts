/** From what was said to definitions. What cannot be put exactly is refused, and never stored as something near it. */
import { dayMs } from "../../core/duration.js";
import type { When } from "../../language/when/when.js";
import { startOfDay, weekdayOf } from "../calendar.js";
import type { AutomationParts } from "../parts.js";
import { type Command, Draft } from "./draft.js";
import { endedBy, planRule, planUntil } from "./plan-conditions.js";
import { planLonger, planOneOff, planRepeating } from "./plan-times.js";
import { askTime, Unclear } from "./unclear.js";

export interface Rule {
  when: When;
  commands: Command[];
}

/** Throws `bad_input` with a sentence for the speaker. */
export function planRules(rules: Rule[], parts: AutomationParts): Draft {
  const draft = new Draft(parts);
  for (const rule of shareDays(shareLifetime(rules))) plan(rule, draft);
  return draft;
}

/** In "on at ten and off at seven until Friday", neither goes on without the other. */
function shareLifetime(rules: Rule[]): Rule[] {
  const devicesOf = ({ commands }: Rule) => commands.map(({ device }) => device).join();
  const ends = ({ when }: Rule) => when.lastDay ?? when.lastsMs;
  return rules.map((rule) => {
    const lender = ends(rule)
      ? rule
      : rules.find((other) => ends(other) && devicesOf(other) === devicesOf(rule));
    const isLater = rule.when.times.length + rule.when.conditions.length > 0;
    if (!lender || !isLater) return rule;
    return { ...rule, when: { ...rule.when, lastDay: lender.when.lastDay, lastsMs: lender.when.lastsMs } };
  });
}

/** In "on at ten and off at seven, every day", the days belong to both. */
function shareDays(rules: Rule[]): Rule[] {
  const hasDays = ({ repeats, day, weekdays }: When) => Boolean(repeats || day || weekdays);
  const lender = rules.find(
    ({ when }) => hasDays(when) && when.times.length > 0 && when.conditions.length === 0,
  )?.when;
  if (!lender) return rules;
  const { repeats, weekdays, exceptDays, everyMs, day } = lender;
  return rules.map((rule, index) => {
    if (hasDays(rule.when) || rule.when.times.length === 0) return rule;
    const isSameDevice = rule.commands[0]?.device === rules[index - 1]?.commands[0]?.device;
    // A second time for the same device simply comes next, which may be the day after.
    const lent = repeats ? { repeats, weekdays, exceptDays, everyMs } : isSameDevice ? {} : { weekdays, day };
    // "On at six and off at nine every evening" is one evening.
    const [own, other] = [rule.when.times[0], lender.times[0]].map((time) =>
      time && "hour" in time ? time.hour % 12 : 12,
    );
    const isEarlier = index < rules.findIndex(({ when }) => when === lender) && Number(own) < Number(other);
    const parts =
      isEarlier && rule.when.parts.length === 0 && lender.parts[0] !== "night"
        ? lender.parts
        : rule.when.parts;
    return { ...rule, when: { ...rule.when, ...lent, parts } };
  });
}

function plan({ when: whole, commands: said }: Rule, draft: Draft): void {
  if (said.length === 0) throw new Unclear("Say what to do then.", "请说明到时要做什么。");
  const { bareLength, startsNow, lastsMs: _lasts, lastDay: _last, ...when } = whole;
  const { conditions, times, count } = when;
  if (bareLength !== undefined)
    throw new Unclear(`For ${bareLength} seconds, minutes or hours?`, `${bareLength}秒、分钟还是小时？`);
  if (when.durationMs && said.some((command) => command.for && command.for !== when.durationMs))
    throw new Unclear("Give one length for the run.", "只能给出一个时长。");
  const commands = said.map((command) => ({ ...command, for: command.for ?? when.durationMs }));
  if (count !== undefined && count !== times.length && count !== times.length * when.parts.length) {
    throw new Unclear(`At which ${count} times?`, `这${count}次分别在几点？`);
  }
  const { everyMs } = when;
  if (everyMs && commands.some((command) => (command.for ?? 0) >= everyMs))
    throw new Unclear("Each run must be shorter than the time between runs.", "每次运行的时间必须短于间隔。");
  const lastsMs = lifetimeMs(whole, draft);
  draft.clause = { lastsMs };
  if (startsNow) draft.sendNow(commands);
  const until = conditions.find(({ lead }) => lead === "until");
  // "In an hour, if it is still open, close it" looks once. "When it opens, after an hour ..." waits each time.
  const isDelayedLook =
    when.delayMs !== undefined &&
    conditions.every(
      ({ lead, isStative }) => lead === "unless" || lead === "until" || (lead === "if" && isStative),
    );
  const isTimed = conditions.length === 0 || times.length > 0 || everyMs !== undefined || isDelayedLook;
  const repeats = when.repeats || (when.parts.length > 1 && !when.day) || when.isMonthly || when.exceptDays;
  if (when.longerMs !== undefined) planLonger(when, commands, when.longerMs, draft);
  else if (!isTimed) {
    if (until) planUntil(when, commands, until.source, draft);
    else planRule(when, commands, draft);
  } else if (conditions.some(({ heldMs, lead }) => heldMs || lead === "once"))
    throw new Unclear("Give either a time or a condition to wait for.", "时间和要等待的条件只能选一个。");
  else if (lastsMs && !repeats) throw askTime();
  else {
    const ended = until ? endedBy(until, when, commands, draft) : { when, commands };
    (repeats ? planRepeating : planOneOff)(ended.when, ended.commands, draft);
  }
}

/** "Until Friday" takes Friday in. */
function lifetimeMs({ lastsMs, lastDay }: When, draft: Draft): number | undefined {
  if (!lastDay) return lastsMs;
  const today = startOfDay(draft.nowLocal);
  const days = "inDays" in lastDay ? lastDay.inDays : (lastDay.weekday - weekdayOf(today) + 7) % 7;
  return draft.msUntil(today + (days + 1) * dayMs);
}
