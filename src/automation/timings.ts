/** How long steps take, as far as that can be known beforehand. */
import { hourMs } from "../core/duration.js";
import type { Device, Site, State } from "../devices/device.js";
import { isActive } from "../devices/kinds.js";
import { fits } from "./day-rules.js";
import { changesOf, type DeviceStep, runningMs, type Step, type Zone, type ZonesStep } from "./step.js";

/** One field on its way from one value to another. */
export interface Slope {
  field: string;
  from: number;
  to: number;
}

/** From the state given. What is switched off starts from nothing, and a field with no value starts where it ends. */
export function slopesOf(step: DeviceStep, device: Device, state: State): Slope[] {
  return Object.entries(changesOf(step, device)).flatMap(([field, change]) => {
    const startsFromZero = isActive(device, state) === false && (field === "brightness" || field === "speed");
    const from = startsFromZero ? 0 : state[field];
    const to = typeof change === "object" && "by" in change ? Number(from) + change.by : change;
    if (typeof to !== "number" || Number.isNaN(to)) return [];
    const { min = to, max = to } = device.fields[field] ?? {};
    return { field, from: typeof from === "number" ? from : to, to: Math.min(Math.max(to, min), max) };
  });
}

export function rampMs({ over = 0, rate }: DeviceStep, slopes: Slope[]): number {
  return rate
    ? Math.round((Math.max(0, ...slopes.map(({ from, to }) => Math.abs(to - from))) / rate) * hourMs)
    : over;
}

/** One opening of a zone. */
export interface Pour {
  zone: Zone;
  index: number;
  /** Of the zone's own pours, from 0. */
  round: number;
  forMs: number;
}

/** Every zone's first cycle, then every zone's second, so that one soaks while the others run. */
export function poursOf({ zones }: ZonesStep, share: number, site: Pick<Site, "device">): Pour[] {
  const pours = zones.flatMap((zone, index) => {
    const device = site.device(zone.device);
    const wholeMs = Math.round((runningMs(zone, device) ?? 0) * share);
    const { cycle: cycleMs = wholeMs } = zone;
    return Array.from({ length: wholeMs > 0 ? Math.ceil(wholeMs / cycleMs) : 1 }, (_, round) => {
      // A percentage may ask for more than the device may give.
      const forMs = Math.min(cycleMs, wholeMs - round * cycleMs, device?.safety.maxOnMs ?? wholeMs);
      return { zone, index, round, forMs };
    });
  });
  return pours.sort((one, other) => one.round - other.round);
}

/** When the last ends, if the first may start at `startMs`. `soakedMs` gives, by zone, when each may next run. */
export function pouringTimeMs(pours: Pour[], startMs = 0, soakedMs: number[] = []): number {
  let atMs = startMs;
  for (const { zone, index, forMs } of pours) {
    atMs = Math.max(atMs, soakedMs[index] ?? 0) + forMs;
    soakedMs[index] = atMs + (zone.soak ?? 0);
  }
  return atMs;
}

export interface Stretch {
  step: Step;
  startMs: number;
  rampMs: number;
  /** When the next step starts. */
  endMs: number;
  slopes: Slope[];
}

export interface Outlook {
  site: Site;
  shareOf(step: ZonesStep): number;
  /** Where a step that has begun really started from. */
  slopesAt?(index: number): Slope[] | undefined;
}

/** With the season's percentage for that day. `percent`, which a person has set, takes its place. */
export function outlookOn(day: number, site: Site, percent: number | undefined): Outlook {
  const seasonal = ({ adjust }: ZonesStep) => adjust?.find(({ days }) => !days || fits(days, day))?.percent;
  return { site, shareOf: (step) => (percent ?? seasonal(step) ?? 100) / 100 };
}

/** Steps laid end to end. A branch counts as its longer side, and a wait for a reading or an answer as nothing. */
export function layOut(steps: Step[], outlook: Outlook): Stretch[] {
  const { site } = outlook;
  const states = new Map<string, State>();
  let endMs = 0;
  return steps.map((step, index) => {
    const startMs = endMs;
    const device = step.kind === "device" ? site.device(step.device) : undefined;
    if (step.kind !== "device" || !device) {
      endMs += plainMs(step, outlook);
      return { step, startMs, endMs, rampMs: 0, slopes: [] };
    }
    const state = states.get(device.id) ?? site.state(device.id);
    const slopes = outlook.slopesAt?.(index) ?? slopesOf(step, device, state);
    states.set(device.id, Object.fromEntries(slopes.map(({ field, to }) => [field, to])));
    const rampingMs = rampMs(step, slopes);
    endMs += rampingMs + (step.hold ?? 0);
    return { step, startMs, endMs, rampMs: rampingMs, slopes };
  });
}

function plainMs(step: Step, { site, shareOf }: Outlook): number {
  if (step.kind === "zones") return pouringTimeMs(poursOf(step, shareOf(step), site));
  if (step.kind === "if")
    return Math.max(...[step.do, step.else ?? []].map((steps) => lengthMs(steps, { site, shareOf })));
  return step.kind === "wait" ? step.wait : 0;
}

/** Until the last step is taken and the last timed run is over. */
export function lengthMs(steps: Step[], outlook: Outlook): number {
  const endsMs = layOut(steps, outlook).map(
    ({ step, endMs }) =>
      endMs + ((step.kind === "device" && runningMs(step, outlook.site.device(step.device))) || 0),
  );
  return Math.max(0, ...endsMs);
}
