import { expect, test } from "vitest";
import { seededRandom } from "../../scripts/firmware/noise.js";
import { parsePlainLine } from "../../src/devices/serial/plain-lines.js";

const valuesOf = (line: string) =>
  Object.fromEntries(parsePlainLine(line)?.readings?.map(({ name, value }) => [name, value]) ?? []);

test.each([
  ["temp=21.5", { temp: 21.5 }],
  ["temp=21.5 hum=40\r", { temp: 21.5, hum: 40 }],
  ["temp = -3.25, hum = 40", { temp: -3.25, hum: 40 }],
  ["a:1,b:2\tc:3;d=4|e=5&f=6", { a: 1, b: 2, c: 3, d: 4, e: 5, f: 6 }],
  ["Humidity: 40.00%  Temperature: 21.50°C 70.70°F", { humidity: 40, temperature: 21.5 }],
  ["Humidity: 40.00 %  Soil temp: 21.50 *C", { humidity: 40, soil_temp: 21.5 }],
  ["Temp: 21.5 C Pressure: 1013 hPa Flow: 2 L/min", { temp: 21.5, pressure: 1013, flow: 2 }],
  ["Level: 5 Volts: 12.1", { level: 5, volts: 12.1 }],
  ["x: 1 V out: 2", { x: 1, out: 2 }],
  ["soilMoisture=512 pH=6.8 CO2=410ppm", { soil_moisture: 512, ph: 6.8, co2: 410 }],
  [">depth:1e3", { depth: 1_000 }],
  ["Temperature (C): 20", { temperature: 20 }],
  ["温度=21.5", { 温度: 21.5 }],
  ["door=HIGH pump=off mode=auto", { door: true, pump: false, mode: "auto" }],
  ["temp=nan hum=ovf", { temp: null, hum: null }],
  [
    '{"temp":21.5,"tank":{"level":"40","low":false},"hum":nan}',
    { temp: 21.5, tank_level: 40, tank_low: false, hum: null },
  ],
])("%s", (line, expected) => {
  expect(valuesOf(line)).toEqual(expected);
});

test("units come from the value or the name", () => {
  const { readings } = parsePlainLine("a=1 *C, b [mm]=2, c=3%");
  expect(readings.map(({ unit }) => unit)).toEqual(["°C", "mm", "%"]);
});

test.each([
  ["21.5,40,1013", [21.5, 40, 1013]],
  ["21.5, nan, ,7,", [21.5, null, null, 7]],
  ["21,5;40,25", [21.5, 40.25]],
  ["1,013;4", [null, 4]],
  ["1\t2", [1, 2]],
  ["1 2 3", [1, 2, 3]],
  ["12:30:05,21.5", [null, 21.5]],
  ["2027-01-02T10:00:00Z,21.5", [null, 21.5]],
  ["17 cm", [17]],
  ["nan", [null]],
  ["[1,2]", [1, 2]],
])("%s is a row", (line, row) => {
  expect(parsePlainLine(line)).toEqual({ row });
});

test("a header names the columns", () => {
  expect(parsePlainLine("Time, Temp (°C), soilMoisture")).toEqual({
    header: ["time", "temp", "soil_moisture"],
  });
});

test.each([
  "",
  "Starting up...",
  "Found 2 sensors",
  "time: 12:30:05",
  "IP: 192.168.1.4",
  "temp=21,5",
  "temp=1,013",
  "temp=2\uFFFD1.5",
  "temp=21.5\0",
  "rst:0x1 (POWERON_RESET)",
  '{"temp":21',
  `temp=${"1".repeat(3_000)}`,
])("%s holds no reading", (line) => {
  expect(parsePlainLine(line)).toBeUndefined();
});

test("any text gives finite numbers or nothing", () => {
  const random = seededRandom(2);
  const pieces = [...'=:,; \t{}[]"-+.e019', "temp", "nan", "°C", "1e999", "__proto__", "温"];
  let found = 0;
  for (let run = 0; run < Number(process.env.BRIDLE_FUZZ_RUNS ?? 20_000); run++) {
    const line = Array.from(
      { length: 1 + random() * 20 },
      () => pieces[Math.floor(random() * pieces.length)],
    ).join("");
    const parsed = parsePlainLine(line);
    const numbers = (parsed?.row ?? parsed?.readings?.map(({ value }) => value) ?? []).filter(
      (value) => typeof value === "number",
    );
    if (!numbers.every(Number.isFinite)) expect.fail(line);
    found += numbers.length;
  }
  expect(found).toBeGreaterThan(0);
});
