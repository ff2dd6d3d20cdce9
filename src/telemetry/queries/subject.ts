import { BridleError } from "../../core/errors.js";
import { type Device, fieldOf, type Site } from "../../devices/device.js";
import { isMeasurement, kindTraits } from "../../devices/kinds.js";

export interface Subject {
  device: string;
  /** By default what the device measures, or else its main field. */
  field?: string;
}

/** Throws if there is no such device or field. */
export function locate(site: Site, subject: Subject): { device: Device; field: string; unit?: string } {
  const device = site.device(subject.device);
  if (!device)
    throw new BridleError("not_found", `There is no device with the id "${subject.device.slice(0, 80)}".`);
  const measured = Object.keys(device.fields).find((name) => isMeasurement(device, name));
  const { field = measured ?? kindTraits[device.kind].main } = subject;
  if (fieldOf(device, field)) return { device, field, unit: device.fields[field]?.unit };
  throw new BridleError("bad_input", `${device.name} has no field "${field}".`);
}

/** Undefined, and not zero, if there is nothing to add. */
export function sumOf(values: (number | undefined)[]): number | undefined {
  const known = values.filter((value) => value !== undefined);
  return known.length > 0 ? known.reduce((sum, value) => sum + value) : undefined;
}

export function meanOf(values: (number | undefined)[]): number | undefined {
  const sum = sumOf(values);
  return sum && sum / values.filter((value) => value !== undefined).length;
}
