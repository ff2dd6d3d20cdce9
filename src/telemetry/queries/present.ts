import type { DeviceRegistry } from "../../devices/registry.js";
import { convert } from "../../devices/units.js";
import { locate, meanOf, type Subject, sumOf } from "./subject.js";

interface Reading extends Required<Subject> {
  value: number;
}

export interface Present {
  /** That of the first subject. */
  unit?: string;
  /** Lowest first. */
  readings: Reading[];
  lowest?: Reading;
  highest?: Reading;
  mean?: number;
  total?: number;
  /** Devices with no number that can be believed, or one of another quantity. They count in no figure. */
  missing: string[];
}

/** The present readings of several devices, side by side. */
export function present(registry: DeviceRegistry, subjects: Subject[]): Present {
  const places = subjects.map((subject) => locate(registry, subject));
  const unit = places.find((place) => place.unit)?.unit;
  const readings: Reading[] = [];
  const missing: string[] = [];
  for (const { device, field, unit: own } of places) {
    const given = registry.value(device.id, field);
    const value = typeof given === "number" ? convert(given, own, unit) : undefined;
    if (value === undefined) missing.push(device.id);
    else readings.push({ device: device.id, field, value });
  }
  readings.sort((one, other) => one.value - other.value);
  const values = readings.map(({ value }) => value);
  return {
    unit,
    readings,
    lowest: readings[0],
    highest: readings.at(-1),
    mean: meanOf(values),
    total: sumOf(values),
    missing,
  };
}
