import { z } from "zod";
import { secondMs } from "../../core/duration.js";
import { type Path, type Problem, suggest } from "../../core/problems.js";
import { duration, identifier, listOf, numeric, text } from "../../core/schemas.js";
import type { Feature } from "../../harness/feature.js";

export const defaultWakePhrase = "computer";
const satellitesMax = 16;

const wakePhrase = text(60).refine(
  (phrase) => /^[a-z' ,.!-]+$/i.test(phrase) && phrase.replace(/[^a-z]/gi, "").length >= 4,
  "expected English words with at least 4 letters in all, and numbers spelt out; or none",
);
const wait = duration.refine(
  (waitMs) => waitMs >= 250 && waitMs <= 10 * secondMs,
  "expected a duration from 250ms to 10s",
);

const satellite = z.strictObject({
  host: text().refine(
    (host) => !/\/|^[^:]*:\d+$/.test(host),
    'expected a host name or an address alone, with the port under "port"',
  ),
  port: numeric(z.int().min(1).max(65_535)).default(10_700),
  area: text().optional(),
  role: text().optional(),
});

export const voiceSchema = z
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
    satellites: z
      .record(identifier, satellite)
      .refine(
        (all) => Object.keys(all).length <= satellitesMax,
        `expected at most ${satellitesMax} satellites`,
      )
      .default({}),
  })
  .optional();

export type VoiceConfig = NonNullable<z.output<typeof voiceSchema>>;

export const satelliteCallerId = (name: string) => `satellite:${name}`;

type CheckedSite = Parameters<NonNullable<Feature["check"]>>[1];

export function roleProblems(path: Path, role: string | undefined, { roles }: CheckedSite): Problem[] {
  return role === undefined || roles.includes(role) ? [] : [unknown(path, "role", role, roles)];
}

/** A site that discovers devices may gain the area later. */
export function areaProblems(path: Path, area: string | undefined, site: CheckedSite): Problem[] {
  if (area === undefined || site.discovers || site.registry.findArea(area)) return [];
  const ids = site.registry.areas().map(({ id }) => id);
  return [unknown(path, "area", area, ids)];
}

export function buttonProblems(button: string | undefined, site: CheckedSite): Problem[] {
  if (button === undefined || site.discovers) return [];
  const ids = site.registry.devices().flatMap(({ id, fields }) => (fields.on ? id : []));
  return ids.includes(button) ? [] : [unknown(["button"], "on-off device", button, ids)];
}

function unknown(path: Path, noun: string, given: string, known: string[]): Problem {
  return { path, message: `there is no ${noun} "${given}"; ${suggest(given, known)}` };
}
