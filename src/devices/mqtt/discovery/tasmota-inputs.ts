/** The wall switches of a Tasmota `config` message, and the readings of its `sensors` message. */

import { cleanName } from "../../clean-name.js";
import { convert, temperatureUnit } from "../../units.js";
import { isSensorReport, sensorValue } from "../kinds/simple.js";
import type { Payload } from "../payload.js";
import { type Found, isObject, parseObject } from "./found.js";
import type { TasmotaDevice } from "./tasmota-device.js";

const sensorsMax = 500;
/** The SwitchModes in which an input has a state, and those of them that only ever say "on". */
const modesWithState = [1, 2, 3, 4, 5, 6, 9, 10, 13, 14, 15, 16];
const pushOnModes = [13, 14];

/** By the name of a reading: its class and unit. */
const quantities: [RegExp, string | undefined, string | undefined][] = [
  [/^(Temperature|DewPoint)$/, "temperature", undefined],
  [/^(Pressure|SeaPressure)$/, "pressure", undefined],
  [/^Humidity$/, "humidity", "%"],
  [/^Moisture$/, "moisture", "%"],
  [/^Battery$/, "battery", "%"],
  [/^(Illuminance|Ambient)$/, "illuminance", "lx"],
  [/^(Power|ActivePower|PowerTotal)$/, "power", "W"],
  [/^ApparentPower$/, "apparent_power", "VA"],
  [/^ReactivePower$/, "reactive_power", "VAr"],
  [/^Factor$/, "power_factor", undefined],
  [/^(Total|Today|Yesterday|TotalTariff|ExportTariff|ExportActive(Total)?|ImportActive)$/, "energy", "kWh"],
  [/^Voltage$/, "voltage", "V"],
  [/^Current(Neutral)?$/, "current", "A"],
  [/^Frequency$/, "frequency", "Hz"],
  [/^(CarbonDioxide|eCO2)$/, "carbon_dioxide", "ppm"],
  [/^TVOC$/, undefined, "ppb"],
  [/^(PM|CF)(1|2\.5|10)$/, undefined, "µg/m³"],
  [/^Distance$/, "distance", "cm"],
  [/^Weight$/, "weight", "kg"],
];

export function tasmotaSwitches(device: TasmotaDevice): Found[] {
  return device.config.swc.flatMap((mode, index) => {
    if (!modesWithState.includes(mode)) return [];
    const name = device.config.swn[index] || `Switch${index + 1}`;
    const isPushOn = pushOnModes.includes(mode);
    return device.found("binary_sensor", `switch${index + 1}`, name, {
      spec: {},
      poll: device.command("STATUS", 10),
      offDelayMs: isPushOn ? 1_000 : undefined,
      feeds: [
        device.results((payload) => ({ on: device.onOff(payload.at(name, "Action")) })),
        ...(isPushOn ? [] : device.sensorFeeds((at) => ({ on: device.onOff(at(name)) }))),
      ],
    });
  });
}

/** With SetOption73 a button leaves its relay alone, and tells of each press. */
export function tasmotaButtons(device: TasmotaDevice): Found[] {
  const { btn, so } = device.config;
  return btn.flatMap((isFitted, index) => {
    if (!isFitted || !so[73]) return [];
    const name = `Button${index + 1}`;
    const options = ["single", "double", "triple", "quad", "penta", "hold"];
    const read = (payload: Payload) => ({
      value: options.find((one) => one.toUpperCase() === payload.at(name, "Action")),
    });
    return device.found("event", name.toLowerCase(), name, {
      spec: { options },
      feeds: [device.results(read)],
    });
  });
}

/** The name under which each probe was first announced, by its `Id`. */
export type Probes = Map<string, string>;

/** Tasmota numbers the probes that it finds, so one that is missing shifts the names of the others. */
function underFirstNames(readings: Record<string, unknown>, probes: Probes): Record<string, unknown> {
  const idOf = (group: unknown) => (isObject(group) && typeof group.Id === "string" ? group.Id : undefined);
  const entries = Object.entries(readings);
  const taken = new Set(entries.map(([, group]) => probes.get(idOf(group) ?? "")));
  return Object.fromEntries(
    entries.map(([name, group]) => {
      const id = idOf(group);
      if (id === undefined) return [name, group];
      if (!probes.has(id) && probes.size < sensorsMax) {
        // A new probe in the place of a missing one is its replacement.
        for (const [other, itsName] of probes) if (itsName === name && !taken.has(name)) probes.delete(other);
        probes.set(id, taken.has(name) ? `${name}-${id}` : name);
      }
      return [probes.get(id) ?? name, group];
    }),
  );
}

type Path = (string | number)[];

function leavesOf(value: unknown, path: Path): Path[] {
  if (!(value instanceof Object)) return path.length > 1 ? [path] : [];
  if (path.length === 3) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    leavesOf(item, [...path, Array.isArray(value) ? Number(key) : key]),
  );
}

/** Each message names its units, which the owner may change at any time. */
function unitsIn(at: (name: string) => unknown): Record<string, string | undefined> {
  return { temperature: temperatureUnit(cleanName(at("TempUnit"))), pressure: cleanName(at("PressureUnit")) };
}

export function tasmotaSensors(device: TasmotaDevice, text: string, probes: Probes): Found[] {
  const { sn: announced } = parseObject(text);
  if (!isObject(announced)) throw new Error("It has no readings under sn.");
  const sn = underFirstNames(announced, probes);
  const paths = leavesOf(sn, []);
  if (paths.length > sensorsMax) throw new Error(`It has over ${sensorsMax} readings.`);
  const given = unitsIn((name) => sn[name]);
  const units: typeof given = { temperature: given.temperature ?? "°C", pressure: given.pressure ?? "hPa" };
  return paths.map((path) => {
    // The innermost name that is known decides. An analog input numbers its readings, as in Temperature1.
    const names = path
      .slice(1)
      .map((name) => (path[0] === "ANALOG" ? String(name).replace(/\d$/, "") : String(name)));
    const known = names.map((name) => quantities.find(([pattern]) => pattern.test(name))).findLast(Boolean);
    const [, quantity, unit = units[quantity ?? ""]] = known ?? [];
    const isAboutItself = path[0] === "ESP32" || /^(Id|TotalStartTime)$/.test(String(path.at(-1)));
    const [group = "", ...inner] = path;
    const { Id: probeId } = Object(sn[group]);
    const groupIn = (at: Payload["at"]) => {
      const all = at();
      if (typeof probeId !== "string" || !(all instanceof Map)) return group;
      const found = [...all.keys()].map(String).find((name) => at(name, "Id") === probeId);
      return found ?? (at(group, "Id") === undefined ? group : undefined);
    };
    return device.found("sensor", path.join("_"), path.join(" "), {
      spec: { class: quantity, unit, hidden: isAboutItself },
      poll: device.command("STATUS", 10),
      feeds: device.sensorFeeds((at, payload) => {
        const name = groupIn(at);
        const value = name === undefined ? undefined : at(name, ...inner);
        // A probe that has failed is left out, while its board stays online.
        if (value === undefined || value === null) return isSensorReport(payload) ? { value: null } : {};
        if (value instanceof Object) return {};
        const read = sensorValue(String(value), Boolean(known), payload);
        return {
          value: typeof read === "number" ? (convert(read, unitsIn(at)[quantity ?? ""], unit) ?? null) : read,
        };
      }),
    });
  });
}
