import { systemCaller } from "../core/caller.js";
import { type Cancel, type Clock, within } from "../core/clock.js";
import { minuteMs, secondMs } from "../core/duration.js";
import type { Device, State } from "../devices/device.js";
import { isActive } from "../devices/kinds.js";
import type { Links } from "../devices/links.js";
import type { DeviceRegistry } from "../devices/registry.js";
import type { Alerts } from "../observability/alerts.js";
import type { Log } from "../observability/event-log.js";
import type { Store } from "../store/store.js";
import type { Chore } from "../store/sweep.js";
import type { Timeline } from "../store/timeline.js";
import { Approvals, type CommandSubject } from "./approvals.js";
import { type Claim, holders, offOwed } from "./claim.js";
import { Claims } from "./claims.js";
import type { CommandOutcome, CommandRequest, Queued } from "./command.js";
import type { SafetyConfig } from "./config.js";
import { type Control, controlOf, type RunningTimer, timerOf } from "./control.js";
import { EmergencyStop } from "./emergency-stop.js";
import { Gate, type GateParts } from "./gate.js";
import { Guardian } from "./guardian.js";
import { InterlockWatch } from "./interlock-watch.js";
import { Interlocks } from "./interlocks.js";
import { Journal } from "./journal.js";
import { Keeper } from "./keeper.js";
import type { Latch } from "./latch.js";
import { Ledger } from "./ledger.js";
import { OutputAlerts } from "./output-alerts.js";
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
  /** The role that a listed caller has now. */
  roleOf(id: string): string | undefined;
}

/** Wires this folder together, and is all that the rest of Bridle sees of it. */
export class Safety {
  readonly gate: Gate;
  readonly claims: Claims;
  readonly keeper: Keeper;
  readonly outputAlerts: OutputAlerts;
  readonly journal: Journal;
  readonly roles: Roles;
  readonly approvals: Approvals;
  readonly emergencyStop: EmergencyStop;
  /** Whether a rule or a controller acts on this device's readings. */
  isReliedOn: (deviceId: string) => boolean = () => false;
  /** Takes over a person's run that has to wait its turn. */
  enqueue?: (request: CommandRequest) => Promise<Queued | CommandOutcome | undefined>;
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
    const roles = new Roles(config.roles, given.roleOf);
    const claims = new Claims(given);
    for (const [id, leftMs] of claims.cutShortMs) ledger.chargeHiddenTime(id, leftMs);
    const interlocks = new Interlocks(registry, outputs);
    const base = {
      ...given,
      journal,
      ledger,
      outputs,
      claims,
      interlocks,
      outputAlerts: new OutputAlerts({ ...given, claims, interlocks }),
      queues: new DeviceQueues(),
      runner: new Runner({ ...given, confirmWithinMs: config.commands.confirm_within }),
    };
    const approvals = new Approvals({ ...given, roles, stopState, config: config.approvals });
    this.parts = {
      ...base,
      guardian: new Guardian(base),
      roles,
      approvals,
      stopState,
      rivals: new Map(),
    };
    this.gate = new Gate(this.parts);
    this.keeper = new Keeper(this.parts, this.gate);
    this.claims = claims;
    this.outputAlerts = base.outputAlerts;
    this.journal = journal;
    this.roles = roles;
    this.approvals = approvals;
    this.emergencyStop = new EmergencyStop(this.parts, latch, config.stop.when);
    // In this order, so that interlocks are judged once a report has settled its command.
    this.outputWatch = new OutputWatch({ ...this.parts, log, keeper: this.keeper });
    this.interlockWatch = new InterlockWatch(this.parts);
    this.sensorWatch = new SensorWatch({ ...this.parts, isReliedOn: (id) => this.isReliedOn(id) });

    // A device that gives no answer sends no report that would start the watch on its interlocks.
    this.gate.on(
      "cleared",
      ({ device, protective }) => protective || this.interlockWatch.enforceAround(device),
    );
    this.emergencyStop.on("resumed", () => {
      for (const { device } of claims.all()) this.keeper.touch(device);
    });
    this.gate.on("outcome", ({ device: id, status }) => {
      const device = registry.device(id);
      if (!device || status === "refused" || status === "needs_approval") return;
      if (status === "failed") this.outputWatch.review(device);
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
    const { ledger, timeline, registry, clock } = this.parts;
    this.emergencyStop.start();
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
    for (const device of registry.devices()) {
      if (ledger.isRunning(device.id)) ledger.start(device);
      this.outputWatch.review(device);
    }
    this.keeper.start();
    this.interlockWatch.enforceAll();
    this.sensorWatch.start();
  }

  /**
   * Pays every off that is owed, since nobody will be here when it falls due. What is not confirmed stays owed.
   * For a reload, `fateOf` says which outputs the next config takes over as they are, and which it leaves out.
   */
  async stop(fateOf: (device: Device) => "kept" | "removed" | undefined = () => undefined): Promise<void> {
    const { guardian, queues, ledger, clock, claims, registry, outputs } = this.parts;
    this.gate.close();
    this.keeper.stop();
    this.cancelBootWindow?.();
    const moves = new Map<string, State>();
    for (const device of registry.devices()) {
      const fate = fateOf(device);
      const mayRun = outputs.isRunning(device) || isActive(device, registry.state(device.id)) === undefined;
      const safe = fate === "removed" && mayRun ? this.emergencyStop.stopStateOf(device) : undefined;
      const set = fate === "kept" ? undefined : (this.owedAtShutdown(device, fate === "removed") ?? safe);
      if (!set) continue;
      moves.set(device.id, set);
      for (const claim of claims.of(device.id))
        if (claim.kind && !claim.untilMs && offOwed(device, claim)) claims.put({ ...claim, lapse: "paid" });
    }
    this.emergencyStop.sendSafe(({ id }) => moves.get(id), "shutdown", systemCaller);
    const isKept = (id: string) => {
      const device = registry.device(id);
      return device !== undefined && fateOf(device) === "kept";
    };
    await within(clock, shutdownWaitMs, Promise.all([guardian.idle(isKept), queues.idle()]));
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

  /** An essential output keeps running to its own deadline, unless nothing will ever reach it again. */
  owedAtShutdown(device: Device, isForGood = false): State | undefined {
    const isDue = ({ holder }: Claim) => isForGood || !device.safety.essential || holder === holders.limit;
    const owing =
      this.claims.get(device.id, holders.debt) ??
      this.claims.of(device.id).find((claim) => isDue(claim) && offOwed(device, claim));
    return owing?.owes;
  }

  /** From now on the gate starts none of these while another of them runs. */
  keepApart(ids: string[]): void {
    const { rivals } = this.parts;
    for (const id of ids) {
      rivals.set(id, new Set([...(rivals.get(id) ?? []), ...ids.filter((other) => other !== id)]));
    }
  }

  timers(): RunningTimer[] {
    return [...new Set(this.claims.all().map(({ device }) => device))].flatMap(
      (id) => this.timerOf(id) ?? [],
    );
  }

  timerOf(id: string): RunningTimer | undefined {
    const device = this.claims.of(id).length > 0 ? this.parts.registry.device(id) : undefined;
    return device && timerOf(device, this.parts);
  }

  controlOf(device: Device): Control | undefined {
    return controlOf(device, this.parts);
  }

  *prune(retention: { keepMs: number; rowsMax: number }): Chore {
    yield* this.journal.prune(retention);
    this.approvals.prune(retention.keepMs);
    this.parts.ledger.prune();
  }
}
