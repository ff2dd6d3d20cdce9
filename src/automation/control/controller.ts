import type { Caller } from "../../core/caller.js";
import type { Cancel } from "../../core/clock.js";
import { formatDuration, minuteMs, secondMs } from "../../core/duration.js";
import type { Device } from "../../devices/device.js";
import { isActive, levelOf } from "../../devices/kinds.js";
import { staleAfterDefaultMs } from "../../devices/reading.js";
import { convert, temperatureUnit } from "../../devices/units.js";
import type { HolderId } from "../../safety/claim.js";
import { type Claim, ranks } from "../../safety/claim.js";
import type { AutomationParts } from "../parts.js";
import { reliableValue } from "../truth.js";
import { type Drive, driveOf } from "./drive.js";
import type { Keep } from "./keep.js";
import {
  type Approach,
  type Demand,
  deadbandLaw,
  idle,
  type Law,
  type Marks,
  type OutputTraits,
  pidLaw,
  proportionalLaw,
  pulsed,
  type Side,
  type Sides,
  sides,
} from "./laws.js";
import type { Tuning } from "./pid.js";
import type { Tunings } from "./tunings.js";

const stallMs = 30 * minuteMs;
/** An output that can hold a time is started for this long and renewed, so that it ends by itself if Bridle does. */
const leaseMs = 10 * minuteMs;
/** A motor is not moved for less than this share of its travel, nor by a PID more often than this. */
const moveLeast = 0.025;
const movePauseMs = 10 * secondMs;

/** The sorts of alert that a controller raises. */
export const controllerAlerts = ["thermostat", "stalled"] as const;

export interface ControlView extends Marks {
  sensor: string;
  reading?: number;
  unit?: string;
  /** From -1, lowering at full output, to 1. */
  output: number;
  /** It is still learning the vessel. */
  tuning?: boolean;
}

export type ControlTerms = Pick<Claim, "holder" | "by" | "approved" | "yieldMs"> & { caller: Caller };

interface Loop {
  law: Law;
  tolerance: number;
  tunings: Sides<Tuning>;
  memory: { approach?: Approach };
  /** When a direct output was last moved. */
  movedMs: number;
}

interface Output {
  side: Side;
  device: Device;
  drive: Drive;
}

/** An error that is just tolerable: half a degree, two points of a percentage, or a fiftieth of anything else. */
function toleranceOf(unit: string | undefined, mark: number): number {
  if (temperatureUnit(unit)) return convert(0.5, "°C", unit, { difference: true }) as number;
  return unit === "%" ? 2 : Math.abs(mark) / 50 || 0.1;
}

/** Feeds a law with readings, and lodges what it asks for as claims. What the outputs then do is the keeper's business. */
export class Controller {
  view: ControlView;
  private loop: Loop | undefined;
  private applied: Sides<number> = {};
  /** Times are monotonic. */
  private restedMs: number;
  /** Until then a probe that has not been heard since the start is no fault. */
  private graceUntilMs: number;
  private unmoved: { reading: number; sinceMs: number } | undefined;
  private cancelAlarm: Cancel | undefined;

  constructor(
    /** Of its thermostat, or else of its automation. */
    private readonly id: string,
    private readonly keep: Keep,
    private readonly parts: AutomationParts,
    private readonly tunings: Tunings,
    private readonly termsOf: () => ControlTerms,
  ) {
    this.view = { sensor: keep.sensor, output: 0 };
    this.graceUntilMs = parts.clock.monotonicMs() + staleAfterDefaultMs;
    this.restedMs = parts.clock.monotonicMs() + (keep.rest ?? 0);
  }

  /** `isWanted` is false while it is paused or outside its hours. */
  review(isWanted: boolean, again: () => void): void {
    const { safety, clock, alerts } = this.parts;
    const terms = this.termsOf();
    this.cancelAlarm?.();
    const { isOn, ...aim } = this.aim();
    const { reading, low, high } = aim;
    this.view = { ...aim, sensor: this.keep.sensor, output: 0 };
    const outputs = this.outputs();
    const nowMs = clock.monotonicMs();
    const applied = this.observe(outputs, nowMs);
    if (!isWanted || !isOn) {
      this.stop();
      safety.keeper.end(terms.holder);
      for (const sort of controllerAlerts) alerts.dismiss(`${sort}:${this.id}`);
      return;
    }
    if (reading === undefined) {
      this.stop();
      this.alertNoReading(terms, again);
      safety.keeper.loseReading(terms.holder);
      return;
    }
    this.graceUntilMs = 0;
    alerts.clear(`thermostat:${this.id}`, `${terms.by} is working again.`);
    this.loop ??= this.begin(outputs, terms.holder);
    const { law, tunings } = this.loop;
    const demand = law.step({ nowMs, reading, low, high, applied });
    const { side, share } = demand;
    this.view.output = side === "lower" ? -share : share;
    this.view.tuning = (this.keep.method === "pid" && side && !tunings[side]) || undefined;
    this.tunings.save(this.keep, this.view.unit, tunings);
    const restLeftMs = side === "lower" && !this.applied.lower ? this.restedMs - nowMs : 0;
    // The output that is to stop goes first.
    for (const output of outputs.toSorted((one) => (one.side === side ? 1 : -1)))
      this.lodge(output, output.side !== side ? idle : restLeftMs > 0 ? { share, level: 0 } : demand, terms);
    const waitsMs = [demand.againMs, restLeftMs, this.watchForStall(reading, demand, terms)].filter(
      (ms = 0) => ms > 0,
    );
    if (waitsMs.length > 0) this.cancelAlarm = clock.after(Math.min(...(waitsMs as number[])), again);
  }

  /** Its claims stay, for whoever comes next. */
  stop(): void {
    this.cancelAlarm?.();
    if (this.loop) this.tunings.save(this.keep, this.view.unit, this.loop.tunings, true);
    this.tunings.keepUnfinished(this.keep, this.view.unit, this.loop?.memory.approach);
    this.loop = this.unmoved = undefined;
  }

  private alertNoReading({ by }: ControlTerms, again: () => void): void {
    const { registry, alerts, clock } = this.parts;
    const isProbeHeard = reliableValue(registry, this.keep.sensor) !== undefined;
    const subject =
      isProbeHeard && typeof this.keep.target === "string" ? this.keep.target : this.keep.sensor;
    const probe = registry.locate(subject)?.device;
    const patienceMs = this.graceUntilMs - clock.monotonicMs();
    if (patienceMs > 0) this.cancelAlarm = clock.after(patienceMs, again);
    else if (!alerts.get(`stale:${probe?.id}`))
      alerts.raise(
        `thermostat:${this.id}`,
        `${by} cannot hold its target. ${probe?.name ?? subject} gives no reading.`,
      );
  }

  /** All in the unit of the marks, which is a dial's own. */
  private aim() {
    const { registry } = this.parts;
    const { sensor, target, above, below, across } = this.keep;
    const probe = registry.locate(sensor);
    const dial = typeof target === "string" ? registry.device(target) : undefined;
    const level = dial && levelOf(dial);
    const set = dial && level ? registry.state(dial.id)[level] : target;
    const mark = typeof set === "number" ? set : undefined;
    const probeUnit = probe?.device.fields[probe.field]?.unit;
    const unit = (level ? dial.fields[level]?.unit : this.keep.unit) ?? probeUnit;
    const value = probe && registry.value(probe.device.id, probe.field);
    const [low, high] = across ?? [mark ?? above, mark ?? below];
    const isSet = (low ?? high) !== undefined;
    // A thermostat that was never set is off. Any other target that is not known is a reading that has been lost.
    const isUnknown = !isSet && typeof target === "string" && dial?.kind !== "climate";
    const isOn = (isSet || isUnknown) && !(dial && isActive(dial, registry.state(dial.id)) === false);
    return {
      isOn,
      unit,
      low,
      high,
      reading: typeof value === "number" && !isUnknown ? convert(value, probeUnit, unit) : undefined,
    };
  }

  private outputs(): Output[] {
    return sides.flatMap((side) => {
      const device = this.parts.registry.device(this.keep[side] ?? "");
      const drive = device && driveOf(device, this.keep.output);
      return device && drive ? { side, device, drive } : [];
    });
  }

  /** Notes what the outputs are giving now, and returns what they gave until now. */
  private observe(outputs: Output[], nowMs: number): Sides<number> {
    const before = this.applied;
    this.applied = {};
    for (const { side, device, drive } of outputs)
      this.applied[side] = drive.shareIn(this.parts.registry.state(device.id));
    if (before.lower && !this.applied.lower) this.restedMs = nowMs + (this.keep.rest ?? 0);
    return this.loop ? before : this.applied;
  }

  private begin(outputs: Output[], holder: HolderId): Loop {
    const { keep, view } = this;
    const tolerance = toleranceOf(view.unit, view.low ?? view.high ?? 0);
    const { deadband = tolerance, cycle: cycleMs, across, method } = keep;
    const { safety, clock, timeline } = this.parts;
    const traits: Sides<OutputTraits> = {};
    let working: Side | undefined;
    for (const side of sides.filter((each) => keep[each])) {
      const { device, drive } = outputs.find((output) => output.side === side) ?? {};
      // After a reload or a restart, only its claim says what it was in the middle of.
      const claim = device && safety.claims.get(device.id, holder);
      const last =
        claim?.rank === ranks.reading && claim.lapse !== "paid"
          ? {
              isOn: claim.owes !== undefined,
              sinceMs: clock.monotonicMs() + claim.sinceMs - timeline.nowMs(),
            }
          : undefined;
      if (claim?.rank === ranks.reading) working = side;
      const restMs = Math.max(device?.safety.minOffMs ?? 0, (side === "lower" && keep.rest) || 0);
      traits[side] = { isRelay: drive?.isRelay ?? true, restMs, maxOnMs: device?.safety.maxOnMs, last };
    }
    const tunings = method === "pid" ? this.tunings.of(keep, view.unit) : {};
    const memory = { approach: this.tunings.takeUnfinished(keep, view.unit, clock.monotonicMs()) };
    const loop = { tolerance, tunings, memory, movedMs: Number.NEGATIVE_INFINITY };
    if (method === "deadband") return { ...loop, law: deadbandLaw(deadband, traits, working) };
    const law = across
      ? proportionalLaw(across, keep.raise ? "raise" : "lower")
      : pidLaw({ deadband, tolerance, cycleMs, outputs: traits, tunings, memory });
    return { ...loop, law: pulsed(law, traits, cycleMs) };
  }

  private lodge({ device, drive }: Output, { share, level }: Demand, terms: ControlTerms): void {
    const { safety, clock } = this.parts;
    const { keep, loop } = this;
    const earlier = safety.claims.get(device.id, terms.holder);
    if (loop && earlier?.set && !earlier.lapse && level > 0 && level < 1) {
      const isSoon = keep.method === "pid" && clock.monotonicMs() < loop.movedMs + movePauseMs;
      if (isSoon || Math.abs(level - drive.shareIn(earlier.set)) < moveLeast) return;
      loop.movedMs = clock.monotonicMs();
    }
    void safety.keeper.hold({
      ...{ ...terms, device: device.id, kind: "controller", set: drive.stateFor(level), leaseMs },
      rank: share > 0 ? ranks.reading : ranks.idle,
      owes: level > 0 ? drive.stateFor(0) : undefined,
      // "Everything off" switches a dial off. With none, it leaves the controller at its work.
      yieldsToSweep: typeof keep.target === "string",
    });
  }

  /** Alerts when full output does not move the reading, as when the probe has fallen out. Returns when to look again. */
  private watchForStall(reading: number, { side }: Demand, { by }: ControlTerms): number | undefined {
    const { alerts, clock, registry } = this.parts;
    const { keep, view, applied } = this;
    const tolerance = this.loop?.tolerance ?? 0;
    const key = `stalled:${this.id}`;
    const isFar =
      !keep.across && Math.abs(Number(side === "raise" ? view.low : view.high) - reading) > 4 * tolerance;
    const hasMoved = Math.abs(reading - (this.unmoved?.reading ?? reading)) > tolerance / 2;
    if (hasMoved || !isFar) alerts.clear(key, `The reading of ${by} is moving again.`);
    const isFull = side && isFar && applied[side] === 1;
    if (hasMoved || !isFull) this.unmoved = undefined;
    if (!isFull) return undefined;
    this.unmoved ??= { reading, sinceMs: clock.monotonicMs() };
    const leftMs = this.unmoved.sinceMs + stallMs - clock.monotonicMs();
    if (leftMs > 0) return leftMs;
    const [output, probe] = [
      registry.device(keep[side] ?? "")?.name,
      registry.locate(keep.sensor)?.device.name,
    ];
    alerts.raise(
      key,
      `${output} has been at full output for ${formatDuration(stallMs)} for ${by}, and ${probe} has not moved. Check that the probe has not fallen out.`,
    );
    return undefined;
  }
}
