/** Python's dates, as far as Home Assistant's templates use them. Local time is the board's. */
import { Duration, fail, isNumeric, Moment, type Py, spendOnText, toFloat } from "./values.js";

const isoPattern = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)\s?(Z|[+-]\d\d(?::?\d\d)?)?)?$/;
const months = "January February March April May June July August September October November December".split(
  " ",
);
const days = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const numberFields = { Y: "year", m: "month", d: "day", H: "hour", M: "minute", S: "second" } as const;

export const inUtc = (ms: number) => new Moment(ms, 0);
export const inLocalZone = (ms: number) => new Moment(ms, -new Date(ms).getTimezoneOffset());

/** From a date, ISO 8601 text or seconds since 1970. */
export function toMoment(value: Py): Moment | undefined {
  if (value instanceof Moment) return value;
  const seconds = typeof value === "string" || isNumeric(value) ? toFloat(value) : undefined;
  if (seconds !== undefined) return Math.abs(seconds) < 2.5e11 ? inUtc(seconds * 1_000) : undefined;
  const [, date, time = "00:00", zone] = (typeof value === "string" && isoPattern.exec(value.trim())) || [];
  const shownMs = Date.parse(`${date}T${time}Z`);
  if (Number.isNaN(shownMs)) return undefined;
  if (!zone) return new Moment(Date.parse(`${date}T${time}`), undefined);
  const [hours = 0, minutes = 0] = zone.match(/\d\d/g)?.map(Number) ?? [];
  const offsetMinutes = (zone.startsWith("-") ? -1 : 1) * (hours * 60 + minutes);
  return new Moment(shownMs - offsetMinutes * 60_000, offsetMinutes);
}

export function toDuration(...amounts: Py[]): Duration {
  // In the order of Python's timedelta.
  const sizesMs = [86_400_000, 1_000, 0.001, 1, 60_000, 3_600_000, 604_800_000];
  const amountAt = (index: number) => toFloat(amounts[index] ?? 0n) ?? fail("that needs a number");
  return new Duration(sizesMs.reduce((sum, sizeMs, index) => sum + sizeMs * amountAt(index), 0));
}

export function strftime(moment: Moment, format: string): string {
  spendOnText(16 * format.length);
  const parts = moment.parts();
  const two = (number: number) => String(number).padStart(2, "0");
  const [month = "", day = ""] = [months[parts.month - 1], days[parts.weekday]];
  const codes: Record<string, string> = {
    ...Object.fromEntries(Object.entries(numberFields).map(([code, name]) => [code, two(parts[name])])),
    ...{ y: two(parts.year % 100), I: two(parts.hour % 12 || 12), p: parts.hour < 12 ? "AM" : "PM" },
    ...{ B: month, b: month.slice(0, 3), A: day, a: day.slice(0, 3), w: String(parts.weekday) },
    ...{ f: String(parts.microsecond).padStart(6, "0"), z: moment.zoneText().replace(":", ""), "%": "%" },
  };
  return format.replace(/%(-?)(.)/g, (_all, bare: string, code: string) => {
    const text = codes[code] ?? fail(`the date code %${code}`, "unsupported");
    return bare ? text.replace(/^0(?=\d)/, "") : text;
  });
}

/** Reads the numeric codes and `%z`. Undefined if the text does not fit. */
export function strptime(text: string, format: string): Moment | undefined {
  const found: Record<string, string> = { Y: "1900", m: "1", d: "1", H: "0", M: "0", S: "0", f: "0", z: "" };
  const patterns: Record<string, RegExp> = { Y: /^\d{4}/, f: /^\d{1,6}/, z: /^(Z|[+-]\d\d:?\d\d)/ };
  let rest = text;
  for (const [piece, code] of format.matchAll(/%(.)|[^%]+/g)) {
    if (code && !Object.hasOwn(found, code)) fail(`the date code %${code}`, "unsupported");
    const taken = code
      ? (patterns[code] ?? /^\d\d?/).exec(rest)?.[0]
      : rest.startsWith(piece)
        ? piece
        : undefined;
    if (taken === undefined) return undefined;
    if (code) found[code] = taken;
    rest = rest.slice(taken.length);
  }
  const [m, d, H, M, S] = [..."mdHMS"].map((code) => found[code]?.padStart(2, "0"));
  return rest ? undefined : toMoment(`${found.Y}-${m}-${d}T${H}:${M}:${S}.${found.f}${found.z}`);
}
