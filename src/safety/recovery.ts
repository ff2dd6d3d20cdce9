/** Recovery after a restart or a reboot. No command is replayed. */

import { systemCaller } from "../core/caller.js";
import { minuteMs } from "../core/duration.js";
import type { Device, State } from "../devices/device.js";
import { isActive, kindTraits } from "../devices/kinds.js";
import { holders, ranks } from "./claim.js";
import { wentThrough } from "./command.js";
import type { EmergencyStop } from "./emergency-stop.js";
import type { GateParts } from "./gate.js";

/** How long an interrupted command blocks new starts. It must end, since some devices report only changes. */
const unsettledMaxMs = minuteMs;
/** Devices that a link announces this soon after a reboot still get their `on_boot`. */
export const bootWindowMs = 2 * minuteMs;

/** Marks each command that was cut off as `unknown`, until its device says how it stands. */
export function reopenCommands({ journal, registry, outputs, alerts, clock, links }: GateParts): void {
  const unseen = new Map<string, () => void>();
  // An earlier doubt outlasts a restart too, for as long as its alert stands. A button has nothing to read back.
  const inDoubt = alerts
    .active()
    .flatMap(({ key }) =>
      key.startsWith("unknown:") ? (journal.lastSent(key.slice("unknown:".length)) ?? []) : [],
    )
    .filter(({ status, set }) => status === "unknown" && !set.press);
  for (const { id, device: deviceId, set, caller, cause, status, outcome } of [
    ...inDoubt,
    ...journal.unconcluded(),
  ]) {
    if (status === "intended") journal.conclude(id, outcome, { caller, cause });
    // Bridle's own protective moves live on as debts, and are simply sent again.
    if (cause !== "request") continue;
    const name = registry.device(deviceId)?.name ?? deviceId;
    alerts.raise(`unknown:${deviceId}`, `${name} may or may not have obeyed. ${outcome.reason}`);
    unseen.set(deviceId, () => {
      const device = registry.device(deviceId);
      if (!device) return;
      unseen.delete(deviceId);
      const command = outputs.begin(device, id, set, { caller, cause });
      command.flying = false;
      command.blocksUntilMs = clock.monotonicMs() + unsettledMaxMs;
    });
  }
  if (unseen.size === 0) return;
  for (const reopen of [...unseen.values()]) reopen();
  registry.on("device", ({ id }) => unseen.get(id)?.());
  registry.on("presence", ({ id, link }, presence) => {
    if (presence !== "unavailable" && outputs.openCommand(id)?.blocksUntilMs) links.get(link)?.refresh?.(id);
  });
}

/** Sends devices to their `on_boot` state, after a reboot of the board. */
export function applyOnBoot(devices: Device[], parts: GateParts, emergencyStop: EmergencyStop): void {
  const { claims, guardian, timeline } = parts;
  const toSafe = new Map<string, State>();
  for (const device of devices) {
    const { safe, onBoot } = device.safety;
    const wanted =
      onBoot.state === "last" ? lastState(device, parts) : onBoot.state === "safe" ? safe : onBoot.state;
    if (wanted === "keep" || (wanted && Object.keys(wanted).length === 0)) continue;
    const goesSafe = wanted === safe && !(isActive(device, wanted) && device.safety.requires.length > 0);
    if (safe !== "keep" && (!wanted || (goesSafe && onBoot.delayMs === 0))) toSafe.set(device.id, safe);
    // A pause that was under way keeps its own ending.
    else if (wanted && !claims.get(device.id, holders.return)) {
      const untilMs = timeline.nowMs() + onBoot.delayMs;
      claims.put({
        device: device.id,
        holder: holders.return,
        rank: ranks.none,
        owes: wanted,
        untilMs,
        cause: "boot",
      });
    }
  }
  const isOwedMore = (id: string) => guardian.pursuing(id) !== undefined;
  emergencyStop.sendSafe(({ id }) => (isOwedMore(id) ? undefined : toSafe.get(id)), "boot", systemCaller);
}

/** The last commanded state. A run that had a deadline is over, so it is never started again. */
function lastState(device: Device, { journal, claims }: GateParts): State | undefined {
  if (claims.isOwedOff(device) || device.kind === "button") return undefined;
  const last = journal.lastSent(device.id, kindTraits[device.kind].main);
  return last && wentThrough(last) && last.forMs === undefined && !last.outcome.hold ? last.set : undefined;
}
