import { percentFormat } from "./format.js";
import {
  compare,
  Duration,
  equals,
  fail,
  isNumeric,
  itemsOf,
  lookUp,
  Moment,
  type Py,
  paid,
  present,
  spend,
  toText,
} from "./values.js";

type Operator = (a: Py, b: Py) => Py;

function arithmetic(onInts: (a: bigint, b: bigint) => Py, onFloats: (a: number, b: number) => Py): Operator {
  return (a, b) => {
    present(a);
    present(b);
    if (!isNumeric(a) || !isNumeric(b)) fail("arithmetic needs numbers");
    const isFloat = typeof a === "number" || typeof b === "number";
    return isFloat ? onFloats(Number(a), Number(b)) : onInts(BigInt(a), BigInt(b));
  };
}

const nonZero = <T extends bigint | number>(divisor: T) => divisor || fail("division by zero");
const intRemainder = (a: bigint, b: bigint) => ((a % nonZero(b)) + b) % b;
function floatRemainder(a: number, b: number): number {
  const remainder = a % nonZero(b);
  return remainder === 0 ? 0 * b : remainder < 0 !== b < 0 ? remainder + b : remainder;
}
const divide = (a: bigint | number, b: bigint | number) => Number(a) / nonZero(Number(b));
const add = arithmetic(
  (a, b) => a + b,
  (a, b) => a + b,
);
const subtract = arithmetic(
  (a, b) => a - b,
  (a, b) => a - b,
);
const multiply = arithmetic(
  (a, b) => a * b,
  (a, b) => a * b,
);
const remainder = arithmetic(intRemainder, floatRemainder);

function shift(time: Py, by: Py, sign: 1 | -1): Py {
  if (!(by instanceof Duration)) return undefined;
  if (time instanceof Moment) return new Moment(time.ms + sign * by.ms, time.offsetMinutes);
  return time instanceof Duration ? new Duration(time.ms + sign * by.ms) : undefined;
}

function repeat(sequence: string | Py[], times: bigint): Py {
  const count = Math.max(Number(times), 0);
  spend(count * (1 + sequence.length));
  return typeof sequence === "string" ? sequence.repeat(count) : Array(count).fill(sequence).flat();
}

export function contains(container: Py, item: Py): boolean {
  if (container instanceof Map) return lookUp(container, item) !== undefined;
  if (typeof container !== "string") return itemsOf(container).some((other) => equals(item, other));
  if (typeof item !== "string") fail("only text can be in text");
  paySearch(container, item);
  return container.includes(item);
}

/** The worst case of a search is the product of the lengths. */
export function paySearch(text: string, sought: string): void {
  spend((text.length * sought.length) / 1_024);
}

export const operators = {
  "+": (a, b) => {
    if (typeof a === "string" && typeof b === "string") return a + b;
    return Array.isArray(a) && Array.isArray(b)
      ? [...a, ...b]
      : (shift(a, b, 1) ?? shift(b, a, 1) ?? add(a, b));
  },
  "-": (a, b) =>
    a instanceof Moment && b instanceof Moment
      ? new Duration(a.ms - b.ms)
      : (shift(a, b, -1) ?? subtract(a, b)),
  "*": (a, b) => {
    const [sequence, times] = typeof a === "bigint" ? [b, a] : [a, b];
    const repeats = (typeof sequence === "string" || Array.isArray(sequence)) && typeof times === "bigint";
    return repeats ? repeat(sequence, times) : multiply(a, b);
  },
  "/": arithmetic(divide, divide),
  "//": arithmetic(
    (a, b) => (a - intRemainder(a, b)) / b,
    (a, b) => Math.round((a - floatRemainder(a, b)) / b),
  ),
  "%": (a, b) => (typeof a === "string" ? percentFormat(a, b) : remainder(a, b)),
  "**": arithmetic(
    (a, b) =>
      b < 0n ? Number(nonZero(a)) ** Number(b) : b > 128n ? fail("a number is too large", "limit") : a ** b,
    (a, b) => (Number.isFinite(a ** b) ? a ** b : fail("that power has no value")),
  ),
  "~": (a, b) => toText(a) + toText(b),
  "==": equals,
  "!=": (a, b) => !equals(a, b),
  "<": (a, b) => compare(a, b) < 0,
  "<=": (a, b) => compare(a, b) <= 0,
  ">": (a, b) => compare(a, b) > 0,
  ">=": (a, b) => compare(a, b) >= 0,
  in: (a, b) => contains(b, a),
  "not in": (a, b) => !contains(b, a),
} satisfies Record<string, Operator>;

export type OperatorName = keyof typeof operators;

/** `a.b` and `a[b]`. Only data is reached: a value has no attributes. */
export function member(container: Py, key: Py): Py {
  if (container instanceof Map) return lookUp(container, key);
  if (container instanceof Moment) {
    const [, part] = Object.entries(container.parts()).find(([name]) => name === key) ?? [];
    return part === undefined ? undefined : BigInt(part);
  }
  const isSequence = typeof present(container) === "string" || Array.isArray(container);
  if (!isSequence || (typeof key !== "bigint" && typeof key !== "boolean")) return undefined;
  return (Array.isArray(container) ? container : itemsOf(container)).at(Number(key));
}

export function slice(sequence: Py, ...bounds: Py[]): Py {
  const items = itemsOf(present(sequence));
  const [start, end, step = 1] = bounds.map((bound) =>
    bound === null
      ? undefined
      : typeof bound === "bigint"
        ? Number(bound)
        : fail("a slice needs whole numbers"),
  );
  const mirrored = (bound?: number) => (bound === undefined ? undefined : -bound - 1);
  const range =
    nonZero(step) > 0 ? items.slice(start, end) : items.toReversed().slice(mirrored(start), mirrored(end));
  const picked = range.filter((_item, index) => index % step === 0);
  return paid(typeof sequence === "string" ? picked.join("") : picked);
}
