import type { Automation } from "./automation.js";
import type { Automations } from "./automations.js";
import { isLevel } from "./definition.js";
import { formatDate } from "./time-of-day.js";
import { hasSlots, isInWindow, nextBoundary, nextSlot } from "./triggers/slots.js";

const upcomingSearchMax = 2_000;

/** The local time at which a clock will next set it off, overrides counted. */
export function nextLocal(automation: Automation, { engine, parts }: Automations): number | undefined {
  const { calendar, clock } = parts;
  const { definition, state } = automation;
  const pauseLeftMs = engine.pauses.leftMs(automation);
  if (!Number.isFinite(pauseLeftMs)) return undefined;
  const pausedUntil = calendar.toLocal(clock.wallMs() + pauseLeftMs);
  const leftMs = engine.countdownLeftMs(automation);
  const after = (local: number): number | undefined => {
    if (hasSlots(definition)) return nextSlot(local, definition, calendar);
    if (leftMs !== undefined) return definition.every && local + definition.every;
    return isLevel(definition) && definition.between ? nextBoundary(local, definition, calendar) : undefined;
  };
  /** A slot is the end of a run that is to finish by then. */
  const startOf = (slot: number) =>
    definition.finish_by ? calendar.toLocal(engine.schedules.startOf(automation, slot)) : slot;
  let next =
    leftMs === undefined
      ? after(Math.max(engine.nowLocal(), state.cursor ?? 0))
      : calendar.toLocal(clock.wallMs() + leftMs);
  let skips = state.skipNext ? 1 : 0;
  for (let tries = 0; next !== undefined && tries < upcomingSearchMax; tries++, next = after(next)) {
    const start = startOf(next);
    if (start < pausedUntil || state.skipDates?.includes(formatDate(start))) continue;
    if (leftMs !== undefined && !isInWindow(next, definition, calendar)) continue;
    if (skips-- === 0) return next < engine.nowLocal() + engine.lifeLeftMs(automation) ? start : undefined;
  }
  return undefined;
}
