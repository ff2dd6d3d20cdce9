/** Buttons and remotes, which tell what has just happened and have no state. */
import { z } from "zod";
import { filterSchema } from "../../../mqtt/topics.js";
import type { Feed } from "../entity.js";
import { Payload } from "../payload.js";
import { defineKind, feed, key, needs, reading } from "./keys.js";

const eventPattern = /^[^\p{Cc}{]{1,100}$/u;

/** One way of pressing a remote, as a `device_automation` announces it. */
const trigger = z.object({
  topic: filterSchema,
  payload: key.word,
  value_template: key.template,
  type: z.coerce.string().regex(eventPattern),
  subtype: z.coerce.string().regex(eventPattern),
});

/** Zigbee2MQTT calls every type "action". Others give `button_short_press` and `button_1`. */
function nameOf({ type, subtype }: z.output<typeof trigger>): string {
  return type === "action" || type === "click" ? subtype : `${subtype}_${type.replace(/^button_/, "")}`;
}

export const eventKind = defineKind(
  { ...reading, event_types: key.words, triggers: z.array(trigger).optional() },
  ({ state_topic, value_template, event_types, triggers = [] }) => {
    if (triggers.length === 0) needs(state_topic, "state_topic", "doorbell/event");
    const typed = feed(state_topic, value_template, (text) => {
      const type = text.startsWith("{") ? new Payload(text).at("event_type") : text;
      const value = type === undefined || type === null ? "None" : String(type);
      return (event_types?.includes(value) ?? (eventPattern.test(value) && value !== "None"))
        ? { value }
        : {};
    });
    const triggered = triggers.flatMap((one): Feed[] =>
      feed(one.topic, one.value_template, (text) =>
        text === (one.payload ?? text) ? { value: nameOf(one) } : {},
      ),
    );
    return {
      spec: { options: triggers.length > 0 ? [...new Set(triggers.map(nameOf))] : event_types },
      feeds: [...typed, ...triggered],
    };
  },
);
