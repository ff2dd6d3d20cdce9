/** The tool that answers from the record. */
import { z } from "zod";
import type { Calendar } from "../../automation/calendar.js";
import { type Clock, isoTime } from "../../core/clock.js";
import { dayMs, minuteMs, secondMs } from "../../core/duration.js";
import { listOf, numeric } from "../../core/schemas.js";
import { formatVolume } from "../../devices/flow.js";
import type { DeviceRegistry } from "../../devices/registry.js";
import type { History } from "../../telemetry/history.js";
import type { Figures } from "../../telemetry/queries/past.js";
import type { Spell, Spells } from "../../telemetry/queries/spells.js";
import { defineTool, type ToolOutput } from "../../tools/tool.js";
import type { Locale } from "../packs.js";
import { type Period, readPeriod } from "../read/period.js";
import { symbolsOf } from "../read/symbols.js";
import { nameOf, statesOf } from "../replies/devices.js";
import { type Say, sayIn } from "../replies/say.js";
import { pastMoment } from "../replies/times.js";
import { toWords } from "../words.js";
import { locale } from "./automate.js";

const toldMax = 6;
const words = z.string().max(120);
const input = z.strictObject({
  devices: listOf(z.string().min(1).max(200)),
  field: z.string().max(64).optional(),
  /** With none, an overview. */
  statistic: z
    .enum(["lowest", "highest", "mean", "total", "duration", "count", "last", "first", "trend"])
    .optional(),
  /** In the speaker's words: "last night". */
  period: words.optional(),
  against: words.optional(),
  above: numeric(z.number()).optional(),
  below: numeric(z.number()).optional(),
  /** On, open or unlocked, or the opposite. */
  state: z.enum(["active", "resting"]).optional(),
  locale,
});
type Call = z.output<typeof input>;

export interface HistoryParts {
  history?: History;
  registry: DeviceRegistry;
  clock: Clock;
  calendar: Calendar;
}

/** Up to and including the present. Undefined if the words cannot be read exactly. */
export function periodUntilNow(
  said: string,
  { clock, calendar }: Pick<HistoryParts, "clock" | "calendar">,
  spoken: Locale = "en",
): Period | undefined {
  const nowMs = Math.ceil(clock.wallMs());
  const line = symbolsOf(toWords(said, spoken === "zh" ? "en" : spoken));
  const period = line ? readPeriod(line, nowMs, calendar) : undefined;
  return (
    period && {
      ...period,
      toMs: period.isMoment ? period.fromMs + 1 : period.toMs >= nowMs ? nowMs + 1 : period.toMs,
    }
  );
}

export function historyTool(parts: HistoryParts) {
  return defineTool({
    name: "history",
    description: {
      purpose:
        "Gives past readings: the lowest, highest, mean or total, a trend, how long, how often, or when first or last.",
      when: "The person asks how something was, or has been.",
      whenNot: "For the present: use read. For why something happened: use explain.",
      example: { devices: ["tank"], statistic: "lowest", period: "last night" },
    },
    input,
    output: z.custom<ToolOutput & { figures: object[] }>(),
    effect: "read",
    // It ends when the turn does.
    timeoutMs: "none",
    run: (call, { signal }) => answer(call, parts, sayIn(call.locale), signal),
  });
}

async function answer(call: Call, { history, ...parts }: HistoryParts, say: Say, signal: AbortSignal) {
  if (!history) return { summary: say("historyOff"), figures: [] };
  const { registry, clock, calendar } = parts;
  const { statistic, above, below } = call;
  const nowMs = Math.ceil(clock.wallMs());
  const isEver = statistic === "last" && !call.period;
  const usual = { fromMs: isEver ? 0 : nowMs - dayMs, toMs: nowMs + 1 };
  const [span, against] = [call.period, call.against].map((said) =>
    said ? periodUntilNow(said, parts, say.locale) : undefined,
  );
  const unread = (!span && call.period) || (!against && call.against);
  if (unread) return { summary: say("whichPeriod", unread), figures: [] };
  const period: Period = span ?? usual;
  const { past, lastTime } = await import("../../telemetry/queries/past.js");
  const mark = above !== undefined ? { above } : below !== undefined ? { below } : undefined;
  const isSwitched = ["duration", "count", "last", "first"].includes(statistic ?? "") || call.state;
  const subjects = call.devices.map((device) => ({
    device,
    field: call.field ?? (!mark && isSwitched && registry.device(device)?.fields.on ? "on" : undefined),
  }));
  const recent = isEver ? { fromMs: nowMs - dayMs, toMs: nowMs + 1 } : period;
  const found = await past({ history, registry }, { subjects, span: recent, mark, against }, signal);
  const telling: Telling = {
    ...{ call, say, registry, period },
    when:
      period.isMoment || isEver
        ? ""
        : period.fromMs === 0
          ? ""
          : call.period
            ? call.period.toLowerCase()
            : say("pastDay"),
    at: (wallMs) => pastMoment(calendar.toLocal(wallMs), calendar.toLocal(nowMs), say),
  };
  const told: (string | false | undefined)[] = [];
  const { all } = found;
  const edge = statistic === "lowest" ? all.min : statistic === "highest" ? all.max : undefined;
  const isSummed = statistic === "total" && found.each.length > 1 && all.volumeMl !== undefined;
  if (isSummed) told.push(say("volumeInAll", formatVolume(Math.round(all.volumeMl ?? 0)), telling.when));
  const shown = edge
    ? found.each.filter(({ device }) => device === edge.device)
    : found.each.filter(({ volumeMl }) => !isSummed || volumeMl);
  for (const figures of shown.slice(0, toldMax)) {
    const last =
      isEver && (mark || figures.active || !figures.min)
        ? await lastTime({ history, registry }, figures, mark ?? call.state ?? "active", nowMs, signal)
        : undefined;
    told.push(
      figuresInWords(figures, last, telling),
      figures.isAssumed && say("doubt assumed", nameOf(figures.device, registry, say)),
    );
    const other = found.against?.each.find(({ device }) => device === figures.device);
    if (other && against)
      told.push(figuresInWords(other, undefined, { ...telling, period: against, when: call.against ?? "" }));
  }
  told.push(shown.length > toldMax && say("andMore", shown.length - toldMax));
  told.push(
    period.isVague &&
      !period.isMoment &&
      say("counted", telling.at(period.fromMs), period.toMs > nowMs ? say("now") : telling.at(period.toMs)),
  );
  const figures = found.each.map(({ device, field, min, max, mean, last, knownMs, active, volumeMl }) => ({
    ...{
      device,
      field,
      from: isoTime(recent.fromMs),
      to: isoTime(recent.toMs),
      min: min?.value,
      max: max?.value,
      mean,
      last: last?.value,
    },
    ...{ knownMs, activeMs: active?.ms, starts: active?.count, volumeMl },
  }));
  return { summary: say.sentences(told).replace(/ (?=[.,])| (?= )/g, ""), figures };
}

interface Telling {
  call: Call;
  say: Say;
  registry: DeviceRegistry;
  period: Period;
  /** The period in words. */
  when: string;
  at(wallMs: number): string;
}

/** To the second up to two minutes, and then to the minute. */
const roughly = (ms: number, say: Say) =>
  say.duration(
    Math.round(ms / (ms < 2 * minuteMs ? secondMs : minuteMs)) * (ms < 2 * minuteMs ? secondMs : minuteMs),
  );

function figuresInWords(figures: Figures, lastSpell: Spell | undefined, telling: Telling): string {
  const { call, say, registry, period, when, at } = telling;
  const { unit, min, max, mean, last, before, knownMs } = figures;
  const device = registry.device(figures.device);
  const name = nameOf(figures.device, registry, say);
  const states = device ? statesOf(device).map(say.term) : [];
  const figure = (value: unknown) =>
    typeof value === "number"
      ? say.withUnit(Number(value.toPrecision(4)), unit)
      : typeof value === "boolean"
        ? (states[value === (figures.field === "locked") ? 1 : 0] ?? "")
        : String(value);
  const markText =
    call.above !== undefined
      ? say("keepAbove", figure(call.above))
      : call.below !== undefined
        ? say("keepBelow", figure(call.below))
        : undefined;
  const state = markText ?? states[call.state === "resting" ? 1 : 0] ?? "";
  if (lastSpell) return spellInWords(lastSpell, name, state, "last", telling);
  if (!last)
    return say.words([
      say("noRecord", name, when),
      before && say("lastBefore", figure(before.value), at(before.tsMs)),
    ]);
  if (period.isMoment) return say("wasAt", name, figure(last.value), at(period.fromMs));
  const coverage = figures.isPartial && call.period && say("covers", roughly(knownMs, say));
  const { statistic } = call;
  if (statistic === "total" && figures.volumeMl !== undefined)
    return say.words([say("volume", name, formatVolume(Math.round(figures.volumeMl)), when), coverage]);
  if (statistic === "total" && figures.total)
    return say.words([
      say("cameTo", name, say.withUnit(Number(figures.total.value.toPrecision(4)), figures.total.unit), when),
      coverage,
    ]);
  const isFigure = ["lowest", "highest", "mean", "trend"].includes(statistic ?? "");
  const spells = markText ? figures.mark : isFigure && min ? undefined : figures[call.state ?? "active"];
  const extreme =
    markText &&
    (call.above !== undefined
      ? max && say("highestAt", name, when, figure(max.value), at(max.tsMs))
      : min && say("lowestAt", name, when, figure(min.value), at(min.tsMs)));
  if (spells)
    return say.words([
      spellsInWords(spells, name, state, figures.isPartial, telling),
      !statistic && extreme,
      coverage,
    ]);
  if (!min || !max) {
    const words = figures.msByWord
      ?.slice(0, 3)
      .map(([word, ms]) => say("lasting", say.term(word.slice(0, 60)), roughly(ms, say)));
    return statistic === "last" || !words
      ? say("lastAt", name, when, figure(last.value), at(last.tsMs))
      : say("wasEach", name, when, words);
  }
  const overview =
    min.value === max.value
      ? say("stayed", name, when, figure(min.value))
      : say("between", name, when, figure(min.value), figure(max.value), figure(mean));
  const change = figures.change ?? 0;
  const trend =
    change === 0
      ? overview
      : say(
          change > 0 ? "rose" : "fell",
          name,
          when,
          figure(Number(last.value) - change),
          figure(last.value),
          figure(Math.abs(change)),
        );
  const told = {
    lowest: say("lowestAt", name, when, figure(min.value), at(min.tsMs)),
    highest: say("highestAt", name, when, figure(max.value), at(max.tsMs)),
    mean: say("meanOf", name, when, figure(mean)),
    last: say("lastAt", name, when, figure(last.value), at(last.tsMs)),
    total: say.words([say("cannotAdd", name), trend]),
    trend,
  }[statistic as string];
  return say.words([told ?? overview, coverage]);
}

function spellsInWords(
  spells: Spells,
  name: string,
  state: string,
  isPartial: boolean,
  telling: Telling,
): string {
  const { call, say, when } = telling;
  const { statistic } = call;
  const isAsked =
    !statistic && (call.state !== undefined || call.above !== undefined || call.below !== undefined);
  // What the record does not cover may have held anything, so it gives no plain no.
  const never = say(isPartial || !when ? "noneOnRecord" : "never", name, state, when);
  if (!spells.last) return isAsked && !isPartial ? say("no", never) : never;
  if (statistic === "last" || statistic === "first")
    return spellInWords(spells[statistic] ?? spells.last, name, state, statistic, telling);
  const told = say(
    statistic === "count" ? "timesAnd" : "wasFor",
    name,
    state,
    roughly(spells.ms, say),
    when,
    spells.count,
  );
  return isAsked
    ? say("yes", say.words([told, spellInWords(spells.last, name, state, "last", telling)]))
    : told;
}

function spellInWords(
  { fromMs, toMs, seenUntilMs, isOngoing }: Spell,
  name: string,
  state: string,
  which: "first" | "last",
  { say, at }: Telling,
): string {
  if (isOngoing && which === "last")
    return fromMs === undefined ? say("reading", name, state) : say("isSince", name, state, at(fromMs));
  if (fromMs === undefined) return say("lastSeen", name, state, at(toMs ?? seenUntilMs));
  return say(
    which === "last" ? "lastSpell" : "firstSpell",
    name,
    state,
    at(fromMs),
    roughly((toMs ?? seenUntilMs) - fromMs, say),
    at(toMs ?? seenUntilMs),
  );
}
