import { isHazard, isMeasurement, kindTraits } from "../devices/kinds.js";
import type { Doubt } from "../devices/reading.js";
import type { Alert } from "../observability/alerts.js";
import { ranks } from "../safety/claim.js";
import type { Automations } from "./automations.js";
import { automationOf } from "./holding.js";

const batteryLowPercent = 20;

export type Trouble =
  | { kind: "stopped" }
  | { kind: "tripped"; device: string }
  | ({ kind: "alert" } & Pick<Alert, "key" | "text" | "since">)
  | { kind: "silent"; device: string; doubt: Doubt }
  | { kind: "battery"; device: string; percent?: number }
  | { kind: "override"; device: string; automation?: string; untilMs?: number }
  | { kind: "paused"; automation: string };

/** "Is anything wrong?" The gravest come first. `untilMs` is a wall time. */
export function troubles(automations: Automations): Trouble[] {
  const { registry, alerts, safety, clock, timeline } = automations.parts;
  const { engine } = automations;
  const found: Trouble[] = safety.emergencyStop.state().latched ? [{ kind: "stopped" }] : [];
  const devices = registry.devices();
  for (const device of devices)
    if (isHazard(device) && registry.state(device.id).on) found.push({ kind: "tripped", device: device.id });
  found.push(
    ...alerts.active().map(({ key, text, since }): Trouble => ({ kind: "alert", key, text, since })),
  );
  for (const device of devices) {
    const { main } = kindTraits[device.kind];
    const doubt = registry.doubtUnlessLeftAlone(device.id, main);
    // Only a measurement counts as silent for never having reported.
    const isSilent =
      doubt === "unavailable" || (doubt && (doubt !== "missing" || isMeasurement(device, main)));
    if (isSilent && !device.hidden && !alerts.get(`stale:${device.id}`))
      found.push({ kind: "silent", device: device.id, doubt });
  }
  for (const { id, kind, class: sort, fields } of devices) {
    // The last reading counts even when stale, since a flat battery stops reporting.
    const { value, on } = sort === "battery" ? registry.state(id) : {};
    const isPercent = typeof value === "number" && (fields.value?.unit ?? "%") === "%";
    if (isPercent ? value <= batteryLowPercent : on && kind === "binary_sensor")
      found.push({ kind: "battery", device: id, percent: isPercent ? value : undefined });
  }
  for (const { id } of devices) {
    const [first, ...others] = safety.claims.ranked(id);
    const rule = first?.rank === ranks.person && others.find(({ kind }) => kind);
    const untilMs = first?.untilMs && clock.wallMs() + first.untilMs - timeline.nowMs();
    if (rule) found.push({ kind: "override", device: id, automation: automationOf(rule), untilMs });
  }
  for (const automation of engine.table.all())
    if (engine.isPaused(automation)) found.push({ kind: "paused", automation: automation.id });
  return found;
}
