/** One automation as it stands now, for people and for the API. */
import { isoTime } from "../core/clock.js";
import type { Automation } from "./automation.js";
import type { Automations } from "./automations.js";
import type { ControlView } from "./control/controller.js";
import { type Definition, isMessage, isProfile, isProgram, isScene, type Source } from "./definition.js";
import { type Curve, curveOf, type Progress } from "./progress.js";
import type { Run } from "./runs/run-log.js";
import { layOut, outlookOn } from "./timings.js";
import { nextLocal } from "./upcoming.js";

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
  kind: "controller" | "profile" | "program" | "message" | "scene" | "rule" | "schedule";
  /** It is in the config, and has been changed since. */
  edited?: true;
  adjust?: number;
  leftOut?: { device: string; paused?: boolean; pausedUntil?: string; dates?: string[]; next?: boolean }[];
  /** Of a delay or a timer. */
  leftMs?: number;
  progress?: Progress;
  /** Of a profile, as it would run from now. While it runs, see `progress`. */
  curve?: Curve;
  control?: ControlView;
  definition: Source;
}

export function viewOf(automation: Automation, automations: Automations): AutomationView {
  const { engine, parts } = automations;
  const { calendar, clock } = parts;
  const { id, definition, isConfigured, said, author, state, source } = automation;
  const pauseLeftMs = engine.pauses.leftMs(automation);
  const next = nextLocal(automation, automations);
  const progress = engine.runs.progressOf(automation);
  const leftOut = engine.leftOuts.of(automation).map(([device, { untilMs, ...terms }]) => ({
    ...{ device, ...terms },
    pausedUntil: untilMs ? isoTime(clock.wallMs() + untilMs - parts.timeline.nowMs()) : undefined,
  }));
  const kind = kindOf(definition);
  return {
    id,
    kind,
    name: definition.name,
    description: automations.describe(definition),
    origin: isConfigured ? "config" : said === undefined ? "api" : "spoken",
    author: author.id,
    paused: engine.isPaused(automation),
    pausedUntil:
      pauseLeftMs > 0 && Number.isFinite(pauseLeftMs) ? isoTime(clock.wallMs() + pauseLeftMs) : undefined,
    skipped: state.skipNext ? ["next", ...(state.skipDates ?? [])] : state.skipDates,
    next: next === undefined ? undefined : isoTime(calendar.toWallMs(next)),
    running: engine.runs.isLive(id),
    edited: state.original && true,
    adjust: state.adjust,
    leftOut: leftOut.length > 0 ? leftOut : undefined,
    leftMs: definition.after && engine.countdownLeftMs(automation),
    progress,
    curve:
      kind === "profile" && !progress
        ? curveOf(layOut(definition.do, outlookOn(engine.today(), parts.registry, state.adjust)))
        : undefined,
    control: engine.controllers.viewOf(automation),
    definition: source,
  };
}

function kindOf(definition: Definition): AutomationView["kind"] {
  if (definition.keep) return "controller";
  if (isProgram(definition)) return "program";
  if (isProfile(definition)) return "profile";
  if (isMessage(definition)) return "message";
  if (isScene(definition)) return "scene";
  return (definition.when ?? definition.while ?? definition.changes ?? definition.mqtt) ? "rule" : "schedule";
}

/** How a run went, without what its steps read or were told: they had its caller's rights, and may hold their notes. */
export function outline(run: Run): Run {
  const results = Object.entries(run.results).map(([path, { summary: _private, ...result }]) => [
    path,
    result,
  ]);
  const quotesNothing = Object.keys(run.variables).length === 0;
  return {
    ...run,
    results: Object.fromEntries(results),
    variables: {},
    reason: quotesNothing ? run.reason : undefined,
  };
}
