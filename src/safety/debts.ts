import { minuteMs } from "../core/duration.js";
import type { Device } from "../devices/device.js";
import { isActive } from "../devices/kinds.js";
import {
  type Cause,
  type Claim,
  clashes,
  holders,
  limitInWords,
  offOwed,
  ranks,
  stillOwes,
  suspensionOf,
  wantsOn,
} from "./claim.js";
import type { CommandOutcome } from "./command.js";
import type { GateParts } from "./gate.js";

/** How long a return waits for a refusal that passes. */
const returnPatienceMs = 15 * minuteMs;

/** What happens when a claim ends: its debt is paid, passes to a claim that still holds the output, or waits as a return. */
export class Debts {
  constructor(private readonly parts: GateParts) {}

  /** A rule that ran into `max_on` has most likely lost its sensor or its effect, so it waits for a person. */
  cutAtLimit(device: Device, { owes = {}, cause = "max_on", caller }: Claim): void {
    const { claims, guardian, outputAlerts } = this.parts;
    const spent =
      cause === "max_on"
        ? claims.inForce(device.id).filter((claim) => claim.kind && wantsOn(device, claim))
        : [];
    for (const { holder, by } of spent) claims.put({ device: device.id, holder: suspensionOf(holder), by });
    const why = limitInWords(device, cause);
    void guardian.protect(device, owes, { caller, cause, why });
    const advice =
      spent
        .filter(({ rank }) => rank === ranks.reading)
        .map(({ by }) => ` "${by}" waits until you check it and say "back to automatic".`)[0] ?? "";
    if (why) outputAlerts.cutOff(device, cause, why + advice);
  }

  finish(claim: Claim, cause: Cause): Promise<CommandOutcome> | undefined {
    const { claims, registry } = this.parts;
    const device = registry.device(claim.device);
    // The debt waits for its device.
    if (!device && stillOwes(claim))
      return void claims.put({ ...claim, set: undefined, kind: undefined, untilMs: 0, cause });
    claims.drop(claim.device, claim.holder);
    if (!device) return undefined;
    if (claim.kind && claim.rank >= ranks.clock) claims.drop(device.id, suspensionOf(claim.holder));
    if (claim.kind) this.noteRuleChange(device);
    return this.pay(device, claim, claim.cause ?? cause);
  }

  /** A rule has begun or stopped wanting the output. */
  noteRuleChange(device: Device, begun?: Claim): void {
    const { claims } = this.parts;
    const cutsOut =
      begun?.kind === "level" &&
      begun.rank <= ranks.reading &&
      device.kind !== "light" &&
      isActive(device, begun.set ?? {}) === false;
    for (const claim of claims.of(device.id)) {
      // A cut-out that begins ends a person's run, since they have not approved running against it.
      const isCut = cutsOut && claim.rank === ranks.person && wantsOn(device, claim);
      if (isCut || claim.ends === "edge") void this.finish(claim, "ended");
    }
  }

  pay(device: Device, claim: Claim, cause: Cause, why?: string): Promise<CommandOutcome> | undefined {
    const { claims, guardian, timeline, stopState } = this.parts;
    const { owes, holder, run, session } = claim;
    if (!owes || claim.lapse === "paid") return undefined;
    const isOff = offOwed(device, claim) !== undefined;
    const isReturn = holder === holders.return;
    // A timed setting and the run that it adjusts do not hold the output against each other.
    const successor = claims.inForce(device.id).find((other) => {
      const isSameRun =
        !claim.kind && !other.kind && (other.whileRunning || (isReturn && wantsOn(device, other)));
      const isDueReturn = other.holder === holders.return && other.kind !== undefined;
      return clashes(other, owes) && !isSameRun && !isDueReturn;
    });
    if (successor && !(isReturn && device.safety.essential)) {
      if (isOff && (!successor.owes || successor.whileRunning))
        claims.put({ ...successor, owes, whileRunning: undefined });
      return undefined;
    }
    // A rule that owes the off starts the output again itself, if it still needs to.
    if (
      isReturn &&
      !claim.whileRunning &&
      !isOff &&
      claims.of(device.id).some((other) => other.kind && other.owes && wantsOn(device, other))
    )
      return undefined;
    // While the emergency stop is on, a cover is not closed: its debt waits as a return.
    if (isOff && !(device.kind === "cover" && stopState().latched)) {
      claims.cancelReturn(device.id);
      const isBeingPaid = claims.get(device.id, holders.debt) && guardian.isStopping(device);
      return isBeingPaid ? undefined : guardian.protect(device, owes, { cause, why, run, session });
    }
    const patienceMs = returnPatienceMs + (device.safety.minOffMs ?? 0);
    claims.put({
      ...{ ...claim, holder: holders.return, rank: ranks.none, kind: "level", set: owes, approved: true },
      ...{ owes: undefined, lapse: undefined, ends: undefined },
      untilMs: device.safety.essential ? undefined : timeline.nowMs() + patienceMs,
    });
    return undefined;
  }

  /** Each before what it depends on. */
  inOrder(claims: Claim[]): Claim[] {
    const { registry, interlocks } = this.parts;
    const order = interlocks.dependantsFirst(claims.flatMap(({ device }) => registry.device(device) ?? []));
    const placeOf = ({ device }: Claim) => order.findIndex(({ id }) => id === device);
    return claims.toSorted((a, b) => placeOf(a) - placeOf(b));
  }
}
