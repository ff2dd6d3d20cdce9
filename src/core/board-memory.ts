import { totalmem } from "node:os";

/** What the board has, or less if a container or the service sets a limit. */
export function boardMemoryBytes(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
}
