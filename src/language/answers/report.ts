/** The tool that says how things stand: what is wrong, running, set up or due, and how readings compare. */
import { z } from "zod";
import type { Automations } from "../../automation/automations.js";
import { startOfDay, weekdayOf } from "../../automation/calendar.js";
import { running } from "../../automation/running.js";
import { type Trouble, troubles } from "../../automation/troubles.js";
import { viewOf } from "../../automation/views.js";
import { listOf } from "../../core/schemas.js";
import type { Device } from "../../devices/device.js";
import { present } from "../../telemetry/queries/present.js";
import { defineTool, type ToolOutput } from "../../tools/tool.js";
import { nameOf, namesOf, statesOf } from "../replies/devices.js";
import { definitionInWords } from "../replies/rules.js";
import { type Say, sayIn } from "../replies/say.js";
import { clockFace, dateInWords, momentInWords } from "../replies/times.js";
import { locale } from "./automate.js";
import { byNextRun, inBrief, lastRunInWords, progressInWords, standingInWords } from "./standing.js";

const id = z.string().max(200);
const input = z.strictObject({
  about: z.enum(["status", "running", "help", "time", "list", "due", "compare"]),
  /** The automations and the timed runs to tell of. By default, all. */
  ids: listOf(id).optional(),
  devices: listOf(id).optional(),
  subjects: z.array(z.strictObject({ device: id, field: id.optional() })).default([]),
  statistic: z.string().max(20).optional(),
  locale,
});

type Teller = (call: z.output<typeof input>, automations: Automations, say: Say) => string;

const timersInWords: Teller = ({ devices }, { parts: { safety, registry } }, say) => {
  const timers = safety.timers().filter(({ device }) => devices?.includes(device) ?? true);
  return inBrief(
    timers,
    ({ device, leftMs }) => say("hasLeft", nameOf(device, registry, say), say.duration(leftMs)),
    say,
  );
};

const rulesIn = ({ ids }: z.output<typeof input>, automations: Automations) =>
  byNextRun(ids ? automations.inBatch(ids) : automations.engine.table.all(), automations);

function troubleInWords(trouble: Trouble, automations: Automations, say: Say): string {
  const name = "device" in trouble ? nameOf(trouble.device, automations.parts.registry, say) : "";
  if (trouble.kind === "alert") return trouble.text;
  const tripped = trouble.kind === "tripped" && automations.parts.registry.device(trouble.device);
  if (tripped) return say("reading", name, say.term(statesOf(tripped)[0]));
  if (trouble.kind === "silent") return say(`doubt ${trouble.doubt}`, name);
  if (trouble.kind === "battery")
    return trouble.percent === undefined ? say("batteryLow", name) : say("batteryAt", name, trouble.percent);
  if (trouble.kind === "paused")
    return standingInWords(automations.get(trouble.automation), automations, say);
  return trouble.kind === "override" ? say("overridden", name) : say("stopIsOn");
}

const tellers: Record<z.output<typeof input>["about"], Teller> = {
  status(_, automations, say) {
    const told = troubles(automations).map((trouble) => troubleInWords(trouble, automations, say));
    return inBrief([...new Set(told)], String, say) || say("allWell");
  },
  running(_, automations, say) {
    const { registry } = automations.parts;
    const all = running(automations);
    const plain = all.flatMap(({ device, automation, leftMs }) =>
      device && !automation && !leftMs ? device : [],
    );
    const told = all.flatMap(({ device, automation: by, leftMs }) => {
      const [automation] = automations.inBatch(by);
      if (!device) return automation ? standingInWords(automation, automations, say) : [];
      const name = nameOf(device, registry, say);
      const cause =
        automation &&
        say(
          "onBecause",
          name,
          automation.definition.name ?? definitionInWords(automation.definition, automations, say),
        );
      return say.words([cause, leftMs && say("hasLeft", name, say.duration(leftMs))]) || [];
    });
    return (
      say.words([
        plain.length > 0 && say("areOn", namesOf(plain, registry, say)),
        inBrief(told, String, say),
      ]) || say("nothingRunning")
    );
  },
  help(_, { parts: { registry } }, say) {
    const devices = registry.devices().filter(({ hidden }) => !hidden);
    const named = (...kinds: Device["kind"][]) => devices.find(({ kind }) => kinds.includes(kind))?.name;
    const [light, machine, sensor] = [
      named("light", "fan"),
      named("switch", "valve", "fan", "light"),
      named("sensor"),
    ];
    const examples = [
      light && say("tryOff", light),
      machine && say("tryTimed", machine),
      sensor && say("tryRead", sensor),
      sensor && say("tryTell", sensor),
      say("tryStatus"),
    ];
    return say("help", say.either(examples.flatMap((text) => (text ? say("quoted", text) : []))));
  },
  time(_, { engine, parts }, say) {
    const now = engine.nowLocal();
    const told = say(
      "timeIs",
      clockFace(now),
      say.term(`weekday ${weekdayOf(now)}`),
      dateInWords(startOfDay(now), say),
    );
    return say.words([told, !parts.clock.isWallTrusted() && say("clockUnset")]);
  },
  list(call, automations, say) {
    const rules = rulesIn(call, automations).map(({ automation }) => automation);
    const [only, other] = rules;
    const lastRun =
      only && !other && automations.runsOf(only.id, 1).length > 0 && lastRunInWords(only, automations, say);
    const told = inBrief(rules, (each) => standingInWords(each, automations, say), say);
    return (
      say.words([told, lastRun, timersInWords(call, automations, say)]) ||
      say(call.devices ? "noSuchRule" : "nothingSetUp")
    );
  },
  due(call, automations, say) {
    const rules = rulesIn(call, automations);
    const underWay = rules.map(({ automation }) => {
      const { leftMs } = viewOf(automation, automations);
      const { name } = automation.definition;
      return leftMs && name
        ? say("hasLeft", name, say.duration(leftMs))
        : progressInWords(automation, automations, say);
    });
    const [{ next, automation } = { next: undefined, automation: undefined }] = rules;
    const isTold = automation?.definition.name && automation.definition.after;
    const coming =
      next !== undefined &&
      automation &&
      !isTold &&
      say(
        "nextIs",
        momentInWords(next, automations.engine.nowLocal(), say),
        definitionInWords(automation.definition, automations, say),
      );
    return (
      say.words([timersInWords(call, automations, say), ...underWay, coming]) ||
      say.words([say("nothingDue"), rules.length > 0 && tellers.list(call, automations, say)])
    );
  },
  compare({ subjects, statistic }, { parts: { registry } }, say) {
    const { unit, readings, lowest, highest, mean, total, missing } = present(registry, subjects);
    const figure = (value = 0) => say.withUnit(Number(value.toPrecision(4)), unit);
    const unread = missing.length > 0 && say("leftOut", namesOf(missing, registry, say));
    if (!lowest || !highest) return say("noReading");
    const edge = statistic === "lowest" ? lowest : highest;
    const tied = readings.filter(({ value }) => value === edge.value).map(({ device }) => device);
    const apart =
      readings.length === 2 && tied.length === 1 && say("apartBy", figure(highest.value - lowest.value));
    if (statistic === "lowest" || statistic === "highest")
      return say.words([say(statistic, namesOf(tied, registry, say), figure(edge.value)), apart, unread]);
    if (statistic === "mean" || statistic === "total")
      return say.words([
        say(statistic, figure(statistic === "mean" ? mean : total), readings.length),
        unread,
      ]);
    return say.words([
      inBrief(
        readings,
        ({ device, value }) => say("reading", nameOf(device, registry, say), figure(value)),
        say,
      ),
      unread,
    ]);
  },
};

export function reportTool(automations: Automations) {
  return defineTool({
    name: "report",
    description: {
      purpose:
        "Says what is wrong, what is running, what is set up or due, the time, or how present readings compare.",
      when: "The person asks how things stand.",
      whenNot: "For one device's state: use read.",
      example: { about: "status" },
    },
    input,
    output: z.custom<ToolOutput>(),
    effect: "read",
    run: (call) => ({ summary: tellers[call.about](call, automations, sayIn(call.locale)) }),
  });
}
