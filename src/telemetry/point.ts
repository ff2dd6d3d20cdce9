import type { Value } from "../devices/device.js";

/** One field of one device, over time. */
export interface Series {
  id: number;
  device: string;
  field: string;
}

export interface Point {
  series: number;
  tsMs: number;
  /** For a summary, the mean. */
  value: Value;
  /** Present on a summary of the quarter of an hour that begins at `tsMs`. */
  min?: number;
  max?: number;
}

/** From `fromMs` up to, but not including, `toMs`. */
export interface Span {
  fromMs: number;
  toMs: number;
}

/** A number as itself and anything else as JSON, so that either can be pasted into a JSON message. */
export type StoredValue = number | string;

const textLengthMax = 1_024;

export function toStored(value: Value): StoredValue {
  if (typeof value === "number") return value;
  return JSON.stringify(typeof value === "string" ? value.slice(0, textLengthMax) : value);
}

export function fromStored(stored: StoredValue): Value {
  return typeof stored === "number" ? stored : JSON.parse(stored);
}
