import { expect, test } from "vitest";
import { readConfig } from "../../src/create-runtime.js";
import { connectPeer, freePort, startBroker } from "../support/broker.js";
import { impatient, startBridle, startSite, stoppedAtEnd, until } from "./site.js";

const wired = (kind: string, mqtt: object, rest = {}) => ({ kind, mqtt, ...rest });
const relay = { command_topic: "pump/set", state_topic: "pump/state" };
/** No safe state, so that nothing is sent at the start or the end. */
const kept = { safety: { safe: "keep" } };

test("a live report confirms a command, which is not retained", async () => {
  const site = await startSite({ devices: { pump: wired("switch", relay, kept) } });
  site.answer("pump/set", "pump/state");
  expect(await site.set("pump", { on: true })).toMatchObject({ status: "confirmed" });
  const late = stoppedAtEnd(await connectPeer(site.broker.url, ["pump/set", "end"]));
  await late.publish("end", "end");
  await until(() => late.heard.length);
  expect(late.heard.map(({ topic }) => topic)).toEqual(["end"]);
});

test("a retained state is shown, and confirms nothing", async () => {
  const broker = stoppedAtEnd(await startBroker());
  await stoppedAtEnd(await connectPeer(broker.url)).publish("pump/state", "ON", true);
  const site = await startSite({ broker, devices: { pump: wired("switch", relay, kept) }, ...impatient });
  expect(site.registry.reading("pump", "on")).toMatchObject({ value: true, source: "retained" });
  expect(await site.set("pump", { on: true })).toMatchObject({ status: "unknown" });
});

test("with no state topic, or one that only echoes the command, a command is sent and not confirmed", async () => {
  const devices = {
    mute: wired("switch", { command_topic: "mute" }, kept),
    echo: wired("switch", { command_topic: "echo", state_topic: "echo" }, kept),
  };
  const site = await startSite({ devices });
  expect(await site.set("mute", { on: true })).toMatchObject({ status: "sent" });
  expect(await site.set("echo", { on: true })).toMatchObject({ status: "sent" });
});

test("a command during an outage is refused, and never arrives later", async () => {
  const site = await startSite({ devices: { pump: wired("switch", relay, kept) } });
  await site.broker.stop();
  await until(() => site.runtime.parts.links.problem("house")?.includes("refused"));
  expect(await site.set("pump", { on: true })).toMatchObject({ status: "refused", code: "unavailable" });
  const seen = [];
  const authorizePublish = (_client, { topic }, done) => seen.push(topic) && done();
  stoppedAtEnd(await startBroker({ port: site.broker.port, authorizePublish }));
  await until(() => seen.includes("homeassistant/status"));
  expect(seen).toEqual(["homeassistant/status"]);
});

test("a broker keeps no ON for a device that is away", async () => {
  const site = await startSite({ devices: { pump: wired("switch", { command_topic: "pump/set" }, kept) } });
  const session = { clientId: "pump", clean: false };
  const before = await connectPeer(site.broker.url, ["pump/set"], session);
  await before.client.endAsync();
  await until(() => !site.broker.aedes.clients.pump);
  await site.set("pump", { on: true });
  const after = stoppedAtEnd(await connectPeer(site.broker.url, [], session));
  await after.publish("pump/set", "end");
  await until(() => after.heard.length);
  expect(after.payloads("pump/set")).toEqual(["end"]);
});

test("only an availability topic makes a device alive", async () => {
  const devices = {
    plain: wired("sensor", { state_topic: "a" }),
    watched: wired("sensor", { state_topic: "b", availability_topic: "b/status" }),
    bridged: wired("sensor", { state_topic: "c", availability_topic: "zigbee2mqtt/bridge/state" }),
  };
  const site = await startSite({ devices });
  const presences = () => Object.keys(devices).map((id) => site.registry.presence(id));
  expect(presences()).toEqual(["assumed", "unavailable", "unavailable"]);
  await site.say("b/status", "online");
  await site.say("zigbee2mqtt/bridge/state", "online");
  expect(presences()).toEqual(["assumed", "alive", "assumed"]);
  await site.say("b/status", "offline");
  expect(site.registry.presence("watched")).toBe("unavailable");
});

test("a device whose subscription is refused is unavailable, and the owner is told", async () => {
  const authorizeSubscribe = (_client, wanted, done) => done(null, wanted.topic === "secret" ? null : wanted);
  const broker = stoppedAtEnd(await startBroker({ authorizeSubscribe }));
  const site = await startSite({ broker, devices: { tank: wired("sensor", { state_topic: "secret" }) } });
  expect(site.registry.presence("tank")).toBe("unavailable");
  expect(site.problems()).toMatchObject([{ device: "tank", problem: expect.stringContaining("secret") }]);
});

test("YAML's numbers, booleans and objects are payloads", async () => {
  const devices = {
    one: wired("switch", { command_topic: "one", payload_on: 1, payload_off: 0 }, kept),
    json: wired("switch", { command_topic: "json", payload_on: { run: true } }, kept),
    flag: wired(
      "switch",
      { ...relay, payload_on: true, payload_off: false, value_template: "{{ value_json.x }}" },
      kept,
    ),
  };
  const site = await startSite({ devices, ...impatient });
  expect(await site.sentFor("one", { on: false })).toEqual(["one 0"]);
  expect(await site.sentFor("json", { on: true })).toEqual(['json {"run":true}']);
  expect(await site.sentFor("flag", { on: true })).toEqual(["pump/set true"]);
  await site.say("pump/state", { x: false });
  expect(site.state("flag")).toEqual({ on: false });
});

test("a template that uses the duration puts the timer in the device", async () => {
  const command_template = '{"to":"{{ value }}"{% if duration %},"s":{{ duration }}{% endif %}}';
  const devices = {
    timed: wired("switch", { command_topic: "timed", command_template }, { safety: { max_on: "10m" } }),
    plain: wired(
      "switch",
      { command_topic: "plain", command_template: "{{ value }}" },
      { safety: { max_on: "10m" } },
    ),
  };
  const site = await startSite({ devices });
  expect(site.runtime.devices().map(({ timer }) => timer)).toEqual([undefined, "device", "host"]);
  expect(await site.sentFor("timed", { on: true }, { for: "90s" })).toEqual(['timed {"to":"ON","s":90}']);
  expect(await site.sentFor("timed", { on: false })).toEqual(['timed {"to":"OFF"}']);
  expect(await site.sentFor("timed", { on: true })).toEqual(['timed {"to":"ON","s":600}']);
});

test("a fan's speed sends no ON, and rounds up to a step", async () => {
  const fan = wired("fan", { command_topic: "f", percentage_command_topic: "f/n", speed_range_max: 3 });
  const site = await startSite({ devices: { fan } });
  expect(await site.sentFor("fan", { speed: 40 })).toEqual(["f/n 2"]);
  expect(await site.sentFor("fan", { on: true, speed: 1 })).toEqual(["f ON", "f/n 1"]);
});

test("a sensor that sends nonsense has no reading, so an interlock on it fails", async () => {
  const devices = {
    tank: wired("sensor", { state_topic: "tank" }, { unit: "%" }),
    pump: wired("switch", { command_topic: "pump" }, { safety: { requires: "tank > 10" } }),
  };
  const site = await startSite({ devices });
  await site.say("tank", " 55.5\r\n");
  expect(site.state("tank")).toEqual({ value: 55.5 });
  await site.say("tank", "ERR");
  expect(await site.set("pump", { on: true })).toMatchObject({ status: "refused", code: "no_reading" });
  expect(site.logged("mqtt_dropped")).toMatchObject([{ cause: "malformed", count: 1 }]);
});

test("a jammed lock does not confirm an unlock", async () => {
  const door = wired("lock", { command_topic: "d", state_topic: "d/s" }, { safety: { approval: "never" } });
  const site = await startSite({ devices: { door }, commands: { confirm_within: "200ms" } });
  site.answer("d", "d/s", () => "JAMMED");
  expect(await site.set("door", { locked: false })).toMatchObject({ status: "unknown" });
  await until(() => site.state("door").jammed);
});

test.each([
  [wired("switch", { comand_topic: "a" }), /comand_topic.*command_topic/],
  [wired("switch", { state_topic: "a" }), /needs a command_topic/],
  [wired("switch", { command_topic: "a/#" }), /without \+ or #/],
  [wired("switch", { command_topic: "a", retain: true }), /never retains/],
  [
    wired("switch", { command_topic: "a", brightness_scale: 9 }),
    /brightness_scale does not apply to a switch/,
  ],
  [wired("light", { command_topic: "a", schema: "json", payload_on: "1" }), /payload_on does not apply/],
  [
    wired("fan", { command_topic: "a" }, { features: ["on", "speed"] }),
    /no command topic for its feature speed/,
  ],
  [
    wired("sensor", { state_topic: "a", value_template: "{{ value | nope }}" }),
    /value_template.*filter nope/,
  ],
  [wired("sensor", { state_topic: "a", value_template: { x: null } }), /in quotes/],
  [wired("cover", {}), /needs the topics of a cover/],
  [wired("media_player", {}), /no media_player devices/],
])("a config error names its cause: %j", async (device, message) => {
  const config = { links: { house: { type: "mqtt", url: "localhost" } }, devices: { device } };
  await expect(readConfig(config)).rejects.toThrow(message);
});

test("the built-in broker carries commands, and checks a password", async () => {
  const port = await freePort();
  const login = { username: "house", password: "correct horse" };
  const bridle = await startBridle({
    links: { house: { type: "mqtt", broker: { port }, ...login } },
    devices: { pump: wired("switch", { command_topic: "pump" }, kept) },
  });
  const url = `mqtt://127.0.0.1:${port}`;
  await expect(connectPeer(url)).rejects.toThrow(/authorized/);
  await expect(connectPeer(url, [], { ...login, password: "wrong" })).rejects.toThrow(/authorized/);
  const device = stoppedAtEnd(await connectPeer(url, ["pump"], login));
  await until(() => bridle.registry.presence("pump") === "assumed");
  await bridle.set("pump", { on: true });
  await until(() => device.payloads("pump").includes("ON"));
});

test("the built-in broker retains, replaces and clears", async () => {
  const port = await freePort();
  await startBridle({ links: { house: { type: "mqtt", broker: { port } } } });
  const url = `mqtt://127.0.0.1:${port}`;
  const writer = stoppedAtEnd(await connectPeer(url));
  for (const [topic, payload] of [
    ["a/1", "old"],
    ["a/1", "new"],
    ["a/2", "x"],
    ["a/2", ""],
    ["b", "exact"],
    ["c", "other"],
  ]) {
    await writer.publish(topic, payload, true);
  }
  const reader = stoppedAtEnd(await connectPeer(url, ["a/+", "b"]));
  await until(() => reader.payloads("b").length);
  expect(reader.heard).toEqual([
    { topic: "a/1", payload: "new", retained: true },
    { topic: "b", payload: "exact", retained: true },
  ]);
});

test("a built-in broker that is open to the network needs a password", async () => {
  const read = (link: object) => readConfig({ links: { house: { type: "mqtt", ...link } } });
  await expect(read({ broker: { host: "0.0.0.0" } })).rejects.toThrow(/needs a username and a password/);
  expect((await read({ broker: "yes" })).links.house.options).toMatchObject({
    broker: { host: "127.0.0.1" },
  });
});
