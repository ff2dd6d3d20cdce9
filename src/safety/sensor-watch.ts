import { type Cancel, type Clock, every } from "../core/clock.js";
import { formatDuration, secondMs } from "../core/duration.js";
import type { Device } from "../devices/device.js";
import { kindTraits } from "../devices/kinds.js";
import { type DeviceRegistry, type Report, staleAfterDefaultMs } from "../devices/registry.js";
import type { Alerts } from "../observability/alerts.js";
import type { Interlocks } from "./interlocks.js";

const sweepMs = 30 * secondMs;

interface SensorParts {
  registry: DeviceRegistry;
  interlocks: Interlocks;
  alerts: Alerts;
  clock: Clock;
}

/** Raises an alert for a sensor that reads the impossible or has gone quiet. */
export class SensorWatch {
  private readonly startedMs: number;
  private cancelSweep: Cancel | undefined;

  constructor(private readonly parts: SensorParts) {
    this.startedMs = parts.clock.monotonicMs();
    parts.registry.on("report", ({ device }: Report) => this.check(device));
  }

  start(): void {
    this.cancelSweep = every(this.parts.clock, sweepMs, () => {
      for (const device of this.parts.registry.devices()) this.check(device);
    });
  }

  stop(): void {
    this.cancelSweep?.();
  }

  /** Silence counts only where something rests on the sensor, or it has a `stale_after`. Others may rightly report once a day. */
  private check(device: Device): void {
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
