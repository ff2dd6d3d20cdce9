/** "Keep the shed above 5": the sensor, its marks, and the device that can move the reading. */
import type { Source } from "../../automation/definition.js";
import { isActive, kindTraits } from "../../devices/kinds.js";
import { inUnitOf, quantitiesIn } from "../read/values.js";
import { type Clause, has, type Role, said, type Topic, without } from "../request.js";
import { toWords } from "../words.js";
import { resolveCommand, targetOf } from "./commands.js";
import { askFor, attempt, decline, type SentenceContext } from "./context.js";
import { type Entry, Fit, fitOf, isMovable, topicHandle } from "./entry.js";
import { formatLength, lengthOf, timingOf } from "./lengths.js";
import { jobsOf } from "./shortlist.js";
import { figureField, findSubjects, isAbout, measures, narrowed } from "./subjects.js";
import { isContent } from "./terms.js";
import { limitsOf } from "./triggers.js";
import { askWhich, chosenIn } from "./unsettled.js";

type Way = "raise" | "lower";

/** For each thing measured, the topics and jobs of the devices that move it each way, best first. */
const movers: Record<string, Record<Way, string[]>> = {
  temperature: { raise: ["heat"], lower: ["chill", "cool", "extract", "air"] },
  humidity: { raise: ["moisten"], lower: ["dry", "extract", "air"] },
  moisture: { raise: ["water", "moisten"], lower: ["drain"] },
  carbon_dioxide: { raise: [], lower: ["extract", "air"] },
  oxygen: { raise: ["aerate"], lower: [] },
  level: { raise: ["fill", "water"], lower: ["drain"] },
};

/** Undefined if the words only give a device its own setting: "keep the thermostat at 20". */
export function resolveHold(
  clause: Clause,
  context: SentenceContext,
): { source: Source; devices: string[] } | undefined {
  const { catalogue, say } = context;
  const plain = without(clause, "with");
  const isBounded = has(clause, "above", "below");
  const asSetting = () =>
    attempt(() => resolveCommand({ ...plain, kind: "set", topic: clause.topic }, context));
  const isDial = (id: string) => !["light", "media_player"].includes(catalogue.site.device(id)?.kind ?? "");
  const target = targetOf(plain, context);
  if (
    !isBounded &&
    !has(clause, "with") &&
    asSetting()?.every(({ device }) => isDial(device) || target.mentions[0]?.head)
  )
    return undefined;
  const markIn = (role: Role) =>
    quantitiesIn(toWords(said(clause, role), catalogue.locale)).filter(({ number }) => number !== undefined);
  const marks = [...markIn("above"), ...markIn("below"), ...markIn("value")];
  if (marks.length === 0)
    askFor(has(clause, "below") ? "below" : isBounded ? "above" : "value", say("toWhat"), context);
  const unitOf = ({ device }: Entry) => device.fields[figureField(device, target.property) ?? ""]?.unit;
  const suits = (entry: Entry) =>
    measures(entry) && marks.every((mark) => inUnitOf(unitOf(entry), mark) !== undefined)
      ? Fit.strict
      : Fit.none;
  const found = narrowed(findSubjects(target, clause, context, { suits }), target);
  const [sensor, other] = found;
  if (!sensor || other) return askWhich(found, target.mentions[0]?.said ?? "", context);
  const [above, below, value] = (["above", "below", "value"] as const).map((role) => {
    const [mark] = role === "below" && markIn("above").length > 1 ? markIn("above").slice(1) : markIn(role);
    return mark && inUnitOf(unitOf(sensor), mark);
  });
  if (Number(above) >= Number(below)) decline(say("contradictory"));
  const ways = (["raise", "lower"] as const).filter(
    (way) => !isBounded || (way === "raise" ? above : below) !== undefined,
  );
  const outputs = ways.flatMap((way) => {
    const output = outputFor(sensor, way, clause, ways.length > 1, context);
    return output ? [[way, output.device.id] as const] : [];
  });
  if (outputs.length === 0)
    decline(say(ways[0] === "raise" ? "nothingRaises" : "nothingLowers", sensor.device.name));
  const field = figureField(sensor.device, target.property);
  const subject =
    field === kindTraits[sensor.device.kind].main ? sensor.device.id : `${sensor.device.id}.${field}`;
  const keep = {
    sensor: subject,
    ...(isBounded ? { above, below } : { target: value }),
    ...Object.fromEntries(outputs),
  };
  const lasting = has(clause, "for") && {
    ends_after: formatLength(lengthOf({ role: "for", text: said(clause, "for") }, context)),
  };
  if (has(clause, "if", "when", "unless", "while", "till")) decline(say("twoRules"));
  const source = JSON.parse(
    JSON.stringify({ keep, ...limitsOf(timingOf(clause, context), context), ...lasting }),
  );
  return { source, devices: outputs.map(([, id]) => id) };
}

/** The one device that is there and does the job. One in another place counts only if its name or purpose speaks of this one. */
function outputFor(
  sensor: Entry,
  way: Way,
  clause: Clause,
  hasBothWays: boolean,
  context: SentenceContext,
): Entry | undefined {
  const { catalogue } = context;
  const quantity = (["temperature", "humidity", "moisture"] as const).find((topic) => isAbout(sensor, topic));
  const jobs =
    (movers[quantity ?? sensor.device.class ?? ""] ?? movers[isAbout(sensor, "level") ? "level" : ""])?.[
      way
    ] ?? [];
  const jobRank = (entry: Entry) => {
    const rank = jobs.findIndex(
      (job) => entry.is.has(topicHandle(job as Topic)) || jobsOf(entry).includes(job),
    );
    return rank < 0 ? 0 : jobs.length - rank;
  };
  if (has(clause, "with")) {
    const [named] = catalogue.entriesOf(
      resolveCommand(
        { kind: "on", topic: undefined, spans: clause.spans.filter(({ role }) => role === "with") },
        context,
      ).map(({ device }) => device),
    );
    return named && (!hasBothWays || jobRank(named) > 0 || (way === "raise" && jobs.length === 0))
      ? named
      : undefined;
  }
  const [chosen] = chosenIn(context)(way) ?? [];
  if (chosen) return chosen;
  const own = [...sensor.labels.flatMap(({ terms }) => terms), ...sensor.purpose].filter(
    (term) =>
      isContent(term) &&
      !["property", "sort", "weak"].includes(term.role) &&
      !term.handles.some((handle) => sensor.placed.has(handle)),
  );
  const scored = [...catalogue.entries.values()]
    .filter((entry) => isMovable(entry) && entry.device.kind !== "light" && entry.device.kind !== "climate")
    .filter(({ device }) => isActive(device, { on: true, position: 100 }) === true)
    .map((entry) => {
      const shared = own.filter((term) => fitOf(entry, term) === Fit.strict).length;
      const isBeside = entry.device.area === sensor.device.area;
      const isMentioned = [...sensor.placed].some(
        (handle) => entry.named.has(handle) || entry.has.has(handle),
      );
      const isThere = isBeside || isMentioned || shared > 0 || entry.device.area === undefined;
      const fits =
        jobRank(entry) > 0 || (shared > 0 && entry.maybe.has(topicHandle("water")) && jobs.includes("water"));
      return {
        entry,
        score: fits && isThere ? 10 * shared + 5 * Number(isBeside || isMentioned) + jobRank(entry) : 0,
      };
    });
  const top = Math.max(1, ...scored.map(({ score }) => score));
  const best = scored.filter(({ score }) => score === top).map(({ entry }) => entry);
  return best.length > 1 ? askWhich(best, way, context) : best[0];
}
