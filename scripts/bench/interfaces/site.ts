/** The sites that the interfaces are timed on. Each bay has five devices. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { stringify } from "yaml";
import { dayMs, minuteMs } from "../../../src/core/duration.js";
import { createRuntime, SimulatedClock } from "../../../src/index.js";
import { databaseIn, notesIn } from "../../../src/store/data-folder.js";
import { Store } from "../../../src/store/store.js";
import { Archive, summarySpanMs } from "../../../src/telemetry/archive.js";
import { configIn } from "../../firmware/running-bridle.js";

export interface Site {
  folder: string;
  bays: number;
  automations: number;
  /** The first so many bays' thermometers have a year of history. */
  recordedBays: number;
  /** For each caller that recalls. */
  notes: number;
  /** Turns, commands and events alike. Retention keeps 100,000 of each. */
  pastRows: number;
}

export const small = { bays: 2, automations: 0, recordedBays: 0, notes: 0, pastRows: 0 };
export const large = { bays: 400, automations: 1_000, recordedBays: 100, notes: 10_000, pastRows: 100_000 };

const rawDays = 7;
const rawBlockMinutes = 40;
const crops = "basil mint fennel leeks chard garlic melons peppers radishes sorrel".split(" ");
const deeds = "sown pruned fed potted picked sprayed staked".split(" ");
const upTo = (count: number) => Array.from({ length: count }, (_, index) => index + 1);

export const cropOf = (index: number) => crops[index % crops.length];

function devicesOf(bay: number): [string, object][] {
  const device = (thing: string, traits: object): [string, object] => [
    `${thing.toLowerCase()}_${bay}`,
    { name: `Bay ${bay} ${thing}`, area: `bay_${bay}`, ...traits },
  ];
  return [
    device("Lamp", { kind: "light", features: ["on", "brightness"] }),
    device("Auger", { kind: "switch", safety: { max_on: "2h", requires: [`hopper_${bay} > 5`] } }),
    device("Hatch", { kind: "cover" }),
    device("Hopper", { kind: "sensor", unit: "%", sim: { state: { value: 60 } } }),
    device("Temperature", {
      kind: "sensor",
      class: "temperature",
      unit: "°C",
      sim: { state: { value: 19 } },
    }),
  ];
}

function automationOf(number: number, bays: number): [string, object] {
  const bay = (number % bays) + 1;
  const hatch = (set: string) => ({ device: `hatch_${bay}`, set });
  const clockTime = `${10 + (number % 13)}:${10 + (number % 47)}`;
  const definition =
    number % 10 === 0
      ? { at: clockTime, days: "weekdays", do: { device: `lamp_${bay}`, set: "off" } }
      : number % 10 < 4
        ? { while: `temperature_${bay} > ${28 + (number % 9)}`, do: hatch("open"), else: hatch("closed") }
        : { when: `hopper_${bay} < ${10 + (number % 30)}`, do: { device: `auger_${bay}`, set: "off" } };
  return [`rule_${number}`, definition];
}

/** As block YAML, which is what an owner writes. */
export function writeConfig({ folder, bays, automations }: Site, extra: object = {}): void {
  const config = {
    ...{ name: "mill", model: "none", data: "./data", http: { port: 0 }, clock: { trusted: true } },
    ...{ admission: { burst: 1_000_000 }, memory: { embeddings: false }, ...extra },
    links: { bench: { type: "sim" } },
    devices: Object.fromEntries(upTo(bays).flatMap(devicesOf)),
    automations: Object.fromEntries(upTo(automations).map((number) => automationOf(number, bays))),
  };
  writeFileSync(configIn(folder), stringify(config, { aliasDuplicateObjects: false }));
}

export async function buildSite(site: Site, recallers: string[]): Promise<void> {
  const data = join(site.folder, "data");
  mkdirSync(join(notesIn(data), "notes"), { recursive: true });
  writeConfig(site);
  if (site.pastRows === 0) return;
  const notes = upTo(site.notes).map(
    (at) => `- the ${cropOf(at)} in tray ${Math.floor(at / 10)} got ${deeds[at % deeds.length]}\n`,
  );
  for (const caller of recallers)
    writeFileSync(join(notesIn(data), "notes", `${encodeURIComponent(caller)}.md`), notes.join(""));

  // Bridle makes the tables and one turn's rows. SQL makes the rest in their image, in seconds instead of a year.
  const devices = Object.fromEntries(devicesOf(1));
  const runtime = await createRuntime({
    config: { model: "none", data, links: { bench: { type: "sim" } }, devices },
  });
  await runtime.start();
  await runtime.ask("turn on the bay 1 lamp");
  await runtime.stop();
  const db = new Database(databaseIn(data));
  db.pragma("journal_mode = OFF");
  addHistory(db, site.recordedBays);
  addPast(db, site);
  db.close();
  const store = new Store(databaseIn(data), new SimulatedClock());
  const archive = new Archive(store);
  store.transaction(() => {
    while (archive.pack(Date.now() - rawDays * dayMs));
  });
  store.close();
}

const counting = (name: string, count: number) =>
  `${name}(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM ${name} WHERE n < ${count - 1})`;

/** A reading a minute for the past week, and before that the summaries that retention leaves. */
function addHistory(db: Database.Database, sensors: number): void {
  const rawFromMs = Math.floor(Date.now() / summarySpanMs) * summarySpanMs - rawDays * dayMs;
  const quarters = ((365 - rawDays) * dayMs) / summarySpanMs;
  const minutes = (rawDays * dayMs) / minuteMs;
  const blockRows = rawBlockMinutes * sensors;
  const value = "15 + (n * 7 + id) % 97 / 10.0";
  db.exec(`
    DELETE FROM readings; DELETE FROM reading_blocks; DELETE FROM reading_gaps; DELETE FROM series;
    WITH RECURSIVE ${counting("sensor", sensors)}
      INSERT INTO series SELECT n + 1, 'temperature_' || (n + 1), 'value', 1 FROM sensor;
    WITH RECURSIVE ${counting("quarter", quarters)} INSERT INTO reading_archive
      SELECT ${rawFromMs} - (${quarters} - n) * ${summarySpanMs}, 0, id, ${value}, ${value} - 1, ${value} + 1, 15
      FROM quarter CROSS JOIN series;
    UPDATE reading_archive_size SET bytes = (SELECT page_count * page_size FROM pragma_page_count, pragma_page_size);
    WITH RECURSIVE ${counting("minute", minutes)} INSERT INTO readings
      SELECT n * ${sensors} + id, id, n % ${rawBlockMinutes} * ${minuteMs}, ${value} FROM minute CROSS JOIN series;
    WITH RECURSIVE ${counting("block", minutes / rawBlockMinutes)} INSERT INTO reading_blocks
      SELECT n * ${blockRows} + 1, (SELECT id FROM stream), ${rawFromMs} + n * ${rawBlockMinutes * minuteMs}, 0, NULL,
        (n + 1) * ${blockRows}, ${(rawBlockMinutes - 1) * minuteMs}, ${blockRows * 24} FROM block;`);
}

function addPast(db: Database.Database, { pastRows, bays }: Site): void {
  const copy = (table: string, count: number, changed: Record<string, string>, where = "TRUE") => {
    const columns = db.prepare("SELECT name FROM pragma_table_info(?)").pluck().all(table) as string[];
    const values = columns.map((column) => ({ seq: "NULL", ...changed })[column] ?? column);
    db.exec(`WITH RECURSIVE ${counting("copy", count)} INSERT INTO ${table} SELECT ${values.join()}
      FROM copy CROSS JOIN (SELECT * FROM ${table} WHERE ${where})`);
  };
  const run = "'run_past' || n";
  const session = "'owner/past' || (n / 10)";
  copy("turns", pastRows, { run, session });
  copy("sessions", pastRows / 10, { id: "'owner/past' || n" });
  copy("commands", pastRows, { run, id: "'past' || n", device: `'lamp_' || (n % ${bays} + 1)` });
  copy("events", pastRows / 5, { run, session }, "run IS NOT NULL");
}
