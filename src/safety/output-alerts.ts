import { minuteMs } from "../core/duration.js";
import type { Device } from "../devices/device.js";
import type { DeviceRegistry } from "../devices/registry.js";
import type { Alerts } from "../observability/alerts.js";
import type { Timeline } from "../store/timeline.js";
import { isSuspension } from "./claim.js";
import type { Claims } from "./claims.js";
import type { Interlocks } from "./interlocks.js";

/** The alerts about an output. A `refused` is raised only when none of the others stands. */
const sorts = ["unsafe", "unknown", "cutoff", "refused"] as const;

/** Why an output is not running when it should be: one alert for one fault, until its cause is gone. */
export class OutputAlerts {
  constructor(
    private readonly parts: {
      alerts: Alerts;
      claims: Claims;
      interlocks: Interlocks;
      registry: DeviceRegistry;
      timeline: Timeline;
    },
  ) {}

  /** Whether the owner has been told of a fault of this output. */
  stands(deviceId: string): boolean {
    return sorts.some((sort) => this.parts.alerts.get(`${sort}:${deviceId}`));
  }

  cutOff({ id, name }: Device, cause: string, why: string): void {
    this.parts.alerts.dismiss(`refused:${id}`);
    this.parts.alerts.raise(`cutoff:${id}`, `Bridle cut off ${name}. ${why}`, cause);
  }

  refused(device: Device, cause: string, text: string): void {
    const { alerts, interlocks } = this.parts;
    const key = `refused:${device.id}`;
    const isInterlock = cause === "interlock" || cause === "no_reading";
    const isTold =
      (this.stands(device.id) && !alerts.get(key)) ||
      (cause === "no_reading" &&
        interlocks.subjects(device).some((each) => alerts.get(`stale:${each.device.id}`)));
    if (!isTold) alerts.raise(key, text, isInterlock && interlocks.fault(device) ? "interlock" : cause);
  }

  /** Gives the all-clear for a cause that has gone, and keeps the words true of one that has not. */
  review(device: Device): void {
    const { alerts, interlocks, registry } = this.parts;
    for (const key of [`cutoff:${device.id}`, `refused:${device.id}`]) {
      const cause = alerts.get(key)?.cause;
      if (cause === "unavailable" && registry.presence(device.id) !== "unavailable")
        alerts.clear(key, `${device.name} can be reached again.`);
      if (cause !== "interlock") continue;
      const fault = interlocks.fault(device);
      if (fault) alerts.raise(key, `${device.name} is kept off. ${fault.reason}`, cause);
      else alerts.clear(key, `${device.name} may run again.`);
    }
  }

  /**
   * A cut-off stands while a rule is suspended, whoever else has started its output. It also stands while a rule that
   * has been waiting gets only what `max_per_day` frees.
   */
  started({ id, name }: Device): void {
    const { alerts, claims, timeline } = this.parts;
    const [first] = claims.inForce(id);
    const hasWaited = first?.kind && timeline.nowMs() - first.sinceMs > minuteMs;
    const isRationed = hasWaited && alerts.get(`cutoff:${id}`)?.cause === "max_per_day";
    const over = ["refused", ...(isRationed || claims.of(id).some(isSuspension) ? [] : ["cutoff"]), "unsafe"];
    for (const sort of over) alerts.clear(`${sort}:${id}`, `${name} is running again.`);
  }
}
