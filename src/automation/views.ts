/** One automation as it stands now, for people and for the API. */
import { isoTime } from "../core/clock.js";
import { formatDuration } from "../core/duration.js";
import type { Automations } from "./automations.js";
import type { Source } from "./definition.js";
import { momentInWords } from "./describe.js";
import type { Automation } from "./shelf.js";

export interface AutomationView {
  id: string;
  name?: string;
  description: string;
  origin: "config" | "spoken" | "api";
  author: string;
  paused: boolean;
  /** In ISO 8601, as is `next`. */
  pausedUntil?: string;
  skipped?: string[];
  next?: string;
  running: boolean;
  definition: Source;
}

/** What it does, and what stands in its way or when it next runs. */
export function inWords(automation: Automation, { engine, describer }: Automations): string {
  const { definition, state } = automation;
  const pauseLeftMs = engine.pauseLeftMs(automation);
  const next = engine.nextLocal(automation);
  const notes = [
    pauseLeftMs > 0 &&
      `Paused${Number.isFinite(pauseLeftMs) ? ` for another ${formatDuration(pauseLeftMs)}` : ""}.`,
    next !== undefined && `Next: ${momentInWords(next, engine.nowLocal())}.`,
    state.skipNext && next === undefined && "Its next run is skipped.",
  ];
  return [definition.name && `${definition.name}:`, describer.definition(definition), ...notes]
    .filter(Boolean)
    .join(" ");
}

export function viewOf(automation: Automation, { engine, describer, parts }: Automations): AutomationView {
  const { calendar, clock } = parts;
  const { id, definition, isConfigured, said, author, state, source } = automation;
  const pauseLeftMs = engine.pauseLeftMs(automation);
  const next = engine.nextLocal(automation);
  return {
    id,
    name: definition.name,
    description: describer.definition(definition),
    origin: isConfigured ? "config" : said === undefined ? "api" : "spoken",
    author: author.id,
    paused: pauseLeftMs > 0,
    pausedUntil:
      pauseLeftMs > 0 && Number.isFinite(pauseLeftMs) ? isoTime(clock.wallMs() + pauseLeftMs) : undefined,
    skipped: state.skipNext ? ["next", ...(state.skipDates ?? [])] : state.skipDates,
    next: next === undefined ? undefined : isoTime(calendar.toWallMs(next)),
    running: engine.runs.liveRun(id) !== undefined,
    definition: source,
  };
}
