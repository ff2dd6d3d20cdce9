/** What a party wants of an output, and owes it afterwards. docs/outputs.md gives the rules. */
import type { Caller } from "../core/caller.js";
import { formatDuration, minuteMs } from "../core/duration.js";
import type { Device, State } from "../devices/device.js";
import { isActive, powerState } from "../devices/kinds.js";

/** The lower number wins. `none` yields to every claim. */
export const ranks = {
  limit: 1,
  stop: 2,
  person: 3,
  cutout: 4,
  reading: 5,
  clock: 6,
  idle: 7,
  none: 8,
} as const;
export type Rank = (typeof ranks)[keyof typeof ranks];

/** How long a person's command overrides a rule when they gave no time. */
export const overrideMs = 15 * minuteMs;

/** `request` is any caller's command; the others are Bridle's own protective moves. */
export type Cause =
  "request" | "timed" | "ended" | "max_on" | "max_per_day" | "interlock" | "stop" | "boot" | "shutdown";

/** The holders that Bridle itself names. */
export const holders = {
  /** A person's timed run. */
  person: "person",
  /** An untimed command that stands against a rule. */
  override: "override",
  /** A pause, a timed adjustment or an `on_boot`: it ends by putting a state back. */
  return: "return",
  /** The end of what `max_on` or `max_per_day` allows. */
  limit: "limit",
  /** A debt that is due, and is being sent until it is confirmed. */
  debt: "debt",
  /** A debt that went to a device with no feedback. It is paid again if the device reconnects. */
  unconfirmed: "unconfirmed",
  /** Bridle started it within a day, so the emergency stop switches it off. */
  started: "started",
  /** It was running when the emergency stop was pressed. */
  stopped: "stopped",
} as const;

export type HolderId =
  (typeof holders)[keyof typeof holders] | `${"automation" | "profile" | "follower" | "suspended"}:${string}`;

/** The row that keeps a holder's claim out of force after it ran into `max_on`. */
export const suspensionOf = (holder: HolderId): HolderId => `suspended:${holder}`;
export const isSuspension = ({ holder }: Claim) => holder.startsWith("suspended:");

export interface Holder {
  holder: HolderId;
  /** In the owner's words. */
  by: string;
  rank: Rank;
  /** What it owes when it ends. */
  owes?: State;
  /** The automations that are the other half of its pair. */
  endedBy?: string[];
  /** A person's untimed off stands against it for just this long. */
  yieldMs?: number;
}

/** Times are on the timeline. */
export interface Claim extends Holder {
  device: string;
  /** What a person's command does to the ramp or the profile that holds it. */
  givesWay?: "ends" | "pauses";
  /** Without it the row wants nothing, and only owes or marks. */
  set?: State;
  /**
   * A claim with a kind stands: it is applied again whenever it is in force. One without is an event, and is
   * sent once. An `edge` is a `when` that switched something on, and gives way more readily than a `level`.
   */
  kind?: "level" | "controller" | "follower" | "edge";
  caller: Caller;
  approved?: boolean;
  sinceMs: number;
  untilMs?: number;
  /** Out of force: its holder has no reading, or its run was interrupted. `paid` also owes nothing for now. */
  lapse?: "dormant" | "paid";
  /** Of an override with no time: it ends at a rule's next edge, or once no rule wants the output. */
  ends?: "edge" | "reason";
  /** It keeps the output off for a reading's sake, and goes on doing so while that reading is in doubt. */
  keepsOff?: true;
  /** "Everything off" is meant for it too. */
  yieldsToSweep?: boolean;
  /** A device that holds time is started for this long and renewed halfway, so that it stops if Bridle does. */
  leaseMs?: number;
  /** Of a return: what was left of the timed run that it interrupted. */
  resumeForMs?: number;
  /** Of a return: it ends an adjustment, and must not start a device that has stopped since. */
  whileRunning?: boolean;
  /** The device was given the time, and ends the run by itself. */
  timer?: "device";
  cause?: Cause;
  why?: string;
  run?: string;
  session?: string;
}

export function personOf({ id }: Caller): Holder {
  return { holder: holders.person, by: id, rank: ranks.person };
}

export function wantsOn(device: Device, { set }: Pick<Claim, "set">): boolean {
  return set !== undefined && isActive(device, set) === true;
}

export function stillOwes({ owes, lapse }: Claim): boolean {
  return owes !== undefined && lapse !== "paid";
}

/** A return is tried once. Only that of an essential output is pursued. */
export function isOneTryReturn(device: Device, { holder }: Claim): boolean {
  return holder === holders.return && !device.safety.essential;
}

/** The off, close or lock that it owes, or the rest of a bare number that a controller drives. Only these are ever paid early. */
export function offOwed(device: Device, { owes, lapse, kind }: Claim): State | undefined {
  const isOff = owes && (isActive(device, owes) ?? kind !== "controller") === false;
  return isOff && lapse !== "paid" ? owes : undefined;
}

export function clashes({ set }: Claim, other: State): boolean {
  return Object.entries(set ?? {}).some(([field, value]) => field in other && other[field] !== value);
}

/** The run that ends last, of those that were given a time. */
export function timedRunOf(device: Device, claims: readonly Claim[]): Claim | undefined {
  return claims
    .filter((claim) => claim.untilMs && !claim.kind && !claim.lapse && claim.set && offOwed(device, claim))
    .sort((a, b) => (b.untilMs ?? 0) - (a.untilMs ?? 0))[0];
}

/** Where a limit or an interlock sends an output: its safe state, unless that would leave it running. */
export function restingState(device: Device): State {
  const { safe } = device.safety;
  return safe !== "keep" && isActive(device, safe) === false ? safe : (powerState(device, "off") ?? {});
}

export function limitInWords({ name, safety }: Device, cause: Cause | undefined): string | undefined {
  if (cause === "max_on")
    return `${name} may run for at most ${formatDuration(safety.maxOnMs ?? 0)} at a time.`;
  if (cause !== "max_per_day") return undefined;
  return `${name} may run for at most ${formatDuration(safety.maxPerDayMs ?? 0)} in 24 hours.`;
}
