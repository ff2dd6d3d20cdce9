import { type Cancel, every } from "../../core/clock.js";
import { minuteMs, secondMs } from "../../core/duration.js";
import { parseDecimal, parseFlag } from "../../core/schemas.js";
import type { Kind, State } from "../device.js";
import { isActive, isWriteOnly, kindTraits, powerState } from "../kinds.js";
import type { Delivery, Link, LinkHost, Permit, WiredDevice } from "../link.js";
import type { SimWiring } from "./config.js";

const tickMs = secondMs;
/** A simulated probe cannot fail, so it reports only changes. */
const onChange = { nextWithinMs: Number.POSITIVE_INFINITY };

interface Simulated extends WiredDevice<SimWiring> {
  state: State;
}

/** Devices that exist only in memory: they obey at once, and their sensors drift as configured. */
export class SimLink implements Link {
  commandCount = 0;
  private readonly devices = new Map<string, Simulated>();
  private cancelTicks: Cancel | undefined;

  constructor(
    devices: WiredDevice<SimWiring>[],
    private readonly host: LinkHost,
  ) {
    for (const device of devices) {
      this.devices.set(device.id, {
        ...device,
        state: { ...atRest(device.spec.kind), ...typed(device.spec.kind, device.wiring.state) },
      });
    }
  }

  start(): void {
    this.host.setConnected(true);
    for (const id of this.devices.keys()) this.host.setPresence(id, "alive");
    for (const { id, state } of this.devices.values()) this.host.report(id, state, onChange);
    const drifting = [...this.devices.values()].filter(({ wiring }) => wiring.drift.length > 0);
    if (drifting.length === 0) return;
    this.cancelTicks = every(this.host.clock, tickMs, () => {
      for (const device of drifting) this.drift(device);
    });
  }

  stop(): void {
    this.cancelTicks?.();
  }

  async send({ device, set }: Permit): Promise<Delivery> {
    this.commandCount++;
    const lasting = Object.fromEntries(Object.entries(set).filter(([field]) => !isWriteOnly(field)));
    this.change(device.id, lasting);
    return { kind: "acknowledged" };
  }

  /** The world changes by itself: a tank is filled, or someone flips a switch. Gives the values as it took them. */
  change(id: string, given: State): State {
    const device = this.devices.get(id);
    if (!device) return {};
    const values = typed(device.spec.kind, given);
    Object.assign(device.state, values);
    this.host.report(id, values, onChange);
    return values;
  }

  /** What is really so, whatever Bridle believes. */
  snapshot(): Record<string, State> {
    return Object.fromEntries(Array.from(this.devices.values(), ({ id, state }) => [id, { ...state }]));
  }

  private drift({ id, spec, wiring, state }: Simulated): void {
    const isOn = (otherId: string) => {
      const other = this.devices.get(otherId);
      return other && isActive(other.spec, other.state);
    };
    const applying = wiring.drift.filter((drift) => drift.while === undefined || isOn(drift.while));
    const perMinute = applying.reduce((sum, drift) => sum + drift.per_minute, 0);
    const before = Number(state.value ?? 0);
    const moved = before + (perMinute * tickMs) / minuteMs;
    state.value = Math.min(Math.max(moved, spec.min ?? moved), spec.max ?? moved);
    const shown = (value: number) => Math.round(value * 10) / 10;
    if (shown(state.value) !== shown(before)) this.host.report(id, { value: shown(state.value) }, onChange);
  }
}

/** In YAML `on: off` gives a word, and a spreadsheet exports a number as text. */
function typed(kind: Kind, state: State): State {
  const entries = Object.entries(state).map(([field, value]) => {
    const type = kindTraits[kind].fields[field]?.type;
    if (type === "text") return [field, String(value)];
    return [field, (type === "boolean" ? parseFlag : parseDecimal)(String(value)) ?? value];
  });
  return Object.fromEntries(entries);
}

function atRest(kind: Kind): State {
  return powerState({ kind }, "off") ?? (kind === "binary_sensor" ? { on: false } : {});
}
