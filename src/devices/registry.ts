import { EventEmitter } from "node:events";
import type { Clock } from "../core/clock.js";
import { minuteMs } from "../core/duration.js";
import { type Area, type Device, fieldOf, type Site, type State, type Value } from "./device.js";
import { kindTraits } from "./kinds.js";
import type { Presence } from "./link.js";

export const staleAfterDefaultMs = 15 * minuteMs;

/** `live` came from the device just now; `retained` is of unknown age; `assumed` is what was last commanded. */
export type Source = "live" | "retained" | "assumed";

export interface Reading {
  value: Value;
  source: Source;
  wallMs: number;
  monotonicMs: number;
  /** Outside what the sensor can really measure. */
  impossible: boolean;
}

export interface Report {
  device: Device;
  /** Calibrated, with impossible values left out. */
  values: State;
  /** What those fields held until now. */
  before: State;
  source: Source;
}

/** Why a field's value cannot be relied on. */
export type Doubt = "missing" | "unavailable" | "stale" | "impossible";

interface Entry {
  device: Device;
  presence: Presence;
  readings: Map<string, Reading>;
}

interface RegistryEvents {
  report: [Report];
  presence: [Device, Presence];
  /** A device was added or changed. */
  device: [Device];
  removed: [Device];
}

/** The devices of the site and what each last reported. */
export class DeviceRegistry extends EventEmitter<RegistryEvents> implements Site {
  version = 0;
  private readonly entries = new Map<string, Entry>();
  private readonly areasById = new Map<string, Area>();
  private readonly areasByName = new Map<string, Area>();
  /** Of each area that only devices name, how many are in it. It goes with the last. */
  private readonly undeclaredAreaCounts = new Map<string, number>();

  constructor(private readonly clock: Clock) {
    super();
    this.setMaxListeners(0);
  }

  devices(): Device[] {
    return Array.from(this.entries.values(), (entry) => entry.device);
  }

  areas(): Area[] {
    return [...this.areasById.values()];
  }

  device(id: string): Device | undefined {
    return this.entries.get(id)?.device;
  }

  state(id: string): State {
    const state: State = {};
    for (const [field, { value, impossible }] of this.entries.get(id)?.readings ?? []) {
      if (!impossible) state[field] = value;
    }
    return state;
  }

  reading(id: string, field: string): Reading | undefined {
    return this.entries.get(id)?.readings.get(field);
  }

  presence(id: string): Presence {
    return this.entries.get(id)?.presence ?? "unavailable";
  }

  doubt(id: string, field: string): Doubt | undefined {
    const reading = this.reading(id, field);
    if (this.presence(id) === "unavailable") return "unavailable";
    if (!reading) return "missing";
    if (reading.impossible) return "impossible";
    return this.freshForMs(id, field) > 0 ? undefined : "stale";
  }

  /** How much longer a reading counts if nothing more is heard. */
  freshForMs(id: string, field: string): number {
    const entry = this.entries.get(id);
    const reading = entry?.readings.get(field);
    if (!entry || !reading) return 0;
    const { staleAfterMs } = entry.device;
    if (staleAfterMs === undefined && entry.presence === "alive") return Number.POSITIVE_INFINITY;
    if (reading.source === "retained") return 0;
    return reading.monotonicMs + (staleAfterMs ?? staleAfterDefaultMs) - this.clock.monotonicMs();
  }

  /** Splits a condition's `device` or `device.field`. An id may itself hold dots. */
  locate(subject: string): { device: Device; field: string } | undefined {
    const whole = this.device(subject);
    if (whole) return { device: whole, field: kindTraits[whole.kind].main };
    const dot = subject.lastIndexOf(".");
    const device = dot > 0 ? this.device(subject.slice(0, dot)) : undefined;
    const field = subject.slice(dot + 1);
    return device && fieldOf(device, field) ? { device, field } : undefined;
  }

  putArea(area: Area): void {
    this.areasById.set(area.id, area);
    for (const name of [area.id, area.name, ...area.aliases]) this.areasByName.set(areaKey(name), area);
    this.version++;
  }

  /** By id, name or alias, whatever the case. */
  findArea(name: string): Area | undefined {
    return this.areasById.get(name) ?? this.areasByName.get(areaKey(name));
  }

  put(given: Device): void {
    const device = given.area === undefined ? given : { ...given, area: this.areaIdFor(given.area) };
    const entry = this.entries.get(device.id);
    this.countIn(device.area, 1);
    this.countIn(entry?.device.area, -1);
    if (entry) entry.device = device;
    else this.entries.set(device.id, { device, presence: "unavailable", readings: new Map() });
    this.version++;
    this.emit("device", device);
  }

  remove(id: string): void {
    const device = this.device(id);
    if (!device) return;
    this.entries.delete(id);
    this.countIn(device.area, -1);
    this.version++;
    this.emit("removed", device);
  }

  setPresence(id: string, presence: Presence): void {
    const entry = this.entries.get(id);
    if (!entry || entry.presence === presence) return;
    entry.presence = presence;
    this.emit("presence", entry.device, presence);
  }

  report(id: string, reported: Record<string, Value | null>, source: Source): void {
    const entry = this.entries.get(id);
    if (!entry) return;
    const { device, readings } = entry;
    const wallMs = this.clock.wallMs();
    const monotonicMs = this.clock.monotonicMs();
    const values: State = {};
    const before: State = {};
    for (const [field, raw] of Object.entries(reported)) {
      if (!fieldOf(device, field) || field === "press") continue;
      const previous = readings.get(field);
      if (previous && !previous.impossible) before[field] = previous.value;
      if (raw === null) {
        readings.delete(field);
        continue;
      }
      const value = calibrate(device, field, raw);
      // A broker repeats its retained value at every reconnect, which says nothing new.
      if (source === "retained" && previous?.value === value) continue;
      const impossible = isImpossible(device, field, value);
      readings.set(field, { value, source, wallMs, monotonicMs, impossible });
      if (!impossible) values[field] = value;
    }
    this.emit("report", { device, values, before, source });
  }

  private areaIdFor(name: string): string {
    const known = this.findArea(name);
    if (known) return known.id;
    this.putArea({ id: name, name: name.replaceAll("_", " "), aliases: [] });
    this.undeclaredAreaCounts.set(name, 0);
    return name;
  }

  private countIn(area: string | undefined, change: 1 | -1): void {
    const count = area === undefined ? undefined : this.undeclaredAreaCounts.get(area);
    if (area === undefined || count === undefined) return;
    this.undeclaredAreaCounts.set(area, count + change);
    if (count + change > 0) return;
    this.undeclaredAreaCounts.delete(area);
    this.areasById.delete(area);
    this.areasByName.delete(areaKey(area));
  }
}

function areaKey(name: string): string {
  return name.toLowerCase().replace(/[\s_-]+/g, " ");
}

function calibrate({ calibration, fields }: Device, field: string, raw: Value): Value {
  if (!calibration || typeof raw !== "number" || fields[field]?.settable) return raw;
  return Number((raw * calibration.scale + calibration.offset).toPrecision(12));
}

function isImpossible({ kind, fields }: Device, field: string, value: Value): boolean {
  if (typeof value === "number" && !Number.isFinite(value)) return true;
  const { min, max } = fields[field] ?? {};
  if (kind !== "sensor" || (min === undefined && max === undefined)) return false;
  return typeof value !== "number" || value < (min ?? value) || value > (max ?? value);
}
