/** What a question or a condition is about, and the typed test that it puts to each device. */
import type { Comparison, Expression, Operator } from "../../devices/condition.js";
import type { Device, Value } from "../../devices/device.js";
import { isMeasurement, kindTraits } from "../../devices/kinds.js";
import { mentions, spansOf } from "../lexicon.js";
import { inUnitOf, quantitiesIn } from "../read/values.js";
import type { Clause, Span, Topic } from "../request.js";
import { keyOf, toWords, type Word } from "../words.js";
import type { SentenceContext } from "./context.js";
import { locate } from "./devices.js";
import { type Entry, Fit, isNamedBy } from "./entry.js";
import { prefer } from "./find.js";
import { propertyOfTopic } from "./sorts.js";
import type { Mention, Target } from "./target.js";
import { isNoun, isPlace, sense } from "./terms.js";
import { chosenIn, settled } from "./unsettled.js";

const lowPercent = 20;
/** How near its target a reading is there, and how near a figure it is at it. */
const [readyWithin, equalWithin] = [1, 0.5];

/** The field that holds a figure: the one asked for, or else what the device measures, or its level. */
export function figureField(device: Device, property?: string): string | undefined {
  const { fields } = device;
  const names = Object.keys(fields).filter((name) => /number|any/.test(fields[name]?.type ?? ""));
  const asked =
    property === "target"
      ? names.find((name) => name.startsWith("target_"))
      : names.find((name) => name === property);
  const level = ["position", "brightness", "speed", "volume", "value", "target_temperature"].find((name) =>
    names.includes(name),
  );
  return asked ?? names.find((name) => isMeasurement(device, name)) ?? level;
}

export const measures = ({ device }: Entry) =>
  Object.keys(device.fields).some((name) => isMeasurement(device, name));

export function isAbout({ device, has, named }: Entry, topic: Topic): boolean {
  const property = propertyOfTopic[topic];
  if (topic === "level")
    return (
      device.kind === "sensor" &&
      !["temperature", "humidity", "battery"].some((other) => has.has(sense(other)))
    );
  if (topic === "water")
    return device.flowMlPerSecond !== undefined || /^(?:m?l|gal|m³)/i.test(device.fields.value?.unit ?? "");
  return property !== undefined && (has.has(sense(property)) || named.has(sense(property)));
}

interface Wanted {
  /** A `Fit`. */
  suits(entry: Entry): number;
  /** It asks about every one that fits, wherever the speaker is. */
  isSurvey?: boolean;
}

/** Reading several devices harms none, so this never asks which. */
export function findSubjects(
  target: Target,
  clause: Clause,
  context: SentenceContext,
  { suits, isSurvey }: Wanted,
): Entry[] {
  const { catalogue, scene, recent } = context;
  const { topic } = clause;
  const fits = (entry: Entry) =>
    !topic || isAbout(entry, topic) || target.mentions.some(({ literal }) => literal)
      ? suits(entry)
      : Fit.none;
  const search = { catalogue, recent, area: scene.area, suits: fits, likely: [], reading: true };
  const look = (mentions: Mention[]) =>
    locate({ ...target, mentions }, { kind: "read" }, undefined, search, chosenIn(context));
  const entries = target.mentions.flatMap((said) => {
    const isUnnamed = said.terms.every(({ role }) => role === "weak");
    const isRecent =
      isUnnamed &&
      !said.here &&
      !said.all &&
      !isSurvey &&
      recent.length > 0 &&
      catalogue.entriesOf(recent).every(fits);
    if (isRecent) return catalogue.entriesOf(recent);
    if (isUnnamed && (topic || isSurvey || said.here)) {
      const all = prefer([...catalogue.entries.values()].filter(fits), (entry) => fits(entry) === Fit.strict);
      const near = all.filter(({ device }) => device.area === scene.area);
      const found = said.here || (!isSurvey && near.length > 0) ? near : all;
      return settled(
        found.length > 0 ? { kind: "found", entries: found } : { kind: "missing" },
        clause,
        context,
      );
    }
    const mention = { ...said, all: said.all || (isSurvey === true && !said.pronoun) };
    // A device that has the state in question comes before one that only has the exact name.
    const byName = look([mention]);
    const isApt = (found: typeof byName) =>
      found.kind === "found" && found.entries.some((entry) => fits(entry) === Fit.strict);
    const akin =
      mention.literal && !isApt(byName)
        ? catalogue.lookUp(mention.terms).filter((entry) => fits(entry) === Fit.strict)
        : [];
    const first = akin.length === 1 ? { kind: "found" as const, entries: akin } : byName;
    // A sensor's name seldom says what stuff it measures: "the diesel in the day tank".
    const shorter = mention.terms
      .filter(
        (term) =>
          mention.terms.length > 1 &&
          !isPlace(term) &&
          !isNoun(term) &&
          term.role !== "property" &&
          term.words[0]?.number === undefined,
      )
      .map((stuff) =>
        look([{ ...mention, literal: false, terms: mention.terms.filter((term) => term !== stuff) }]),
      )
      .find((other) => other.kind === "found" && other.entries.length === 1 && other.entries.every(measures));
    const beside =
      first.kind === "unable" || first.kind === "missing" ? measuredFor(mention, context).filter(fits) : [];
    if (beside.length > 0) return beside;
    return settled(first.kind === "found" ? first : (shorter ?? first), clause, context);
  });
  return [...new Set(entries)];
}

/** The sensors that share a distinctive word with the names or purposes of the devices named. */
function measuredFor({ terms, all }: Mention, { catalogue }: SentenceContext): Entry[] {
  const named = catalogue.lookUp(terms.filter(({ role }) => role !== "property"));
  if (terms.length === 0 || (named.length > 1 && !all)) return [];
  const telling = named.flatMap(({ labels, purpose }) => [
    ...labels.flatMap((label) => label.terms),
    ...purpose,
  ]);
  const shared = telling.filter((term) => term.role === "word" && term.words[0]?.number === undefined);
  return [...catalogue.entries.values()].filter(
    (entry) => measures(entry) && shared.some((term) => isNamedBy(entry, term)),
  );
}

/** A figure with no unit, said of a place, is its temperature. */
export function narrowed(entries: Entry[], { mentions, property }: Target): Entry[] {
  const [{ terms = [], plural = false, all = false } = {}] = mentions;
  if (mentions.length > 1) return entries;
  const measured = prefer(entries, measures);
  const isPlaceOnly = terms.every(
    (term) =>
      isPlace(term) || entries.every(({ placed }) => term.handles.some((handle) => placed.has(handle))),
  );
  const warm =
    isPlaceOnly && !property ? prefer(measured, (entry) => isAbout(entry, "temperature")) : measured;
  if (plural || all) return warm;
  // A room's temperature is its air's, and not that of a vessel in it.
  return prefer(warm, (entry) => terms.some((term) => isNamedBy(entry, term)));
}

const compare = (device: Device, field: string, operator: Operator, value: Value): Comparison => ({
  kind: "compare",
  subject: field === kindTraits[device.kind].main ? device.id : `${device.id}.${field}`,
  operator,
  value,
});

interface Asked {
  property?: string;
  /** For a condition, to reach a figure is to get there or past it from where the reading is now. */
  isAwaited?: boolean;
}

/** Undefined if the test is not one that this device can be put to. */
export function testFor(
  device: Device,
  { role, text }: Span,
  context: SentenceContext,
  asked: Asked = {},
): Expression | undefined {
  const words = toWords(text, context.catalogue.locale);
  const [quantity] = quantitiesIn(words).filter(
    ({ number, level }) => number !== undefined || level === "max" || level === "min",
  );
  const state = context.catalogue.site.state(device.id);
  const isSetting = role === "equal" && mentions(context.catalogue.wordsOf(context.utterance), "setTo");
  const field = figureField(device, asked.property ?? (isSetting ? "target" : undefined));
  const unit = field && device.fields[field]?.unit;
  const edge = unit === "%" && quantity?.level ? (quantity.level === "max" ? 100 : 0) : undefined;
  const figure = quantity?.number === undefined ? edge : inUnitOf(unit, quantity);
  const near = (name: string, mark: number, within: number): Expression =>
    asked.isAwaited
      ? compare(device, name, Number(state[name]) > mark ? "<=" : ">=", mark)
      : {
          kind: "and",
          operands: [compare(device, name, ">=", mark - within), compare(device, name, "<=", mark + within)],
        };

  if (role === "is") return stateTest(device, words);
  if (role === "ready") {
    const target = state.target_temperature;
    return field === "current_temperature" && typeof target === "number"
      ? near(field, target, readyWithin)
      : undefined;
  }
  if (
    role === "above" ||
    role === "below" ||
    role === "equal" ||
    (quantity?.number !== undefined && role !== "high" && role !== "low")
  ) {
    if (!field || figure === undefined || typeof state[field] === "string") return undefined;
    if (role !== "above" && role !== "below")
      return near(field, role === "closed" ? 100 - figure : figure, equalWithin);
    // A "to" or an "at least" includes the mark itself.
    const isReached = spansOf(words, "range").length > 0 || spansOf(words, "inclusive").length > 0;
    return compare(
      device,
      field,
      role === "above" ? (isReached ? ">=" : ">") : isReached ? "<=" : "<",
      figure,
    );
  }
  if (role === "high" || role === "low")
    return levelTest(device, role, words, asked.isAwaited ? edge : undefined);
  if (role === "open" && edge === 100 && field === "position") return compare(device, field, ">=", 100);
  const { main, power } = kindTraits[device.kind];
  if (!power && device.kind !== "binary_sensor") return undefined;
  if (/locked/.test(role) && device.kind !== "lock" && device.class !== "lock") return undefined;
  const isActive = ["on", "open", "unlocked"].includes(role);
  if (device.kind === "vacuum") return compare(device, main, isActive ? "==" : "!=", "cleaning");
  const [yes, no] =
    device.kind === "lock"
      ? ["unlocked", "locked"]
      : main === "position"
        ? ["open", "closed"]
        : ["on", "off"];
  return compare(device, main, "==", (isActive ? yes : no) as string);
}

/** With no figure, only a battery, a float switch or a leak sensor can be high or low. */
function levelTest(
  device: Device,
  role: "high" | "low",
  words: Word[],
  edge: number | undefined,
): Expression | undefined {
  const isBattery = device.class === "battery";
  if (device.kind === "binary_sensor") {
    // A float switch called Tank Low is on when the tank is low.
    const name = toWords(device.name, words[0]?.locale);
    const sides = quantitiesIn(name).map(({ level }) =>
      level === "low" || level === "min" ? "low" : "high",
    );
    const onMeans = isBattery
      ? "low"
      : /moisture|leak|occupancy|presence|motion/.test(device.class ?? "")
        ? "high"
        : sides[0];
    return onMeans && compare(device, "on", "==", role === onMeans ? "on" : "off");
  }
  if (device.kind !== "sensor") return undefined;
  if (isBattery && role === "low" && edge === undefined) return compare(device, "value", "<=", lowPercent);
  return edge === undefined ? undefined : compare(device, "value", role === "high" ? ">=" : "<=", edge);
}

function stateTest(device: Device, words: Word[]): Expression | undefined {
  const [state] = spansOf(words, "state", "color", "mode");
  const isNegated = spansOf(words, "negation").length > 0;
  const test = (field: string, value: Value) => compare(device, field, isNegated ? "!=" : "==", value);
  if (state?.meaning === "muted") return device.fields.muted && test("muted", "on");
  if (state?.role === "color") return device.fields.color && test("color", state.meaning);
  const spoken = ` ${keyOf(words)} `;
  for (const [field, { options = [] }] of Object.entries(device.fields)) {
    const option = options.find(
      (each) => each === state?.meaning || spoken.includes(` ${keyOf(toWords(String(each)))} `),
    );
    if (typeof option === "string" && field !== "action") return test(field, option);
  }
  return undefined;
}

/** Whether a test is in the device's own words: a door is open, and a lamp is on. */
export function isOwnTest(entry: Entry, { role }: Span): boolean {
  const { kind, class: sort } = entry.device;
  if (role === "open" || role === "closed")
    return (
      kind === "cover" ||
      kind === "valve" ||
      (kind === "binary_sensor" && /door|window|opening|gate/.test(sort ?? "door"))
    );
  if (role === "on" || role === "off")
    return kind !== "cover" && kind !== "lock" && !/door|window|opening/.test(sort ?? "");
  return !["above", "below", "equal"].includes(role) || measures(entry);
}
