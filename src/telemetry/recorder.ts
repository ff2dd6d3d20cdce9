/** Decides which reports are worth storing, and when a batch of them is committed. */
import type { Cancel, Clock } from "../core/clock.js";
import { minuteMs, secondMs } from "../core/duration.js";
import { messageOf } from "../core/errors.js";
import type { Device, Value } from "../devices/device.js";
import { isMeasurement, kindTraits } from "../devices/kinds.js";
import type { Report } from "../devices/registry.js";
import type { Alerts } from "../observability/alerts.js";
import type { HistoryConfig } from "./config.js";
import { toStored } from "./point.js";
import type { Heard, Subject } from "./reading-log.js";

/** An unchanged value is stored again after this long, to show that the sensor was alive. */
export const repeatAfterMs = 5 * minuteMs;
/** The longest that a reading waits. Each commit wears the card, so they average one in this long at most. */
const commitPeriodMs = 13.5 * secondMs;
/** Time in which no commit was needed buys early ones, made as soon as the sensors fall quiet. */
const earlyCommitsMax = 10;
const quietMs = secondMs;
const batchRowsMax = 5_000;
/** While the disk refuses them, this many readings wait in memory. */
const waitingMax = 100_000;
const diskAlert = "history:disk";

interface Track extends Subject {
  deadband: number;
  stored?: Value;
  storedMs: number;
}

interface RecorderParts {
  clock: Clock;
  alerts: Alerts;
  /** A synced commit. Throws if the disk refuses it. */
  write(readings: readonly Heard[]): void;
}

export class Recorder {
  /** Heard, and not yet on disk. */
  waiting: Heard[] = [];
  dropped = 0;
  private readonly tracks = new Map<string, Map<string, Track>>();
  readonly excluded: Set<string>;
  private budgetSpentUntilMs = -Infinity;
  private isDiskRefusing = false;
  private cancelCommit: Cancel | undefined;

  constructor(
    private readonly config: HistoryConfig,
    private readonly parts: RecorderParts,
  ) {
    this.excluded = new Set(config.exclude);
  }

  readonly record = ({ device, values, source }: Report): void => {
    if (this.excluded.has(device.id)) return;
    const monotonicMs = this.parts.clock.monotonicMs();
    for (const [field, value] of Object.entries(values)) {
      const track = this.trackOf(device, field);
      // A retained state is what holds now. A retained measurement may be months old.
      if (source === "retained" && track.measured) continue;
      const isNews = field === kindTraits[device.kind].event || isChange(track, value);
      if (!isNews && monotonicMs - track.storedMs < repeatAfterMs) continue;
      track.stored = value;
      track.storedMs = monotonicMs;
      this.hold({ subject: track, monotonicMs, value: toStored(value) });
    }
  };

  /** The device's next report is stored, whatever it says. */
  forget(device: string): void {
    this.tracks.delete(device);
  }

  /** Never throws: what the disk refuses is tried again. */
  commit(): void {
    const { alerts, clock } = this.parts;
    this.stop();
    if (this.waiting.length === 0) return;
    const unspentFromMs = clock.monotonicMs() - earlyCommitsMax * commitPeriodMs;
    this.budgetSpentUntilMs = Math.min(
      Math.max(this.budgetSpentUntilMs, unspentFromMs) + commitPeriodMs,
      clock.monotonicMs(),
    );
    try {
      this.parts.write(this.waiting);
      this.waiting = [];
      this.isDiskRefusing = false;
      const loss = this.dropped > 0 ? ` ${this.dropped} have been lost since Bridle started.` : "";
      alerts.clear(diskAlert, `Readings are being stored again.${loss}`);
    } catch (error) {
      this.isDiskRefusing = true;
      alerts.raise(diskAlert, `Readings cannot be stored (${messageOf(error)}). The newest wait in memory.`);
      this.commitAfter(commitPeriodMs);
    }
  }

  stop(): void {
    this.cancelCommit?.();
    this.cancelCommit = undefined;
  }

  private hold(reading: Heard): void {
    const count = this.waiting.push(reading);
    if (this.isDiskRefusing) {
      if (count >= waitingMax + batchRowsMax)
        this.dropped += this.waiting.splice(0, count - waitingMax).length;
    } else if (count === batchRowsMax) {
      // Not at once: a sync must never come between a reading and the interlock that it trips.
      this.commitAfter(0);
    } else if (count === 1) {
      this.cancelCommit = this.parts.clock.after(quietMs, () => this.commitWhenDue());
    }
  }

  private commitWhenDue(): void {
    const { clock } = this.parts;
    const [first, last] = [this.waiting[0], this.waiting.at(-1)];
    if (!first || !last) return;
    const earlyMs = Math.max(last.monotonicMs + quietMs, this.budgetSpentUntilMs + commitPeriodMs);
    const leftMs = Math.min(earlyMs, first.monotonicMs + commitPeriodMs) - clock.monotonicMs();
    if (leftMs < 1) this.commit();
    else this.cancelCommit = clock.after(leftMs, () => this.commitWhenDue());
  }

  private commitAfter(delayMs: number): void {
    this.stop();
    this.cancelCommit = this.parts.clock.after(delayMs, () => this.commit());
  }

  private trackOf(device: Device, field: string): Track {
    const known = this.tracks.get(device.id)?.get(field);
    if (known) return known;
    const bands = new Map(Object.entries(this.config.deadband));
    const measured = isMeasurement(device, field);
    const ofDevice = measured || field === kindTraits[device.kind].main ? bands.get(device.id) : undefined;
    const deadband = bands.get(`${device.id}.${field}`) ?? ofDevice ?? 0;
    const track = { device: device.id, field, measured, deadband, storedMs: -Infinity };
    this.tracks.set(device.id, (this.tracks.get(device.id) ?? new Map<string, Track>()).set(field, track));
    return track;
  }
}

function isChange({ stored, deadband }: Track, value: Value): boolean {
  if (value === stored) return false;
  if (typeof value !== "number" || typeof stored !== "number") return true;
  // A change of exactly the deadband counts, even where binary rounding leaves it just short.
  return Math.abs(value - stored) >= deadband * (1 - 1e-9);
}
