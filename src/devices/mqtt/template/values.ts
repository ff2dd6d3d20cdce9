/** Python's values, because devices compare a template's output with text such as `True` and `20.0`. */

/** A `bigint` is Python's int and a `number` its float. `undefined` is Jinja's missing value. */
export type Py = undefined | null | boolean | bigint | number | string | Py[] | Dict | Moment | Duration;
export type Dict = Map<Py, Py>;

/** A `datetime`. With no offset it is naive, and stands for the board's local time. */
export class Moment {
  constructor(
    readonly ms: number,
    readonly offsetMinutes: number | undefined,
  ) {}

  parts() {
    const shown = this.shown();
    return {
      ...{ year: shown.getUTCFullYear(), month: shown.getUTCMonth() + 1, day: shown.getUTCDate() },
      ...{ hour: shown.getUTCHours(), minute: shown.getUTCMinutes(), second: shown.getUTCSeconds() },
      ...{ microsecond: shown.getUTCMilliseconds() * 1_000, weekday: shown.getUTCDay() },
    };
  }

  zoneText(): string {
    if (this.offsetMinutes === undefined) return "";
    const length = new Date(Math.abs(this.offsetMinutes) * 60_000).toISOString().slice(11, 16);
    return (this.offsetMinutes < 0 ? "-" : "+") + length;
  }

  toString(separator = " "): string {
    const shown = this.shown().toISOString().replace("T", separator);
    return shown.replace(".000Z", "").replace(/Z$/, "000") + this.zoneText();
  }

  private shown(): Date {
    return new Date(this.ms + (this.offsetMinutes ?? -new Date(this.ms).getTimezoneOffset()) * 60_000);
  }
}

/** A `timedelta`. */
export class Duration {
  constructor(readonly ms: number) {}

  toString(): string {
    const days = Math.floor(this.ms / 86_400_000);
    const time = new Date(this.ms - days * 86_400_000).toISOString().slice(11, 19).replace(/^0/, "");
    return days === 0 ? time : `${days} ${Math.abs(days) === 1 ? "day" : "days"}, ${time}`;
  }
}

const areTimes = (a: Py, b: Py) => [Moment, Duration].some((sort) => a instanceof sort && b instanceof sort);

export class TemplateError extends Error {
  constructor(
    message: string,
    /** `missing` and `value` depend on the message. `unsupported` and `limit` are worth telling the owner. */
    readonly kind: "missing" | "value" | "unsupported" | "limit" = "value",
  ) {
    super(message);
  }
}

export function fail(message: string, kind?: TemplateError["kind"]): never {
  throw new TemplateError(message, kind);
}

const charactersPerStep = 32;
const intMax = 2n ** 128n;

/** Rendering is synchronous, so one meter serves every template. All work and all allocation is paid from it. */
export const meter = { stepsLeft: 0 };

export function spend(steps: number): void {
  meter.stepsLeft -= steps;
  if (!(meter.stepsLeft >= 0)) fail("it takes too much time or memory", "limit");
}

export function spendOnText(length: number): void {
  spend(1 + length / charactersPerStep);
}

/** Pays for making or walking a value. */
export function paid<T extends Py>(value: T): T {
  if (typeof value === "string") spendOnText(value.length);
  else if (Array.isArray(value)) spend(1 + value.length);
  else if (typeof value === "bigint" && (value > intMax || value < -intMax)) {
    fail("a number is too large", "limit");
  } else spend(1);
  return value;
}

const tuples = new WeakSet<Py[]>();
export const isTuple = (value: Py): value is Py[] => Array.isArray(value) && tuples.has(value);
export function tuple(items: Py[]): Py[] {
  tuples.add(items);
  return items;
}

export function isNumeric(value: Py): value is boolean | bigint | number {
  return typeof value === "bigint" || typeof value === "number" || typeof value === "boolean";
}

export function present<T extends Py>(value: T): Exclude<T, undefined> {
  return value === undefined ? fail("a value is missing", "missing") : (value as Exclude<T, undefined>);
}

export function isTruthy(value: Py): boolean {
  if (Array.isArray(value)) return value.length > 0;
  return value instanceof Map ? value.size > 0 : Boolean(value) || Number.isNaN(value);
}

export function equals(a: Py, b: Py): boolean {
  spendOnText(typeof a === "string" ? a.length : 0);
  if ((isNumeric(a) && isNumeric(b)) || areTimes(a, b)) return compare(a, b) === 0;
  if (Array.isArray(a) && Array.isArray(b)) {
    return isTuple(a) === isTuple(b) && a.length === b.length && a.every((item, at) => equals(item, b[at]));
  }
  if (a instanceof Map && b instanceof Map) {
    return a.size === b.size && [...a].every(([key, item]) => equals(item, lookUp(b, key)));
  }
  return a === b;
}

/** Negative, zero or positive, or NaN where either is. */
export function compare(a: Py, b: Py): number {
  if (areTimes(a, b)) return (a as Moment).ms - (b as Moment).ms;
  const bothText = typeof a === "string" && typeof b === "string";
  if (!bothText && !(isNumeric(present(a)) && isNumeric(present(b)))) fail("those values have no order");
  const [left, right] = [paid(a), b] as [number, number];
  return left < right ? -1 : left > right ? 1 : left <= right ? 0 : Number.NaN;
}

/** 1, 1.0 and True are the same key. */
export function lookUp(dict: Dict, key: Py): Py {
  if (dict.has(key) || !isNumeric(key)) return dict.get(key);
  for (const [other, value] of dict) if (equals(key, other)) return value;
  return undefined;
}

export function itemsOf(value: Py): Py[] {
  if (value === undefined) return [];
  if (Array.isArray(value)) return paid(value);
  if (typeof value !== "string" && !(value instanceof Map)) fail("that is not a list");
  spend(typeof value === "string" ? value.length : value.size);
  return typeof value === "string" ? [...value] : [...value.keys()];
}

export function floatText(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
  const size = Math.abs(value);
  if (size >= 1e16 || (size < 1e-4 && size > 0)) return value.toExponential().replace(/e(.)(\d)$/, "e$10$2");
  return Number.isInteger(value) ? `${Object.is(value, -0) ? "-" : ""}${value}.0` : String(value);
}

export function toText(value: Py): string {
  return typeof value === "string" ? value : value === undefined ? "" : represent(value);
}

function represent(value: Py): string {
  spend(1);
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "number") return floatText(value);
  if (typeof value === "string") {
    const escaped = JSON.stringify(paid(value)).slice(1, -1).replaceAll('\\"', '"');
    return value.includes("'") && !value.includes('"')
      ? `"${escaped}"`
      : `'${escaped.replaceAll("'", "\\'")}'`;
  }
  if (value instanceof Map) {
    return paid(`{${[...value].map(([key, item]) => `${represent(key)}: ${represent(item)}`).join(", ")}}`);
  }
  if (!Array.isArray(value)) return String(present(value));
  const items = paid(value.map(represent).join(", "));
  return isTuple(value) ? `(${items}${value.length === 1 ? "," : ""})` : `[${items}]`;
}

export function parseFloatText(text: string): number | undefined {
  const trimmed = text.trim();
  if (/^[-+]?(inf|infinity|nan)$/i.test(trimmed)) return Number(trimmed.replace(/inf.*/i, "Infinity"));
  return /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(trimmed) ? Number(trimmed) : undefined;
}

export function toFloat(value: Py): number | undefined {
  if (typeof value === "string") return parseFloatText(value);
  return isNumeric(present(value)) ? Number(value) : undefined;
}

/** With exactly `digits` decimals. An exact half goes to the even neighbour, as in Python. */
export function fixedText(value: number, digits: number): string {
  if (!Number.isFinite(value)) return floatText(value);
  if (digits < 0 || digits > 20 || Math.abs(value) >= 1e21) fail("that precision", "unsupported");
  const [, kept = "", rest = ""] = /^(.*)(.{40})$/.exec(value.toFixed(digits + 40)) ?? [];
  const truncated = kept.replace(/\.$/, "");
  return /^50*$/.test(rest) && /[02468]$/.test(truncated) ? truncated : value.toFixed(digits);
}

export function roundHalfEven(value: number): number {
  const rounded = Math.round(value);
  return rounded - value === 0.5 && rounded % 2 !== 0 ? rounded - 1 : rounded;
}
