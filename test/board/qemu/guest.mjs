// Runs twice inside the guest. The first process is killed with its outputs on, and the second finds them so.
import assert from "node:assert/strict";
import { setTimeout as pause } from "node:timers/promises";
import { systemClock } from "./dist/core/clock.js";
import { boardLink } from "./dist/devices/board/link-type.js";

const wiring = {
  pump: { pin: 0 },
  relay: { pin: 1, active_low: true },
  button: { pin: 3 },
  twin: { pin: 0 },
  beyond: { pin: 8 },
  elsewhere: { pin: 2, chip: "pinctrl-rp1" },
};
const kindOf = (id) => (id === "button" ? "binary_sensor" : "switch");
const states = {};
const problems = {};
let wasPressed = false;
const link = await boardLink.create(
  boardLink.options.parse({ chip: "9030000.pl061" }),
  Object.entries(wiring).map(([id, given]) => ({ id, spec: { kind: kindOf(id) }, wiring: given })),
  {
    clock: systemClock(),
    log: (_level, _type, { device, problem }) => Object.assign(problems, { [device]: problem }),
    report(id, { on }) {
      states[id] = on;
      wasPressed ||= states.button;
    },
    setPresence() {},
    setConnected() {},
  },
);
await link.start();
console.log(states, problems);
assert.match(problems.twin, /in use by bridle/);
assert.match(problems.beyond, /only pins 0 to 7/);
assert.match(problems.elsewhere, /Set chip to one of: 9030000.pl061/);

async function set(id, on) {
  const delivery = await link.send(
    { device: { id, kind: "switch" }, set: { on } },
    new AbortController().signal,
  );
  assert.deepEqual([delivery, states[id]], [{ kind: "acknowledged" }, on]);
}

if (process.argv[2] === "first") {
  assert.deepEqual([states.pump, states.relay], [false, false]);
  for (const on of [true, false, true]) await set("pump", on);
  await set("relay", true);
  process.kill(process.pid, "SIGKILL");
}
assert.deepEqual([states.pump, states.relay], [true, true]);
await set("pump", false);
await set("relay", false);
while (states.button !== false) await pause(50);
console.log("The button is up: press it");
while (!wasPressed || states.button) await pause(50);
console.log("It was pressed and released: guest passed");
link.stop();
