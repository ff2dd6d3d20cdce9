/** A command against the claims on its output: whether it may pass them, and for how long it then stands. */
import { formatDuration, minuteMs } from "../core/duration.js";
import type { Device, State } from "../devices/device.js";
import { isActive } from "../devices/kinds.js";
import { overlaps, type Refusal, refuse } from "./changes.js";
import {
  type Claim,
  clashes,
  type Holder,
  holders,
  overrideMs,
  type Rank,
  ranks,
  restingState,
  wantsOn,
} from "./claim.js";
import type { Claims } from "./claims.js";
import type { CommandRequest, Override } from "./command.js";

const followerGapMs = minuteMs;

/** The best rank that a holder's command can displace. A cut-out also ends what a person started before it tripped. */
export function reachOf({ rank }: Holder): Rank {
  return rank === ranks.cutout ? ranks.person : rank;
}

/** A rule needs the output. A controller does so also between two pulses. */
export function isNeeded(device: Device, claim: Claim): boolean {
  return (
    claim.rank > ranks.cutout &&
    claim.rank < ranks.idle &&
    (wantsOn(device, claim) || claim.kind === "controller")
  );
}

/** The claim that keeps the output off for a reading's sake, if this command would start it. */
export function cutoutAgainst(device: Device, set: State, claims: Claims): Claim | undefined {
  return claims
    .ranked(device.id)
    .find((claim) => claim.rank === ranks.cutout && claim.kind && clashes(claim, set));
}

export function checkClaims(
  device: Device,
  set: State,
  holder: Holder,
  { sweeping, caller }: CommandRequest,
  claims: Claims,
): Refusal | undefined {
  if (sweeping && device.safety.essential)
    return refuse("held", `${device.name} is essential, so I left it as it is.`);
  const stops = isActive(device, set) === false;
  const against = claims
    .inForce(device.id)
    .filter(
      (claim) => claim.holder !== holder.holder && clashes(claim, set) && !(stops && claim.whileRunning),
    );
  const guard = against.find(
    ({ rank, kind, yieldsToSweep }) => rank === ranks.reading && kind !== "follower" && !yieldsToSweep,
  );
  if (sweeping && guard)
    return {
      ...refuse("held", `I left ${device.name} on, because "${guard.by}" needs it.`),
      heldBy: guard.by,
    };
  // An automation cannot be asked for approval, so a cut-out refuses it outright.
  const cutout = caller.channel === "automation" ? cutoutAgainst(device, set, claims) : undefined;
  const better = against.find(({ rank }) => rank < reachOf(holder)) ?? cutout;
  return better && refuse("outranked", `${device.name} was left alone, because ${holding(better)}.`);
}

function holding({ by, rank, caller }: Claim): string {
  return rank === ranks.person && caller.channel !== "automation" ? `${by} has set it` : `"${by}" holds it`;
}

/** The rules' claims that a command goes against. */
export function rulesAgainst(device: Device, set: State, claims: readonly Claim[]): Claim[] {
  const rules = claims.filter(
    (claim) => claim.rank > ranks.person && claim.rank < ranks.none && overlaps(claim.set ?? {}, set),
  );
  if (isActive(device, set) !== false) return rules.filter(({ kind }) => kind);
  // An off also overrides an idle controller, which could otherwise restart the output while someone works on it.
  return rules.filter(
    (claim) => claim.kind === "controller" || (wantsOn(device, claim) && (claim.kind || !claim.lapse)),
  );
}

/** How long an untimed command stands against those rules. Undefined if it needs no claim. */
export function planOverride(
  device: Device,
  set: State,
  holder: Holder,
  against: Claim[],
  sweeping = false,
): (Pick<Claim, "ends" | "owes"> & { forMs?: number }) | undefined {
  const standing = against.filter(({ kind }) => kind);
  const isPerson = holder.rank === ranks.person && !sweeping;
  if (!isPerson && !standing.some((claim) => clashes(claim, set))) return undefined;
  if (against.length === 0) return undefined;
  if (isActive(device, set) !== false) {
    const isBrief = standing.some(
      ({ kind, rank }) => kind === "controller" || kind === "follower" || rank === ranks.cutout,
    );
    if (!isBrief) return { ends: "edge" };
    return { forMs: overrideMs, owes: isActive(device, set) ? restingState(device) : undefined };
  }
  if (!isPerson) return { ends: "edge" };
  const yields = against.flatMap(({ yieldMs }) => yieldMs ?? []);
  if (yields.length > 0) return { forMs: Math.min(...yields) };
  if (device.safety.essential || standing.length === 0) return { forMs: overrideMs };
  return { ends: "reason" };
}

export function overrideInWords({ by, ends, forMs = 0 }: Override): string {
  if (ends === "time")
    return `"${by}" takes over again ${forMs > 0 ? `in ${formatDuration(forMs)}` : "at once"}.`;
  if (ends === "resume") return `That pauses "${by}" until you resume it.`;
  if (ends === "edge") return `"${by}" takes over again at its next change.`;
  return `That overrides "${by}" until you say "back to automatic", or it no longer needs it.`;
}

/** Whether an override that had no time is over, and the rule on a reading that has waited too long for it. */
export function judgeOverride(device: Device, claims: Claims, nowMs: number) {
  const override = claims.get(device.id, holders.override);
  if (!override?.ends) return {};
  const rules = claims.of(device.id).filter(({ kind, set }) => kind && set);
  const needing = rules.filter((claim) => isNeeded(device, claim));
  const earliestEndMs = override.sinceMs + overrideMs;
  const mayEnd = nowMs >= earliestEndMs;
  // A follower is idle for a moment between two of its leaders, which does not end its reason.
  const idleSince = rules.flatMap(({ kind, rank, sinceMs }) =>
    kind === "follower" && rank === ranks.idle ? sinceMs : [],
  );
  const settledMs = Math.max(earliestEndMs, ...idleSince.map((sinceMs) => sinceMs + followerGapMs));
  const isOver = override.ends === "edge" ? rules.length === 0 : nowMs >= settledMs && needing.length === 0;
  const keepsOff = isActive(device, override.set ?? {}) === false;
  return {
    over: isOver ? override : undefined,
    waiting:
      keepsOff && mayEnd
        ? needing.find(({ rank, kind }) => rank === ranks.reading || kind === "edge")
        : undefined,
    isSettling: mayEnd && nowMs < settledMs,
    lookAgainMs: mayEnd ? settledMs : earliestEndMs,
  };
}
