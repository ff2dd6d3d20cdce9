import type { State } from "../devices/device.js";
import { defaultTargetRange, specShape } from "../devices/spec.js";
import type { Home, States } from "./suite.js";

export const simLinkName = "sim";

export function withoutNulls<T>(values: Record<string, T | null | undefined>): Record<string, T> {
  return Object.fromEntries(Object.entries(values).filter((entry): entry is [string, T] => entry[1] != null));
}

/** A suite's home as the config that an owner would write for it. */
export function homeConfig(home: Home, setup: States): object {
  const devices = home.devices.map(({ id, state: initial, ...given }) => {
    const { unit, ...state }: State = withoutNulls({ ...initial, ...setup[id] });
    const declared = withoutNulls(
      Object.fromEntries(Object.entries(given).filter(([key]) => key in specShape)),
    );
    const range = given.kind === "climate" ? targetRange(state, unit ? String(unit) : undefined) : {};
    return [id, { ...range, unit: unit || undefined, ...declared, sim: { state } }];
  });
  return {
    name: "eval",
    links: { [simLinkName]: { type: "sim" } },
    areas: Object.fromEntries(home.areas.map(({ id, ...area }) => [id, withoutNulls(area)])),
    devices: Object.fromEntries(devices),
  };
}

/** A home gives no range. One that is set outside a room's, such as a kettle's or a fridge's, gets room around its setting. */
function targetRange(
  { target_temperature: target }: State,
  unit: string | undefined,
): { min: number; max: number } {
  const { min, max } = defaultTargetRange(unit);
  if (typeof target !== "number") return { min, max };
  const span = max - min;
  return {
    min: target < min + span / 4 ? target - span / 3 : min,
    max: target > max - span / 5 ? target + span : max,
  };
}
