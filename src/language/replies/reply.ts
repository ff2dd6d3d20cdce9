/** Builds a reply from outcomes, and from nothing else. */
import { compare, evaluate, type Truth } from "../../devices/condition.js";
import type { Device, Site, State } from "../../devices/device.js";
import { kindTraits } from "../../devices/kinds.js";
import type { FieldReading, ReadResult, SetResult } from "../../tools/calls.js";
import type { CallOutcome, Enquiry } from "../understanding.js";
import { nameOf, namesOf, outcomeInWords, readingInWords } from "./devices.js";
import { namesMax, type Say } from "./say.js";

export function buildReply(outcomes: readonly CallOutcome[], site: Site, say: Say): string {
  // Devices that fared alike share a sentence, which stands where the first of them came.
  const alike = new Map<string, string[]>();
  const sentences: (() => string)[] = [];
  for (const { call, result } of outcomes) {
    if (call.tool === "read" && Array.isArray(result.readings)) {
      sentences.push(() => describeReadings((result as ReadResult).readings, call.asks, site, say));
    } else if (call.tool === "set" && result.status === "queued") {
      sentences.push(() =>
        say(
          "queued",
          nameOf(String(result.device), site, say),
          namesOf(result.behind as string[], site, say),
        ),
      );
    } else if (call.tool === "set" && isCommandOutcome(result)) {
      const device = site.device(result.device);
      const key = outcomeInWords([], device, result, say);
      const names = alike.get(key) ?? [];
      if (names.length === 0) sentences.push(() => outcomeInWords(names, device, result, say));
      names.push(nameOf(result.device, site, say));
      alike.set(key, names);
    } else if (call.tool === "release" && Array.isArray(result.released)) {
      const names = (result.released as { device: string }[]).map(({ device }) => nameOf(device, site, say));
      sentences.push(() =>
        say.locale === "en"
          ? result.summary
          : say(names.length > 0 ? "released" : "nothingOverridden", names),
      );
    } else sentences.push(() => result.summary);
  }
  return say.words(sentences.map((sentence) => sentence()));
}

function isCommandOutcome(result: CallOutcome["result"]): result is SetResult {
  return (
    typeof result.device === "string" &&
    result.set instanceof Object &&
    !["ok", "error", "needs_input"].includes(result.status)
  );
}

interface Report {
  device: Device;
  name: string;
  state: State;
  /** The values that can be believed. */
  believed: State;
  doubt?: NonNullable<FieldReading["doubt"]> | "assumed";
}

function toReports(readings: FieldReading[], site: Site, say: Say): Report[] {
  const reports = new Map<string, Report>();
  for (const { device: id, field, value, doubt, assumed } of readings) {
    const device = site.device(id);
    if (!device) continue;
    const report = reports.get(id) ?? { device, name: nameOf(id, site, say), state: {}, believed: {} };
    reports.set(id, report);
    if (value !== undefined && doubt !== "unavailable") report.state[field] = value;
    if (value !== undefined && !doubt) report.believed[field] = value;
    // One field that has never been reported says nothing against the others.
    if (doubt !== "missing") report.doubt ??= doubt ?? (assumed ? "assumed" : undefined);
  }
  for (const report of reports.values())
    if (Object.keys(report.state).length === 0) report.doubt ??= "missing";
  return [...reports.values()];
}

function truthOf({ device, believed }: Report, { tests }: Enquiry): Truth {
  const test = Object.hasOwn(tests, device.id) ? tests[device.id] : undefined;
  const fieldIn = (subject: string) => subject.slice(device.id.length + 1) || kindTraits[device.kind].main;
  return test && evaluate(test, (comparison) => compare(comparison, believed[fieldIn(comparison.subject)]));
}

function describeReadings(readings: FieldReading[], asks: Enquiry | undefined, site: Site, say: Say): string {
  const reports = toReports(readings, site, say);
  const doubtOf = ({ name, doubt }: Report) => doubt && say(`doubt ${doubt}`, name);
  const describe = (some: Report[]) =>
    say.words([
      ...some
        .slice(0, namesMax)
        .flatMap((each) => [
          Object.keys(each.state).length > 0 && readingInWords(each.name, each.device, each.state, say),
          doubtOf(each),
        ]),
      some.length > namesMax && say("andMore", some.length - namesMax),
    ]);
  const where = (truth: Truth) => reports.filter((report) => (asks && truthOf(report, asks)) === truth);
  const [matching, others] = [where(true), where(false)];
  if (!asks || matching.length + others.length === 0) return describe(reports) || say("missingAny");
  // What could not be put to the test might have changed the answer.
  const unknown = where(undefined).filter(
    ({ device }) => asks.form === "is" || asks.form === "all" || Object.hasOwn(asks.tests, device.id),
  );
  const rest = describe(unknown);
  const brief = (some: Report[]) =>
    some.length > 2
      ? say(
          "namesOnly",
          some.map(({ name }) => name),
        )
      : describe(some);
  if (asks.form === "many")
    return say.words([
      matching.length > 0
        ? say(
            "count",
            matching.length,
            matching.map(({ name }) => name),
          )
        : say("countNone"),
      rest,
    ]);
  if (asks.form === "which")
    return say.words([
      matching.length > 0 ? brief(matching) : say(unknown.length > 0 ? "noneKnown" : "none"),
      rest,
    ]);
  if (asks.form === "any" && matching.length > 0) return say("yes", brief(matching));
  if (asks.form === "any")
    return unknown.length > 0
      ? say.words([say("noneKnown"), rest])
      : say("no", others.length > 2 ? say("none") : describe(others));
  if (others.length === 0) return unknown.length > 0 ? describe(reports) : say("yes", describe(matching));
  return asks.form === "is" && matching.length > 0
    ? describe([...matching, ...others])
    : say("no", describe(others));
}
