/** Where a run stands: its step, the time left, the zones to come, and a profile's curve. */
import type { Site } from "../devices/device.js";
import { isLeftOut, type Run, type StepResult } from "./runs/run-log.js";
import { poursLeft, zonePath } from "./runs/zones.js";
import { isPaced, type Step } from "./step.js";
import { layOut, type Outlook, pouringTimeMs, poursOf, type Stretch } from "./timings.js";

export interface Curve {
  device: string;
  field: string;
  /** From the start of the run. A step's first point has its name. */
  points: { atMs: number; value: number; name?: string }[];
}

export interface Progress {
  paused: boolean;
  /** From 1. */
  step: number;
  steps: number;
  name?: string;
  device?: string;
  phase: NonNullable<StepResult["phase"]> | "waiting" | "acting";
  /** The setting now, and where the step takes it. */
  value?: number;
  target?: number;
  /** Of a program, what is left of the zone that is open. A wait for a reading counts as nothing here, and in `leftMs`. */
  stepLeftMs: number;
  leftMs: number;
  queued?: { device: string; forMs: number }[];
  curve?: Curve;
  /** The present place on the curve. */
  atMs: number;
}

/** Of the first field that ramps or is held. */
export function curveOf(stretches: Stretch[]): Curve | undefined {
  const { step: first, slopes = [] } = stretches.find(({ step }) => isPaced(step)) ?? {};
  const field = slopes[0]?.field;
  if (first?.kind !== "device" || field === undefined) return undefined;
  const points = stretches.flatMap(({ step, startMs, rampMs, endMs, slopes: own }) => {
    const slope =
      step.kind === "device" && step.device === first.device && own.find((each) => each.field === field);
    if (!slope) return [];
    return [
      { atMs: startMs, value: rampMs > 0 ? slope.from : slope.to, name: step.name },
      ...(rampMs > 0 ? [{ atMs: startMs + rampMs, value: slope.to }] : []),
      ...(step.hold ? [{ atMs: endMs, value: slope.to }] : []),
    ];
  });
  return { device: first.device, field, points };
}

/** `nowMs` is the run's own time. */
export function progressOf(run: Run, steps: Step[], nowMs: number, outlook: Outlook): Progress | undefined {
  const resultAt = (index: number) => run.results[`${run.branch}.${index}`];
  const stretches = layOut(steps, { ...outlook, slopesAt: (index) => resultAt(index)?.slopes });
  const index = Number(run.step?.split(".")[1] ?? 0);
  const stretch = stretches[index];
  if (!stretch) return undefined;
  const {
    step,
    startMs,
    endMs,
    slopes: [slope],
  } = stretch;
  const result = resultAt(index) ?? { status: "started" };
  const { phase = step.kind === "device" || step.kind === "zones" ? "acting" : "waiting", untilMs } = result;
  const hold = step.kind === "device" ? (step.hold ?? 0) : 0;
  const timedMs =
    untilMs === undefined || step.kind === "wait_until" ? endMs - startMs : Math.max(untilMs - nowMs, 0);
  const restMs = phase === "reaching" ? hold : timedMs + (phase === "ramping" ? hold : 0);
  const value = step.kind === "device" && slope && outlook.site.state(step.device)[slope.field];
  const own = {
    ...{
      device: step.kind === "device" ? step.device : undefined,
      stepLeftMs: restMs,
      restMs,
      target: slope?.to,
    },
    ...(typeof value === "number" && { value }),
    ...(step.kind === "zones" &&
      zonesProgress(
        step,
        `${run.branch}.${index}`,
        run,
        nowMs,
        result.share ?? outlook.shareOf(step),
        outlook.site,
      )),
  };
  const { restMs: leftOfStepMs, ...shown } = own;
  return {
    ...{
      paused: run.paused !== undefined,
      step: index + 1,
      steps: steps.length,
      name: step.name,
      phase,
      ...shown,
    },
    leftMs: leftOfStepMs + (stretches.at(-1) as Stretch).endMs - endMs,
    atMs: endMs - leftOfStepMs,
    curve: curveOf(stretches),
  };
}

function zonesProgress(
  step: Extract<Step, { kind: "zones" }>,
  path: string,
  run: Run,
  nowMs: number,
  share: number,
  site: Site,
) {
  const { zone = 0, phase } = run.results[path] ?? {};
  const pours = poursLeft(poursOf(step, share, site), path, run).filter(
    ({ zone: { device } }) => !isLeftOut(run, device, nowMs),
  );
  const endsMs = step.zones.map(
    (_zone, index) => (run.results[zonePath(path, index)]?.untilMs ?? Number.NEGATIVE_INFINITY) - nowMs,
  );
  const stepLeftMs = phase === "watering" ? Math.max(endsMs[zone] ?? 0, 0) : 0;
  const soakedMs = step.zones.map(({ soak = 0 }, index) => Number(endsMs[index]) + soak);
  return {
    device: step.zones[zone]?.device,
    stepLeftMs,
    restMs: pouringTimeMs(pours, stepLeftMs, soakedMs),
    queued: pours.map(({ zone: { device }, forMs }) => ({ device, forMs })),
  };
}
