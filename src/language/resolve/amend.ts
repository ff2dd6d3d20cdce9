/** "Make that seven": a change to definitions that were read back or are stored. */
import { isDeepStrictEqual } from "node:util";
import { readDefinition, type Source } from "../../automation/definition.js";
import { formatTimeOfDay, type TimeOfDay } from "../../automation/time-of-day.js";
import { dayMs, hourMs, minuteMs, parseDurationMs, secondMs } from "../../core/duration.js";
import { spansOf } from "../lexicon.js";
import type { SaidTime } from "../read/clock-times.js";
import { dayKeys, type Timing } from "../read/times.js";
import { parseQuantity } from "../read/values.js";
import { type Clause, has, said, spansIn } from "../request.js";
import { toWords } from "../words.js";
import { attempt, decline, type SentenceContext } from "./context.js";
import { formatLength, lengthSaid, timeSymbolsOf, timingOf } from "./lengths.js";
import { meaningsOf, withinDay } from "./moments.js";
import { daysOf, daysToEnd, type Pair, pairOf } from "./pairs.js";
import { isRepeating, triggersOf } from "./triggers.js";

/** One figure of a definition that words could replace. Times of day are in ms from midnight. */
interface Slot {
  sort: "time" | "end" | "length" | "delay" | "every" | "held" | "above" | "below" | "setting";
  value: number;
  put(value: number): void;
  /** Moves a time of day, which may follow the sun. False if that would take it off its day. */
  move?(byMs: number): boolean;
  /** Its value is only a rough one. */
  followsSun?: boolean;
}

const lengthSorts = ["length", "delay", "every", "held"];
const apartMs = (a: number, b: number) => Math.abs(((a - b + 36 * hourMs) % dayMs) - 12 * hourMs);
const ratio = (a: number, b: number) => Math.abs(a - b) / Math.max(Math.abs(a), Math.abs(b), 1e-9);

/** The unit in which a length would be said. */
export const unitOf = (lengthMs: number) =>
  lengthMs % dayMs === 0
    ? dayMs
    : lengthMs % hourMs === 0
      ? hourMs
      : lengthMs % minuteMs === 0 || lengthMs > 2 * minuteMs
        ? minuteMs
        : secondMs;

/** With `isCarried`, its days follow another definition's. */
function slotsOf(source: Source, devices: string[] | undefined, isCarried = false): Slot[] {
  const read = readDefinition(source);
  const {
    at = [],
    between = [],
    finish_by: finish,
  } = read.ok ? read.value : ({} as Record<string, undefined>);
  const slots: Slot[] = [];
  const addTimes = (key: string, times: TimeOfDay[]) =>
    times.forEach(({ from, offsetMs }, index) => {
      const write = (time: TimeOfDay) => {
        const all = [source[key]].flat().with(index, formatTimeOfDay(withinDay(time)));
        source[key] = all.length > 1 ? all : all[0];
      };
      const isEnd = key === "between" && index > 0;
      const move = (byMs: number) => {
        write({ from, offsetMs: offsetMs + byMs });
        const keepsDay = from !== "midnight" || Math.floor((offsetMs + byMs) / dayMs) === 0;
        return keepsDay || isEnd || isCarried || !(source.date || source.days || source.dates);
      };
      slots.push({
        sort: isEnd ? "end" : "time",
        value: from === "midnight" ? offsetMs : /rise|dawn/.test(from) ? 6 * hourMs : 19 * hourMs,
        put: (ms) => write({ from: "midnight", offsetMs: ms }),
        move,
        followsSun: from !== "midnight",
      });
    });
  addTimes(finish ? "finish_by" : "at", at);
  addTimes("between", between);
  const addLength = (sort: Slot["sort"], holders: Source[], key: string) => {
    const value = parseDurationMs(String(holders[0]?.[key]));
    const put = (ms: number) => {
      for (const holder of holders) holder[key] = formatLength(ms);
    };
    if (value) slots.push({ sort, value, put });
  };
  addLength("delay", [source], "after");
  addLength("every", [source], "every");
  addLength("held", [source], "for");
  const steps = ([source.do ?? []].flat() as Source[]).filter(
    ({ device }) => !devices || !device || devices.includes(String(device)),
  );
  for (const step of devices ? steps.filter(({ zones }) => zones) : []) {
    // One zone's length is its own, and leaves the others'.
    step.zones = [step.zones]
      .flat()
      .map((zone) => (devices?.includes(String(zone)) ? { device: zone, for: step.for } : zone));
  }
  const zones = steps
    .flatMap((step) => (devices ? [step.zones ?? []].flat() : []) as Source[])
    .filter(({ device }) => devices?.includes(String(device)));
  addLength("length", zones.length > 0 ? zones : steps.filter((step) => step.for), "for");
  addLength(
    "length",
    steps.filter((step) => step.over),
    "over",
  );
  for (const key of ["when", "while", "if"]) {
    const [, head, side, value] = /^(\S+ ([<>])=? )(-?[\d.]+)$/.exec(String(source[key])) ?? [];
    if (value)
      slots.push({
        sort: side === ">" ? "above" : "below",
        value: Number(value),
        put: (mark) => Object.assign(source, { [key]: `${head}${mark}` }),
      });
  }
  const settings = [source.keep, ...steps.map(({ set }) => set)].filter(
    (each): each is Source => each instanceof Object,
  );
  for (const holder of settings) {
    for (const [key, value] of Object.entries(holder)) {
      if (typeof value !== "number" || key === "deadband" || (key === "position" && value % 100 === 0))
        continue;
      slots.push({
        sort: key === "above" || key === "below" ? key : "setting",
        value,
        put: (next) => Object.assign(holder, { [key]: next }),
      });
    }
  }
  return slots;
}

/** The start and the end of a window or of a pair. */
function stretchOf(sources: Source[], slots: Slot[], pair: Pair | undefined): [Slot, Slot] | undefined {
  const [first, second, further] = slots.filter(({ move }) => move);
  if (!first || !second || further) return undefined;
  if (pair) return pair.on === sources[0] ? [first, second] : [second, first];
  return second.sort === "end" ? [first, second] : undefined;
}

/** A stretch is made longer or shorter at its end. With no sign, `lengthMs` is the whole of it. */
function resize([start, end]: [Slot, Slot], lengthMs: number, sign: number): boolean {
  const earlierMs = (end.value - start.value + dayMs) % dayMs;
  const wholeMs = sign ? earlierMs + sign * lengthMs : lengthMs;
  const isKnown = sign !== 0 || !(start.followsSun || end.followsSun);
  return isKnown && wholeMs > 0 && wholeMs < dayMs && Boolean(end.move?.(wholeMs - earlierMs));
}

/** False if the start would pass the end. */
function moveStart([start, end]: [Slot, Slot], byMs: number): boolean {
  const wholeMs = ((end.value - start.value + dayMs) % dayMs) - byMs;
  return wholeMs > 0 && wholeMs < dayMs && Boolean(start.move?.(byMs));
}

/** An hour said without its half of the day stays near the hour that it replaces. */
function nearestMeaning(time: SaidTime, timing: Timing, earlierMs: number): number {
  const meanings = meaningsOf(time, timing.parts).map(({ offsetMs }) => offsetMs % dayMs);
  return meanings.sort((a, b) => apartMs(a, earlierMs) - apartMs(b, earlierMs))[0] ?? earlierMs;
}

/** Gives changed copies. Of several figures that the words could replace, the nearest is meant. `devices` narrows them. */
export function amend(
  given: Source[],
  clause: Clause,
  context: SentenceContext,
  devices?: string[],
): Source[] {
  const sources = structuredClone(given);
  const { say, catalogue } = context;
  const pair = pairOf(sources, context);
  const isCarried = pair !== undefined && isDeepStrictEqual(daysOf(pair.off), daysToEnd(pair));
  const slots = sources.flatMap((source) => slotsOf(source, devices, isCarried && source === pair.off));
  const sign = clause.figure === "more" ? 1 : clause.figure === "less" ? -1 : 0;
  const old = parseQuantity(toWords(said(clause, "old"), catalogue.locale)).number;
  const oldDays = attempt(() =>
    timingOf({ ...clause, spans: [{ role: "at", text: said(clause, "old") }] }, context),
  )?.weekdays;
  const isClock = ({ sort }: Slot) => sort === "time" || sort === "end";
  const shown = (slot: Slot) =>
    isClock(slot)
      ? Math.floor(slot.value / hourMs) % 12
      : lengthSorts.includes(slot.sort)
        ? slot.value / unitOf(slot.value)
        : slot.value;
  const replace = (sorts: string[], valueFor: (slot: Slot) => number | undefined) => {
    const fitting = slots.filter(({ sort }) => sorts.includes(sort));
    const named = fitting.filter((slot) => shown(slot) === (isClock(slot) ? Number(old) % 12 : old));
    const [best, next] = (named.length > 0 ? named : fitting)
      .flatMap((slot) => {
        const value = valueFor(slot);
        return value === undefined
          ? []
          : {
              slot,
              value,
              distance: isClock(slot) ? apartMs(value, slot.value) / (8 * hourMs) : ratio(value, slot.value),
            };
      })
      .sort((a, b) => a.distance - b.distance);
    if (!best || (best.distance === next?.distance && best.slot.sort !== next.slot.sort)) return false;
    best.slot.put(best.value);
    return true;
  };
  const edges = new Set(spansOf(catalogue.wordsOf(context.utterance), "edge").map(({ meaning }) => meaning));
  const shift = (byMs: number) => {
    const stretch = edges.size === 1 && stretchOf(sources, slots, pair);
    if (stretch)
      return edges.has("end") ? resize(stretch, Math.abs(byMs), Math.sign(byMs)) : moveStart(stretch, byMs);
    const fitting = slots.filter((slot) => isClock(slot) || slot.sort === "delay");
    for (const slot of fitting) if (!slot.move) slot.put(slot.value + byMs);
    return fitting.length > 0 && fitting.every(({ move }) => move?.(byMs) ?? true);
  };

  const changeTiming = (timing: Timing): boolean => {
    const { times, end, delayMs, everyMs, weekdays, days, except, parts } = timing;
    const isOneOff = sources.every((source) => source.after || (source.date && !source.every));
    const namesDays = weekdays || days.length > 0 || isRepeating(timing);
    if (delayMs && times.length === 0 && (sign || !isOneOff)) return sign !== 0 && shift(sign * delayMs);
    const [source, second] = sources;
    // A new time on some days may be an exception for one of a pair, and would part it from the other.
    if (second && !isOneOff && namesDays && times.length > 0) return false;
    // A schedule does not become a single day, and its several times do not all move to one half of the day.
    if (!isOneOff && days.length > 0 && !isRepeating(timing)) return false;
    if (parts.length > 0 && times.length === 0 && Array.isArray(source?.at)) return false;
    const ownTimes = slots.filter(({ sort }) => sort === "time");
    if (end && !replace(["end"], ({ value }) => nearestMeaning(end, timing, value))) return false;
    const [time, further] = times;
    const isPlain = time && !further && "hour" in time && !isOneOff;
    if (
      isPlain &&
      !replace(end ? ["time"] : ["time", "end"], ({ value }) => nearestMeaning(time, timing, value))
    )
      return false;
    if (everyMs && everyMs < dayMs) return replace(["every"], () => everyMs);
    if (!namesDays && !timing.lastDay && !timing.lastsMs && (isPlain || end)) return true;
    const hasOwnTimes = times.length > 0 && !isPlain;
    if (!source || (second && hasOwnTimes && !isOneOff)) return false;
    for (const each of isOneOff && hasOwnTimes ? [source] : sources) {
      const kept = slotsOf(each, undefined)
        .filter(({ sort }) => sort === "time")
        .map(({ value }) => value);
      const exact = (ms: number): SaidTime => ({
        hour: Math.floor(ms / hourMs),
        minutes: (ms % hourMs) / minuteMs,
        isExact: true,
      });
      // "Pm" and "in the evening" move the times that it has to that half of the day.
      const inHalf = (ms: number) =>
        parts.length > 0 && !hasOwnTimes ? { ...exact(ms), isExact: false } : exact(ms);
      const said = hasOwnTimes
        ? times.map((own) =>
            "hour" in own && ownTimes[0] && !further
              ? exact(nearestMeaning(own, timing, ownTimes[0].value))
              : own,
          )
        : kept.map(inHalf);
      const repeats = isRepeating(timing) || (!isOneOff && days.length === 0);
      const ownDay =
        !namesDays && each.date && !delayMs
          ? [
              {
                inDays: Math.round(
                  (Date.parse(String(each.date)) - context.automations.engine.today()) / dayMs,
                ),
              },
            ]
          : days;
      const isAdded = weekdays && (sign > 0 || oldDays) && each.days;
      const ownDays = ([each.days ?? dayKeys].flat() as string[]).map((day) => dayKeys.indexOf(day));
      const keepsDays = repeats && (!namesDays || except.length > 0) && !weekdays && !ownDays.includes(-1);
      const merged = {
        ...timing,
        repeats,
        days: ownDay,
        times: delayMs || timing.startsNow ? times : said,
        weekdays: isAdded
          ? [...ownDays.filter((day) => !oldDays?.includes(day)), ...weekdays]
          : keepsDays
            ? ownDays
            : weekdays,
      };
      const [trigger] = triggersOf(
        each.at || each.after || each.finish_by
          ? merged
          : { ...merged, times: [{ hour: 12, minutes: 0, isExact: true }] },
        undefined,
        context,
      );
      const { at, ...keys } = trigger?.keys ?? { now: true };
      for (const key of [
        "after",
        "date",
        "days",
        ...(namesDays && except.length === 0 ? ["dates", ...(each.at ? ["every", "from"] : [])] : []),
      ])
        delete each[key];
      const key = each.finish_by
        ? "finish_by"
        : each.at || !(each.between || each.when || each.while || each.every || each.keep)
          ? "at"
          : undefined;
      if (key) delete each[key];
      Object.assign(each, keys, key && at && { [key]: at });
    }
    return true;
  };

  const applied = spansIn(clause, "for", "over", "held", "value", "above", "below", "equal").map(
    ({ role, text }) => {
      const length = lengthSaid(text, context);
      const { number, unit } = parseQuantity(toWords(text, catalogue.locale));
      if (role === "for" || role === "over" || role === "held" || (length && "ms" in length)) {
        const lengthFor = ({ value }: Slot) =>
          length && ("ms" in length ? length.ms : length.bare * unitOf(value));
        const sorts =
          role === "held"
            ? ["held"]
            : role === "value" || !slots.some(({ sort }) => sort === "length")
              ? lengthSorts
              : ["length"];
        if (
          replace(sorts, (slot) =>
            sign && length ? slot.value + sign * Number(lengthFor(slot)) : lengthFor(slot),
          )
        )
          return true;
        if (!length || !("ms" in length) || role !== "for") return false;
        const stretch = pair || sources[0]?.else ? stretchOf(sources, slots, pair) : undefined;
        if (stretch) return resize(stretch, length.ms, sign);
        const steps = sources
          .flatMap((source) => [source.do ?? []].flat() as Source[])
          .filter(({ device }) => device);
        for (const step of steps) step.for = formatLength(length.ms);
        return steps.length > 0 && sign === 0;
      }
      const timing =
        role === "value" && !unit
          ? attempt(() => timingOf({ ...clause, spans: [{ role: "at", text }] }, context))
          : undefined;
      const [time] = timing?.times ?? [];
      if (
        number === undefined ||
        (time && "hour" in time && (time.isExact || time.minutes > 0) && time.hour !== number)
      )
        return timing && changeTiming(timing);
      const figures = role === "above" || role === "below" ? [role] : ["above", "below", "setting"];
      return replace(
        unit || role !== "value" ? figures : [...figures, ...lengthSorts, "time", "end"],
        (slot) => {
          // A bare number over 12 is taken as a length and not as an hour, if the definition has a length.
          if (isClock(slot) && number > 12 && slots.some(({ sort }) => sort === "length")) return undefined;
          if (isClock(slot)) return time && timing && nearestMeaning(time, timing, slot.value);
          const value = lengthSorts.includes(slot.sort) ? number * unitOf(slot.value) : number;
          return sign ? slot.value + sign * value : value;
        },
      );
    },
  );
  if (has(clause, "at", "until", "by")) {
    const half = /^(?:at )?(am|pm) $/.exec(
      timeSymbolsOf({ role: "at", text: said(clause, "at") }, context) ?? "",
    )?.[1];
    const spans = half ? [] : clause.spans;
    const timing = timingOf({ ...clause, spans }, context);
    applied.push(changeTiming(half ? { ...timing, parts: [half === "am" ? "morning" : "evening"] } : timing));
  }
  if (applied.length === 0 || !applied.every(Boolean)) decline(say("whatToChange"));
  if (isCarried) Object.assign(pair.off, daysToEnd(pair));
  return sources;
}
