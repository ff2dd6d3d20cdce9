import { compare, fail, floatText, type Py, paid, present, toText } from "./values.js";

const depthMax = 32;
const floatMark = "\u0000float";
const intMark = "\u0000int";
/** `JSON.parse` forgets that 20.0 is a float, and rounds long integers. */
const lossyNumber = /\d\.0+(?!\d)|\d[eE][-+]?\d+\s*(?:[,}\]]|$)|\d{16}/;
const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Undefined if it is not JSON, or is nested too deeply. */
export function fromJson(text: string): Py {
  if (!/^\s*[[{"\d\-tfn]/.test(text)) return undefined;
  try {
    const parsed: unknown = JSON.parse(text);
    return convert(lossyNumber.test(text) ? JSON.parse(text.replace(stringOrNumber, markNumber)) : parsed, 0);
  } catch {
    return undefined;
  }
}

function markNumber(token: string): string {
  if (token.startsWith('"')) return token;
  return JSON.stringify({ [/^-?\d{1,20}$/.test(token) ? intMark : floatMark]: token });
}

function convert(data: unknown, depth: number): Py {
  if (typeof data === "number") return Number.isInteger(data) ? BigInt(data) : data;
  if (typeof data !== "object" || data === null) return data as Py;
  if (depth > depthMax) fail("the JSON is nested too deeply");
  if (Array.isArray(data)) return data.map((item) => convert(item, depth + 1));
  if (floatMark in data) return Number(data[floatMark]);
  if (intMark in data) return BigInt(String(data[intMark]).slice(0, 21));
  return new Map(Object.entries(data).map(([key, item]) => [key, convert(item, depth + 1)]));
}

/** Jinja's `tojson` sorts keys and adds spaces; Home Assistant's `to_json` does neither. */
export function toJson(value: Py, style: "jinja" | "compact"): string {
  const space = style === "jinja" ? " " : "";
  const nested = (item: Py) => toJson(item, style);
  if (Array.isArray(value)) return paid(`[${value.map(nested).join(`,${space}`)}]`);
  if (value instanceof Map) {
    const entries = style === "jinja" ? [...value].sort(([a], [b]) => compare(a, b)) : [...value];
    const keyText = (key: Py) => (typeof key === "string" ? key : nested(key));
    const members = entries.map(([key, item]) => `${nested(keyText(key))}:${space}${nested(item)}`);
    return paid(`{${members.join(`,${space}`)}}`);
  }
  if (typeof value === "number") return paid(floatText(value));
  return paid(typeof value === "bigint" ? toText(value) : JSON.stringify(present(value)));
}
