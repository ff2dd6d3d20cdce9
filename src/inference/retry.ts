import { type Clock, sleep } from "../core/clock.js";
import { hourMs, secondMs } from "../core/duration.js";

/** A board often starts before its network does. `fetchOnce` says whether there is any need to go on. */
export async function keepFetching(fetchOnce: () => Promise<boolean>, clock: Clock, signal: AbortSignal) {
  for (let waitMs = 10 * secondMs; !signal.aborted; waitMs = Math.min(3 * waitMs, hourMs)) {
    if (await fetchOnce()) return;
    await sleep(clock, waitMs, signal);
  }
}
