/** The one rule for whether what a device said may be believed now. */
import { hourMs, minuteMs } from "../core/duration.js";
import type { Device, Value } from "./device.js";
import { isMeasurement, kindTraits } from "./kinds.js";
import { possibleRange } from "./units.js";

/**
 * `alive`: the link would notice if the device died, so a state that it reports only on change stays good.
 * `assumed`: it can be sent to, but silence proves nothing. Every device starts `unavailable`.
 */
export type Presence = "alive" | "assumed" | "unavailable";

export interface ReportOptions {
  /** A broker or a gateway kept it. It is shown, but confirms nothing and is no news. */
  retained?: boolean;
  /** A gateway supposes it from the last command, since the device reports nothing. */
  assumed?: boolean;
  /** How long ago the device said it, if not just now. */
  ageMs?: number;
  /** How soon the device measures again, if that may be over a few minutes. It counts for twice as long while `alive`. */
  nextWithinMs?: number;
}

export const staleAfterDefaultMs = 15 * minuteMs;
/** A radio sensor on a battery checks in about once an hour, and its gateway is slow to give it up. */
export const checkInMs = 35 * minuteMs;
/** A battery's level is sent once or twice a day. */
const batteryLastsMs = 25 * hourMs;

/** `live` came from the device; `retained` was kept for it by a broker or a gateway; `assumed` was last commanded. */
export type Source = "live" | "retained" | "assumed";

/** Why a field has no good value. */
export type Doubt = "missing" | "unavailable" | "stale" | "impossible";

export interface Reading {
  value: Value;
  source: Source;
  /** When the device said it, or if `isUndated`, when it was passed on. */
  wallMs: number;
  monotonicMs: number;
  isUndated: boolean;
  /** Outside what the sensor can really measure. */
  impossible: boolean;
  /** The device has been out of reach since, so that a change may have been missed. */
  isInterrupted: boolean;
  /** The link's word on how soon a working device measures again. */
  nextWithinMs?: number;
}

/** Until when a reading counts if nothing more is heard, on the monotonic clock. */
export function goodUntilMs(device: Device, field: string, reading: Reading, presence: Presence): number {
  const { value, monotonicMs, isUndated, isInterrupted, nextWithinMs = 0 } = reading;
  // That a button was pressed stays true.
  if (kindTraits[device.kind].event === field) return Number.POSITIVE_INFINITY;
  if (isInterrupted) return Number.NEGATIVE_INFINITY;
  const isVouchedFor = presence === "alive" && device.staleAfterMs === undefined;
  // A state is sent when it changes. A probe can fail while its board stays online, so it has to keep speaking.
  const drifts = typeof value === "number" && isMeasurement(device, field);
  if (isVouchedFor && !drifts) return Number.POSITIVE_INFINITY;
  if (isUndated) return Number.NEGATIVE_INFINITY;
  if (!isVouchedFor) return monotonicMs + (device.staleAfterMs ?? staleAfterDefaultMs);
  const usualMs = device.class === "battery" ? batteryLastsMs : staleAfterDefaultMs;
  return monotonicMs + Math.max(usualMs, 2 * nextWithinMs);
}

export function isImpossible(device: Device, field: string, value: Value): boolean {
  if (typeof value === "number" && !Number.isFinite(value)) return true;
  if (!isMeasurement(device, field)) return false;
  if (typeof value !== "number")
    return (device.fields[field]?.min ?? device.fields[field]?.max) !== undefined;
  const { min = value, max = value } = possibleRange(device, field);
  return value < min || value > max;
}

export function calibrate({ calibration, fields }: Device, field: string, raw: Value): Value {
  if (!calibration || typeof raw !== "number" || fields[field]?.settable) return raw;
  return Number((raw * calibration.scale + calibration.offset).toPrecision(12));
}
