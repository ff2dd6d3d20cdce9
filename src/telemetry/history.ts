import { EventEmitter } from "node:events";
import { setImmediate } from "node:timers/promises";
import type { Clock } from "../core/clock.js";
import type { Device } from "../devices/device.js";
import { kindTraits } from "../devices/kinds.js";
import type { Presence } from "../devices/link.js";
import type { DeviceRegistry } from "../devices/registry.js";
import type { Alerts } from "../observability/alerts.js";
import type { EventLog } from "../observability/event-log.js";
import type { Gauge } from "../observability/metrics.js";
import type { Store } from "../store/store.js";
import { Archive } from "./archive.js";
import type { HistoryConfig } from "./config.js";
import { Gaps } from "./gaps.js";
import { fromStored, type Point, type Span } from "./point.js";
import { type Heard, ReadingLog } from "./reading-log.js";
import { Recorder } from "./recorder.js";
import { Retention } from "./retention.js";
import { Streams } from "./streams.js";

/** A long query lets timers and commands run after this much work. */
const sliceMs = 8;

export interface HistoryParts {
  store: Store;
  clock: Clock;
  registry: DeviceRegistry;
  events: EventLog;
  alerts: Alerts;
}

export interface HistoryStatus {
  /** Readings stored since the database was made. */
  readings: number;
  bytes: number;
  /** Heard, and not yet on disk. */
  waiting: number;
  /** Lost to a disk that refused them, since the start. */
  dropped: number;
}

export interface Selection extends Span {
  device?: string;
  field?: string;
}

export interface NamedPoint extends Omit<Point, "series"> {
  device: string;
  field: string;
}

interface HistoryEvents {
  /** Inside the commit of a batch, for writes that can share its sync. */
  committing: [];
  committed: [];
}

/** Records what devices report, and reads it back. */
export class History extends EventEmitter<HistoryEvents> {
  readonly streams: Streams;
  readonly readings: ReadingLog;
  readonly retention: Retention;
  readonly gaps: Gaps;
  private readonly archive: Archive;
  private readonly recorder: Recorder;

  constructor(
    config: HistoryConfig,
    private readonly parts: HistoryParts,
  ) {
    super();
    const { store, clock, registry, events, alerts } = parts;
    this.streams = new Streams(store, events);
    this.readings = new ReadingLog(store, clock, this.streams.current);
    this.archive = new Archive(store);
    this.gaps = new Gaps(store, clock);
    const { readings, archive, gaps } = this;
    this.retention = new Retention(config, { readings, archive, clock, alerts, log: events.log });
    this.recorder = new Recorder(config, { clock, alerts, write: (batch) => this.write(batch) });

    // After a crash or a power cut, the last reading is the last sign of life.
    const lastMs = readings.blockFrom(readings.lastSeq)?.endMs;
    if (lastMs !== undefined && !gaps.hasEnded(lastMs)) gaps.endAll(lastMs);
    registry
      .on("report", this.recorder.record)
      .on("doubt", this.onDoubt)
      .on("presence", this.onPresence)
      .on("removed", this.onRemoved);
  }

  get excluded(): ReadonlySet<string> {
    return this.recorder.excluded;
  }

  start(): void {
    this.retention.wake();
  }

  /** Puts what has been heard on disk now. Never throws. */
  commit(): void {
    this.recorder.commit();
  }

  stop(): void {
    const { registry, clock } = this.parts;
    registry
      .off("report", this.recorder.record)
      .off("doubt", this.onDoubt)
      .off("presence", this.onPresence)
      .off("removed", this.onRemoved);
    this.commit();
    this.recorder.stop();
    this.retention.stop();
    this.gaps.endAll(clock.wallMs());
  }

  status(): HistoryStatus {
    const { waiting, dropped } = this.recorder;
    return {
      readings: this.readings.lastSeq,
      bytes: this.retention.bytes(),
      waiting: waiting.length,
      dropped,
    };
  }

  gauges(): Gauge[] {
    const { readings, bytes, dropped } = this.status();
    return [
      { name: "history_readings", help: "Readings ever stored.", value: readings },
      { name: "history_bytes", help: "The size of history on disk.", value: bytes },
      { name: "history_dropped", help: "Readings lost to a full disk since the start.", value: dropped },
    ];
  }

  /** In the order heard, a slice at a time, including what is not yet on disk. */
  async *points(selection: Selection, signal?: AbortSignal): AsyncGenerator<NamedPoint[]> {
    const { readings, archive } = this;
    const { device, field } = selection;
    // A series that is not on disk yet may be by the time that a later slice is read.
    const series = () => (device === undefined ? undefined : readings.seriesOf(device, field));
    const yieldIfDue = pacer(signal);
    readings.correctTimes();
    this.retention.readers++;
    try {
      for (const points of archive.pieces(selection, "oldest", series())) {
        yield this.named(points, selection);
        await yieldIfDue();
      }
      for (let afterSeq = 0; afterSeq < readings.lastSeq; ) {
        const untilSeq = readings.lastSeq;
        for (const block of readings.blocksIn(selection, afterSeq)) {
          const unread = { ...block, firstSeq: Math.max(block.firstSeq, afterSeq + 1) };
          yield this.named(readings.points(unread, selection, series()), selection);
          await yieldIfDue();
        }
        afterSeq = untilSeq;
      }
      yield this.unstored(selection);
    } finally {
      this.retention.readers--;
    }
  }

  /** The newest point of one series in the span. */
  async latest(selection: Required<Selection>, signal?: AbortSignal): Promise<NamedPoint | undefined> {
    const { readings, archive } = this;
    const unstored = this.unstored(selection).at(-1);
    const series = readings.seriesOf(selection.device, selection.field);
    if (unstored || series.length === 0) return unstored;
    readings.correctTimes();
    const yieldIfDue = pacer(signal);
    function* newestFirst() {
      for (const block of readings.blocksIn(selection).reverse())
        yield readings.points(block, selection, series);
      yield* archive.pieces(selection, "newest", series);
    }
    this.retention.readers++;
    try {
      for (const points of newestFirst()) {
        if (points.length > 0) return this.named(points.slice(-1), selection)[0];
        await yieldIfDue();
      }
      return undefined;
    } finally {
      this.retention.readers--;
    }
  }

  private write(batch: readonly Heard[]): void {
    this.readings.correctTimes();
    const hasFinishedBlock = this.readings.transaction(() => {
      this.emit("committing");
      return this.readings.append(batch);
    });
    if (hasFinishedBlock) this.retention.wake();
    this.emit("committed");
  }

  private named(points: Point[], selection: Selection): NamedPoint[] {
    const named: NamedPoint[] = [];
    for (const { series: id, tsMs, value, min, max } of points) {
      const series = this.readings.series(id);
      if (!series || !isSelected(series, selection)) continue;
      const { device, field } = series;
      named.push(
        min === undefined ? { device, field, tsMs, value } : { device, field, tsMs, value, min, max },
      );
    }
    return named;
  }

  private unstored(selection: Selection): NamedPoint[] {
    const offsetMs = this.readings.clockOffsetMs();
    return this.recorder.waiting.flatMap(({ subject, monotonicMs, value }) => {
      const tsMs = Math.floor(monotonicMs) + offsetMs;
      if (!isSelected(subject, selection) || tsMs < selection.fromMs || tsMs >= selection.toMs) return [];
      return { device: subject.device, field: subject.field, tsMs, value: fromStored(value) };
    });
  }

  private readonly onPresence = (device: Device, presence: Presence) => {
    if (presence === "unavailable") this.onRemoved(device);
    else if (!this.parts.registry.reading(device.id, kindTraits[device.kind].main))
      this.gaps.found(device.id);
  };

  /** A value lasts in history for as long as the registry believes it. */
  private readonly onDoubt = (device: Device, field: string) => {
    if (field !== kindTraits[device.kind].main) return;
    if (this.parts.registry.doubtUnlessLeftAlone(device.id, field)) this.onRemoved(device);
    else this.gaps.found(device.id);
  };

  private readonly onRemoved = ({ id }: Device) => {
    this.recorder.forget(id);
    if (this.readings.hasDevice(id) || this.parts.registry.device(id)) this.gaps.lost(id);
  };
}

function isSelected(subject: { device: string; field: string }, { device, field }: Selection): boolean {
  return (device ?? subject.device) === subject.device && (field ?? subject.field) === subject.field;
}

function pacer(signal?: AbortSignal): () => Promise<void> {
  let sinceMs = performance.now();
  return async () => {
    if (performance.now() - sinceMs < sliceMs) return;
    await setImmediate(undefined, { signal });
    sinceMs = performance.now();
  };
}
