/** What each recent change replaced, kept on disk so that it can be put back after a reload too. */
import { isDeepStrictEqual } from "node:util";
import type { Automation, AutomationState } from "./automation.js";
import { readDefinition, type Source } from "./definition.js";
import type { Engine } from "./engine.js";
import type { AutomationParts } from "./parts.js";
import type { Run } from "./runs/run-log.js";

const migrations = [
  "CREATE TABLE automation_undo (change TEXT NOT NULL, id TEXT NOT NULL, earlier TEXT NOT NULL)",
];
const keptMax = 1_000;

/** What people set on an automation, each of which is put back as a whole. Times are on the timeline. */
interface Settings {
  /** `entry` is what the config has for it. */
  wording: { source: Source; approved: boolean; entry?: Source };
  pause: Pick<AutomationState, "paused" | "pausedFor" | "isRainDelayed"> & { endMs?: number };
  halt: Pick<NonNullable<Run["paused"]>, "device"> & { run?: string };
  skips: Pick<AutomationState, "skipDates" | "skipNext">;
  zones: Pick<AutomationState, "leftOut"> & { run?: { id: string; leftOut: string[] } };
  adjust: number;
}

/** One automation before one change. */
export interface Earlier {
  did: "added" | "removed" | "changed";
  automation: Automation;
  /** Only those that the change altered, unless it removed the automation. */
  settings: Partial<Settings>;
  /** The end of its delay or interval. */
  dueMs?: number;
}

const entryOf = ({ isConfigured, state, source }: Automation) =>
  isConfigured ? (state.original ?? source) : undefined;

/** Putting it back may stop an automation from acting. */
export function takesAway({ did, settings: { wording, pause, halt, skips, zones } }: Earlier): boolean {
  const holdsBack = pause?.paused || halt?.run || skips?.skipNext || skips?.skipDates || zones?.leftOut;
  return did === "added" || (did === "changed" && Boolean(wording || holdsBack));
}

export class UndoLog {
  constructor(
    private readonly parts: AutomationParts,
    private readonly engine: Engine,
  ) {
    parts.store.migrate("automation_undo", migrations);
  }

  /** Call it before a change to these automations, and call what it gives afterwards. */
  begin(change: string, touched: Automation[], added: Automation[] = []): () => void {
    const { engine, parts } = this;
    const before = touched.map((automation) => {
      const leftMs = engine.countdownLeftMs(automation);
      return {
        automation: { ...automation, state: { ...automation.state } },
        settings: this.settingsOf(automation),
        dueMs: leftMs === undefined ? undefined : parts.timeline.nowMs() + leftMs,
      };
    });
    return () => {
      for (const automation of added) this.save(change, { did: "added", automation, settings: {} });
      for (const earlier of before) {
        const standing = engine.table.get(earlier.automation.id);
        const now = standing && this.settingsOf(standing);
        const altered = Object.entries(earlier.settings).filter(
          ([key, value]) => !isDeepStrictEqual(value, now?.[key as keyof Settings]),
        );
        const settings = Object.fromEntries(altered);
        if (altered.length > 0) this.save(change, { ...earlier, did: now ? "changed" : "removed", settings });
      }
    };
  }

  /** What can still be put back of one change, or without it of the latest change to each. */
  find(ids: string[], change?: string): Earlier[] {
    const { store } = this.parts;
    store.flush();
    const sql = `SELECT earlier FROM automation_undo WHERE id = ? AND change = coalesce(?, change)
      ORDER BY rowid DESC LIMIT 1`;
    return ids
      .flatMap((id) => store.all<{ earlier: string }>(sql, id, change ?? null))
      .flatMap((row) => {
        const earlier: Earlier = JSON.parse(row.earlier);
        const { did, automation, settings } = earlier;
        const standing = this.engine.table.get(automation.id);
        const read = readDefinition(automation.source);
        if (!read.ok) return [];
        // A later change of the config file outranks an earlier edit.
        if (standing && !isDeepStrictEqual(settings.wording?.entry, entryOf(standing)))
          delete settings.wording;
        const isPossible = {
          added: standing || this.engine.isActing(automation),
          removed: !standing && !automation.state.isSpent,
          changed: standing && Object.keys(settings).length > 0,
        }[did];
        return isPossible ? { ...earlier, automation: { ...automation, definition: read.value } } : [];
      });
  }

  /** It checks nobody's rights. */
  putBack({ did, automation: earlier, settings, dueMs: due = 0 }: Earlier): void {
    const { engine } = this;
    const { wording, pause, halt, skips, zones, adjust } = settings;
    const nowMs = this.parts.timeline.nowMs();
    const dueMs = due > nowMs ? due : undefined;
    const pauseLeftMs = pause?.paused ? (pause.endMs ?? Infinity) - nowMs : 0;
    const automation = engine.table.get(earlier.id) ?? earlier;
    if (did === "added") return void engine.cancel(automation);
    if (did === "removed") return void engine.restore(earlier, pauseLeftMs, dueMs);
    if (wording) {
      automation.approved = wording.approved;
      engine.edit(automation, earlier.source, earlier.definition, dueMs);
      engine.table.update(automation, { original: earlier.state.original });
    }
    const run = engine.runs.liveRun(automation.id);
    if (adjust !== undefined) engine.adjust(automation, adjust);
    if (skips) engine.setSkips(automation, skips);
    if (zones)
      engine.leftOuts.set(
        automation,
        zones.leftOut,
        zones.run?.id === run?.id ? zones.run?.leftOut : undefined,
      );
    if (run && halt?.run === run.id) engine.runs.pause(automation, "halted", halt.device);
    else if (halt && !halt.run && !automation.state.paused) engine.runs.resume(automation);
    if (pauseLeftMs > 0) {
      // Bridle's own reason for a pause is gone once it has been resumed.
      const pausedFor = automation.state.paused ? pause?.pausedFor : undefined;
      engine.pause(automation, pauseLeftMs === Infinity ? undefined : pauseLeftMs, pausedFor);
      engine.table.update(automation, { isRainDelayed: pause?.isRainDelayed });
    } else if (pause) engine.endPause(automation.id);
  }

  private settingsOf(automation: Automation): Settings {
    const { pauses, runs } = this.engine;
    const { id, source, approved, state } = automation;
    const { paused, pausedFor, isRainDelayed, skipDates, skipNext, leftOut, adjust = 100 } = state;
    const run = runs.liveRun(id);
    return {
      wording: { source, approved, entry: entryOf(automation) },
      pause: { paused, pausedFor, isRainDelayed, endMs: pauses.endMs(automation) },
      halt: run?.paused?.by === "halted" ? { run: run.id, device: run.paused.device } : {},
      skips: { skipDates, skipNext },
      zones: { leftOut, run: run?.leftOut?.length ? { id: run.id, leftOut: run.leftOut } : undefined },
      adjust,
    };
  }

  private save(change: string, earlier: Earlier): void {
    const { store } = this.parts;
    const { definition: _read, ...automation } = earlier.automation;
    const text = JSON.stringify({ ...earlier, automation });
    store.defer(() => {
      store.run("INSERT INTO automation_undo VALUES (?, ?, ?)", change, automation.id, text);
      store.run("DELETE FROM automation_undo WHERE rowid <= last_insert_rowid() - ?", keptMax);
    });
  }
}
