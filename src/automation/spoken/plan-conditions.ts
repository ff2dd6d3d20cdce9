/** Rules that wait for a reading. */
import { parseCondition } from "../../devices/condition.js";
import type { When } from "../../language/when/when.js";
import type { Source } from "../definition.js";
import { formatTimeOfDay, type TimeOfDay } from "../time-of-day.js";
import { truthOf } from "../truth.js";
import { askTime, type Command, type Draft, daysOf, guardOf, negated, written } from "./draft.js";
import { meaningsOf, unclear, windowOf } from "./moments.js";
import { askWindow } from "./plan-times.js";

const noReading = "I have no reading to tell that by.";

/** "If it is above 30" is looked at now, and stays as a rule unless it is only about what is to be moved. */
export function planRule(when: When, commands: Command[], draft: Draft): void {
  const { conditions } = when;
  const { registry, calendar } = draft.parts;
  const holds = (source: string) => truthOf(parseCondition(source), registry);
  const main =
    conditions.find(({ lead }) => lead === "when" || lead === "once") ??
    conditions.find(({ lead }) => lead !== "unless");
  const others = conditions.filter((other) => other !== main);
  if (when.day || (when.weekdays && !when.repeats)) throw unclear("A rule cannot be limited to one day.");
  if (others.some(({ heldMs }) => heldMs)) throw unclear("Only one condition can have a waiting time.");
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
    throw unclear(isStanding ? askTime : truth === false ? "That is not so just now." : noReading);
  }
  const held = main.heldMs && { for: written(main.heldMs) };
  if (main.lead === "while") {
    if (when.delayMs) throw unclear("Give either a delay or a condition that lasts.");
    draft.keepLevel({ while: whole, ...held, ...filters }, commands);
    return;
  }
  const once = (when.isOnce || main.lead === "once") && !isStanding && { once: true };
  draft.keep({ when: main.source, ...held, ...filters, ...guardOf(others), ...once }, commands, when.delayMs);
  if (!looksNow && !held && holds(main.source)) {
    draft.notes.push("That is already so, and the rule waits for the next time it happens.");
  }
}

/** "Until it is full" is a level, so it also ends if the reading is lost. */
export function planUntil(when: When, commands: Command[], end: string, draft: Draft): void {
  const { conditions, times, parts, ...rest } = when;
  const [trigger, ...more] = conditions.filter(({ lead }) => lead !== "until");
  const hasMore =
    times.length + parts.length + more.length > 0 || Object.values(rest).some((value) => value !== undefined);
  if (
    hasMore ||
    conditions.some(({ heldMs }) => heldMs) ||
    (trigger && !["if", "when"].includes(trigger.lead))
  ) {
    throw unclear("Say the start and the end as two separate rules.");
  }
  if (trigger) {
    draft.keep({ when: trigger.source }, commands);
    draft.keep({ when: end }, draft.opposites(commands));
    return;
  }
  const truth = truthOf(parseCondition(end), draft.parts.registry);
  if (truth !== false) throw unclear(truth ? "That is already so." : noReading);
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
  if (until || parts.join() !== "night" || !knowsSun) throw unclear(askWindow);
  return { between: ["sunset", "sunrise"] };
}
