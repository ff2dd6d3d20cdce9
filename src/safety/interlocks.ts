import { type Comparison, type Condition, compare, comparisonsOf, evaluate } from "../devices/condition.js";
import type { Device, State } from "../devices/device.js";
import type { DeviceRegistry, Doubt } from "../devices/registry.js";
import type { Outputs } from "./outputs.js";

export interface Breach {
  /** It failed for want of a reading, not because of one. */
  unread: boolean;
  reason: string;
}

export interface CheckOptions {
  /** Judge as if this device were already in this state. */
  supposing?: { device: string; set: State };
  /** Gives the benefit of the doubt to a comparison that has no usable reading. */
  excuse?: (device: Device | undefined, field: string) => boolean;
  /** Leaves out what rests on another output's known state. */
  faultsOnly?: boolean;
}

const doubtInWords: Record<Doubt, string> = {
  missing: "has not reported yet",
  unavailable: "cannot be reached",
  stale: "has no recent reading",
  impossible: "gives an impossible reading",
};

/** Works out `requires`. Anything short of a fresh reading that makes it true is a breach. */
export class Interlocks {
  private dependantsById = new Map<string, Device[]>();
  private indexedVersion = -1;

  constructor(
    private readonly registry: DeviceRegistry,
    private readonly outputs: Outputs,
  ) {}

  breach(device: Device, { supposing, excuse, faultsOnly }: CheckOptions = {}): Breach | undefined {
    for (const condition of device.safety.requires) {
      const unsure: Comparison[] = [];
      const truth = evaluate(condition.expression, (comparison) => {
        if (faultsOnly && this.isOutputState(comparison)) return undefined;
        const result = this.test(comparison, supposing);
        if (result === undefined) unsure.push(comparison);
        return result;
      });
      const excused = ({ subject }: Comparison) => {
        const place = this.registry.locate(subject);
        return excuse?.(place?.device, place?.field ?? "");
      };
      if (truth === true || (truth === undefined && unsure.every(excused))) continue;
      return { unread: truth === undefined, reason: this.explain(device, condition, supposing) };
    }
    return undefined;
  }

  /** A breach that is worth an alert. One that rests only on another output's known state is normal operation. */
  fault(device: Device): Breach | undefined {
    return this.breach(device, { faultsOnly: true });
  }

  /** The devices whose `requires` mention this one. */
  dependants(deviceId: string): Device[] {
    if (this.indexedVersion !== this.registry.version) this.index();
    return this.dependantsById.get(deviceId) ?? [];
  }

  /** The readings that a device's `requires` rest on. */
  subjects(device: Device): { device: Device; field: string }[] {
    return device.safety.requires
      .flatMap(({ expression }) => comparisonsOf(expression))
      .flatMap(({ subject }) => this.registry.locate(subject) ?? []);
  }

  /** Each device after all that depend on it: the order in which to go safe. */
  dependantsFirst(devices: Device[]): Device[] {
    const wanted = new Set(devices.map(({ id }) => id));
    const seen = new Set<string>();
    const visit = (device: Device): Device[] => {
      if (seen.has(device.id)) return [];
      seen.add(device.id);
      return [...this.dependants(device.id).flatMap(visit), ...(wanted.has(device.id) ? [device] : [])];
    };
    return devices.flatMap(visit);
  }

  private isOutputState({ subject }: Comparison): boolean {
    const place = this.registry.locate(subject);
    return Boolean(
      place?.device.fields[place.field]?.settable && !this.registry.doubt(place.device.id, place.field),
    );
  }

  private test(comparison: Comparison, supposing: CheckOptions["supposing"]): boolean | undefined {
    const place = this.registry.locate(comparison.subject);
    if (!place) return undefined;
    const { device, field } = place;
    const supposed = supposing?.device === device.id ? supposing.set[field] : undefined;
    if (supposed !== undefined) return compare(comparison, supposed);
    if (this.registry.doubt(device.id, field)) return undefined;
    const truth = compare(comparison, this.registry.reading(device.id, field)?.value);
    const open = this.outputs.openCommand(device.id);
    if (!open) return truth;
    // With a command unanswered, it must hold whether or not that command took effect.
    const possible = [open.set[field], this.outputs.presumed(device)[field]];
    return possible.every((value) => value === undefined || compare(comparison, value) === truth)
      ? truth
      : undefined;
  }

  private explain(device: Device, condition: Condition, supposing: CheckOptions["supposing"]): string {
    const facts = comparisonsOf(condition.expression).map(({ subject }) => {
      const place = this.registry.locate(subject);
      if (!place) return `${subject} is not a known device`;
      const { id, name, fields } = place.device;
      if (supposing?.device === id) return `${name} is about to change`;
      const doubt = this.registry.doubt(id, place.field);
      if (doubt) return `${name} ${doubtInWords[doubt]}`;
      if (this.outputs.openCommand(id)) return `${name} has not confirmed its last command`;
      const value = this.registry.reading(id, place.field)?.value;
      const [yes, no] = place.field === "locked" ? ["locked", "unlocked"] : ["on", "off"];
      if (typeof value === "boolean") return `${name} is ${value ? yes : no}`;
      return `${name} is ${typeof value === "number" ? `at ${value}${fields[place.field]?.unit ?? ""}` : value}`;
    });
    return `${device.name} requires ${condition.source}, and ${[...new Set(facts)].join(" and ")}.`;
  }

  private index(): void {
    this.indexedVersion = this.registry.version;
    this.dependantsById = new Map();
    for (const device of this.registry.devices()) {
      for (const id of new Set(this.subjects(device).map((subject) => subject.device.id))) {
        this.dependantsById.set(id, [...(this.dependantsById.get(id) ?? []), device]);
      }
    }
  }
}
