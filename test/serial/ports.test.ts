import { mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { SimulatedClock } from "../../src/core/simulated-clock.js";
import { readConfig } from "../../src/create-runtime.js";
import { explainOpenFailure, PortFinder } from "../../src/devices/serial/ports.js";
import { explainSilence } from "../../src/devices/serial/silence.js";
import { startLive, tempFolder, until } from "./live.js";

/** A /dev as udev keeps it. */
function fakeDev() {
  const dev = tempFolder();
  const clock = new SimulatedClock();
  const plug = (name: string, id: string, socket: string) => {
    writeFileSync(join(dev, name), "");
    for (const alias of [join(dev, "serial/by-id", id), join(dev, "serial/by-path", socket)]) {
      mkdirSync(dirname(alias), { recursive: true });
      rmSync(alias, { force: true });
      symlinkSync(`../../${name}`, alias);
    }
  };
  const finder = (name: string, triesEach = false) => new PortFinder(join(dev, name), clock, triesEach, dev);
  return { dev, clock, plug, finder, unplug: (name: string) => rmSync(join(dev, name)) };
}

test("a board that comes back under a new name is followed, but not its twin in another socket", () => {
  const { dev, plug, unplug, finder } = fakeDev();
  plug("ttyUSB0", "usb-1a86", "socket-1");
  const ports = finder("ttyUSB0");
  ports.opened(ports.next());
  unplug("ttyUSB0");
  plug("ttyUSB1", "usb-1a86", "socket-2");
  expect(() => ports.next()).toThrow(`set path to one of: ${dev}/serial/by-id/usb-1a86`);
  plug("ttyUSB2", "usb-1a86", "socket-1");
  expect(ports.next()).toBe(join(dev, "ttyUSB2"));
});

test("a pattern that fits two ports opens neither, unless the board has a name", async () => {
  const { dev, clock, plug, finder } = fakeDev();
  plug("ttyACM0", "printer", "socket-1");
  plug("ttyACM1", "uno", "socket-2");
  expect(() => finder("ttyACM*").next()).toThrow("fits several ports");
  const ports = finder("ttyACM*", true);
  ports.shun(ports.next(), "It is a printer.");
  expect([ports.next(), ports.next()]).toEqual([join(dev, "ttyACM1"), join(dev, "ttyACM1")]);
  await clock.advance(30_000);
  expect([ports.next(), ports.next()]).toContain(join(dev, "ttyACM0"));
});

test("a missing port, and a file that is no port, are explained", async () => {
  const path = join(tempFolder(), "ttyACM0");
  const live = await startLive({ type: "serial", path });
  await until(() => live.problem().startsWith(`There is no serial port at ${path}. Plug the board in`));
  writeFileSync(path, "keep me");
  await until(() => live.problem().includes("is not a serial port"));
});

test("a missing permission names the group", () => {
  const error = new Error("Error: Permission denied, cannot open /dev/ttyACM0");
  expect(explainOpenFailure("/dev/ttyACM0", error)).toContain("usermod -aG dialout");
});

test.each([
  ["", "Upload a sketch"],
  ["\xf8\x80\x00\xf8\n\x80\n", "baud rate is 115200"],
  ["5\ntemp=21\nte", "protocol: plain"],
  ["@idle shed*0000\n", "RX pin"],
])("a port that sends %j gets its own advice", (bytes, advice) => {
  expect(explainSilence("/dev/ttyACM0", 115_200, Buffer.from(bytes, "latin1"))).toContain(advice);
});

test.each(["tcp://shed.local", "http://shed.local:80"])("%s is no path", async (path) => {
  await expect(readConfig({ links: { wire: { type: "serial", path } } })).rejects.toThrow("tcp://HOST:PORT");
});
