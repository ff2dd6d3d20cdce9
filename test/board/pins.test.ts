// Against a chip in memory. test/rigs/board.test.ts checks the calls to the kernel.
import { expect, test } from "vitest";
import { readConfig } from "../../src/create-runtime.js";
import { BoardLink } from "../../src/devices/board/board-link.js";
import { chooseChip } from "../../src/devices/board/gpio.js";
import { boardLink } from "../../src/devices/board/link-type.js";
import { startRuntime } from "../support/runtime.js";

async function startPins(devices: object, rest: object = {}, busy = new Set<number>()) {
  /** Whether each pin is active. */
  const levels = new Map<number, boolean>();
  const requests = [];
  const gpio = async (request) => {
    if (busy.has(request.offset)) throw new Error(`Pin ${request.offset} is in use by w1.`);
    requests.push(request);
    return {
      read() {
        if (busy.has(request.offset)) throw new Error("The chip has gone.");
        return levels.get(request.offset) ?? false;
      },
      write: (active: boolean) => levels.set(request.offset, active),
      release() {},
    };
  };
  const type = { ...boardLink, type: "pins", create: (...parts) => new BoardLink(...parts, gpio) };
  const started = await startRuntime(
    { links: { pi: { type: "pins" } }, devices, ...rest },
    { links: [type] },
  );
  await started.clock.advance(100);
  return { ...started, levels, requests, problem: () => started.runtime.parts.links.problem("pi") };
}

const pump = { kind: "switch", pins: { pin: "GPIO17", active_low: true } };
const button = { kind: "binary_sensor", pins: { pin: 27, active_low: true } };

test("a pin is switched, and its time is held by the host", async () => {
  const { set, levels, clock, requests } = await startPins({ pump });
  expect(requests).toMatchObject([{ offset: 17, direction: "output", activeLow: true }]);
  expect(await set("pump", { on: true }, { for: "1m" })).toMatchObject({
    status: "confirmed",
    hold: { timer: "host" },
  });
  expect(levels.get(17)).toBe(true);
  await clock.advance(60_000);
  expect(levels.get(17)).toBe(false);
});

test("a button stops everything, and a spike on its wire does not", async () => {
  const { set, levels, clock, requests } = await startPins({ pump, button }, { stop: { when: "button" } });
  expect(requests[1]).toMatchObject({ direction: "input", pull: "up" });
  await set("pump", { on: true });
  for (const [pressed, forMs] of [
    [true, 20],
    [false, 20],
    [true, 20],
    [false, 100],
  ] as const) {
    levels.set(27, pressed);
    await clock.advance(forMs);
  }
  expect(levels.get(17)).toBe(true);
  levels.set(27, true);
  await clock.advance(50);
  expect(levels.get(17)).toBe(false);
});

test("a pin that is taken or lost is unavailable alone, and is claimed when it can be", async () => {
  const busy = new Set([17]);
  const { runtime, clock, problem } = await startPins({ pump, button }, {}, busy);
  const available = () => runtime.devices().map((device) => device.available);
  expect([available(), problem()]).toEqual([[false, true], "pump: Pin 17 is in use by w1."]);
  busy.delete(17);
  await clock.advance(2_000);
  expect([available(), problem()]).toEqual([[true, true], undefined]);
  busy.add(27);
  await clock.advance(20);
  expect(available()).toEqual([true, false]);
});

test("the header's chip is found by its label, and never guessed", () => {
  const other = { name: "gpiochip0", label: "gpio-brcmstb@107d508500", lines: 32 };
  const header = { name: "gpiochip4", label: "pinctrl-rp1", lines: 54 };
  expect(chooseChip([other, header], undefined)).toBe(header);
  expect(chooseChip([other, header], "gpiochip0")).toBe(other);
  expect(() => chooseChip([other], undefined)).toThrow(
    "Set chip to one of: gpio-brcmstb@107d508500 (gpiochip0)",
  );
  expect(() => chooseChip([header, { ...header, name: "gpiochip5" }], "pinctrl-rp1")).toThrow("Several");
});

test.each([
  ["switch", {}, "exactly one of pin"],
  ["switch", { pin: 37 }, "is GPIO 26"],
  ["switch", { pin: 30 }, "not on a Raspberry Pi's header"],
  ["sensor", { pin: 4 }, "A pin is on or off"],
  ["switch", { onewire: "28-0316a2794aff" }, "must be sensor"],
  ["switch", { pin: 4, debounce: "5ms" }, "debounce has no effect"],
  ["sensor", { iio: "bme280" }, "which channel"],
  ["sensor", { onewire: "../../etc" }, "expected an id"],
])("a %s at %j is a config error", async (kind, board, message) => {
  const config = { links: { pi: { type: "board" } }, devices: { it: { kind, board } } };
  await expect(readConfig(config)).rejects.toThrow(message);
});

test("a high line is taken once its chip is named", async () => {
  const devices = { it: { kind: "switch", board: { pin: 37 } } };
  const config = await readConfig({ links: { pi: { type: "board", chip: "gpiochip1" } }, devices });
  expect(config.devices.it.wiring).toEqual({ pin: 37 });
});
