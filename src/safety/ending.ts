/** What "for ten minutes" means: it times a run, which ends in off, or ends by putting back what was there. */
import { dayMs, formatDuration } from "../core/duration.js";
import type { Device, State } from "../devices/device.js";
import { isActive } from "../devices/kinds.js";
import type { Timeline } from "../store/timeline.js";
import { type Refusal, refuse, shows } from "./changes.js";
import type { DelayedCommands, Restore } from "./delayed.js";
import type { Guardian } from "./guardian.js";

export const timedCommandMaxMs = 7 * dayMs;

export type Ending = { kind: "planned"; runForMs?: number; restore?: Restore; note?: string } | Refusal;

interface EndingParts {
  guardian: Guardian;
  delayed: DelayedCommands;
  timeline: Timeline;
}

export function planEnding(
  device: Device,
  set: State,
  current: State,
  forMs: number | undefined,
  { guardian, delayed, timeline }: EndingParts,
): Ending {
  if (forMs === undefined) return { kind: "planned" };
  if (!(forMs >= 1 && forMs <= timedCommandMaxMs)) {
    const longest = formatDuration(timedCommandMaxMs);
    return refuse("invalid", `A timed command lasts more than no time and at most ${longest}.`);
  }
  if (device.kind === "button") return refuse("invalid", `${device.name} cannot be held for a time.`);
  const active = isActive(device, set);
  if (active && !isActive(device, current)) return { kind: "planned", runForMs: forMs };

  // A second pause goes back to what the first would have, not to the first pause.
  const pending = delayed.timers.get(device.id)?.payload;
  const usual = { ...current, ...pending?.set };
  if (shows(device, usual, set)) {
    if (active) return { kind: "planned", runForMs: forMs };
    const note = shows(device, current, set) ? "It was already so, and will stay so afterwards." : undefined;
    return { kind: "planned", note };
  }
  const earlier: State = { ...pending?.set };
  for (const field of Object.keys(set)) {
    const value = usual[field];
    if (value === undefined) {
      const reason = `I do not know the present state of ${device.name}, so I could not put it back.`;
      return refuse("no_reading", reason);
    }
    earlier[field] = value;
  }

  const restore = { set: earlier, afterMs: forMs, forMs: pending?.forMs };
  if (active !== false) {
    return { kind: "planned", restore: { ...restore, whileRunning: active ?? pending?.whileRunning } };
  }
  const hold = guardian.holds.get(device.id);
  if (!hold || (pending && !pending.whileRunning)) return { kind: "planned", restore };
  const leftMs = Math.floor(hold.dueMs - timeline.nowMs());
  if (leftMs <= 0) {
    return { kind: "planned", note: "It was already being stopped, and will stay off afterwards." };
  }
  return {
    kind: "planned",
    restore: { ...restore, forMs: hold.payload.cause === "timed" ? leftMs : undefined },
  };
}
