/** Events as spans, in OTLP's JSON form. They hold no conversation text. */
import { createHash, randomBytes } from "node:crypto";
import type { LayerTiming, LogEvent } from "./event-log.js";

const statusError = 2;

export function spansOf({ type, ts, data, session }: LogEvent, run: string): object[] {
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

export function attributes(facts: Record<string, unknown>): object[] {
  return Object.entries(facts)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({
      key,
      value: Number.isInteger(value) ? { intValue: String(value) } : { stringValue: String(value) },
    }));
}
