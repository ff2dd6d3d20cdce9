import type { Clock } from "../core/clock.js";
import { hourMs, minuteMs, secondMs } from "../core/duration.js";
import type { Device, State } from "../devices/device.js";
import { isActive } from "../devices/kinds.js";
import { refuse, shows } from "./changes.js";
import { type Claim, type HolderId, holders, isOneTryReturn, ranks, wantsOn } from "./claim.js";
import { type CommandOutcome, type CommandRequest, type RefusalCode, wentThrough } from "./command.js";
import type { Gate, GateParts } from "./gate.js";
import type { Verdict } from "./judge.js";

const waitShortestMs = 250;
const waitLongestMs = 30 * secondMs;
const failuresBeforeAlert = 3;
/** With less of its day's allowance than this, an output would only chatter. */
const allowanceReserveMs = 5 * minuteMs;

/** How long each refusal may last before the owner hears of it. A minute, unless it is listed. */
const patienceMs: Partial<Record<RefusalCode, number>> = {
  stopped: Number.POSITIVE_INFINITY,
  min_off: Number.POSITIVE_INFINITY,
  taking_turns: 6 * hourMs,
  max_per_day: 0,
};
/** Refusals that pass by themselves, as when a link is still connecting after a boot. */
export const passingCodes: RefusalCode[] = ["unknown_device", "unavailable", "unsettled", "no_reading"];

/** What is known of an output that has a standing claim. None of it says what the output should be. */
interface Progress {
  /** The values that it has accepted from its claims, and when. */
  taken: State;
  takenMs: number;
  /** It has been out of touch since its last command, so neither its state nor a change of it proves anything. */
  isUnsure: boolean;
  failures: number;
  retryMs: number;
  blockedSinceMs?: number;
  sending?: { claim: Claim; cancel: AbortController; outcome: Promise<CommandOutcome> };
}

/** Sends the difference between an output and its standing claims through the gate, until there is none. */
export class Applier {
  /** The user's hooks, which see a rule's starts before the gate does. Gives their refusal. */
  screen: (request: CommandRequest) => Promise<string | undefined> = async () => undefined;
  private readonly progress = new Map<string, Progress>();

  constructor(
    private readonly parts: GateParts & { clock: Clock },
    private readonly gate: Gate,
    private readonly lookAgain: (deviceId: string) => void,
  ) {}

  isInStep(deviceId: string): boolean {
    return !this.progress.get(deviceId)?.isUnsure;
  }

  /** Something else has moved the output, or may have. */
  forget(deviceId: string, isUnsure: boolean): void {
    if (this.parts.claims.of(deviceId).length === 0) return;
    Object.assign(this.progressOf(deviceId), { taken: {}, isUnsure }, isUnsure && { retryMs: 0 });
  }

  drop(deviceId: string): void {
    if (!this.progress.get(deviceId)?.sending) this.progress.delete(deviceId);
  }

  /** What came of the command that is under way for this holder, if one is. */
  outcomeFor(deviceId: string, holder: HolderId): Promise<CommandOutcome> | undefined {
    const sending = this.progress.get(deviceId)?.sending;
    return sending?.claim.holder === holder ? sending.outcome : undefined;
  }

  vet(claim: Claim): Verdict {
    return this.gate.vet(this.requestFor(claim));
  }

  /** Returns when to look again, on the timeline. */
  apply(device: Device): number | undefined {
    const { claims, guardian, outputs, timeline, alerts } = this.parts;
    const standing = claims.inForce(device.id).filter(({ kind }) => kind);
    const progress = this.progressOf(device.id);
    if (progress.sending) {
      if (
        !standing.some(
          ({ holder, set }) =>
            holder === progress.sending?.claim.holder && set === progress.sending.claim.set,
        )
      )
        progress.sending.cancel.abort();
      return undefined;
    }
    if (guardian.pursuing(device.id) || outputs.openCommand(device.id)?.flying) return undefined;
    const claim = standing.find((each) => !this.isMet(device, each, progress));
    if (!claim) {
      Object.assign(progress, { failures: 0, retryMs: 0, blockedSinceMs: undefined });
      if (standing.some(({ holder }) => holder === holders.return)) claims.drop(device.id, holders.return);
      if (alerts.get(`refused:${device.id}`)?.cause === "blocked")
        alerts.clear(`refused:${device.id}`, `No rule is waiting for ${device.name} any more.`);
      const leaseMs = standing.map((each) => this.leaseOf(device, each)).find(Boolean);
      return leaseMs && progress.takenMs + leaseMs / 2;
    }
    if (timeline.nowMs() < progress.retryMs) return progress.retryMs;
    const verdict = this.obstacleTo(device, claim) ?? this.vet(claim);
    if (verdict.kind !== "cleared") return this.wait(device, claim, verdict, progress);
    for (const field of Object.keys(claim.set ?? {})) delete progress.taken[field];
    const cancel = new AbortController();
    progress.sending = { claim, cancel, outcome: this.send(device, claim, cancel.signal, progress) };
    return undefined;
  }

  private progressOf(deviceId: string): Progress {
    const progress = this.progress.get(deviceId) ?? {
      taken: {},
      takenMs: 0,
      isUnsure: false,
      failures: 0,
      retryMs: 0,
    };
    this.progress.set(deviceId, progress);
    return progress;
  }

  private leaseOf(device: Device, claim: Claim): number | undefined {
    const isLeased = wantsOn(device, claim) && this.parts.links.get(device.link)?.holdsTime?.(device.id);
    return isLeased && !this.parts.ledger.allowance(device) ? claim.leaseMs : undefined;
  }

  private isMet(device: Device, claim: Claim, progress: Progress): boolean {
    const { registry, outputs, timeline } = this.parts;
    const { set = {} } = claim;
    const leaseMs = this.leaseOf(device, claim);
    if (leaseMs && timeline.nowMs() >= progress.takenMs + leaseMs / 2) return false;
    // Numbers are compared exactly, since a ramp's step may be smaller than the rounding that `shows` allows.
    const hasMovedOn = Object.entries(set).some(
      ([field, value]) => typeof value === "number" && (progress.taken[field] ?? value) !== value,
    );
    if (hasMovedOn) return false;
    if (shows(device, progress.taken, set)) return true;
    const isKnown = Object.keys(set).every(
      (field) =>
        !registry.doubtUnlessLeftAlone(device.id, field) &&
        registry.reading(device.id, field)?.source !== "retained",
    );
    return (
      isKnown &&
      !progress.isUnsure &&
      !outputs.openCommand(device.id) &&
      shows(device, registry.state(device.id), set)
    );
  }

  /** Reasons to wait that the gate itself does not check. */
  private obstacleTo(device: Device, claim: Claim): Verdict | undefined {
    const { interlocks, queues, ledger, outputs, registry } = this.parts;
    if (claim.whileRunning && !isActive(device, registry.state(device.id))) {
      const isStopped = isActive(device, registry.state(device.id)) === false;
      return refuse(isStopped ? "expired" : "no_reading", `${device.name} is not known to be running.`);
    }
    // An off is sent when the device is back, which wakes the keeper.
    if (!wantsOn(device, claim))
      return registry.presence(device.id) === "unavailable"
        ? refuse("unavailable", `${device.name} cannot be reached.`)
        : undefined;
    if (outputs.isRunning(device)) return undefined;
    if (interlocks.subjects(device).some((subject) => queues.isBusy(subject.device.id)))
      return refuse("unsettled", `What ${device.name} requires is about to change.`);
    const { maxPerDayMs = 0 } = device.safety;
    const allowance = ledger.allowance(device);
    if (
      allowance?.limit !== "max_per_day" ||
      allowance.leftMs >= Math.min(allowanceReserveMs, maxPerDayMs / 10)
    )
      return undefined;
    return refuse("max_per_day", `${device.name} has used up its time for the day.`);
  }

  private wait(
    device: Device,
    claim: Claim,
    verdict: Exclude<Verdict, { kind: "cleared" }>,
    progress: Progress,
  ) {
    const { timeline, claims, interlocks, outputAlerts } = this.parts;
    const code = verdict.kind === "refused" ? verdict.code : "forbidden";
    const nowMs = timeline.nowMs();
    progress.blockedSinceMs ??= nowMs;
    const waitedMs = nowMs - progress.blockedSinceMs;
    const isFault = code === "interlock" && interlocks.fault(device) !== undefined;
    // At boot an interlock may be waiting for another device's `on_boot`.
    const mayPass =
      [...passingCodes, "min_off", "stopped"].includes(code) ||
      (code === "interlock" && claim.cause === "boot");
    const isReturn = isOneTryReturn(device, claim);
    const givesUp = isReturn && !mayPass;
    if (givesUp) claims.drop(device.id, claim.holder);
    const isLate = !isReturn && waitedMs >= (isFault ? 0 : (patienceMs[code] ?? minuteMs));
    const isWorthTelling = claim.rank !== ranks.idle && code !== "expired";
    if ((givesUp || isLate) && isWorthTelling) {
      const cause = isReturn || isFault || code === "unavailable" || code === "no_reading" ? code : "blocked";
      outputAlerts.refused(device, cause, `${failureOf(device, claim)} ${verdict.reason}`);
    }
    const restMs = code === "min_off" && this.parts.ledger.restLeftMs(device, undefined);
    return nowMs + Math.min(Math.max(waitedMs / 10, waitShortestMs), waitLongestMs, restMs || waitLongestMs);
  }

  private requestFor(claim: Claim, signal?: AbortSignal): CommandRequest {
    const { clock, stopState } = this.parts;
    const { device, set = {}, caller, approved, run, session, resumeForMs: forMs } = claim;
    const terms = { expiresMs: clock.monotonicMs() + minuteMs, stopCount: stopState().count, signal };
    return { device, set, forMs, caller, approved, run, session, claim, ...terms };
  }

  private async send(
    device: Device,
    claim: Claim,
    signal: AbortSignal,
    progress: Progress,
  ): Promise<CommandOutcome> {
    const { timeline, claims, outputAlerts } = this.parts;
    const request = this.requestFor(claim, signal);
    // A hook that refuses, fails or hangs must not leave anything running.
    const isScreened = claim.caller.channel === "automation" && isActive(device, claim.set ?? {}) !== false;
    const reason = await (isScreened ? this.screen(request) : undefined);
    const outcome: CommandOutcome = reason
      ? { device: device.id, set: {}, status: "refused", reason }
      : await this.gate.submit(request);
    progress.sending = undefined;
    if (wentThrough(outcome)) {
      // It does not count if a later move to safety has taken its place.
      if (!this.parts.guardian.pursuing(device.id) && !signal.aborted)
        Object.assign(progress, {
          taken: { ...progress.taken, ...claim.set },
          takenMs: timeline.nowMs(),
          isUnsure: false,
        });
    } else if (!signal.aborted) {
      const isReturn = isOneTryReturn(device, claim);
      if (isReturn && claims.get(device.id, claim.holder) === claim) claims.drop(device.id, claim.holder);
      progress.retryMs = timeline.nowMs() + Math.min(secondMs * 2 ** progress.failures++, waitLongestMs);
      if (isReturn || progress.failures >= failuresBeforeAlert)
        outputAlerts.refused(
          device,
          isReturn ? "failed" : "blocked",
          `${failureOf(device, claim)} ${outcome.reason}`,
        );
    }
    this.lookAgain(device.id);
    return outcome;
  }
}

export function failureOf({ name }: Device, { holder, by }: Claim): string {
  return holder === holders.return
    ? `${name} was not put back as planned.`
    : `"${by}" needs ${name}, and cannot have it.`;
}
