/** Exports each turn as a trace to an OTLP collector, over HTTP. */
import type { Cancel, Clock } from "../core/clock.js";
import { minuteMs, secondMs } from "../core/duration.js";
import { messageOf } from "../core/errors.js";
import type { ObservabilityConfig } from "./config.js";
import type { EventLog, LogEvent } from "./event-log.js";
import { attributes, spansOf } from "./otlp-spans.js";
import { webRequest } from "./web-request.js";

const batchWindowMs = 2_000;
const retrySlowestMs = 5 * minuteMs;
/** After any other status, OTLP forbids sending the same spans again. */
const retryableStatuses = [429, 502, 503, 504];
/** Traces stay in the database, so past this bound the export drops them and memory stays flat. */
const spansMax = 5_000;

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
