import { closeSync, constants, fstatSync, fsyncSync, openSync, readSync, watch, writeSync } from "node:fs";
import { join } from "node:path";
import type { Cancel } from "../core/clock.js";
import { syncPath } from "../core/files.js";

export interface LatchState {
  latched: boolean;
  /** How often the stop has ever been pressed. */
  count: number;
}

/** Where the emergency stop is remembered. */
export interface Latch {
  read(): LatchState;
  write(state: LatchState): void;
  /** Calls back when another process may have written. */
  watch(onChange: () => void): Cancel;
}

export function pressLatch(latch: Latch): void {
  latch.write({ latched: true, count: latch.read().count + 1 });
}

export function memoryLatch(): Latch {
  let state: LatchState = { latched: false, count: 0 };
  return {
    read: () => state,
    write(next) {
      state = next;
    },
    watch: () => () => {},
  };
}

const recordBytes = 32;

/**
 * A file of fixed size outside the database, overwritten in place: it needs no free space, and the
 * command line can write it while the runtime hangs.
 */
export function fileLatch(dataFolder: string): Latch & { close(): void } {
  const path = join(dataFolder, "stop.latch");
  const file = openSync(path, constants.O_RDWR | constants.O_CREAT, 0o600);
  const buffer = Buffer.alloc(recordBytes);
  const write = ({ latched, count }: LatchState) => {
    writeSync(file, `${`${latched ? "stopped" : "running"} ${count}`.padEnd(recordBytes - 1)}\n`, 0);
    fsyncSync(file);
  };
  if (fstatSync(file).size === 0) {
    write({ latched: false, count: 0 });
    syncPath(dataFolder);
  }
  return {
    read() {
      const record = buffer.toString("latin1", 0, readSync(file, buffer, 0, recordBytes, 0));
      const [, word, count = 0] = /^(stopped|running) (\d+)/.exec(record) ?? [];
      // A record that cannot be read counts as stopped.
      return { latched: word !== "running", count: Number(count) };
    },
    write,
    watch(onChange) {
      const watcher = watch(path, { persistent: false }, onChange);
      return () => watcher.close();
    },
    close: () => closeSync(file),
  };
}
