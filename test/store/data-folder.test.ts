/** The real runtime on real files. */
import {
  closeSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, test, vi } from "vitest";
import { fileLatch, pressLatch } from "../../src/safety/latch.js";
import { backUp, stageRestore } from "../../src/store/backup.js";
import { scratchFolder } from "../support/folder.js";
import { startRuntime } from "../support/runtime.js";

const on = { on: true };

async function startIn(data: string) {
  const devices = { pump: { kind: "switch", sim: { state: on } } };
  const started = await startRuntime({ data, devices }, { storage: undefined });
  const { safety } = started.runtime.parts;
  return {
    ...started,
    isStopped: () => safety.emergencyStop.state().latched,
    commands: () => safety.journal.recent(9).filter(({ cause }) => cause === "request").length,
    alerts: () => started.events.filter(({ type }) => type === "alert").map(({ data }) => data.text),
  };
}

async function usedFolder(): Promise<string> {
  const data = scratchFolder();
  const { runtime, set } = await startIn(data);
  await set("pump", on);
  await runtime.stop();
  return data;
}

function alter(path: string, sql: string): void {
  const db = new Database(path);
  db.exec(sql);
  db.close();
}

test("a second instance on the same data is refused until the first has ended", async () => {
  const data = scratchFolder();
  const first = await startIn(data);
  await expect(startIn(data)).rejects.toMatchObject({ code: "already_running" });
  await first.runtime.stop();
  expect((await startIn(data)).runtime.phase).toBe("running");
});

test("a newer schema is refused, and its data is left alone", async () => {
  const data = await usedFolder();
  const setVersion = (change: string) =>
    alter(
      join(data, "bridle.db"),
      `UPDATE schema_versions SET version = version ${change} WHERE owner = 'journal'`,
    );
  setVersion("+ 1");
  await expect(startIn(data)).rejects.toMatchObject({ code: "newer_schema" });
  setVersion("- 1");
  expect((await startIn(data)).commands()).toBe(1);
});

describe("the latch", () => {
  test("outlasts the process", async () => {
    const data = scratchFolder();
    const first = await startIn(data);
    await first.runtime.emergencyStop();
    await first.runtime.stop();
    const second = await startIn(data);
    expect([second.isStopped(), second.state("pump")]).toEqual([true, { on: false }]);
  });

  test("is obeyed when another process presses it", async () => {
    const data = scratchFolder();
    const { state } = await startIn(data);
    const latch = fileLatch(data);
    pressLatch(latch);
    latch.close();
    await vi.waitFor(() => expect(state("pump")).toEqual({ on: false }), 30_000);
  });

  test("counts as stopped when it cannot be read, until it is released", async () => {
    const { isStopped, runtime } = await startIn(scratchFolder({ "stop.latch": "\0\0garbled" }));
    expect(isStopped()).toBe(true);
    runtime.releaseStop();
    expect(isStopped()).toBe(false);
  });
});

describe("a damaged database is set aside whole, and Bridle boots stopped and safe", () => {
  const scribble = (position: number) => (path: string) => {
    const file = openSync(path, "r+");
    writeSync(file, Buffer.alloc(8_192, 0xa5), 0, 8_192, position);
    closeSync(file);
  };

  test.each([
    ["its header", scribble(0)],
    ["pages inside it", scribble(5 * 4_096)],
    ["cut short", (path) => writeFileSync(path, readFileSync(path).subarray(0, 10_000))],
    ["empty", (path) => writeFileSync(path, "")],
  ])("%s", async (_name, damage) => {
    const data = await usedFolder();
    damage(join(data, "bridle.db"));
    const damaged = readFileSync(join(data, "bridle.db"));
    const { isStopped, state, alerts } = await startIn(data);
    expect([isStopped(), state("pump")]).toEqual([true, { on: false }]);
    const aside = readdirSync(data).find((name) => /^bridle\.damaged-.*\.db$/.test(name)) ?? "";
    expect(readFileSync(join(data, aside)).equals(damaged)).toBe(true);
    expect(alerts()).toContainEqual(expect.stringContaining(aside));
  });

  test("found while running, when an off still goes out", async () => {
    const data = await usedFolder();
    const { runtime, set, clock } = await startIn(data);
    const restarts: string[] = [];
    runtime.on("restart", (reason) => restarts.push(reason));
    const { db } = runtime.parts.store;
    const page = db
      .prepare("SELECT rootpage FROM sqlite_schema WHERE name = 'commands_by_key'")
      .pluck()
      .get();
    db.pragma("wal_checkpoint(TRUNCATE)");
    scribble((page - 1) * 4_096)(join(data, "bridle.db"));
    db.pragma("shrink_memory");

    expect(await set("pump", on, {}, { key: "a" })).toMatchObject({ status: "refused", code: "storage" });
    expect((await set("pump", { on: false }, {}, { key: "b" })).status).toBe("confirmed");
    await clock.advance(0);
    expect(restarts).toHaveLength(1);
    await runtime.stop();
    expect((await startIn(data)).isStopped()).toBe(true);
  });
});

describe("a backup", () => {
  test.each([true, false])(
    "is taken and restored while Bridle runs (stream in use: %s)",
    async (hasStream) => {
      const [data, file] = [await usedFolder(), join(scratchFolder(), "copy.db")];
      const first = await startIn(data);
      const stream = hasStream && first.runtime.parts.store.stream();
      await first.set("pump", on);
      backUp(data, file);
      await first.set("pump", on);
      stageRestore(data, file);
      await first.runtime.stop();

      const second = await startIn(data);
      expect([second.commands(), second.isStopped()]).toEqual([2, true]);
      expect(second.runtime.parts.store.stream()).not.toBe(stream);
      expect(readdirSync(data)).toContainEqual(expect.stringMatching(/^bridle\.replaced-/));
    },
  );

  test("overwrites no file", async () => {
    const file = join(scratchFolder({ "taken.db": "mine" }), "taken.db");
    const data = await usedFolder();
    expect(() => backUp(data, file)).toThrow("already exists");
    expect(readFileSync(file, "utf8")).toBe("mine");
  });

  test("that is not one, or is from a newer Bridle, is not restored", async () => {
    const [data, folder] = [await usedFolder(), scratchFolder({ "notes.txt": "not a database" })];
    const newer = join(folder, "newer.db");
    backUp(data, newer);
    alter(newer, "UPDATE schema_versions SET version = 99");
    expect(() => stageRestore(data, join(folder, "notes.txt"))).toThrow("not a sound Bridle backup");
    expect(() => stageRestore(data, newer)).toThrow("newer Bridle");
    expect(existsSync(join(data, "restore.pending"))).toBe(false);
  });
});
