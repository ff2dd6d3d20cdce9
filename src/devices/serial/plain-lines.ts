/** Reading the lines that ordinary sketches print. */
import { parseFlag } from "../../core/schemas.js";
import type { Value } from "../device.js";

export interface PlainReading {
  name: string;
  /** Null is a failed reading, such as `nan`. */
  value: Value | null;
  unit?: string;
}

/** A `row` has values and no names; a `header` has names and no values. */
export type PlainLine = { readings: PlainReading[] } | { row: (Value | null)[] } | { header: string[] };

export const plainLineLengthMax = 2_048;

const numberPattern = String.raw`[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?`;
const failurePattern = "[-+]?(?:nan|inf|ovf|null|none|err(?:or)?|n/a)";
const failure = new RegExp(`^${failurePattern}(?![a-z])`, "i");
/** A unit has no digits but for a power, so that `12:30:05`, `192.168.1.4` and `21,5` are not readings. */
const measured = new RegExp(String.raw`^(${numberPattern})\s*((?:[\p{L}°%*/²³]|(?<=m)[23]){1,10})?$`, "u");
const name = /^\p{L}[\p{L}\p{N}_ .-]{0,40}?\s*(?:[([](.{1,10})[)\]])?$/u;
/** The value that ends where the next name begins, in `Humidity: 40 %  Soil temp: 21`. */
const valueThenName = new RegExp(
  String.raw`^((?:${numberPattern}|${failurePattern})(?:\s?(?:[°*][CF]|%|(?:[CFKVAW]|[kmh][VAWm]|[hk]?Pa|ppm|cm|lu?x)(?= )))?|\S+)\s+(\p{L}.*)$`,
  "u",
);

/** `Soil Moisture` and `soilMoisture` become `soil_moisture`; `pH` stays one word. */
export function plainId(label: string): string {
  return label
    .replace(/(?<=\p{Ll}{2})(?=\p{Lu})/gu, "_")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "_")
    .replace(/^_|_$/g, "");
}

/** Takes any text and never throws. Undefined for a line that holds no readings. */
export function parsePlainLine(raw: string): PlainLine | undefined {
  const line = raw.trim();
  // Noise decodes to replacement and control characters. A line that caught some cannot be trusted.
  if (line === "" || line.length > plainLineLengthMax || /[^\P{Cc}\t]|\uFFFD/u.test(line)) return undefined;
  if (line.startsWith("{") || line.startsWith("[")) return parseJson(line);
  // The T inside a timestamp starts no name.
  return /(?<![\p{L}\d])\p{L}[^=:]*[=:]/u.test(line) ? parsePairs(line) : parseRow(line);
}

function parseValue(raw: string): Omit<PlainReading, "name"> | undefined {
  const text = raw.trim().replace(/^"(.*)"$/, "$1");
  const [, digits, unit] = measured.exec(text) ?? [];
  if (digits)
    return { value: Number.isFinite(Number(digits)) ? Number(digits) : null, unit: unit?.replace("*", "°") };
  if (failure.test(text)) return { value: null };
  const flag = /^(high|low)$/i.test(text) ? /^high$/i.test(text) : parseFlag(text);
  if (flag !== undefined) return { value: flag };
  return /^\p{L}[\p{L}_ -]{0,40}$/u.test(text) ? { value: text } : undefined;
}

function parsePairs(line: string): PlainLine | undefined {
  const readings: PlainReading[] = [];
  // A comma between digits is a decimal comma or a thousands mark. Which, the line does not say.
  for (const group of line.split(/[;|&\t]|(?<!\d),|,(?!\d)/)) {
    const pieces = group.split(/[=:]/).map((piece) => piece.trim());
    let label = pieces[0]?.replace(/^>|"/g, "") ?? "";
    for (let index = 1; index < pieces.length; index++) {
      const piece = pieces[index] ?? "";
      const isLast = index === pieces.length - 1;
      const split = isLast ? undefined : valueThenName.exec(piece);
      // Of a temperature in Celsius and then in another scale, only the Celsius counts.
      const valueText = (split?.[1] ?? piece).replace(/(?<=[°*]C)\s.*/, "");
      const named = name.exec(label);
      const parsed = isLast || split ? parseValue(valueText) : undefined;
      if (named && parsed) {
        const bare = plainId(label.replace(/[([].*/, ""));
        readings.push({ name: bare, value: parsed.value, unit: parsed.unit ?? named[1] });
      }
      label = (split?.[2] ?? piece).replace(/^[CF]\s+/, "");
    }
  }
  return readings.length > 0 ? { readings } : undefined;
}

function parseRow(line: string): PlainLine | undefined {
  const separator = [";", "\t", ","].find((mark) => line.includes(mark));
  const cells = line.split(separator ?? / +/).map((cell) => cell.trim());
  if (cells.at(-1) === "") cells.pop();
  // Where commas do not separate, one inside a number is a decimal comma, unless it could mark thousands.
  const values = cells.map(
    (cell) => parseValue(cell.replace(/^([-+]?\d+),(\d{1,2}|\d{4,})$/, "$1.$2"))?.value,
  );
  if (values.every((value) => typeof value === "string" || value === undefined)) {
    const header = cells.map((cell) => cell.replace(/^"(.*)"$/, "$1"));
    const isHeader = separator !== undefined && header.length > 1 && header.every((cell) => name.test(cell));
    return isHeader ? { header: header.map((cell) => plainId(cell.replace(/[([].*/, ""))) } : undefined;
  }
  // Without separators, words among the numbers make it a sentence.
  if (!separator && values.some((value) => typeof value === "string" || value === undefined)) {
    const lone = parseValue(line)?.value;
    return typeof lone === "number" ? { row: [lone] } : undefined;
  }
  return { row: values.map((value) => value ?? null) };
}

function parseJson(line: string): PlainLine | undefined {
  let data: unknown;
  try {
    // Arduino prints a failed float as a bare nan, which JSON does not allow.
    data = JSON.parse(line.replace(/(?<=[:,[]\s?)-?(?:nan|inf|ovf)(?=\s*[,}\]])/gi, "null"));
  } catch {
    return undefined;
  }
  if (Array.isArray(data)) return { row: data.map((item) => jsonValue(item)?.value ?? null) };
  const readings = flatten(data, "");
  return readings.length > 0 ? { readings } : undefined;
}

function jsonValue(data: unknown): Omit<PlainReading, "name"> | undefined {
  if (typeof data === "number" && !Number.isFinite(data)) return { value: null };
  if (data === null || typeof data === "number" || typeof data === "boolean") return { value: data };
  return typeof data === "string" ? parseValue(data) : undefined;
}

function flatten(data: unknown, path: string): PlainReading[] {
  if (path.length > 64) return [];
  if (typeof data === "object" && data !== null) {
    return Object.entries(data).flatMap(([key, inner]) => flatten(inner, `${path} ${key}`));
  }
  const parsed = jsonValue(data);
  const id = plainId(path);
  return parsed && id ? [{ name: id, ...parsed }] : [];
}
