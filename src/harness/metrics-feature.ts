import { z } from "zod";
import type { LogEvent } from "../observability/event-log.js";
import type { Gauge, Metrics } from "../observability/metrics.js";
import { defineFeature } from "./feature.js";
import type { Parts } from "./parts.js";

/** Events wait here until the first scrape, or until there are this many, so that the library does not slow the start. */
const waitingMax = 500;

export const metricsFeature = defineFeature({
  key: "metrics",
  schema: z.strictObject({}).optional(),
  serves: true,
  create(_config, runtime) {
    const { parts } = runtime;
    const waiting: LogEvent[] = [];
    let metrics: Metrics | undefined;
    let loading: Promise<Metrics> | undefined;
    const load = () => {
      loading ??= import("../observability/metrics.js").then(({ Metrics }) => {
        metrics = new Metrics((name) => parts.executor.get(name) !== undefined);
        for (const event of waiting.splice(0)) metrics.count(event);
        return metrics;
      });
      return loading;
    };
    runtime.on("event", (event) => {
      if (metrics) metrics.count(event);
      // A large site's first readings alone would fill the wait, and count for nothing.
      else if (event.type !== "state" && waiting.push(event) === waitingMax) void load();
    });
    return {
      gauges: () => gaugesOf(parts),
      text: async () => (await load()).text(runtime.gauges()),
    };
  },
});

function gaugesOf({ links, registry, safety, alerts, model, clock }: Parts): Gauge[] {
  const gauge = (name: string, help: string, value: number | boolean, labels?: Gauge["labels"]) => ({
    name,
    help,
    value: Number(value),
    labels,
  });
  const devices = registry.devices();
  return [
    ...links
      .status()
      .map(({ name, type, connected }) =>
        gauge("link_up", "Whether a link is connected.", connected, { link: name, type }),
      ),
    gauge("devices", "Devices on the site.", devices.length),
    gauge(
      "devices_unavailable",
      "Devices that cannot be reached.",
      devices.filter(({ id }) => registry.presence(id) === "unavailable").length,
    ),
    gauge("emergency_stop", "Whether the emergency stop is on.", safety.emergencyStop.state().latched),
    gauge("timers", "Holds and delayed commands that are running.", safety.timers().length),
    gauge("approvals_pending", "Requests that wait for a person.", safety.approvals.pending().length),
    gauge("alerts_active", "Alerts with no all-clear yet.", alerts.active().length),
    gauge("model_ready", "Whether the acting model is loaded.", model?.status().state === "ready"),
    gauge("clock_trusted", "Whether the time of day is known to be right.", clock.isWallTrusted()),
    gauge("resident_memory_bytes", "Memory of the core process.", process.memoryUsage.rss()),
  ];
}
