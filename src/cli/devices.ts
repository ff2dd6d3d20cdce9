import { formatDuration } from "../core/duration.js";
import type { Unsupported } from "../devices/link.js";
import type { DeviceView } from "../harness/device-views.js";
import { clientFor } from "./client.js";
import { flagOption, readOptions, table } from "./options.js";
import { findTarget } from "./target.js";

export async function devicesCommand(args: string[]): Promise<number> {
  const { values } = readOptions(args, { json: flagOption });
  const { instance, config } = await findTarget(values.config);
  const client = instance && clientFor(instance);
  const { devices, unsupported } = client
    ? {
        devices: await client.get<DeviceView[]>("/v1/devices"),
        unsupported: await client.get<Unsupported[]>("/v1/unsupported"),
      }
    : await (await import("./survey.js")).surveySite(await config());
  console.log(values.json ? JSON.stringify(devices) : devicesTable(devices));
  if (unsupported.length === 0) return 0;
  const rows = unsupported.map(({ id, name = "", reason }) => [id, name, reason]);
  // Beside JSON it goes to stderr, which a program does not parse.
  (values.json ? console.error : console.log)(`\n${table([["NOT SUPPORTED", "NAME", "WHY"], ...rows])}`);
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

function stateInWords({
  state: { unit: _unit, ...state },
  fields,
  available,
  stale,
  assumed,
}: DeviceView): string {
  if (!available) return "unavailable";
  const values = Object.entries(state).flatMap(([field, value]) => {
    if (field === "on") return value ? "on" : "off";
    if (field === "jammed") return value ? field : [];
    if (field === "locked") return value ? "locked" : "unlocked";
    return `${field === "value" ? "" : `${field} `}${value}${fields[field]?.unit ?? ""}`;
  });
  return (
    (values.join(", ") || "not reported") + (stale ? " (stale)" : assumed.length > 0 ? " (assumed)" : "")
  );
}
