import { BridleError } from "../core/errors.js";
import type { Device, State } from "../devices/device.js";
import { isActive, isWriteOnly, kindTraits, powerState } from "../devices/kinds.js";
import type { DeviceRegistry } from "../devices/registry.js";
import type { Source } from "./definition.js";

/** The present state of these devices, as an automation that puts it back. Those that cannot be set are left out. */
export function sceneOf(name: string, ids: string[], registry: DeviceRegistry): Source {
  const steps = [...new Set(ids)].flatMap((id) => {
    const device = registry.device(id);
    if (!device) throw new BridleError("not_found", `There is no device with the id "${id.slice(0, 80)}".`);
    const set = settingOf(device, registry);
    return Object.keys(set).length > 0 ? { device: id, set } : [];
  });
  if (steps.length === 0)
    throw new BridleError("bad_input", "None of those devices has a state that I know and can set.");
  // An empty `on_fail` lets the other steps run when one device fails.
  return { name, do: steps.map((step) => ({ ...step, on_fail: [] })) };
}

function settingOf(device: Device, registry: DeviceRegistry): State {
  const state = registry.state(device.id);
  const isKnown = (field: string) => field in state && !registry.doubtUnlessLeftAlone(device.id, field);
  if (!isKnown(kindTraits[device.kind].main)) return {};
  // Of a device that is off only the off is saved, since a level would switch it on.
  if (isActive(device, state) === false) return powerState(device, "off") ?? {};
  const isSaved = (field: string) =>
    device.fields[field]?.settable &&
    isKnown(field) &&
    !isWriteOnly(field) &&
    field !== "track" &&
    !(field === "color_temp" && isKnown("color"));
  return Object.fromEntries(Object.entries(state).filter(([field]) => isSaved(field)));
}
