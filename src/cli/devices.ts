import { formatDuration } from "../core/duration.js";
import type { DeviceView } from "../harness/device-views.js";
import { clientFor } from "./client.js";
import { flagOption, readOptions, table } from "./options.js";
import { findTarget } from "./target.js";

export async function devicesCommand(args: string[]): Promise<number> {
  const { values } = readOptions(args, { json: flagOption });
  const { instance, config } = await findTarget(values.config);
  const devices = instance
    ? await clientFor(instance).get<DeviceView[]>("/v1/devices")
    : (await (await import("./survey.js")).surveySite(await config())).devices;
  console.log(values.json ? JSON.stringify(devices) : devicesTable(devices));
  return 0;
}

export function devicesTable(devices: DeviceView[]): string {
  if (devices.length === 0) return "There are no devices.";
  const rows = devices.map((device) => {
    const { id, name, kind, area, timer = "", timeLeftMs } = device;
    const left = timeLeftMs === undefined ? "" : `, ${formatDuration(timeLeftMs)} left`;
    return [id, name, kind, area ?? "", stateInWords(device), timer + left];
  });
  return table([["ID", "NAME", "KIND", "AREA", "STATE", "TIMER"], ...rows]);
}

function stateInWords({ state: { unit: _unit, ...state }, fields, available, stale }: DeviceView): string {
  if (!available) return "unavailable";
  const values = Object.entries(state).map(([field, value]) => {
    if (field === "on") return value ? "on" : "off";
    if (field === "locked") return value ? "locked" : "unlocked";
    return `${field === "value" ? "" : `${field} `}${value}${fields[field]?.unit ?? ""}`;
  });
  return (values.join(", ") || "not reported") + (stale ? " (stale)" : "");
}
