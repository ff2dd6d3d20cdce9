// Against libmodbus. Needs gcc, libmodbus-dev and socat.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startLive, tempFolder, until } from "../serial/live.js";

const buildFolder = mkdtempSync(join(tmpdir(), "bridle-modbus-"));
const program = join(buildFolder, "modbus-unit");
beforeAll(() => {
  execFileSync("gcc", [fileURLToPath(new URL("modbus-unit.c", import.meta.url)), "-lmodbus", "-o", program]);
});
afterAll(() => rmSync(buildFolder, { recursive: true }));

type Transport = "rtu" | "tcp" | "rtu over tcp";

/** `seen` is what the unit itself says that it holds. */
async function startUnit(transport: Transport) {
  const folder = tempFolder();
  const [near, far] = [join(folder, "ttyUSB0"), join(folder, "far")];
  const seen = { port: 0, coils: [], holding: [] };
  const children = [];
  const run = (command: string, ...args: string[]) => children[children.push(spawn(command, args)) - 1];
  const powerOn = async () => {
    let gatewayPort: number;
    if (transport !== "tcp") {
      const nearEnd =
        transport === "rtu"
          ? `PTY,link=${near},raw,echo=0`
          : `TCP-LISTEN:${seen.port},bind=127.0.0.1,reuseaddr`;
      createInterface(run("socat", "-d", "-d", `PTY,link=${far},raw,echo=0`, nearEnd).stderr).on(
        "line",
        (line) => {
          gatewayPort ||= Number(/listening on .*:(\d+)/.exec(line)?.[1]);
        },
      );
      await until(() => existsSync(far) && (transport === "rtu" || gatewayPort));
    }
    const unit = transport === "tcp" ? run(program, "tcp", String(seen.port)) : run(program, "rtu", far);
    await once(
      createInterface(unit.stdout).on("line", (line) => Object.assign(seen, JSON.parse(line))),
      "line",
    );
    seen.port = gatewayPort || seen.port;
  };
  const powerOff = async () => {
    const running = children.splice(0).filter((child) => child.kill());
    await Promise.all(running.map((child) => once(child, "exit")));
  };
  onTestFinished(powerOff);
  await powerOn();
  const path = transport === "rtu" ? near : `tcp://127.0.0.1:${seen.port}`;
  const framing = transport === "tcp" ? undefined : "rtu";
  return { seen, powerOn, powerOff, link: { type: "modbus", path, framing, unit: 7, poll: "100ms" } };
}

const sensor = (modbus: object) => ({ kind: "sensor", modbus });
const quickly = { commands: { confirm_within: "300ms" } };

describe.each(["rtu", "tcp", "rtu over tcp"] as const)("%s", (transport) => {
  test("reads each type, word order and scale, past a neighbour with a wrong address", async () => {
    const { link } = await startUnit(transport);
    const expected = {
      humidity: [sensor({ input: 0, scale: 0.1 }), 65.2],
      frost: [sensor({ input: 1, type: "int16", scale: 0.1 }), -10.1],
      big: [sensor({ input: 2, type: "float32" }), 21.3],
      little: [sensor({ input: 4, type: "float32", word_order: "little" }), 21.3],
      meter: [sensor({ input: 6, type: "uint32" }), 3e9],
      alarm: [{ kind: "binary_sensor", modbus: { input: 8, bit: 3 } }, true],
      fault: [{ kind: "binary_sensor", modbus: { input: 8, bit: 2 } }, false],
      door: [{ kind: "binary_sensor", modbus: { discrete: 2 } }, true],
      last: [sensor({ input: 15, offset: -40 }), -25],
    };
    const devices = Object.fromEntries(Object.entries(expected).map(([id, [device]]) => [id, device]));
    const live = await startLive(link, { ...devices, beyond: sensor({ input: 16 }) });
    await until(() => Object.keys(expected).every(live.isUp) && live.problem());
    for (const [id, [, value]] of Object.entries(expected))
      expect(Object.values(live.state(id)), id).toEqual([value]);
    expect(live.problem()).toMatch(/^beyond: Modbus unit 7 has no such address/);
  });

  test("writes coils and registers, and confirms only what reads back", async () => {
    const { link, seen } = await startUnit(transport);
    const live = await startLive(
      link,
      {
        pump: { kind: "switch", modbus: { coil: 1 } },
        relay: { kind: "switch", modbus: { holding: 0, on_value: "0x0100", off_value: "0x0200" } },
        target: { kind: "number", modbus: { holding: 1, type: "int16", scale: 0.1 } },
        rate: { kind: "number", modbus: { holding: 2, type: "float32", word_order: "little" } },
        damper: { kind: "valve", modbus: { holding: 4, scale: 0.1 } },
        clamped: { kind: "number", modbus: { holding: 8 } },
        nowhere: { kind: "button", modbus: { coil: 99 } },
      },
      quickly,
    );
    await Promise.all(["pump", "relay", "damper", "clamped"].map(live.ready));
    for (const [id, set] of [
      ["pump", { on: true }],
      ["relay", { on: true }],
      ["target", { value: -2.5 }],
      ["rate", { value: 1.5 }],
      ["damper", { position: 40 }],
    ] as const) {
      expect(await live.set(id, set), id).toMatchObject({ status: "confirmed" });
    }
    await until(() => seen.holding[4] === 400);
    expect(seen).toMatchObject({
      coils: [1, 1],
      holding: [0x100, 0x10000 - 25, 0, 0x3fc0, 400, 0, 0, 0, 0, 0],
    });
    expect(await live.set("clamped", { value: 80 })).toMatchObject({ status: "unknown" });
    expect(live.state("clamped")).toEqual({ value: 50 });
    expect(await live.set("target", { value: 4_000 })).toMatchObject({ status: "failed" });
    expect(await live.set("nowhere", { press: true })).toMatchObject({ status: "failed" });
  });

  test("an off that falls due during an outage is sent when the unit is back", async () => {
    const unit = await startUnit(transport);
    const live = await startLive(unit.link, { pump: { kind: "switch", modbus: { coil: 0 } } });
    await live.ready("pump");
    const outcome = await live.set("pump", { on: true }, { for: "2s" });
    expect(outcome).toMatchObject({ status: "confirmed", hold: { timer: "host" } });
    await until(() => unit.seen.coils[0] === 1);
    await unit.powerOff();
    await until(() => !live.isUp("pump") && live.runtime.parts.safety.timerOf("pump").leftMs === 0);
    await unit.powerOn();
    await until(() => unit.seen.coils[0] === 0);
  });
});

test("a number whose answer is lost is not written twice", async () => {
  const { link, seen } = await startUnit("rtu");
  const live = await startLive(
    { ...link, timeout: "300ms" },
    { dose: { kind: "number", modbus: { holding: 9 } } },
  );
  await live.ready("dose");
  expect(await live.set("dose", { value: 20 })).toMatchObject({ status: "unknown" });
  await until(() => live.state("dose").value === 1);
  expect(seen.holding[9]).toBe(1);
});

test("a late RTU answer is not taken for the next register's", async () => {
  const { link } = await startUnit("rtu");
  const live = await startLive(
    { ...link, timeout: "1s" },
    {
      first: sensor({ input: 0 }),
      second: sensor({ input: 15 }),
      delay: { kind: "number", modbus: { holding: 10 } },
    },
  );
  await live.ready("delay");
  const values = { first: new Set(), second: new Set() };
  live.registry.on("report", (report) => values[report.device.id]?.add(report.values.value));
  await live.set("delay", { value: 1_200 });
  await until(() => live.state("delay").value === 0 && values.first.size > 0 && values.second.size > 0);
  expect(values).toEqual({ first: new Set([652]), second: new Set([15]) });
});

test("a unit that is not there is unavailable, with advice", async () => {
  const { link } = await startUnit("rtu");
  const live = await startLive({ ...link, timeout: "100ms" }, { ghost: sensor({ unit: 8, input: 0 }) });
  await until(live.problem);
  expect(live.problem()).toMatch(/unit 8 did not answer.*A and B/);
  expect(live.isUp("ghost")).toBe(false);
});

test("a register that does not answer function 6 is written with 16", async () => {
  const { link, seen } = await startUnit("tcp");
  const live = await startLive(link, {
    rate: { kind: "number", modbus: { holding: 9, write_function: 16 } },
  });
  await live.ready("rate");
  expect(await live.set("rate", { value: 42 })).toMatchObject({ status: "confirmed" });
  await until(() => seen.holding[9] === 42);
});
