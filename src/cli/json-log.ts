/** The log of `bridle run`, on standard error. A turn's events go out in one write, after its answer. */
import { type LogEvent, levels } from "../observability/event-log.js";

/** A reader that has stopped must not fill the memory. The database keeps the events all the same. */
const unreadBytesMax = 4 * 2 ** 20;

let unwritten = "";
let dropped = 0;

export function jsonLogger(lowest: LogEvent["level"]): (event: LogEvent) => void {
  return (whole) => {
    if (levels.indexOf(whole.level) < levels.indexOf(lowest)) return;
    if (process.stderr.writableLength > unreadBytesMax) return void dropped++;
    const { data, ...event } = whole;
    if (unwritten === "") setImmediate(writeLog);
    if (dropped > 0)
      unwritten += `${JSON.stringify({ ts: event.ts, level: "warn", type: "log_dropped", count: dropped })}\n`;
    dropped = 0;
    unwritten += `${JSON.stringify(Object.assign(event, data))}\n`;
  };
}

export function writeLog(): void {
  if (unwritten !== "") process.stderr.write(unwritten);
  unwritten = "";
}
