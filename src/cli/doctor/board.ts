/** What the doctor reads off the machine. */
import { existsSync, readFileSync } from "node:fs";
import { dirname } from "node:path";

/** The process's own memory and its share of what it shares, so that the figures add up. Only Linux tells. */
export function heldBytes(pid: number | undefined): number | undefined {
  const path = `/proc/${pid}/smaps_rollup`;
  return existsSync(path)
    ? Number(/^Pss:\s+(\d+)/m.exec(readFileSync(path, "utf8"))?.[1]) * 1_024
    : undefined;
}

/** The folder itself or, if it has not been made yet, the nearest above it. */
export function nearestFolder(folder: string): string {
  return existsSync(folder) ? folder : nearestFolder(dirname(folder));
}
