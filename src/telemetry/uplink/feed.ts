/** One table on its way to one topic: what the broker has, what is on the wire, and what to send next. */
import type { Store } from "../../store/store.js";
import { type Range, Ranges } from "./ranges.js";

const migrations = [
  "CREATE TABLE uplink_cursors (feed TEXT PRIMARY KEY, acknowledged TEXT NOT NULL) WITHOUT ROWID",
];
/** Each outage during a backlog leaves a range. Forgetting one costs repeats, never a loss. */
const rangesMax = 256;

export interface FeedSource {
  name: string;
  topic: string;
  /** The newest sequence number on disk. */
  head(): number;
  /** The range's records in order, with about `bytes` of them expected to be taken. Only synced rows. */
  records(range: Range, bytes: number): Iterable<[seq: number, json: string]>;
}

export interface Batch extends Range {
  feed: Feed;
  payload: string;
  count: number;
}

export class Feed {
  readonly acknowledged: Ranges;
  /** What the broker has kept rejecting. It stays on disk. */
  refused = new Ranges();
  /** The part of that which is not on offer just now. */
  setAside = new Ranges();
  readonly inFlight = new Set<Batch>();
  /** The live cursor: sending starts above it, and what it has skipped is the backlog. */
  liveAfter = 0;
  /** Sequence numbers acknowledged since the cursors were last saved. */
  unsaved = 0;
  pausedUntilMs = 0;
  /** Batches set aside since one was last accepted. */
  refusals = 0;

  constructor(
    readonly source: FeedSource,
    private readonly store: Store,
  ) {
    store.migrate("uplink_cursors", migrations);
    const sql = "SELECT acknowledged FROM uplink_cursors WHERE feed = ?";
    const saved = store.get<{ acknowledged: string }>(sql, source.name)?.acknowledged;
    this.acknowledged = new Ranges(saved ? JSON.parse(saved) : []);
    if (saved) return;
    // An uplink that is new to the config is not owed the past.
    this.acknowledged.add({ after: 0, upTo: source.head() });
    this.save();
  }

  save(): void {
    const kept = JSON.stringify(this.acknowledged.list);
    this.store.run("INSERT OR REPLACE INTO uplink_cursors VALUES (?, ?)", this.source.name, kept);
    this.unsaved = 0;
  }

  acknowledge(range: Range): void {
    const { acknowledged } = this;
    acknowledged.add(range);
    this.unsaved += range.upTo - range.after;
    if (acknowledged.list.length <= rangesMax) return;
    const sizeOf = ({ after, upTo }: Range) => upTo - after;
    const smallest = acknowledged.list.slice(1).reduce((a, b) => (sizeOf(b) < sizeOf(a) ? b : a));
    acknowledged.list = acknowledged.list.filter((other) => other !== smallest);
  }

  /** If more than `lagMax` is new, all but the newest `kept` joins the backlog. */
  moveLiveCursor(lagMax: number, kept: number): void {
    const head = this.source.head();
    const start = this.unclaimed({ after: this.liveAfter, upTo: head })?.after ?? head;
    this.liveAfter = head - start > lagMax ? head - kept : start;
  }

  nextLive(bytes: number): Batch | undefined {
    return this.next({ after: this.liveAfter, upTo: this.source.head() }, bytes);
  }

  nextOfBacklog(bytes: number): Batch | undefined {
    return this.next({ after: 0, upTo: this.liveAfter }, bytes);
  }

  /** The first batch of the range that is still owed: at most `bytes`, or one record. */
  next(within: Range, bytes: number): Batch | undefined {
    for (let range = this.unclaimed(within); range; range = this.unclaimed(within)) {
      const records: string[] = [];
      let { upTo } = range;
      let usedBytes = 1;
      for (const [seq, json] of this.source.records(range, bytes)) {
        usedBytes += Buffer.byteLength(json) + 1;
        if (usedBytes > bytes && records.length > 0) {
          upTo = seq - 1;
          break;
        }
        records.push(json);
      }
      if (records.length > 0) {
        return {
          feed: this,
          after: range.after,
          upTo,
          payload: `[${records.join()}]`,
          count: records.length,
        };
      }
      this.acknowledge(range);
    }
    return undefined;
  }

  private unclaimed(within: Range): Range | undefined {
    return this.acknowledged.with([...this.setAside.list, ...this.inFlight]).firstMissing(within);
  }
}
