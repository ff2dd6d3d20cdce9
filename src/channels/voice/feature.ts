import { z } from "zod";
import { secondMs } from "../../core/duration.js";
import { suggest } from "../../core/problems.js";
import { duration, listOf, numeric, text } from "../../core/schemas.js";
import { defineFeature } from "../../harness/feature.js";

export const defaultWakePhrase = "computer";

const wakePhrase = text(60).refine(
  (phrase) => /^[a-z' ,.!-]+$/i.test(phrase) && phrase.replace(/[^a-z]/gi, "").length >= 4,
  "expected English words with at least 4 letters in all, and numbers spelt out; or none",
);
const wait = duration.refine(
  (waitMs) => waitMs >= 250 && waitMs <= 10 * secondMs,
  "expected a duration from 250ms to 10s",
);

const schema = z
  .strictObject({
    /** ALSA names, or `none`. */
    microphone: text().default("default"),
    speaker: text().default("default"),
    area: text().optional(),
    /** Anyone within earshot acts with it. */
    role: text().default("operator"),
    wake: listOf(wakePhrase)
      .transform((phrases) => phrases.filter((phrase) => phrase !== "none"))
      .default([defaultWakePhrase]),
    /** A device whose turning on stands for the wake phrase. */
    button: text().optional(),
    silence: wait.default(600),
    pause: wait.default(2 * secondMs),
    echo: wait.default(400),
    threads: numeric(z.int().min(1).max(16)).default(1),
  })
  .optional();

export type VoiceConfig = NonNullable<z.output<typeof schema>>;

export const voiceFeature = defineFeature({
  key: "voice",
  schema,
  serves: true,
  check(config, { registry, roles, discovers }) {
    const unknown = (key: "role" | "area" | "button", noun: string, known: string[], isKnown: boolean) => {
      const given = config?.[key];
      if (given === undefined || isKnown) return [];
      return [{ path: [key], message: `there is no ${noun} "${given}"; ${suggest(given, known)}` }];
    };
    const idsOf = (items: { id: string }[]) => items.map(({ id }) => id);
    const inputs = idsOf(registry.devices().filter(({ fields }) => fields.on));
    const { role = "", area = "", button = "" } = config ?? {};
    return [
      ...unknown("role", "role", roles, roles.includes(role)),
      ...unknown("area", "area", idsOf(registry.areas()), discovers || registry.findArea(area) !== undefined),
      ...unknown("button", "on-off device", inputs, discovers || inputs.includes(button)),
    ];
  },
  async create(config, runtime) {
    if (!config) return undefined;
    const { VoiceChannel } = await import("./channel.js");
    return new VoiceChannel(config, runtime);
  },
});
