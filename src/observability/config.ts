import { z } from "zod";
import { dayMs, minuteMs } from "../core/duration.js";
import { duration, numeric, text } from "../core/schemas.js";
import { brokerShape } from "../mqtt/settings.js";
import { topicSchema } from "../mqtt/topics.js";
import { levels } from "./event-log.js";

const webAddress = z.url({
  protocol: /^https?$/,
  error: "expected an address that starts with http:// or https://",
});

const headers = z.record(z.string().regex(/^[\w-]+$/), text(4_096)).default({});

export const observabilityShape = {
  log: z.strictObject({ level: z.enum(levels).default("info") }).prefault({}),
  alerts: z
    .strictObject({
      webhook: z
        .strictObject({
          url: webAddress,
          /** `text` is what ntfy takes. */
          format: z.enum(["text", "json"]).default("text"),
          headers,
        })
        .optional(),
      mqtt: z.strictObject({ ...brokerShape, topic: topicSchema.optional() }).optional(),
      ping: z.strictObject({ url: webAddress, every: duration.default(5 * minuteMs) }).optional(),
    })
    .prefault({}),
  otlp: z.strictObject({ url: webAddress, headers }).optional(),
  retention: z
    .strictObject({
      traces: duration.default(14 * dayMs),
      journal: duration.default(90 * dayMs),
      conversations: duration.default(30 * dayMs),
      max_rows: numeric(z.int().min(1_000)).default(100_000),
    })
    .prefault({}),
};

export type ObservabilityConfig = z.output<z.ZodObject<typeof observabilityShape>>;
