import { type Caller, systemCaller } from "../core/caller.js";
import { minuteMs, secondMs } from "../core/duration.js";
import { newId } from "../core/ids.js";
import type { State } from "../devices/device.js";
import { isActive } from "../devices/kinds.js";
import type { DeviceRegistry } from "../devices/registry.js";
import type { Alerts } from "../observability/alerts.js";
import { DurableTimers, type Timer, type TimerParts } from "../store/timers.js";
import { overlaps } from "./changes.js";
import type { CommandOutcome, CommandRequest, RefusalCode } from "./command.js";
import type { Verdict } from "./judge.js";

/** Refusals that pass by themselves, as when a link is still connecting after a boot. */
const passingCodes: RefusalCode[] = ["unknown_device", "unavailable", "unsettled", "no_reading", "min_off"];
const patienceMs = 15 * minuteMs;
const lookAgainMs = secondMs;

/** Puts an earlier state back, as an ordinary command. */
export interface Restore {
  set: State;
  afterMs: number;
  /** What was left of a timed run that this command interrupted. */
  forMs?: number;
  /** It ends an adjustment, such as a speed, and must not start a device that has stopped since. */
  whileRunning?: boolean;
}

interface Delayed extends Omit<Restore, "afterMs"> {
  caller: Caller;
  /** Makes it run once, however often a crash brings its timer back. */
  key: string;
  stopCount: number;
  run?: string;
  session?: string;
}

interface GateDoor {
  vet(request: CommandRequest): Verdict;
  submit(request: CommandRequest): Promise<CommandOutcome>;
}

/** The command that ends "off for ten minutes", or an `on_boot` state: one a device, through the gate like any other. */
export class DelayedCommands {
  readonly timers: DurableTimers<Delayed>;
  private readonly waits = new Map<string, () => void>();

  constructor(
    private readonly parts: TimerParts & { alerts: Alerts; registry: DeviceRegistry },
    private readonly gate: () => GateDoor,
  ) {
    this.timers = new DurableTimers<Delayed>(parts, {
      kind: "delayed",
      expiresOnReboot: false,
      onDue: (timer) => {
        const restMs = parts.registry.device(timer.id)?.safety.minOffMs ?? 0;
        void this.send(timer, parts.timeline.nowMs() + restMs + patienceMs);
      },
    });
  }

  /**
   * A newer command drops the delayed one, unless `newSet` leaves all of its fields alone. Returns how to
   * undo this.
   */
  replace(
    deviceId: string,
    restore: Restore | undefined,
    { caller, stopCount, run, session }: Pick<CommandRequest, "caller" | "stopCount" | "run" | "session">,
    newSet?: State,
  ): () => void {
    const earlier = this.timers.get(deviceId);
    if (restore) {
      const { afterMs, ...command } = restore;
      const payload = { ...command, caller, key: newId("delayed"), stopCount, run, session };
      this.timers.set({ id: deviceId, dueMs: this.parts.timeline.nowMs() + afterMs, payload });
    } else if (!newSet || overlaps(earlier?.payload.set ?? {}, newSet)) {
      this.timers.clear(deviceId);
    }
    return () => {
      if (earlier) this.timers.set(earlier);
      else this.timers.clear(deviceId);
    };
  }

  stop(): void {
    this.timers.stop();
    for (const cancel of this.waits.values()) cancel();
  }

  private async send(timer: Timer<Delayed>, giveUpMs: number): Promise<void> {
    const { clock, timeline, alerts, registry } = this.parts;
    this.waits.get(timer.id)?.();
    this.waits.delete(timer.id);
    if (this.timers.get(timer.id) !== timer) return;
    const device = registry.device(timer.id);
    const isRunning = device && isActive(device, registry.state(device.id));
    if (timer.payload.whileRunning && isRunning === false) return this.timers.clear(timer.id);
    const request = {
      ...timer.payload,
      device: timer.id,
      approved: true,
      expiresMs: clock.monotonicMs() + minuteMs,
    };
    const verdict = this.gate().vet(request);
    const isUnsure = timer.payload.whileRunning && isRunning === undefined;
    // At boot an interlock may be waiting for another device's `on_boot`.
    const isBoot = timer.payload.caller.id === systemCaller.id;
    const mayPass =
      verdict.kind === "refused" &&
      (passingCodes.includes(verdict.code) || (isBoot && verdict.code === "interlock"));
    if ((mayPass || isUnsure) && timeline.nowMs() < giveUpMs) {
      this.waits.set(
        timer.id,
        clock.after(lookAgainMs, () => void this.send(timer, giveUpMs)),
      );
      return;
    }
    if (isUnsure) return this.timers.clear(timer.id);
    const { status, reason } = await this.gate().submit(request);
    if (this.timers.get(timer.id) === timer) this.timers.clear(timer.id);
    if (status === "refused" || status === "failed") {
      alerts.raise(
        `refused:${timer.id}`,
        `${device?.name ?? timer.id} was not put back as planned. ${reason}`,
      );
    }
  }
}
