/** Builds a reply from outcomes, and from nothing else. */
import type { Device, Site, State } from "../../devices/device.js";
import type { Doubt } from "../../devices/registry.js";
import type { FieldReading, ReadResult, SetResult } from "../../tools/calls.js";
import { isInState } from "../resolver/enquiry.js";
import type { CallOutcome, Enquiry } from "../understanding.js";
import { namesMax } from "./format.js";
import type { Wording } from "./wording.js";

export function buildReply(outcomes: CallOutcome[], site: Site, wording: Wording): string {
  // Devices that fared alike share a sentence, which stands where the first of them came.
  const alike = new Map<string, string[]>();
  const sentences: (() => string)[] = [];
  for (const { call, result } of outcomes) {
    if (call.tool === "read" && Array.isArray(result.readings)) {
      sentences.push(() => describeReadings((result as ReadResult).readings, call.asks, site, wording));
    } else if (call.tool === "set" && isCommandOutcome(result)) {
      const device = site.device(result.device);
      const key = wording.outcome([], device, result);
      const names = alike.get(key) ?? [];
      if (names.length === 0) sentences.push(() => wording.outcome(names, device, result));
      names.push(device?.name ?? result.device);
      alike.set(key, names);
    } else sentences.push(() => result.summary);
  }
  return sentences.map((sentence) => sentence()).join(wording.space);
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
  state: State;
  units: Record<string, string | undefined>;
  doubt?: Doubt | "assumed";
}

function toReports(readings: FieldReading[], site: Site): Report[] {
  const reports = new Map<string, Report>();
  for (const { device: id, field, value, unit, doubt, assumed } of readings) {
    const device = site.device(id);
    if (!device) continue;
    const report = reports.get(id) ?? { device, state: {}, units: {} };
    reports.set(id, report);
    if (value !== undefined && doubt !== "unavailable") report.state[field] = value;
    report.units[field] = unit;
    // One field that has never been reported says nothing against the others.
    if (doubt !== "missing") report.doubt ??= doubt ?? (assumed ? "assumed" : undefined);
  }
  for (const report of reports.values())
    if (Object.keys(report.state).length === 0) report.doubt ??= "missing";
  return [...reports.values()];
}

function describeReadings(
  readings: FieldReading[],
  asks: Enquiry | undefined,
  site: Site,
  wording: Wording,
): string {
  const reports = toReports(readings, site);
  const doubtOf = ({ device, doubt }: Report) => (doubt ? [wording.doubt(device.name, doubt)] : []);
  const describe = (report: Report) => [
    ...(Object.keys(report.state).length > 0
      ? [wording.reading(report.device, report.state, report.units)]
      : []),
    ...doubtOf(report),
  ];
  const verdicts = reports.map(({ device, state }) =>
    asks ? isInState(device, state, asks.state) : undefined,
  );
  const namesWhere = (holds: boolean) =>
    reports.filter((_, at) => verdicts[at] === holds).map(({ device }) => device.name);
  if (!asks || verdicts.every((holds) => holds === undefined)) {
    const rest = reports.length - namesMax;
    const told = reports.slice(0, namesMax).flatMap(describe);
    return [...told, ...(rest > 0 ? [wording.andMore(rest)] : [])].join(wording.space) || wording.missing("");
  }
  const [only] = reports;
  if (only && reports.length === 1 && asks.form !== "count" && asks.form !== "which") {
    return wording.verdict(verdicts[0] === true) + describe(only).join(wording.space);
  }
  const isPartial = reports.some(({ doubt }, at) => doubt && verdicts[at] === undefined);
  const tally = wording.tally({ asks, matching: namesWhere(true), others: namesWhere(false), isPartial });
  return [tally, ...reports.flatMap(doubtOf).slice(0, namesMax)].join(wording.space);
}
