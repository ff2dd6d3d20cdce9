/** The soak's devices: valves and sensors behind Mosquitto, and a pump on an emulated Uno. */

import { join } from "node:path";
import { connectAsync } from "mqtt";
import { startMosquitto } from "../../test/support/broker.js";
import { BenchBoard } from "../firmware/bench-board.js";
import type { Workshop } from "../firmware/toolchain.js";
import { nowMs, Runs } from "./runs.js";
import { marks, Vessel } from "./vessel.js";

export const sessionCount = 50;
export const sensorCount = 100;
export const readingsPerSecond = 1_000;
/** The humidity crosses the beacon's mark this often. */
export const crossingMs = Math.PI * 1_000;
export const pump = "sump";
const pumpPin = 7;

/** It sleeps between interrupts, which an emulator runs far more cheaply. */
const sketch = `#include <Bridle.h>
#include <avr/sleep.h>
BRIDLE_BOARD(cellar, Switch("${pump}").name("Sump pump").pin(${pumpPin}).maxOn(minutes(10)));
void setup() { Serial.begin(115200); cellar.begin(Serial); }
void loop() { cellar.poll(); sleep_mode(); }
`;

const numbered = <T>(count: number, entry: (number: number) => [string, T]) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => entry(index + 1)));

export const tokenOf = (caller: number) => `a-token-for-caller-${caller}`;

/** Each `edition` differs in one rule, as after an owner's edit. */
export function configFor(brokerUrl: string, serialPath: string, edition: number) {
  const output = (id: string, kind: string, name: string) => ({
    ...{ kind, name, link: "house" },
    mqtt: { command_topic: `set/${id}`, state_topic: `state/${id}` },
  });
  return {
    model: { use: "default", threads: 1 },
    memory: { embeddings: false },
    clock: { trusted: true },
    // Small, so that summarising and trimming go on all through the soak.
    history: { max_size: "5 MB" },
    // The reader would leave the model nothing to do, so one caller goes without it.
    pipeline: { by_role: { owner: ["intake", "answer", "model", "execute", "deliver"] } },
    callers: numbered(sessionCount + 2, (n) => [
      `caller${n}`,
      { role: n === sessionCount + 2 ? "owner" : "operator", token: tokenOf(n) },
    ]),
    links: { house: { type: "mqtt", url: brokerUrl }, cellar: { type: "serial", path: serialPath } },
    uplink: { url: brokerUrl },
    devices: {
      ...numbered(sessionCount, (n) => [`mister${n}`, output(`mister${n}`, "switch", `Row ${n} Mister`)]),
      ...numbered(sensorCount, (n) => [
        `probe${n}`,
        {
          ...{ kind: "sensor", name: `Row ${n} Humidity`, class: "humidity", unit: "%", link: "house" },
          mqtt: { state_topic: `probe/${n}` },
        },
      ]),
      lantern: output("lantern", "light", "Lantern"),
      beacon: output("beacon", "light", "Beacon"),
      heater: output("heater", "switch", "Tank Heater"),
      tank: {
        kind: "sensor",
        class: "temperature",
        unit: "°C",
        link: "house",
        mqtt: { state_topic: "tank" },
      },
    },
    automations: {
      warm: { keep: { sensor: "tank", ...marks, raise: "heater" } },
      dry: { when: `probe2 < ${1 + (edition % 2)}`, do: { notify: "Row 2 is dry." } },
      damp: {
        while: "probe1 > 50",
        do: { device: "beacon", set: "on" },
        else: { device: "beacon", set: "off" },
      },
    },
  };
}

/** The broker, and one client that plays every device behind it. */
export async function startHouse() {
  const broker = await startMosquitto();
  const runs = new Runs();
  const client = await connectAsync(broker.url, { reconnectPeriod: 50 });
  const vessel = new Vessel();
  const beacon = { switches: 0 };
  const states = new Map<string, string>();
  client.on("error", () => {});
  client.on("message", (topic, payload) => {
    const id = topic.slice("set/".length);
    if (id.startsWith("mister")) runs.switched(id, String(payload) === "ON");
    if (id === "heater") vessel.switched(String(payload) === "ON");
    if (id === "beacon" && states.get(id) !== String(payload)) beacon.switches++;
    states.set(id, String(payload));
    client.publish(`state/${id}`, payload, { retain: true });
  });
  client.on("connect", () => {
    for (const [id, state] of states) client.publish(`state/${id}`, state, { retain: true });
  });
  await client.subscribeAsync("set/+", { qos: 1 });

  let offered = 0;
  const startedMs = nowMs();
  const flood = setInterval(() => {
    for (const due = ((nowMs() - startedMs) * readingsPerSecond) / 1_000; offered < due; offered++) {
      const value = 50 + 30 * Math.sin(offered / readingsPerSecond);
      if (client.connected) client.publish(`probe/${(offered % sensorCount) + 1}`, value.toFixed(2));
    }
    vessel.advance(0.1);
    if (client.connected) client.publish("tank", vessel.degrees.toFixed(2));
  }, 100);

  return {
    ...{ runs, vessel, beacon },
    url: broker.url,
    async kill(): Promise<void> {
      runs.wayClosed();
      await broker.kill();
    },
    async revive(): Promise<void> {
      await broker.start();
      runs.wayOpened();
    },
    async stop(): Promise<void> {
      clearInterval(flood);
      await client.endAsync(true);
      await broker.stop();
    },
  };
}

/** The board. Its runs are timed on its own clock, and it gets no allowance for an outage: it must end them itself. */
export async function startCellar(workshop: Workshop) {
  const { hexPath } = workshop.buildSource("Cellar", sketch);
  const path = join(workshop.folder, "tty");
  const runs = new Runs();
  const powerUp = () =>
    new BenchBoard(hexPath).on("edge", ({ pin, high, boardMs }) => {
      if (pin === pumpPin) runs.switched(pump, high, boardMs);
    });
  const plug = () => board?.order({ do: "plug", path, resets: false });
  let board: BenchBoard | undefined = powerUp();
  await plug();
  let kills = 0;

  const powerDown = async () => {
    await board?.remove();
    board = undefined;
    runs.forget(pump);
  };
  return {
    runs,
    path,
    /** By turns its cable is pulled while it runs on, and its process is ended. */
    async kill(): Promise<void> {
      if (kills++ % 2 === 0) await board?.order({ do: "unplug" });
      else await powerDown();
    },
    async revive(): Promise<void> {
      board ??= powerUp();
      await plug();
    },
    stop: powerDown,
  };
}
