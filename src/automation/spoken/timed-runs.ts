/** After "run it for ten minutes": "make it fifteen", "five more", "cancel that". */
import { hourMs, minuteMs, secondMs } from "../../core/duration.js";
import { kindTraits, powerState } from "../../devices/kinds.js";
import { plainDurationMs } from "../../language/timing.js";
import type { Tongue } from "../../language/understanding.js";
import { toWords } from "../../language/words.js";
import { guardsEntry } from "../../safety/approval-policy.js";
import type { CallContext } from "../../tools/tool.js";
import type { Automations } from "../automations.js";
import type { AutomationParts } from "../parts.js";
import { unitOf } from "./amend.js";
import type { Answer } from "./dialogue.js";
import type { Command } from "./draft.js";
import type { Thread } from "./threads.js";

/** After "for 60 seconds", which is kept as a minute, a bare 90 may be seconds or minutes. */
function mayBeSmallerUnit(count: number, earlierMs: number): boolean {
  const unitMs = unitOf(earlierMs);
  if (unitMs === hourMs) return count >= 10 && count * hourMs > 2 * earlierMs;
  return unitMs === minuteMs && count >= 30 && earlierMs <= 3 * minuteMs;
}

/** Each command with its whole length, and what is left of that. Undefined unless the words are a new length for them. */
export function retimedRun(thread: Thread, said: string, { parts }: Automations) {
  const { safety, registry } = parts;
  const [, length = said, isExtra] = /^(.+) (later)$/.exec(said) ?? [];
  const [word, second] = toWords(length);
  const retimed = (thread.timed?.commands ?? []).map((command) => {
    const leftMs = thread.timed?.isRefused ? undefined : safety.timerOf(command.device)?.leftMs;
    const kind = registry.device(command.device)?.kind ?? "sensor";
    // After "fan at 40 for an hour", a bare 60 is a speed.
    const isPlain =
      kind !== "climate" &&
      Object.entries(command.set).every(
        ([field, value]) =>
          field === kindTraits[kind].main && (typeof value === "boolean" || value === 0 || value === 100),
      );
    const counted =
      !second && (isPlain || isExtra) && word?.number ? word.number * unitOf(command.for ?? 0) : undefined;
    const lengthMs = plainDurationMs(length) ?? counted;
    if (!lengthMs || (leftMs === undefined && Boolean(isExtra) === Boolean(thread.timed?.isRefused)))
      return undefined;
    const ranMs = leftMs === undefined ? 0 : (command.for ?? 0) - leftMs;
    const wholeMs = isExtra ? ranMs + (leftMs ?? 0) + lengthMs : lengthMs;
    return {
      ...command,
      for: wholeMs,
      isDoubtful: lengthMs === counted && mayBeSmallerUnit(word?.number ?? 0, command.for ?? 0),
      leftMs: Math.max(Math.round((wholeMs - ranMs) / secondMs), 1) * secondMs,
    };
  });
  const all = retimed.flatMap((command) => command ?? []);
  return all.length > 0 && all.length === retimed.length ? all : undefined;
}

export async function send(
  commands: Command[],
  context: CallContext,
  tongue: Tongue,
  { executor, language }: AutomationParts,
): Promise<Answer> {
  const outcomes = [];
  for (const [index, { device, set, for: forMs }] of commands.entries()) {
    const call = { tool: "set", input: { device, set, ...(forMs && { for: `${forMs / secondMs}s` }) } };
    outcomes.push({
      call,
      result: await executor.run(call, { ...context, key: context.key && `${context.key}.${index}` }),
    });
  }
  const failed = outcomes.find(({ result }) => result.status !== "confirmed" && result.status !== "sent");
  return {
    ...(failed ?? outcomes[0])?.result,
    status: (failed ?? outcomes[0])?.result.status ?? "ok",
    summary: language.reply(outcomes, tongue),
  };
}

/** What ends the runs that this session's last turn timed, or else its only one. */
export function endingsFor(
  thread: Thread | undefined,
  session: string | undefined,
  { safety, registry }: AutomationParts,
): Command[] {
  const running = safety
    .timers()
    .filter((timer) => timer.isRun && session !== undefined && timer.session === session);
  const last = running.filter((timer) =>
    thread?.timed?.commands.some(({ device }) => device === timer.device),
  );
  return (last.length > 0 || running.length > 1 ? last : running).flatMap((timer) => {
    const device = registry.device(timer.device);
    const set = device && device.kind !== "cover" && !guardsEntry(device) && powerState(device, "off");
    return set ? [{ device: timer.device, set }] : [];
  });
}
