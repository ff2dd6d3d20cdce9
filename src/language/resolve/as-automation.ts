/** Commands that are about automations, such as "stop watering" and "turn off the frost rule". */
import { type Clause, has, without } from "../request.js";
import { gatheredBy, resolveCommand, targetOf } from "./commands.js";
import { attempt, type SentenceContext } from "./context.js";
import type { Restated } from "./follow-ups.js";
import { timingOf } from "./lengths.js";
import { endingsOf, manageCall, rulesOf } from "./managing.js";
import type { Outcome } from "./questions.js";
import { withoutWeak } from "./terms.js";
import { isRepeating } from "./triggers.js";

/** Undefined if the command is about devices. */
export function asAutomation(clause: Clause, context: SentenceContext): Outcome | Restated | undefined {
  const { automations, catalogue } = context;
  const { kind } = clause;
  if (!["on", "off", "stop", "pause", "play"].includes(kind)) return undefined;
  const isAtOnce = without(clause, "target", "old").spans.length === 0;
  const terms = targetOf(clause, context).mentions.flatMap((mention) => withoutWeak(mention.terms));
  const isWatering =
    (clause.topic === "water" && terms.length === 0) ||
    (terms.length === 1 &&
      terms[0]?.handles.includes("#irrigation") &&
      terms[0].words[0]?.key !== "sprinkler");
  const isEnding = kind === "stop" || kind === "off";
  if (isWatering && isEnding && isAtOnce) {
    const { devices } = automations.watering();
    return {
      calls: [{ tool: "automate", input: { op: "stopDevices", devices, locale: context.say.locale } }],
      devices,
    };
  }
  const isOfLastTurn = terms.length === 0 && !gatheredBy(clause, context);
  const endings = kind === "stop" && isAtOnce && isOfLastTurn ? endingsOf(context) : [];
  if (endings.length > 0) return { calls: endings, devices: context.recent };
  // A plain command must not pay for a search of every automation.
  const isDevice = attempt(() => resolveCommand(clause, context)) !== undefined;
  if (automations.engine.table.size === 0 || (isDevice && !isWatering && !has(clause, "at")))
    return undefined;
  const found = rulesOf(clause, context);
  if (found.rules.length === 0 || (terms.length === 0 && !isWatering)) return undefined;
  // A stop with a repeat and no time of day removes the schedule.
  const timing = kind === "stop" ? attempt(() => timingOf(clause, context)) : undefined;
  if (timing && isRepeating(timing) && timing.times.length === 0)
    return manageCall("remove", found.rules, context, { devices: found.devices });
  if (isWatering && (kind === "pause" || kind === "play" || isEnding))
    return { request: [{ ...clause, kind: kind === "play" ? "resume" : "suspend" }] };
  if (isWatering && isAtOnce && !isDevice) return { request: [{ ...clause, kind: "run" }] };
  if (isDevice || found.namesOnlyDevice || (catalogue.lookUp(terms).length > 0 && !found.namesSort))
    return undefined;
  const underWay = found.rules.filter(
    ({ id, definition }) => automations.engine.runs.liveRun(id) || definition.after,
  );
  if (isEnding && underWay.length > 0 && isAtOnce)
    return manageCall(
      underWay.every(({ definition }) => definition.after) ? "remove" : "stop",
      underWay,
      context,
    );
  const isHeld = found.rules.some((each) => automations.isHeldBack(each));
  return {
    request: [
      {
        ...clause,
        kind: kind === "on" || kind === "play" ? (isHeld || kind === "play" ? "resume" : "run") : "suspend",
      },
    ],
  };
}
