import { secondMs } from "../core/duration.js";
import type { Device } from "../devices/device.js";
import { isActive, kindTraits } from "../devices/kinds.js";
import type { Report } from "../devices/registry.js";
import type { Log } from "../observability/event-log.js";
import type { Timer } from "../store/timers.js";
import { shows } from "./changes.js";
import { type Hold, restingState } from "./hold.js";
import type { JudgeParts } from "./judge.js";

/** Acts on what outputs report: settles open commands, and times runs that Bridle only observed. */
export class OutputWatch {
  /** Timed runs that were seen to end early. One late or bouncing "off" must not make a run endless. */
  private readonly endedEarly = new Map<string, Timer<Hold>>();
  private stopped = false;

  constructor(private readonly parts: JudgeParts & { log: Log }) {
    parts.registry.on("report", (report) => this.onReport(report));
  }

  stop(): void {
    this.stopped = true;
  }

  /** A command has failed, and the run booked for it is taken back: the device may have started by itself meanwhile. */
  review(device: Device): void {
    const { registry, guardian } = this.parts;
    if (isActive(device, registry.state(device.id)) && !guardian.pursuing(device.id)) this.timeRun(device);
  }

  /** A newer command says how long the device runs. */
  forgetTimedRun(deviceId: string): void {
    this.endedEarly.delete(deviceId);
  }

  private onReport(report: Report): void {
    if (this.stopped || kindTraits[report.device.kind].features.length === 0) return;
    this.logChange(report);
    const wasInDoubt = this.parts.outputs.openCommand(report.device.id) !== undefined;
    if (report.source === "live") this.settle(report);
    this.trackRun(report, wasInDoubt);
  }

  private logChange({ device, values, before, source }: Report): void {
    const changed = Object.keys(values).filter(
      (field) => device.fields[field]?.settable && values[field] !== before[field],
    );
    if (changed.length === 0) return;
    const command = this.parts.outputs.openCommand(device.id);
    const pick = (state: Report["values"]) =>
      Object.fromEntries(changed.map((field) => [field, state[field]]));
    const isFirstSight = !command && changed.every((field) => before[field] === undefined);
    this.parts.log(
      isFirstSight ? "debug" : "info",
      "state",
      {
        device: device.id,
        before: pick(before),
        after: pick(values),
        source,
        why: command?.id ?? "observed",
      },
      { run: command?.origin.run, session: command?.origin.session },
    );
  }

  /** A live report after the wait for an answer is over tells how an `unknown` command left the device. */
  private settle({ device, values }: Report): void {
    const { outputs, guardian, journal, alerts, registry } = this.parts;
    const command = outputs.openCommand(device.id);
    if (!command || command.flying || !Object.keys(command.set).some((field) => field in values)) return;
    const obeyed = shows(device, registry.state(device.id), command.set);
    if (guardian.pursuing(device.id)) {
      if (!obeyed) return;
      guardian.abandon(device.id);
      guardian.release(device, command.set);
    }
    outputs.close(device.id, command);
    if (obeyed) {
      journal.conclude(
        command.id,
        { device: device.id, set: command.set, status: "confirmed" },
        command.origin,
      );
    }
    const finding = obeyed
      ? "has confirmed its last command"
      : "is answering again, and is not as it was last told to be";
    alerts.clear(`unknown:${device.id}`, `${device.name} ${finding}.`);
  }

  private trackRun({ device, values, before, source }: Report, wasInDoubt: boolean): void {
    const { guardian, outputs, ledger } = this.parts;
    const active = isActive(device, values);
    if (active) ledger.start(device);
    if (active === undefined || guardian.pursuing(device.id)) return;
    if (active) this.timeRun(device);
    if (active || outputs.openCommand(device.id)) return;
    // An ON that was never seen to arrive may yet do so, so only a run seen to end gives up its hold.
    const hold = guardian.holds.get(device.id);
    if (hold && !(source === "live" && !wasInDoubt && isActive(device, before))) return;
    if (hold?.payload.cause === "timed") this.endedEarly.set(device.id, hold);
    guardian.release(device, values);
  }

  private timeRun(device: Device): void {
    const { ledger, guardian, timeline, outputs } = this.parts;
    const { id } = device;
    const nowMs = timeline.nowMs();
    ledger.start(device);
    const timed = outputs.openCommand(id) ? undefined : this.endedEarly.get(id);
    this.endedEarly.delete(id);
    if (timed && timed.dueMs > nowMs && !guardian.holds.get(id)) guardian.holds.set(timed);

    const allowance = ledger.allowance(device);
    // A hold that is well past the allowance dates from before the config was tightened.
    if (
      !allowance ||
      (guardian.holds.get(id)?.dueMs ?? Number.POSITIVE_INFINITY) < nowMs + allowance.leftMs + secondMs
    )
      return;
    const payload = { set: restingState(device), cause: allowance.limit, timer: "host" } as const;
    guardian.holds.set({ id, dueMs: nowMs + allowance.leftMs, payload });
  }
}
