import { BridleError } from "../core/errors.js";
import type { Runtime } from "../harness/runtime.js";
import { type Client, clientFor } from "./client.js";
import type { Target } from "./target.js";

/** Does `work` through the running instance. If none runs, one is started for it, and is passed as `own`. */
export async function withBridle<T>(
  target: Target,
  work: (client: Client, own?: Runtime) => Promise<T>,
): Promise<T> {
  if (target.instance) {
    try {
      return await work(clientFor(target.instance));
    } catch (error) {
      if (!(error instanceof BridleError && error.code === "not_running")) throw error;
    }
  }
  const { withOwnRuntime } = await import("./one-shot.js");
  return withOwnRuntime(await target.config(), work);
}
