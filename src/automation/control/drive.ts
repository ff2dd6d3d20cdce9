/** Between a share of full output and the state of a device. */
import type { Device, State } from "../../devices/device.js";
import { isActive, levelOf, powerState } from "../../devices/kinds.js";
import { clamp } from "./pid.js";

export interface Drive {
  isRelay: boolean;
  stateFor(share: number): State;
  shareIn(state: State): number;
}

/** A position, a speed or a number is driven directly, and anything else is switched. Undefined if it is neither. */
export function driveOf(device: Device, range?: [number, number]): Drive | undefined {
  const [off, on] = [powerState(device, "off"), powerState(device, "on")];
  const level = levelOf(device);
  const field = level && !level.startsWith("target_") ? device.fields[level] : undefined;
  if (!level || !field) {
    const shareIn = (state: State) => Number(isActive(device, state) === true);
    return off && on && { isRelay: true, stateFor: (share) => (share > 0 ? on : off), shareIn };
  }
  const [least, most] = range ?? [field.min ?? 0, field.max ?? 100];
  const step = field.step ?? Math.min(Math.abs(most - least) / 100, 1);
  return {
    isRelay: false,
    stateFor(share) {
      const value = Number((least + Math.round((share * (most - least)) / step) * step).toPrecision(12));
      const isOff = share === 0 || value === 0;
      return isOff && off ? off : { ...on, [level]: value };
    },
    shareIn: (state) =>
      isActive(device, state) === false ? 0 : clamp((Number(state[level] ?? most) - least) / (most - least)),
  };
}
