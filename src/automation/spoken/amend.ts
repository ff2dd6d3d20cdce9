/** "Make that seven": a change to what was just read back, set up or asked about. */
import { hourMs, minuteMs, secondMs } from "../../core/duration.js";
import { plainDurationMs } from "../../language/timing.js";
import { parseQuantity } from "../../language/values.js";
import type { SaidTime } from "../../language/when/clock-times.js";
import type { Timing } from "../../language/when/times.js";
import { readTimes, type When } from "../../language/when/when.js";
import { toWords } from "../../language/words.js";
import { meaningsOf } from "./moments.js";
import type { Rule } from "./plan.js";

/** One way to take the words. Of several, the one that changes a number least is meant. */
interface Reading {
  rule: Rule;
  distance: number;
}

const ratio = (a: number, b: number) => Math.abs(a - b) / Math.max(Math.abs(a), Math.abs(b), 1e-9);
const withWhen = (rule: Rule, change: Partial<When>): Rule => ({
  ...rule,
  when: { ...rule.when, ...change },
});

/** The unit in which a length would be said. */
export const unitOf = (lengthMs: number) =>
  lengthMs % hourMs === 0
    ? hourMs
    : lengthMs % minuteMs === 0 || lengthMs > 2 * minuteMs
      ? minuteMs
      : secondMs;

/** The rules that it leaves alone are given back as they are. Undefined if it is not clear what the words replace. */
export function amend(rules: Rule[], said: string): Rule[] | undefined {
  const [, to, forward] = /^forward (?:(to) |by )?(.+)/.exec(said) ?? [];
  if (forward)
    return amend(rules, !to ? `${forward} earlier` : plainDurationMs(forward) ? `in ${forward}` : forward);
  const [, first, second] = /^(.+?) (?:and|but) (?:make it |only )?((?:for|at|every) .+)$/.exec(said) ?? [];
  const partly =
    first && second && !(/^at /.test(second) && readTimes(first)?.times.length)
      ? amend(rules, first)
      : undefined;
  if (partly && second) return amend(partly, second);
  const forAll = rules.map((rule) => answered(rule, said) ?? shifted(rule, said) ?? onOtherDays(rule, said));
  if (forAll.some(Boolean)) return forAll.map((rule, index) => rule ?? (rules[index] as Rule));
  const [best, next] = rules
    .flatMap((rule, index) => readingsOf(rule, said).map((reading) => ({ ...reading, index })))
    .sort((a, b) => a.distance - b.distance);
  return best && best.distance !== next?.distance ? rules.with(best.index, best.rule) : undefined;
}

/** "Minutes", "pm", "now". */
function answered(rule: Rule, said: string): Rule | undefined {
  const { bareLength, times, repeats, conditions, delayMs } = rule.when;
  const durationMs = bareLength && (plainDurationMs(`${bareLength} ${said}`) ?? plainDurationMs(said));
  if (durationMs) return withWhen(rule, { bareLength: undefined, durationMs });
  if (said === "now" && !repeats && conditions.length === 0 && (delayMs || times.length > 0))
    return { ...rule, when: { times: [], parts: [], conditions, durationMs: rule.when.durationMs } };
  const half = /^(?:in the |at )?(?:(am|morning)|pm|afternoon|evening|night)$/.exec(said);
  if (!half || times.length === 0) return undefined;
  const inHalf = (time: SaidTime) =>
    "sun" in time
      ? time
      : { ...time, hour: (time.hour % 12) + (half[1] ? 0 : 12), isExact: true, part: undefined };
  return withWhen(rule, { times: times.map(inHalf), parts: [] });
}

/** "Half an hour later". */
function shifted(rule: Rule, said: string): Rule | undefined {
  const [, length = "", way] = /^(.+) (later|earlier|sooner)$/.exec(said) ?? [];
  const [count, unit] = toWords(length);
  const byMs =
    (plainDurationMs(length) ?? (unit ? 0 : (count?.number ?? 0) * minuteMs)) * (way === "later" ? 1 : -1);
  const { times, delayMs = 0, until } = rule.when;
  if (byMs === 0 || until) return undefined;
  if (times.length === 0)
    return delayMs > 0 && delayMs + byMs > 0 ? withWhen(rule, { delayMs: delayMs + byMs }) : undefined;
  const moved = (time: SaidTime) =>
    "sun" in time
      ? { ...time, offsetMs: time.offsetMs + byMs }
      : { ...time, minutes: time.minutes + byMs / minuteMs };
  return withWhen(rule, { times: times.map(moved) });
}

/** "Only on weekdays", "not on Sundays", "Saturdays too", "every day". */
function onOtherDays(rule: Rule, said: string): Rule | undefined {
  const [, days = said, also] = /^(.+) (too|as well)$/.exec(said) ?? [];
  const { times, parts, weekdays, exceptDays, repeats, day, ...rest } = readTimes(days) ?? {
    times: [],
    parts: [],
  };
  const { when } = rule;
  if (times.length + Object.keys(rest).length > 0 || !(weekdays || exceptDays || repeats || day))
    return undefined;
  const ownParts = parts.length > 0 ? { parts } : {};
  if (exceptDays) return withWhen(rule, { exceptDays });
  if (also)
    return when.repeats && weekdays && when.weekdays
      ? withWhen(rule, { weekdays: [...when.weekdays, ...weekdays] })
      : undefined;
  // A delay has no time of day to keep.
  if (when.delayMs && when.times.length === 0) return undefined;
  return withWhen(rule, { day, weekdays, repeats: repeats || (when.repeats && !day), ...ownParts });
}

function readingsOf(rule: Rule, said: string): Reading[] {
  const timing = readTimes(said);
  const { number, unit } = parseQuantity(toWords(said));
  const isBare = number !== undefined && !unit && !/^(?:at|for|in)\b/.test(said);
  const lengthsMs = (earlierMs: number) => (isBare ? number * unitOf(earlierMs) : plainDurationMs(said));
  const lengths = lengthsOf(rule, /^for\b/.test(said)).flatMap(([earlierMs, put]) => {
    const lengthMs = lengthsMs(earlierMs);
    return lengthMs ? [{ rule: put(lengthMs), distance: ratio(earlierMs, lengthMs) }] : [];
  });
  const isLength = plainDurationMs(said) !== undefined && !/^for\b/.test(said);
  const timed =
    timing && lengths.length * Number(!isBare) === 0 && !isLength ? retimed(rule, timing, isBare) : [];
  return [...lengths, ...timed, ...(timing && !isBare ? [] : revalued(rule, said))];
}

function lengthsOf(rule: Rule, isRun: boolean): [earlierMs: number, put: (lengthMs: number) => Rule][] {
  const { when, commands } = rule;
  const runMs = commands[0]?.for ?? when.durationMs;
  const [held] = when.conditions;
  const all: [number | undefined, (lengthMs: number) => Rule][] = [
    [
      runMs,
      (lengthMs) => ({
        when: { ...when, durationMs: undefined },
        commands: commands.map((command) => ({ ...command, for: lengthMs })),
      }),
    ],
    [when.delayMs, (delayMs) => withWhen(rule, { delayMs })],
    [when.everyMs, (everyMs) => withWhen(rule, { everyMs })],
    [
      held?.heldMs,
      (heldMs) =>
        withWhen(rule, {
          conditions: when.conditions.map((each) => (each === held ? { ...each, heldMs } : each)),
        }),
    ],
  ];
  return all
    .slice(0, isRun ? 1 : undefined)
    .flatMap(([earlierMs, put]) => (earlierMs ? [[earlierMs, put]] : []));
}

/** An hour said without its half of the day stays near the hour that it replaces. */
function retimed(rule: Rule, { durationMs, times, parts, ...rest }: Timing, isBare: boolean): Reading[] {
  const { when, commands } = rule;
  const [earlier] = when.times.flatMap((time) => meaningsOf(time, when.parts));
  const wantsTime = when.times.length === 0 && !when.delayMs && !when.everyMs && when.conditions.length === 0;
  if ((isBare && !earlier && !wantsTime) || (times.length > 0 && when.times.length > times.length)) return [];
  const apartMs = (offsetMs: number) =>
    Math.abs(((offsetMs - (earlier?.offsetMs ?? 0) + 36 * hourMs) % (24 * hourMs)) - 12 * hourMs);
  const offsetOf = (time: SaidTime) => ("sun" in time ? 0 : time.hour * hourMs + time.minutes * minuteMs);
  const settled = times.map((time) => {
    if ("sun" in time || time.isExact || time.part || parts.length > 0 || earlier?.from !== "midnight")
      return time;
    const early = { ...time, hour: time.hour % 12, isExact: true };
    return apartMs(offsetOf(early)) <= 6 * hourMs ? early : { ...early, hour: early.hour + 12 };
  });
  const replaced: Partial<Timing> = {
    ...(times.length > 0 && { times: settled, delayMs: undefined, ...(earlier && { parts }) }),
    ...((parts.length > 0 || (rest.from && rest.until)) && { parts }),
    ...((rest.day || rest.weekdays) && { day: undefined, weekdays: undefined }),
    ...(rest.day && { repeats: undefined }),
    ...((rest.delayMs ?? rest.everyMs) !== undefined &&
      times.length === 0 && { times: [], parts: [], day: undefined }),
    ...(durationMs && { durationMs }),
    ...rest,
  };
  const timed =
    durationMs === undefined ? commands : commands.map((command) => ({ ...command, for: durationMs }));
  const distance = earlier && settled[0] ? apartMs(offsetOf(settled[0])) / (8 * hourMs) : 0;
  return [{ rule: { commands: timed, when: { ...when, ...replaced } }, distance }];
}

/** A threshold, or the value that a command sets. The unit is taken to be the one that is read back. */
function revalued(rule: Rule, said: string): Reading[] {
  const { when, commands } = rule;
  const [, above, below, rest = ""] = /^(?:(above|over) |(below|under) )?(.+)$/.exec(said) ?? [];
  const { number, unit } = parseQuantity(toWords(rest));
  if (number === undefined || /celsius|fahrenheit|amount/.test(unit ?? "") || unit?.includes(" ")) return [];
  const thresholds = when.conditions.flatMap((condition) => {
    const [, subject, operator = "", value] = /^(\S+) ([<>]=?) (-?[\d.]+)$/.exec(condition.source) ?? [];
    if (!value || (above && operator[0] === "<") || (below && operator[0] === ">")) return [];
    const changed = { ...condition, source: `${subject} ${operator} ${number}` };
    const conditions = when.conditions.map((each) => (each === condition ? changed : each));
    return [{ rule: withWhen(rule, { conditions }), distance: ratio(Number(value), number) }];
  });
  const settings = (above || below ? [] : Object.entries(commands[0]?.set ?? {})).flatMap(
    ([field, value]) => {
      if (typeof value !== "number" || (field === "position" && value % 100 === 0)) return [];
      const set = commands.map((command) =>
        field in command.set ? { ...command, set: { ...command.set, [field]: number } } : command,
      );
      return [{ rule: { when, commands: set }, distance: ratio(value, number) }];
    },
  );
  return [...thresholds, ...settings];
}
