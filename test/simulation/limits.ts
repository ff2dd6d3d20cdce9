/** The oracle's own arithmetic of limits, from what the devices really did and what Bridle was told. */
import type { Permit } from "../../src/devices/link.js";
import type { Plant } from "./plant.js";
import type { Fail } from "./rights.js";
import { meansOn, outputs, secondMs, tank } from "./site.js";

const never = Number.POSITIVE_INFINITY;
/** A valve waits a second for its pump. */
const firstOffWithinMs = 1_100;
/** The slowest back-off, and one whole try. */
const nextOffWithinMs = 36 * secondMs;
/** After a start, sensors get this long to be heard before a run is cut for want of them. */
const startGraceMs = 10 * secondMs;

class Run {
  /** When Bridle first had reason to think it on. */
  knownMs = never;
  commanded = false;
  timedDueMs = never;
  /** A stop or a reboot has made it due. */
  orderedOffMs = never;
  /** Of the latest off since it was last started. */
  offWrittenMs = -never;
  /** Its latest report said off, after that off was written. A delayed ON may start it unseen. */
  seemsOff = false;
  switchedMs = -never;
  usedMs = 0;
}

export class Limits {
  private readonly runs = Object.fromEntries(Object.keys(outputs).map((device) => [device, new Run()]));
  private readonly reachableMs = { radio: never, wire: never };
  private startedMs = 0;
  private pressedMs = 0;
  private level: { isEnough: boolean; atMs: number } | undefined;
  private valveOpen: boolean | undefined;
  private breachMs = never;

  constructor(
    private readonly plant: Plant,
    private readonly nowMs: () => number,
    private readonly fail: Fail,
  ) {}

  /** Call it after every event. Bridle cannot make a message arrive, so what it owes is an off on the network. */
  check(latched: boolean): void {
    const nowMs = this.nowMs();
    for (const device in this.runs) {
      const run = this.runs[device];
      if (!this.plant.on[device] || run.knownMs === never) continue;
      const { link, maxOnMs = never, safeOff } = outputs[device];
      const dueMs = Math.min(
        run.knownMs + maxOnMs,
        run.timedDueMs,
        run.orderedOffMs,
        latched && safeOff ? Math.max(run.knownMs, this.pressedMs) : never,
        device === "pump" ? Math.max(this.interlockDueMs(), run.knownMs) : never,
      );
      const owedMs = Math.max(dueMs, this.reachableMs[link]);
      const hasBegun = run.offWrittenMs >= this.startedMs;
      const latestMs = hasBegun
        ? Math.max(owedMs, run.offWrittenMs) + nextOffWithinMs
        : owedMs + firstOffWithinMs;
      if (nowMs > latestMs) this.fail("outlived", `${device} is on, and was due off at ${dueMs}`);
    }
  }

  pressStop(): void {
    this.pressedMs = this.nowMs();
  }

  setReachable(link: string, reachable: boolean): void {
    this.reachableMs[link] = reachable ? this.nowMs() : never;
  }

  processStarted(): void {
    this.startedMs = this.nowMs();
    this.level = this.valveOpen = undefined;
    this.breachMs = never;
  }

  /** `extended` are the devices with a start that may be on disk although it was never sent. */
  processEnded(rebooted: boolean, extended: Set<string>): void {
    for (const [device, run] of Object.entries(this.runs)) {
      this.reachableMs[outputs[device].link] = never;
      if (extended.has(device)) run.timedDueMs = never;
      // A run that was only observed is on disk within a second, if the disk has room.
      if (!run.commanded) run.knownMs = never;
      if (rebooted && run.commanded && (outputs[device].maxOnMs || run.timedDueMs < never)) {
        run.orderedOffMs = this.nowMs();
      }
    }
  }

  written({ device: { id: device }, set, forMs: heldMs }: Permit, askedForMs: number | undefined): void {
    const [run, nowMs] = [this.runs[device], this.nowMs()];
    if (!meansOn(device, set)) {
      run.offWrittenMs = nowMs;
      return;
    }
    const { maxOnMs, maxPerDayMs, minOffMs } = outputs[device];
    const isOn = Boolean(this.plant.on[device]);
    const ungated = (detail: string) => this.fail("ungated", `${device} was started ${detail}`);
    if (
      device === "pump" &&
      (!this.level?.isEnough || nowMs > this.level.atMs + tank.staleMs || !this.valveOpen)
    ) {
      ungated("against its interlock");
    }
    if (minOffMs && !isOn && nowMs < run.switchedMs + minOffMs) ungated("without its rest");
    const ranMs =
      isOn && run.knownMs < never && !run.seemsOff ? nowMs - Math.max(run.switchedMs, run.knownMs) : 0;
    if (maxOnMs && !(ranMs + (heldMs ?? never) <= maxOnMs + 1)) ungated(`for ${heldMs} ms after ${ranMs}`);
    if (maxPerDayMs && run.usedMs + ranMs + (heldMs ?? never) > maxPerDayMs + 1)
      ungated("beyond its daily total");

    const continues = isOn && run.knownMs < never && run.offWrittenMs === -never;
    if (!continues) run.knownMs = nowMs;
    if (askedForMs || !continues) run.timedDueMs = nowMs + (askedForMs ?? never);
    Object.assign(run, { commanded: true, orderedOffMs: never, offWrittenMs: -never, seemsOff: false });
  }

  switched(device: string, on: boolean): void {
    const run = this.runs[device];
    if (!on && run.switchedMs > -never) run.usedMs += this.nowMs() - run.switchedMs;
    run.switchedMs = this.nowMs();
    if (!on) this.forget(run);
  }

  byHand(device: string): void {
    if (!this.plant.on[device]) this.forget(this.runs[device]);
  }

  told(device: string, on: boolean): void {
    const run = this.runs[device];
    if (device === "valve") this.valveOpen = on;
    run.seemsOff = !on && run.offWrittenMs > -never;
    if (on && run.knownMs === never && this.plant.on[device]) run.knownMs = this.nowMs();
    // A late "off" misleads Bridle about a device that is on, and nothing can be asked of it until it knows better.
    if (!on && this.plant.on[device]) this.forget(run);
  }

  toldLevel(level: number): void {
    this.level = { isEnough: level > tank.lowest && level <= 100, atMs: this.nowMs() };
    this.breachMs = this.level.isEnough ? never : Math.min(this.breachMs, this.nowMs());
  }

  private interlockDueMs(): number {
    const staleMs = this.level ? this.level.atMs + tank.staleMs : this.startedMs + startGraceMs;
    return Math.min(this.breachMs, staleMs);
  }

  private forget(run: Run): void {
    Object.assign(run, { knownMs: never, timedDueMs: never, orderedOffMs: never, commanded: false });
  }
}
