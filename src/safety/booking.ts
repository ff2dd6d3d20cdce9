/** What a command that the gate has cleared does to the claims on its output. */

import { dayMs } from "../core/duration.js";
import type { Device, State } from "../devices/device.js";
import { isActive } from "../devices/kinds.js";
import type { Links } from "../devices/links.js";
import type { Timeline } from "../store/timeline.js";
import { overlaps } from "./changes.js";
import {
  type Claim,
  clashes,
  type HolderId,
  holders,
  isOneTryReturn,
  isSuspension,
  offOwed,
  personOf,
  ranks,
  restingState,
  timedRunOf,
  wantsOn,
} from "./claim.js";
import type { Claims, NewClaim } from "./claims.js";
import type { CommandOutcome, CommandRequest } from "./command.js";
import type { Ending } from "./ending.js";
import type { Allowance, Ledger } from "./ledger.js";
import { planOverride, reachOf, rulesAgainst } from "./overrides.js";

/** The kinds that the emergency stop switches off if Bridle has started them, also with no safe state. */
export function isStoppedByDefault({ kind, safety }: Device): boolean {
  return (
    ["switch", "valve", "fan", "humidifier", "siren"].includes(kind) &&
    !safety.essential &&
    !safety.isSafeGiven
  );
}

export interface Booking {
  /** By holder. Undefined drops the claim. */
  changes: Map<HolderId, NewClaim | undefined>;
  /** How long the output may stay on, for a device that can hold the time. */
  forMs?: number;
  overridden: Claim[];
  terms: Pick<CommandOutcome, "hold" | "restoreAfterMs" | "overrides" | "cutShortMs">;
}

interface BookingParts {
  claims: Claims;
  timeline: Timeline;
  ledger: Ledger;
  links: Links;
}

type Asked = Pick<CommandRequest, "caller" | "holder" | "claim" | "forMs" | "sweeping" | "run" | "session">;

/** It reads, and changes nothing. */
export function planBooking(
  device: Device,
  set: State,
  asked: Asked,
  ending: Ending,
  parts: BookingParts,
): Booking {
  const { caller, run, session, forMs, claim: applied } = asked;
  const nowMs = parts.timeline.nowMs();
  const before = parts.claims.of(device.id);
  const holder = asked.holder ?? personOf(caller);
  const own = { ...holder, device: device.id, set, caller, run, session };
  const booking: Booking = {
    changes: applied ? new Map() : displace(device, set, asked, before),
    overridden: [],
    terms: {},
  };
  const { changes, terms } = booking;
  const put = (claim: NewClaim) => changes.set(claim.holder, claim);
  const against = applied ? [] : rulesAgainst(device, set, before);
  const earlier = (name: string) => before.find((claim) => claim.holder === name);

  // The return is dropped in the commit that sends it, so that a crash cannot repeat it.
  if (applied && isOneTryReturn(device, applied)) changes.set(holders.return, undefined);
  let stands: Pick<Claim, "ends"> & { forMs?: number } = { forMs };
  if (ending.runForMs)
    put({ ...own, untilMs: nowMs + ending.runForMs, owes: restingState(device), cause: "timed" });
  else if (forMs !== undefined) {
    if (holder.rank <= (earlier(holders.return)?.rank ?? ranks.none)) {
      put({ ...own, holder: holders.return, owes: undefined, ...ending.restore, untilMs: nowMs + forMs });
      if (ending.restore) terms.restoreAfterMs = forMs;
    }
  } else if (holder.owes && !applied) put({ ...own, cause: "ended" });
  else {
    const keepsTime =
      isActive(device, set) !== false && timedRunOf(device, before)?.holder === holders.person;
    const plan = keepsTime ? undefined : planOverride(device, set, holder, against, asked.sweeping);
    stands = plan ?? {};
    if (plan && holder.rank <= (earlier(holders.override)?.rank ?? ranks.none)) {
      const owes = isActive(device, set) ? (plan.owes ?? earlier(holders.override)?.owes) : undefined;
      const untilMs = plan.forMs === undefined ? undefined : nowMs + plan.forMs;
      put({ ...own, holder: holders.override, ends: plan.ends, owes, untilMs, cause: "timed" });
    }
  }

  booking.overridden = holder.rank === ranks.person ? against : [];
  const rule = booking.overridden.find(
    (claim) => claim.kind && claim.givesWay !== "ends" && (clashes(claim, set) || stands.forMs !== undefined),
  );
  if (rule?.givesWay) terms.overrides = { by: rule.by, ends: "resume" };
  else if (rule && (stands.ends ?? stands.forMs) !== undefined)
    terms.overrides = { by: rule.by, ends: stands.ends ?? "time", forMs: stands.forMs };
  const dueMs = isActive(device, set) === false ? timedRunOf(device, before)?.untilMs : undefined;
  if (dueMs) terms.cutShortMs = Math.max(Math.floor(dueMs - nowMs), 1);
  if (isActive(device, set)) planStart(device, booking, ending.runForMs, applied?.leaseMs, parts);
  return booking;
}

/** What becomes of the claims that were there. A rule's standing claim stays, and is at most outranked. */
function displace(device: Device, set: State, { holder, caller, forMs }: Asked, before: readonly Claim[]) {
  const changes: Booking["changes"] = new Map();
  const reach = reachOf(holder ?? personOf(caller));
  const active = isActive(device, set);
  for (const claim of before) {
    const change = (to?: Partial<Claim>) => changes.set(claim.holder, to && { ...claim, ...to });
    const isWithinReach = claim.rank >= reach;
    if (isSuspension(claim)) {
      if (active && reach === ranks.person) change();
    } else if (claim.holder === holders.debt || claim.holder === holders.unconfirmed) {
      if (active === undefined && overlaps(claim.owes ?? {}, set)) change();
    } else if (claim.holder === holders.return) {
      const isTouched = active === false || overlaps({ ...claim.set, ...claim.owes }, set);
      if (isTouched && (isWithinReach || claim.whileRunning)) change();
      else if (active === false) change({ owes: undefined });
    } else if (!claim.set || (claim.kind && claim.rank !== ranks.person)) continue;
    else if (claim.lapse || !isWithinReach || !overlaps(claim.set, set)) continue;
    else if (!offOwed(device, claim) || (claim.holder === holders.override && forMs !== undefined && active))
      change();
    // A new setting does not lift a deadline.
    else if (active !== false) change({ set: { ...claim.set, ...set } });
    // A pause returns to a run that has no time of its own, so that run still owes its off.
    else if (forMs === undefined || claim.untilMs !== undefined)
      change({ kind: undefined, lapse: "dormant" });
  }
  return changes;
}

/** The limit on the run, and when the output is to go off. */
function planStart(
  device: Device,
  booking: Booking,
  runForMs: number | undefined,
  leaseMs: number | undefined,
  { claims, ledger, links, timeline }: BookingParts,
): void {
  const { changes, terms } = booking;
  const { id } = device;
  const nowMs = timeline.nowMs();
  changes.set(holders.debt, undefined).set(holders.unconfirmed, undefined);
  // A run that was interrupted is over once anything starts the output again.
  for (const { holder, kind, set, lapse } of claims.of(id))
    if (!kind && set && lapse && !changes.has(holder)) changes.set(holder, undefined);
  if (device.safety.safe === "keep" && isStoppedByDefault(device))
    changes.set(holders.started, { device: id, holder: holders.started, untilMs: nowMs + dayMs });

  const after = [...claims.of(id).filter(({ holder }) => !changes.has(holder)), ...changes.values()] as (
    | Claim
    | undefined
  )[];
  const running = after.flatMap((claim) =>
    claim && !claim.lapse && claim.holder !== holders.return && wantsOn(device, claim) ? [claim] : [],
  );
  const timed = timedRunOf(device, running);
  const timedMs = timed?.untilMs && Math.max(Math.floor(timed.untilMs - nowMs + 1e-3), 1);
  const isOpenEnded = running.some(({ kind, untilMs }) => kind || untilMs === undefined);
  const allowance = ledger.allowance(device);
  const limitMs = allowance && Math.floor(allowance.leftMs);
  const holdsTime = links.get(device.link)?.holdsTime?.(id) === true;
  const endsByTime = timedMs !== undefined && !isOpenEnded && timedMs <= (limitMs ?? timedMs);
  booking.forMs = endsByTime ? timedMs : (limitMs ?? (holdsTime ? leaseMs : undefined));

  const timer = holdsTime ? "device" : undefined;
  if (timed && endsByTime) changes.set(timed.holder, { ...timed, timer });
  if (allowance) changes.set(holders.limit, { ...limitClaim(device, allowance, nowMs), timer });
  if (runForMs !== undefined || endsByTime)
    terms.hold = { forMs: Math.floor(runForMs ?? timedMs ?? 0), timer: (endsByTime && timer) || "host" };
  else if (allowance) terms.hold = { forMs: limitMs ?? 0, timer: timer ?? "host", limit: allowance.limit };
}

export function limitClaim(device: Device, allowance: Allowance, nowMs: number): NewClaim {
  const { leftMs, limit: cause } = allowance;
  return {
    device: device.id,
    holder: holders.limit,
    untilMs: nowMs + leftMs,
    owes: restingState(device),
    cause,
  };
}

/** Returns how to take it back, for a command that turns out to have had no effect. */
export function book(device: string, { changes }: Booking, claims: Claims): () => void {
  const made = [...changes].map(([holder, claim]) => {
    const before = claims.get(device, holder);
    if (claim) claims.put(claim);
    else claims.drop(device, holder);
    return { holder, before, after: claims.get(device, holder) };
  });
  return () => {
    for (const { holder, before, after } of made) {
      if (claims.get(device, holder) !== after) continue;
      if (before) claims.put(before);
      else claims.drop(device, holder);
    }
  };
}
