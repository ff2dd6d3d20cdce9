/** A definition in words. Read-backs are built from the definition itself, so they say what would be stored. */
import type { Automations } from "../../automation/automations.js";
import { type Definition, isLevel } from "../../automation/definition.js";
import { changesOf, type DeviceStep, isPaced, type Step, type ZonesStep } from "../../automation/step.js";
import { hourMs, minuteMs, parseDurationMs } from "../../core/duration.js";
import type { Expression } from "../../devices/condition.js";
import type { Site } from "../../devices/device.js";
import { formatVolume } from "../../devices/flow.js";
import { kindTraits } from "../../devices/kinds.js";
import type { ToolCall } from "../../tools/calls.js";
import { changeInWords, nameOf, namesOf, statesOf } from "./devices.js";
import { capitalised, type Say } from "./say.js";
import { dateInWords, dayInWords, dayRuleInWords, timeInWords, weekdaysInWords } from "./times.js";

/** `device` or `device.field`. An id may itself hold a dot. */
function placeOf(subject: string, site: Site) {
  const cut = subject.lastIndexOf(".");
  const whole = site.device(subject);
  const device = whole ?? site.device(subject.slice(0, cut));
  return device && { device, field: whole ? kindTraits[device.kind].main : subject.slice(cut + 1) };
}

function subjectInWords(subject: string, site: Site, say: Say): string {
  const place = placeOf(subject, site);
  if (!place) return subject;
  const name = nameOf(place.device.id, site, say);
  return place.field === kindTraits[place.device.kind].main
    ? name
    : say("fieldOf", say.term(place.field), name);
}

export function testInWords(test: Expression, site: Site, say: Say): string {
  if (test.kind === "not") return say("testNot", testInWords(test.operand, site, say));
  if (test.kind !== "compare") {
    const parts = test.operands.map((each) =>
      "operands" in each ? `(${testInWords(each, site, say)})` : testInWords(each, site, say),
    );
    return parts.reduce((all, part) => say(test.kind === "and" ? "testAnd" : "testOr", all, part));
  }
  const { subject, operator, value } = test;
  const place = placeOf(subject, site);
  const flag = value === true || value === "on" ? 0 : value === false || value === "off" ? 1 : undefined;
  const state =
    flag !== undefined &&
    (place?.device.kind === "binary_sensor" && place.field === "on" ? statesOf(place.device) : ["on", "off"])[
      flag
    ];
  const text =
    typeof value === "number"
      ? say.withUnit(value, place?.device.fields[place.field]?.unit)
      : say.term(state || String(value));
  return say(`test ${operator}`, subjectInWords(subject, site, say), text);
}

function lengthOf({ amount, for: forMs }: Pick<DeviceStep, "amount" | "for">, say: Say): string | undefined {
  return amount ? formatVolume(amount) : forMs ? say.duration(forMs) : undefined;
}

export function commandInWords(step: DeviceStep, site: Site, say: Say): string {
  const device = site.device(step.device);
  const changes = device ? changesOf(step, device) : {};
  const change = changeInWords(namesOf([step.device], site, say), device, changes, say);
  const length = lengthOf(step, say);
  const unit = device?.fields[Object.keys(changes)[0] ?? ""]?.unit;
  return say.words([
    length ? say("lasting", change, length) : change,
    step.over && say("over", say.duration(step.over)),
    step.rate && say("atRate", say.withUnit(step.rate, unit)),
    step.hold && say(step.reach ? "holdOnceThere" : "hold", say.duration(step.hold)),
  ]);
}

/** The commands among some calls. Empty if there is anything else that acts. */
export function commandsInWords(calls: ToolCall[], site: Site, say: Say): string {
  const steps = calls.flatMap(({ tool, input }) =>
    tool === "set"
      ? [{ ...input, kind: "device", for: parseDurationMs(String(input.for)) } as DeviceStep]
      : [],
  );
  const isAll = calls.every(({ tool }) => tool === "set" || tool === "read");
  return isAll ? say.list(steps.map((step) => commandInWords(step, site, say))) : "";
}

function zonesInWords({ zones }: ZonesStep, site: Site, say: Say): string {
  const each = zones.map((zone) => {
    const run = say("lasting", nameOf(zone.device, site, say), lengthOf(zone, say) ?? "");
    const cycle = zone.cycle && say("inCycles", say.duration(zone.cycle), say.duration(zone.soak ?? 0));
    return say.words([run, cycle, zone.if && say("ifTest", testInWords(zone.if.expression, site, say))]);
  });
  return say(zones.length > 1 ? "runInTurn" : "run", say.list(each));
}

const takesTime = (step: Step) =>
  ["zones", "wait", "wait_until"].includes(step.kind) || (step.kind === "device" && isPaced(step));

/** Steps that start together are listed, and "then" follows one that the next waits for. */
function inOrder(steps: Step[], told: string[], say: Say): string {
  const cut = steps.findIndex(takesTime) + 1;
  return cut > 0 && cut < told.length
    ? say("andThen", say.list(told.slice(0, cut)), inOrder(steps.slice(cut), told.slice(cut), say))
    : say.list(told);
}

export function stepsInWords(steps: Step[], site: Site, say: Say): string {
  const inner = (some: Step[]) => stepsInWords(some, site, say);
  const stepInWords = (step: Step): string => {
    if (step.kind === "device") return commandInWords(step, site, say);
    if (step.kind === "zones") return zonesInWords(step, site, say);
    if (step.kind === "tool") return say("stepTool", step.tool);
    if (step.kind === "wait") return say("stepWait", say.duration(step.wait));
    if (step.kind === "wait_until")
      return say("stepWaitUntil", testInWords(step.wait_until.expression, site, say));
    if (step.kind === "notify") return say("stepNotify", step.notify.replace(/\{[^{}]+\}/g, "…"));
    if (step.kind === "pause") return say("stepPause", step.pause, say.duration(step.for));
    if (step.kind === "ask_model")
      return say.words([
        say("stepAskModel", step.ask_model),
        ...Object.entries(step.choices ?? {}).map(([name, own]) => say("stepChoice", name, inner(own))),
      ]);
    const test =
      step.kind === "if" ? testInWords(step.if.expression, site, say) : say("someoneAgrees", step.ask);
    return say(step.else ? "stepIfElse" : "stepIf", test, inner(step.do), inner(step.else ?? []));
  };
  const told = steps.map((step) =>
    say.words([stepInWords(step), step.on_fail && say("onFail", inner(step.on_fail))]),
  );
  // A cycle is its round, so many times.
  const round = told.findIndex((_, at) => at > 0 && told.every((text, index) => text === told[index % at]));
  if (round > 0)
    return say("rounds", inOrder(steps, told.slice(0, round), say), Math.ceil(told.length / round));
  return inOrder(steps, told, say) || say("stepNothing");
}

function triggersInWords(definition: Definition, today: number, site: Site, say: Say): string {
  const {
    at,
    finish_by: finish,
    date,
    every,
    after,
    cron,
    when,
    changes,
    boot,
    phrase,
    mqtt,
    days,
    between,
    dates,
  } = definition;
  const test = (expression: Expression) => {
    const text = testInWords(expression, site, say);
    return definition.for ? say("lasting", text, say.duration(definition.for)) : text;
  };
  const day = date === undefined ? undefined : dayInWords(date, today, say);
  const period = every && say("every", say.duration(every).replace(/^1 (\p{L}+)$/u, "$1"));
  const onDays = days && weekdaysInWords(days, say);
  const clock =
    at && say(finish ? "finishBy" : "atTimes", say.list(at.map((time) => timeInWords(time, say))));
  const repeat = period
    ? say.words([period, day && say("firstOn", day)])
    : (day ?? (!days && !dates && say("everyDay")));
  const [, minute, hour, monthDay] = /^(\d+) (\d+) (\d+) \* \*$/.exec(cron?.pattern ?? "") ?? [];
  const monthly =
    monthDay &&
    say(
      "dayAt",
      say("monthDay", monthDay),
      timeInWords({ from: "midnight", offsetMs: Number(hour) * hourMs + Number(minute) * minuteMs }, say),
    );
  const events = [
    clock ? say.words([repeat, onDays, clock]) : period,
    after && say("after", say.duration(after)),
    definition.now && say("now"),
    cron && (monthly || say("onCron", cron.pattern)),
    when && say("whenTest", test(when.expression)),
    changes && say("whenChanges", subjectInWords(changes, site, say)),
    boot && say("whenBooted"),
    phrase && say("whenSaid", say.either(phrase.map((said) => say("quoted", said)))),
    mqtt && say("onMessage", mqtt.topic),
    definition.while && say("whileTest", test(definition.while.expression)),
  ].filter((text) => typeof text === "string");
  const hours = between && say("fromTo", timeInWords(between[0], say), timeInWords(between[1], say));
  const otherwise = !definition.keep && (!isLevel(definition) ? say("whenAsked") : !days && say("everyDay"));
  return say.words([say.either(events) || otherwise, hours, !clock && onDays]);
}

function keepInWords(
  { sensor, above, below, target, raise, lower, unit }: NonNullable<Definition["keep"]>,
  site: Site,
  say: Say,
): string {
  const place = placeOf(sensor, site);
  const mark = (value: unknown) =>
    typeof value === "number"
      ? say.withUnit(value, unit ?? place?.device.fields[place.field]?.unit)
      : subjectInWords(String(value), site, say);
  const marks = [
    above !== undefined && say("keepAbove", mark(above)),
    below !== undefined && say("keepBelow", mark(below)),
    target !== undefined && say("keepAt", mark(target)),
  ];
  const outputs = namesOf([raise ?? [], lower ?? []].flat(), site, say);
  return say(
    "keep",
    subjectInWords(sensor, site, say),
    say.list(marks.filter((each) => each !== false)),
    outputs,
  );
}

/** One sentence. */
export function definitionInWords(
  definition: Definition,
  { engine, parts: { registry: site } }: Automations,
  say: Say,
): string {
  const { dates, except, from, until, once, ends_after: lifeMs, keep } = definition;
  const steps = (some: Step[]) => stepsInWords(some, site, say);
  const parts = [
    triggersInWords(definition, engine.today(), site, say),
    dates && say.list(dates.map((rule) => dayRuleInWords(rule, say))),
    except && say("butNot", say.either(except.map((rule) => dayRuleInWords(rule, say)))),
    from && say("firstDay", dateInWords(from, say)),
    until && say("lastDay", dateInWords(until, say)),
    definition.if && say("ifTest", testInWords(definition.if.expression, site, say)),
    once && say(definition.while ? "fromNow" : "oneTime"),
    lifeMs && say("lifetime", say.duration(lifeMs)),
    keep ? keepInWords(keep, site, say) : steps(definition.do),
    definition.else && say("afterwards", steps(definition.else)),
  ];
  return capitalised(
    say(
      "sentence",
      say.words([say.clauses(parts), definition.on_fail && say("onFail", steps(definition.on_fail))]),
    ),
  );
}
