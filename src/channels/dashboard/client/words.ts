/** Values, times and callers as people read them. Times are in the site's zone. */
import { dayMs, hourMs, minuteMs } from "../../../core/duration.js";
import type { Value } from "../../../devices/device.js";
import { kindTraits } from "../../../devices/kinds.js";
import type { LiveDevice } from "../live.js";
import { me, now } from "./store.js";

const sensorWords: [classes: RegExp, [on: string, off: string]][] = [
  [/door|window|opening/, ["Open", "Closed"]],
  [/moisture/, ["Wet", "Dry"]],
  [/smoke|gas|monoxide|tamper|motion|occupancy|presence|sound|vibration/, ["Detected", "Clear"]],
  [/problem|safety/, ["Problem", "OK"]],
  [/^battery$/, ["Low", "Normal"]],
  [/^lock$/, ["Unlocked", "Locked"]],
];

function flagWords({ kind, class: sort = "" }: LiveDevice, field: string): [on: string, off: string] {
  if (field === "locked") return ["Locked", "Unlocked"];
  if (field !== "on") return ["Yes", "No"];
  return (
    (kind === "binary_sensor" && sensorWords.find(([classes]) => classes.test(sort))?.[1]) || ["On", "Off"]
  );
}

const roundly = new Intl.NumberFormat(undefined, {
  maximumFractionDigits: 2,
  maximumSignificantDigits: 3,
  roundingPriority: "morePrecision",
});

export function withUnit(value: number | string, unit = ""): string {
  const text = typeof value === "number" ? roundly.format(value) : value;
  return unit === "" || unit === "%" ? text + unit : `${text}\u00a0${unit}`;
}

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
/** For a key or a word of the API. */
export const label = (key: string) => capitalised(key.replaceAll("_", " "));

export function valueInWords(device: LiveDevice, field: string, value: Value): string {
  if (typeof value === "boolean") return flagWords(device, field)[value ? 0 : 1];
  if (field === "position")
    return value === 0 ? "Closed" : value === 100 ? "Open" : `${withUnit(value, "%")} open`;
  const { unit, options } = device.fields[field] ?? {};
  return options && typeof value === "string" ? label(value) : withUnit(value, unit);
}

/** The field that says most about it. */
export function headlineField({ kind, state }: LiveDevice): string {
  return ["current_temperature", "current_humidity"].find((field) => field in state) ?? kindTraits[kind].main;
}

export function callerInWords(id: string): string {
  return id === me.value?.id ? "you" : phoneName(id);
}

export const phoneName = (id: string) => id.replace(/^phone:/, "");

const formats = new Map<string, Intl.DateTimeFormat>();

export function formatTime(ms: number, options: Intl.DateTimeFormatOptions): string {
  const zoned = { ...options, timeZone: me.value?.timeZone };
  const key = JSON.stringify(zoned);
  const format = formats.get(key) ?? new Intl.DateTimeFormat(undefined, zoned);
  formats.set(key, format);
  return format.format(ms);
}

export const timeOfDay = (ms: number) => formatTime(ms, { hour: "numeric", minute: "2-digit" });

export function dayOf(ms: number): string {
  const date = (atMs: number) =>
    formatTime(atMs, { weekday: "short", day: "numeric", month: "short", year: "numeric" });
  const nowMs = now.peek();
  const near = [-1, 0, 1].findIndex((days) => date(nowMs + days * dayMs) === date(ms));
  const isFar = Math.abs(ms - nowMs) > 180 * dayMs;
  return (
    ["yesterday", "today", "tomorrow"][near] ??
    (isFar ? date(ms) : formatTime(ms, { weekday: "short", day: "numeric", month: "short" }))
  );
}

export function when(time: string | number): string {
  const ms = new Date(time).getTime();
  return `${dayOf(ms)} ${timeOfDay(ms)}`;
}

/** As a countdown under an hour, and roughly beyond. */
export function lengthInWords(ms: number): string {
  if (ms >= dayMs) return `${Math.floor(ms / dayMs)} d ${Math.floor((ms % dayMs) / hourMs)} h`;
  if (ms >= hourMs) return `${Math.floor(ms / hourMs)} h ${Math.floor((ms % hourMs) / minuteMs)} min`;
  const seconds = Math.max(Math.ceil(ms / 1_000), 0);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}
