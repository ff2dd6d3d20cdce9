/** The gate's decision. It reads, and changes nothing. */
import { formatDuration } from "../core/duration.js";
import type { Device, State } from "../devices/device.js";
import { isActive, kindTraits } from "../devices/kinds.js";
import { approvalReason } from "./approval-policy.js";
import { onlyStops, type Refusal, refuse, settleChanges, shows } from "./changes.js";
import type { CommandRequest } from "./command.js";
import type { DelayedCommands, Restore } from "./delayed.js";
import { type Ending, planEnding } from "./ending.js";
import type { Guardian, GuardianParts } from "./guardian.js";
import { type Hold, limitInWords, restingState } from "./hold.js";
import type { LatchState } from "./latch.js";
import type { Roles } from "./roles.js";
import { asSentence } from "./runner.js";

export interface Clearance {
  kind: "cleared";
  device: Device;
  set: State;
  implied: string[];
  protective: boolean;
  hold?: { forMs: number; payload: Hold };
  restore?: Restore;
  /** Something the caller should know although it goes ahead. */
  note?: string;
}

export type Verdict =
  | Clearance
  | (Refusal & { set?: State })
  | { kind: "needs_approval"; device: Device; set: State; reason: string };

export interface JudgeParts extends GuardianParts {
  guardian: Guardian;
  delayed: DelayedCommands;
  roles: Roles;
  /** By device id, the devices that may not run at the same time as it. */
  rivals: Map<string, Set<string>>;
  stopState(): LatchState;
}

export function judge(request: CommandRequest, parts: JudgeParts): Verdict {
  const device = parts.registry.device(request.device);
  if (!device) return refuse("unknown_device", `There is no device with the id "${request.device}".`);
  if (!parts.roles.mayMove(request.caller, device)) {
    return refuse("forbidden", `The ${request.caller.role} role may not control ${device.name}.`);
  }
  const current = parts.outputs.presumed(device);
  const settled = settleChanges(device, request.set, current);
  if (settled.kind === "refused") return settled;
  const { set, implied } = settled;
  const cleared: Clearance = { kind: "cleared", device, set, implied, protective: false };

  const ending = planEnding(device, set, current, request.forMs, parts);
  if (isProtective(device, set, request.forMs, parts)) {
    return { ...cleared, protective: true, ...endingOfProtective(device, ending, request) };
  }
  const refusal =
    checkStanding(device, set, request, parts) ??
    checkPolicy(device, set, parts) ??
    checkRivals(device, set, parts);
  if (refusal) return { ...refusal, set };
  if (ending.kind === "refused") return { ...ending, set };
  const hold = planHold(device, set, ending.runForMs, request, parts);
  if (hold && "kind" in hold) return { ...hold, set };

  // What happens when the time is up is approved now, or "lock for one second" would be a way to unlock.
  const after =
    ending.restore?.set ?? (ending.runForMs && device.safety.essential ? hold?.payload.set : undefined);
  const reason = approvalReason(device, set, request.forMs) ?? (after && approvalReason(device, after));
  if (reason && !request.approved) return { kind: "needs_approval", device, set, reason };
  return { ...cleared, hold, restore: ending.restore, note: ending.note };
}

function isProtective(device: Device, set: State, forMs: number | undefined, parts: JudgeParts): boolean {
  const { safe, essential } = device.safety;
  const targets = [
    safe === "keep" ? undefined : safe,
    essential ? undefined : parts.guardian.holds.get(device.id)?.payload.set,
  ];
  const isExactly = (target: State | undefined) =>
    target && shows(device, set, target) && (onlyStops(device, set) || shows(device, target, set));
  if (!targets.some(isExactly)) return false;
  // Where on is the safe state, an interlock still outranks it, and a timed run of it ends in off.
  return !isActive(device, set) || (forMs === undefined && !parts.interlocks.breach(device));
}

/** Whether the request may still be heard, and the device can take it. */
function checkStanding(
  device: Device,
  set: State,
  request: CommandRequest,
  parts: JudgeParts,
): Refusal | undefined {
  const { clock, registry, links, outputs, guardian } = parts;
  const stopsIt = isActive(device, set) === false;
  const stop = parts.stopState();
  // Closing a door is motion too, so under the stop only switching off is allowed.
  const isSwitched = kindTraits[device.kind].main === "on" || set.activity === "idle";
  const onlyCutsPower = onlyStops(device, set) && isSwitched && !device.safety.essential;
  if (stop.latched && !(onlyCutsPower && request.forMs === undefined)) {
    return refuse("stopped", "The emergency stop is on. Release it with `bridle resume`.");
  }
  if (stop.count !== request.stopCount) {
    return refuse(
      "stopped",
      "The emergency stop was pressed after this was asked. Ask again if you still want it.",
    );
  }
  if (request.signal?.aborted) return refuse("expired", "It was cancelled before it was sent.");
  if (clock.monotonicMs() > request.expiresMs)
    return refuse("expired", "It waited too long, so I did not send it.");
  if (registry.presence(device.id) === "unavailable") {
    const problem = links.problem(device.link);
    return refuse(
      "unavailable",
      `${device.name} cannot be reached.${problem ? ` ${asSentence(problem)}` : ""}`,
    );
  }
  if (stopsIt) return undefined;
  const pursuing = guardian.pursuing(device.id) ?? overdueCause(device, parts);
  if (pursuing && pursuing !== "request") {
    return refuse("unsettled", `I am still trying to make ${device.name} safe, and it has not confirmed.`);
  }
  if (clock.monotonicMs() < (outputs.openCommand(device.id)?.blocksUntilMs ?? 0)) {
    return refuse("unsettled", `${device.name} has not reported since a restart cut its last command short.`);
  }
  return undefined;
}

function overdueCause(device: Device, { guardian, timeline }: JudgeParts) {
  const hold = guardian.holds.get(device.id);
  return hold && hold.dueMs <= timeline.nowMs() ? hold.payload.cause : undefined;
}

function checkPolicy(
  device: Device,
  set: State,
  { interlocks, outputs, ledger, registry, clock }: JudgeParts,
): Refusal | undefined {
  const active = isActive(device, set);
  const breach = active === false ? undefined : interlocks.breach(device);
  if (breach) return refuse(breach.unread ? "no_reading" : "interlock", breach.reason);
  if (!active || device.safety.minOffMs === undefined) return undefined;
  // After an unanswered command it may just have stopped, and rest cannot be counted.
  if (outputs.openCommand(device.id)) {
    return refuse("min_off", `${device.name} needs its rest, and has not confirmed its last command.`);
  }
  // A run that is only presumed may have ended with the power, so it takes a report to skip the rest.
  const reading = registry.reading(device.id, kindTraits[device.kind].main);
  const readsOn = isActive(device, registry.state(device.id));
  if (readsOn && reading?.source !== "retained") return undefined;
  const offForMs = reading && !readsOn ? clock.monotonicMs() - reading.monotonicMs : undefined;
  const restLeftMs = ledger.restLeftMs(device, offForMs);
  if (restLeftMs === 0) return undefined;
  return refuse("min_off", `${device.name} must rest for another ${formatDuration(restLeftMs)}.`);
}

/** The move to safety goes ahead whatever is wrong with the way back. */
function endingOfProtective(device: Device, ending: Ending, request: CommandRequest): Partial<Clearance> {
  if (ending.kind === "refused") return { note: `${ending.reason} It will stay as it is now.` };
  const reason = ending.restore && !request.approved && approvalReason(device, ending.restore.set);
  if (reason) return { note: `${reason} It will not come back on by itself.` };
  return { restore: ending.restore, note: ending.note };
}

function planHold(
  device: Device,
  set: State,
  runForMs: number | undefined,
  { run, session }: CommandRequest,
  { ledger, guardian, timeline, links }: JudgeParts,
): Clearance["hold"] | Refusal {
  if (!isActive(device, set)) return undefined;
  const allowance = ledger.allowance(device);
  if (allowance && (allowance.leftMs < 1 || (runForMs ?? 0) > allowance.leftMs)) {
    const wholeMs = allowance.limit === "max_on" ? device.safety.maxOnMs : device.safety.maxPerDayMs;
    const left = allowance.leftMs < 1 ? "None" : `Only ${formatDuration(allowance.leftMs)}`;
    const rest = allowance.leftMs === wholeMs ? "" : ` ${left} of that is left.`;
    return refuse(allowance.limit, `${limitInWords(device, allowance.limit)}${rest}`);
  }
  const timer = links.get(device.link)?.holdsTime?.(device.id) ? "device" : "host";
  const held = (forMs: number, cause: Hold["cause"]) => ({
    forMs: Math.floor(forMs),
    payload: { set: restingState(device), cause, timer, run, session } satisfies Hold,
  });
  if (runForMs !== undefined) return held(runForMs, "timed");
  // An open-ended ON does not lift a deadline that is already set.
  const existing = guardian.holds.get(device.id);
  const existingLeftMs = existing ? existing.dueMs - timeline.nowMs() : 0;
  if (existing?.payload.cause === "timed" && existingLeftMs > 0)
    return held(Math.max(existingLeftMs, 1), "timed");
  return allowance && held(allowance.leftMs, allowance.limit);
}

function checkRivals(
  device: Device,
  set: State,
  { rivals, registry, outputs }: JudgeParts,
): Refusal | undefined {
  const others = isActive(device, set) ? [...(rivals.get(device.id) ?? [])] : [];
  const running = others.flatMap((id) => registry.device(id) ?? []).find((other) => outputs.isRunning(other));
  return running && refuse("taking_turns", `${device.name} may not run while ${running.name} does.`);
}
