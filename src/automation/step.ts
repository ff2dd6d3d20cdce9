/** The steps of an automation, as written and as read. */
import { z } from "zod";
import { dayMs, hourMs, parseDurationMs } from "../core/duration.js";
import { suggest } from "../core/problems.js";
import { duration, identifier, listOf, numeric, parseDecimal, parseFlag, text } from "../core/schemas.js";
import type { Condition } from "../devices/condition.js";
import type { Device, Site } from "../devices/device.js";
import { parseVolumeMl, pouringMs } from "../devices/flow.js";
import { levelOf, powerState } from "../devices/kinds.js";
import { asPowerWord, conditionSchema } from "../devices/spec.js";
import type { Change } from "../safety/command.js";
import { setInput } from "../tools/calls.js";
import { type DayRule, parseDayRule } from "./day-rules.js";
import { keyReader } from "./key-reader.js";

export interface DeviceStep {
  kind: "device";
  device: string;
  /** A number is the device's level. */
  set: Record<string, Change> | "on" | "off" | number;
  for?: number;
  /** In millilitres. */
  amount?: number;
  /** It ramps there in this time, or by this much in an hour. */
  over?: number;
  rate?: number;
  /** The next step waits until the reading is this near, for at most `timeout`, and then for `hold`. */
  reach?: number;
  timeout?: number;
  hold?: number;
}

export interface Zone extends Pick<DeviceStep, "device" | "for" | "amount"> {
  if?: Condition;
  cycle?: number;
  soak?: number;
}

/** Each zone has been given what the step says for them all. */
export interface ZonesStep {
  kind: "zones";
  zones: Zone[];
  /** The first percentage whose days fit counts. */
  adjust?: { days?: DayRule; percent: number }[];
}

/** Durations are in milliseconds. */
export type Step = { name?: string; retry: number; on_fail?: Step[] } & (
  | DeviceStep
  | ZonesStep
  | { kind: "tool"; tool: string; input: Record<string, unknown>; as?: string }
  | { kind: "wait"; wait: number }
  | { kind: "wait_until"; wait_until: Condition; timeout: number }
  | { kind: "if"; if: Condition; do: Step[]; else?: Step[] }
  | { kind: "notify"; notify: string }
  | { kind: "ask"; ask: string; do: Step[]; else?: Step[] }
  | { kind: "ask_model"; ask_model: string; choices?: Record<string, Step[]>; as?: string }
  | { kind: "pause"; pause: string[]; for: number }
);

export type StepOf<Kind extends Step["kind"]> = Extract<Step, { kind: Kind }>;

const spanMaxMs = 366 * dayMs;
export const span = duration.refine((spanMs) => spanMs <= spanMaxMs, "expected at most 366 days");

const kinds = [
  "device",
  "zones",
  "tool",
  "wait",
  "wait_until",
  "notify",
  "ask",
  "ask_model",
  "pause",
  "if",
] as const;
const nestingMax = 6;
const stepsMax = 64;

/** Text that `parse` can read. */
export function readBy<T>(parse: (text: string) => T | undefined, hint: string) {
  return z.string({ error: hint }).transform((input, context) => {
    const value = parse(input);
    if (value === undefined) context.issues.push({ code: "custom", message: hint, input });
    return value ?? z.NEVER;
  });
}

const set = z.preprocess(
  asPowerWord,
  z.union([z.enum(["on", "off"]), numeric(z.number()), setInput.shape.set], {
    error: "expected on, off, open, closed, locked, unlocked, a number or fields such as { position: 40 }",
  }),
);

const amount = readBy(
  (given) => parseVolumeMl(given) || undefined,
  "expected a volume, such as 2 l or 50 ml",
);

/** Reads `0.5/h`, `2 °C per day` and `10%/5m`, as so much in an hour. */
function parseRate(given: string): number | undefined {
  const [, change = "", time = ""] = /^([\d.]+)[^\d/]*?(?:\/|\bper\b)(.+)$/.exec(given.trim()) ?? [];
  const timeMs = parseDurationMs(/\d/.test(time) ? time : `1${time}`);
  return (timeMs && (Number(parseDecimal(change)) * hourMs) / timeMs) || undefined;
}

const reachMargin = 0.5;
const reach = z.preprocess(
  (input) => ((typeof input === "string" ? parseFlag(input) : input) === true ? reachMargin : input),
  numeric(z.number({ error: "expected true, or how near the reading must come" }).positive()),
);

export const percent = z.preprocess(
  (input) => (typeof input === "string" ? input.replace(/\s*%$/, "") : input),
  numeric(z.number().min(0).max(300)),
);
const adjust = z.union(
  [
    percent.transform((given) => [{ percent: given }]),
    z
      .record(z.string().refine(parseDayRule), percent)
      .transform((given) =>
        Object.entries(given).map(([days, each]) => ({ days: parseDayRule(days), percent: each })),
      ),
  ],
  { error: "expected a percentage up to 300, or one for each season, such as { apr-may: 70, jul: 120 }" },
);

const zoneKeys = {
  for: span.optional(),
  amount: amount.optional(),
  cycle: span.optional(),
  soak: span.optional(),
};
const zones = listOf(
  z.preprocess(
    (input) => (input instanceof Object ? input : { device: input }),
    z.strictObject({ device: text(), if: conditionSchema.optional(), ...zoneKeys }),
  ),
).refine((given) => given.length >= 1 && given.length <= stepsMax, `expected 1 to ${stepsMax} zones`);

function sharedOut({
  for: forMs,
  amount,
  cycle,
  soak,
  ...step
}: Step & ZonesStep & Omit<Zone, "device">): Step {
  const filled = (zone: Zone) => ({
    cycle,
    soak,
    ...(!zone.for && !zone.amount && { for: forMs, amount }),
    ...zone,
  });
  return { ...step, zones: step.zones.map(filled) };
}

function readersAt(depth: number): Record<Step["kind"], ReturnType<typeof keyReader>> {
  const steps = stepsAt(depth + 1);
  const retry = numeric(z.int().min(0).max(5)).default(0);
  const step = (shape: z.ZodRawShape) =>
    keyReader(z.strictObject({ ...shape, name: text().optional(), retry, on_fail: steps.optional() }));
  const as = identifier.optional();
  return {
    device: step({
      ...{ device: text(), set, for: span.optional(), amount: amount.optional(), over: span.optional() },
      rate: readBy(parseRate, "expected a change in a time, such as 0.5/h or 2 per day").optional(),
      ...{ reach: reach.optional(), timeout: span.optional(), hold: span.optional() },
    }),
    zones: step({ zones, ...zoneKeys, adjust: adjust.optional() }),
    tool: step({ tool: text(), input: z.record(z.string(), z.unknown()).default({}), as }),
    wait: step({ wait: span }),
    wait_until: step({ wait_until: conditionSchema, timeout: span.default(hourMs) }),
    notify: step({ notify: text(1_000) }),
    ask: step({ ask: text(1_000), do: steps, else: steps.optional() }),
    ask_model: step({ ask_model: text(1_000), choices: z.record(text(40), steps).optional(), as }),
    pause: step({ pause: listOf(identifier), for: span }),
    if: step({ if: conditionSchema, do: steps, else: steps.optional() }),
  };
}

const readersByDepth: ReturnType<typeof readersAt>[] = [];

/** A step's first known key says what it is, so that a fault is reported against that kind alone. */
export function stepsAt(depth: number): z.ZodType<Step[]> {
  const step = z.unknown().transform((input, context): Step => {
    const complain = (message: string, path: PropertyKey[] = []) => {
      context.issues.push({ code: "custom", message, path, input: {} });
      return z.NEVER;
    };
    if (depth >= nestingMax) return complain(`steps may be nested at most ${nestingMax} deep`);
    const keys = input instanceof Object ? Object.keys(input) : [];
    const kind = kinds.find((known) => keys.includes(known));
    if (!kind)
      return complain(`expected a step, such as { device: pump, set: on }; ${suggest(keys[0] ?? "", kinds)}`);
    readersByDepth[depth] ??= readersAt(depth);
    const checked = readersByDepth[depth][kind](input);
    const read = checked.ok && ({ ...checked.value, kind } as Step);
    if (read) return read.kind === "zones" ? sharedOut(read) : read;
    for (const { message, path } of checked.ok ? [] : checked.problems) complain(message, path);
    return z.NEVER;
  });
  return listOf(step).refine((steps) => steps.length <= stepsMax, `expected at most ${stepsMax} steps`);
}

/** The lists of steps inside a step, by the key that holds them. */
export function branchesOf(step: Step): [key: string[], steps: Step[]][] {
  if (step.kind !== "ask_model" && !step.on_fail && !("do" in step)) return [];
  const choices = Object.entries(step.kind === "ask_model" ? (step.choices ?? {}) : {});
  const named = { on_fail: step.on_fail, ...("do" in step && { do: step.do, else: step.else }) };
  return [
    ...Object.entries(named).flatMap(([key, steps]): [string[], Step[]][] => (steps ? [[[key], steps]] : [])),
    ...choices.map(([choice, steps]): [string[], Step[]] => [["choices", choice], steps]),
  ];
}

export interface PlacedStep {
  step: Step;
  path: (string | number)[];
}

/** Every step at every depth. */
export function flatten(steps: Step[] = [], at: PlacedStep["path"] = []): PlacedStep[] {
  const placed: PlacedStep[] = [];
  steps.forEach((step, index) => {
    const path = at.concat(index);
    placed.push({ step, path });
    for (const [key, inner] of branchesOf(step)) placed.push(...flatten(inner, path.concat(key)));
  });
  return placed;
}

/** Empty for a kind that has no on and off, which the gate refuses. */
export function changesOf({ set }: Pick<DeviceStep, "set">, device: Device): Record<string, Change> {
  if (typeof set === "number") return { [levelOf(device) ?? "level"]: set };
  if (typeof set !== "string") return set;
  return powerState(device, set) ?? (device.kind === "button" && set === "on" ? { press: true } : {});
}

/** It ramps or holds, and so is a step of a profile. */
export function isPaced(step: Step | DeviceStep): boolean {
  return step.kind === "device" && (step.over ?? step.rate ?? step.reach ?? step.hold) !== undefined;
}

/** The commands that a step sends itself. A zone is its longest single run, with its time multiplied by `share`. */
export function commandsOf(step: Step, site?: Pick<Site, "device">, share = 1): DeviceStep[] {
  if (step.kind !== "zones") return step.kind === "device" ? [step] : [];
  return step.zones.map(({ device, for: forMs, amount, cycle = Number.POSITIVE_INFINITY }) => {
    const wholeMs = forMs && amount ? undefined : runningMs({ for: forMs, amount }, site?.device(device));
    const length = wholeMs ? { for: Math.min(wholeMs * share, cycle) } : { for: forMs, amount };
    return { kind: "device", device, set: "on", ...length };
  });
}

export function runningMs(
  step: Pick<DeviceStep, "for" | "amount">,
  device: Device | undefined,
): number | undefined {
  return step.amount && device ? pouringMs(device, step.amount) : step.for;
}
