import { type Cancel, every } from "../core/clock.js";
import { formatDuration, secondMs } from "../core/duration.js";
import type { Device } from "../devices/device.js";
import { isActive, kindTraits } from "../devices/kinds.js";
import { type Report, staleAfterDefaultMs } from "../devices/registry.js";
import type { Log } from "../observability/event-log.js";
import { shows } from "./changes.js";
import { restingState } from "./guardian.js";
import type { JudgeParts } from "./judge.js";

/** How long a run that outlasted a restart may go on before its sensors have been heard again. */
const startGraceMs = 10 * secondMs;
const staleSweepMs = 30 * secondMs;

/** Acts on what devices report: settles open commands, times runs that Bridle only observed, and enforces interlocks. */
export class Watch {
  private readonly rechecks = new Map<string, Cancel>();
  private readonly startedMs: number;
  private cancelSweep: Cancel | undefined;
  private stopped = false;

  constructor(private readonly parts: JudgeParts & { log: Log }) {
    this.startedMs = parts.clock.monotonicMs();
    parts.registry.on("report", (report) => this.onReport(report));
    parts.registry.on("presence", (device) => this.enforceAround(device));
    parts.registry.on("removed", (removed) => {
      for (const device of parts.registry.devices()) if (device.id !== removed.id) this.enforce(device);
    });
  }

  start(): void {
    for (const device of this.parts.registry.devices()) this.enforce(device);
    this.cancelSweep = every(this.parts.clock, staleSweepMs, () => {
      for (const device of this.parts.registry.devices()) this.checkSensor(device);
    });
  }

  stop(): void {
    this.stopped = true;
    this.cancelSweep?.();
    for (const cancel of this.rechecks.values()) cancel();
  }

  /** Cuts the device off if it runs against its interlocks, and otherwise looks again when a reading would go stale. */
  enforce(device: Device): void {
    const { interlocks, outputs, guardian, registry, clock } = this.parts;
    if (device.safety.requires.length === 0 || this.stopped) return;
    this.rechecks.get(device.id)?.();
    this.rechecks.delete(device.id);
    if (!outputs.isRunning(device) || guardian.pursuing(device.id)) return;

    // Cutting off an essential device does harm of its own, so its sensors get as long as they would have had.
    const graceMs = device.safety.essential ? staleAfterDefaultMs : startGraceMs;
    const graceLeftMs = this.startedMs + graceMs - clock.monotonicMs();
    const notHeardYet = (subject: Device | undefined, field: string) =>
      graceLeftMs > 0 &&
      (!subject || (registry.reading(subject.id, field)?.source ?? "retained") === "retained");
    const breach = interlocks.breach(device, { excuse: notHeardYet });
    if (breach) return void guardian.cutOff(device, "interlock", breach.reason);

    const freshForMs = interlocks
      .subjects(device)
      .map(({ device: { id }, field }) => registry.freshForMs(id, field));
    const nextMs = Math.min(...[graceLeftMs, ...freshForMs].filter((leftMs) => leftMs > 0));
    if (Number.isFinite(nextMs)) {
      this.rechecks.set(
        device.id,
        clock.after(nextMs, () => this.enforce(device)),
      );
    }
  }

  private onReport(report: Report): void {
    if (this.stopped) return;
    const { device } = report;
    if (kindTraits[device.kind].features.length === 0) this.checkSensor(device);
    else {
      this.logChange(report);
      const wasInDoubt = this.parts.outputs.openCommand(device.id) !== undefined;
      if (report.source === "live") this.settle(report);
      this.trackRun(report, wasInDoubt);
    }
    this.enforceAround(device);
  }

  private enforceAround(device: Device): void {
    this.enforce(device);
    for (const dependant of this.parts.interlocks.dependants(device.id)) this.enforce(dependant);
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
    const { ledger, guardian, timeline, outputs } = this.parts;
    const active = isActive(device, values);
    if (active === undefined || guardian.pursuing(device.id)) return;
    const hold = guardian.holds.get(device.id);
    if (active) {
      ledger.start(device);
      const allowance = hold ? undefined : ledger.allowance(device);
      if (!allowance) return;
      const payload = { set: restingState(device), cause: allowance.limit, timer: "host" } as const;
      guardian.holds.set({ id: device.id, dueMs: timeline.nowMs() + allowance.leftMs, payload });
    } else if (!outputs.openCommand(device.id)) {
      // An ON that was never seen to arrive may yet do so, so only a run seen to end gives up its hold.
      const seenToEnd = source === "live" && !wasInDoubt && isActive(device, before);
      if (!hold || seenToEnd) guardian.release(device, values);
    }
  }

  /** Watches the sensors that something rests on, or that were given limits. Others may rightly report once a day. */
  private checkSensor(device: Device): void {
    const { registry, interlocks, alerts, clock } = this.parts;
    const { main, features } = kindTraits[device.kind];
    if (features.length > 0) return;
    const doubt = registry.doubt(device.id, main);
    const key = `stale:${device.id}`;
    const reading = registry.reading(device.id, main);
    if (!doubt) alerts.clear(key, `${device.name} is reporting again.`);
    if (doubt === "impossible")
      alerts.raise(key, `${device.name} reads ${reading?.value}, which is impossible.`);
    if (!doubt || doubt === "impossible") return;
    if (device.staleAfterMs === undefined && interlocks.dependants(device.id).length === 0) return;
    const staleAfterMs = device.staleAfterMs ?? staleAfterDefaultMs;
    if (clock.monotonicMs() - (reading?.monotonicMs ?? this.startedMs) >= staleAfterMs) {
      alerts.raise(key, `${device.name} has not reported for ${formatDuration(staleAfterMs)}.`);
    }
  }
}
