/** Exports each turn as a trace, in OTLP's JSON form over HTTP. Spans hold no conversation text. */
import { createHash, randomBytes } from "node:crypto";
import type { Cancel, Clock } from "../core/clock.js";
import { minuteMs, secondMs } from "../core/duration.js";
import { messageOf } from "../core/errors.js";
import type { ObservabilityConfig } from "./config.js";
import type { EventLog, LayerTiming, LogEvent } from "./event-log.js";
import { webRequest } from "./web-request.js";

const batchWindowMs = 2_000;
const retrySlowestMs = 5 * minuteMs;
/** After any other status, OTLP forbids sending the same spans again. */
const retryableStatuses = [429, 502, 503, 504];
/** Traces stay in the database, so past this bound the export drops them and memory stays flat. */
const spansMax = 5_000;
const statusError = 2;

type Config = NonNullable<ObservabilityConfig["otlp"]>;

export class OtlpExporter {
  private spans: object[] = [];
  private cancelSend: Cancel | undefined;
  private failures = 0;
  private isStopped = false;

  constructor(
    private readonly config: Config,
    private readonly siteName: string,
    private readonly parts: { events: EventLog; clock: Clock },
  ) {
    parts.events.on("event", this.onEvent);
  }

  async stop(): Promise<void> {
    this.parts.events.off("event", this.onEvent);
    this.isStopped = true;
    await this.send();
  }

  private readonly onEvent = (event: LogEvent) => {
    const spans = event.run && this.spans.length < spansMax ? spansOf(event, event.run) : [];
    if (spans.length === 0) return;
    this.spans.push(...spans);
    this.cancelSend ??= this.parts.clock.after(batchWindowMs, () => void this.send());
  };

  private async send(): Promise<void> {
    this.cancelSend?.();
    this.cancelSend = undefined;
    const spans = this.spans.splice(0);
    if (spans.length === 0) return;
    const resource = {
      attributes: attributes({ "service.name": "bridle", "service.instance.id": this.siteName }),
    };
    const url = new URL(this.config.url);
    if (url.pathname === "/") url.pathname = "/v1/traces";
    const body = JSON.stringify({
      resourceSpans: [{ resource, scopeSpans: [{ scope: { name: "bridle" }, spans }] }],
    });
    let response: Response | undefined;
    try {
      response = await webRequest(
        { ...this.config, url },
        { headers: { "content-type": "application/json" }, body },
      );
      if (!response.ok) throw new Error(`The collector answered ${response.status}.`);
      this.failures = 0;
    } catch (error) {
      if (this.failures++ === 0) this.parts.events.log("warn", "otlp_failed", { reason: messageOf(error) });
      if (response && !retryableStatuses.includes(response.status)) return;
      this.retry(spans, Number(response?.headers.get("retry-after")) * secondMs);
    }
  }

  private retry(spans: object[], askedMs: number): void {
    if (this.isStopped) return;
    this.spans = [...spans, ...this.spans].slice(0, spansMax);
    const delayMs = Math.min(askedMs || secondMs * 2 ** this.failures, retrySlowestMs);
    this.cancelSend?.();
    this.cancelSend = this.parts.clock.after(delayMs, () => void this.send());
  }
}

function spansOf({ type, ts, data, session }: LogEvent, run: string): object[] {
  if (type !== "turn" && type !== "proposed" && type !== "tool") return [];
  // Ids follow from the run's, so a child can name its turn before that has ended.
  const digest = createHash("sha256").update(run).digest("hex");
  const [traceId, turnId] = [digest.slice(0, 32), digest.slice(32, 48)];
  const ms = Number(data.ms ?? 0);
  const startMs = Date.parse(ts) - ms;
  const span = (
    name: string,
    atMs: number,
    forMs: number,
    facts: Record<string, unknown> = {},
    failed = false,
  ) => ({
    traceId,
    spanId: randomBytes(8).toString("hex"),
    parentSpanId: session === undefined ? undefined : turnId,
    name,
    kind: 1,
    startTimeUnixNano: nanoseconds(startMs + atMs),
    endTimeUnixNano: nanoseconds(startMs + atMs + forMs),
    attributes: attributes(facts),
    status: failed ? { code: statusError } : {},
  });
  if (type === "proposed") {
    const { model, promptTokens, outputTokens } = data;
    return [
      span("model call", 0, ms, {
        "gen_ai.request.model": model,
        "gen_ai.usage.input_tokens": promptTokens,
        "gen_ai.usage.output_tokens": outputTokens,
      }),
    ];
  }
  if (type === "tool") {
    const failed = ["error", "failed", "unknown"].includes(String(data.status));
    return [span(`tool ${data.tool}`, 0, ms, { "bridle.status": data.status }, failed)];
  }
  const facts = { "bridle.run": run, "bridle.route": data.route, "bridle.stop_reason": data.stopReason };
  return [
    { ...span("turn", 0, ms, facts, data.stopReason === "error"), spanId: turnId, parentSpanId: undefined },
    ...((data.layers ?? []) as LayerTiming[]).map((layer) =>
      span(`layer ${layer.name}`, layer.atMs, layer.ms),
    ),
  ];
}

function nanoseconds(wallMs: number): string {
  return `${Math.round(wallMs * 1_000)}000`;
}

function attributes(facts: Record<string, unknown>): object[] {
  return Object.entries(facts)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({
      key,
      value: Number.isInteger(value) ? { intValue: String(value) } : { stringValue: String(value) },
    }));
}
