import { describe, expect, test } from "vitest";
import { hourMs, minuteMs } from "../../src/core/duration.js";
import { connectPeer, freePort, startBroker } from "../support/broker.js";
import { startBridle, startSite, stoppedAtEnd, until } from "./site.js";

const at = (path: string) => `homeassistant/${path}/config`;
const on = { on: true };
const pumpOn = (requires: string) => ({
  pump: { kind: "switch", mqtt: { command_topic: "pump" }, safety: { requires } },
});
const ago = (ms: number) => new Date(Date.now() - ms).toISOString();

describe("Tasmota's probes", () => {
  const board = { mac: "AA01", t: "vat", ft: "%prefix%/%topic%/", tp: ["cmnd", "stat", "tele"], rl: [1] };
  const probe = (Id: string, Temperature: number) => ({ Id, Temperature });
  const [first, second] = [1, 2].map((number) => `sensor.AA01.DS18B20-${number}_Temperature`);
  const both = { "DS18B20-1": probe("01", 18), "DS18B20-2": probe("02", 4), TempUnit: "C" };
  async function announced(config = {}) {
    const site = await startSite(config);
    await site.say("tasmota/discovery/AA01/config", board);
    await site.say("tasmota/discovery/AA01/sensors", { sn: both });
    await site.say("tele/vat/LWT", "Online");
    await site.say("tele/vat/SENSOR", both);
    return { ...site, values: () => [first, second].map((id) => site.registry.value(id, "value")) };
  }

  test("one that is left out of a report has no reading, and the other is known by its Id", async () => {
    const site = await announced();
    await site.say("tele/vat/SENSOR", { ZbReceived: {} });
    expect(site.values()).toEqual([18, 4]);
    await site.say("tele/vat/SENSOR", { "DS18B20-1": probe("02", 5), TempUnit: "C" });
    expect(site.values()).toEqual([undefined, 5]);
    await site.say("tasmota/discovery/AA01/sensors", { sn: { DS18B20: probe("02", 5) } });
    await site.say("tele/vat/SENSOR", { DS18B20: probe("02", 42.8), TempUnit: "F" });
    expect(site.values()).toEqual([undefined, 6]);
  });

  test("so has a declared one", async () => {
    const mqtt = { state_topic: "tele/vat/SENSOR", value_template: "{{ value_json.AM2301.Humidity }}" };
    const site = await startSite({ devices: { air: { kind: "sensor", mqtt } } });
    await site.say("tele/vat/SENSOR", { Time: "x", AM2301: { Humidity: 60 } });
    await site.say("tele/vat/SENSOR", { Time: "y" });
    expect(site.registry.doubt("air", "value")).toBe("missing");
  });

  test("the owner's unit converts a reading, and does not relabel it", async () => {
    const site = await announced({ devices: { [first]: { unit: "°F" } } });
    expect(site.values()).toEqual([64.4, 4]);
  });

  test("a heater that becomes a light keeps its id and its limits", async () => {
    const heater = "switch.AA01.power1";
    const site = await announced({ devices: { [heater]: { safety: { max_on: "1m" } } } });
    await site.say("tasmota/discovery/AA01/config", { ...board, so: { 30: 1 } });
    expect(site.ids().filter((id) => id.endsWith("power1"))).toEqual([heater]);
    expect(await site.set(heater, on, { for: "5m" })).toMatchObject({ code: "max_on" });
  });
});

describe("Zigbee2MQTT", () => {
  const tank = "sensor.0x1.level";
  const keys = { stat_t: "z/tank", val_tpl: "{{ value_json.level }}", avty_t: "z/bridge/state" };
  async function announced() {
    const site = await startSite({ devices: pumpOn(`${tank} > 10`) });
    await site.say("z/bridge/state", "online", true);
    await site.say(at("sensor/0x1/level"), keys, true);
    return site;
  }

  test.each([ago(1_440 * hourMs), Date.now() - hourMs])(
    "a level last seen at %s clears no pump",
    async (last_seen) => {
      const site = await announced();
      await site.say("z/tank", { level: 80, last_seen });
      expect(await site.set("pump", on)).toMatchObject({ code: "no_reading" });
      await site.say("z/tank", { level: 80, last_seen: ago(0) });
      expect(await site.set("pump", on)).toMatchObject({ status: "sent" });
    },
  );

  test("a retained level counts from when it was seen", async () => {
    const site = await startSite();
    await site.say("z/bridge/state", "online", true);
    await site.say("z/tank", { level: 80, last_seen: ago(10 * minuteMs) }, true);
    await site.say(at("sensor/0x1/level"), keys);
    expect(site.registry.freshForMs(tank, "value") / minuteMs).toBeCloseTo(4.7, 0);
  });

  test("what it repeats after a birth is no news, and its next message is", async () => {
    const site = await announced();
    for (let birth = 0; birth < 2; birth++) {
      await site.say("homeassistant/status", "online");
      await site.say("z/tank", { level: 80 });
      expect(site.registry.doubt(tank, "value")).toBe("stale");
    }
    await site.say("z/tank", { level: 80 });
    expect(site.registry.value(tank, "value")).toBe(80);
  });

  test.each([
    [true, undefined, 0],
    [false, undefined, 1],
    [true, true, 1],
  ])(
    "with announcements retained: %s, and birth: %s, it is sent %d births",
    async (isRetained, birth, count) => {
      const broker = stoppedAtEnd(await startBroker());
      await stoppedAtEnd(await connectPeer(broker.url, [])).publish(at("sensor/0x1/level"), keys, isRetained);
      const site = await startSite({ broker, link: birth ? { birth } : {} });
      await site.settled();
      expect(site.peer.payloads("homeassistant/status")).toHaveLength(count);
    },
  );
});

test("after an outage, what the broker has kept is stale until the device speaks", async () => {
  const site = await startSite({ devices: pumpOn("binary_sensor.leak is dry") });
  await site.say("up", "online", true);
  for (const [path, stat_t, state] of [
    ["lock/door", "door", "LOCKED"],
    ["binary_sensor/leak", "leak", "OFF"],
  ]) {
    await site.say(stat_t, state, true);
    await site.say(at(path), { stat_t, cmd_t: `${stat_t}/set`, avty_t: "up" }, true);
  }
  const doubts = () =>
    site.runtime
      .devices()
      .slice(2)
      .map((device) => device.doubts);
  expect(doubts()).toEqual([{}, {}]);
  site.runtime.parts.links.get("house").connection.client.stream.destroy();
  await until(() => site.logged("link").length >= 3);
  await site.settled();
  expect(doubts()).toEqual([{ locked: "stale" }, { on: "stale" }]);
  expect(await site.set("pump", on)).toMatchObject({ code: "no_reading" });
  await site.say("leak", "OFF");
  expect(doubts()).toEqual([{ locked: "stale" }, {}]);
});

test("a jam is an alert, and leaves the lock neither locked nor unlocked", async () => {
  const site = await startSite();
  await site.say(at("lock/door"), { stat_t: "s", cmd_t: "c" });
  for (const word of ["LOCKED", "JAMMED"]) await site.say("s", word);
  expect(site.state("lock.door")).toEqual({ jammed: true });
  await site.say("s", "LOCKED");
  expect(site.state("lock.door")).toEqual({ locked: true });
  expect(site.logged("alert").map(({ state, key }) => `${state} ${key}`)).toEqual([
    "raised jammed:lock.door",
    "cleared jammed:lock.door",
  ]);
});

test("a template that hands back the old state does not make it fresh", async () => {
  const site = await startSite();
  await site.say(at("sensor/x"), {
    stat_t: "s",
    val_tpl: "{{ value_json.v if value_json.me else this.state }}",
  });
  await site.say("s", { me: true, v: 7 });
  const heard = site.registry.reading("sensor.x", "value");
  await site.say("s", { me: false, v: 9 });
  expect(heard.value).toBe(7);
  expect(site.registry.reading("sensor.x", "value")).toBe(heard);
});

describe("what guards an entry", () => {
  test.each([
    ["Garage Door", "needs_approval"],
    ["Side gate", "needs_approval"],
    ["Garage blind", "sent"],
    ["Irrigate vent", "sent"],
  ])("opening a cover named %s: %s", async (name, status) => {
    const site = await startSite();
    await site.say(at("cover/x"), { name, cmd_t: "c" });
    expect(await site.set("cover.x", { position: 100 })).toMatchObject({ status });
  });

  test.each([
    ["switch/door", { cmd_t: "elsewhere" }, on],
    ["button/unlatch", { cmd_t: "c" }, { press: true }],
  ])("%s, which takes over from a lock, needs approval", async (path, keys, set) => {
    const site = await startSite();
    await site.say(at("lock/door"), { cmd_t: "c" });
    await site.say(at("lock/door"), "");
    await site.say(at(path), keys);
    expect(await site.set(path.replace("/", "."), set)).toMatchObject({ status: "needs_approval" });
  });

  test("a child lock is no door", async () => {
    const site = await startSite();
    await site.say(at("lock/front"), { name: "Front Door", cmd_t: "door" });
    await site.say(at("lock/0x2/child_lock"), {
      name: "Child lock",
      dev: { name: "Kettle plug" },
      cmd_t: "plug",
    });
    await site.runtime.ask({ text: "lock all the doors" });
    await site.settled();
    expect([site.peer.payloads("door"), site.peer.payloads("plug")]).toEqual([["LOCK"], []]);
  });

  test("an alarm is armed freely, and disarmed with approval", async () => {
    const site = await startSite();
    await site.say(at("alarm_control_panel/x"), { cmd_t: "c" });
    expect(await site.set("alarm_control_panel.x", { value: "armed_away" })).toMatchObject({
      status: "sent",
    });
    for (const set of [{ value: "disarmed" }, { action: "disarm" }])
      expect(await site.set("alarm_control_panel.x", set)).toMatchObject({ status: "needs_approval" });
  });
});

test("a second announcement of a limited output waits for the first to go", async () => {
  const site = await startSite({ devices: { "switch.0x3.switch": { safety: { max_on: "1m" } } } });
  await site.say(at("switch/0x3/switch"), { cmd_t: "c" });
  await site.say(at("light/0x3/light"), { cmd_t: "c" });
  expect(site.runtime.parts.links.unsupported()).toMatchObject([{ id: "light.0x3.light" }]);
  await site.say(at("switch/0x3/switch"), "");
  expect(site.runtime.devices().slice(1)).toMatchObject([
    { id: "switch.0x3.switch", kind: "light", timer: "host" },
  ]);
  expect(site.runtime.parts.links.unsupported()).toEqual([]);
});

test("a relay that says nothing is doubted when it connects to the built-in broker", async () => {
  const port = await freePort();
  const devices = { relay: { kind: "switch", mqtt: { command_topic: "relay/set" } } };
  const site = await startBridle({ links: { house: { type: "mqtt", broker: { port } } }, devices });
  await until(() => site.registry.presence("relay") === "assumed");
  await site.set("relay", { on: false });
  const seen = [];
  site.registry.on("presence", (_device, presence) => seen.push(presence));
  stoppedAtEnd(await connectPeer(`mqtt://127.0.0.1:${port}`, ["#", "relay/set"]));
  await until(() => seen.length >= 2);
  expect(seen).toEqual(["unavailable", "assumed"]);
});
