import { type Clock, isoTime } from "../core/clock.js";
import type { Store } from "../store/store.js";
import type { Log } from "./event-log.js";

const migrations = [
  "CREATE TABLE alerts (key TEXT PRIMARY KEY, text TEXT NOT NULL, since TEXT NOT NULL) WITHOUT ROWID",
];

export interface Alert {
  /** The kind of trouble and its subject, such as `stale:tank`. */
  key: string;
  text: string;
  since: string;
}

/** Each alert becomes one `alert` event when it starts and one when it ends, however often it is raised. */
export class Alerts {
  private readonly open = new Map<string, Alert>();

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {
    store.migrate("alerts", migrations);
    for (const alert of store.all<Alert>("SELECT * FROM alerts")) this.open.set(alert.key, alert);
  }

  raise(key: string, text: string): void {
    if (this.open.has(key)) return;
    const since = isoTime(this.clock.wallMs());
    this.open.set(key, { key, text, since });
    this.store.defer(() =>
      this.store.run("INSERT OR REPLACE INTO alerts VALUES (?, ?, ?)", key, text, since),
    );
    this.log("warn", "alert", { key, state: "raised", text });
  }

  clear(key: string, text: string): void {
    if (!this.open.delete(key)) return;
    this.store.defer(() => this.store.run("DELETE FROM alerts WHERE key = ?", key));
    this.log("info", "alert", { key, state: "cleared", text });
  }

  /** For something that is over by the time it is known, and so has no all-clear. */
  notice(key: string, text: string, context: Record<string, unknown> = {}): void {
    this.log("warn", "alert", { key, state: "notice", text, ...context });
  }

  active(): Alert[] {
    return [...this.open.values()];
  }
}
