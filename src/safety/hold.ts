import { formatDuration } from "../core/duration.js";
import type { Device, State } from "../devices/device.js";
import { isActive, powerState } from "../devices/kinds.js";
import type { Cause } from "./journal.js";

/** The one thing owed to an output: this state, at the timer's deadline. */
export interface Hold {
  set: State;
  cause: Cause;
  why?: string;
  timer: "device" | "host";
  run?: string;
  session?: string;
}

/** Where a limit or an interlock sends an output: its safe state, unless that would leave it running. */
export function restingState(device: Device): State {
  const { safe } = device.safety;
  return safe !== "keep" && isActive(device, safe) === false ? safe : (powerState(device, "off") ?? {});
}

export function limitInWords({ name, safety }: Device, cause: Cause): string | undefined {
  if (cause === "max_on")
    return `${name} may run for at most ${formatDuration(safety.maxOnMs ?? 0)} at a time.`;
  if (cause !== "max_per_day") return undefined;
  return `${name} may run for at most ${formatDuration(safety.maxPerDayMs ?? 0)} in 24 hours.`;
}
