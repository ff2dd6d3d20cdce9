import type { EventLog } from "../observability/event-log.js";
import type { Store } from "../store/store.js";

const migrations = ["CREATE TABLE event_streams (after_seq INTEGER PRIMARY KEY, stream TEXT NOT NULL)"];

interface Start {
  after_seq: number;
  stream: string;
}

/**
 * A restored backup starts a new stream. What the backup holds keeps the stream that it was written in,
 * so that a receiver which already has it sees a repeat.
 */
export class Streams {
  readonly current: string;
  private readonly starts: Start[];

  constructor(store: Store, events: EventLog) {
    store.migrate("event_streams", migrations);
    this.current = store.stream();
    const read = () => store.all<Start>("SELECT * FROM event_streams ORDER BY after_seq");
    if (read().at(-1)?.stream !== this.current) {
      store.run("INSERT OR REPLACE INTO event_streams VALUES (?, ?)", events.lastSeq(), this.current);
    }
    this.starts = read();
  }

  /** Events count apart from readings, so their stream has a name of its own. */
  ofEvent(seq: number): string {
    const start = this.starts.findLast(({ after_seq }) => after_seq < seq) ?? this.starts[0];
    return `${start?.stream}-events`;
  }
}
