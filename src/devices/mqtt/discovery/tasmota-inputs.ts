/** The wall switches of a Tasmota `config` message, and the readings of its `sensors` message. */
import { sensorValue } from "../kinds/simple.js";
import { cleanName, type Found, isObject, parseObject } from "./found.js";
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

type Path = (string | number)[];

function leavesOf(value: unknown, path: Path): Path[] {
  if (!(value instanceof Object)) return path.length > 1 ? [path] : [];
  if (path.length === 3) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    leavesOf(item, [...path, Array.isArray(value) ? Number(key) : key]),
  );
}

export function tasmotaSensors(device: TasmotaDevice, text: string): Found[] {
  const { sn } = parseObject(text);
  if (!isObject(sn)) throw new Error("It has no readings under sn.");
  const paths = leavesOf(sn, []);
  if (paths.length > sensorsMax) throw new Error(`It has over ${sensorsMax} readings.`);
  const units: Record<string, string | undefined> = {
    temperature: sn.TempUnit === "F" ? "°F" : "°C",
    pressure: cleanName(sn.PressureUnit) ?? "hPa",
  };
  return paths.map((path) => {
    // The innermost name that is known decides. An analog input numbers its readings, as in Temperature1.
    const names = path
      .slice(1)
      .map((name) => (path[0] === "ANALOG" ? String(name).replace(/\d$/, "") : String(name)));
    const known = names.map((name) => quantities.find(([pattern]) => pattern.test(name))).findLast(Boolean);
    const [, quantity, unit = units[quantity ?? ""]] = known ?? [];
    const isAboutItself = path[0] === "ESP32" || /^(Id|TotalStartTime)$/.test(String(path.at(-1)));
    return device.found("sensor", path.join("_"), path.join(" "), {
      spec: { class: quantity, unit, hidden: isAboutItself },
      poll: device.command("STATUS", 10),
      feeds: device.sensorFeeds((at, payload) => {
        const value = at(...path);
        if (value === undefined || value instanceof Object) return {};
        return { value: value === null ? null : sensorValue(String(value), Boolean(known), payload) };
      }),
    });
  });
}
