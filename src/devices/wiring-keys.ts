import type { Kind } from "./device.js";

/** A problem for each key of the wiring that is given, and that does not apply to this device. */
export function idleKeyProblems<Wiring>(
  kind: Kind,
  wiring: Wiring,
  applies: { [Key in keyof Wiring]?: boolean },
): string[] {
  return (Object.keys(applies) as (keyof Wiring & string)[])
    .filter((key) => wiring[key] !== undefined && !applies[key])
    .map((key) => `${key} has no effect on this ${kind}. Remove it.`);
}
