/** What speech can set up, read back in Chinese. */
import { dayMs, hourMs, minuteMs } from "../core/duration.js";
import type { Comparison, Expression } from "../devices/condition.js";
import type { State } from "../devices/device.js";
import { isActive, kindTraits } from "../devices/kinds.js";
import type { DeviceRegistry } from "../devices/registry.js";
import { duration } from "../language/replies/chinese.js";
import type { Tongue } from "../language/understanding.js";
import { startOfDay, weekdayOf } from "./calendar.js";
import type { Definition } from "./definition.js";
import { changesOf, type DeviceStep, type Step } from "./step.js";
import type { TimeOfDay } from "./time-of-day.js";

const operators = { "<": "低于", "<=": "不高于", ">": "高于", ">=": "不低于", "==": "为", "!=": "不为" };
const sunEvents = { sunrise: "日出", sunset: "日落", dawn: "黎明", dusk: "黄昏" };
const names: Record<string, string> = {
  ...{
    on: "开",
    off: "关",
    true: "开",
    false: "关",
    open: "开",
    closed: "关",
    locked: "已上锁",
    unlocked: "未上锁",
  },
  ...{
    brightness: "亮度",
    speed: "速度",
    position: "开度",
    volume: "音量",
    color: "颜色",
    color_temp: "色温",
  },
  ...{
    target_temperature: "目标温度",
    current_temperature: "温度",
    mode: "模式",
    value: "数值",
    muted: "静音",
  },
};
const nameOf = (key: unknown) => (Object.hasOwn(names, String(key)) ? names[String(key)] : String(key));
const weekday = (day: number) => `周${"日一二三四五六"[day]}`;

/** Picks one of two wordings. */
export const saying = (tongue: Tongue | undefined) => (english: string, chinese: string) =>
  tongue === "zh" ? chinese : english;

export function lengthInChinese(lengthMs: number): string {
  const days = lengthMs < dayMs ? "" : `${Math.floor(lengthMs / dayMs)}天`;
  return days && lengthMs % dayMs < minuteMs ? days : days + duration(lengthMs % dayMs);
}

function time({ from, offsetMs }: TimeOfDay): string {
  if (from !== "midnight")
    return `${sunEvents[from]}${offsetMs === 0 ? "时" : (offsetMs < 0 ? "前" : "后") + duration(Math.abs(offsetMs))}`;
  const [hour, minutes] = [Math.floor(offsetMs / hourMs), Math.floor((offsetMs % hourMs) / minuteMs)];
  const part = hour < 5 ? "凌晨" : hour < 12 ? "上午" : hour < 13 ? "中午" : hour < 18 ? "下午" : "晚上";
  return `${part}${hour > 12 ? hour - 12 : hour}点${minutes > 0 ? `${minutes}分` : ""}`;
}

export function dayInChinese(day: number, today: number): string {
  const date = new Date(day);
  const near = ["今天", "明天", "后天"][(day - today) / dayMs];
  return near ?? `${date.getUTCMonth() + 1}月${date.getUTCDate()}日（${weekday(weekdayOf(day))}）`;
}

export function momentInChinese(local: number, nowLocal: number): string {
  if (local - nowLocal < hourMs) return `${duration(Math.max(local - nowLocal, 0))}后`;
  const day = startOfDay(local);
  return dayInChinese(day, startOfDay(nowLocal)) + time({ from: "midnight", offsetMs: local - day });
}

function comparison({ subject, operator, value }: Comparison, registry: DeviceRegistry): string {
  const { device, field = "" } = registry.locate(subject) ?? {};
  const name = !device
    ? subject
    : field === kindTraits[device.kind].main
      ? device.name
      : `${device.name}的${nameOf(field)}`;
  return (
    name +
    operators[operator] +
    (typeof value === "number" ? value + (device?.fields[field]?.unit ?? "") : nameOf(value))
  );
}

function expression(given: Expression, registry: DeviceRegistry): string {
  if (given.kind === "compare") return comparison(given, registry);
  if (given.kind === "not") return `不满足（${expression(given.operand, registry)}）`;
  return given.operands
    .map((operand) =>
      "operands" in operand ? `（${expression(operand, registry)}）` : expression(operand, registry),
    )
    .join(given.kind === "and" ? "且" : "或");
}

export function commandInChinese(step: DeviceStep, registry: DeviceRegistry): string {
  const device = registry.device(step.device);
  if (!device) return `设置${step.device}`;
  const { main, power } = kindTraits[device.kind];
  const changes = changesOf(step, device);
  const settings = Object.entries(changes).map(([field, change]) => {
    const unit = device.fields[field]?.unit ?? "";
    if (field === "press") return `按下${device.name}`;
    if (field === main && (change === power?.on || change === power?.off)) {
      const [start, stop] = main === "locked" ? ["解锁", "锁上"] : ["打开", "关闭"];
      return (isActive(device, { [field]: change } as State) ? start : stop) + device.name;
    }
    const what = `把${device.name}的${nameOf(field)}`;
    if (typeof change !== "object") return `${what}设为${nameOf(change)}${unit}`;
    return "by" in change
      ? `${what}调${change.by < 0 ? "低" : "高"}${Math.abs(change.by)}${unit}`
      : `切换${device.name}`;
  });
  return settings.join("，") + (step.for ? `，持续${lengthInChinese(step.for)}` : "");
}

/** Undefined for a definition with anything in it that speech does not make. */
export function inChinese(
  definition: Definition,
  registry: DeviceRegistry,
  today: number,
): string | undefined {
  const { at, date, every, after, when, while: level, days, between, ends_after: lifeMs } = definition;
  const steps = (list: Step[] = []) =>
    list.map((step) => {
      if (step.on_fail) return undefined;
      if (step.kind === "wait") return `等待${lengthInChinese(step.wait)}`;
      if (step.kind === "wait_until") return `等到${expression(step.wait_until.expression, registry)}`;
      return step.kind === "device" && !step.amount ? commandInChinese(step, registry) : undefined;
    });
  const [doing, ending] = [steps(definition.do), steps(definition.else)];
  const isOther = (["cron", "changes", "boot", "phrase", "mqtt", "on_fail"] as const).some(
    (key) => definition[key],
  );
  if (isOther || [...doing, ...ending].includes(undefined)) return undefined;
  const held = definition.for ? `并持续${lengthInChinese(definition.for)}` : "";
  const day = date === undefined ? "" : dayInChinese(date, today);
  const onDays = days
    ? `每${days
        .toSorted((a, b) => (a || 7) - (b || 7))
        .map(weekday)
        .join("、")}`
    : "";
  const isDaily = (at ?? between) && !day && !days && !every;
  const clauses = [
    lifeMs && `在设置后的${lengthInChinese(lifeMs)}内`,
    (every && day ? `从${day}起` : day) +
      (isDaily ? "每天" : onDays) +
      (between ? `${time(between[0])}到${time(between[1])}` : ""),
    every && `每隔${lengthInChinese(every)}`,
    after && `${lengthInChinese(after)}后`,
    at?.map(time).join("和"),
    when && `当${expression(when.expression, registry)}${held}时`,
    level && `只要${expression(level.expression, registry)}${held}`,
    definition.if && `如果${expression(definition.if.expression, registry)}`,
    definition.once && "仅此一次",
    ...doing,
    ending.length > 0 && `之后${ending.join("，")}`,
  ];
  return `${clauses
    .filter(Boolean)
    .join("，")
    .replace(/(?<=[天起）一二三四五六日])，(?=凌晨|[上中下]午|晚上|日[出落])/, "")}。`;
}
