import { systemCaller } from "../../core/caller.js";
import type { Cancel } from "../../core/clock.js";
import { minuteMs } from "../../core/duration.js";
import type { Device } from "../../devices/device.js";
import { powerState } from "../../devices/kinds.js";
import { staleAfterDefaultMs } from "../../devices/registry.js";
import { ranks, restingState } from "../../safety/claim.js";
import { automationChannel } from "../holding.js";
import type { AutomationParts } from "../parts.js";
import { reliableValue } from "../truth.js";
import type { ThermostatWiring } from "./link-type.js";

const migrations = ["CREATE TABLE thermostats (id TEXT PRIMARY KEY, setting TEXT NOT NULL) WITHOUT ROWID"];

const leaseMs = 10 * minuteMs;
const caller = { ...systemCaller, channel: automationChannel };

type Side = "heat" | "cool";

export const thermostatHolderOf = (id: string) => `thermostat:${id}`;

/** Holds a reading at a target by its claims on one or two switches. */
export class Thermostat {
  private readonly holder: string;
  private readonly outputs: { side: Side; id: string }[];
  /** Times are monotonic. */
  private restedMs: number;
  /** Until then a probe that has not been heard since the start is no fault. */
  private patientUntilMs: number;
  private cancelLook: Cancel | undefined;
  private readonly onChange = ({ id }: Device) => {
    const isOwn = id === this.id || this.outputs.some((output) => output.id === id);
    if (isOwn || this.parts.registry.locate(this.wiring.sensor)?.device.id === id) this.regulate();
  };
  private readonly onReport = ({ device, values }: { device: Device; values: object }) => {
    if (device.id === this.id && "on" in values) this.save();
    if (device.id !== this.id || "on" in values) this.onChange(device);
  };

  constructor(
    private readonly id: string,
    private readonly wiring: ThermostatWiring,
    private readonly parts: AutomationParts,
  ) {
    const { store, safety, registry, clock } = parts;
    this.holder = thermostatHolderOf(id);
    this.outputs = (["heat", "cool"] as const).flatMap((side) =>
      wiring[side] ? [{ side, id: wiring[side] }] : [],
    );
    this.restedMs = clock.monotonicMs() + wiring.rest;
    this.patientUntilMs = clock.monotonicMs() + staleAfterDefaultMs;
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
    const switchOff = () => isEssential || registry.report(id, { on: false }, "live");
    safety.emergencyStop.on("pressed", switchOff);
    safety.keeper.on(
      "overridden",
      ({ holder }, { sweeping }) => sweeping && holder === this.holder && queueMicrotask(switchOff),
    );
    // A new target hands its outputs back.
    safety.gate.on("cleared", ({ device, set }, request) => {
      if (device.id !== id || !set.on || request.caller.channel === automationChannel || request.claim)
        return;
      for (const output of this.outputs.flatMap((each) => registry.device(each.id) ?? []))
        safety.keeper.release(output, systemCaller);
    });
  }

  start(): void {
    const { registry, safety } = this.parts;
    registry.on("report", this.onReport).on("doubt", this.onChange).on("device", this.onChange);
    safety.keeper.end(this.holder, ({ device }) => !this.outputs.some(({ id }) => id === device));
    this.save();
    this.regulate();
  }

  stop(): void {
    this.cancelLook?.();
    this.parts.registry.off("report", this.onReport).off("doubt", this.onChange).off("device", this.onChange);
  }

  private save(): void {
    const { store, registry, safety } = this.parts;
    const { on, target_temperature: target } = registry.state(this.id);
    const setting = JSON.stringify({ on, target, stopCount: safety.emergencyStop.state().count });
    store.defer(() => store.run("INSERT OR REPLACE INTO thermostats VALUES (?, ?)", this.id, setting));
  }

  private regulate(): void {
    const { registry, alerts, safety, clock, isMock } = this.parts;
    const { on, target_temperature: target, current_temperature: shown } = registry.state(this.id);
    const value = reliableValue(registry, this.wiring.sensor);
    const reading = typeof value === "number" ? value : undefined;
    if (reading !== undefined) this.patientUntilMs = 0;
    if (reading !== shown)
      registry.report(this.id, { current_temperature: reading ?? null }, "live", { nextWithinMs: Infinity });
    const isOn = on === true && typeof target === "number" && !isMock;
    if (!isOn) safety.keeper.end(this.holder);
    else if (reading === undefined) safety.keeper.lose(this.holder);
    else this.claim(Number((reading - target).toFixed(9)));

    const nowMs = clock.monotonicMs();
    const name = registry.device(this.id)?.name;
    const probe = registry.locate(this.wiring.sensor)?.device;
    if (reading !== undefined) alerts.clear(this.holder, `${name} is working again.`);
    else if (!isOn) alerts.dismiss(this.holder);
    else if (nowMs >= this.patientUntilMs && !alerts.get(`stale:${probe?.id}`))
      alerts.raise(
        this.holder,
        `${name} cannot hold its target. ${probe?.name ?? this.wiring.sensor} gives no reading.`,
      );
    this.cancelLook?.();
    const nextMs = Math.min(...[this.restedMs, this.patientUntilMs].filter((atMs) => isOn && atMs > nowMs));
    if (Number.isFinite(nextMs)) this.cancelLook = clock.after(nextMs - nowMs, () => this.regulate());
  }

  /** An output starts a deadband away from the target, and stops at the target. */
  private claim(excess: number): void {
    const { registry, safety, clock } = this.parts;
    for (const { side, id } of this.outputs) {
      const device = registry.device(id);
      if (!device) continue;
      const earlier = safety.claims.get(id, this.holder);
      const wasWanted = earlier?.rank === ranks.reading;
      const need = side === "heat" ? -excess : excess;
      const isResting =
        side === "cool" && (!wasWanted || earlier.lapse === "paid") && clock.monotonicMs() < this.restedMs;
      const isWanted = !isResting && (wasWanted ? need > 0 : need >= this.wiring.deadband);
      if (side === "cool" && wasWanted && !isWanted) this.restedMs = clock.monotonicMs() + this.wiring.rest;
      const rest = restingState(device);
      void safety.keeper.hold({
        ...{
          device: id,
          holder: this.holder,
          kind: "controller",
          caller,
          approved: true,
          yieldsToSweep: true,
          leaseMs,
        },
        by: registry.device(this.id)?.name ?? this.id,
        ...(isWanted
          ? { rank: ranks.reading, set: powerState(device, "on") ?? {}, owes: rest }
          : { rank: ranks.idle, set: rest }),
      });
    }
  }
}
