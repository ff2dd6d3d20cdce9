import { minuteMs } from "../../core/duration.js";
import type { DeviceRegistry } from "../../devices/registry.js";
import type { Store } from "../../store/store.js";
import type { Keep } from "./keep.js";
import { type Approach, type Side, type Sides, sides } from "./laws.js";
import type { Tuning } from "./pid.js";
import { Tuner } from "./tuner.js";

const migrations = ["CREATE TABLE tunings (loop TEXT PRIMARY KEY, tuning TEXT NOT NULL) WITHOUT ROWID"];
/** The load drifts all the time, and is written only when it has gone this far. */
const loadStep = 0.1;

/** A tuner that has missed more than this no longer knows how much heat is on its way. */
const tunerGapMaxMs = 2 * minuteMs;
/** Tunings under way, by loop. They are kept with the registry, since that outlasts a reload. */
const unfinishedBySite = new WeakMap<DeviceRegistry, Map<string, Approach>>();

/** What PIDs have learned. It belongs to a sensor and an output, and so outlasts any edit of their controller. */
export class Tunings {
  private readonly stored = new Map<string, Tuning>();

  private readonly unfinished: Map<string, Approach>;

  constructor(
    private readonly store: Store,
    registry: DeviceRegistry,
  ) {
    this.unfinished = unfinishedBySite.get(registry) ?? new Map();
    unfinishedBySite.set(registry, this.unfinished);
    store.migrate("tunings", migrations);
    for (const { loop, tuning } of store.all<{ loop: string; tuning: string }>("SELECT * FROM tunings"))
      this.stored.set(loop, JSON.parse(tuning));
  }

  /** Gains that the owner gives come first. */
  of(keep: Keep, unit: string | undefined): Sides<Tuning> {
    const given = keep.gains && { ...keep.gains, p: keep.gains.p / 100 };
    return Object.fromEntries(
      sides.flatMap((side) => {
        const { gains, load = 0 } = this.stored.get(loopOf(keep, side, unit)) ?? {};
        return keep[side] && (given ?? gains)
          ? [[side, { gains: given ?? gains, load: (given ?? gains)?.i ? load : 0 }]]
          : [];
      }),
    );
  }

  save(keep: Keep, unit: string | undefined, tunings: Sides<Tuning>, isLast = false): void {
    for (const side of sides) {
      const tuning = tunings[side];
      if (!tuning) continue;
      const loop = loopOf(keep, side, unit);
      const driftedBy = Math.abs(tuning.load - (this.stored.get(loop)?.load ?? Number.POSITIVE_INFINITY));
      if (driftedBy <= (isLast ? 0 : loadStep)) continue;
      this.stored.set(loop, { ...tuning });
      this.store.defer(() =>
        this.store.run("INSERT OR REPLACE INTO tunings VALUES (?, ?)", loop, JSON.stringify(tuning)),
      );
    }
  }

  /** Keeps a tuning that is under way. One that began again in mid-approach would overshoot. */
  keepUnfinished(keep: Keep, unit: string | undefined, approach: Approach | undefined): void {
    if (approach?.loop instanceof Tuner) this.unfinished.set(loopOf(keep, approach.side, unit), approach);
  }

  takeUnfinished(keep: Keep, unit: string | undefined, nowMs: number): Approach | undefined {
    const loops = sides.map((side) => loopOf(keep, side, unit));
    const [approach] = loops.flatMap((loop) => this.unfinished.get(loop) ?? []);
    for (const loop of loops) this.unfinished.delete(loop);
    return approach && nowMs - approach.lastMs <= tunerGapMaxMs ? approach : undefined;
  }

  forget(keep: Keep, unit: string | undefined): void {
    for (const loop of sides.map((side) => loopOf(keep, side, unit))) {
      this.stored.delete(loop);
      this.unfinished.delete(loop);
      this.store.defer(() => this.store.run("DELETE FROM tunings WHERE loop = ?", loop));
    }
  }
}

/** Given gains are part of the name, so that taking them out of the config starts a tuning. */
function loopOf(keep: Keep, side: Side, unit: string | undefined): string {
  return JSON.stringify([keep.sensor, side, keep[side], unit, keep.output, keep.gains]);
}
