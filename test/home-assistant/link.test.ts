import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { homeAssistantOptions } from "../../src/devices/home-assistant/config.js";
import { startBridle, until } from "../mqtt/site.js";
import { freePort } from "../support/broker.js";
import { bridleIn } from "../support/cli.js";
import { scratchFolder } from "../support/folder.js";
import { connect, linkTo, startFake, token } from "./fake.js";

const impatient = { commands: { confirm_within: "200ms" } };
const percent = { unit_of_measurement: "%" };

test("the config adds, excludes, amends and declares entities, and conditions take their dotted ids", async () => {
  const fake = await startFake({
    "switch.pump": ["off"],
    "switch.freezer": ["on"],
    "switch.private": ["off"],
    "switch.relay_2": ["off"],
    "sensor.tank": ["5", percent],
    "climate.hall": ["heat", { hvac_modes: ["off", "heat"], current_temperature: 19 }],
    "todo.shopping": ["0"],
  });
  for (const id of ["switch.private", "sensor.tank"]) fake.exposed.delete(id);
  fake.obey();
  const { ids, set, links, registry } = await connect(fake, {
    devices: {
      "switch.pump": { safety: { requires: ["sensor.tank > 10", "climate.hall.current_temperature > 5"] } },
      "switch.freezer": { exclude: true },
      "sensor.tank": {},
      mister: { kind: "switch", home_assistant: { entity: "switch.relay_2" } },
    },
  });
  expect(ids().sort()).toEqual(["climate.hall", "mister", "sensor.tank", "switch.pump"]);
  expect(links.unsupported()).toMatchObject([{ id: "todo.shopping" }]);
  expect(await set("switch.pump", { on: true })).toMatchObject({ code: "interlock" });
  fake.put("sensor.tank", "50");
  await until(() => registry.value("sensor.tank", "value") === 50);
  expect(await set("switch.pump", { on: true })).toMatchObject({ status: "confirmed" });
  fake.put("sensor.tank", "2");
  await until(() => fake.calls.includes("turn_off switch.pump"));
});

test("unavailable, unknown, a word from a probe and an old value are no reading", async () => {
  const fake = await startFake({
    "sensor.gone": ["unavailable", percent],
    "sensor.blank": ["unknown", percent],
    "sensor.broken": ["error", percent],
    "sensor.old": ["40", percent],
    "sensor.tiny": ["1e-05", percent],
    "lock.door": ["unlocking"],
  });
  fake.agesMs["sensor.old"] = 2 * 3_600_000;
  const { registry } = await connect(fake);
  const doubts = ["gone", "blank", "broken", "old", "tiny"].map((id) =>
    registry.doubt(`sensor.${id}`, "value"),
  );
  expect(doubts).toEqual(["unavailable", "missing", "missing", "stale", undefined]);
  expect(registry.doubt("lock.door", "locked")).toBe("missing");
  fake.drop();
  await until(() => registry.doubt("sensor.tiny", "value"));
  await until(() => !registry.doubt("sensor.tiny", "value"));
  expect(registry.doubt("sensor.old", "value")).toBe("stale");
});

test("a poll keeps a repeated reading fresh, and finds an entity that was exposed with no event", async () => {
  const fake = await startFake({
    "sensor.steady": ["40", percent],
    "sensor.dead": ["40", percent],
    "switch.late": ["off"],
  });
  fake.exposed.delete("switch.late");
  fake.agesMs = { "sensor.steady": 600_000, "sensor.dead": 600_000 };
  const devices = { "sensor.steady": { stale_after: "5m" }, "sensor.dead": { stale_after: "5m" } };
  const { registry, links } = await connect(fake, { devices });
  const values = () => ["sensor.steady", "sensor.dead"].map((id) => registry.value(id, "value"));
  expect(values()).toEqual([undefined, undefined]);
  fake.agesMs["sensor.steady"] = 1_000;
  fake.exposed.add("switch.late");
  const link = links.get("house");
  await link.poll(link.visit);
  expect(values()).toEqual([40, undefined]);
  await until(() => registry.device("switch.late"));
});

test("a spoken sentence gets the room of the one satellite that is waiting, and with none is asked which lights", async () => {
  const fake = await startFake({
    "light.north": ["on"],
    "light.south": ["on"],
    "assist_satellite.north": ["idle"],
    "assist_satellite.south": ["idle"],
  });
  fake.obey();
  fake.lists.area = ["north", "south"].map((area_id) => ({ area_id, name: `${area_id} wing`, aliases: [] }));
  for (const id of fake.exposed) fake.rows[id] = { area_id: id.split(".")[1] };
  for (const side of ["north", "south"]) fake.exposed.delete(`assist_satellite.${side}`);
  const { links, runtime } = await connect(fake);
  expect(await links.speakerArea()).toBeUndefined();
  fake.put("assist_satellite.south", "processing");
  expect(await links.speakerArea()).toBe("south");
  fake.put("assist_satellite.north", "processing");
  expect(await links.speakerArea()).toBeUndefined();

  const caller = { id: "someone", role: "operator", channel: "voice" };
  const say = (text: string) => runtime.ask({ text, caller });
  expect(await runtime.ask("switch off all the lights in here")).toMatchObject({
    reply: expect.stringMatching(/^Which/),
  });
  expect(await say("switch off the lights")).toMatchObject({ reply: expect.stringMatching(/^Which/) });
  expect(fake.calls).toEqual([]);
  await say("the north wing");
  expect(fake.calls).toEqual(["turn_off light.north"]);
  await say("switch on all the lights");
  expect(fake.calls).toHaveLength(3);
});

test("a call's success confirms nothing, its refusal fails, and its error is unknown", async () => {
  const fake = await startFake({ "switch.a": ["off"], "switch.b": ["off"], "switch.c": ["off"] });
  const { set } = await connect(fake, impatient);
  expect(await set("switch.a", { on: true })).toMatchObject({ status: "unknown" });
  fake.onCall = (_service, id) => {
    throw {
      code: id === "switch.b" ? "service_validation_error" : "home_assistant_error",
      message: "No radio",
    };
  };
  expect(await set("switch.b", { on: true })).toMatchObject({
    status: "failed",
    reason: expect.stringMatching(/No radio/),
  });
  expect(await set("switch.c", { on: true })).toMatchObject({
    status: "unknown",
    reason: expect.stringMatching(/No radio/),
  });
});

test("an off is not confirmed by the old state while an on may still arrive", async () => {
  const fake = await startFake({ "switch.pump": ["off"] });
  const { set, registry } = await connect(fake, impatient);
  expect(await set("switch.pump", { on: false })).toMatchObject({ status: "confirmed" });
  await set("switch.pump", { on: true });
  expect(await set("switch.pump", { on: false })).toMatchObject({ status: "unknown", retrying: true });
  fake.put("switch.pump", "on");
  await until(() => registry.value("switch.pump", "on"));
  fake.obey();
  await until(() => registry.value("switch.pump", "on") === false);
});

test("a change of attributes does not confirm an off while an on may still arrive", async () => {
  const fake = await startFake({ "switch.pump": ["off"] });
  const { set } = await connect(fake, impatient);
  await set("switch.pump", { on: true });
  fake.onCall = (_service, id) => fake.put(id, "off", { signal: fake.calls.length });
  expect(await set("switch.pump", { on: false })).toMatchObject({ status: "unknown", retrying: true });
  fake.put("switch.pump", "on");
  fake.obey();
  expect(await set("switch.pump", { on: false })).toMatchObject({ status: "confirmed" });
});

test("a door that is closing is not told again, and is neither open nor shut", async () => {
  const fake = await startFake({ "cover.vent": ["closed", { supported_features: 3 }] });
  fake.onCall = (service, id) => fake.put(id, service === "open_cover" ? "open" : "closing");
  const { set, registry, runtime } = await connect(fake);
  await set("cover.vent", { position: 100 }, { for: "1s" });
  await until(() => registry.value("cover.vent", "position") === 50);
  await new Promise((resolve) => setTimeout(resolve, 1_000));
  expect(runtime.parts.links.isHeld("cover.vent")).toBe(true);
  fake.put("cover.vent", "closed");
  await until(() => !runtime.parts.links.isHeld("cover.vent"));
  expect(fake.calls).toEqual(["open_cover cover.vent", "close_cover cover.vent"]);
});

test("a lamp that fades and rounds its white is confirmed when it arrives", async () => {
  const modes = { supported_color_modes: ["color_temp"] };
  const fake = await startFake({ "light.desk": ["off", modes] });
  fake.onCall = (_service, id) => {
    fake.put(id, "on", { ...modes, brightness: 20 });
    setTimeout(() => fake.put(id, "on", { ...modes, brightness: 204, color_temp_kelvin: 3_003 }), 50);
  };
  const { set, state } = await connect(fake);
  expect(await set("light.desk", { brightness: 80, color_temp: 3_000 })).toMatchObject({
    status: "confirmed",
  });
  expect(state("light.desk")).toMatchObject({ brightness: 80 });
});

test("an event happens once, and not again when its entity or the connection comes back", async () => {
  const [first, second] = ["2027-01-01T10:00:00.000+00:00", "2027-01-01T11:00:00.000+00:00"];
  const fake = await startFake({ "event.bell": [first, { event_type: "ring" }], "sensor.mark": ["0"] });
  const { registry } = await connect(fake);
  let rings = 0;
  registry.on("report", ({ device, changed }) => device.kind === "event" && changed.length > 0 && rings++);
  for (const state of ["unavailable", first, second, "unavailable", second]) fake.put("event.bell", state);
  fake.put("sensor.mark", "1");
  await until(() => registry.value("sensor.mark", "value") === 1);
  fake.drop();
  fake.put("sensor.mark", "2");
  await until(() => registry.value("sensor.mark", "value") === 2);
  expect(rings).toBe(1);
});

test("a group or a scene that would get round a policy or a guard is left out, unless the config names it", async () => {
  const holding = (...entity_id) => ["off", { entity_id }];
  const fake = await startFake({
    "switch.pump": ["off"],
    "switch.lamp": ["off"],
    "cover.garage_left": [
      "closed",
      { device_class: "door", friendly_name: "Big One", supported_features: 3 },
    ],
    "switch.garden": holding("switch.pump"),
    "switch.all": holding("switch.garden", "switch.all"),
    "switch.lamps": holding("switch.lamp"),
    "scene.home": holding("cover.garage_left"),
    "scene.night": holding("cover.garage_left"),
  });
  const devices = { "switch.pump": { safety: { max_on: "1m" } }, "scene.night": {} };
  const { links, set, ids } = await connect(fake, { devices });
  expect(links.unsupported().map(({ id }) => id)).toEqual(["switch.garden", "switch.all", "scene.home"]);
  expect(await set("cover.garage_left", { position: 100 })).toMatchObject({ status: "needs_approval" });
  expect(ids()).toEqual(expect.arrayContaining(["switch.lamps", "scene.night"]));
  fake.put("switch.lamps", ...holding("switch.lamp", "switch.pump"));
  await until(() => !ids().includes("switch.lamps"));
});

test("an entity that is given another id keeps its policy, and an excluded one stays out", async () => {
  const fake = await startFake({ "switch.pump": ["off"], "switch.freezer": ["on"] });
  fake.obey();
  const devices = { "switch.pump": { safety: { max_on: "1s" } }, "switch.freezer": { exclude: true } };
  const { links, set, ids } = await connect(fake, { devices });
  fake.rename("switch.pump", "switch.well");
  fake.rename("switch.freezer", "switch.chest");
  await until(() => links.unsupported().length === 2);
  expect(ids()).toEqual(["switch.pump"]);
  expect(await set("switch.pump", { on: true })).toMatchObject({ status: "confirmed" });
  await until(() => fake.calls.includes("turn_off switch.well"));
});

test("an entity that is given another id while the connection is down keeps its policy too", async () => {
  const fake = await startFake({ "switch.pump": ["off"], "switch.freezer": ["on"] });
  fake.obey();
  for (const name of ["pump", "well"]) fake.rows[`switch.${name}`] = { id: "first" };
  for (const name of ["freezer", "chest"]) fake.rows[`switch.${name}`] = { id: "second" };
  const devices = { "switch.pump": { safety: { max_on: "1s" } }, "switch.freezer": { exclude: true } };
  const { links, set, ids } = await connect(fake, { devices });
  fake.drop();
  await until(() => !links.status()[0].connected);
  fake.rename("switch.pump", "switch.well");
  fake.rename("switch.freezer", "switch.chest");
  await until(() => links.status()[0].connected);
  expect(ids()).toEqual(["switch.pump"]);
  await set("switch.pump", { on: true });
  await until(() => fake.calls.includes("turn_off switch.well"));
});

test("a group that comes back holding a limited device is refused at once", async () => {
  const fake = await startFake({ "switch.pump": ["off"], "switch.garden": ["unavailable"] });
  const devices = { "switch.pump": { safety: { max_on: "1m" } } };
  const { set, registry } = await connect(fake, { ...impatient, devices });
  const isBack = once(registry, "report");
  fake.put("switch.garden", "off", { entity_id: ["switch.pump"] });
  await isBack;
  await set("switch.garden", { on: true });
  expect(fake.calls).toEqual([]);
});

test("an area of the config and one of Home Assistant with the same name are one", async () => {
  const fake = await startFake({ "light.one": ["on"] });
  fake.rows["light.one"] = { device_id: "bulb", aliases: [null, "Glow"] };
  fake.lists.device = [{ id: "bulb", area_id: "a1" }];
  fake.lists.area = [{ area_id: "a1", name: "Back Room", aliases: ["Den"], floor_id: "f" }];
  fake.lists.floor = [{ floor_id: "f", name: "Attic", aliases: [] }];
  const { registry } = await connect(fake, { areas: { back_room: { aliases: "Snug" } } });
  expect(registry.device("light.one")).toMatchObject({ area: "back_room", aliases: ["Glow"] });
  expect(registry.areas()).toMatchObject([{ id: "back_room", aliases: ["Snug", "Den"], floor: "Attic" }]);
});

test("a bad address, a bad token and another server each say so, and a bad token is tried once", async () => {
  const fake = await startFake({});
  const other = createServer((_request, response) => response.writeHead(404).end()).listen(0, "127.0.0.1");
  onTestFinished(() => void other.close());
  await once(other, "listening");
  const problemWith = async (rest) => {
    const { links } = (await startBridle({ links: linkTo(fake, rest) })).runtime.parts;
    return until(() => links.problem("house"));
  };
  expect(await problemWith({ token: "wrong-token" })).toMatch(/did not accept the token/);
  expect(await problemWith({ url: `127.0.0.1:${await freePort()}` })).toMatch(/refused/);
  expect(await problemWith({ url: `127.0.0.1:${other.address().port}` })).toMatch(/something else answers/);
  expect(await problemWith({ url: fake.url.replace("http", "https") })).toMatch(/does not speak TLS/);
  await new Promise((resolve) => setTimeout(resolve, 1_500));
  expect(fake.signIns).toBe(1);

  const { links } = await connect(fake);
  for (const client of fake.server.clients) client.send("<html>");
  await until(() => links.problem("house"));
  await until(() => links.status()[0].connected);
});

test.each([
  ["homeassistant.local", "http://homeassistant.local:8123"],
  [" http://192.168.1.5:8123/lovelace/0 ", "http://192.168.1.5:8123"],
  ["wss://home.example.com/api/websocket", "https://home.example.com"],
  ["mqtt://home", undefined],
])("the address %s is %s", (url, origin) => {
  expect(homeAssistantOptions.safeParse({ url, token }).data?.url).toBe(origin);
});

test("init writes a config that doctor passes and a reload keeps connected, and the token is never shown", async () => {
  const fake = await startFake({ "switch.pump": ["off"], "switch.spare": ["off"] });
  fake.exposed.delete("switch.spare");
  fake.obey();
  const folder = scratchFolder();
  const bridle = bridleIn(folder);
  const init = (typed: string) => {
    const { child, exited } = bridle.start("init", "--home-assistant", fake.url);
    child.stdin.end(typed);
    return exited;
  };
  expect(await init("wrong-token\n")).toMatchObject({
    stderr: expect.stringMatching(/did not accept the token/),
  });
  const shown = [await init(` ${token}\r\n`)];
  expect(shown[0]).toMatchObject({ code: 0, stdout: expect.stringMatching(/1 entit/) });
  const file = join(folder, "bridle.yaml");
  const config = readFileSync(file, "utf8")
    .replace("model: default", "model: none")
    .replace(/port: \d+/g, "port: 0");
  writeFileSync(file, config);
  shown.push(await bridle.run("doctor"));
  expect(shown[1]).toMatchObject({ code: 0, stdout: expect.stringMatching(/"house" is connected/) });

  const running = await bridle.serve();
  await running.logged(({ type, connected }) => type === "link" && connected);
  shown.push(await bridle.run("ask", "turn on the pump for 4 seconds"));
  const { signIns } = fake;
  writeFileSync(file, `${config}  switch.spare: { name: Extra }\n`);
  shown.push(await bridle.run("reload"));
  await until(() => fake.calls.includes("turn_off switch.pump"));
  shown.push(await bridle.run("devices"));
  expect(shown.at(-1).stdout).toMatch(/Extra/);
  expect(fake.signIns).toBe(signIns);
  expect(JSON.stringify([shown, running.output])).not.toContain(token);
});

test("only a lock or an alarm panel takes a pin", async () => {
  const fake = await startFake({ "lock.door": ["locked"], "switch.pump": ["off"] });
  const withPin = (id, kind) =>
    connect(fake, { devices: { [id]: { kind, home_assistant: { pin: "4417" } } } });
  await expect(withPin("switch.pump", "switch")).rejects.toThrow(/only a lock or an alarm panel takes a pin/);
  expect((await withPin("lock.door", "lock")).ids()).toContain("lock.door");
});

test("the owner is told once of each policy or exclusion that names no entity", async () => {
  const fake = await startFake({ "switch.well": ["off"], "switch.chest": ["on"], "switch.lamp": ["off"] });
  const safety = { max_on: "1m" };
  const devices = {
    "switch.pump": { safety },
    "switch.freezer": { exclude: true },
    mister: { kind: "switch", safety, home_assistant: { entity: "switch.relay" } },
    "switch.lamp": { exclude: true },
    "switch.fan": { name: "Fan" },
  };
  const { logged, ids } = await connect(fake, { devices });
  fake.exposed.add("switch.late");
  fake.put("switch.late", "off");
  await until(() => ids().includes("switch.late"));
  expect(logged("alert").filter(({ key }) => key.startsWith("no_entity"))).toMatchObject([
    { text: expect.stringContaining("sets limits for switch.pump, but") },
    { text: expect.stringContaining("excludes switch.freezer, but") },
    { text: expect.stringContaining("sets limits for switch.relay, but") },
  ]);
});

test("a policy that may be another link's is not missed in Home Assistant", async () => {
  const [house, barn] = [
    await startFake({}),
    await startFake({ "switch.pump": ["off"], "switch.fan": ["off"] }),
  ];
  const { logged } = await connect(house, {
    links: { ...linkTo(house), barn: linkTo(barn).house },
    devices: { "switch.pump": { safety: { max_on: "1m" } }, "switch.fan": { exclude: true, link: "barn" } },
  });
  expect(logged("alert").filter(({ key }) => key.startsWith("no_entity"))).toEqual([]);
});
