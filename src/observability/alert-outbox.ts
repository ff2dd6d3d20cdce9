import { type Clock, sleep } from "../core/clock.js";
import { minuteMs, secondMs } from "../core/duration.js";
import { messageOf } from "../core/errors.js";
import type { Store } from "../store/store.js";
import type { EventLog, LogEvent, StoredEvent } from "./event-log.js";

const migrations = ["CREATE TABLE alert_cursors (sink TEXT PRIMARY KEY, seq INTEGER NOT NULL) WITHOUT ROWID"];
const retrySlowestMs = 5 * minuteMs;
/** Alerts that are not on disk yet, because it is full, wait in memory up to this many. */
const unstoredMax = 100;

export interface AlertSink {
  name: string;
  /** Throws to be tried again later. */
  deliver(alert: LogEvent & { seq?: number }, signal: AbortSignal): Promise<void>;
}

interface OutboxParts {
  store: Store;
  events: EventLog;
  clock: Clock;
}

/** Hands each alert to one sink, in order. A cursor on the event log keeps what is owed through outages and restarts. */
export class AlertOutbox {
  private cursor: number;
  private wake = new AbortController();
  private readonly stopping = new AbortController();
  private unstored: LogEvent[] = [];
  /** Sent while the disk was full, so not to be sent again once they are stored. */
  private readonly sentEarly = new Set<string>();
  private done: Promise<void> | undefined;

  constructor(
    private readonly sink: AlertSink,
    private readonly parts: OutboxParts,
  ) {
    const { store, events } = parts;
    store.migrate("alert_cursors", migrations);
    const known = store.get<{ seq: number }>("SELECT seq FROM alert_cursors WHERE sink = ?", sink.name);
    // A sink that is new to the config is not owed the past.
    this.cursor = known?.seq ?? events.lastSeq();
    if (!known) this.advance(this.cursor);
    events.on("event", this.onEvent);
  }

  start(): void {
    this.done = this.drain();
  }

  /** Ends the pause before the next try, as when a connection is back. */
  nudge(): void {
    this.wake.abort();
  }

  async stop(): Promise<void> {
    this.parts.events.off("event", this.onEvent);
    this.stopping.abort();
    this.nudge();
    await this.done;
  }

  private readonly onEvent = (event: LogEvent) => {
    if (event.type !== "alert") return;
    this.unstored = [...this.unstored.slice(1 - unstoredMax), event];
    // Later, so that the sync never comes between a protective move and the wire.
    this.parts.clock.after(0, () => this.nudge());
  };

  private async drain(): Promise<void> {
    const { clock, events } = this.parts;
    for (let failures = 0; !this.stopping.signal.aborted; ) {
      this.wake = new AbortController();
      try {
        const sentOne = await this.sendNext();
        failures = 0;
        if (!sentOne) await sleep(clock, retrySlowestMs, this.wake.signal);
      } catch (error) {
        if (this.stopping.signal.aborted) return;
        if (failures === 0)
          events.log("warn", "alert_delayed", { sink: this.sink.name, reason: messageOf(error) });
        await sleep(clock, Math.min(secondMs * 2 ** failures++, retrySlowestMs), this.wake.signal);
      }
    }
  }

  private async sendNext(): Promise<boolean> {
    const { store, events } = this.parts;
    if (store.flush()) this.unstored = [];
    const stored: StoredEvent | undefined = events.nextAlert(this.cursor);
    const alert = stored ?? this.unstored[0];
    if (!alert) return false;
    const identity = JSON.stringify([alert.ts, alert.data]);
    if (!this.sentEarly.delete(identity)) await this.sink.deliver(alert, this.stopping.signal);
    if (stored) this.advance(stored.seq);
    else {
      this.unstored = this.unstored.filter((other) => other !== alert);
      if (this.sentEarly.size < unstoredMax) this.sentEarly.add(identity);
    }
    return true;
  }

  private advance(seq: number): void {
    const { store } = this.parts;
    this.cursor = seq;
    store.defer(() => store.run("INSERT OR REPLACE INTO alert_cursors VALUES (?, ?)", this.sink.name, seq));
  }
}
