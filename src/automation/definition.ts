/** An automation as YAML, HTTP and speech all give it: triggers, a condition, steps. docs/automations.md has every key. */
import { z } from "zod";
import { dayMs, minuteMs, secondMs } from "../core/duration.js";
import type { Checked } from "../core/problems.js";
import { flag, listOf, numeric, text } from "../core/schemas.js";
import { type Condition, comparisonsOf } from "../devices/condition.js";
import { conditionSchema } from "../devices/spec.js";
import { filterSchema } from "../mqtt/topics.js";
import { cronSlots } from "./calendar.js";
import { keepSchema, outputsOf } from "./control/keep.js";
import { parseDayRule } from "./day-rules.js";
import { keyReader } from "./key-reader.js";
import { commandsOf, flatten, isPaced, type PlacedStep, readBy, span, stepsAt } from "./step.js";
import { parseDate, parseDays, parseTimeOfDay } from "./time-of-day.js";

const timeOfDay = readBy(parseTimeOfDay, "expected a time, such as 06:30, 9 pm or sunset - 20m");

const times = listOf(timeOfDay).refine(
  (given) => given.length >= 1 && given.length <= 48,
  "expected 1 to 48 times",
);
export const date = readBy(parseDate, "expected a date, such as 2027-03-11");
const dayRules = listOf(
  text().pipe(
    readBy(
      parseDayRule,
      "expected days, such as sat, odd, 15, may-sep, 12-25 (month first) or 2027-08-01 to 2027-08-14",
    ),
  ),
).refine((rules) => rules.length >= 1 && rules.length <= 100, "expected 1 to 100 entries");

function readCron(pattern: string) {
  try {
    const next = cronSlots(pattern);
    return !pattern.includes(":") && next(0) ? { pattern, next } : undefined;
  } catch {
    return undefined;
  }
}

const fields = z.strictObject({
  name: text().optional(),
  at: times.optional(),
  /** It is read as `at` too, and the schedule starts it as long before as its steps take. */
  finish_by: times.optional(),
  now: flag.optional(),
  date: date.optional(),
  cron: readBy(readCron, 'expected five cron fields that some day matches, such as "0 6 1 * *"').optional(),
  every: span.refine((everyMs) => everyMs >= secondMs, "expected at least 1s").optional(),
  after: span.optional(),
  when: conditionSchema.optional(),
  while: conditionSchema.optional(),
  for: span.optional(),
  hysteresis: numeric(z.number().min(0)).optional(),
  changes: text().optional(),
  boot: flag.optional(),
  phrase: listOf(text(100)).optional(),
  mqtt: z.strictObject({ link: text(), topic: filterSchema, payload: text(1_000).optional() }).optional(),
  days: listOf(readBy(parseDays, "expected days, such as mon, mon-fri or weekends"))
    .refine((lists) => lists.length > 0, "expected at least one day")
    .transform((lists) => [...new Set(lists.flat())])
    .optional(),
  dates: dayRules.optional(),
  except: dayRules.optional(),
  from: date.optional(),
  until: date.optional(),
  between: z
    .tuple([timeOfDay, timeOfDay], { error: "expected two times, such as [08:00, sunset]" })
    .optional(),
  if: conditionSchema.optional(),
  do: stepsAt(0)
    .refine((steps) => steps.length > 0, "expected at least one step")
    .default([]),
  keep: keepSchema.optional(),
  else: stepsAt(0).optional(),
  on_fail: stepsAt(0).optional(),
  ends_after: span.optional(),
  once: flag.default(false),
  grace: span.default(15 * minuteMs),
  yield_for: z
    .union([z.literal("never").transform(() => 0), span], {
      error: "expected never or a duration, such as 30m",
    })
    .optional(),
  resume_within: span.optional(),
  untrusted_clock: flag.default(false),
  /** It starts out paused. */
  paused: flag.optional(),
});

/** Durations are in milliseconds, and dates are local times. */
export type Definition = z.output<typeof fields>;
/** A definition as it was written. This is what is stored and exported. */
export type Source = Record<string, unknown>;

const eventKeys = [
  "at",
  "now",
  "cron",
  "every",
  "after",
  "when",
  "changes",
  "boot",
  "phrase",
  "mqtt",
] as const;

/** It is so or not so for a stretch of time, and `else` runs at the end. */
export function isLevel(definition: Definition): boolean {
  const { between, while: condition } = definition;
  if (definition.keep) return false;
  return condition !== undefined || (between !== undefined && !eventKeys.some((key) => definition[key]));
}

/** It is removed once it has run. */
export function isOneOff({ once, now, after, date, every }: Definition): boolean {
  return once || now === true || after !== undefined || (date !== undefined && every === undefined);
}

/** It ramps or holds, so it keeps its place through a restart, and a person's command pauses it. */
export function isProfile(definition: Definition): boolean {
  return stepsOf(definition).some(({ step }) => isPaced(step));
}

export function isProgram(definition: Definition): boolean {
  return stepsOf(definition).some(({ step }) => step.kind === "zones");
}

/** Its run goes on from where it was, after a pause or a restart. */
export function keepsItsPlace(definition: Definition): boolean {
  return isProfile(definition) || isProgram(definition);
}

/** How late a slot may still run. A one-off message has no limit. */
export function graceOf(definition: Definition): number {
  return isOneOff(definition) && isMessage(definition) ? Number.POSITIVE_INFINITY : definition.grace;
}

/** It runs only when it is asked for, and only sets devices. */
export function isScene(definition: Definition): boolean {
  const isAskedFor =
    !definition.while && !definition.between && !eventKeys.some((key) => key !== "phrase" && definition[key]);
  return (
    isAskedFor && !definition.keep && definition.do.every((step) => step.kind === "device" && !isPaced(step))
  );
}

/** It does nothing but tell the owner something. */
export function isMessage(definition: Definition): boolean {
  return !definition.keep && stepsOf(definition).every(({ step }) => step.kind === "notify");
}

/** For each key, why it cannot go with the others. */
const clashes: { [Key in keyof Definition]?: (definition: Definition) => string | false | 0 | undefined } = {
  do: ({ do: steps, keep }) =>
    keep
      ? steps.length > 0 && "it cannot go with keep"
      : steps.length === 0 && "give the steps to take, or keep",
  keep(definition) {
    const other = ([...eventKeys, "while", "if", "else", "once"] as const).find((key) => definition[key]);
    return other && `it cannot go with ${other}; limit it with between, a calendar or ends_after`;
  },
  now: (definition) => {
    const other = definition.now && eventKeys.find((key) => key !== "now" && definition[key]);
    return other && `it cannot go with ${other}`;
  },
  finish_by: ({ at, finish_by }) => at !== finish_by && "it cannot go with at",
  while(definition) {
    const event = eventKeys.find((key) => definition[key]);
    return event && `it cannot go with ${event}; use if for a condition on another trigger`;
  },
  for: ({ when, while: level }) =>
    !when && !level && "it says how long when or while must hold; to time a run, put it in the step",
  hysteresis: ({ when, while: level }) => !when && !level && "it needs when or while",
  else: (definition) => !isLevel(definition) && "it needs while, or between with no other trigger",
  if: ({ while: level }) => level && "join it to while with and",
  date: ({ at }) => !at && "it needs at",
  every: ({ at, every = 0, between }) =>
    at
      ? every % dayMs !== 0 && "with at, expected whole days, such as 2d"
      : between && every < minuteMs && "with between, expected at least 1m",
  from: ({ date }) => date !== undefined && "it cannot go with date",
  until: ({ until = 0, date, from = date ?? until }) => until < from && "it is before the first day",
  cron: ({ at, every }) => (at || every) && "it cannot go with at or every",
  after: ({ at, every, cron }) => (at || every || cron) && "it cannot go with at, every or cron",
  between: ({ between }) =>
    JSON.stringify(between?.[0]) === JSON.stringify(between?.[1]) && "the two times are the same",
};

let readFields: ((source: unknown) => Checked<Definition>) | undefined;

export function readDefinition(source: unknown): Checked<Definition> {
  readFields ??= keyReader(fields);
  const checked = readFields(source);
  if (!checked.ok) return checked;
  if (checked.value.finish_by) checked.value.at ??= checked.value.finish_by;
  const problems = [];
  for (const key of Object.keys(checked.value) as (keyof Definition)[]) {
    const message = checked.value[key] !== undefined && clashes[key]?.(checked.value);
    if (message) problems.push({ path: [key], message });
  }
  return problems.length > 0 ? { ok: false, problems } : checked;
}

const placedSteps = new WeakMap<Definition, PlacedStep[]>();

export function stepsOf(definition: Definition): readonly PlacedStep[] {
  const placed =
    placedSteps.get(definition) ??
    (["do", "else", "on_fail"] as const).flatMap((key) => flatten(definition[key], [key]));
  placedSteps.set(definition, placed);
  return placed;
}

/** The ids of the devices that it may move. */
export function devicesOf(definition: Definition): string[] {
  const commanded = stepsOf(definition).flatMap(({ step }) => commandsOf(step).map(({ device }) => device));
  return [...new Set([...commanded, ...outputsOf(definition.keep)])];
}

export function subjectsOf(...conditions: (Condition | undefined)[]): string[] {
  return conditions.flatMap((condition) =>
    condition ? comparisonsOf(condition.expression).map(({ subject }) => subject) : [],
  );
}

/** The devices that can be run or left out singly: a program's zones, without the pump that serves them all. */
export function zonesOf(definition: Definition): string[] {
  const zones = stepsOf(definition).flatMap(({ step }) =>
    step.kind === "zones" ? step.zones.map(({ device }) => device) : [],
  );
  return zones.length > 0 ? [...new Set(zones)] : devicesOf(definition);
}

export function zoneTestsOf(definition: Definition): (Condition | undefined)[] {
  return stepsOf(definition).flatMap(({ step }) =>
    step.kind === "zones" ? step.zones.map((zone) => zone.if) : [],
  );
}

/** Every device or field that it reads or moves, other than the variables of its own steps. */
export function namesIn(definition: Definition): string[] {
  const steps = stepsOf(definition).map(({ step }) => step);
  const { keep } = definition;
  const variables = steps.flatMap((step) => ("as" in step && step.as ? [`${step.as}.`] : []));
  const tests = steps.map((step) =>
    step.kind === "if" ? step.if : step.kind === "wait_until" ? step.wait_until : undefined,
  );
  return [
    ...devicesOf(definition),
    ...subjectsOf(definition.when, definition.while, definition.if),
    ...[keep?.sensor, keep?.target].filter((name) => typeof name === "string"),
    ...(definition.changes ? [definition.changes] : []),
    ...subjectsOf(...tests, ...zoneTestsOf(definition)).filter(
      (subject) => !variables.some((name) => `${subject}.`.startsWith(name)),
    ),
  ];
}

/** A profile of one command with no hold. It ends where a longer one would wait to be resumed. */
export function isSingleRamp(definition: Definition): boolean {
  const [first, ...others] = stepsOf(definition).flatMap(({ step }) => commandsOf(step));
  return others.length === 0 && !first?.hold;
}
