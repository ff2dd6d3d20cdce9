import { existsSync } from "node:fs";
import type { Clock } from "../core/clock.js";
import { fileLatch, type Latch, memoryLatch, pressLatch } from "../safety/latch.js";
import {
  applyRestore,
  databaseIn,
  lockDataFolder,
  openDatabase,
  setAside,
  stagedRestoreIn,
} from "../store/data-folder.js";
import { Store } from "../store/store.js";

/** Everything that a runtime keeps. Handed in, so that a test can keep it in memory or make it fail. */
export interface Storage {
  store: Store;
  latch: Latch;
  /** Absent when nothing is kept on disk. */
  folder?: string;
  /** What had to be done to open it, for an alert. */
  notice?: string;
  close(): void;
}

export function memoryStorage(clock: Clock): Storage {
  const store = new Store(":memory:", clock);
  return { store, latch: memoryLatch(), close: () => store.close() };
}

/** Lock, latch, store. If the record of what is running cannot be trusted, the stop is pressed first. */
export function openStorage(folder: string, clock: Clock): Storage {
  const unlock = lockDataFolder(folder);
  let latch: ReturnType<typeof fileLatch> | undefined;
  try {
    latch = fileLatch(folder);
    let notice: string | undefined;
    if (existsSync(stagedRestoreIn(folder))) {
      pressLatch(latch);
      notice = `A backup was restored. The database that it replaced is kept as ${applyRestore(folder, clock)}.`;
    }
    let store = openDatabase(folder, clock);
    if (!store) {
      pressLatch(latch);
      notice = `The database was damaged, and is kept as ${setAside(folder, "damaged", clock)}.`;
      store = new Store(databaseIn(folder), clock);
    }
    const [openStore, openLatch] = [store, latch];
    return {
      store,
      latch,
      folder,
      notice:
        notice &&
        `${notice} Bridle has started with the emergency stop on: check the devices, then run bridle resume.`,
      close() {
        openStore.close();
        openLatch.close();
        unlock();
      },
    };
  } catch (error) {
    latch?.close();
    unlock();
    throw error;
  }
}
