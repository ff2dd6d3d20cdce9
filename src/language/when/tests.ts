/** A predicate as a test of one device, in the condition language and the device's own unit. */
import type { Operator } from "../../devices/condition.js";
import type { Device } from "../../devices/device.js";
import { kindTraits } from "../../devices/kinds.js";
import { phraseAt } from "../lexicon/lexicon.js";
import type { Catalogue } from "../resolver/catalogue.js";
import { keyOf, toWords } from "../words.js";
import type { Predicate } from "./predicates.js";

const opposites: Record<Operator, Operator> = {
  "<": ">=",
  "<=": ">",
  ">": "<=",
  ">=": "<",
  "==": "!=",
  "!=": "==",
};
const activeStates = ["on", "open", "unlocked", "detected"];
const restingStates = ["off", "closed", "locked", "clear"];

export function propertyOfUnit(unit: string): string | undefined {
  return /^(degrees|celsius|fahrenheit)$/.test(unitMeaning(unit) ?? "") ? "temperature" : undefined;
}

function unitMeaning(unit: string): string | undefined {
  const words = toWords(unit);
  const phrase = phraseAt(words, 0, "unit");
  return phrase?.end === words.length && phrase.meaning !== "amount" ? phrase.meaning : undefined;
}

const unitNames: Record<string, string> = {
  ...{
    centimetre: "cm",
    centimeter: "cm",
    millimetre: "mm",
    millimeter: "mm",
    metre: "m",
    meter: "m",
    inch: "in",
  },
  ...{
    litre: "l",
    liter: "l",
    gallon: "gal",
    volt: "v",
    millivolt: "mv",
    watt: "w",
    kilowatt: "kw",
    amp: "a",
  },
  ...{
    lux: "lx",
    knot: "kn",
    kilo: "kg",
    kilogram: "kg",
    gram: "g",
    pound: "psi",
    decibel: "db",
    millibar: "mbar",
  },
  ...{
    "part per million": "ppm",
    "mile per hour": "mph",
    "mile an hour": "mph",
    kph: "km h",
    kmh: "km h",
    "kilometre an hour": "km h",
    "metre per second": "m s",
    "kilometre per hour": "km h",
    "kilometer per hour": "km h",
  },
};

/** Undefined if the unit that was said is not the field's, and cannot be turned into it. */
function inOwnUnit(number: number, saidUnit: string, ownUnit = ""): number | undefined {
  const spelling = (unit: string) => {
    const key = keyOf(toWords(unit));
    return unitMeaning(unit) ?? (Object.hasOwn(unitNames, key) ? unitNames[key] : key);
  };
  const [said, own] = [spelling(saidUnit), spelling(ownUnit)];
  if (said === "" || said === own || (said === "percent" && /^% ?\w/.test(ownUnit))) return number;
  if (own !== "celsius" && own !== "fahrenheit") return undefined;
  if (said === "degrees") return number;
  if (said !== "celsius" && said !== "fahrenheit") return undefined;
  return Math.round((own === "celsius" ? (number - 32) / 1.8 : number * 1.8 + 32) * 10) / 10;
}

/** The predicate as a test of this device, if it can be one. */
export function testFor(
  device: Device,
  predicate: Predicate,
  property: string | undefined,
  { site }: Catalogue,
): string | undefined {
  const { id, kind, fields } = device;
  const { main, power } = kindTraits[kind];
  const { isNegated, unit } = predicate;
  let { state, thresholds } = predicate;
  if (state === "empty" && /occupancy|motion|presence/.test(device.class ?? "")) state = "clear";
  if (state === "goes off") state = kind === "binary_sensor" ? "detected" : "off";
  if ((state === "full" || state === "empty") && kind === "sensor" && fields.value?.unit === "%") {
    thresholds = [state === "full" ? { operator: ">=", number: 100 } : { operator: "<=", number: 0 }];
  } else if (state) {
    // A float switch called Tank Full is on when the tank is full.
    const isNamedSo = kind === "binary_sensor" && toWords(device.name).some(({ key }) => key === state);
    const isActive = activeStates.includes(state) || (isNamedSo && !restingStates.includes(state));
    if ((!isActive && !restingStates.includes(state)) || (!power && kind !== "binary_sensor"))
      return undefined;
    if (/locked/.test(state) && kind !== "lock" && device.class !== "lock") return undefined;
    if (/detected|clear/.test(state) && kind !== "binary_sensor") return undefined;
    const holds = isActive !== isNegated;
    if (kind === "vacuum") return `${id} is ${holds ? "" : "not "}cleaning`;
    const [yes, no] =
      kind === "lock" ? ["unlocked", "locked"] : main === "position" ? ["open", "closed"] : ["on", "off"];
    return `${id} is ${holds ? yes : no}`;
  }
  const ofClimate = property === "target" ? "target_temperature" : "current_temperature";
  const field =
    kind === "climate" ? ofClimate : property && Object.hasOwn(fields, property) ? property : main;
  const now = site.state(id)[field];
  if (!/number|any/.test(fields[field]?.type ?? "") || typeof now === "string") return undefined;
  const tests = thresholds.map(({ operator: said, number }) => {
    const value = inOwnUnit(number, unit, fields[field]?.unit);
    if (value === undefined || !Number.isFinite(value) || (said === "reaches" && now === undefined))
      return undefined;
    const operator = said !== "reaches" ? said : Number(now) > value ? "<=" : ">=";
    return `${field === main ? id : `${id}.${field}`} ${isNegated ? opposites[operator] : operator} ${value}`;
  });
  return tests.includes(undefined)
    ? undefined
    : tests.length > 1 && isNegated
      ? `(${tests.join(" or ")})`
      : tests.join(" and ");
}
