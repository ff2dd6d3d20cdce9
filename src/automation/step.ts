/** The steps of an automation, as written and as read. */
import { z } from "zod";
import { dayMs, hourMs } from "../core/duration.js";
import { suggest } from "../core/problems.js";
import { duration, identifier, listOf, numeric, text } from "../core/schemas.js";
import type { Condition } from "../devices/condition.js";
import type { Device } from "../devices/device.js";
import { parseVolumeMl, pouringMs } from "../devices/flow.js";
import { powerState } from "../devices/kinds.js";
import { asPowerWord, conditionSchema } from "../devices/spec.js";
import type { Change } from "../safety/command.js";
import { setInput } from "../tools/calls.js";
import { keyReader } from "./key-reader.js";

export interface DeviceStep {
  kind: "device";
  device: string;
  set: Record<string, Change> | "on" | "off";
  for?: number;
  /** In millilitres. */
  amount?: number;
}

/** Durations are in milliseconds. */
export type Step = { retry: number; on_fail?: Step[] } & (
  | DeviceStep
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

export const spanMaxMs = 366 * dayMs;
export const span = duration.refine((spanMs) => spanMs <= spanMaxMs, "expected at most 366 days");

const kinds = ["device", "tool", "wait", "wait_until", "notify", "ask", "ask_model", "pause", "if"] as const;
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
  z.union([z.enum(["on", "off"]), setInput.shape.set], {
    error: "expected on, off, open, closed, locked, unlocked or fields such as { position: 40 }",
  }),
);

function readersAt(depth: number): Record<Step["kind"], ReturnType<typeof keyReader>> {
  const steps = stepsAt(depth + 1);
  const retry = numeric(z.int().min(0).max(5)).default(0);
  const step = (shape: z.ZodRawShape) =>
    keyReader(z.strictObject({ ...shape, retry, on_fail: steps.optional() }));
  const as = identifier.optional();
  const amount = readBy(
    (given) => parseVolumeMl(given) || undefined,
    "expected a volume, such as 2 l or 50 ml",
  );
  return {
    device: step({ device: text(), set, for: span.optional(), amount: amount.optional() }),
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
    if (checked.ok) return { ...checked.value, kind } as Step;
    for (const { message, path } of checked.problems) complain(message, path);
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
  if (typeof set !== "string") return set;
  return powerState(device, set) ?? (device.kind === "button" && set === "on" ? { press: true } : {});
}

export function runningMs(step: DeviceStep, device: Device | undefined): number | undefined {
  return step.amount && device ? pouringMs(device, step.amount) : step.for;
}
