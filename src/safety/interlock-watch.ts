import type { Cancel } from "../core/clock.js";
import { secondMs } from "../core/duration.js";
import type { Device } from "../devices/device.js";
import { staleAfterDefaultMs } from "../devices/registry.js";
import { restingState } from "./claim.js";
import type { JudgeParts } from "./judge.js";

/** How long a run that outlasted a restart may go on before its sensors have been heard again. */
const startGraceMs = 10 * secondMs;

/** Holds running outputs to their `requires`, at every reading and when one would go stale. */
export class InterlockWatch {
  private readonly rechecks = new Map<string, Cancel>();
  private readonly startedMs: number;
  private stopped = false;

  constructor(private readonly parts: JudgeParts) {
    this.startedMs = parts.clock.monotonicMs();
    parts.registry.on("report", ({ device }) => this.enforceAround(device));
    parts.registry.on("presence", (device) => this.enforceAround(device));
    parts.registry.on("removed", () => this.enforceAll());
  }

  stop(): void {
    this.stopped = true;
    for (const cancel of this.rechecks.values()) cancel();
  }

  enforceAll(): void {
    for (const device of this.parts.registry.devices()) this.enforce(device);
  }

  enforceAround(device: Device): void {
    this.enforce(device);
    for (const dependant of this.parts.interlocks.dependants(device.id)) this.enforce(dependant);
  }

  /** Cuts the device off if it runs against its interlocks, and otherwise looks again when a reading would go stale. */
  private enforce(device: Device): void {
    const { interlocks, outputs, guardian, registry, clock, outputAlerts } = this.parts;
    if (device.safety.requires.length === 0 || this.stopped) return;
    this.rechecks.get(device.id)?.();
    this.rechecks.delete(device.id);
    if (!outputs.isRunning(device) || guardian.isStopping(device)) return;

    // Cutting off an essential device does harm of its own, so its sensors get as long as they would have had.
    const graceMs = device.safety.essential ? staleAfterDefaultMs : startGraceMs;
    const graceLeftMs = this.startedMs + graceMs - clock.monotonicMs();
    const notHeardYet = (subject: Device | undefined, field: string) =>
      graceLeftMs > 0 &&
      (!subject || (registry.reading(subject.id, field)?.source ?? "retained") === "retained");
    const breach = interlocks.breach(device, { excuse: notHeardYet });
    if (breach) {
      void guardian.protect(device, restingState(device), { cause: "interlock", why: breach.reason });
      if (interlocks.fault(device)) outputAlerts.cutOff(device, "interlock", breach.reason);
      return;
    }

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
}
