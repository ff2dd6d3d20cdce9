import { setImmediate as nextPass } from "node:timers/promises";

const sliceMs = 20;
/** When requests began to hold up this pass of the event loop. */
let sinceMs: number | undefined;

/** Node answers every waiting request before it looks at a timer, so a burst would hold up deadlines and the stop. */
export async function giveWay(): Promise<void> {
  while (sinceMs !== undefined && performance.now() - sinceMs > sliceMs) await nextPass();
  if (sinceMs !== undefined) return;
  sinceMs = performance.now();
  setImmediate(() => {
    sinceMs = undefined;
  });
}
