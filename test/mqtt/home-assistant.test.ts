import { expect, test } from "vitest";
import { connectPeer, startBroker } from "../support/broker.js";
import { startBridle, startSite, stoppedAtEnd, until } from "./site.js";

const sim = (kind: string, state: object, rest = {}) => ({ kind, link: "bench", sim: { state }, ...rest });
const base = "bridle/shed/devices";

function startBoard(url: string, devices: object, home_assistant: object = { role: "operator" }) {
  const links = { bench: { type: "sim" }, house: { type: "mqtt", url, discovery: true } };
  return startBridle({ name: "shed", links, devices, home_assistant }, { serve: true });
}

test("every kind can be read and moved through its announcement, and is not discovered by its own board", async () => {
  const site = await startSite();
  const cases = {
    switch: [sim("switch", { on: false }), { on: true }],
    light: [sim("light", { on: false }, { features: ["on", "brightness"] }), { brightness: 40 }],
    fan: [sim("fan", { on: false }, { features: ["on", "speed"] }), { speed: 60 }],
    cover: [sim("cover", { position: 0 }), { position: 30 }],
    valve: [sim("valve", { position: 0 }, { open_close_only: true }), { position: 100 }],
    lock: [sim("lock", { locked: false }), { locked: true }],
    climate: [sim("climate", { on: false, target_temperature: 18 }), { on: true, target_temperature: 21.5 }],
    vacuum: [sim("vacuum", { activity: "docked" }), { activity: "cleaning" }],
    number: [sim("number", { value: 1 }, { min: 0 }), { value: 1_200.5 }],
    select: [sim("select", { value: "a" }, { options: ["a", "b"] }), { value: "b" }],
  };
  const devices = Object.fromEntries(Object.entries(cases).map(([id, [device]]) => [id, device]));
  const board = await startBoard(site.broker.url, {
    ...devices,
    sensor: sim("sensor", { value: 7 }, { unit: "%" }),
  });
  await until(() => site.state("sensor.bridle_shed.sensor").value === 7);
  for (const [kind, [, set]] of Object.entries(cases)) {
    const id = `${kind}.bridle_shed.${kind}`;
    await until(() => site.registry.presence(id) === "alive");
    expect(await site.set(id, set)).toMatchObject({ device: id, status: "confirmed" });
    expect(board.state(kind)).toMatchObject(set);
  }
  expect(site.problems()).toEqual([]);
  expect(board.registry.devices().filter(({ link }) => link === "house")).toEqual([]);
  await board.runtime.stop();
  await until(() => site.registry.presence("switch.bridle_shed.switch") === "unavailable");
});

test("commands pass the gate with the configured role, and retained ones are ignored", async () => {
  const broker = stoppedAtEnd(await startBroker());
  const peer = stoppedAtEnd(await connectPeer(broker.url, ["#"]));
  await peer.publish(`${base}/stale/set/on`, "ON", true);
  const off = (safety = {}) => sim("switch", { on: false }, { safety });
  const devices = {
    stale: off(),
    barred: off({ roles: ["owner"] }),
    dry: off({ requires: "tank > 10" }),
    door: sim("lock", { locked: true }),
    free: off(),
    tank: sim("sensor", { value: 2 }),
  };
  const board = await startBoard(broker.url, devices);
  await until(() => peer.payloads(`${base}/status`).includes("online"));
  await peer.publish(`${base}/door/set/locked`, "false");
  for (const id of ["barred", "dry", "free"]) await peer.publish(`${base}/${id}/set/on`, "ON");
  await until(() => board.state("free").on);
  expect(["stale", "barred", "dry"].map((id) => board.state(id).on)).toEqual([false, false, false]);
  expect(board.state("door")).toEqual({ locked: true });
  expect(board.runtime.parts.approvals.pending()).toMatchObject([
    { caller: { role: "operator", channel: "mqtt" } },
  ]);
});

test("of a flood of commands few reach the device, and the last one counts", async () => {
  const broker = stoppedAtEnd(await startBroker());
  const peer = stoppedAtEnd(await connectPeer(broker.url, [`${base}/status`]));
  const board = await startBoard(broker.url, { dial: sim("number", { value: 0 }) });
  await until(() => peer.heard.length);
  let moves = 0;
  board.registry.on("report", () => moves++);
  for (let n = 1; n <= 2_000; n++) peer.client.publish(`${base}/dial/set/value`, String(n));
  await until(() => board.state("dial").value === 2_000);
  expect(moves).toBeLessThan(200);
});

test("the config must name a role that exists, and a broker", async () => {
  await expect(startBridle({ home_assistant: { role: "opertor", url: "localhost" } })).rejects.toThrow(
    /operator/,
  );
  await expect(startBridle({ home_assistant: { role: "viewer" } }, { serve: true })).rejects.toThrow(
    /broker's url/,
  );
});

test("an operator may pause a controller but only sees its target, and a viewer may only press the stop", async () => {
  for (const role of ["operator", "viewer"]) {
    const broker = stoppedAtEnd(await startBroker());
    const peer = stoppedAtEnd(await connectPeer(broker.url, ["#"]));
    const { runtime, problems } = await startBridle(
      {
        name: "shed",
        links: { bench: { type: "sim" } },
        devices: { heater: sim("switch", { on: false }), air: sim("sensor", { value: 10 }) },
        automations: { frost: { keep: { sensor: "air", above: 5, raise: "heater" } } },
        home_assistant: { role, url: broker.url },
      },
      { serve: true },
    );
    await until(() => peer.payloads(`${base}/status`).includes("online"));
    expect(peer.payloads("homeassistant/sensor/bridle_shed/-above-frost/config")).toHaveLength(1);
    await peer.publish(`${base}/-controller-frost/set/on`, "OFF");
    if (role === "viewer") await until(() => problems().length > 0);
    else await until(() => peer.payloads(`${base}/-controller-frost/state`).includes('{"on":false}'));
    await peer.publish(`${base}/-stop/set/press`, "true");
    await until(() => peer.payloads(`${base}/-stopped/state`).includes('{"on":true}'));
    expect(runtime.parts.safety.emergencyStop.state().latched).toBe(true);
  }
});
