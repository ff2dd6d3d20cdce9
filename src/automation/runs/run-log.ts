import type { Caller } from "../../core/caller.js";
import type { Value } from "../../devices/device.js";
import type { Store } from "../../store/store.js";
import type { Slope } from "../timings.js";
import type { Firing } from "../triggers/trigger.js";

const migrations = [
  `CREATE TABLE automation_runs (
    automation TEXT NOT NULL, occurrence TEXT NOT NULL, status TEXT NOT NULL, run TEXT NOT NULL,
    UNIQUE (automation, occurrence));
  CREATE INDEX automation_runs_in_order ON automation_runs (automation);
  CREATE INDEX automation_runs_open ON automation_runs (status) WHERE status = 'running';`,
  "UPDATE automation_runs SET run = json_set(run, '$.predatesClaims', json('true')) WHERE status = 'running'",
];

const keptEach = 100;
const keptInAll = 20_000;

/** `partial` names what failed in its `reason`. */
export type RunStatus = "running" | "done" | "partial" | "skipped" | "missed" | "aborted" | "interrupted";

export interface StepResult {
  /** `started` is a step that a restart may have cut short. `yielded` left a device to a better claim. */
  status: "started" | "ok" | "failed" | "unknown" | "yielded" | "skipped";
  summary?: string;
  /** Its failure has an alert of its own. */
  isTold?: boolean;
  /** The key of the steps that it chose. */
  branch?: string[];
  /** When a wait, a phase or a zone's cycle ends, in the run's own time. */
  untilMs?: number;
  phase?: "ramping" | "reaching" | "holding" | "watering" | "soaking" | "queued";
  /** Of a profile's step: when its phase began, and where it ramps from. */
  sinceMs?: number;
  slopes?: Slope[];
  /** Of a program's step: the season's share of its times, and the zone in hand. */
  share?: number;
  zone?: number;
  /** Of a zone: the time that it has been given, and the run's `pauses` when it last opened. */
  givenMs?: number;
  pauses?: number;
}

/** The whole state of one run. */
export interface Run extends Pick<Firing, "isPersonal" | "isBlind" | "restates" | "backAtMs"> {
  id: string;
  automation: string;
  occurrence: string;
  branch: "do" | "else";
  caller: Caller;
  approved: boolean;
  stopCount: number;
  /** How many automations, each set off by the one before, led here. */
  depth: number;
  startedAt: string;
  /** When it was last known to be alive, on the timeline. */
  aliveMs: number;
  status: RunStatus;
  reason?: string;
  /** The path of the step under way, such as `do.2.else.0`. */
  step?: string;
  results: Record<string, StepResult>;
  variables: Record<string, Value>;
  /** What it ran, if it may be resumed. */
  source?: string;
  /** `asked` ends with its automation's pause. `halted`, by a person's command or the emergency stop, waits for a resume. */
  paused?: {
    by: "asked" | "halted";
    sinceMs: number;
    /** A person took this device over, and handing it back resumes the run. */
    device?: string;
  };
  /** How often it has been paused, and for how long in all. */
  pauses?: number;
  idleMs?: number;
  /** Devices that it is not to start. */
  leftOut?: string[];
  /** It is to skip the wait under way, or else the next. */
  isSkipping?: boolean;
  /** A reload let go of it, for the next config to take up. */
  isHandedOver?: boolean;
  predatesClaims?: boolean;
}

/** `ownMs` is the run's own time, which leaves out its pauses. */
export function isLeftOut({ leftOut, backAtMs, idleMs = 0 }: Run, device: string, ownMs: number): boolean {
  return leftOut?.includes(device) === true && ownMs + idleMs < (backAtMs?.[device] ?? Infinity);
}

/** One row for each occurrence. A row is written in the commit that journals its first command, so it costs no sync. */
export class RunLog {
  private readonly unwritten = new Set<Run>();

  constructor(
    private readonly store: Store,
    private readonly mark: () => void,
  ) {
    store.migrate("automation_runs", migrations);
  }

  has(automation: string, occurrence: string): boolean {
    const sql = "SELECT 1 FROM automation_runs WHERE automation = ? AND occurrence = ?";
    return (
      this.store.get(sql, automation, occurrence) !== undefined ||
      [...this.unwritten].some((run) => run.automation === automation && run.occurrence === occurrence)
    );
  }

  save(run: Run): void {
    const { store } = this;
    this.unwritten.add(run);
    store.defer(() => {
      store.run(
        `INSERT INTO automation_runs VALUES (?, ?, ?, ?)
          ON CONFLICT (automation, occurrence) DO UPDATE SET status = excluded.status, run = excluded.run`,
        ...[run.automation, run.occurrence, run.status, JSON.stringify(run)],
      );
      this.unwritten.delete(run);
      this.mark();
    });
  }

  prune(automation: string): void {
    const { store } = this;
    store.defer(() => {
      store.run(
        `DELETE FROM automation_runs WHERE automation = @automation AND status != 'running' AND rowid <=
          (SELECT rowid FROM automation_runs WHERE automation = @automation ORDER BY rowid DESC LIMIT 1 OFFSET ${keptEach})`,
        { automation },
      );
      store.run(
        `DELETE FROM automation_runs WHERE rowid <= (SELECT max(rowid) FROM automation_runs) - ${keptInAll} AND status != 'running'`,
      );
    });
  }

  leftOpen(): Run[] {
    return this.read("SELECT run FROM automation_runs WHERE status = 'running'");
  }

  /** Newest first. */
  latest(automation: string | undefined, limit: number): Run[] {
    this.store.flush();
    if (automation === undefined)
      return this.read("SELECT run FROM automation_runs ORDER BY rowid DESC LIMIT ?", limit);
    return this.read(
      "SELECT run FROM automation_runs WHERE automation = ? ORDER BY rowid DESC LIMIT ?",
      automation,
      limit,
    );
  }

  /** The automation of a recent run. */
  automationOf(runId: string): string | undefined {
    return this.latest(undefined, keptEach).find(({ id }) => id === runId)?.automation;
  }

  private read(sql: string, ...parameters: unknown[]): Run[] {
    return this.store.all<{ run: string }>(sql, ...parameters).map(({ run }) => JSON.parse(run));
  }
}

export const cancelled: StepResult = { status: "failed", summary: "Cancelled." };
export const failed = (summary: string): StepResult => ({ status: "failed", summary });
