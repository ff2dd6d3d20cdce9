import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { readSensor } from "../../src/devices/board/sysfs.js";
import { startLive, tempFolder, until } from "../serial/live.js";

const probe = "28-0316a2794aff";
const scratchpad = (bytes: string, verdict: string, thousandths: number) =>
  `${bytes} : crc=${bytes.slice(-2)} ${verdict}\n${bytes} t=${thousandths}\n`;

function fakeSysfs() {
  const root = tempFolder();
  /** As in the kernel, the entry in `list` is a link to the device's real place. */
  const add = (list: string, place: string, files: Record<string, string | number>) => {
    const folder = join(root, "devices", place);
    const entry = join(root, list, basename(place));
    for (const made of [folder, dirname(entry)]) mkdirSync(made, { recursive: true });
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), `${text}\n`);
    rmSync(entry, { force: true });
    symlinkSync(folder, entry);
  };
  return { root, add, setProbe: (w1_slave: string) => add("bus/w1/devices", probe, { w1_slave }) };
}

test.each([
  [scratchpad("5e ff 4b 46 7f ff 02 10 b6", "YES", -10_125), undefined, -10.125],
  [scratchpad("50 05 4b 46 7f ff 10 10 bd", "YES", 85_000), undefined, 85],
  [scratchpad("50 05 4b 46 7f ff 0c 10 1c", "YES", 85_000), 84.5, 85],
  [scratchpad("50 05 4b 46 7f ff 0c 10 1c", "YES", 85_000), 21, "lost power"],
  [scratchpad("ff 07 4b 46 7f ff 01 10 2f", "YES", 127_937), 21, "lost power"],
  [scratchpad("72 01 4b 46 7f ff 0e 10 00", "NO", 23_125), 21, "garbled"],
  [scratchpad("00 00 00 00 00 00 00 00 00", "YES", 0), 21, "garbled"],
  ["", 21, "garbled"],
])("1-Wire %j after %s gives %s", async (text, previous, expected) => {
  const { root, setProbe } = fakeSysfs();
  setProbe(text);
  const reading = readSensor(root, { onewire: probe.toUpperCase() }, previous);
  if (typeof expected === "number") expect(await reading).toBe(expected);
  else await expect(reading).rejects.toThrow(expected);
});

test("IIO and hwmon devices go by name or address, in everyday units", async () => {
  const { root, add } = fakeSysfs();
  add("bus/iio/devices", "i2c-1/1-0076/iio:device0", { name: "bme280", in_pressure_input: "101.325" });
  add("bus/iio/devices", "i2c-1/1-0048/iio:device1", {
    name: "ads1015",
    in_voltage0_raw: 1_000,
    in_voltage0_offset: 100,
    in_voltage_scale: "2.000000000",
  });
  add("class/hwmon", "i2c-1/1-0040/hwmon/hwmon3", { name: "ina219", power1_input: 1_500_000 });
  add("class/hwmon", "i2c-1/1-0041/hwmon/hwmon2", { name: "ina219", power1_input: 250_000 });
  expect(await readSensor(root, { iio: "bme280", channel: "pressure" })).toBe(1013.25);
  expect(await readSensor(root, { iio: "1-0048", channel: "voltage0" })).toBe(2.2);
  expect(await readSensor(root, { hwmon: "1-0041", channel: "power1" })).toBe(0.25);
  await expect(readSensor(root, { hwmon: "ina219", channel: "power1" })).rejects.toThrow("ina219 (1-0040)");
  await expect(readSensor(root, { iio: "bme280", channel: "temp" })).rejects.toThrow("It has: pressure.");
  await expect(readSensor(root, { iio: "dht11", channel: "temp" })).rejects.toThrow("bme280 (1-0076)");
});

test("a probe that keeps failing becomes unavailable, and then recovers", async () => {
  const { root, setProbe } = fakeSysfs();
  const good = scratchpad("72 01 4b 46 7f ff 0e 10 57", "YES", 23_125);
  setProbe(good);
  const live = await startLive(
    { type: "board", sysfs: root, poll: "100ms" },
    { tank: { kind: "sensor", board: { onewire: probe } } },
  );
  await until(() => live.isUp("tank"));
  expect(live.runtime.devices()[0]).toMatchObject({
    class: "temperature",
    state: { value: 23.125, unit: "°C" },
  });
  setProbe("");
  await until(() => !live.isUp("tank"));
  expect(live.problem()).toContain("pull-up");
  setProbe(good);
  await until(() => live.isUp("tank") && !live.problem());
});
