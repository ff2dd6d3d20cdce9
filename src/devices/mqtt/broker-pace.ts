/** Bounds how fast a client of the built-in broker may publish and subscribe. */
import { setImmediate, setTimeout } from "node:timers/promises";
import { megabyte } from "../../core/size.js";
import { TokenBucket } from "../../core/token-bucket.js";

/** The burst holds a gateway's whole start. A packet counts once more for each `bytesPerToken` of its payload. */
export const clientPace = { burst: 50_000, perSecond: 2_000 };
const bytesPerToken = megabyte / 256;
const retryMs = 20;

/**
 * Gives what each packet must wait for. aedes reads no more from a client while its packets wait,
 * so one that is too fast is slowed and loses nothing.
 */
export function pacer({ burst, perSecond } = clientPace) {
  const clients = new WeakMap<object, { bucket: TokenBucket; last: Promise<void> }>();
  return (client: object, bytes = 0): Promise<void> => {
    const pace = clients.get(client) ?? {
      bucket: new TokenBucket(burst, perSecond),
      last: Promise.resolve(),
    };
    clients.set(client, pace);
    const tokens = Math.min(1 + bytes / bytesPerToken, burst);
    pace.last = pace.last.then(async () => {
      while (!pace.bucket.take(performance.now(), tokens))
        await setTimeout(retryMs, undefined, { ref: false });
    });
    // aedes lets a message overtake a retained one that came in the same read, and then drops that as a repeat.
    return pace.last.then(() => setImmediate());
  };
}
