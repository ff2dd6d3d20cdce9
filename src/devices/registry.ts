import { EventEmitter } from "node:events";
import { isDeepStrictEqual } from "node:util";
import type { Cancel, Clock } from "../core/clock.js";
import { type Area, type Device, fieldOf, type Site, type State, type Value } from "./device.js";
import { guardsEntry, isWriteOnly, kindTraits } from "./kinds.js";
import type { Presence, ReportOptions } from "./reading.js";
import { calibrate, type Doubt, goodUntilMs, isImpossible, type Reading, type Source } from "./reading.js";

export { type Doubt, staleAfterDefaultMs } from "./reading.js";

export interface Report {
  device: Device;
  /** Calibrated, with impossible values left out. */
  values: State;
  /** What those fields held until now. */
  before: State;
  /** The fields with news: another value than before, or an event, also one that repeats. */
  changed: string[];
  source: Source;
}

export type Labels = Partial<Pick<Device, "name" | "aliases" | "area">>;

interface Entry {
  device: Device;
  /** As the config or its link describes it, without the owner's labels. */
  given: Device;
  presence: Presence;
  readings: Map<string, Reading>;
  /** The fields that listeners were last told are good. */
  good: Set<string>;
  wasLost: boolean;
  nextReview?: { dueMs: number; cancel: Cancel };
}

interface RegistryEvents {
  report: [Report];
  presence: [Device, Presence];
  /** A field has just lost its good value, or with no doubt, gained one. It follows the `report` or `presence` that caused it. */
  doubt: [Device, field: string, Doubt | undefined];
  /** A device was added or changed. */
  device: [Device];
  removed: [Device];
}

/** The devices of the site and what each last reported. */
export class DeviceRegistry extends EventEmitter<RegistryEvents> implements Site {
  version = 0;
  private readonly entries = new Map<string, Entry>();
  private readonly labels = new Map<string, Labels>();
  private readonly areasById = new Map<string, Area>();
  private readonly areasByName = new Map<string, Area>();
  private configuredAreas: Area[] = [];
  private readonly areasByLink = new Map<string, Area[]>();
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

  /** The value, if it may be acted on. Otherwise `doubt` says why not. */
  value(id: string, field: string): Value | undefined {
    return this.doubt(id, field) ? undefined : this.reading(id, field)?.value;
  }

  /** What was last said and when, however old. */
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
    return Math.max(goodUntilMs(entry.device, field, reading, entry.presence) - this.clock.monotonicMs(), 0);
  }

  /**
   * As `doubt`, but an output that cannot show that it is alive is taken to be as it was left. That is good
   * enough to tell a person or to follow, and never to clear an interlock or to say that a door is locked.
   */
  doubtUnlessLeftAlone(id: string, field: string): Doubt | undefined {
    const doubt = this.doubt(id, field);
    const device = this.device(id);
    if (doubt !== "stale" || !device?.fields[field]?.settable || guardsEntry(device)) return doubt;
    return device.staleAfterMs !== undefined || this.reading(id, field)?.isInterrupted ? doubt : undefined;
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

  /** Takes the config's areas in place of the earlier ones. Those that devices are in stay. */
  replaceAreas(areas: Area[]): void {
    this.configuredAreas = areas;
    this.rebuildAreas();
  }

  /** Where the config has an area of the same id or name, the two are one, and the config's word wins. */
  setLinkAreas(link: string, areas: Area[]): void {
    if (isDeepStrictEqual(this.areasByLink.get(link) ?? [], areas)) return;
    this.areasByLink.set(link, areas);
    this.rebuildAreas();
  }

  /** By id, name or alias, whatever the case. */
  findArea(name: string): Area | undefined {
    return this.areasById.get(name) ?? this.areasByName.get(areaKey(name));
  }

  put(given: Device): void {
    const device = { ...given, ...this.labels.get(given.id) };
    device.area = device.area ? this.areaIdFor(device.area) : undefined;
    const entry = this.entries.get(device.id);
    this.countIn(device.area, 1);
    this.countIn(entry?.device.area, -1);
    if (entry) redefine(Object.assign(entry, { given }), device);
    else {
      const unheard = { readings: new Map(), good: new Set<string>(), wasLost: false };
      this.entries.set(device.id, { device, given, presence: "unavailable", ...unheard });
    }
    this.version++;
    this.emit("device", device);
    if (entry) this.review(entry);
  }

  /** They lie over whatever is put, so a new name cannot change a class or a policy. An empty area is none. */
  label(id: string, labels: Labels): void {
    this.labels.set(id, labels);
    const given = this.entries.get(id)?.given;
    if (given) this.put(given);
  }

  remove(id: string): void {
    const device = this.device(id);
    if (!device) return;
    this.entries.get(id)?.nextReview?.cancel();
    this.entries.delete(id);
    this.countIn(device.area, -1);
    this.version++;
    this.emit("removed", device);
  }

  setPresence(id: string, presence: Presence): void {
    const entry = this.entries.get(id);
    if (!entry || entry.presence === presence) return;
    entry.presence = presence;
    if (presence === "unavailable") {
      entry.wasLost = true;
      for (const reading of entry.readings.values()) reading.isInterrupted = true;
    }
    this.emit("presence", entry.device, presence);
    this.review(entry);
  }

  report(
    id: string,
    reported: Record<string, Value | null>,
    source: Source,
    { ageMs, nextWithinMs }: Pick<ReportOptions, "ageMs" | "nextWithinMs"> = {},
  ): void {
    const entry = this.entries.get(id);
    if (!entry) return;
    const { device, readings } = entry;
    const isUndated = source === "retained" && ageMs === undefined;
    const said = {
      source,
      wallMs: this.clock.wallMs() - (ageMs ?? 0),
      monotonicMs: this.clock.monotonicMs() - (ageMs ?? 0),
      isUndated,
      // A broker that has restarted still holds what a device said before it died.
      isInterrupted: source === "retained" && entry.wasLost,
      nextWithinMs,
    };
    const report: Report = { device, values: {}, before: {}, changed: [], source };
    for (const [field, raw] of Object.entries(reported)) {
      const isEvent = kindTraits[device.kind].event === field;
      if (!fieldOf(device, field) || field === "press" || (isEvent && source !== "live")) continue;
      const previous = readings.get(field);
      if (previous && !previous.impossible) report.before[field] = previous.value;
      if (raw === null) {
        readings.delete(field);
        continue;
      }
      const value = calibrate(device, field, raw);
      // A broker repeats its retained value at every reconnect, which says nothing new.
      if (source === "retained" && previous?.value === value && (isUndated || !previous.isUndated)) continue;
      const impossible = isImpossible(device, field, value);
      readings.set(field, { value, impossible, ...said });
      if (impossible) continue;
      report.values[field] = value;
      if (isEvent || (field in report.before && report.before[field] !== value)) report.changed.push(field);
    }
    this.emit("report", report);
    this.review(entry);
  }

  /** Tells of each field that has turned good or bad, and looks again when the next would go stale. */
  private review(entry: Entry): void {
    const { device, readings, good } = entry;
    if (this.entries.get(device.id) !== entry) return;
    let leftMs = Number.POSITIVE_INFINITY;
    for (const field of new Set([...readings.keys(), ...good])) {
      const doubt = this.doubt(device.id, field);
      if (!doubt) leftMs = Math.min(leftMs, this.freshForMs(device.id, field));
      if (good.has(field) === !doubt || isWriteOnly(field)) continue;
      if (doubt) good.delete(field);
      else good.add(field);
      this.emit("doubt", device, field, doubt);
    }
    // A timer that comes too early only looks again, which is cheaper than moving it at every report.
    const dueMs = this.clock.monotonicMs() + leftMs;
    if (dueMs >= (entry.nextReview?.dueMs ?? Number.POSITIVE_INFINITY)) return;
    entry.nextReview?.cancel();
    const wake = () => {
      entry.nextReview = undefined;
      this.review(entry);
    };
    entry.nextReview = { dueMs, cancel: this.clock.after(Math.ceil(leftMs), wake, { idle: true }) };
  }

  private rebuildAreas(): void {
    for (const kept of [this.areasById, this.areasByName, this.undeclaredAreaCounts]) kept.clear();
    for (const area of this.configuredAreas) this.putArea(area);
    for (const areas of this.areasByLink.values()) {
      const twins = areas.map(({ id, name }) => this.findArea(id) ?? this.findArea(name));
      for (const [index, area] of areas.entries()) {
        const twin = twins[index];
        const whole = twin ? joinAreas(twin, area) : area;
        this.putArea(whole);
        this.areasByName.set(areaKey(area.id), whole);
      }
    }
    for (const entry of this.entries.values()) {
      const { area } = { ...entry.given, ...this.labels.get(entry.given.id) };
      if (!area) continue;
      entry.device = { ...entry.device, area: this.areaIdFor(area) };
      this.countIn(entry.device.area, 1);
    }
    this.version++;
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

function joinAreas(first: Area, second: Area): Area {
  const names = new Set([...first.aliases, second.name, ...second.aliases]);
  const { floor, floorAliases } = first.floor ? first : second;
  const aliases = [...names].filter((name) => areaKey(name) !== areaKey(first.name));
  return { ...first, aliases, floor, floorAliases };
}

function areaKey(name: string): string {
  return name.toLowerCase().replace(/[\s_-]+/g, " ");
}

/** A number means something else in another unit or under another calibration, and a range may have narrowed. */
function redefine(entry: Entry, device: Device): void {
  const before = entry.device;
  entry.device = device;
  const isRecalibrated = !isDeepStrictEqual(before.calibration, device.calibration);
  for (const [field, reading] of entry.readings) {
    const now = fieldOf(device, field);
    if (!now || isRecalibrated || now.unit !== (before.fields[field]?.unit ?? now.unit))
      entry.readings.delete(field);
    else reading.impossible = isImpossible(device, field, reading.value);
  }
}
