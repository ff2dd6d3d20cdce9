import { systemCaller } from "../core/caller.js";
import { type Cancel, type Clock, within } from "../core/clock.js";
import { minuteMs, secondMs } from "../core/duration.js";
import type { Device } from "../devices/device.js";
import type { Links } from "../devices/links.js";
import type { DeviceRegistry } from "../devices/registry.js";
import type { Alerts } from "../observability/alerts.js";
import type { Log } from "../observability/event-log.js";
import type { Store } from "../store/store.js";
import type { Chore } from "../store/sweep.js";
import type { Timeline } from "../store/timeline.js";
import { Approvals, type CommandSubject } from "./approvals.js";
import type { SafetyConfig } from "./config.js";
import { DelayedCommands } from "./delayed.js";
import { EmergencyStop } from "./emergency-stop.js";
import { Gate, type GateParts } from "./gate.js";
import { Guardian } from "./guardian.js";
import { InterlockWatch } from "./interlock-watch.js";
import { Interlocks } from "./interlocks.js";
import { Journal } from "./journal.js";
import type { Latch } from "./latch.js";
import { Ledger } from "./ledger.js";
import { OutputWatch } from "./output-watch.js";
import { Outputs } from "./outputs.js";
import { DeviceQueues } from "./queues.js";
import { applyOnBoot, bootWindowMs, reopenCommands } from "./recovery.js";
import { Roles } from "./roles.js";
import { Runner } from "./runner.js";
import { SensorWatch } from "./sensor-watch.js";

const shutdownWaitMs = 5 * secondMs;

export interface SafetyParts {
  clock: Clock;
  store: Store;
  timeline: Timeline;
  registry: DeviceRegistry;
  links: Links;
  log: Log;
  alerts: Alerts;
  latch: Latch;
  config: SafetyConfig;
}

/** A timer that is running on a device. */
export interface RunningTimer {
  device: string;
  leftMs: number;
  /** Who ends it if this process dies: the device itself, or nobody until Bridle is back. */
  timer: "device" | "host";
  /** It ends a run. Otherwise it puts an earlier state back. */
  isRun: boolean;
  session?: string;
}

/** Wires this folder together, and is all that the rest of Bridle sees of it. */
export class Safety {
  readonly gate: Gate;
  readonly journal: Journal;
  readonly roles: Roles;
  readonly approvals: Approvals;
  readonly emergencyStop: EmergencyStop;
  private readonly parts: GateParts;
  private readonly outputWatch: OutputWatch;
  private readonly interlockWatch: InterlockWatch;
  private readonly sensorWatch: SensorWatch;
  private cancelBootWindow: Cancel | undefined;

  /** Construct it before the links start, so that it hears their first reports. */
  constructor(given: SafetyParts) {
    const { store, clock, timeline, registry, log, config, latch } = given;
    const stopState = () => this.emergencyStop.state();
    const journal = new Journal(store, clock, log, timeline);
    const ledger = new Ledger(store, timeline, clock);
    const outputs = new Outputs(registry, ledger);
    const roles = new Roles(config.roles);
    const base = {
      ...given,
      journal,
      ledger,
      outputs,
      interlocks: new Interlocks(registry, outputs),
      queues: new DeviceQueues(),
      runner: new Runner({ ...given, confirmWithinMs: config.commands.confirm_within }),
    };
    const approvals = new Approvals({ ...given, roles, stopState, config: config.approvals });
    const delayed = new DelayedCommands(given, () => this.gate);
    this.parts = {
      ...base,
      guardian: new Guardian(base),
      roles,
      approvals,
      delayed,
      stopState,
      rivals: new Map(),
    };
    this.gate = new Gate(this.parts);
    this.journal = journal;
    this.roles = roles;
    this.approvals = approvals;
    this.emergencyStop = new EmergencyStop(this.parts, latch, config.stop.when);
    // In this order, so that interlocks are judged once a report has settled its command.
    this.outputWatch = new OutputWatch({ ...this.parts, log });
    this.interlockWatch = new InterlockWatch(this.parts);
    this.sensorWatch = new SensorWatch(this.parts);

    // A device that gives no answer sends no report that would start the watch on its interlocks.
    this.gate.on("sending", (device) => this.interlockWatch.enforceAround(device));
    this.gate.on("outcome", ({ device: id, status }) => {
      const device = registry.device(id);
      if (!device || status === "refused" || status === "needs_approval") return;
      if (status === "failed") this.outputWatch.review(device);
      else this.outputWatch.forgetTimedRun(id);
      this.interlockWatch.enforceAround(device);
    });
    approvals.onApproved("command", ({ id, subject, caller, stopCount, run, session }) =>
      this.gate.submit({
        ...(subject as CommandSubject),
        ...{ caller, stopCount, run, session },
        key: id,
        approved: true,
        expiresMs: clock.monotonicMs() + minuteMs,
      }),
    );
    reopenCommands(this.parts);
  }

  /** Call it once the links have been started, and before any caller is admitted. */
  start(): void {
    const { guardian, delayed, ledger, timeline, registry, clock } = this.parts;
    this.emergencyStop.start();
    const overdue = new Set(
      guardian.holds
        .all()
        .filter(({ dueMs }) => dueMs <= timeline.nowMs())
        .map(({ id }) => id),
    );
    if (timeline.owesBoot && !this.emergencyStop.state().latched) {
      const booted = new Set<string>();
      const boot = (devices: Device[]) => {
        for (const { id } of devices) booted.add(id);
        applyOnBoot(devices, this.parts, this.emergencyStop);
      };
      const bootLatecomer = (device: Device) => booted.has(device.id) || boot([device]);
      boot(registry.devices());
      registry.on("device", bootLatecomer);
      this.cancelBootWindow = clock.after(bootWindowMs, () => registry.off("device", bootLatecomer));
    }
    timeline.owesBoot = false;
    for (const device of registry.devices()) if (ledger.isRunning(device.id)) ledger.start(device);
    const heldFirst = registry.devices().filter(({ id }) => overdue.has(id));
    for (const { id } of this.parts.interlocks.dependantsFirst(heldFirst)) guardian.endHold(id);
    guardian.holds.start();
    delayed.timers.start();
    this.interlockWatch.enforceAll();
    this.sensorWatch.start();
  }

  /** Sends held outputs safe, since nobody will be here at their deadline. What is not confirmed stays owed. */
  async stop(isHandedOver: (deviceId: string) => boolean = () => false): Promise<void> {
    const { guardian, delayed, queues, ledger, clock } = this.parts;
    this.gate.close();
    this.cancelBootWindow?.();
    delayed.stop();
    const owed = ({ id, safety }: Device) => {
      const hold = guardian.holds.get(id)?.payload;
      return isHandedOver(id) || (safety.essential && hold?.cause === "timed") ? undefined : hold?.set;
    };
    this.emergencyStop.sendSafe(owed, "shutdown", systemCaller);
    await within(clock, shutdownWaitMs, Promise.all([guardian.idle(), queues.idle()]));
    for (const part of [
      this.outputWatch,
      this.interlockWatch,
      this.sensorWatch,
      this.emergencyStop,
      guardian,
    ]) {
      part.stop();
    }
    await within(clock, secondMs, queues.idle());
    ledger.stop();
  }

  /** From now on the gate starts none of these while another of them runs. */
  keepApart(ids: string[]): void {
    const { rivals } = this.parts;
    for (const id of ids) {
      rivals.set(id, new Set([...(rivals.get(id) ?? []), ...ids.filter((other) => other !== id)]));
    }
  }

  timers(): RunningTimer[] {
    const { guardian, delayed, registry } = this.parts;
    const ids = new Set([...guardian.holds.all(), ...delayed.timers.all()].map(({ id }) => id));
    return [...ids].filter((id) => registry.device(id)).flatMap((id) => this.timerOf(id) ?? []);
  }

  timerOf(device: string): RunningTimer | undefined {
    const { guardian, delayed, timeline } = this.parts;
    const hold = guardian.holds.get(device);
    const running = hold ?? delayed.timers.get(device);
    if (!running) return undefined;
    const leftMs = Math.max(Math.round(running.dueMs - timeline.nowMs()), 0);
    return {
      device,
      leftMs,
      timer: hold?.payload.timer ?? "host",
      isRun: hold?.payload.cause === "timed",
      session: running.payload.session,
    };
  }

  *prune(retention: { keepMs: number; rowsMax: number }): Chore {
    yield* this.journal.prune(retention);
    this.approvals.prune(retention.keepMs);
    this.parts.ledger.prune();
  }
}
