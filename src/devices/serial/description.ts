/** What a board says about a device, and how its levels map to Bridle's fields. */
import { z } from "zod";
import type { Kind, State, Value } from "../device.js";
import { isActive, kindTraits } from "../kinds.js";
import type { DeviceSpec } from "../spec.js";
import { parseWireNumber, wireNumberMax } from "./frames.js";

const number = z.preprocess((word) => (word === undefined ? 0 : parseWireNumber(String(word))), z.number());
const timeMs = number.pipe(z.number().min(0).max(wireNumberMax));
const yes = number.transform((value) => value !== 0);
const words = z.string().trim().min(1).optional().catch(undefined);

/** Facts that it does not name come from newer firmware, and are dropped. */
export const descriptionSchema = z.object({
  id: z.string().regex(/^\w{1,20}$/),
  kind: z.enum([
    ...(["switch", "light", "fan", "cover", "valve", "lock", "button", "number"] as const),
    ...(["sensor", "binary_sensor"] as const),
  ]),
  name: words,
  unit: words,
  class: words,
  area: words,
  decimals: number.pipe(z.number().int().min(0).max(6)),
  min: number,
  max: number,
  safe: z.union([z.literal("?"), number]),
  max_on: timeMs,
  min_off: timeMs,
  keep: yes,
  essential: yes,
  feedback: yes,
});

export type Description = z.output<typeof descriptionSchema>;

const percentFields: Partial<Record<Kind, string>> = {
  light: "brightness",
  fan: "speed",
  cover: "position",
  valve: "position",
};

/** The field that carries the level of an output that does more than switch. */
function percentField(kind: Kind, { max }: Description): string | undefined {
  return max > 1 ? percentFields[kind] : undefined;
}

/** Whether the config may call a board's device by another kind, as when a relay works a valve. */
export function canActAs(described: Description, kind: Kind): boolean {
  if (kind === described.kind) return true;
  const able: Kind[] =
    described.max > 1
      ? ["light", "fan", "cover", "valve"]
      : ["switch", "light", "fan", "cover", "valve", "lock"];
  return able.includes(kind) && able.includes(described.kind);
}

export function specOf(described: Description, kind: Kind): DeviceSpec & { kind: Kind } {
  const { name, area, unit, min, max, decimals } = described;
  const common = { kind, name, area, class: described.class };
  if (kind === "binary_sensor") return common;
  if (kind === "sensor") return { ...common, unit, ...(min < max && { min, max }) };
  // A button's max_on is the length of its pulse, which is no limit for the gate to count.
  if (kind === "button") return { ...common, safety: { safe: "keep" } };
  const safety: DeviceSpec["safety"] = {
    safe: safeStateOf(described, kind),
    essential: described.essential,
    max_on: described.max_on || undefined,
    min_off: described.min_off || undefined,
  };
  if (kind === "number") return { ...common, unit, min, max, step: Number(`1e-${decimals}`), safety };
  const graded = percentField(kind, described);
  const { main } = kindTraits[kind];
  const features = [...new Set([main, graded ?? main])];
  return { ...common, features, open_close_only: main === "position" && !graded, safety };
}

function safeStateOf(described: Description, kind: Kind): "keep" | "off" | State {
  if (described.keep || described.safe === "?") return "keep";
  return described.safe === 0 && kind !== "number" ? "off" : stateOf(described, kind, described.safe);
}

export function stateOf(described: Description, kind: Kind, level: number): State {
  const { main, power } = kindTraits[kind];
  if (kind === "button") return {};
  if (!power) return { [main]: kind === "binary_sensor" ? level !== 0 : level };
  const graded = percentField(kind, described);
  // A lamp that is off keeps its brightness for next time.
  const degree = graded && (level !== 0 || graded === main) ? { [graded]: level } : {};
  return { [main]: level === 0 ? power.off : power.on, ...degree };
}

/** `lastRunning` is the level that a bare "on" returns to. Undefined if the board has no such setting. */
export function levelOf(
  described: Description,
  kind: Kind,
  set: State,
  lastRunning: number,
): number | undefined {
  if (kind === "button") return 1;
  if (kind === "number") return asNumber(set.value);
  const active = isActive({ kind }, set);
  if (active === false) return 0;
  const graded = percentField(kind, described);
  const percent = graded ? asNumber(set[graded]) : undefined;
  if (percent !== undefined) return percent > 0 ? Math.max(Math.round(percent), 1) : 0;
  if (!active) return undefined;
  return graded ? lastRunning : 1;
}

function asNumber(value: Value | undefined): number | undefined {
  return typeof value === "number" ? value : undefined;
}
