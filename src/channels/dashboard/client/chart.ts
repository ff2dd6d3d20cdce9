import type { DeviceView } from "../../../harness/device-views.js";
import type { chartOf } from "../../../telemetry/export.js";
import { get } from "./api.js";
import { button, el, openDialog, quiet, when } from "./dom.js";

type Chart = Awaited<ReturnType<typeof chartOf>>;

const periods = { "1 hour": "1h", "1 day": "24h", "1 week": "168h", "30 days": "720h" };
const [width, height, margin] = [600, 200, 8];

export async function showHistory(device: DeviceView, period = "24h"): Promise<void> {
  const field = device.kind === "climate" ? "&field=current_temperature" : "";
  const chart = await get<Chart>(
    `/v1/history/${encodeURIComponent(device.id)}?period=${period}&points=300${field}`,
  );
  const choices = Object.entries(periods).map(([label, other]) =>
    button(label, () => showHistory(device, other), { ariaPressed: String(other === period) }),
  );
  openDialog(device.name, el("div", { className: "pair" }, ...choices), ...plot(chart));
}

function plot({ before, points, from: asked, to, unit = "" }: Chart): Node[] {
  // With nothing from before, the chart begins where the record does.
  const from = before ? asked : (points[0]?.ts ?? asked);
  const all = [...(before ? [{ ...before, ts: from }] : []), ...points];
  if (all.length === 0) return [quiet("Nothing was recorded in this time.")];
  if (all.some(({ value }) => typeof value === "string")) {
    return all
      .slice(-20)
      .reverse()
      .map(({ ts, value }) => quiet(`${when(ts)}: ${value}`));
  }
  const lowest = Math.min(...all.map(({ value, min }) => min ?? Number(value)));
  const highest = Math.max(...all.map(({ value, max }) => max ?? Number(value)));
  const x = (ts: string) =>
    (width * (Date.parse(ts) - Date.parse(from))) / (Date.parse(to) - Date.parse(from));
  const y = (value: unknown) =>
    height -
    margin -
    (height - 2 * margin) * (highest === lowest ? 0.5 : (Number(value) - lowest) / (highest - lowest));
  // A reading stands until the next one, so the line is drawn in steps.
  const steps = all.map(({ ts, value }, index) =>
    index === 0 ? `M${x(ts)} ${y(value)}` : `H${x(ts)}V${y(value)}`,
  );

  const isFlag = typeof all[0]?.value === "boolean";
  const level = (value: number) =>
    isFlag ? (value ? "yes" : "no") : `${Number(value.toPrecision(5))}${unit}`;
  const svg = drawn("svg", {
    class: "chart",
    viewBox: `0 0 ${width} ${height}`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `From ${level(lowest)} to ${level(highest)}`,
  });
  svg.append(drawn("path", { d: `${steps.join("")}H${width}` }));
  return [
    quiet(level(highest)),
    svg,
    quiet(level(lowest)),
    el("div", { className: "row" }, quiet(when(from)), quiet(when(to))),
  ];
}

function drawn(tag: string, attributes: Record<string, string>): Element {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}
