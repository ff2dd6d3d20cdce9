/** One panel of a chart, drawn by uPlot. Times are wall milliseconds. */
import { useEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { me } from "./store.js";
import { formatTime, timeOfDay, withUnit } from "./words.js";

export type Stretch = [fromMs: number, toMs: number];

/** A value stands until the next one. `null` breaks the line. */
export interface Line {
  colour: number;
  points: [atMs: number, value: number | null, min?: number, max?: number][];
  isSloped?: boolean;
}

export interface Lane {
  colour: number;
  runs: Stretch[];
  gaps: Stretch[];
}

interface PlotProps {
  label: string;
  span: Stretch;
  lines: Line[];
  lanes: Lane[];
  /** In place of the site's dates and times. */
  formatAt?(atMs: number): string;
  onCursor?(atMs: number | undefined): void;
}

export const colourCount = 6;
const [axisPx, lanePx] = [44, 10];
const darkness = matchMedia("(prefers-color-scheme: dark)");

export function Plot(props: PlotProps) {
  const holder = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = holder.current;
    if (!element) return;
    let plot = draw(element, props);
    const redraw = () => {
      plot.destroy();
      plot = draw(element, props);
    };
    const resizes = new ResizeObserver(() =>
      plot.setSize({ width: element.clientWidth, height: plot.height }),
    );
    resizes.observe(element);
    darkness.addEventListener("change", redraw);
    return () => {
      resizes.disconnect();
      darkness.removeEventListener("change", redraw);
      plot.destroy();
    };
  }, [JSON.stringify([props.span, props.lines, props.lanes])]);
  return <div ref={holder} class="plot" role="img" aria-label={props.label} />;
}

function draw(element: HTMLElement, { span, lines, lanes, formatAt, onCursor }: PlotProps): uPlot {
  const style = getComputedStyle(element);
  const ink = (name: string) => style.getPropertyValue(`--${name}`).trim();
  const colourOf = ({ colour }: Line | Lane) => ink(`series-${colour % colourCount}`);
  const axis: uPlot.Axis = {
    stroke: ink("quiet"),
    font: `12px ${style.fontFamily}`,
    grid: { stroke: ink("line"), width: 1 },
    ticks: { show: false },
  };
  const tables = lines.map(
    ({ points }): uPlot.AlignedData => [
      points.map(([atMs]) => atMs),
      points.map(([, value]) => value),
      points.map(([, value, , max]) => max ?? value),
      points.map(([, value, min]) => min ?? value),
    ],
  );
  const series = lines.flatMap((line): uPlot.Series[] => {
    const shape = {
      paths: line.isSloped ? undefined : uPlot.paths.stepped?.({ align: 1 }),
      points: { show: false },
    };
    const extreme = { ...shape, stroke: `${colourOf(line)}80`, width: 1 };
    return [{ ...shape, stroke: colourOf(line), width: 2 }, extreme, extreme];
  });
  const paintLanes = (plot: uPlot) => {
    const { ctx, bbox } = plot;
    const paint = (stretches: Stretch[], colour: string, top: number, height: number) => {
      ctx.fillStyle = colour;
      for (const stretch of stretches) {
        const [left = 0, right = 0] = stretch.map((atMs) => plot.valToPos(atMs, "x", true));
        // However short a run was, it can be seen.
        ctx.fillRect(left, top, Math.max(right - left, 2 * uPlot.pxRatio), height);
      }
    };
    ctx.save();
    for (const [index, lane] of lanes.entries()) {
      const height = lines.length > 0 ? lanePx * uPlot.pxRatio : bbox.height / lanes.length;
      const top = bbox.top + bbox.height - height * (lanes.length - index);
      if (lines.length > 0) paint(lane.runs, `${colourOf(lane)}24`, bbox.top, bbox.height);
      paint([span], `${colourOf(lane)}24`, top + 2, height - 2);
      paint(lane.gaps, ink("card"), top + 2, height - 2);
      paint(lane.runs, colourOf(lane), top + 2, height - 2);
    }
    ctx.restore();
  };
  return new uPlot(
    {
      width: element.clientWidth,
      height: lines.length > 0 ? 200 : 44 + 28 * lanes.length,
      padding: [10, 22, 0, lines.length > 0 ? 0 : axisPx],
      ms: 1,
      tzDate: (atMs) =>
        uPlot.tzDate(new Date(atMs), formatAt ? "Etc/UTC" : (me.value?.timeZone ?? "Etc/UTC")),
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
      scales: {
        x: { range: span },
        y: { range: (_plot, min, max) => rangeOf(min, max, lanes.length) },
      },
      axes: [
        { ...axis, size: 32, space: 72, values: (_plot, ticks) => ticks.map(formatAt ?? tickInWords) },
        {
          ...axis,
          size: axisPx,
          show: lines.length > 0,
          values: (_plot, ticks) => ticks.map((tick) => withUnit(tick)),
        },
      ],
      series: [{}, ...series],
      bands: lines.map((line, index) => ({
        series: [3 * index + 2, 3 * index + 3],
        fill: `${colourOf(line)}40`,
      })),
      hooks: {
        drawAxes: [paintLanes],
        setCursor: [
          ({ cursor: { left = -1 }, posToVal }) => onCursor?.(left < 0 ? undefined : posToVal(left, "x")),
        ],
      },
    },
    tables.length > 0 ? uPlot.join(tables) : [span],
    element,
  );
}

/** Leaves room under the lowest value for the lanes. */
function rangeOf(min: number | null, max: number | null, laneCount: number): uPlot.Range.MinMax {
  const spread = (max ?? 0) - (min ?? 0) || Math.abs(max ?? 0) / 10 || 1;
  return [(min ?? 0) - spread * (0.1 + 0.09 * laneCount), (max ?? 0) + spread * 0.1];
}

function tickInWords(atMs: number): string {
  const isMidnight = /^0+\D+00$/.test(
    formatTime(atMs, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" }),
  );
  return isMidnight ? formatTime(atMs, { day: "numeric", month: "short" }) : timeOfDay(atMs);
}
