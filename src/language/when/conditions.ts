/** From "the tank drops below 20 percent" to `tank < 20`. */
import type { Device } from "../../devices/device.js";
import type { Catalogue } from "../resolver/catalogue.js";
import { isOwnState } from "../resolver/enquiry.js";
import { type Entry, Fit, fitOf } from "../resolver/entry.js";
import { find, impliedTerm, prefer } from "../resolver/find.js";
import { parseTarget } from "../resolver/target.js";
import { sense } from "../resolver/terms.js";
import { textOf, toWords, type Word } from "../words.js";
import { plainLine } from "./plain.js";
import { type Predicate, readPredicate } from "./predicates.js";
import { withSubject } from "./subjectless.js";
import { propertyOfUnit, testFor } from "./tests.js";

export interface SaidCondition extends Pick<Predicate, "isStative" | "heldMs" | "mayTimeRun"> {
  /** In the condition language. */
  source: string;
  devices: string[];
}

/** A sentence for the speaker. */
export interface Unclear {
  problem: string;
  chinese: string;
  /** It is a condition, but several sensors fit it. */
  isAmbiguous?: boolean;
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
  const rewritten = withSubject(text);
  const words = rewritten ? toWords(rewritten) : said;
  let unclear: Unclear | undefined;
  for (let split = 0; split < words.length; split++) {
    const predicate = readPredicate(plainLine(words.slice(split)));
    const subject = words.slice(0, split);
    if (subject.some(({ key }) => key === "when" || key === "if")) break;
    // In "on below 20 and off above 25", off is no second condition.
    if (!predicate || (split === 0 && (!around.watched || /^(on|off)\b/.test(text)))) continue;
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
    return {
      problem: `Name one thing to watch in place of "${said}".`,
      chinese: `“${said}”只能是一个要监测的对象。`,
    };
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
    if (finding.kind === "missing")
      return { problem: `I have nothing called "${said}" to watch.`, chinese: `没有叫“${said}”的传感器。` };
    if (finding.kind === "unable") {
      const name = finding.entries[0]?.device.name;
      return {
        problem: `I cannot tell that from ${name}. Give a number in its own unit, or a state that it reports.`,
        chinese: `无法据此判断${name}。请用它的单位给出数值，或说一个它会报告的状态。`,
      };
    }
    // Of a heater, "the bath" may be its temperature as well as its level.
    const isThermal =
      !property &&
      !predicate.unit &&
      !predicate.state &&
      moved.some(({ kind, class: sort }) => kind === "climate" || /heater|cooler/.test(sort ?? ""));
    const isLevel = subject.some(({ key }) => key === "level");
    const warmth =
      isThermal && !isLevel
        ? catalogue.lookUp([...mention.terms, impliedTerm("property", sense("temperature"))])
        : [];
    entries = [...new Set([...finding.entries, ...warmth.filter((entry) => suits(entry) === Fit.strict)])];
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
      isAmbiguous: entries.length > 1,
      problem: `Say it again with the sensor to watch${names.length > 0 ? `: ${names.join(" or ")}` : ""}.`,
      chinese: `请再说一遍，并指明传感器${names.length > 0 ? `：${names.join("或")}` : ""}。`,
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

/** What a device is there to change, where that is not the temperature. */
const governs: [RegExp, string][] = [
  [/humidif/i, "humidity"],
  [/\b(?:fill|refill|top|sump|bilge|transfer|drain|inlet|make.?up)/i, "level"],
  [/compressor/i, "pressure"],
  [/charger|generator/i, "battery"],
  [/\b(?:irrigation|drip|sprinkler|zone)/i, "moisture"],
];

/** In "if it goes over 30", what the moved device governs, or the weather. In "if it is open", what is to be moved. */
function meantByIt(
  { state, unit }: Predicate,
  property: string | undefined,
  { catalogue, moved, watched }: Surroundings,
): Entry[] {
  if (watched) return watched.flatMap((id) => catalogue.entries.get(id) ?? []);
  if (state) return moved.flatMap(({ id }) => catalogue.entries.get(id) ?? []);
  if (unit && !property)
    return [...catalogue.entries.values()].filter(({ device }) => device.kind === "sensor");
  const names = moved.map(({ name, class: sort }) => `${name} ${sort}`).join(" ");
  const governed = governs.find(([pattern]) => pattern.test(names))?.[1];
  const measured = property ?? governed ?? "temperature";
  const entries = catalogue.lookUp([impliedTerm("property", sense(measured))]);
  return entries.length > 0 ? entries : catalogue.lookUp(catalogue.termsOf(toWords(measured)));
}

function isNatural(device: Device, { state }: Predicate): boolean {
  return state ? isOwnState(device, state) || device.kind === "binary_sensor" : device.kind === "sensor";
}
