/** The filters, tests, functions and methods that a template may call, as Home Assistant defines them. */
import { inLocalZone, inUtc, strftime, strptime, toDuration, toMoment } from "./dates.js";
import { braceFormat, percentFormat, zeroPad } from "./format.js";
import { fromJson, toJson } from "./json.js";
import { contains, operators, paySearch } from "./operators.js";
import { findAll, replaceAll, searchIndex } from "./patterns.js";
import {
  compare,
  type Dict,
  Duration,
  equals,
  fail,
  fixedText,
  isNumeric,
  isTruthy,
  itemsOf,
  lookUp,
  Moment,
  type Py,
  paid,
  present,
  spend,
  spendOnText,
  toFloat,
  toText,
  tuple,
} from "./values.js";

export interface Builtin {
  /** What may follow the subject, by position or by name. `...` takes any number by position. */
  parameters: string[];
  /** The name by which a function's first argument may be given. */
  subject?: string;
  call(subject: Py, ...rest: Py[]): Py;
}

const takes = (parameters: string, call: Builtin["call"]): Builtin => ({
  parameters: parameters.split(" ").filter(Boolean),
  call,
});
const plain = (call: (subject: Py) => Py) => takes("", call);
const table = (entries: Record<string, Builtin>) => new Map(Object.entries(entries));

const or = (result: Py, fallback: Py) =>
  result !== undefined ? result : fallback !== undefined ? fallback : fail("it cannot convert that value");
const text = (value: Py) => (typeof present(value) === "string" ? String(value) : fail("that needs text"));
const whole = (value: Py) => (typeof value === "bigint" ? value : fail("that needs a whole number"));
const dict = (value: Py): Dict => (value instanceof Map ? value : fail("that needs a mapping", "missing"));
const truncated = (value?: number) =>
  Number.isFinite(value) ? BigInt(Math.trunc(Number(value))) : undefined;

function withFloat(value: Py, fallback: Py, use: (number: number) => Py): Py {
  const number = toFloat(value);
  return or(number === undefined ? undefined : use(number), fallback);
}

function toInt(value: Py, base: Py): bigint | undefined {
  if (typeof value === "bigint") return value;
  const radix = Number(whole(base));
  const prefix = { 2: /^0b/, 8: /^0o/, 10: /^/, 16: /^0x/ }[radix] ?? fail(`base ${radix}`, "unsupported");
  const [, sign, body = ""] = (typeof value === "string" && /^([-+]?)(\w{1,64})$/.exec(value.trim())) || [];
  const digits = [...body.toLowerCase().replace(prefix, "")].map((digit) => Number.parseInt(digit, radix));
  if (digits.length === 0 || digits.some(Number.isNaN)) return truncated(toFloat(value));
  return digits.reduce((sum, digit) => sum * BigInt(radix) + BigInt(digit), 0n) * (sign === "-" ? -1n : 1n);
}

function round(value: number, precision: number, method: Py): Py {
  const scale = 10 ** precision;
  let rounded: number;
  if (method === "ceil" || method === "floor") rounded = Math[method](value * scale) / scale;
  else if (method === "half") rounded = Number(fixedText(value * 2, 0)) / 2;
  else if (precision < 0) rounded = Number(fixedText(value / 10 ** -precision, 0)) * 10 ** -precision;
  else rounded = Number(fixedText(value, precision));
  return precision === 0 ? truncated(rounded) : rounded;
}

function toBool(value: Py): boolean | undefined {
  if (isNumeric(value)) return isTruthy(value);
  const word = typeof value === "string" ? value.trim().toLowerCase() : "";
  if (["1", "true", "yes", "on", "enable"].includes(word)) return true;
  return ["0", "false", "no", "off", "disable"].includes(word) ? false : undefined;
}

function split(subject: Py, separator: Py, limit: Py = -1n): string[] {
  const most = Number(whole(limit));
  if (separator === undefined || separator === null) {
    return most < 0
      ? text(subject).split(/\s+/).filter(Boolean)
      : fail("split with a limit only", "unsupported");
  }
  paySearch(text(subject), text(separator));
  const parts = text(subject).split(text(separator) || fail("the separator is empty"));
  return most < 0 || parts.length <= most
    ? parts
    : [...parts.slice(0, most), parts.slice(most).join(text(separator))];
}

function join(items: Py[], separator: string): string {
  const parts = items.map((item) => paid(toText(item)));
  spendOnText(parts.length * separator.length);
  return parts.join(separator);
}

function strip(subject: string, characters: Py, ends: "both" | "start" | "end"): string {
  const given = characters === undefined || characters === null ? undefined : new Set(itemsOf(characters));
  const goes = (at: number) => (given ? given.has(subject.charAt(at)) : subject.charAt(at).trim() === "");
  let [start, end] = [0, subject.length];
  while (ends !== "end" && start < end && goes(start)) start++;
  while (ends !== "start" && start < end && goes(end - 1)) end--;
  return subject.slice(start, end);
}

const capitalise = (word: string) => word.charAt(0).toUpperCase() + word.slice(1).toLowerCase();
const extreme = (sign: number) =>
  takes("...", (subject, ...rest) =>
    (rest.length > 0 ? [subject, ...rest] : itemsOf(subject)).reduce<Py>(
      (best, item, index) => (index === 0 || compare(item, best) * sign > 0 ? item : best),
      undefined,
    ),
  );
const affix = (method: "startsWith" | "endsWith") =>
  takes("affix", (subject, given) => [given].flat().some((one) => text(subject)[method](text(paid(one)))));
const isNumber = plain((value) => Number.isFinite(toFloat(value)));
const length = plain((value) => BigInt(itemsOf(value).length));
const orDefault = takes("default_value boolean", (value, fallback = "", ifFalse) =>
  value === undefined || (isTruthy(ifFalse) && !isTruthy(value)) ? fallback : value,
);

const onText = {
  lower: plain((value) => toText(value).toLowerCase()),
  upper: plain((value) => toText(value).toUpperCase()),
  capitalize: plain((value) => capitalise(toText(value))),
  replace: takes("old new count", (value, old, replacement, count) =>
    join(split(toText(value), toText(old), count), toText(replacement)),
  ),
};

const moment = (value: Py) => (value instanceof Moment ? value : fail("that needs a date"));

function withMoment(value: Py, fallback: Py, use: (moment: Moment) => Py): Py {
  const found = toMoment(present(value));
  return or(found && use(found), fallback);
}

const searches = (isFound: (index: number) => boolean) =>
  takes("find ignorecase", (value, pattern, ignoreCase) =>
    isFound(searchIndex(toText(present(value)), text(pattern), isTruthy(ignoreCase))),
  );
const [matches, holdsMatch] = [searches((index) => index === 0), searches((index) => index >= 0)];
const allMatches = (value: Py, pattern: Py, ignoreCase: Py) =>
  findAll(toText(present(value)), text(pattern), isTruthy(ignoreCase));

const conversions = {
  as_datetime: takes("default", (value, fallback = null) => withMoment(value, fallback, (found) => found)),
  as_timestamp: takes("default", (value, fallback) => withMoment(value, fallback, ({ ms }) => ms / 1_000)),
  as_local: plain((value) => inLocalZone(moment(value).ms)),
  strptime: takes("fmt default", (value, format, fallback) =>
    or(strptime(text(value), text(format)), fallback),
  ),
  int: takes("default base", (value, fallback, base = 10n) => or(toInt(value, base), fallback)),
  float: takes("default", (value, fallback) => or(toFloat(value), fallback)),
  bool: takes("default", (value, fallback) => or(toBool(value), fallback)),
  iif: takes("if_true if_false if_none", (value, ifTrue = true, ifFalse = false, ifNone) =>
    value === null && ifNone !== undefined ? ifNone : isTruthy(value) ? ifTrue : ifFalse,
  ),
  is_number: isNumber,
  min: extreme(-1),
  max: extreme(1),
  sqrt: takes("default", (value, fallback) => withFloat(value, fallback, Math.sqrt)),
  log: takes("base default", (value, base = Math.E, fallback) =>
    withFloat(value, fallback, (number) => Math.log(number) / Math.log(Number(toFloat(base)))),
  ),
};

export const functions = table({
  ...conversions,
  now: plain(() => inLocalZone(Date.now())),
  utcnow: plain(() => inUtc(Date.now())),
  timedelta: {
    ...takes("seconds microseconds milliseconds minutes hours weeks", toDuration),
    subject: "days",
  },
});

export const filters = table({
  ...conversions,
  ...onText,
  timestamp_utc: takes("default", (value, fallback) =>
    withMoment(value, fallback, ({ ms }) => inUtc(ms).toString("T")),
  ),
  timestamp_local: takes("default", (value, fallback) =>
    withMoment(value, fallback, ({ ms }) => inLocalZone(ms).toString("T")),
  ),
  timestamp_custom: takes(
    "date_format local default",
    (value, format = "%Y-%m-%d %H:%M:%S", local = true, fallback) =>
      withMoment(value, fallback, ({ ms }) =>
        strftime((isTruthy(local) ? inLocalZone : inUtc)(ms), text(format)),
      ),
  ),
  regex_match: matches,
  regex_search: holdsMatch,
  regex_findall: takes("find ignorecase", allMatches),
  regex_findall_index: takes("find index ignorecase", (value, pattern, index = 0n, ignoreCase) =>
    present(allMatches(value, pattern, ignoreCase).at(Number(whole(index)))),
  ),
  regex_replace: takes("find replace ignorecase", (value, pattern, replacement = "", ignoreCase) =>
    replaceAll(toText(present(value)), text(pattern), text(replacement), isTruthy(ignoreCase)),
  ),
  default: orDefault,
  d: orDefault,
  is_defined: plain(present),
  round: takes("precision method default", (value, precision = 0n, method, fallback) =>
    withFloat(value, fallback, (number) => round(number, Number(whole(precision)), method)),
  ),
  multiply: takes("amount default", (value, by, fallback) =>
    withFloat(value, fallback, (number) => operators["*"](number, by)),
  ),
  add: takes("amount default", (value, more, fallback) =>
    withFloat(value, fallback, (number) => operators["+"](number, more)),
  ),
  abs: plain((value) => operators["*"](value, compare(value, 0n) < 0 ? -1n : 1n)),
  bitwise_and: takes("other", (a, b) => whole(a) & whole(b)),
  bitwise_or: takes("other", (a, b) => whole(a) | whole(b)),
  bitwise_xor: takes("other", (a, b) => whole(a) ^ whole(b)),
  string: plain(toText),
  safe: plain(toText),
  title: plain((value) => toText(value).replace(/[^-\s({[<]+/g, capitalise)),
  trim: takes("chars", (value, characters) => strip(toText(value), characters, "both")),
  truncate: takes(
    "length killwords end leeway",
    (value, most = 255n, killWords, end = "...", leeway = 5n) => {
      const all = value === undefined ? "" : text(value);
      if (all.length <= whole(most) + whole(leeway)) return all;
      const kept = all.slice(0, Number(most) - text(end).length);
      return (
        (isTruthy(killWords) || !kept.includes(" ") ? kept : kept.slice(0, kept.lastIndexOf(" "))) + text(end)
      );
    },
  ),
  format: takes("...", (pattern, ...values) => percentFormat(toText(pattern), tuple(values))),
  join: takes("d", (value, separator = "") => join(itemsOf(value), toText(separator))),
  length,
  count: length,
  list: plain((value) => [...itemsOf(value)]),
  first: plain((value) => itemsOf(value)[0]),
  last: plain((value) => itemsOf(value).at(-1)),
  sum: plain((value) => itemsOf(value).reduce<Py>((sum, item) => paid(operators["+"](sum, item)), 0n)),
  tojson: plain((value) => toJson(value, "jinja")),
  to_json: plain((value) => toJson(value, "compact")),
  from_json: takes("default", (value, fallback) => {
    spend(text(value).length / 4);
    return or(fromJson(text(value)), fallback);
  }),
});

export const tests = table({
  defined: plain((value) => value !== undefined),
  undefined: plain((value) => value === undefined),
  none: plain((value) => value === null),
  true: plain((value) => value === true),
  false: plain((value) => value === false),
  boolean: plain((value) => typeof value === "boolean"),
  integer: plain((value) => typeof value === "bigint"),
  float: plain((value) => typeof value === "number"),
  number: plain(isNumeric),
  is_number: isNumber,
  string: plain((value) => typeof value === "string"),
  mapping: plain((value) => value instanceof Map),
  list: plain(Array.isArray),
  iterable: plain((value) => value !== null && !isNumeric(value)),
  odd: plain((value) => equals(operators["%"](value, 2n), 1n)),
  even: plain((value) => equals(operators["%"](value, 2n), 0n)),
  divisibleby: takes("num", (value, by) => equals(operators["%"](value, by), 0n)),
  match: matches,
  search: holdsMatch,
  sameas: takes("other", (a, b) => a === b),
  contains: takes("value", contains),
  in: takes("seq", operators.in),
  eq: takes("other", equals),
  equalto: takes("other", equals),
  ne: takes("other", operators["!="]),
  lt: takes("other", operators["<"]),
  le: takes("other", operators["<="]),
  gt: takes("other", operators[">"]),
  ge: takes("other", operators[">="]),
});

export const methods = table({
  ...onText,
  isoformat: plain((subject) => moment(subject).toString("T")),
  timestamp: plain((subject) => moment(subject).ms / 1_000),
  astimezone: conversions.as_local,
  strftime: takes("format", (subject, format) => strftime(moment(subject), text(format))),
  total_seconds: plain((subject) =>
    subject instanceof Duration ? subject.ms / 1_000 : fail("that needs a length of time"),
  ),
  replace: takes("old new count microsecond", (subject, old, replacement, count, microsecond) =>
    subject instanceof Moment
      ? new Moment(
          Math.floor(subject.ms / 1_000) * 1_000 + Number(whole(microsecond)) / 1_000,
          subject.offsetMinutes,
        )
      : onText.replace.call(subject, old, replacement, count),
  ),
  get: takes("key default", (subject, key, fallback = null) => {
    const found = lookUp(dict(subject), key);
    return found === undefined ? fallback : found;
  }),
  keys: plain((subject) => [...dict(subject).keys()]),
  values: plain((subject) => [...dict(subject).values()]),
  items: plain((subject) => [...dict(subject)].map(tuple)),
  index: takes("value", (subject, sought) => {
    const index = Array.isArray(subject) ? subject.findIndex((item) => equals(item, sought)) : -1;
    return index < 0 ? fail("it is not in the list") : BigInt(index);
  }),
  split: takes("sep maxsplit", split),
  join: takes("items", (separator, items) => join(itemsOf(items), text(separator))),
  strip: takes("chars", (subject, characters) => strip(text(subject), characters, "both")),
  lstrip: takes("chars", (subject, characters) => strip(text(subject), characters, "start")),
  rstrip: takes("chars", (subject, characters) => strip(text(subject), characters, "end")),
  title: plain((subject) => text(subject).replace(/\p{L}+/gu, capitalise)),
  startswith: affix("startsWith"),
  endswith: affix("endsWith"),
  isdigit: plain((subject) => /^\d+$/.test(text(subject))),
  zfill: takes("width", (subject, width) => {
    spendOnText(Math.max(Number(whole(width)), 0));
    return zeroPad(text(subject), Number(width));
  }),
  format: takes("...", (pattern, ...values) => braceFormat(text(pattern), values)),
});
