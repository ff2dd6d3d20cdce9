import { convert } from "../../devices/units.js";
import { holderOf } from "../holding.js";
import type { AutomationParts } from "../parts.js";
import { type ThermostatWiring, thermostatIdOf } from "./thermostat-link.js";

const migrations = ["CREATE TABLE thermostats (id TEXT PRIMARY KEY, setting TEXT NOT NULL) WITHOUT ROWID"];

/** What a thermostat device shows: its setting, which outlasts a restart, and its probe's reading. */
export class Dial {
  private saved: string | undefined;

  constructor(
    private readonly id: string,
    private readonly wiring: ThermostatWiring,
    private readonly parts: AutomationParts,
  ) {
    const { store, safety, registry } = parts;
    safety.keepApart([wiring.heat, wiring.cool].filter((output) => output !== undefined));
    store.migrate("thermostats", migrations);
    this.saved = store.get<{ setting: string }>("SELECT setting FROM thermostats WHERE id = ?", id)?.setting;
    const { count } = safety.emergencyStop.state();
    const {
      on = wiring.target !== undefined,
      target = wiring.target,
      stopCount = count,
    } = JSON.parse(this.saved ?? "{}");
    const isEssential = registry.device(id)?.safety.essential ?? false;
    registry.report(
      id,
      { on: on && (isEssential || stopCount === count), target_temperature: target ?? null },
      "live",
    );
    const switchOff = () => isEssential || registry.report(id, { on: false }, "live");
    safety.emergencyStop.on("pressed", switchOff);
    safety.keeper.on("overridden", ({ holder }, { sweeping }) => {
      if (sweeping && holder === holderOf({ id: thermostatIdOf(id) })) queueMicrotask(switchOff);
    });
  }

  start(): void {
    this.parts.registry.on("report", this.onReport).on("doubt", this.onDevice);
    this.save();
    this.showReading();
  }

  stop(): void {
    this.parts.registry.off("report", this.onReport).off("doubt", this.onDevice);
  }

  private readonly onReport = ({ device }: { device: { id: string } }) => this.onDevice(device);

  private readonly onDevice = ({ id }: { id: string }) => {
    if (id === this.id) this.save();
    else if (this.wiring.sensor.startsWith(id)) this.showReading();
  };

  private showReading(): void {
    const { registry } = this.parts;
    const probe = registry.locate(this.wiring.sensor);
    const value = probe && registry.value(probe.device.id, probe.field);
    const [from, to] = [
      probe?.device.fields[probe.field]?.unit,
      registry.device(this.id)?.fields.current_temperature?.unit,
    ];
    const reading = typeof value === "number" ? convert(value, from, to) : undefined;
    if (reading !== registry.state(this.id).current_temperature)
      registry.report(this.id, { current_temperature: reading ?? null }, "live", {
        nextWithinMs: Number.POSITIVE_INFINITY,
      });
  }

  private save(): void {
    const { store, registry, safety } = this.parts;
    const { on, target_temperature: target } = registry.state(this.id);
    const setting = JSON.stringify({ on, target, stopCount: safety.emergencyStop.state().count });
    if (setting === this.saved) return;
    this.saved = setting;
    const write = () => store.run("INSERT OR REPLACE INTO thermostats VALUES (?, ?)", this.id, setting);
    store.defer(write, `thermostat ${this.id}`);
  }
}
