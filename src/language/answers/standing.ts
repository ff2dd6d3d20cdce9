/** An automation as it stands now, in words. */

import type { Automation } from "../../automation/automation.js";
import type { Automations } from "../../automation/automations.js";
import { nextLocal } from "../../automation/upcoming.js";
import { outline, viewOf } from "../../automation/views.js";
import { nameOf } from "../replies/devices.js";
import { definitionInWords } from "../replies/rules.js";
import type { Say } from "../replies/say.js";
import { momentInWords } from "../replies/times.js";

const toldMax = 5;

export function inBrief<T>(list: T[], tell: (item: T) => string, say: Say): string {
  return say.words([
    ...list.slice(0, toldMax).map(tell),
    list.length > toldMax && say("moreRules", list.length - toldMax),
  ]);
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

/** Where its run is, if one is under way. */
export function progressInWords(
  automation: Automation,
  automations: Automations,
  say: Say,
): string | undefined {
  const { progress } = viewOf(automation, automations);
  if (!progress) return undefined;
  const { step, steps, name, device, leftMs } = progress;
  const doing = name ?? (device && nameOf(device, automations.parts.registry, say));
  return say.sentences([
    steps > 1 && say(doing ? "atNamedStep" : "atStep", step, steps, doing ?? ""),
    leftMs && say("left", say.duration(leftMs)),
  ]);
}

/** What it does, and what stands in its way or when it next runs. */
export function standingInWords(automation: Automation, automations: Automations, say: Say): string {
  const { engine } = automations;
  const { definition, state } = automation;
  const pauseLeftMs = engine.pauses.leftMs(automation);
  const next = nextLocal(automation, automations);
  return say.words([
    definition.name && `${definition.name}:`,
    definitionInWords(definition, automations, say),
    pauseLeftMs > 0 &&
      (Number.isFinite(pauseLeftMs) ? say("pausedFor", say.duration(pauseLeftMs)) : say("paused")),
    progressInWords(automation, automations, say),
    next !== undefined && say("next", momentInWords(next, engine.nowLocal(), say)),
    state.skipNext && next === undefined && say("nextSkipped"),
  ]);
}

export function lastRunInWords({ id }: Automation, automations: Automations, say: Say): string {
  const [run] = automations.runsOf(id, 1).map(outline);
  if (!run) return say("notRunYet");
  const agoMs = Math.max(automations.parts.clock.wallMs() - Date.parse(run.startedAt), 0);
  return say.words([say("lastRun", say.duration(agoMs), say.term(run.status)), run.reason]);
}
