/** From "the tank drops below 20 percent" to `tank < 20`. */
import type { Operator } from "../../devices/condition.js";
import type { Device } from "../../devices/device.js";
import { kindTraits } from "../../devices/kinds.js";
import { phraseAt } from "../lexicon/lexicon.js";
import type { Catalogue } from "../resolver/catalogue.js";
import { isOwnState } from "../resolver/enquiry.js";
import { type Entry, Fit, fitOf } from "../resolver/entry.js";
import { find, impliedTerm, prefer } from "../resolver/find.js";
import { parseTarget } from "../resolver/target.js";
import { sense } from "../resolver/terms.js";
import { keyOf, textOf, toWords, type Word } from "../words.js";
import { plainLine } from "./plain.js";
import { type Predicate, readPredicate } from "./predicates.js";

export interface SaidCondition extends Pick<Predicate, "isStative" | "heldMs" | "mayTimeRun"> {
  /** In the condition language. */
  source: string;
  devices: string[];
}

/** A sentence for the speaker. */
export interface Unclear {
  problem: string;
}

export interface Surroundings {
  catalogue: Catalogue;
  /** The speaker's area. */
  area?: string;
  /** The devices that are to be moved, which say what "it" may be. */
  moved: Device[];
  /** The devices of the condition before, which "it" means first of all. */
  watched?: string[];
}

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

/** Ways of speaking that have no subject, put so that they have one. */
const impersonal: [RegExp, string][] = [
  [/^(?:there (?:is|are) )?no (.+?)(?: (?:is )?detected)?( for .+)?$/, "$1 is not detected$2"],
  [/^there (?:is|are) (?:ever )?(?:an? |any |some )?(.+?)( for .+)?$/, "$1 gets detected$2"],
  [/^it (?:rains|starts (?:raining|to rain)|begins to rain)/, "rain gets detected"],
  [/^it is (not )?raining/, "rain is $1detected"],
  [/^it stops raining/, "rain clears"],
  [
    /^(?:someone|somebody|anyone|anybody) (?:enters|(?:walks|comes|goes) (?:in|into)|moves in) (.+)$/,
    "motion in $1 gets detected",
  ],
  [/^it freezes/, "it drops below freezing"],
  [/^(?:someone|somebody|anyone|anybody|i|we) (open|close|shut|unlock|lock|start|stop)s? (.+)$/, "$2 $1s"],
  [/^(?:someone|somebody|anyone|anybody|i|we) (?:turn|switch)(?:e?s)? (on|off) (.+)$/, "$2 turns $1"],
  [/^(?:someone|somebody|anyone|anybody|i|we) (?:turn|switch)(?:e?s)? (.+) (on|off)$/, "$1 turns $2"],
  [/^it (.+?) ((?:in|inside|at) (?!least|most|or |\d)\D+|outside|inside|indoors|outdoors)$/, "$2 $1"],
  [/^(.+?) ((?:is|gets) detected) (in .+)$/, "$1 $3 $2"],
];

/** Undefined if the words are no condition at all. */
export function readCondition(
  words: readonly Word[],
  around: Surroundings,
): SaidCondition | Unclear | undefined {
  const whole = readClause(words, around);
  if (whole && "source" in whole) return whole;
  for (const [at, { key }] of words.entries()) {
    if (key !== "and" && key !== "or") continue;
    const first = readClause(words.slice(0, at), around);
    if (!first) continue;
    if ("problem" in first) return first;
    const rest = words.slice(words[at + 1]?.key === "if" || words[at + 1]?.key === "when" ? at + 2 : at + 1);
    const second = readCondition(rest, { ...around, watched: first.devices });
    if (!second) continue;
    if ("problem" in second) return second;
    // "A and B or C" has two meanings, and a wait on one part has no place to go.
    if (first.heldMs || second.source.includes(key === "and" ? " or " : " and ")) return undefined;
    const devices = [...first.devices, ...second.devices];
    return {
      ...second,
      source: `${first.source} ${key} ${second.source}`,
      devices,
      isStative: first.isStative && second.isStative,
    };
  }
  return whole;
}

function readClause(said: readonly Word[], around: Surroundings) {
  const text = textOf(said).replaceAll(" 's", "'s");
  const rewrite = impersonal.find(([pattern]) => pattern.test(text));
  const words = rewrite ? toWords(text.replace(...rewrite)) : said;
  let unclear: Unclear | undefined;
  for (let split = 0; split < words.length; split++) {
    const predicate = readPredicate(plainLine(words.slice(split)));
    const subject = words.slice(0, split);
    if (!predicate || (split === 0 && !around.watched)) continue;
    const condition = resolve(subject, predicate, around);
    if ("source" in condition) return condition;
    unclear ??= condition;
  }
  return unclear;
}

function resolve(subject: Word[], predicate: Predicate, around: Surroundings): SaidCondition | Unclear {
  const { catalogue, area, moved } = around;
  const said = textOf(subject);
  const target = parseTarget(said, catalogue);
  const [mention] = target.mentions;
  if (!mention || target.mentions.length > 1 || target.exceptions.length > 0) {
    return { problem: `Name one thing to watch in place of "${said}".` };
  }
  const property = target.property ?? predicate.property ?? propertyOfUnit(predicate.unit);
  const testOf = ({ device }: Entry) => testFor(device, predicate, property, catalogue);
  const suits = (entry: Entry) =>
    testOf(entry) ? (isNatural(entry.device, predicate) ? Fit.strict : Fit.loose) : Fit.none;
  const isUnnamed = mention.terms.every(({ role }) => role === "weak");
  let entries: Entry[];
  if (isUnnamed) entries = meantByIt(predicate, property, around).filter(suits);
  else {
    const finding = find(mention, {
      catalogue,
      area: undefined,
      recent: [],
      suits,
      likely: [],
      reading: true,
    });
    if (finding.kind === "missing") return { problem: `I have nothing called "${said}" to watch.` };
    if (finding.kind === "unable") {
      const name = finding.entries[0]?.device.name;
      return {
        problem: `I cannot tell that from ${name}. Give a number in its own unit, or a state that it reports.`,
      };
    }
    entries = finding.entries;
  }
  const isSeveral =
    !isUnnamed && (mention.all || mention.plural || /^(a|an|any|either)$/.test(subject[0]?.key ?? ""));
  if (!isSeveral) {
    if (property)
      entries = prefer(entries, (entry) => fitOf(entry, impliedTerm("property", sense(property))) > 0);
    entries = prefer(entries, (entry) => suits(entry) === Fit.strict);
    entries = prefer(entries, ({ device }) => device.kind.endsWith("sensor"));
    entries = prefer(entries, ({ device }) => moved.some((other) => other.area === device.area));
    entries = prefer(entries, ({ device }) => device.area === area);
  }
  if (entries.length === 0 || entries.length > (isSeveral ? 8 : 1)) {
    const names = entries.slice(0, 6).map(({ device }) => device.name);
    return {
      problem: `Say it again with the sensor to watch${names.length > 0 ? `: ${names.join(" or ")}` : ""}.`,
    };
  }
  const tests = entries.flatMap((entry) => testOf(entry) ?? []);
  const source = tests.length > 1 ? `(${tests.join(mention.all ? " and " : " or ")})` : tests.join("");
  return {
    source,
    devices: entries.map(({ device }) => device.id),
    isStative: predicate.isStative,
    heldMs: predicate.heldMs,
    mayTimeRun: predicate.mayTimeRun,
  };
}

/** In "if it goes over 30", the weather. In "if it is open", what is to be moved. */
function meantByIt(
  { state, unit }: Predicate,
  property: string | undefined,
  { catalogue, moved, watched }: Surroundings,
): Entry[] {
  if (watched) return watched.flatMap((id) => catalogue.entries.get(id) ?? []);
  if (state) return moved.flatMap(({ id }) => catalogue.entries.get(id) ?? []);
  if (unit && !property)
    return [...catalogue.entries.values()].filter(({ device }) => device.kind === "sensor");
  return catalogue.lookUp([impliedTerm("property", sense(property ?? "temperature"))]);
}

function isNatural(device: Device, { state }: Predicate): boolean {
  return state ? isOwnState(device, state) || device.kind === "binary_sensor" : device.kind === "sensor";
}

function propertyOfUnit(unit: string): string | undefined {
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
  if (said === "" || said === own) return number;
  if (own !== "celsius" && own !== "fahrenheit") return undefined;
  if (said === "degrees") return number;
  if (said !== "celsius" && said !== "fahrenheit") return undefined;
  return Math.round((own === "celsius" ? (number - 32) / 1.8 : number * 1.8 + 32) * 10) / 10;
}

/** The predicate as a test of this device, if it can be one. */
function testFor(
  device: Device,
  predicate: Predicate,
  property: string | undefined,
  { site }: Catalogue,
): string | undefined {
  const { id, kind, fields } = device;
  const { main, power } = kindTraits[kind];
  const { isNegated, unit } = predicate;
  let { state, thresholds } = predicate;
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
  if (isNegated && thresholds.length > 1) return undefined;
  const tests = thresholds.map(({ operator: said, number }) => {
    const value = inOwnUnit(number, unit, fields[field]?.unit);
    if (value === undefined || !Number.isFinite(value) || (said === "reaches" && now === undefined))
      return undefined;
    const operator = said !== "reaches" ? said : Number(now) > value ? "<=" : ">=";
    return `${field === main ? id : `${id}.${field}`} ${isNegated ? opposites[operator] : operator} ${value}`;
  });
  return tests.includes(undefined) ? undefined : tests.join(" and ");
}
