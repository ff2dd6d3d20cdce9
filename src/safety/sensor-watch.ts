import { type Cancel, type Clock, every } from "../core/clock.js";
import { formatDuration, secondMs } from "../core/duration.js";
import type { Device } from "../devices/device.js";
import { kindTraits } from "../devices/kinds.js";
import { type DeviceRegistry, type Report, staleAfterDefaultMs } from "../devices/registry.js";
import type { Alerts } from "../observability/alerts.js";
import type { Interlocks } from "./interlocks.js";

/** For sensors that have never spoken, and so cause no event. */
const sweepMs = 30 * secondMs;

interface SensorParts {
  registry: DeviceRegistry;
  interlocks: Interlocks;
  alerts: Alerts;
  clock: Clock;
  /** Whether a rule or a controller acts on this device's readings. */
  isReliedOn(deviceId: string): boolean;
}

/** Raises an alert for a sensor that reads the impossible or has gone quiet, and for a device that reports a fault. */
export class SensorWatch {
  private readonly startedMs: number;
  private cancelSweep: Cancel | undefined;
  private readonly onDoubt = (device: Device) => this.check(device);
  private readonly onReport = ({ device, values }: Report) => {
    this.check(device);
    const { fault, main } = kindTraits[device.kind];
    if (!fault) return;
    const key = `${fault}:${device.id}`;
    if (values[fault]) this.parts.alerts.raise(key, `${device.name} is ${fault}.`);
    else if (main in values) this.parts.alerts.clear(key, `${device.name} is no longer ${fault}.`);
  };

  constructor(private readonly parts: SensorParts) {
    this.startedMs = parts.clock.monotonicMs();
    parts.registry.on("report", this.onReport).on("doubt", this.onDoubt);
  }

  start(): void {
    this.cancelSweep = every(this.parts.clock, sweepMs, () => {
      for (const device of this.parts.registry.devices()) this.check(device);
    });
  }

  stop(): void {
    this.cancelSweep?.();
    this.parts.registry.off("report", this.onReport).off("doubt", this.onDoubt);
  }

  /** Silence counts only where something rests on the sensor, or it has a `stale_after`. Others may rightly report once a day. */
  private check(device: Device): void {
    const { registry, interlocks, alerts, clock, isReliedOn } = this.parts;
    const { main, features, event } = kindTraits[device.kind];
    if (features.length > 0 || event) return;
    const doubt = registry.doubt(device.id, main);
    const key = `stale:${device.id}`;
    const reading = registry.reading(device.id, main);
    if (!doubt) alerts.clear(key, `${device.name} is reporting again.`);
    if (doubt === "impossible")
      alerts.raise(key, `${device.name} reads ${reading?.value}, which is impossible.`);
    if (!doubt || doubt === "impossible") return;
    const isNeeded = interlocks.dependants(device.id).length > 0 || isReliedOn(device.id);
    if (device.staleAfterMs === undefined && !isNeeded) return;
    const staleAfterMs = device.staleAfterMs ?? staleAfterDefaultMs;
    if (clock.monotonicMs() - (reading?.monotonicMs ?? this.startedMs) < staleAfterMs) return;
    const trouble = reading ? `has not reported for ${formatDuration(staleAfterMs)}` : "gives no reading";
    alerts.raise(key, `${device.name} ${trouble}.`);
  }
}
