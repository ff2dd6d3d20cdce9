/** Who holds an output and until when, as people and the API see it. */
import { isoTime } from "../core/clock.js";
import type { Device } from "../devices/device.js";
import { holders, isSuspension, type Rank, ranks, timedRunOf, wantsOn } from "./claim.js";
import type { JudgeParts } from "./judge.js";

export interface Control {
  /** A caller's id, a rule's name, `interlock`, `max_on` or `emergency stop`. */
  by: string;
  rank: Rank;
  /** In ISO 8601. */
  until?: string;
  /** Who takes over. */
  next?: string;
  /** The holder's own id, such as `automation:frost`. */
  holder?: string;
}

export function controlOf(
  device: Device,
  { claims, clock, timeline, interlocks, stopState }: JudgeParts,
): Control | undefined {
  if (claims.of(device.id).length === 0) return undefined;
  const [first, second] = claims.ranked(device.id);
  const suspension = claims.of(device.id).find(isSuspension);
  if (suspension && (!first || first.rank >= ranks.idle))
    return { by: "max_on", rank: ranks.limit, next: suspension.by };
  if (!first) return undefined;
  const { by, rank, holder, untilMs } = first;
  if (wantsOn(device, first) && interlocks.breach(device))
    return { by: "interlock", rank: ranks.limit, next: by };
  if (wantsOn(device, first) && first.kind && stopState().latched)
    return { by: "emergency stop", rank: ranks.stop, next: by };
  const until = untilMs === undefined ? undefined : isoTime(clock.wallMs() + untilMs - timeline.nowMs());
  return { by, rank, until, next: second?.by, holder };
}

/** A timer that is running on a device. */
export interface RunningTimer {
  device: string;
  leftMs: number;
  /** Who ends it if this process dies: the device itself, or nobody until Bridle is back. */
  timer: "device" | "host";
  /** It ends a run. Otherwise it is a limit, or puts an earlier state back. */
  isRun: boolean;
  session?: string;
}

export function timerOf(device: Device, { claims, timeline }: JudgeParts): RunningTimer | undefined {
  const { id } = device;
  const run = timedRunOf(device, claims.of(id));
  const pause = claims.get(id, holders.return);
  const [ending] = [claims.get(id, holders.debt), run, claims.get(id, holders.limit)]
    .flatMap((claim) => claim ?? [])
    .sort((a, b) => (a.untilMs ?? 0) - (b.untilMs ?? 0));
  const running = ending ?? (pause?.owes || pause?.kind ? pause : undefined);
  if (!running) return undefined;
  const leftMs = running.kind ? 0 : Math.max(Math.round((running.untilMs ?? 0) - timeline.nowMs()), 0);
  return {
    device: id,
    leftMs,
    timer: running.timer ?? "host",
    isRun: running === run,
    session: running.session,
  };
}
