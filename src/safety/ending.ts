/** What "for ten minutes" means: it times a run, which ends in off, or ends by putting back what was there. */
import { dayMs, formatDuration } from "../core/duration.js";
import type { Device, State } from "../devices/device.js";
import { isActive } from "../devices/kinds.js";
import type { Timeline } from "../store/timeline.js";
import { type Refusal, refuse, shows } from "./changes.js";
import { type Claim, holders, timedRunOf } from "./claim.js";
import type { Claims } from "./claims.js";

export const timedCommandMaxMs = 366 * dayMs;

export interface Ending {
  kind: "planned";
  /** It is a run of this length. */
  runForMs?: number;
  /** What is put back when the time is up. */
  restore?: Pick<Claim, "resumeForMs" | "whileRunning"> & { owes: State };
  note?: string;
}

export function planEnding(
  device: Device,
  set: State,
  current: State,
  forMs: number | undefined,
  { claims, timeline }: { claims: Claims; timeline: Timeline },
): Ending | Refusal {
  if (forMs === undefined) return { kind: "planned" };
  if (!(forMs >= 1 && forMs <= timedCommandMaxMs)) {
    const longest = formatDuration(timedCommandMaxMs);
    return refuse("invalid", `A timed command lasts more than no time and at most ${longest}.`);
  }
  if ("press" in set) return refuse("invalid", `${device.name} cannot be held for a time.`);
  const active = isActive(device, set);
  if (active && !isActive(device, current)) return { kind: "planned", runForMs: forMs };

  // A second timed change restores the state from before the first.
  const pending = claims.get(device.id, holders.return);
  const awaited = pending?.kind ? pending.set : pending?.owes;
  const usual = { ...current, ...awaited };
  if (shows(device, usual, set)) {
    if (active) return { kind: "planned", runForMs: forMs };
    const staysSo = shows(device, current, set) && !claims.of(device.id).some(({ kind }) => kind);
    return { kind: "planned", note: staysSo ? "It was already so, and will stay so afterwards." : undefined };
  }
  const owes: State = { ...awaited };
  for (const field of Object.keys(set)) {
    const value = usual[field];
    if (value === undefined) {
      const reason = `I do not know the present state of ${device.name}, so I could not put it back.`;
      return refuse("no_reading", reason);
    }
    owes[field] = value;
  }

  const restore = { owes, resumeForMs: pending?.resumeForMs };
  if (active !== false) {
    return { kind: "planned", restore: { ...restore, whileRunning: active ?? pending?.whileRunning } };
  }
  if (awaited && !pending?.whileRunning) return { kind: "planned", restore };
  const dueMs = timedRunOf(device, claims.of(device.id))?.untilMs;
  const leftMs = dueMs && Math.floor(dueMs - timeline.nowMs());
  if (claims.get(device.id, holders.debt) || (leftMs ?? 1) <= 0) {
    return { kind: "planned", note: "It was already being stopped, and will stay off afterwards." };
  }
  return { kind: "planned", restore: { ...restore, resumeForMs: leftMs } };
}
