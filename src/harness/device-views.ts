import type { Device, Field, Kind, State } from "../devices/device.js";
import { kindTraits } from "../devices/kinds.js";
import type { Parts } from "./parts.js";

/** A device as callers see it. */
export interface DeviceView {
  id: string;
  name: string;
  kind: Kind;
  area: string | null;
  available: boolean;
  state: State;
  /** Who ends a timed run: the device itself, or Bridle. Present while one runs, and where a limit applies. */
  timer?: "device" | "host";
  timeLeftMs?: number;
  /** Its main reading is too old, or impossible. */
  stale?: true;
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
  const { main, features } = kindTraits[kind];
  const doubt = features.length === 0 ? registry.doubt(id, main) : undefined;
  const unit = (fields.value ?? fields.target_temperature)?.unit;
  const state = registry.state(id);
  if (unit) state.unit = unit;
  return {
    id,
    name,
    kind,
    area: device.area ?? null,
    available: registry.presence(id) !== "unavailable",
    state,
    timer: running?.timer ?? (isLimited ? holder : undefined),
    timeLeftMs: running?.leftMs,
    stale: doubt === "stale" || doubt === "impossible" || undefined,
    hidden: device.hidden || undefined,
    class: device.class,
    link,
    fields,
  };
}
