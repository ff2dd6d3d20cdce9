import { Counter, Histogram, Gauge as PromGauge, Registry } from "prom-client";
import type { LayerTiming, LogEvent } from "./event-log.js";

/** A figure that is read at each scrape. `name` goes after `bridle_`. */
export interface Gauge {
  name: string;
  help: string;
  value: number;
  labels?: Record<string, string>;
}

const buckets = [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];

/** Counts events. No label holds anything that a person or a device said. */
export class Metrics {
  private readonly registry = new Registry();
  private readonly turns = this.histogram(
    "turn",
    "Time from an utterance to its reply.",
    "route",
    "stop_reason",
  );
  private readonly layers = this.histogram("layer", "Time in each layer of the pipeline.", "layer");
  private readonly model = this.histogram("model", "Time of one pass of a model.");
  private readonly tokens = this.counter("model_tokens", "Tokens that models read and wrote.", "direction");
  private readonly tools = this.counter("tool_calls", "Tool calls by how they ended.", "tool", "status");
  private readonly commands = this.counter(
    "commands",
    "Device commands by outcome, refusals included.",
    "status",
    "cause",
  );
  private readonly faults = this.counter("faults", "Unexpected errors.");

  constructor(private readonly isTool: (name: string) => boolean) {}

  count({ type, data }: LogEvent): void {
    const seconds = Number(data.ms ?? 0) / 1_000;
    if (type === "turn") {
      this.turns.labels(String(data.route), String(data.stopReason)).observe(seconds);
      for (const { name, ms } of (data.layers ?? []) as LayerTiming[])
        this.layers.labels(name).observe(ms / 1_000);
    } else if (type === "proposed") {
      this.model.observe(seconds);
      this.tokens.labels("read").inc(Number(data.promptTokens ?? 0));
      this.tokens.labels("written").inc(Number(data.outputTokens ?? 0));
    } else if (type === "tool") {
      this.tools
        .labels(this.isTool(String(data.tool)) ? String(data.tool) : "other", String(data.status))
        .inc();
    } else if (type === "action") this.commands.labels(String(data.status), String(data.cause)).inc();
    else if (type === "fault") this.faults.inc();
  }

  async text(gauges: Gauge[]): Promise<string> {
    const moment = new Registry();
    for (const { name, help, value, labels = {} } of gauges) {
      const options = { name: `bridle_${name}`, help, labelNames: Object.keys(labels), registers: [moment] };
      ((moment.getSingleMetric(options.name) as PromGauge | undefined) ?? new PromGauge(options)).set(
        labels,
        value,
      );
    }
    return Registry.merge([this.registry, moment]).metrics();
  }

  private histogram(name: string, help: string, ...labelNames: string[]): Histogram {
    return new Histogram({
      name: `bridle_${name}_duration_seconds`,
      help,
      labelNames,
      buckets,
      registers: [this.registry],
    });
  }

  private counter(name: string, help: string, ...labelNames: string[]): Counter {
    return new Counter({ name: `bridle_${name}_total`, help, labelNames, registers: [this.registry] });
  }
}
