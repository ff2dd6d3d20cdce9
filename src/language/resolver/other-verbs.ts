import type { Action } from "../action.js";
import { wordingFor } from "../replies/wording.js";
import type { PlannedCall, Understanding } from "../understanding.js";
import type { Catalogue } from "./catalogue.js";
import { locate, propertyTermOf } from "./devices.js";
import { enquiryOf, isOwnState } from "./enquiry.js";
import { type Entry, Fit, plays } from "./entry.js";
import { impliedTerm } from "./find.js";
import type { Hearing } from "./hearing.js";
import { parseTarget } from "./target.js";
import { sense, type Term } from "./terms.js";
import { chosenFor, explain } from "./unsettled.js";

export function resolveOther(
  action: Action,
  index: number,
  recent: string[],
  hearing: Hearing,
): { calls: PlannedCall[]; devices: string[] } | Understanding {
  const { utterance: said, scene, catalogue, words } = hearing;
  const { verb } = action;
  const call = (tool: string, input: PlannedCall["input"], devices: string[] = []) => ({
    calls: [{ tool, input }],
    devices,
  });
  if (verb === "remember" || verb === "recall" || verb === "forget")
    return call("remember", { op: verb, said });
  if (verb === "list" || verb === "cancel") {
    return call("automate", { op: verb, said, ...(action.target && { about: action.target }) });
  }
  if (verb === "undo") {
    const calls = scene.focus?.undo ?? [];
    return calls.length > 0
      ? { calls, devices: recent }
      : { kind: "declined", text: wordingFor(said).nothingToUndo };
  }
  if (verb === "recap") return call("explain", { devices: [] });

  const target = parseTarget(action.target, catalogue);
  const asks = verb === "read" ? enquiryOf(words, catalogue) : undefined;
  const property = propertyTermOf(action.topic, words);
  const isAmount = /\bhow (?:much|full|empty|deep)\b|\bleft\W*$/i.test(said);
  const isSurvey = asks !== undefined && asks.form !== "is";
  for (const mention of target.mentions) {
    // The state in question is no part of the name: "is bay 2 watering".
    const named = mention.terms.filter((term) => term === mention.head || !plays(term, "state"));
    if (named.length > 0 && catalogue.lookUp(mention.terms).length === 0) mention.terms = named;
    if (property && !target.property) mention.terms = [...mention.terms, property];
    if (!asks && verb !== "why") mention.terms = measuredTerms(mention.terms, isAmount, catalogue);
    const asSensor = [...mention.terms, impliedTerm("sort", sense("sensor"))];
    if (isAmount && !asks && mention.terms.length > 0 && catalogue.lookUp(asSensor).length > 0)
      mention.terms = asSensor;
    if (asks?.state.endsWith("locked") && mention.plural) mention.all = true;
    if (isSurvey && !mention.pronoun) {
      mention.all = true;
      mention.everything ||=
        !mention.head && mention.terms.every(({ role }) => role === "place" || role === "storey");
    }
  }
  const suits = ({ device }: Entry) => {
    if (verb === "history") return device.kind === "sensor" ? Fit.strict : Fit.loose;
    return !asks || isOwnState(device, asks.state) ? Fit.strict : Fit.loose;
  };
  const search = { catalogue, area: scene.area, recent, suits, likely: [], reading: true };
  const located = locate(
    target,
    { ...action, topic: property ? undefined : action.topic },
    undefined,
    search,
    chosenFor(index, hearing),
  );
  if (located.kind !== "found") return explain(located, action, index, hearing);
  const devices = located.entries.map(({ device }) => device.id);
  if (verb === "why") return call("explain", { devices }, devices);
  const field = fieldAsked(target.property ?? property?.meaning, located.entries, verb === "history");
  // "Is there a leak" names no state.
  const isDetecting =
    /^(?:is|are) (?:there|any)/i.test(said) &&
    located.entries.every(({ device }) => device.kind === "binary_sensor");
  if (verb === "read" && !asks && isDetecting) {
    return {
      calls: [{ tool: "read", input: { devices }, asks: { form: "any", state: "detected" } }],
      devices,
    };
  }
  if (verb === "read")
    return {
      calls: [{ tool: "read", input: { devices, ...(field && { field }) }, ...(asks && { asks }) }],
      devices,
    };
  const period = action.when.join(" ");
  return call(
    "history",
    {
      devices,
      ...(field && { field }),
      ...(action.value && { statistic: action.value }),
      ...(period && { period }),
    },
    devices,
  );
}

/** A sensor's name seldom says what stuff it measures: "how much diesel is in the day tank". */
function measuredTerms(terms: Term[], isAmount: boolean, catalogue: Catalogue): Term[] {
  const findsSensor = (some: Term[]) => catalogue.lookUp(some).some(({ device }) => device.kind === "sensor");
  const isMeasure = isAmount || terms.some(({ role, meaning }) => role === "property" || meaning === "level");
  if (!isMeasure || terms.length < 2 || findsSensor(terms)) return terms;
  const isStuff = ({ role, meaning }: Term) =>
    isAmount ? role === "word" : meaning === "water" || meaning === "air";
  const shorter = terms.filter(isStuff).map((stuff) => terms.filter((term) => term !== stuff));
  return shorter.find(findsSensor) ?? terms;
}

/** A thermostat's temperature is read whole, so that the answer holds both what it is and what it should be. */
function fieldAsked(property: string | undefined, entries: Entry[], isHistory: boolean): string | undefined {
  const fields: Record<string, string> = {
    target: "target_temperature",
    temperature: isHistory ? "current_temperature" : "",
  };
  const field = property === undefined ? undefined : (fields[property] ?? property);
  return field && entries.every(({ device }) => Object.hasOwn(device.fields, field)) ? field : undefined;
}
