import type { EventLog, StoredEvent } from "../../observability/event-log.js";
import type { ReadingLog } from "../reading-log.js";
import type { Streams } from "../streams.js";
import type { FeedSource } from "./feed.js";
import type { Format } from "./formats.js";

/** A little under a usual record, so that one page of rows fills a batch. */
export const recordBytes = 120;

export function readingSource(readings: ReadingLog, format: Format): FeedSource {
  return {
    name: "readings",
    topic: format.telemetryTopic,
    head: () => readings.lastSeq,
    *records({ after, upTo }, bytes) {
      while (after < upTo) {
        const block = readings.blockFrom(after + 1);
        if (!block) return;
        const first = Math.max(after + 1, block.firstSeq);
        after = Math.min(first + Math.ceil(bytes / recordBytes), block.lastSeq, upTo);
        for (const [seq, id, afterMs, value] of readings.rows(first, after)) {
          const series = readings.series(id);
          if (series) yield [seq, format.reading(block.stream, seq, block.baseMs + afterMs, series, value)];
        }
      }
    },
  };
}

/** `excluded` are the devices of `history.exclude`, of which nothing leaves the board. */
export function eventSource(
  events: EventLog,
  streams: Streams,
  format: Format,
  excluded: ReadonlySet<string>,
): FeedSource {
  // An alert names its device in its key, as `refused:pump` does.
  const isPrivate = ({ data }: StoredEvent) =>
    [data.device, ...String(data.key).split(":").slice(1)].some((id) => excluded.has(String(id)));
  return {
    name: "events",
    topic: format.eventsTopic,
    head: () => events.lastSeq(),
    *records({ after, upTo }, bytes) {
      for (let page = events.outbound(after, 1); page.length > 0; ) {
        for (const event of page) {
          if (event.seq > upTo) return;
          if (!isPrivate(event)) yield [event.seq, format.event(streams.ofEvent(event.seq), event)];
          after = event.seq;
        }
        page = events.outbound(after, Math.ceil(bytes / recordBytes));
      }
    },
  };
}
