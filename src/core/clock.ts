import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { BridleError } from "./errors.js";
import { earliestRealMs, TimeService } from "./time-service.js";
import { VouchedTime } from "./vouched-time.js";

export type Cancel = () => void;

export interface Clock {
  /** Changes when the board reboots, not when the process restarts. */
  readonly bootId: string;
  /** Counts from the board's boot, so it means the same to the next process. Use it for durations. */
  monotonicMs(): number;
  wallMs(): number;
  /** False until the time of day is known to be right. A board with no clock chip boots with a stale one. */
  isWallTrusted(): boolean;
  /** A time service is running, so a network that has just come back may soon bring the right time. */
  expectsTrust?(): boolean;
  /** Takes a person's word that this is the time of day. Call it through `vouchFor`. */
  vouch?(wallMs: number): void;
  /** An `idle` timer does not keep the process running. */
  after(delayMs: number, run: () => void, options?: { idle?: boolean }): Cancel;
}

const bootIdFile = "/proc/sys/kernel/random/boot_id";
const timeoutMaxMs = 2 ** 31 - 1;

const agreesWithinMs = 2 * 60_000;

/** With `trusted`, something that Bridle cannot see keeps the time. A person's word for it is kept in `folder`. */
export function systemClock({ trusted }: { trusted?: boolean } = {}, folder?: string): Clock {
  const monotonicMs = () => Number(process.hrtime.bigint()) / 1e6;
  const service = new TimeService();
  // Without a boot id every start counts as a reboot, which ends holds early and never late.
  const bootId = existsSync(bootIdFile) ? readFileSync(bootIdFile, "utf8").trim() : randomUUID();
  const vouched = new VouchedTime(bootId, folder);
  const isKeptRight = () => {
    const isRight = trusted ?? service.hasSynchronised();
    if (isRight) vouched.wallAtBootMs = undefined;
    return isRight;
  };
  if (vouched.wallAtBootMs !== undefined) isKeptRight();
  return {
    bootId,
    monotonicMs,
    // Setting the system's clock takes root, so a time that was vouched for is counted on from the boot.
    wallMs: () =>
      vouched.wallAtBootMs === undefined ? Date.now() : Math.round(vouched.wallAtBootMs + monotonicMs()),
    isWallTrusted: () => isKeptRight() || vouched.wallAtBootMs !== undefined,
    vouch(wallMs) {
      if (!isKeptRight()) vouched.set(wallMs - monotonicMs());
      else if (Math.abs(wallMs - Date.now()) > agreesWithinMs) {
        const fix = "If that is wrong, set the system's clock.";
        throw new BridleError(
          "bad_input",
          `This board keeps its own time, which is ${isoTime(Date.now())}. ${fix}`,
        );
      }
    },
    expectsTrust: () => trusted === undefined && service.isRunning(),
    after(delayMs, run, options) {
      const dueMs = monotonicMs() + delayMs;
      // Node's timers can wake a little early, and overflow after 24 days.
      const arm = (): NodeJS.Timeout => {
        const timer = setTimeout(wake, Math.min(Math.max(Math.ceil(dueMs - monotonicMs()), 0), timeoutMaxMs));
        return options?.idle ? timer.unref() : timer;
      };
      const wake = () => {
        if (monotonicMs() >= dueMs) run();
        else timeout = arm();
      };
      let timeout = arm();
      return () => clearTimeout(timeout);
    },
  };
}

export interface ClockStatus {
  now: string;
  trusted: boolean;
}

export function clockStatus(clock: Clock): ClockStatus {
  const trusted = clock.isWallTrusted();
  return { now: isoTime(clock.wallMs()), trusted };
}

export function vouchFor(clock: Clock, wallMs: number): void {
  if (!clock.vouch) throw new BridleError("forbidden", "This runtime's clock cannot be set.");
  if (wallMs < earliestRealMs || wallMs >= Date.UTC(2100, 0)) {
    throw new BridleError("bad_input", `It cannot be ${isoTime(wallMs)}. Give today's date and time.`);
  }
  clock.vouch(wallMs);
}

export function every(clock: Clock, periodMs: number, run: () => void): Cancel {
  const tick = () => {
    cancel = clock.after(periodMs, tick);
    run();
  };
  let cancel = clock.after(periodMs, tick);
  return () => cancel();
}

/** Resolves after the delay, or at once when the signal aborts. Never rejects. */
export function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const wake = () => {
      cancel();
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const cancel = clock.after(delayMs, wake);
    signal?.addEventListener("abort", wake);
  });
}

/** What `work` gives, or undefined if that takes too long. The work itself goes on. */
export async function within<T>(clock: Clock, limitMs: number, work: Promise<T>): Promise<T | undefined> {
  let cancel: Cancel | undefined;
  const expiry = new Promise<undefined>((resolve) => {
    cancel = clock.after(limitMs, () => resolve(undefined));
  });
  try {
    return await Promise.race([work, expiry]);
  } finally {
    cancel?.();
  }
}

export function isoTime(wallMs: number): string {
  return new Date(wallMs).toISOString();
}

/** To a hundredth of a millisecond, for logs. */
export function elapsedMs(clock: Clock, sinceMs: number): number {
  return Math.round((clock.monotonicMs() - sinceMs) * 100) / 100;
}
