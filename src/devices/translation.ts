/** What links share that translate between Bridle's fields and the words of another system. */
import type { State, Value } from "./device.js";

/** `null` forgets a field, and `undefined` says nothing about it. */
export type Heard = Record<string, Value | null | undefined>;

export interface Order {
  set: Readonly<State>;
  implied: readonly string[];
  protective: boolean;
  forMs?: number;
  last: Readonly<State>;
}

/** The caller asked for `on` itself, and did not only give a speed or a mode. */
export function asksForPower({ set, implied }: Order): boolean {
  return "on" in set && !implied.includes("on");
}

/** The names whose value is truthy. */
export function featuresOf(candidates: Record<string, unknown>): string[] {
  return Object.keys(candidates).filter((name) => candidates[name]);
}

export function defined(heard: Heard): Record<string, Value | null> {
  const values: Record<string, Value | null> = {};
  for (const [field, value] of Object.entries(heard)) if (value !== undefined) values[field] = value;
  return values;
}

/** Stands for "moving" where a device reports no position: it is not closed, and not yet open. */
export const partWay = 50;
/** Stands for "no longer closed" until a device that does report its position says more. */
export const ajar = 1;

/** A door that is moving is neither open nor closed, whatever position it last gave. */
export const underWay = (position: number) => Math.min(Math.max(position, ajar), 100 - ajar);
