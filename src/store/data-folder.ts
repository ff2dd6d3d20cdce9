import { existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { type Clock, isoTime } from "../core/clock.js";
import { BridleError, messageOf, systemCodeOf } from "../core/errors.js";
import { moveDurably, syncPath } from "../core/files.js";
import { isDamage, Store } from "./store.js";

/** A larger file takes too long to check while outputs wait. Damage in it is caught when a commit meets it. */
const checkedAtStartBytesMax = 16 * 2 ** 20;

export const databaseIn = (folder: string) => join(folder, "bridle.db");
export const notesIn = (folder: string) => join(folder, "memory");
export const stagedRestoreIn = (folder: string) => join(folder, "restore.pending");
const damageMarkIn = (folder: string) => join(folder, "damaged");

/** Holds the folder for this process. The kernel lets go however the process ends. */
export function lockDataFolder(folder: string): () => void {
  let lock: Database.Database | undefined;
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    lock = new Database(join(folder, "lock"), { timeout: 0 });
    lock.pragma("journal_mode = MEMORY");
    lock.exec("BEGIN EXCLUSIVE");
    return () => lock?.close();
  } catch (error) {
    lock?.close();
    if (systemCodeOf(error) === "SQLITE_BUSY") {
      throw new BridleError("already_running", `Another Bridle is already running on the data in ${folder}.`);
    }
    throw new BridleError("storage", `Cannot use the data folder ${folder}: ${messageOf(error)}`, {
      cause: error,
    });
  }
}

/** Keeps the database and its log under a new name, never deleting them. Returns that name. */
export function setAside(folder: string, reason: "damaged" | "replaced", clock: Clock): string {
  const stamp = isoTime(clock.wallMs()).replace(/[:.]/g, "-");
  const aside = join(folder, `bridle.${reason}-${stamp}.db`);
  for (const suffix of ["-wal", "-shm", ""]) {
    if (existsSync(databaseIn(folder) + suffix)) renameSync(databaseIn(folder) + suffix, aside + suffix);
  }
  rmSync(damageMarkIn(folder), { force: true });
  syncPath(folder);
  return aside;
}

/** Puts a staged backup in place of the database. Returns where the old one went. */
export function applyRestore(folder: string, clock: Clock): string {
  const aside = setAside(folder, "replaced", clock);
  moveDurably(stagedRestoreIn(folder), databaseIn(folder));
  return aside;
}

export function markDamaged(folder: string): void {
  writeFileSync(damageMarkIn(folder), "");
}

/** Outputs may be overdue, so a full disk must not keep Bridle from starting. */
function openEvenIfFull(path: string, clock: Clock): Store {
  try {
    return new Store(path, clock);
  } catch (error) {
    if (systemCodeOf(error) !== "SQLITE_IOERR_SHMSIZE") throw error;
    // The log's index then lives in memory, and no other process can read the file until the next start.
    const db = new Database(path);
    db.pragma("locking_mode = EXCLUSIVE");
    return new Store(db, clock);
  }
}

/** Undefined if the database is damaged. */
export function openDatabase(folder: string, clock: Clock): Store | undefined {
  const path = databaseIn(folder);
  const bytes = statSync(path, { throwIfNoEntry: false })?.size;
  if (bytes === 0 || existsSync(damageMarkIn(folder))) return undefined;
  let store: Store | undefined;
  try {
    store = openEvenIfFull(path, clock);
    const isChecked = bytes !== undefined && bytes <= checkedAtStartBytesMax;
    if (!isChecked || store.db.pragma("quick_check(1)", { simple: true }) === "ok") return store;
  } catch (error) {
    if (!isDamage(error)) throw error;
  }
  store?.close();
  return undefined;
}
