/** The gate's decision. It reads, and changes nothing. */
import { formatDuration } from "../core/duration.js";
import type { Device, State } from "../devices/device.js";
import { isActive, kindTraits } from "../devices/kinds.js";
import { approvalReason } from "./approval-policy.js";
import { type Booking, planBooking } from "./booking.js";
import { onlyStops, type Refusal, refuse, settleChanges, shows } from "./changes.js";
import { holders, limitInWords, offOwed, personOf, ranks, restingState } from "./claim.js";
import type { CommandRequest } from "./command.js";
import { type Ending, planEnding } from "./ending.js";
import type { Guardian, GuardianParts } from "./guardian.js";
import type { LatchState } from "./latch.js";
import type { OutputAlerts } from "./output-alerts.js";
import { checkClaims, cutoutAgainst } from "./overrides.js";
import type { Roles } from "./roles.js";
import { asSentence } from "./runner.js";

export interface Clearance {
  kind: "cleared";
  device: Device;
  set: State;
  implied: string[];
  protective: boolean;
  booking: Booking;
  /** Something the caller should know although it goes ahead. */
  note?: string;
}

export type Verdict =
  | Clearance
  | (Refusal & { set?: State })
  | { kind: "needs_approval"; device: Device; set: State; reason: string };

export interface JudgeParts extends GuardianParts {
  guardian: Guardian;
  outputAlerts: OutputAlerts;
  roles: Roles;
  /** By device id, the devices that may not run at the same time as it. */
  rivals: Map<string, Set<string>>;
  stopState(): LatchState;
}

export function judge(request: CommandRequest, parts: JudgeParts): Verdict {
  const device = parts.registry.device(request.device);
  if (!device) return refuse("unknown_device", `There is no device with the id "${request.device}".`);
  if (!parts.roles.mayMove(request.caller, device)) {
    return refuse(
      "forbidden",
      `The ${parts.roles.current(request.caller) ?? "removed"} role may not control ${device.name}.`,
    );
  }
  const current = parts.outputs.presumed(device);
  const settled = settleChanges(device, request.set, current);
  if (settled.kind === "refused") return settled;
  const { set, implied } = settled;
  const holder = request.holder ?? personOf(request.caller);
  const conflict = request.claim ? undefined : checkClaims(device, set, holder, request, parts.claims);
  if (conflict) return { ...conflict, set };
  const clear = (ending: Ending, protective: boolean, asked = request): Clearance => {
    const booking = planBooking(device, set, asked, ending, parts);
    return { kind: "cleared", device, set, implied, protective, booking, note: ending.note };
  };

  const ending = planEnding(device, set, current, request.forMs, parts);
  if (isProtective(device, set, request, parts)) {
    const isTimeValid = ending.kind === "planned" || ending.code !== "invalid";
    return clear(
      endingOfProtective(device, ending, request, parts),
      true,
      isTimeValid ? request : { ...request, forMs: undefined },
    );
  }
  const refusal =
    checkDeliverable(device, set, request, parts) ??
    checkPolicy(device, set, parts) ??
    checkRivals(device, set, parts);
  if (refusal) return { ...refusal, set };
  if (ending.kind === "refused") return { ...ending, set };
  const excess = checkAllowance(device, set, ending.runForMs, parts);
  if (excess) return { ...excess, set };

  // What happens when the time is up is approved now, so that a timed command cannot bypass an approval.
  const after =
    ending.restore?.owes ?? (ending.runForMs && device.safety.essential ? restingState(device) : undefined);
  const cutout = holder.rank === ranks.person && !request.claim && cutoutAgainst(device, set, parts.claims);
  const reason =
    approvalReason(device, set, request.forMs) ??
    (after && approvalReason(device, after)) ??
    (cutout && `"${cutout.by}" is keeping ${device.name} off, so starting it needs approval.`);
  if (reason && !request.approved) return { kind: "needs_approval", device, set, reason };
  return clear(ending, false);
}

/** Closing and locking do not count, since one is a movement and the other may shut someone out. */
function onlyCutsPower(device: Device, set: State): boolean {
  const isSwitched = kindTraits[device.kind].main === "on" || set.activity === "idle";
  return onlyStops(device, set) && isSwitched && !device.safety.essential;
}

/** A move to the safe state, the payment of a debt, or any other off that needs no approval. */
function isProtective(
  device: Device,
  set: State,
  { forMs, approved }: CommandRequest,
  parts: JudgeParts,
): boolean {
  const { safe, essential } = device.safety;
  const isOff =
    onlyCutsPower(device, set) || (device.kind === "valve" && !essential && onlyStops(device, set));
  if (isOff && (approved || !approvalReason(device, set))) return true;
  const owed = parts.claims
    .of(device.id)
    .map((claim) => (claim.holder === holders.debt ? claim.owes : offOwed(device, claim)));
  const isExactly = (target: State | undefined) =>
    target && shows(device, set, target) && (onlyStops(device, set) || shows(device, target, set));
  if (![safe === "keep" ? undefined : safe, ...(essential ? [] : owed)].some(isExactly)) return false;
  // Where on is the safe state, an interlock still outranks it, and a timed run of it ends in off.
  return !isActive(device, set) || (forMs === undefined && !parts.interlocks.breach(device));
}

/** Whether the request may still be heard, and the device can take it. */
function checkDeliverable(
  device: Device,
  set: State,
  request: CommandRequest,
  parts: JudgeParts,
): Refusal | undefined {
  const { clock, registry, links, outputs, guardian } = parts;
  const stopsIt = isActive(device, set) === false;
  const stop = parts.stopState();
  if (stop.latched && !(onlyCutsPower(device, set) && request.forMs === undefined)) {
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
  const pursuing = guardian.pursuing(device.id);
  if (pursuing && pursuing !== "request") {
    return refuse("unsettled", `I am still trying to make ${device.name} safe, and it has not confirmed.`);
  }
  if (clock.monotonicMs() < (outputs.openCommand(device.id)?.blocksUntilMs ?? 0)) {
    return refuse("unsettled", `${device.name} has not reported since a restart cut its last command short.`);
  }
  return undefined;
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
function endingOfProtective(
  device: Device,
  ending: Ending | Refusal,
  request: CommandRequest,
  { stopState }: JudgeParts,
): Ending {
  if (ending.kind === "refused")
    return { kind: "planned", note: `${ending.reason} It will stay as it is now.` };
  if (!ending.restore) return ending;
  const stop = stopState();
  const reason =
    stop.latched || stop.count !== request.stopCount
      ? "The emergency stop was pressed."
      : !request.approved && approvalReason(device, ending.restore.owes);
  return reason ? { kind: "planned", note: `${reason} It will not come back on by itself.` } : ending;
}

function checkAllowance(
  device: Device,
  set: State,
  runForMs: number | undefined,
  { ledger }: JudgeParts,
): Refusal | undefined {
  const allowance = isActive(device, set) ? ledger.allowance(device) : undefined;
  if (!allowance || (allowance.leftMs >= 1 && (runForMs ?? 0) <= allowance.leftMs)) return undefined;
  const wholeMs = allowance.limit === "max_on" ? device.safety.maxOnMs : device.safety.maxPerDayMs;
  const left = allowance.leftMs < 1 ? "None" : `Only ${formatDuration(allowance.leftMs)}`;
  const rest = allowance.leftMs === wholeMs ? "" : ` ${left} of that is left.`;
  return refuse(allowance.limit, `${limitInWords(device, allowance.limit)}${rest}`);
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
