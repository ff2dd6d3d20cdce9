import { z } from "zod";
import { minuteMs } from "../../core/duration.js";
import { duration, identifier, text } from "../../core/schemas.js";

/** AWS IoT Core allows 50 subscriptions on a connection. */
const sendersMax = 50;

export const remoteSchema = z
  .strictObject({
    senders: z
      .record(identifier, z.strictObject({ role: text() }))
      .refine((senders) => Object.keys(senders).length > 0, "expected at least one sender")
      .refine(
        (senders) => Object.keys(senders).length <= sendersMax,
        `expected at most ${sendersMax} senders`,
      ),
    /** How far ahead a command's expiry may lie. */
    max_lifetime: duration.default(5 * minuteMs),
  })
  .optional();

export type RemoteConfig = NonNullable<z.output<typeof remoteSchema>>;
