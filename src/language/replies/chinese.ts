import type { Device, State, Value } from "../../devices/device.js";
import type { CommandOutcome, RefusalCode } from "../../safety/command.js";
import { chinese } from "../lexicon/chinese.js";
import { binaryFamily, choicesMax, namesMax, withUnit } from "./format.js";
import type { Tally, Wording } from "./wording.js";

function list(names: string[]): string {
  return names.length > namesMax
    ? `${names.slice(0, namesMax - 1).join("、")}等${names.length}个设备`
    : names.join("、");
}

export function duration(durationMs: number): string {
  const seconds = Math.round(durationMs / 100) / 10;
  const parts = [
    [Math.floor(seconds / 3_600), "小时"],
    [Math.floor(seconds / 60) % 60, "分钟"],
    [Number((seconds % 60).toFixed(1)), "秒"],
  ] as const;
  return parts.flatMap(([count, unit]) => (count > 0 ? `${count}${unit}` : [])).join("") || "0秒";
}

const fieldNames = new Map(
  Object.entries({
    brightness: "亮度",
    color: "颜色",
    color_temp: "色温",
    speed: "风速",
    position: "开度",
    volume: "音量",
    target_temperature: "设定温度",
    current_temperature: "当前温度",
    mode: "模式",
    value: "",
  }),
);

const valueNames = new Map([
  ...String(chinese.color)
    .split(",")
    .map((group) => group.trim().split("|") as [string, string]),
  ...Object.entries(chinese.mode ?? {}),
  ...Object.entries({
    playing: "正在播放",
    paused: "已暂停",
    idle: "空闲",
    docked: "在基站",
    cleaning: "正在清扫",
    returning: "正在回充",
  }),
]);

const valueText = (value: Value, unit: string | undefined) =>
  valueNames.get(String(value)) ?? withUnit(value, unit);

function changeOf(names: string, device: Device | undefined, set: State): string {
  const levels = Object.entries(set).flatMap(([field, value]) => {
    const isEnd = field === "position" && (value === 0 || value === 100);
    const name = fieldNames.get(field);
    return name === undefined || isEnd ? [] : `${name}设为${valueText(value, device?.fields[field]?.unit)}`;
  });
  const activity = set.activity ?? set.action;
  if (levels.length > 0) return `把${names}${levels.join("，")}`;
  if (set.locked !== undefined) return `${set.locked ? "锁上" : "解锁"}${names}`;
  if (set.muted !== undefined) return set.muted ? `把${names}静音` : `取消${names}的静音`;
  if (set.track !== undefined) return `切换${names}的曲目`;
  if (set.playback === "playing") return `让${names}播放`;
  if (set.playback === "paused") return `暂停${names}`;
  if (activity === "cleaning" || activity === "start") return `启动${names}`;
  if (set.playback === "idle" || activity === "idle" || activity === "stop") return `停止${names}`;
  if (activity !== undefined) return `让${names}回充`;
  if (set.press) return `按下${names}`;
  const on = set.on ?? set.position;
  return `${on === undefined ? "调整" : on ? "打开" : "关闭"}${names}`;
}

const refusals: Record<RefusalCode, string> = {
  unknown_device: "没有这个设备",
  forbidden: "你没有权限",
  invalid: "这个设置无效或超出范围",
  stopped: "急停尚未解除",
  expired: "请求已过期",
  busy: "设备正忙",
  unavailable: "设备不可用",
  unsettled: "上一条指令的结果还不确定",
  interlock: "联锁条件不满足",
  no_reading: "缺少所需的读数",
  max_on: "超过单次最长运行时间",
  max_per_day: "超过每日运行上限",
  min_off: "停机间隔还不够",
  taking_turns: "另一台设备正在运行，两者不能同时运行",
  outranked: "另一条规则正在控制它",
  held: "它仍然需要运行",
  storage: "无法写入记录",
};

function outcome(names: string[], device: Device | undefined, result: CommandOutcome): string {
  const { status, reason, code, hold, restoreAfterMs, retrying } = result;
  const change = changeOf(list(names), device, result.set);
  const askedMs = restoreAfterMs ?? (hold?.limit ? undefined : hold?.forMs);
  const lasting = askedMs === undefined ? "" : `，持续${duration(askedMs)}`;
  const limit = hold?.limit ? `按安全限制，${duration(hold.forMs)}后自动停止。` : "";
  // The gate words its reasons in English, and they hold the figures.
  const why = `${code ? `：${refusals[code]}` : ""}。${reason ? `（${reason}）` : ""}`;
  const sentence = {
    confirmed: `已${change}${lasting}。${limit}`,
    sent: `已发出指令：${change}${lasting}，尚未得到确认。${limit}`,
    failed: `未能${change}${why}`,
    unknown: `已尝试${change}，但无法确定是否成功${why}`,
    refused: `没有${change}${why}`,
    needs_approval: `${change}需要批准。`,
  }[status];
  return retrying ? `${sentence}我会继续重试。` : sentence;
}

const binaryWords = {
  open: ["开着", "关着"],
  wet: ["检测到水", "干燥"],
  low: ["电量低", "电量正常"],
  unlocked: ["未上锁", "已上锁"],
  detected: ["已触发", "未触发"],
  on: ["开着", "关着"],
};

function reading(device: Device, state: State, units: Record<string, string | undefined>): string {
  const parts = Object.entries(state).flatMap(([field, value]) => {
    const text = valueText(value, units[field]);
    const isMoot = state.on === false && device.kind !== "climate" && field !== "on";
    if (isMoot || field === "track" || field === "action" || field === "press") return [];
    if (field === "on") {
      return (
        binaryWords[device.kind === "binary_sensor" ? binaryFamily(device.class) : "on"][value ? 0 : 1] ?? []
      );
    }
    if (field === "position" && (value === 0 || value === 100)) return value ? "开着" : "关着";
    if (field === "locked") return value ? "已上锁" : "未上锁";
    if (field === "muted") return value ? "已静音" : Object.keys(state).length === 1 ? "未静音" : [];
    return field === "playback" || field === "activity" ? text : `${fieldNames.get(field) ?? field}是${text}`;
  });
  return `${device.name}${parts.join("，") || "没有可报告的状态"}。`;
}

const stateNames: Record<string, string> = {
  on: "开着",
  off: "关着",
  open: "开着",
  closed: "关着",
  locked: "锁着",
  unlocked: "未上锁",
  playing: "在播放",
  paused: "暂停",
  muted: "静音",
  detected: "已触发",
  clear: "未触发",
};

function tally({ asks: { form, state }, matching, others, isPartial }: Tally): string {
  const said = stateNames[state] ?? state;
  const named = `${list(matching)}${said}。`;
  const none = `${isPartial ? "能读到的设备里" : ""}没有${said}的。`;
  if (form === "count")
    return matching.length > 0 ? `有${matching.length}个${said}：${list(matching)}。` : `0个，${none}`;
  if (form === "which") return matching.length > 0 ? named : none;
  if (form === "any") return matching.length > 0 ? `是的，${named}` : isPartial ? none : `不是，${none}`;
  if (others.length === 0) return isPartial ? named : `是的，${named}`;
  const rest = `${list(others)}不是${said}的。`;
  return form === "is" && matching.length > 0 ? `${named}${rest}` : `不是，${rest}`;
}

export const chineseWording: Wording = {
  nothing: "我没听出要做什么。我可以开关和调节设备、查询状态、设置定时。",
  dismissed: "好的。",
  noQuestion: "没有待回答的问题，所以没有做任何改动。",
  leftAlone: "我什么都没动。",
  unclear: "我不确定你的意思，所以什么都没动。请换个说法。",
  tooMuch: "一次说得太多了，请分几次说。",
  contradictory: "这些指令互相矛盾，所以什么都没动。",
  amount: "我不能按用量控制，请告诉我运行多长时间。",
  nothingToUndo: "没有可以撤销的操作。",
  missing: (said) => (said ? `没有找到“${said}”。` : "没有找到能这样做的设备。"),
  noneFor: (_, said) => `没有找到能${said ? `为“${said}”` : ""}这样做的设备。`,
  unable: (names) => `${list(names)}不支持这个操作。`,
  which(names) {
    if (names.length === 0) return "你指的是哪个设备？";
    if (names.length === 1) return `你是指${names[0]}吗？`;
    if (names.length <= choicesMax) return `哪一个：${names.slice(0, -1).join("、")}还是${names.at(-1)}？`;
    return `哪一个？有好几个，比如${list(names.slice(0, 2))}。`;
  },
  shall: (_action, name) => `你是指${name}吗？`,
  outcome,
  reading,
  doubt: (name, doubt) =>
    ({
      missing: `${name}还没有上报过状态。`,
      unavailable: `${name}不可用，无法得知现在的状态。`,
      stale: `${name}很久没有上报，读数可能已过时。`,
      impossible: `${name}的读数不合理，可能有故障。`,
      assumed: `${name}没有反馈，这是上次下达的状态。`,
    })[doubt],
  verdict: (holds) => (holds ? "是的，" : "不是，"),
  tally,
  andMore: (count) => `另外还有${count}个。`,
  space: "",
};
