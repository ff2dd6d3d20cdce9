/** What the commands of one clause come to as the steps of a definition. */
import type { Source } from "../../automation/definition.js";
import { hourMs } from "../../core/duration.js";
import type { State } from "../../devices/device.js";
import { isActive, kindTraits, powerState } from "../../devices/kinds.js";
import { phraseAt } from "../lexicon.js";
import { countIn, durationAt } from "../read/durations.js";
import type { Timing } from "../read/times.js";
import { quantityAt } from "../read/values.js";
import { type Clause, said, spansIn } from "../request.js";
import { toWords } from "../words.js";
import type { Command } from "./commands.js";
import type { SaidCondition } from "./conditions.js";
import { askFor, decline, type SentenceContext } from "./context.js";
import { formatLength, lengthOf } from "./lengths.js";
import { levelField } from "./settings.js";

/** A clause with its devices found. */
export interface Task {
  clause: Clause;
  index: number;
  commands: Command[];
  conditions: SaidCondition[];
  /** Steps that move nothing, such as a message. */
  steps?: Source[];
  /** Keys of the definition, such as a name. */
  keys?: Source;
  /** What is known of its time besides the clause's own words. */
  timing?: Partial<Timing>;
  /** The next step starts while this one runs. */
  isOverlapped?: boolean;
}

export function stepOf({ device, set, forMs }: Command): Source {
  return { device, set, ...(forMs && { for: formatLength(forMs) }) };
}

/** Whether a command starts its device or ends its run. Undefined for one that only adjusts it. */
export function starts({ device: id, set }: Command, { catalogue }: SentenceContext): boolean | undefined {
  const device = catalogue.site.device(id);
  if (!device || Object.values(set).some((change) => typeof change === "object")) return undefined;
  return isActive(device, set as State) ?? (device.kind === "light" || device.kind === "fan" || undefined);
}

export function opposites(commands: Command[], context: SentenceContext): Command[] {
  return commands.map((command) => {
    const device = context.catalogue.site.device(command.device);
    const isStart = starts(command, context);
    const set = device && isStart !== undefined && powerState(device, isStart ? "off" : "on");
    return set ? { device: command.device, set } : decline(context.say("twoRules"));
  });
}

/** It sets nothing but the device's own on. */
function isPlainStart({ device: id, set }: Command, { catalogue }: SentenceContext): boolean {
  const device = catalogue.site.device(id);
  return (
    device !== undefined &&
    device.kind !== "lock" &&
    JSON.stringify(set) === JSON.stringify(powerState(device, "on"))
  );
}

/** Whether the clause needs steps of its own even when it starts now. */
export function isStaged({ clause, commands }: Task): boolean {
  return (
    spansIn(clause, "over", "gap", "times").length > 0 || (clause.manner === "turn" && commands.length > 1)
  );
}

/** With a `next` task, the steps last until this one has ended. */
export function stepsOf(
  task: Task,
  next: Task | undefined,
  unitMs: number | undefined,
  context: SentenceContext,
): Source[] {
  const { clause, commands, steps } = task;
  const { say } = context;
  if (steps) return steps;
  const [gap, over] = [spansIn(clause, "gap")[0], spansIn(clause, "over")[0]];
  const forMs = commands[0]?.forMs;
  if (over) return ramp(commands, over.text, next !== undefined, context);
  const times = said(clause, "times");
  const count = times
    ? (countIn(toWords(times, context.catalogue.locale)) ?? decline(say("inexact", times)))
    : undefined;
  const isRun = commands.every((command) => isPlainStart(command, context));
  const isInTurn = clause.manner === "turn" && commands.length > 1;
  if (gap || (count ?? 1) > 1 || isInTurn) {
    const apart = gap && isInTurn && !count && { wait: formatLength(lengthOf(gap, context, unitMs)) };
    if (!forMs && apart) return commands.flatMap((command) => [apart, stepOf(command)]).slice(1);
    if (!forMs) return askFor("for", say("howLong"), context);
    if (gap && !count && !isInTurn) return askFor("times", say("howManyTimes"), context);
    const restMs = gap
      ? lengthOf(gap, context, unitMs)
      : (count ?? 1) > 1 && !isInTurn
        ? askFor("gap", say("howLongBetween"), context)
        : 0;
    if (isRun && isInTurn && !gap && !count) return [zones(commands)];
    const groups = isInTurn ? commands.map((command) => [command]) : [commands];
    const round = groups.flatMap((group) => [
      ...blocking(group, isRun),
      ...(restMs ? [{ wait: formatLength(restMs) }] : []),
    ]);
    return Array.from({ length: Math.min(count ?? 1, 64) }, () => round)
      .flat()
      .slice(0, restMs ? -1 : undefined);
  }
  if (!next || !forMs || task.isOverlapped) return commands.map(stepOf);
  // A setting that the next step replaces is held, and not put back in between.
  const isHeld =
    !isRun &&
    commands.every(
      ({ device, set }) => !("on" in set) && next.commands.some((other) => other.device === device),
    );
  if (!isHeld) return blocking(commands, isRun);
  return commands.map(({ device, set }, at) => ({
    device,
    set,
    ...(at === commands.length - 1 && { hold: formatLength(forMs) }),
  }));
}

function zones(commands: Command[]): Source {
  const forMs = commands[0]?.forMs ?? 0;
  const each = commands.map(({ device, forMs: own = 0 }) =>
    own === forMs ? device : { device, for: formatLength(own) },
  );
  return { zones: each, for: formatLength(forMs) };
}

function blocking(commands: Command[], isRun: boolean): Source[] {
  if (isRun && commands.length === 1) return [zones(commands)];
  return [
    ...commands.map(stepOf),
    { wait: formatLength(Math.max(...commands.map(({ forMs = 0 }) => forMs))) },
  ];
}

/** "Over twenty minutes", or "at a degree an hour". A device that is only switched fades to one end of its dial. */
function ramp(commands: Command[], text: string, isFollowed: boolean, context: SentenceContext): Source[] {
  const { catalogue, say } = context;
  const words = toWords(text, catalogue.locale);
  const [step] = words.flatMap((_, at) => {
    const found = durationAt(words, at) ? undefined : quantityAt(words, at);
    return found?.quantity.number === undefined ? [] : { ...found, at };
  });
  const rest = step ? words.toSpliced(step.at, step.end - step.at) : [];
  const perMs = rest.flatMap(
    (_, at) => durationAt(rest, at)?.ms ?? phraseAt(rest, at, "timeUnit")?.meaning ?? [],
  )[0];
  const rate =
    step && perMs
      ? Number(((Number(step.quantity.number) * hourMs) / Number(perMs)).toPrecision(6))
      : undefined;
  const pace = rate
    ? { rate: `${rate}/h` }
    : { over: formatLength(lengthOf({ role: "over", text }, context)) };
  return commands.map(({ device: id, set, forMs }) => {
    const device = catalogue.site.device(id);
    const [field, change] =
      Object.entries(set).find(([name]) => device?.fields[name]?.type === "number") ?? [];
    const name = field ?? (device && levelField(device, { isNamed: true }));
    const dial = name ? device?.fields[name] : undefined;
    if (!device || !name || !dial?.settable) return decline(say("unable", [device?.name ?? id]));
    const now = Number(catalogue.site.state(id)[name] ?? 0);
    const edge = set[kindTraits[device.kind].main] ? dial.max : dial.min;
    const isStep = typeof change === "object" && "by" in change;
    const loose = isStep && change.loose && dial.unit === "%" ? (change.by > 0 ? 100 : 0) : undefined;
    const value = loose ?? (isStep ? now + change.by : (change ?? edge));
    if (value === undefined) return askFor("value", say("toWhat"), context);
    return {
      device: id,
      set: { [name]: value },
      ...pace,
      ...(forMs && isFollowed && { hold: formatLength(forMs) }),
    };
  });
}
