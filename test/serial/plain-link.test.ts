import { expect, test } from "vitest";
import { readConfig } from "../../src/create-runtime.js";
import { startLive, until } from "./live.js";
import { listen } from "./tcp-peer.js";

async function hear(options: object = {}, devices: object = {}) {
  const { path, sockets } = await listen();
  const live = await startLive({ type: "serial", protocol: "plain", path, ...options }, devices);
  await until(() => sockets[0]);
  const ids = () => live.registry.devices().map(({ id }) => id);
  return { ...live, ids, sockets, print: (text: string | Buffer) => sockets[0].write(text) };
}

test("a name becomes a sensor once it has come round twice, so boot messages do not", async () => {
  const live = await hear({ prefix: "shed_" });
  live.print("Firmware: 3\nmode:DIO, clock div:1\ntemp=20°C door=LOW\ntemp=21.5°C door=HIGH\n");
  await until(() => live.state("shed_door").on);
  expect(live.ids()).toEqual(["shed_temp", "shed_door"]);
  expect(live.runtime.devices()[0].state).toEqual({ value: 21.5, unit: "°C" });
  expect(live.registry.freshForMs("shed_temp", "value")).toBeLessThan(Number.POSITIVE_INFINITY);
  live.print("temp=nan\n");
  await until(() => live.state("shed_temp").value === undefined);
});

test("the config renames a reading, and a character may be split between two packets", async () => {
  const live = await hear({}, { wort: { kind: "sensor", serial: { id: "Probe 1" } } });
  const bytes = Buffer.from("Probe 1: 66.5°C\n");
  live.print(bytes.subarray(0, 14));
  await new Promise((resolve) => setTimeout(resolve, 20));
  live.print(bytes.subarray(14));
  await until(() => live.state("wort").value === 66.5);
  expect(live.ids()).toEqual(["wort"]);
});

test("columns are named by a header, and a row of another width is dropped", async () => {
  const live = await hear();
  const temps = [];
  live.registry.on("report", ({ device, values }) => device.id === "temp" && temps.push(values.value));
  live.print("temp,hum\n20,40\n21,41\n2241\nSorry, try again\n23,43\n");
  await until(() => live.state("hum").value === 43);
  expect([live.ids(), temps]).toEqual([
    ["temp", "hum"],
    [21, 23],
  ]);
});

test("columns are named by the config, or else numbered", async () => {
  const named = await hear({ columns: ["_", "level"] });
  named.print("1000,7\n");
  await until(() => named.state("level").value === 7);
  expect(named.ids()).toEqual(["level"]);
  const numbered = await hear();
  numbered.print("1,2\n1,2\n1,3\n");
  await until(() => numbered.state("wire_2").value === 3);
});

test("an endless line is dropped whole, and a dropped connection comes back", async () => {
  const live = await hear({}, { temp: { kind: "sensor" } });
  const temps = [];
  live.registry.on("report", ({ values }) => temps.push(values.value));
  live.print(`${" ".repeat(200_000)}temp=1\ntemp=2\ntemp=3`);
  await until(() => temps.length > 0);
  live.sockets[0].destroy();
  await until(() => live.sockets.length === 2);
  live.print("4\ntemp=5\n");
  await until(() => temps.length > 1);
  expect(temps).toEqual([2, 5]);
});

test("an output on a plain link is a config error", async () => {
  const links = { wire: { type: "serial", protocol: "plain", path: "/dev/ttyUSB0" } };
  await expect(readConfig({ links, devices: { pump: { kind: "switch" } } })).rejects.toThrow("only reads");
});
