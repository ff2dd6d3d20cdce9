import { cpSync, existsSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import Database from "better-sqlite3";
import { BridleError, messageOf } from "../core/errors.js";
import { moveDurably } from "../core/files.js";
import { databaseIn, notesIn, stagedRestoreIn } from "./data-folder.js";

/** Copies one consistent moment of the database, also while Bridle writes to it. */
export function backUp(dataFolder: string, target: string): void {
  if (!existsSync(databaseIn(dataFolder))) {
    throw new BridleError("not_found", `There is no database in ${dataFolder} yet.`);
  }
  if (existsSync(target))
    throw new BridleError("bad_input", `${target} already exists. Choose another name.`);
  copyDatabase(databaseIn(dataFolder), target);
  copyNotes(notesIn(dataFolder), notesBeside(target));
}

/** Checks a backup and leaves it where the next start will take it. */
export function stageRestore(dataFolder: string, backup: string): void {
  const versions = readVersions(backup);
  if (versions instanceof Error) {
    throw new BridleError("bad_input", `${backup} is not a sound Bridle backup: ${versions.message}.`);
  }
  const current = readVersions(databaseIn(dataFolder));
  const isNewer = ([owner, version]: [string, number]) =>
    !(current instanceof Error) && version > (current.get(owner) ?? version);
  if ([...versions].some(isNewer)) {
    throw new BridleError(
      "newer_schema",
      `${backup} was written by a newer Bridle. Upgrade and start it first.`,
    );
  }
  copyDatabase(backup, stagedRestoreIn(dataFolder));
  copyNotes(notesBeside(backup), notesIn(dataFolder));
}

const notesBeside = (backup: string) => `${backup}.memory`;

/** Notes are files, not rows. One that is already there may be newer, and stays. */
function copyNotes(from: string, to: string): void {
  if (existsSync(from)) cpSync(from, to, { recursive: true, force: false });
}

function copyDatabase(source: string, target: string): void {
  const draft = `${target}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, "", { mode: 0o600 });
    withDatabase(source, (db) => {
      demandRoom(db, draft);
      db.prepare("VACUUM INTO ?").run(draft);
    });
    // However it is put back, a copy must not continue the original's sequence numbers.
    withDatabase(draft, (db) =>
      db.exec("DROP TABLE IF EXISTS stream; DELETE FROM schema_versions WHERE owner = 'stream'"),
    );
    moveDurably(draft, target);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new BridleError("storage", `Cannot write ${target}: ${messageOf(error)}`, { cause: error });
  }
}

/** A copy that filled the disk, even for a moment, would stop a running Bridle from journalling. */
function demandRoom(db: Database.Database, target: string): void {
  const count = (pragma: string) => Number(db.pragma(pragma, { simple: true }));
  const bytes = (count("page_count") - count("freelist_count")) * count("page_size");
  const { bavail, bsize } = statfsSync(target);
  if (bytes > bavail * bsize)
    throw new Error(`it needs ${Math.ceil(bytes / 1e6)} MB, and the disk has less free.`);
}

function readVersions(path: string): Map<string, number> | Error {
  try {
    return withDatabase(path, (db) => {
      if (db.pragma("quick_check(1)", { simple: true }) !== "ok") throw new Error("it is damaged");
      return new Map(
        db.prepare("SELECT owner, version FROM schema_versions").raw().all() as [string, number][],
      );
    });
  } catch (error) {
    return new Error(messageOf(error));
  }
}

function withDatabase<T>(path: string, use: (db: Database.Database) => T): T {
  const db = new Database(path, { fileMustExist: true });
  try {
    return use(db);
  } finally {
    db.close();
  }
}
