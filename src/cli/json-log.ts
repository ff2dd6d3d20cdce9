/** The log of `bridle run`, on standard error. A turn's events go out in one write, after its answer. */
import { type LogEvent, levels } from "../observability/event-log.js";

let unwritten = "";

export function jsonLogger(lowest: LogEvent["level"]): (event: LogEvent) => void {
  return (whole) => {
    if (levels.indexOf(whole.level) < levels.indexOf(lowest)) return;
    const { data, ...event } = whole;
    if (unwritten === "") setImmediate(writeLog);
    unwritten += `${JSON.stringify(Object.assign(event, data))}\n`;
  };
}

export function writeLog(): void {
  if (unwritten !== "") process.stderr.write(unwritten);
  unwritten = "";
}
