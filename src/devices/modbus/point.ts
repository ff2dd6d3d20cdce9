/** Where a device lives in a Modbus unit, and how its bits and words map to Bridle's fields. */
import { z } from "zod";
import { dayMs } from "../../core/duration.js";
import { flag, numeric } from "../../core/schemas.js";
import type { Kind, State, Value } from "../device.js";
import { isActive, kindTraits } from "../kinds.js";
import type { WiredDevice } from "../link.js";
import { durationBetween, wholeNumber } from "../serial/settings.js";
import { idleKeyProblems } from "../wiring-keys.js";

const tables = ["coil", "discrete", "holding", "input"] as const;
export type Table = (typeof tables)[number];

const formats = {
  uint16: { words: 1, access: "UInt16BE", min: 0, max: 0xffff },
  int16: { words: 1, access: "Int16BE", min: -0x8000, max: 0x7fff },
  uint32: { words: 2, access: "UInt32BE", min: 0, max: 0xffff_ffff },
  int32: { words: 2, access: "Int32BE", min: -0x8000_0000, max: 0x7fff_ffff },
  float32: { words: 2, access: "FloatBE", min: -3.4e38, max: 3.4e38 },
} as const;

const word = z.preprocess(
  (input) => (typeof input === "string" && /^0x[\da-f]+$/i.test(input) ? Number(input) : input),
  wholeNumber(0, 0xffff),
);

export const wiringSchema = z
  .strictObject({
    unit: wholeNumber(0, 255),
    coil: word,
    discrete: word,
    holding: word,
    input: word,
    type: z.enum(["uint16", "int16", "uint32", "int32", "float32"]),
    /** `big` has the high word first. */
    word_order: z.enum(["big", "little"]),
    scale: numeric(z.number().refine((scale) => scale !== 0, "expected a scale other than 0")),
    offset: numeric(z.number()),
    bit: wholeNumber(0, 15),
    active_low: flag,
    on_value: word,
    off_value: word,
    /** Some units take only 16, also for a single register. */
    write_function: numeric(z.literal([6, 16])),
    poll: durationBetween(50, dayMs, "50ms to 1d"),
  })
  .partial();

export type ModbusWiring = z.output<typeof wiringSchema>;

export interface Point {
  id: string;
  kind: Kind;
  unit: number;
  table: Table;
  address: number;
  /** In bits or words. */
  size: number;
  pollMs: number;
  wiring: ModbusWiring;
}

const inputKinds: Kind[] = ["sensor", "binary_sensor"];
const outputKinds: Kind[] = ["switch", "light", "fan", "lock", "valve", "cover", "number", "button"];

/** Whether it holds a quantity, and not just on or off. */
export function isNumeric(kind: Kind, wiring: ModbusWiring): boolean {
  const positioned = kindTraits[kind].main === "position" && wiring.holding !== undefined;
  return kind === "sensor" || kind === "number" || (positioned && wiring.on_value === undefined);
}

export function problemsWith({ spec, wiring }: WiredDevice<ModbusWiring>): string[] {
  const { kind } = spec;
  const [table, ...others] = tables.filter((name) => wiring[name] !== undefined);
  const isOutput = outputKinds.includes(kind);
  if (!isOutput && !inputKinds.includes(kind)) {
    return [
      `A Modbus device cannot be a ${kind}. Use one of: ${[...outputKinds, ...inputKinds].join(", ")}.`,
    ];
  }
  if (!table || others.length > 0)
    return ["Give exactly one of coil, discrete, holding and input under modbus."];
  const isRegister = table === "holding" || table === "input";
  const holdsNumber = isNumeric(kind, wiring);
  const problems: string[] = [];
  if (isOutput && table !== "coil" && table !== "holding") {
    problems.push(`A ${kind} must be written to, so it needs coil or holding.`);
  }
  if (holdsNumber && !isRegister) problems.push(`A ${kind} needs a register: holding or input.`);
  const applies = {
    type: holdsNumber,
    word_order: formats[wiring.type ?? "uint16"].words === 2,
    scale: holdsNumber,
    offset: holdsNumber,
    write_function: isOutput && table === "holding",
    bit: kind === "binary_sensor" && isRegister,
    active_low: !holdsNumber && kind !== "button",
    on_value: isRegister && !holdsNumber && wiring.bit === undefined,
    off_value: isRegister && !holdsNumber && wiring.bit === undefined,
  };
  problems.push(...idleKeyProblems(kind, wiring, applies));
  if (wiring.write_function === 6 && formats[wiring.type ?? "uint16"].words > 1)
    problems.push(`A ${wiring.type} takes two registers, which only function 16 can write.`);
  if ((wiring.on_value ?? 1) === (wiring.off_value ?? 0))
    problems.push("on_value and off_value must differ.");
  if (spec.features?.some((field) => field !== kindTraits[kind].main)) {
    problems.push(`A Modbus ${kind} sets only ${kindTraits[kind].main}. Declare other registers as numbers.`);
  }
  return problems;
}

export function pointOf(
  { id, spec, wiring }: WiredDevice<ModbusWiring>,
  link: { unit: number; poll: number },
): Point {
  const table = tables.find((name) => wiring[name] !== undefined) ?? "holding";
  return {
    id,
    kind: spec.kind,
    unit: wiring.unit ?? link.unit,
    table,
    address: wiring[table] ?? 0,
    size: formats[wiring.type ?? "uint16"].words,
    pollMs: wiring.poll ?? link.poll,
    wiring,
  };
}

function inOrder(words: number[], { word_order }: ModbusWiring): number[] {
  return word_order === "little" ? words.toReversed() : words;
}

/** The device's main field, from its words. A bit is a word of 0 or 1. Null is a float that is no number. */
export function decode({ kind, wiring }: Point, words: number[]): Value | null {
  if (isNumeric(kind, wiring)) {
    const bytes = Buffer.alloc(4);
    for (const [index, each] of inOrder(words, wiring).entries()) bytes.writeUInt16BE(each, index * 2);
    const raw = bytes[`read${formats[wiring.type ?? "uint16"].access}`]();
    if (!Number.isFinite(raw)) return null;
    // Past its seventh digit a float32 holds only noise: 21.3 would read as 21.299999237.
    const exact = wiring.type === "float32" ? Number(raw.toPrecision(7)) : raw;
    return Number((exact * (wiring.scale ?? 1) + (wiring.offset ?? 0)).toPrecision(12));
  }
  const [first = 0] = words;
  // Zero is off whatever off_value says, since some relay boards take command codes and read back 1 or 0.
  const isBlank = first === 0 && wiring.on_value !== 0;
  const high =
    wiring.bit === undefined
      ? first !== (wiring.off_value ?? 0) && !isBlank
      : ((first >> wiring.bit) & 1) === 1;
  const active = high !== (wiring.active_low ?? false);
  return kindTraits[kind].power?.[active ? "on" : "off"] ?? active;
}

/** The words to write, or why there are none. */
export function encode({ kind, wiring }: Point, set: State): number[] | string {
  if (!isNumeric(kind, wiring)) {
    const active = kind === "button" || isActive({ kind }, set);
    if (active === undefined) return "It can only be switched on and off.";
    return [active !== (wiring.active_low ?? false) ? (wiring.on_value ?? 1) : (wiring.off_value ?? 0)];
  }
  const value = set[kindTraits[kind].main];
  if (typeof value !== "number") return "It takes only a number.";
  const type = wiring.type ?? "uint16";
  const { words, access, min, max } = formats[type];
  const scaled = (value - (wiring.offset ?? 0)) / (wiring.scale ?? 1);
  const raw = type === "float32" ? scaled : Math.round(scaled);
  if (!(raw >= min && raw <= max)) return `${value} does not fit its ${type} register.`;
  const bytes = Buffer.alloc(4);
  bytes[`write${access}`](raw);
  return inOrder([bytes.readUInt16BE(0), bytes.readUInt16BE(2)].slice(0, words), wiring);
}
