import type { Value } from "../../devices/device.js";

/** Longer lists are cut short, since a reply may be spoken. */
export const namesMax = 6;
export const choicesMax = 4;

export function withUnit(value: Value | undefined, unit: string | undefined): string {
  const text =
    typeof value === "number" ? String(Number(value.toFixed(Math.abs(value) < 10 ? 3 : 2))) : String(value);
  return unit ? `${text}${unit === "%" ? "" : " "}${unit}` : text;
}

/** Which pair of words a binary sensor's class takes for true and false. */
export function binaryFamily(
  sensorClass: string | undefined,
): "open" | "wet" | "low" | "unlocked" | "detected" | "on" {
  if (/door|window|opening/.test(sensorClass ?? "")) return "open";
  if (/motion|occupancy|presence|smoke|gas|sound|vibration|tamper|monoxide/.test(sensorClass ?? ""))
    return "detected";
  return sensorClass === "moisture"
    ? "wet"
    : sensorClass === "battery"
      ? "low"
      : sensorClass === "lock"
        ? "unlocked"
        : "on";
}
