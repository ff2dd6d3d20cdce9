import { expect, test } from "vitest";
import { readConfig } from "../../src/create-runtime.js";
import { planBlocks } from "../../src/devices/modbus/blocks.js";
import { decode, encode, pointOf } from "../../src/devices/modbus/point.js";

const point = (kind: string, wiring: object) =>
  pointOf({ id: "it", spec: { kind }, wiring }, { unit: 1, poll: 1_000 });

test.each([
  ["number", { holding: 0, type: "int16", scale: 0.1 }, { value: -10.1 }, [0xff9b]],
  ["number", { holding: 0, scale: 0.01, offset: -40 }, { value: 21.37 }, [6_137]],
  ["number", { holding: 0, type: "int32" }, { value: -2 }, [0xffff, 0xfffe]],
  ["number", { holding: 0, type: "uint32", word_order: "little" }, { value: 0x12345678 }, [0x5678, 0x1234]],
  ["number", { holding: 0, type: "float32" }, { value: 21.3 }, [0x41aa, 0x6666]],
  ["switch", { coil: 0, active_low: true }, { on: true }, [0]],
  ["switch", { holding: 0, on_value: 0x100, off_value: 0x200 }, { on: false }, [0x200]],
  ["switch", { holding: 0, on_value: 0, off_value: 1 }, { on: true }, [0]],
  ["lock", { coil: 0 }, { locked: false }, [1]],
  ["valve", { coil: 0 }, { position: 100 }, [1]],
  ["cover", { holding: 0, scale: -1, offset: 100 }, { position: 30 }, [70]],
])("a %s at %j holds %j as %j", (kind, wiring, set, words) => {
  expect(encode(point(kind, wiring), set)).toEqual(words);
  expect([decode(point(kind, wiring), words)]).toEqual(Object.values(set));
});

test("a value that does not fit is refused, not wrapped, and a NaN is no reading", () => {
  expect(encode(point("number", { holding: 0 }), { value: -1 })).toContain("does not fit");
  expect(encode(point("number", { holding: 0 }), { value: 65_536 })).toContain("does not fit");
  expect(decode(point("sensor", { input: 0, type: "float32" }), [0x7fc0, 0])).toBeNull();
});

test("a relay board that is written 0x0100 and 0x0200 may read back 1 and 0", () => {
  const relay = point("switch", { holding: 1, on_value: 0x100, off_value: 0x200 });
  expect([decode(relay, [1]), decode(relay, [0])]).toEqual([true, false]);
});

test("only neighbours in one table of one unit are read together", () => {
  const wirings = [
    { input: 2 },
    { input: 0, type: "float32" },
    { input: 4 },
    { holding: 3 },
    { input: 3, unit: 2 },
  ];
  const blocks = planBlocks(wirings.map((wiring) => point("sensor", wiring)));
  expect(blocks.map(({ unit, table, address, size }) => `${unit} ${table} ${address}+${size}`)).toEqual([
    "1 input 0+3",
    "1 holding 3+1",
    "2 input 3+1",
    "1 input 4+1",
  ]);
});

test.each([
  ["switch", {}, "exactly one of coil"],
  ["switch", { coil: 0, holding: 0 }, "exactly one of coil"],
  ["switch", { input: 0 }, "needs coil or holding"],
  ["switch", { holding: 0, bit: 2 }, "bit has no effect"],
  ["switch", { holding: 0, on_value: 0 }, "must differ"],
  ["switch", { coil: 0, write_function: 16 }, "write_function has no effect"],
  ["number", { holding: 0, type: "float32", write_function: 6 }, "only function 16"],
  ["sensor", { coil: 0 }, "needs a register"],
  ["sensor", { input: 0, word_order: "little" }, "word_order has no effect"],
  ["climate", { holding: 0 }, "cannot be a climate"],
])("a %s at %j is a config error", async (kind, modbus, message) => {
  const links = { bus: { type: "modbus", path: "/dev/ttyUSB0" } };
  await expect(readConfig({ links, devices: { it: { kind, modbus } } })).rejects.toThrow(message);
});
