import { systemCaller } from "../../core/caller.js";
import type { Cancel } from "../../core/clock.js";
import { minuteMs, secondMs } from "../../core/duration.js";
import type { Device } from "../../devices/device.js";
import { isActive, powerState } from "../../devices/kinds.js";
import type { Report } from "../../devices/registry.js";
import { yieldDefaultMs } from "../definition.js";
import type { AutomationParts } from "../parts.js";
import { automationChannel, type Commands } from "../runs/commands.js";
import { submitPastHooks } from "../runs/submit.js";
import { reliableValue } from "../truth.js";
import type { ThermostatWiring } from "./link-type.js";

const migrations = ["CREATE TABLE thermostats (id TEXT PRIMARY KEY, setting TEXT NOT NULL) WITHOUT ROWID"];

const lookAgainMs = 30 * secondMs;
/** An output is started for this long and renewed halfway, so that it ends by itself if this loop does. */
const leaseMs = 10 * minuteMs;
const caller = { ...systemCaller, channel: automationChannel };

type Side = "heat" | "cool";

interface Output {
  side: Side;
  id: string;
  /** Times are monotonic. */
  startedMs?: number;
  renewMs: number;
  restedMs: number;
  /** It ran into its `max_on`, as it would if the sensor had fallen out, and waits for a person. */
  isSpent: boolean;
}

/** Holds a reading at a target with one or two switches, each through the gate. */
export class Thermostat {
  private readonly outputs: Output[];
  private demand: Side | undefined;
  private wasOn = false;
  private isBusy = false;
  private isStale = false;
  private isRunning = false;
  private cancelLook: Cancel | undefined;
  private readonly onReport = (report: Report) => this.hear(report);

  constructor(
    private readonly id: string,
    private readonly wiring: ThermostatWiring,
    private readonly parts: AutomationParts,
    private readonly commands: Commands,
  ) {
    const { store, safety, registry, clock } = parts;
    this.outputs = (["heat", "cool"] as const).flatMap((side) => {
      const output = wiring[side];
      const restedMs = side === "cool" ? clock.monotonicMs() + wiring.rest : 0;
      return output ? [{ side, id: output, renewMs: 0, restedMs, isSpent: false }] : [];
    });
    safety.keepApart(this.outputs.map((output) => output.id));
    store.migrate("thermostats", migrations);
    const row = store.get<{ setting: string }>("SELECT setting FROM thermostats WHERE id = ?", id);
    const { count } = safety.emergencyStop.state();
    const {
      on = wiring.target !== undefined,
      target = wiring.target,
      stopCount = count,
    } = row ? JSON.parse(row.setting) : {};
    const isEssential = registry.device(id)?.safety.essential ?? false;
    registry.report(
      id,
      { on: on && (isEssential || stopCount === count), target_temperature: target ?? null },
      "live",
    );
    safety.emergencyStop.on("pressed", () => isEssential || registry.report(id, { on: false }, "live"));
  }

  start(): void {
    this.isRunning = true;
    this.parts.registry.on("report", this.onReport);
    this.save();
    void this.review();
  }

  stop(): void {
    this.isRunning = false;
    this.cancelLook?.();
    this.parts.registry.off("report", this.onReport);
  }

  private hear({ device, values, before }: Report): void {
    const { registry, clock } = this.parts;
    const output = this.outputs.find(({ id }) => id === device.id);
    if (device.id === this.id) {
      if (!("on" in values)) return;
      for (const each of this.outputs) each.isSpent = false;
      this.save();
    } else if (output) {
      if (!isActive(device, before) || isActive(device, values) !== false) return;
      const ranMs = clock.monotonicMs() - (output.startedMs ?? Number.POSITIVE_INFINITY);
      output.isSpent = ranMs >= (device.safety.maxOnMs ?? Number.POSITIVE_INFINITY) - secondMs;
      output.startedMs = undefined;
      if (output.side === "cool") output.restedMs = clock.monotonicMs() + this.wiring.rest;
    } else if (registry.locate(this.wiring.sensor)?.device.id !== device.id) return;
    queueMicrotask(() => void this.review());
  }

  private save(): void {
    const { store, registry, safety } = this.parts;
    const { on, target_temperature: target } = registry.state(this.id);
    const setting = JSON.stringify({ on, target, stopCount: safety.emergencyStop.state().count });
    store.defer(() => store.run("INSERT OR REPLACE INTO thermostats VALUES (?, ?)", this.id, setting));
  }

  /** One pass at a time. A report that comes during a pass brings another. */
  private async review(): Promise<void> {
    this.isStale = true;
    if (this.isBusy) return;
    this.isBusy = true;
    while (this.isStale && this.isRunning) {
      this.isStale = false;
      await this.regulate();
    }
    this.isBusy = false;
    this.cancelLook?.();
    if (this.isRunning && this.wasOn)
      this.cancelLook = this.parts.clock.after(lookAgainMs, () => void this.review());
  }

  private async regulate(): Promise<void> {
    const { registry, alerts } = this.parts;
    const { on, target_temperature: target, current_temperature: shown } = registry.state(this.id);
    const value = reliableValue(registry, this.wiring.sensor);
    const reading = typeof value === "number" ? value : undefined;
    if (reading !== shown)
      registry.report(this.id, { current_temperature: reading ?? null }, "live", { nextWithinMs: Infinity });
    const isOn = on === true && typeof target === "number";
    // Once it is off, the switches are anyone's again.
    if (!isOn && !this.wasOn) return;
    this.wasOn = isOn;
    const isBlind = isOn && reading === undefined;
    this.demand = isOn && reading !== undefined ? this.demandAt(reading - target) : undefined;

    const problems = [isBlind ? `${this.wiring.sensor} gives no reading.` : undefined];
    for (const output of this.outputs.filter(({ side }) => side !== this.demand)) {
      const device = registry.device(output.id);
      if (!isBlind) output.isSpent = false;
      const mayBeOn =
        device && (isActive(device, registry.state(device.id)) || output.startedMs !== undefined);
      if (!mayBeOn || (isBlind && device.safety.essential)) continue;
      output.startedMs = undefined;
      problems.push(await this.send(device, "off"));
    }
    const wanted = this.outputs.find(({ side }) => side === this.demand);
    if (wanted) problems.push(await this.keepRunning(wanted));
    const problem = problems.find(Boolean);
    const name = registry.device(this.id)?.name;
    if (problem) alerts.raise(`thermostat:${this.id}`, `${name} cannot hold its target. ${problem}`);
    else alerts.clear(`thermostat:${this.id}`, `${name} is working again.`);
  }

  /** An output starts a deadband away from the target, and stops at the target. */
  private demandAt(excess: number): Side | undefined {
    const { deadband } = this.wiring;
    const rounded = Number(excess.toFixed(9));
    if (rounded <= -deadband || (this.demand === "heat" && rounded < 0)) return "heat";
    return rounded >= deadband || (this.demand === "cool" && rounded > 0) ? "cool" : undefined;
  }

  /** Gives what stands in the way, if that is worth an alert. */
  private async keepRunning(output: Output): Promise<string | undefined> {
    const { registry, clock } = this.parts;
    const device = registry.device(output.id);
    if (!device) return `There is no device "${output.id}".`;
    if (output.isSpent)
      return `${device.name} ran for its longest without reaching it. Set the target again to go on.`;
    const nowMs = clock.monotonicMs();
    const { essential, maxOnMs, maxPerDayMs } = device.safety;
    const isLeased = !essential && maxOnMs === undefined && maxPerDayMs === undefined;
    const isOn = isActive(device, registry.state(device.id));
    if (isOn ? !isLeased || nowMs < output.renewMs : nowMs < output.restedMs) return undefined;
    if (this.commands.yieldLeftMs(device.id, yieldDefaultMs) > 0) return undefined;
    const problem = await this.send(device, "on", isLeased ? leaseMs : undefined);
    if (problem) return problem;
    output.renewMs = nowMs + leaseMs / 2;
    if (!isOn) output.startedMs = nowMs;
    return undefined;
  }

  private async send(device: Device, to: "on" | "off", forMs?: number): Promise<string | undefined> {
    const { safety, clock, isMock } = this.parts;
    if (isMock) return "Mock mode is on.";
    const request = {
      ...{ device: device.id, set: powerState(device, to) ?? {}, forMs, caller, approved: true },
      stopCount: safety.emergencyStop.state().count,
      expiresMs: clock.monotonicMs() + minuteMs,
    };
    // A refusal that comes every half minute would fill the journal.
    const verdict = safety.gate.vet(request);
    if (verdict.kind !== "cleared") return verdict.reason;
    const { status, reason } = await (to === "on"
      ? submitPastHooks(request, this.parts)
      : safety.gate.submit(request));
    return status === "confirmed" || status === "sent" ? undefined : (reason ?? status);
  }
}
