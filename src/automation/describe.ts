/** A definition in words. Read-backs are built from the definition itself, so they say what would be stored. */
import { dayMs, formatDuration, hourMs, minuteMs } from "../core/duration.js";
import type { Comparison, Expression } from "../devices/condition.js";
import type { Device, State } from "../devices/device.js";
import { formatVolume } from "../devices/flow.js";
import { isActive, kindTraits } from "../devices/kinds.js";
import type { DeviceRegistry } from "../devices/registry.js";
import type { Change } from "../safety/command.js";
import { startOfDay, weekdayOf } from "./calendar.js";
import { type Keep, outputsOf } from "./control/keep.js";
import { type DayRule, monthNames } from "./day-rules.js";
import { type Definition, isLevel } from "./definition.js";
import { changesOf, type DeviceStep, type Step } from "./step.js";
import { dayNames, formatDate, type TimeOfDay } from "./time-of-day.js";

const operators = { "<": "below", "<=": "at most", ">": "above", ">=": "at least", "==": "", "!=": "not" };

const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export function listed(items: string[], joint = "and"): string {
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} ${joint} ${items.at(-1)}`;
}

export function timeInWords({ from, offsetMs }: TimeOfDay): string {
  if (from !== "midnight") {
    return offsetMs === 0
      ? from
      : `${formatDuration(Math.abs(offsetMs))} ${offsetMs < 0 ? "before" : "after"} ${from}`;
  }
  const hour = Math.floor(offsetMs / hourMs);
  const minutes = String(Math.floor((offsetMs % hourMs) / minuteMs)).padStart(2, "0");
  if (offsetMs % (12 * hourMs) === 0) return hour === 0 ? "midnight" : "noon";
  return `${hour % 12 || 12}:${minutes} ${hour < 12 ? "am" : "pm"}`;
}

export function dayInWords(day: number, today: number): string {
  const near = ["today", "tomorrow"][(day - today) / dayMs];
  return near ?? `on ${capitalised(dayNames[weekdayOf(day)] ?? "")} ${formatDate(day)}`;
}

export function momentInWords(local: number, nowLocal: number): string {
  if (local - nowLocal < hourMs) return `in ${formatDuration(Math.max(local - nowLocal, 0))}`;
  const day = startOfDay(local);
  return `${dayInWords(day, startOfDay(nowLocal))} at ${timeInWords({ from: "midnight", offsetMs: local - day })}`;
}

function daysInWords(days: number[]): string {
  const inOrder = [1, 2, 3, 4, 5, 6, 0].filter((day) => days.includes(day));
  const named = { "12345": "weekdays", "60": "weekends", "1234560": "every day" }[inOrder.join("")];
  return `on ${named ?? listed(inOrder.map((day) => `${capitalised(dayNames[day] ?? "")}s`))}`;
}

function dayRuleInWords(rule: DayRule): string {
  const named = (month: number) => capitalised(monthNames[month - 1] ?? "");
  const stretch = (from: string, to: string) => (from === to ? `on ${from}` : `from ${from} to ${to}`);
  if (rule.kind === "weekdays") return daysInWords(rule.days);
  if (rule.kind === "parity") return `on ${rule.odd ? "odd" : "even"} dates`;
  if (rule.kind === "monthDay") return `on day ${rule.day} of the month`;
  if (rule.kind === "dated") return stretch(formatDate(rule.from), formatDate(rule.to));
  const { from, to } = rule;
  if (from[1] > 1 || to[1] < 31) return stretch(`${from[1]} ${named(from[0])}`, `${to[1]} ${named(to[0])}`);
  return from[0] === to[0] ? `in ${named(from[0])}` : stretch(named(from[0]), named(to[0]));
}

function periodInWords(everyMs: number): string {
  return `every ${formatDuration(everyMs).replace(/^1 (\w+)$/, "$1")}`;
}

export class Describer {
  constructor(
    private readonly registry: DeviceRegistry,
    private readonly today: () => number,
  ) {}

  /** One sentence. */
  definition(definition: Definition): string {
    if (definition.keep) return this.controller(definition, definition.keep);
    const guard = definition.if && `if ${this.expression(definition.if.expression)}`;
    const ending = definition.else && `, and afterwards ${this.steps(definition.else)}`;
    const opening = [
      this.triggers(definition),
      definition.dates && listed(definition.dates.map(dayRuleInWords)),
      definition.except && `but not ${listed(definition.except.map(dayRuleInWords), "or")}`,
      definition.from && `from ${formatDate(definition.from)}`,
      definition.until && `until ${formatDate(definition.until)}`,
      guard,
      definition.once && (definition.while ? "from now" : "one time only"),
      definition.ends_after && `for ${formatDuration(definition.ends_after)} from when it is set up`,
    ]
      .filter(Boolean)
      .join(", ");
    return capitalised(
      `${opening}, ${this.steps(definition.do)}${ending ?? ""}${this.recovery(definition)}.`,
    );
  }

  private controller(
    { between }: Definition,
    { sensor, target, above, below, across, raise, lower }: Keep,
  ): string {
    const aims = [
      target !== undefined &&
        `at ${typeof target === "string" ? `the setting of ${this.subject(target)}` : target}`,
      above !== undefined && `above ${above}`,
      below !== undefined && `below ${below}`,
      across && `from ${across[0]} to ${across[1]}`,
    ].filter((aim) => typeof aim === "string");
    const hours = between ? ` from ${timeInWords(between[0])} to ${timeInWords(between[1])}` : "";
    return `Keep ${this.subject(sensor)} ${listed(aims)} with ${listed(outputsOf({ raise, lower }).map((id) => this.subject(id)))}${hours}.`;
  }

  steps(steps: Step[]): string {
    return listed(steps.map((step) => this.step(step) + this.recovery(step))) || "do nothing";
  }

  expression(expression: Expression): string {
    if (expression.kind === "compare") return this.comparison(expression);
    if (expression.kind === "not") return `it is not so that ${this.expression(expression.operand)}`;
    const parts = expression.operands.map((operand) =>
      "operands" in operand ? `(${this.expression(operand)})` : this.expression(operand),
    );
    return parts.join(` ${expression.kind} `);
  }

  private recovery({ on_fail }: { on_fail?: Step[] }): string {
    return on_fail ? ` (if that fails, ${this.steps(on_fail)})` : "";
  }

  private triggers(definition: Definition): string {
    const { at, date, every, after, cron, when, changes, boot, phrase, mqtt, days, between } = definition;
    const held = definition.for ? ` for ${formatDuration(definition.for)}` : "";
    const day = date === undefined ? undefined : dayInWords(date, this.today());
    const repeat = every ? `${periodInWords(every)}${day ? `, first ${day},` : ""}` : day;
    const onDays = days && daysInWords(days);
    const events = [
      at &&
        [
          repeat ?? (days ? "" : "every day"),
          onDays,
          `${definition.finish_by ? "to be done by" : "at"} ${listed(at.map(timeInWords))}`,
        ]
          .filter(Boolean)
          .join(" "),
      !at && every && periodInWords(every),
      definition.now && "now",
      after && `after ${formatDuration(after)}`,
      cron && cronInWords(cron.pattern),
      when && `when ${this.expression(when.expression)}${held}`,
      changes && `when ${this.subject(changes)} changes`,
      boot && "when the board has booted",
      phrase &&
        `when someone says ${listed(
          phrase.map((said) => `"${said}"`),
          "or",
        )}`,
      mqtt && `on a message to ${mqtt.topic}`,
      definition.while && `while ${this.expression(definition.while.expression)}${held}`,
    ].filter((text) => typeof text === "string");
    const hours = between && `from ${timeInWords(between[0])} to ${timeInWords(between[1])}`;
    const otherwise = !isLevel(definition) ? "when asked" : days ? "" : "every day";
    return [listed(events, "or") || otherwise, hours, !at && onDays].filter(Boolean).join(" ");
  }

  private subject(subject: string): string {
    const place = this.registry.locate(subject);
    if (!place) return subject;
    const { device, field } = place;
    return field === kindTraits[device.kind].main
      ? device.name
      : `the ${field.replaceAll("_", " ")} of ${device.name}`;
  }

  private comparison({ subject, operator, value }: Comparison): string {
    const place = this.registry.locate(subject);
    const unit = typeof value === "number" ? place?.device.fields[place.field]?.unit : undefined;
    const isOpening =
      /door|window|opening/.test(place?.device.class ?? "") && place?.device.kind === "binary_sensor";
    const word = value === true ? "on" : value === false ? "off" : value;
    const said = isOpening && word === "on" ? "open" : isOpening && word === "off" ? "closed" : word;
    return [this.subject(subject), "is", operators[operator], withUnit(said, unit)].filter(Boolean).join(" ");
  }

  private step(step: Step): string {
    switch (step.kind) {
      case "device":
        return this.command(step);
      case "zones":
        return `in turn, ${listed(step.zones.map((zone) => this.command({ ...zone, kind: "device", set: "on" })))}`;
      case "tool":
        return `call ${step.tool}`;
      case "wait":
        return `wait ${formatDuration(step.wait)}`;
      case "wait_until":
        return `wait until ${this.expression(step.wait_until.expression)}`;
      case "notify":
        return `send the message "${step.notify}"`;
      case "pause":
        return `pause ${listed(step.pause)} for ${formatDuration(step.for)}`;
      case "ask_model": {
        const choices = Object.entries(step.choices ?? {}).map(
          ([name, steps]) => ` (on ${name}, ${this.steps(steps)})`,
        );
        return `ask the model "${step.ask_model}"${choices.join("")}`;
      }
      default: {
        const test =
          step.kind === "if" ? this.expression(step.if.expression) : `someone says yes to "${step.ask}"`;
        return `(if ${test}, ${this.steps(step.do)}${step.else ? `; otherwise ${this.steps(step.else)}` : ""})`;
      }
    }
  }

  command(step: DeviceStep): string {
    const device = this.registry.device(step.device);
    const length = step.amount
      ? ` for ${formatVolume(step.amount)}`
      : step.for
        ? ` for ${formatDuration(step.for)}`
        : "";
    const pace = [
      step.over && ` over ${formatDuration(step.over)}`,
      step.rate && ` by ${Number(step.rate.toPrecision(3))} an hour`,
      step.hold && ` and hold it for ${formatDuration(step.hold)}${step.reach ? " once it is there" : ""}`,
    ];
    return `${device ? commandInWords(device, changesOf(step, device)) : `set ${step.device}`}${length}${pace.filter(Boolean).join("")}`;
  }
}

function cronInWords(pattern: string): string {
  const [, minute, hour, day] = /^(\d+) (\d+) (\d+) \* \*$/.exec(pattern) ?? [];
  if (!day) return `on the schedule "${pattern}"`;
  return `on day ${day} of every month at ${timeInWords({ from: "midnight", offsetMs: Number(hour) * hourMs + Number(minute) * minuteMs })}`;
}

function withUnit(value: unknown, unit = ""): string {
  return `${value}${/^[%°]|^$/.test(unit) ? "" : " "}${unit}`;
}

function commandInWords(device: Device, changes: Record<string, Change>): string {
  const { main, power } = kindTraits[device.kind];
  const entries = Object.entries(changes);
  const [field, change] = entries[0] ?? [];
  if (entries.length === 1 && field === main && (change === power?.on || change === power?.off)) {
    const verbs = { position: ["open", "close"], locked: ["unlock", "lock"], activity: ["start", "stop"] }[
      main
    ];
    const [start, stop] = verbs ?? ["turn on", "turn off"];
    return `${isActive(device, changes as State) ? start : stop} ${device.name}`;
  }
  if (field === "press") return `press ${device.name}`;
  const settings = entries.map(([name, value]) => {
    const label = name.replaceAll("_", " ");
    const unit = device.fields[name]?.unit;
    if (name === "on" && typeof value === "boolean") return value ? "on" : "off";
    if (typeof value !== "object") return `${label} ${withUnit(value, unit)}`;
    return "by" in value
      ? `${label} ${value.by < 0 ? "down" : "up"} by ${withUnit(Math.abs(value.by), unit)}`
      : "its other state";
  });
  return `set ${device.name} to ${listed(settings)}`;
}
