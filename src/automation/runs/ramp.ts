/** A step of a profile: ramp there, wait for the reading to follow, hold. All the while it is a standing claim. */
import { dayMs, formatDuration, minuteMs, secondMs } from "../../core/duration.js";
import type { Device, State } from "../../devices/device.js";
import { isActive, kindTraits } from "../../devices/kinds.js";
import { absoluteValues, shows } from "../../safety/changes.js";
import { isLevel } from "../definition.js";
import { changesOf, type DeviceStep, type Step } from "../step.js";
import { rampMs, type Slope, slopesOf } from "../timings.js";
import { mocked } from "./commands.js";
import { cancelled, failed, type StepResult } from "./run-log.js";
import type { StepContext } from "./step-context.js";

const movesLeast = 10;
const movesMost = 1_000;

export async function ramp(step: Step & DeviceStep, context: StepContext): Promise<StepResult> {
  const { parts, pace, run, path, automation } = context;
  const { registry, commands } = parts;
  const result = run.results[path] as StepResult;
  /** Gives the end of the phase, which an edit may have moved since it began. */
  const enter = (phase: StepResult["phase"], forMs: number) => {
    if (result.phase !== phase) Object.assign(result, { phase, sinceMs: pace.nowMs() });
    result.untilMs = Number(result.sinceMs) + forMs;
    parts.save(run);
    return result.untilMs;
  };
  if (parts.isMock) return mocked;
  const isThere = () => registry.presence(step.device) !== "unavailable";
  if (!isThere()) await pace.until(pace.nowMs() + minuteMs, isThere);
  const device = registry.device(step.device);
  if (pace.signal.aborted) return cancelled;
  if (!device) return failed(`There is no device "${step.device}".`);
  const starts = result.slopes?.map(({ field, from }) => [field, from]);
  const slopes = slopesOf(step, device, starts ? Object.fromEntries(starts) : registry.state(device.id));
  result.slopes = slopes;
  const order = { ...context, step };
  const arrived = stateAt(1, step, device, slopes);
  const plain = { kind: "device", device: device.id, set: arrived, retry: 0 } as const;
  const cutShort = async (): Promise<StepResult> => {
    // A ramp to off that is skipped still sends its off.
    if (!pace.signal.aborted && isActive(device, arrived) === false)
      await commands.send({ ...order, step: plain });
    return pace.signal.aborted ? cancelled : { status: "skipped", slopes };
  };
  const lodge = commands.steer(order, device);

  const wholeMs = rampMs(step, slopes);
  if (wholeMs > 0 && (result.phase ?? "ramping") === "ramping") {
    const startMs = enter("ramping", wholeMs) - wholeMs;
    const grains = Math.max(
      ...slopes.map((slope) => Math.abs(slope.to - slope.from) / grainOf(slope, device)),
    );
    const moves = Math.max(
      Math.min(Math.round(grains), Math.floor(wholeMs / secondMs), movesMost),
      movesLeast,
    );
    const end = await pace.until(startMs + wholeMs, () => {
      const move = Math.floor(((pace.nowMs() - startMs + 0.5) / wholeMs) * moves);
      if (move < moves) void lodge(stateAt(move / moves, step, device, slopes));
      return Math.max(Math.round(startMs + ((move + 1) * wholeMs) / moves - pace.nowMs()), 1);
    });
    if (end !== "late") return cutShort();
  }
  const arriving = lodge(arrived);
  if (step.reach && result.phase !== "holding") {
    const { timeout = dayMs } = step;
    const end = await pace.until(
      enter("reaching", timeout),
      reachedTest(step.reach, device, slopes, context),
    );
    if (end === "late") return failed(`${device.name} did not get there within ${formatDuration(timeout)}.`);
    if (end !== "done") return cutShort();
  }
  if (step.hold && (await pace.until(enter("holding", step.hold))) !== "late") return cutShort();
  // The claim may end with this step, so the last value must be out first.
  await arriving;
  await pace.until(pace.nowMs() + minuteMs, () => shows(device, registry.state(device.id), arrived));
  if (pace.signal.aborted) return cancelled;
  // A level goes on holding where it has arrived, and an off ends whatever waited for it.
  const handsOn = isLevel(automation.definition) || isActive(device, arrived) === false;
  return { ...(handsOn ? await commands.send({ ...order, step: plain }) : { status: "ok" }), slopes };
}

/** The smallest change worth sending: the device's own, a whole percent, or a tenth of a degree. */
function grainOf({ field, from, to }: Slope, { fields }: Device): number {
  const { step, unit } = fields[field] ?? {};
  if (step || unit === "%" || field === "color_temp") return step ?? 1;
  return Math.min(0.1, 10 ** Math.floor(Math.log10(Math.abs(to - from) / movesLeast || 1)));
}

function stateAt(share: number, step: DeviceStep, device: Device, slopes: Slope[]): State {
  const state = absoluteValues(changesOf(step, device));
  for (const slope of slopes) {
    const { field, from, to } = slope;
    const grain = grainOf(slope, device);
    const between = Math.round((from + (to - from) * share) / grain) * grain;
    const value = Math.min(Math.max(Number(between.toPrecision(12)), Math.min(from, to)), Math.max(from, to));
    state[field] = share < 1 ? value : to;
    // With `on` in the claim, switching the device off goes against it, and so is noticed.
    const starts = kindTraits[device.kind].starters?.includes(field);
    if (starts && state[field] === 0) return { on: false };
    if ((starts || field.startsWith("target_")) && device.fields.on?.settable) state.on ??= true;
  }
  return state;
}

/** Whether the reading is near its target or has gone past it. A target's reading is what the device measures. */
function reachedTest(margin: number, device: Device, slopes: Slope[], { parts }: StepContext): () => boolean {
  const sides = new Map<string, number>();
  return () =>
    slopes.every(({ field, to }) => {
      const reading = parts.registry.value(device.id, field.replace(/^target_/, "current_"));
      if (typeof reading !== "number") return false;
      if (!sides.has(field)) sides.set(field, Math.sign(to - reading));
      return (to - reading) * Number(sides.get(field)) <= margin;
    });
}
