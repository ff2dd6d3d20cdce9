import { type Clock, isoTime } from "../core/clock.js";
import type { Store } from "../store/store.js";
import type { Log } from "./event-log.js";

const migrations = [
  "CREATE TABLE alerts (key TEXT PRIMARY KEY, text TEXT NOT NULL, since TEXT NOT NULL) WITHOUT ROWID",
  "ALTER TABLE alerts ADD COLUMN cause TEXT NOT NULL DEFAULT ''",
];

export interface Alert {
  /** The kind of trouble and its subject, such as `stale:tank`. */
  key: string;
  text: string;
  since: string;
  /** Tells one fault from another under the same key. */
  cause: string;
}

/** A notice is only an event, so it needs no store. */
export function logNotice(log: Log, key: string, text: string, context: Record<string, unknown> = {}): void {
  log("warn", "alert", { key, state: "notice", text, ...context });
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

  /** With the cause that already stands it only brings the text up to date. */
  raise(key: string, text: string, cause = "fault"): void {
    const earlier = this.open.get(key);
    if (earlier?.text === text && earlier.cause === cause) return;
    const isNew = !earlier || (earlier.cause !== "" && earlier.cause !== cause);
    const since = isNew ? isoTime(this.clock.wallMs()) : earlier.since;
    this.open.set(key, { key, text, since, cause });
    this.save(key);
    if (isNew) this.log("warn", "alert", { key, state: "raised", text });
  }

  clear(key: string, text: string): void {
    if (this.dismiss(key)) this.log("info", "alert", { key, state: "cleared", text });
  }

  /** Takes it down with no all-clear, since its cause may still be there. False if it did not stand. */
  dismiss(key: string): boolean {
    if (!this.open.delete(key)) return false;
    this.save(key);
    return true;
  }

  get(key: string): Alert | undefined {
    return this.open.get(key);
  }

  /** For something that is over by the time it is known, and so has no all-clear. */
  notice(key: string, text: string, context: Record<string, unknown> = {}): void {
    logNotice(this.log, key, text, context);
  }

  active(): Alert[] {
    return [...this.open.values()];
  }

  private save(key: string): void {
    const write = () => {
      const alert = this.open.get(key);
      if (alert) this.store.run("INSERT OR REPLACE INTO alerts VALUES (@key, @text, @since, @cause)", alert);
      else this.store.run("DELETE FROM alerts WHERE key = ?", key);
    };
    this.store.defer(write, `alert ${key}`);
  }
}
