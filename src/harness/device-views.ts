import { isoTime } from "../core/clock.js";
import type { Device, Field, Kind, State } from "../devices/device.js";
import { isWriteOnly, kindTraits } from "../devices/kinds.js";
import type { DeviceRegistry, Doubt } from "../devices/registry.js";
import type { Control } from "../safety/control.js";
import type { Parts } from "./parts.js";

/** A device as callers see it. */
export interface DeviceView {
  id: string;
  name: string;
  aliases: string[];
  kind: Kind;
  area: string | null;
  available: boolean;
  state: State;
  /** Who ends a timed run: the device itself, or Bridle. Present while one runs, and where a limit applies. */
  timer?: "device" | "host";
  timeLeftMs?: number;
  /** Who holds the output, if anyone does. */
  control?: Control;
  /** Its main reading is too old, or impossible. */
  stale?: true;
  /** The fields that have no good value, and why. `state` still holds the last value of a stale one. */
  doubts: Record<string, Doubt>;
  /** The fields whose value is what was last commanded, since the device does not report them. */
  assumed: string[];
  /** When the device said each value, where that is known. */
  reportedAt: Record<string, string>;
  hidden?: true;
  class?: string;
  link: string;
  fields: Record<string, Field>;
}

export function viewOf(
  device: Device,
  { registry, links, safety }: Pick<Parts, "registry" | "links"> & Partial<Parts>,
): DeviceView {
  const { id, name, kind, link, fields } = device;
  const running = safety?.timerOf(id);
  const isLimited = (device.safety.maxOnMs ?? device.safety.maxPerDayMs) !== undefined;
  const holder = links.get(link)?.holdsTime?.(id) ? "device" : "host";
  const trust = trustOf(device, registry);
  const doubt = trust.doubts[kindTraits[kind].main];
  const unit = (fields.value ?? fields.target_temperature)?.unit;
  const state = registry.state(id);
  if (unit) state.unit = unit;
  return {
    id,
    name,
    aliases: device.aliases,
    kind,
    area: device.area ?? null,
    available: registry.presence(id) !== "unavailable",
    state,
    timer: running?.timer ?? (isLimited ? holder : undefined),
    timeLeftMs: running?.leftMs,
    control: safety?.controlOf(device),
    stale: doubt === "stale" || doubt === "impossible" || undefined,
    ...trust,
    hidden: device.hidden || undefined,
    class: device.class,
    link,
    fields,
  };
}

function trustOf({ id, kind, fields }: Device, registry: DeviceRegistry) {
  const trust: Pick<DeviceView, "doubts" | "assumed" | "reportedAt"> = {
    doubts: {},
    assumed: [],
    reportedAt: {},
  };
  for (const field of Object.keys(fields)) {
    const reading = registry.reading(id, field);
    if (isWriteOnly(field) || (field === kindTraits[kind].fault && !reading)) continue;
    const doubt = registry.doubtUnlessLeftAlone(id, field);
    if (doubt) trust.doubts[field] = doubt;
    if (reading?.source === "assumed") trust.assumed.push(field);
    else if (reading && !reading.isUndated) trust.reportedAt[field] = isoTime(reading.wallMs);
  }
  return trust;
}
