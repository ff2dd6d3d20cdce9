import type { LayerTiming, StoredEvent } from "../../../observability/event-log.js";
import type { TurnResult } from "../../../pipeline/turn.js";
import type { StoredTurn } from "../../../sessions/sessions.js";
import { get } from "./api.js";
import { button, byId, draw, el, openDialog, quiet, when } from "./dom.js";

const shownMax = 6;

export async function refreshRuns(): Promise<void> {
  const turns = (await get<StoredTurn<TurnResult>[]>("/v1/turns")).slice(0, shownMax);
  draw(byId("runs"), turns, () =>
    turns.length > 0 ? turns.map(runItem) : [el("li", {}, quiet("Nothing has been asked yet."))],
  );
}

function runItem(turn: StoredTurn<TurnResult>): HTMLElement {
  const { said, at, caller, result, status } = turn;
  const open = button(said, () => showWaterfall(turn), { className: "plain" });
  open.append(
    quiet(
      [when(at), caller.id, result?.route, result?.stopReason.replace("_", " ") ?? status]
        .filter(Boolean)
        .join(" · "),
    ),
  );
  return el("li", {}, open);
}

async function showWaterfall({ run, said, result }: StoredTurn<TurnResult>): Promise<void> {
  const events = await get<StoredEvent[]>(`/v1/runs/${run}`);
  const end = events.find(({ type }) => type === "turn");
  const totalMs = Number(end?.data.ms ?? 0) || 1;
  const startMs = Date.parse(end?.ts ?? "") - totalMs;
  const calls = events
    .filter(({ type }) => type === "proposed" || type === "tool")
    .map(({ type, ts, data }) => {
      const name = type === "tool" ? `↳ ${data.tool}: ${data.status}` : "↳ model call";
      return { name, atMs: Date.parse(ts) - Number(data.ms) - startMs, ms: Number(data.ms), isCall: true };
    });
  const layers = (end?.data.layers ?? []) as LayerTiming[];
  // Events are stamped to the millisecond, so a call is placed by its middle.
  const placeMs = ({ atMs, ms, isCall }: Span) => (isCall ? atMs + ms / 2 : atMs);
  const rows = [...layers, ...calls]
    .sort((a, b) => placeMs(a) - placeMs(b))
    .map((span) => spanRow(span, totalMs));
  const proposals = events
    .filter(({ type }) => type === "proposed")
    .map(({ data }) => quiet(`The model proposed: ${data.line}`));
  openDialog(said, el("p", {}, result?.reply), ...proposals, ...rows, quiet(run));
}

type Span = LayerTiming & { isCall?: boolean };

function spanRow({ name, atMs, ms, isCall }: Span, totalMs: number): HTMLElement {
  const bar = el("div", { className: "bar" });
  const share = (partMs: number) => `${Math.min(Math.max((100 * partMs) / totalMs, 0), 99)}%`;
  Object.assign(bar.style, { marginLeft: share(atMs), width: share(Math.min(ms, totalMs - atMs)) });
  return el(
    "div",
    { className: isCall ? "span call" : "span" },
    el("span", {}, name),
    el("div", {}, bar),
    el("span", {}, `${ms.toFixed(1)} ms`),
  );
}
