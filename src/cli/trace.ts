import { existsSync } from "node:fs";
import { BridleError } from "../core/errors.js";
import type { StoredEvent } from "../observability/event-log.js";
import { clientFor } from "./client.js";
import { eventInWords } from "./event-words.js";
import { flagOption, readOptions, table } from "./options.js";
import { findTarget } from "./target.js";

export async function traceCommand(args: string[]): Promise<number> {
  const { values, positionals } = readOptions(args, { json: flagOption }, 1);
  const [run = "last"] = positionals;
  const { instance, data } = await findTarget(values.config);
  const events = instance
    ? await clientFor(instance).get<StoredEvent[]>(`/v1/runs/${encodeURIComponent(run)}`)
    : await readTrace(data, run);
  const [first] = events;
  if (!first) throw new BridleError("not_found", `There is no run "${run}", or its trace is no longer kept.`);
  if (values.json) console.log(events.map((event) => JSON.stringify(event)).join("\n"));
  else {
    const rows = events.map((event) => [
      `+${Date.parse(event.ts) - Date.parse(first.ts)} ms`,
      event.layer ?? "",
      event.type,
      eventInWords(event),
    ]);
    console.log(`${first.run} at ${first.ts}\n${table(rows)}`);
  }
  return 0;
}

/** Reads the database alone, so that looking at the past reaches no device. */
async function readTrace(data: string, run: string): Promise<StoredEvent[]> {
  const [{ systemClock }, { EventLog }, { databaseIn }, { Store }] = await Promise.all([
    import("../core/clock.js"),
    import("../observability/event-log.js"),
    import("../store/data-folder.js"),
    import("../store/store.js"),
  ]);
  if (!existsSync(databaseIn(data))) return [];
  const clock = systemClock();
  const store = new Store(databaseIn(data), clock);
  try {
    return new EventLog(store, clock, (text) => text).trace(run);
  } finally {
    store.close();
  }
}
