/** Rules that wait for a reading. */
import { hourMs } from "../../core/duration.js";
import { parseCondition } from "../../devices/condition.js";
import type { When } from "../../language/when/when.js";
import { startOfDay } from "../calendar.js";
import type { Source } from "../definition.js";
import { formatTimeOfDay, type TimeOfDay } from "../time-of-day.js";
import { truthOf } from "../truth.js";
import { type Command, type Draft, daysOf, guardOf, negated, written } from "./draft.js";
import { meaningsOf, windowOf } from "./moments.js";
import { askTime, askWindow, noReading, Unclear } from "./unclear.js";

const runMaxMs = 2 * hourMs;

/** "If it is above 30" is looked at now, and stays as a rule unless it is only about what is to be moved. */
export function planRule(said: When, commands: Command[], draft: Draft): void {
  const when = withoutToday(said, draft);
  const { conditions } = when;
  const { registry, calendar } = draft.parts;
  const holds = (source: string) => truthOf(parseCondition(source), registry);
  const main =
    conditions.find(({ lead }) => lead === "when" || lead === "once") ??
    conditions.find(({ lead }) => lead !== "unless");
  const others = conditions.filter((other) => other !== main);
  if (when.day || (when.weekdays && !when.repeats))
    throw new Unclear("A rule cannot be limited to one day.", "规则不能只限于以后的某一天。");
  if (others.some(({ heldMs }) => heldMs))
    throw new Unclear("Only one condition can have a waiting time.", "只有一个条件可以带等待时间。");
  const filters = { ...daysOf(when), ...hoursOf(when, calendar.knowsSun) };
  const whole = guardOf(conditions).if as string;
  const truth = holds(whole);
  const isStanding = Boolean(when.repeats) || Object.keys(filters).length > 0;
  const looksNow = !isStanding && (!main || (main.lead === "if" && main.isStative));
  if (looksNow && truth) draft.sendNow(commands);
  const isAboutItself = main?.devices.every((id) => commands.some(({ device }) => device === id));
  const isOfSensors = main?.devices.every((id) => registry.device(id)?.kind.endsWith("sensor"));
  if (!main || (looksNow && (isAboutItself || (truth && !isOfSensors)))) {
    if (looksNow && truth) return;
    if (isStanding) throw askTime();
    throw truth === false ? new Unclear("That is not so just now.", "现在不满足这个条件。") : noReading();
  }
  const held = main.heldMs && { for: written(main.heldMs) };
  if (main.lead === "while") {
    if (when.delayMs)
      throw new Unclear("Give either a delay or a condition that lasts.", "延时和持续条件只能选一个。");
    draft.keepLevel({ while: whole, ...held, ...filters }, commands);
    return;
  }
  // "Run it, but stop if ..." is about that run alone.
  const run = draft.startedNow(commands);
  draft.clause.lastsMs ??= run?.for;
  const once = (when.isOnce || main.lead === "once" || run) && !isStanding && { once: true };
  draft.keep({ when: main.source, ...held, ...filters, ...guardOf(others), ...once }, commands, when.delayMs);
  if (!looksNow && !held && holds(main.source)) {
    draft.notes.push([
      "That is already so, and the rule waits for the next time it happens.",
      "现在已经满足条件，规则会等到下一次再执行。",
    ]);
  }
}

/** "If it freezes tonight" stands until the morning. */
function withoutToday(when: When, draft: Draft): When {
  const { day, parts, ...rest } = when;
  if (!day || !("inDays" in day) || day.inDays > 0 || parts.length > 1 || rest.from || rest.before)
    return when;
  const endHour = { morning: 12, afternoon: 18, evening: 24, night: 33 }[parts[0] ?? "evening"];
  const leftMs = draft.msUntil(startOfDay(draft.nowLocal) + endHour * hourMs);
  if (leftMs <= 0) throw new Unclear("That time has already passed.", "那个时间已经过去了。");
  draft.clause.lastsMs = leftMs;
  return { ...rest, parts: [] };
}

/** "At six, fill it until it is full". The run also has a length, which the gate holds if the reading is lost. */
export function endedBy(end: When["conditions"][number], when: When, commands: Command[], draft: Draft) {
  if (when.until) throw new Unclear("Give either how long, or until when.", "时长和结束时间只能选一个。");
  const conditions = when.conditions.map((each) =>
    each === end ? { ...end, lead: "unless" as const } : each,
  );
  // "A minute every hour until it is wet" would go on again once it had dried.
  if (when.everyMs)
    throw new Unclear(
      'Say "unless" in place of "until", to leave out the runs that are not needed.',
      "请用“除非”代替“直到”。",
    );
  draft.clause.until = end.source;
  const limitMs = ({ device }: Command) =>
    Math.min(draft.parts.registry.device(device)?.safety.maxOnMs ?? runMaxMs, runMaxMs);
  return {
    when: { ...when, conditions },
    commands: commands.map((command) => ({ ...command, for: command.for ?? limitMs(command) })),
  };
}

/** "Until it is full" is a level, so it also ends if the reading is lost. */
export function planUntil(when: When, commands: Command[], end: string, draft: Draft): void {
  const { conditions, times, parts, durationMs: _length, ...rest } = when;
  const [trigger, ...more] = conditions.filter(({ lead }) => lead !== "until");
  const hasMore =
    times.length + parts.length + more.length > 0 || Object.values(rest).some((value) => value !== undefined);
  if (
    hasMore ||
    conditions.some(({ heldMs }) => heldMs) ||
    (trigger && !["if", "when"].includes(trigger.lead))
  ) {
    throw new Unclear("Say the start and the end as two separate rules.", "请把开始和结束分成两条规则。");
  }
  if (trigger) {
    draft.keep({ when: trigger.source }, commands);
    draft.keep({ when: end }, draft.opposites(commands));
    return;
  }
  const truth = truthOf(parseCondition(end), draft.parts.registry);
  if (truth !== false) throw truth ? new Unclear("That is already so.", "现在已经是这样了。") : noReading();
  draft.clause.lastsMs ??= commands[0]?.for;
  draft.keepLevel({ while: negated(end), hysteresis: 0, once: true }, commands);
}

function hoursOf({ from, until, before, parts }: When, knowsSun: boolean): Source {
  const end = until ?? before;
  const midnight = { hour: 0, minutes: 0, isExact: true };
  if (from && "sun" in from && !end) {
    return {
      between: [
        formatTimeOfDay(meaningsOf(from, [])[0] as TimeOfDay),
        /set|dusk/.test(from.sun) ? "sunrise" : "sunset",
      ],
    };
  }
  if (from || before)
    return { between: windowOf(from ?? midnight, end ?? midnight, parts).map(formatTimeOfDay) };
  if (!until && parts.length === 0) return {};
  if (until || parts.join() !== "night" || !knowsSun) throw askWindow();
  return { between: ["sunset", "sunrise"] };
}
