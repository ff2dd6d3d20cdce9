import type { TZDate } from "@date-fns/tz";
import type { z } from "zod";
import { type Clock, isoTime } from "../../core/clock.js";
import { dayMs } from "../../core/duration.js";
import { BridleError } from "../../core/errors.js";
import { type Device, fieldOf } from "../../devices/device.js";
import { kindTraits } from "../../devices/kinds.js";
import type { historyInput } from "../../tools/calls.js";
import type { DigestParts } from "../queries/digest.js";
import { type Figures, figuresOf } from "../queries/past.js";
import { fromChinese } from "./chinese.js";
import { readLimit, verdict } from "./limit.js";
import { nowIn, type Period, readPeriod } from "./period.js";
import { clockTime, describe, type Phrasing } from "./sentences.js";
import { readStatistic, type Statistic } from "./statistic.js";

const devicesMax = 6;
const periodLengthMax = 120;
/** "When did it last run?" looks this far back, then this far, and then through everything. */
const lookBacksMs = [dayMs, 30 * dayMs];
const examples = `Ask again with a time such as "last night", "yesterday", "at 3 pm" or "in the past 3 hours".`;

export interface AnswerParts extends DigestParts {
  clock: Clock;
  phrasing: Phrasing;
  timeZone?: string;
}

export interface Answer {
  summary: string;
  figures: ({ device: string; field: string; from: string; to: string } & ReturnType<typeof plainFigures>)[];
}

function plainFigures({ min, max, mean, last, knownMs, active }: Figures) {
  const runs = active?.last && { activeMs: active.ms, starts: active.count };
  return { min: min?.value, max: max?.value, mean, last: last?.value, knownMs, ...runs };
}

/** Up to and including the present. Undefined if the words cannot be read exactly. */
export function periodUntilNow(said: string, now: TZDate): Period | undefined {
  const period = said.length <= periodLengthMax ? readPeriod(said, now) : undefined;
  if (!period) return undefined;
  if (period.isMoment) return { ...period, toMs: period.fromMs + 1 };
  return { ...period, toMs: period.toMs >= +now ? +now + 1 : period.toMs };
}

export async function answer(
  input: z.output<typeof historyInput>,
  parts: AnswerParts,
  signal: AbortSignal,
): Promise<Answer> {
  const { registry, clock, phrasing } = parts;
  const now = nowIn(clock.wallMs(), parts.timeZone);
  const limit = readLimit(input.statistic ?? "");
  const statistic = limit?.extreme ?? readStatistic(fromChinese(input.statistic ?? "", (text) => text));
  const given = input.period?.trim() || (statistic === "last" ? "ever" : "in the past 24 hours");
  const said = fromChinese(given, phrasing.inDigits);
  const asked = periodUntilNow(said, now) ?? latestHalf(said, now);
  const quoted = `"${given.slice(0, periodLengthMax)}"`;
  if (!asked) return { summary: `Which time do you mean by ${quoted}? ${examples}`, figures: [] };
  if (asked.fromMs > +now)
    return { summary: `${quoted} has not come yet. Which time do you mean?`, figures: [] };

  const sentences: string[] = [];
  const figures: Answer["figures"] = [];
  for (const id of input.devices.slice(0, devicesMax)) {
    const device = registry.device(id);
    if (!device) throw new BridleError("not_found", `There is no device with the id "${id}".`);
    const field = fieldFor(device, input.field, statistic);
    const { period, digest } = await search(parts, device, field, asked, statistic, {
      mark: limit?.mark,
      signal,
    });
    if (limit) sentences.push(...verdict(limit, digest, now));
    const when = asked.isMoment
      ? `at ${clockTime(asked.fromMs, now)}`
      : asked.fromMs > 0
        ? said.toLowerCase()
        : "";
    sentences.push(describe({ device, field, statistic, period, when, digest, now }, phrasing));
    if (digest.isAssumed) {
      sentences.push(`${device.name} gives no feedback, so that is what it was told.`);
    }
    figures.push({
      device: id,
      field,
      from: isoTime(period.fromMs),
      to: isoTime(period.toMs),
      ...plainFigures(digest),
    });
  }
  if (input.devices.length > devicesMax)
    sentences.push(`I left out ${input.devices.length - devicesMax} more.`);
  if (asked.isVague) {
    const end = asked.toMs > +now ? "now" : clockTime(asked.toMs, now);
    sentences.push(`I counted from ${clockTime(asked.fromMs, now)} to ${end}.`);
  }
  return { summary: sentences.join(" "), figures };
}

/** "At 8:15" is the latest 8:15. The reply gives the hour that was taken. */
function latestHalf(said: string, now: TZDate): Period | undefined {
  if (!/^(?:at|since) .*\d$/.test(said)) return undefined;
  const halves = ["am", "pm"].flatMap((half) => periodUntilNow(`${said} ${half}`, now) ?? []);
  const [latest] = halves.sort((a, b) => b.fromMs - a.fromMs);
  return latest && { ...latest, isVague: !latest.isMoment };
}

function fieldFor(device: Device, asked: string | undefined, statistic: Statistic): string {
  if (asked !== undefined) {
    if (fieldOf(device, asked)) return asked;
    throw new BridleError("bad_input", `${device.name} has no field "${asked}".`);
  }
  const wantsNumber = ["min", "max", "mean", "trend"].includes(statistic);
  return wantsNumber && fieldOf(device, "current_temperature")
    ? "current_temperature"
    : kindTraits[device.kind].main;
}

async function search(
  parts: AnswerParts,
  device: Device,
  field: string,
  asked: Period,
  statistic: Statistic,
  options: Parameters<typeof figuresOf>[3],
): Promise<{ period: Period; digest: Figures }> {
  const subject = { device: device.id, field };
  for (const backMs of statistic === "last" && asked.fromMs === 0 ? lookBacksMs : []) {
    const period = { ...asked, fromMs: asked.toMs - backMs };
    const digest = await figuresOf(parts, subject, period, options);
    const isFound =
      digest.active?.last?.fromMs !== undefined || (device.kind === "sensor" && digest.knownMs > 0);
    if (isFound && digest.last?.tsMs !== period.fromMs) return { period, digest };
  }
  return { period: asked, digest: await figuresOf(parts, subject, asked, options) };
}
