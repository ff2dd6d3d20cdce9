/** A spoken automation as the rule that would set it up again, so that a part of it can be changed. */
import { hourMs, minuteMs } from "../../core/duration.js";
import type { Condition } from "../../devices/condition.js";
import type { SaidTime } from "../../language/when/clock-times.js";
import type { Lead, When } from "../../language/when/when.js";
import type { Automations } from "../automations.js";
import type { Automation } from "../shelf.js";
import type { TimeOfDay } from "../time-of-day.js";
import type { Rule } from "./plan.js";

function saidTime({ from, offsetMs }: TimeOfDay): SaidTime {
  return from === "midnight"
    ? { hour: Math.floor(offsetMs / hourMs), minutes: (offsetMs % hourMs) / minuteMs, isExact: true }
    : { sun: from, offsetMs };
}

/** Undefined if a rule cannot say all that it holds. */
export function ruleOf(automation: Automation, { engine }: Automations): Rule | undefined {
  const { definition, said } = automation;
  const { at = [], date, every, after, days, between, once, ends_after: lifeMs } = definition;
  const [first] = definition.do;
  const steps = definition.do.slice(first?.kind === "wait" ? 1 : 0);
  const commands = steps.flatMap((step) =>
    step.kind === "device" && typeof step.set === "object"
      ? [{ device: step.device, set: step.set, for: step.for }]
      : [],
  );
  const isOther = definition.cron || (definition.while && once) || (every && date !== undefined);
  if (said === undefined || isOther || commands.length < steps.length) return undefined;
  const condition = (given: Condition | undefined, lead: Lead, heldMs?: number) =>
    given ? [{ source: given.source, lead, heldMs, devices: [], isStative: lead === "if" }] : [];
  const wholeSeconds = (ms: number) => Math.max(Math.round(ms / 1_000), 1) * 1_000;
  const dated = date === undefined ? undefined : new Date(date);
  const when: When = {
    times: at.map(saidTime),
    parts: [],
    conditions: [
      ...condition(definition.when, once ? "once" : "when", definition.for),
      ...condition(definition.while, "while", definition.for),
      ...condition(definition.if, "if"),
    ],
    day: dated && { month: dated.getUTCMonth(), dayOfMonth: dated.getUTCDate() },
    weekdays: days,
    repeats: Boolean(every || between || days || (at.length > 0 && !dated)) || undefined,
    everyMs: every,
    from: between && saidTime(between[0]),
    until: between && saidTime(between[1]),
    delayMs: after
      ? wholeSeconds(engine.countdownLeftMs(automation) ?? after)
      : first?.kind === "wait"
        ? first.wait
        : undefined,
    lastsMs: lifeMs && wholeSeconds(engine.lifeLeftMs(automation)),
  };
  return { when, commands };
}
