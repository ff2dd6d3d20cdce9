import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { SimulatedClock } from "../../src/core/simulated-clock.js";
import { Store } from "../../src/store/store.js";
import { scratchFolder } from "../support/folder.js";

const notes = "CREATE TABLE notes (text TEXT UNIQUE)";

function openStore(path = join(scratchFolder(), "test.db")) {
  const clock = new SimulatedClock();
  const store = new Store(path, clock);
  onTestFinished(() => store.close());
  store.migrate("notes", [notes]);
  const note = (text: string, key?: string) =>
    store.defer(() => store.run("INSERT INTO notes VALUES (?)", text), key);
  const stored = () => store.all<{ text: string }>("SELECT text FROM notes").map(({ text }) => text);
  return { store, clock, path, note, stored };
}

test("a file is in WAL mode and syncs every commit, also when opened again", () => {
  const first = openStore();
  first.store.close();
  const { db } = openStore(first.path).store;
  expect(db.pragma("journal_mode", { simple: true })).toBe("wal");
  expect(db.pragma("synchronous", { simple: true })).toBe(2);
});

test("migrations run once, in order, and whole or not at all", () => {
  const { store } = openStore();
  const second = "ALTER TABLE notes ADD COLUMN author TEXT";
  expect(() => store.migrate("notes", [notes, second, "NONSENSE"])).toThrow("syntax");
  store.migrate("notes", [notes, second]);
  store.migrate("notes", [notes, second]);
  expect(store.all("PRAGMA table_info(notes)")).toHaveLength(2);
});

test("a deferred write joins the next commit, or is committed within a second", async () => {
  const { store, clock, note, stored } = openStore();
  note("first");
  expect(stored()).toEqual([]);
  store.transaction(() => {});
  note("second");
  expect(stored()).toEqual(["first"]);
  await clock.advance(1_000);
  expect(stored()).toEqual(["first", "second"]);
});

test("a deferred write outlasts a transaction that fails", () => {
  const { store, note, stored } = openStore();
  note("kept");
  expect(() => store.transaction(() => store.run("NONSENSE"))).toThrow("syntax");
  store.flush();
  expect(stored()).toEqual(["kept"]);
});

test("a faulty deferred write is reported and dropped, and blocks no commit", () => {
  const { store, note, stored } = openStore();
  const faults: unknown[] = [];
  store.onBadWrite = (error) => faults.push(error);
  for (const text of ["twin", "twin", "after"]) note(text);
  expect(store.flush()).toBe(true);
  expect(stored()).toEqual(["twin", "after"]);
  expect(faults).toMatchObject([{ code: "SQLITE_CONSTRAINT_UNIQUE" }]);
});

test("while the disk is full memory stays bounded, and keyed writes are kept", () => {
  const { store, note, stored } = openStore();
  store.db.pragma("max_page_count = 1");
  note("older", "hold");
  note("newer", "hold");
  for (let count = 0; count < 3_000; count++) note(`noise ${count}`);
  expect(store.flush()).toBe(false);
  store.db.pragma("max_page_count = 10000");
  expect(store.flush()).toBe(true);
  expect(stored().filter((text) => !text.startsWith("noise"))).toEqual(["newer"]);
  expect(stored()).toHaveLength(1_001);
});
