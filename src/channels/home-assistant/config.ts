import { z } from "zod";
import { listOf, text } from "../../core/schemas.js";
import { brokerShape } from "../../mqtt/settings.js";
import { topicSchema } from "../../mqtt/topics.js";

export const announcerSchema = z
  .strictObject({
    /** Anyone who can publish to the broker acts with it, so it has no default. */
    role: text(),
    /** An mqtt link whose broker to use, in place of `url`. */
    link: text().optional(),
    ...brokerShape,
    url: brokerShape.url.optional(),
    discovery_prefix: topicSchema.default("homeassistant"),
    /** All that Home Assistant would not otherwise know, unless given. */
    devices: listOf(text()).optional(),
  })
  .refine(({ link, url }) => !(link && url), { path: ["link"], error: "give link or url, not both" })
  .optional();

export type HomeAssistantConfig = NonNullable<z.output<typeof announcerSchema>>;
