/** One turn as a waterfall of layers, model calls and tool calls. */
import type { LayerTiming, StoredEvent } from "../../../../observability/event-log.js";
import { pathOf, useGet } from "../api.js";
import { Loaded, Section } from "../widgets.js";

type Span = LayerTiming & { isCall?: boolean };

export function TurnScreen({ id }: { id: string }) {
  return (
    <Loaded from={useGet<StoredEvent[]>(pathOf("runs", id))}>
      {(events) => <Waterfall events={events} />}
    </Loaded>
  );
}

function Waterfall({ events }: { events: StoredEvent[] }) {
  const all = (...types: string[]) => events.filter(({ type }) => types.includes(type));
  const [[heard], [end]] = [all("heard"), all("turn")];
  const totalMs = Number(end?.data.ms ?? 0) || 1;
  const startMs = Date.parse(end?.ts ?? "") - totalMs;
  const calls = all("proposed", "tool").map(({ type, ts, data }): Span => {
    const name = type === "tool" ? `${data.tool}: ${data.status}` : `model: ${data.line}`;
    return { name, atMs: Date.parse(ts) - Number(data.ms) - startMs, ms: Number(data.ms), isCall: true };
  });
  // Events are stamped to the millisecond, so a call is placed by its middle.
  const placeMs = ({ atMs, ms, isCall }: Span) => (isCall ? atMs + ms / 2 : atMs);
  const spans = [...((end?.data.layers ?? []) as Span[]), ...calls].sort((a, b) => placeMs(a) - placeMs(b));
  const share = (partMs: number) => `${Math.min(Math.max((100 * partMs) / totalMs, 0), 99)}%`;
  return (
    <>
      <h1>{String(heard?.data.text ?? "")}</h1>
      <p>{String(end?.data.reply ?? "")}</p>
      <Section title="Where the time went">
        <div class="card">
          {spans.map(({ name, atMs, ms, isCall }) => (
            <div key={`${name} ${atMs}`} class={isCall ? "span call" : "span"}>
              <span>{name}</span>
              <div>
                <i style={{ marginLeft: share(atMs), width: share(Math.min(ms, totalMs - atMs)) }} />
              </div>
              <small>{ms.toFixed(1)} ms</small>
            </div>
          ))}
        </div>
      </Section>
      <p class="empty">
        Id <code>{heard?.run}</code>
      </p>
    </>
  );
}
