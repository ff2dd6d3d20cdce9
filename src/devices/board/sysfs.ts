/** Sensors whose drivers are in the kernel: 1-Wire thermometers, IIO and hwmon. */
import { readdir, readFile, realpath } from "node:fs/promises";
import { join } from "node:path";
import { systemCodeOf } from "../../core/errors.js";
import type { BoardWiring } from "./config.js";

export interface Quantity {
  unit?: string;
  class?: string;
  /** From the kernel's unit to `unit`. */
  factor: number;
}

const temperature = { unit: "°C", class: "temperature", factor: 1e-3 };
const humidity = { unit: "%", class: "humidity", factor: 1e-3 };
const voltage = { unit: "V", class: "voltage", factor: 1e-3 };
const current = { unit: "A", class: "current", factor: 1e-3 };

const iioQuantities: Record<string, Quantity> = {
  temp: temperature,
  humidityrelative: humidity,
  voltage,
  current,
  power: { unit: "W", class: "power", factor: 1e-3 },
  pressure: { unit: "hPa", class: "pressure", factor: 10 },
  illuminance: { unit: "lx", class: "illuminance", factor: 1 },
  distance: { unit: "m", class: "distance", factor: 1 },
};

const hwmonQuantities: Record<string, Quantity> = {
  temp: temperature,
  humidity,
  in: voltage,
  curr: current,
  power: { unit: "W", class: "power", factor: 1e-6 },
  energy: { unit: "J", class: "energy", factor: 1e-6 },
  fan: { unit: "rpm", factor: 1 },
};

const typeOf = (channel: string) => /^[a-z]+/.exec(channel)?.[0] ?? "";

export function quantityOf({ onewire, iio, channel = "" }: BoardWiring): Quantity {
  if (onewire) return temperature;
  const known = Object.entries(iio ? iioQuantities : hwmonQuantities).find(
    ([type]) => type === typeOf(channel),
  );
  return known?.[1] ?? { factor: 1 };
}

/** Rejects with the cause. `previous` is the last good reading. */
export async function readSensor(sysfs: string, wiring: BoardWiring, previous?: number): Promise<number> {
  const { onewire, iio, hwmon = "", channel = "" } = wiring;
  let raw: number;
  if (onewire) raw = await readOneWire(join(sysfs, "bus/w1/devices"), onewire.toLowerCase(), previous);
  else if (iio) raw = await readIio(await findByName(join(sysfs, "bus/iio/devices"), iio), channel);
  else raw = await readHwmon(await findByName(join(sysfs, "class/hwmon"), hwmon), channel);
  return Number((raw * quantityOf(wiring).factor).toPrecision(9));
}

const list = (folder: string) => readdir(folder).catch((): string[] => []);

async function readIfPresent(path: string): Promise<string | undefined> {
  try {
    return (await readFile(path, "utf8")).trim();
  } catch (error) {
    if (systemCodeOf(error) === "ENOENT") return undefined;
    throw new Error(`Its driver gave no reading (${systemCodeOf(error)}). Check its wires.`);
  }
}

async function readNumber(folder: string, file: string): Promise<number | undefined> {
  const text = await readIfPresent(join(folder, file));
  if (text === undefined) return undefined;
  if (text === "" || !Number.isFinite(Number(text))) throw new Error(`${file} does not hold a number.`);
  return Number(text);
}

async function readOneWire(folder: string, id: string, previous: number | undefined): Promise<number> {
  const text = await readIfPresent(join(folder, id, "w1_slave"));
  if (text === undefined) {
    const others = (await list(folder)).filter((name) => !name.startsWith("w1_"));
    const advice =
      others.length > 0 ? `The bus has: ${others.join(", ")}.` : "Check its wires and dtoverlay=w1-gpio.";
    throw new Error(`There is no 1-Wire probe ${id}. ${advice}`);
  }
  const [, thousandths] = /YES\s.*t=(-?\d+)$/s.exec(text) ?? [];
  // A shorted line reads as all zeros, whose checksum happens to be right.
  if (thousandths === undefined || /^(00 ){9}/.test(text)) {
    throw new Error("Its answer was garbled. Check its wires and the 4.7 kΩ pull-up.");
  }
  // 85 °C is what a probe holds before it has measured. A real 85 is reached by way of its neighbours,
  // or shows in the seventh byte, which is 0c at power-up and 10 after measuring a whole degree.
  const isPowerUp =
    thousandths === "85000" && !/^(\w\w ){6}10 /.test(text) && Math.abs((previous ?? 0) - 85) > 5;
  if (isPowerUp || Number(thousandths) > 125_000)
    throw new Error("It lost power while measuring. Check its supply.");
  return Number(thousandths);
}

/** Numbers such as hwmon2 change between boots, so a device goes by its name, or by its bus address. */
async function findByName(folder: string, wanted: string): Promise<string> {
  const devices = await Promise.all(
    (await list(folder)).map(async (entry) => {
      const path = join(folder, entry);
      const name = await readIfPresent(join(path, "name")).catch(() => undefined);
      return { path, name, address: await addressOf(path) };
    }),
  );
  const [device, twin] = devices.filter(({ name, address }) => name === wanted || address === wanted);
  if (device && !twin) return device.path;
  const known = devices.flatMap(({ name, address }) => (name ? [`${name} (${address})`] : [])).join(", ");
  if (twin) throw new Error(`Several devices are called ${wanted}. Give the address of one: ${known}.`);
  throw new Error(
    `There is no ${wanted} under ${folder}. ${known ? `It has: ${known}.` : "Load its overlay."}`,
  );
}

/** The folder of the device that it hangs from, such as 1-0076 on an I²C bus. */
async function addressOf(path: string): Promise<string | undefined> {
  const parts = (await realpath(path).catch(() => path)).split("/");
  return parts.slice(0, -1).findLast((part) => part !== "hwmon");
}

async function readIio(folder: string, channel: string): Promise<number> {
  const processed = await readNumber(folder, `in_${channel}_input`);
  if (processed !== undefined) return processed;
  const raw = await readNumber(folder, `in_${channel}_raw`);
  if (raw === undefined) throw await noSuchChannel(folder, channel, /^in_(.+)_(?:input|raw)$/);
  // Channels of one type may share their scale and offset.
  const setting = async (name: string) =>
    (await readNumber(folder, `in_${channel}_${name}`)) ??
    readNumber(folder, `in_${typeOf(channel)}_${name}`);
  return (raw + ((await setting("offset")) ?? 0)) * ((await setting("scale")) ?? 1);
}

async function readHwmon(folder: string, channel: string): Promise<number> {
  const value = await readNumber(folder, `${channel}_input`);
  if (value === undefined) throw await noSuchChannel(folder, channel, /^(.+)_input$/);
  return value;
}

async function noSuchChannel(folder: string, channel: string, pattern: RegExp): Promise<Error> {
  const channels = new Set((await list(folder)).flatMap((file) => pattern.exec(file)?.[1] ?? []));
  return new Error(`It has no channel ${channel}. It has: ${[...channels].join(", ")}.`);
}
