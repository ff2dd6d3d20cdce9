import { expect, test } from "vitest";
import { parseCondition } from "../../src/devices/condition.js";
import { discoveredId } from "../../src/devices/mqtt/discovery/ids.js";
import { impatient, startSite, until } from "./site.js";

const at = (path: string) => `homeassistant/${path}/config`;
const heater = { name: "Heater", cmd_t: "h/set", stat_t: "h/state" };

test("an entity is added, updated and removed", async () => {
  const site = await startSite();
  const keys = {
    "~": "shed/",
    name: "Soil",
    stat_t: "~soil",
    unit_of_meas: "%",
    dev: { name: "Shed", sa: "Garden" },
  };
  await site.say(at("sensor/shed/soil"), keys);
  await site.say("shed/soil", "41");
  expect(site.runtime.devices()[1]).toMatchObject({
    id: "sensor.shed.soil",
    name: "Shed Soil",
    area: "Garden",
    state: { value: 41, unit: "%" },
  });
  await site.say(at("sensor/shed/soil"), { ...keys, stat_t: "~moved", ent_cat: "diagnostic" });
  await site.say("shed/moved", "42");
  await site.say("shed/soil", "1");
  expect(site.runtime.devices()[1]).toMatchObject({ hidden: true, state: { value: 42 } });
  await site.say(at("sensor/shed/soil"), "");
  await site.say(at("sensor/never/seen"), "");
  expect([site.ids(), site.problems()]).toEqual([[], []]);
});

test("a device's components inherit its topics, and go one by one", async () => {
  const site = await startSite();
  const part = (key: string) => ({ p: "sensor", uniq_id: key, val_tpl: `{{ value_json.${key} }}` });
  const root = { dev: { name: "Probe" }, o: { name: "x" }, stat_t: "probe", avty_t: "probe/up" };
  await site.say(at("device/probe"), {
    ...root,
    cmps: { ph: part("ph"), ec: part("ec"), cam: { p: "camera", t: "x" } },
  });
  await site.say("probe/up", "online");
  await site.say("probe", { ph: 6.5, ec: 2 });
  await site.say("probe", { ec: 3 });
  expect(site.ids().map(site.state)).toEqual([{ value: 6.5 }, { value: 3 }]);
  await site.say(at("device/probe"), { ...root, cmps: { ph: part("ph"), ec: { p: "sensor" } } });
  expect(site.ids()).toEqual(["sensor.probe.ph"]);
  expect(site.registry.presence("sensor.probe.ph")).toBe("alive");
});

test("one thing announced on two topics is one device, and outlives the first topic", async () => {
  const site = await startSite();
  await site.say(at("switch/old"), { ...heater, uniq_id: "h" });
  await site.say(at("switch/new"), { ...heater, uniq_id: "h" });
  expect(site.ids()).toEqual(["switch.old"]);
  await site.say(at("switch/old"), { migrate_discovery: true });
  expect(site.ids()).toEqual(["switch.new"]);
});

test.each([
  ["all", [false, true, false]],
  ["any", [true, true, true]],
  ["latest", [true, true, false]],
])("availability mode %s", async (avty_mode, expected) => {
  const site = await startSite();
  await site.say(at("switch/h"), {
    ...heater,
    avty_mode,
    avty: [{ t: "a" }, { t: "b", pl_avail: true, val_tpl: "{{ value_json.up }}" }],
  });
  const seen = [];
  for (const [topic, payload] of [
    ["a", "online"],
    ["b", '{"up":true}'],
    ["a", "offline"],
  ]) {
    await site.say(topic, payload);
    seen.push(site.runtime.devices()[1].available);
  }
  expect(seen).toEqual(expected);
});

test("a newcomer to a topic gets its retained state, which does not undo a live one", async () => {
  const site = await startSite();
  await site.say("both", "ON", true);
  await site.say(at("binary_sensor/first"), { stat_t: "both" });
  await site.say("both", "OFF");
  await site.say(at("binary_sensor/second"), { stat_t: "both" });
  expect(site.ids().map(site.state)).toEqual([{ on: false }, { on: true }]);
});

test("the config renames, limits and excludes what is discovered", async () => {
  const devices = {
    "switch.a": { name: "Mash heater", safety: { max_on: "1m" } },
    "switch.b": { exclude: true },
  };
  const site = await startSite({ devices });
  await site.say(at("switch/a"), { name: "Relay", cmd_t: "a" });
  await site.say(at("switch/b"), { name: "Relay", cmd_t: "b" });
  expect(site.runtime.devices().slice(1)).toMatchObject([{ id: "switch.a", name: "Mash heater" }]);
  expect(await site.set("switch.a", { on: true }, { for: "5m" })).toMatchObject({ code: "max_on" });
});

test("discovery gives no second way to a configured output", async () => {
  const devices = {
    pump: { kind: "switch", mqtt: { command_topic: "cmnd/pump/POWER" }, safety: { max_on: "1m" } },
  };
  const site = await startSite({ devices });
  await site.say(at("switch/twin"), { cmd_t: "cmnd/pump/Power1" });
  await site.say(at("switch/other"), { cmd_t: "cmnd/pump/Power2" });
  expect(site.ids()).toEqual(["pump", "switch.other"]);
  expect(site.problems()).toMatchObject([
    { device: "switch.twin", problem: expect.stringContaining("pump") },
  ]);
});

test.each([
  ["withdrawn", ""],
  ["redefined", { cmd_t: "elsewhere" }],
  ["given a broken template", { ...heater, cmd_tpl: "{{" }],
])("a running device that is %s is still switched off", async (_how, update) => {
  const site = await startSite();
  site.answer("h/set", "h/state");
  await site.say(at("switch/h"), heater);
  await site.set("switch.h", { on: true }, { for: "1h" });
  await site.say(at("switch/h"), update);
  await site.runtime.emergencyStop();
  await until(() => site.peer.payloads("h/set").includes("OFF"));
  if (!update) await until(() => site.ids().length === 0);
});

test("an unsupported template is reported by device, reads nothing and sends nothing", async () => {
  const site = await startSite();
  await site.say(at("switch/odd"), {
    ...heater,
    val_tpl: "{{ value | mystery }}",
    cmd_tpl: "{{ states('x') }}",
  });
  await site.say("h/state", "ON");
  expect(site.state("switch.odd")).toEqual({});
  expect(site.problems()[0]).toMatchObject({
    device: "switch.odd",
    problem: expect.stringContaining("mystery"),
  });
  expect(await site.set("switch.odd", { on: true })).toMatchObject({
    status: "failed",
    reason: expect.stringContaining("states"),
  });
  expect(site.peer.payloads("h/set")).toEqual([]);
});

test("malformed and oversized announcements are counted and change nothing", async () => {
  const site = await startSite();
  site.answer("h/set", "h/state");
  await site.say(at("switch/h"), heater);
  const bad = [
    "{",
    "[]",
    "null",
    Buffer.from([0xff, 0]),
    { cmd_t: 5 },
    { cmd_t: "a/#" },
    { cmd_t: "a", stat_t: "a\0" },
  ];
  for (const payload of bad) await site.say(at("switch/h"), payload);
  await site.say(at("switch/big"), { ...heater, name: "x".repeat(300_000) });
  await site.say(at("sensor/greedy"), { stat_t: "#" });
  expect(site.ids()).toEqual(["switch.h"]);
  expect(await site.set("switch.h", { on: true })).toMatchObject({ status: "confirmed" });
  await site.runtime.stop();
  const count = (cause) =>
    site.logged("mqtt_dropped").reduce((sum, one) => sum + (one.cause === cause ? one.count : 0), 0);
  expect([count("malformed"), count("oversized")]).toEqual([bad.length, 1]);
});

test("a name is one short line of text", async () => {
  const site = await startSite();
  await site.say(at("switch/h"), { ...heater, name: `Lamp\n\u001b[2J\u202e{{ 1 }} ${"x".repeat(500)}` });
  expect(site.registry.device("switch.h").name).toMatch(/^Lamp \[2J\{\{ 1 \}\} x{84}$/);
});

test("ids suit a URL and a condition, and different topics give different ids", () => {
  const paths = [["a_b", "c"], ["a", "b_c"], ["a b"], ["a?b"], ["é"], ["x".repeat(200), "y".repeat(200)]];
  const ids = paths.map((path) => discoveredId("sensor", ...path));
  expect(new Set(ids).size).toBe(paths.length);
  for (const id of ids) {
    expect(encodeURIComponent(id)).toBe(id);
    expect(id.length).toBeLessThanOrEqual(128);
    expect(parseCondition(`${id} > 1`).expression).toMatchObject({ subject: id });
  }
});

const jsonLamp = { schema: "json", cmd_t: "c", stat_t: "s", bri_scl: 254, sup_clrm: ["xy", "color_temp"] };
const templateLamp = {
  schema: "template",
  cmd_t: "c",
  stat_t: "s",
  cmd_on_tpl: "on,{{ brightness | d }}",
  cmd_off_tpl: "off",
  stat_tpl: "{{ value.split(',')[0] }}",
  bri_tpl: "{{ value.split(',')[1] }}",
};
const blind = { cmd_t: "c", stat_t: "s", pos_t: "p", set_pos_t: "sp", pos_open: 0, pos_clsd: 255 };
const radiator = {
  ...{ pr_mode_cmd_t: "p", pr_mode_stat_t: "ps", pr_modes: ["eco", "boost"], fan_mode_cmd_t: "f" },
  ...{ swing_mode_cmd_t: "w", temp_lo_cmd_t: "l", temp_lo_stat_t: "ls", temp_hi_cmd_t: "h" },
};
const steppedFan = {
  ...{
    cmd_t: "c",
    pct_cmd_t: "p",
    spd_rng_max: 4,
    pct_cmd_tpl: "{{ ['off', 'low', 'medium', 'high', 'on'][value] }}",
  },
  ...{ pr_mode_cmd_t: "m", pr_modes: ["smart"], osc_cmd_t: "o" },
};
const thermostat = { mode_cmd_t: "m", mode_stat_t: "s", modes: ["off", "cool"], temp_cmd_t: "t" };

test.each([
  [
    "light",
    jsonLamp,
    { brightness: 50, color_temp: 4000 },
    ['c {"state":"ON","brightness":127,"color_temp":250}'],
  ],
  ["light", jsonLamp, { color: "red" }, ['c {"state":"ON","color":{"x":0.701,"y":0.299}}']],
  ["light", jsonLamp, { color: "plaid" }, []],
  ["light", jsonLamp, { brightness: 0 }, ['c {"state":"OFF"}']],
  ["light", templateLamp, { brightness: 20 }, ["c on,51"]],
  ["light", { cmd_t: "c", bri_cmd_t: "b", on_cmd_type: "first" }, { brightness: 100 }, ["c ON", "b 255"]],
  ["light", { cmd_t: "c", bri_cmd_t: "b", on_cmd_type: "brightness" }, { on: true }, ["b 255"]],
  ["light", { cmd_t: "c", rgb_cmd_t: "r" }, { color: "#0000ff", brightness: 20 }, ["r 0,0,51", "c ON"]],
  ["cover", blind, { position: 100 }, ["c OPEN"]],
  ["cover", blind, { position: 20 }, ["sp 204"]],
  ["cover", { ...blind, pl_cls: null }, { position: 0 }, ["sp 255"]],
  ["cover", blind, { action: "stop" }, ["c STOP"]],
  ["cover", { cmd_t: "c" }, { position: 20 }, []],
  ["valve", { cmd_t: "c", pos: true, pos_open: 10 }, { position: 100 }, ["c 10"]],
  ["climate", thermostat, { on: true, target_temperature: 19 }, ["m cool", "t 19.0"]],
  ["climate", { ...thermostat, pow_cmd_t: "w" }, { on: false }, ["w OFF"]],
  ["climate", { ...thermostat, pow_cmd_t: "w" }, { mode: "cool" }, ["m cool"]],
  ["vacuum", { cmd_t: "c", pl_ret: "dock" }, { action: "return_to_base" }, ["c dock"]],
  ["lock", { cmd_t: "c", pl_lock: false }, { locked: true }, ["c False"]],
  ["select", { cmd_t: "c", ops: ["eco", 2], cmd_tpl: "<{{ value }}>" }, { value: "2" }, ["c <2>"]],
  ["number", { cmd_t: "c", max: "10" }, { value: 11 }, []],
  ["button", { cmd_t: "c" }, { press: true }, ["c PRESS"]],
  ["scene", { cmd_t: "c", pl_on: "film" }, { press: true }, ["c film"]],
  ["siren", { cmd_t: "c" }, { on: true }, ['c {"state":"ON"}']],
  ["siren", { cmd_t: "c", cmd_tpl: "{{ value }}", cmd_off_tpl: "hush" }, { on: false }, ["c hush"]],
  ["alarm_control_panel", { cmd_t: "c", pl_arm_nite: "N" }, { action: "arm_night" }, ["c N"]],
  ["alarm_control_panel", { cmd_t: "c", code: "REMOTE_CODE" }, { value: "armed_away" }, []],
  ["humidifier", { cmd_t: "c", hum_cmd_t: "h", max_hum: 80 }, { target_humidity: 55 }, ["h 55"]],
  ["humidifier", { cmd_t: "c", hum_cmd_t: "h", max_hum: 80 }, { target_humidity: 85 }, []],
  ["water_heater", { temp_cmd_t: "t" }, { target_temperature: 55 }, ["t 55.0"]],
  ["climate", radiator, { preset: "Boost", fan_mode: "low", swing: "on" }, ["p boost", "f low", "w on"]],
  ["climate", radiator, { target_low: 18, target_high: 24 }, ["l 18.0", "h 24.0"]],
  ["climate", radiator, { target_low: 25, target_high: 24 }, []],
  ["cover", { ...blind, tilt_cmd_t: "t", tilt_max: 180 }, { tilt: 25 }, ["t 45"]],
  ["fan", steppedFan, { speed: "low" }, ["p low"]],
  ["fan", steppedFan, { speed: "high" }, ["p high"]],
  ["fan", steppedFan, { preset: "smart" }, ["m smart"]],
  ["fan", steppedFan, { oscillating: false }, ["o oscillate_off"]],
])("command: %s %j %j", async (kind, keys, set, sent) => {
  const site = await startSite(impatient);
  await site.say(at(`${kind}/x`), keys);
  expect(site.ids()).toEqual([`${kind}.x`]);
  expect(await site.sentFor(`${kind}.x`, set)).toEqual(sent);
});

test.each([
  [
    "light",
    jsonLamp,
    ['s {"state":"ON","brightness":1,"color_temp":400}'],
    { on: true, brightness: 1, color_temp: 2500 },
  ],
  ["light", templateLamp, ["s on,255", "s off,0"], { on: false, brightness: 100 }],
  ["cover", blind, ["p 204", "s open"], { position: 20 }],
  ["cover", blind, ["p 254"], { position: 1 }],
  ["cover", { stat_t: "s" }, ["s closed", "s opening"], { position: 50 }],
  ["cover", { stat_t: "s" }, ["s open", "s None"], {}],
  ["cover", { stat_t: "s" }, ["s open", "s closing", "s stopped"], { position: 50 }],
  ["cover", { stat_t: "s" }, ["s closed", "s OBSTRUCTED"], {}],
  ["cover", blind, ["p 0", "s open", "s closing"], { position: 99 }],
  ["cover", blind, ["p 255", "s opening", "p 0", "s open"], { position: 100 }],
  ["cover", { tilt_status_t: "t", tilt_max: 180 }, ["t 90"], { tilt: 50 }],
  ["climate", thermostat, ["s cool"], { on: true, mode: "cool" }],
  ["climate", thermostat, ["s off", "s sideways"], {}],
  ["climate", radiator, ["ps boost", "ls 18"], { preset: "boost", target_low: 18 }],
  ["climate", radiator, ["ps boost", "ps None"], { preset: "none" }],
  ["lock", { cmd_t: "c", stat_t: "s", stat_locked: 255, stat_unlocked: 0 }, ["s 255", "s 254"], {}],
  ["binary_sensor", { stat_t: "s" }, ["s OFF", "s fault"], {}],
  [
    "binary_sensor",
    { stat_t: "s", pl_on: "A1B20A", pl_off: "A1B20E" },
    ["s A1B20E", "s 77F001"],
    { on: false },
  ],
  ["siren", { cmd_t: "c", stat_t: "s" }, ['s {"state":"ON"}'], { on: true }],
  ["alarm_control_panel", { cmd_t: "c", stat_t: "s" }, ["s triggered"], { value: "triggered" }],
  ["event", { stat_t: "s", evt_typ: ["ring"] }, ['s {"event_type":"ring"}', "s other"], { value: "ring" }],
  ["sensor", { stat_t: "+/gateway" }, ["north/gateway 0042"], { value: "0042" }],
  [
    "binary_sensor",
    { stat_t: "s", pl_on: false, pl_off: true, val_tpl: "{{ value_json.c }}" },
    ['s {"c":false}'],
    { on: true },
  ],
])("state: %s %j %j", async (kind, keys, messages, state) => {
  const site = await startSite();
  await site.say(at(`${kind}/x`), keys);
  for (const line of messages) await site.say(...line.split(" "));
  expect(site.state(`${kind}.x`)).toEqual(state);
});

test("off_delay ends what a sensor never ends", async () => {
  const site = await startSite();
  const seen = [];
  site.registry.on("report", ({ device, values }) => device.id !== "marker" && seen.push(values.on));
  await site.say(at("binary_sensor/pir"), { stat_t: "pir", off_dly: 0.01 });
  await site.say("pir", "ON");
  await until(() => seen.length === 2);
  expect(seen).toEqual([true, false]);
});

test("a remote's triggers are one device, and each press is an event", async () => {
  const site = await startSite();
  const trigger = (name: string) => ({
    atype: "trigger",
    t: "a",
    pl: name,
    type: "action",
    stype: name,
    dev: { name: "Bedside" },
  });
  await site.say("a", "hold", true);
  for (const name of ["single", "hold"])
    await site.say(at(`device_automation/0x9/action_${name}`), trigger(name));
  const presses = [];
  site.registry.on(
    "report",
    ({ device, values, changed }) =>
      device.kind === "event" && changed.length > 0 && presses.push(values.value),
  );
  expect(site.runtime.devices().slice(1)).toMatchObject([
    { id: "event.0x9", name: "Bedside", doubts: { value: "missing" } },
  ]);
  for (const name of ["single", "single", "", "hold"]) await site.say("a", name);
  expect(presses).toEqual(["single", "single", "hold"]);
  for (const name of ["single", "hold"]) await site.say(at(`device_automation/0x9/action_${name}`), "");
  expect(site.ids()).toEqual([]);
});

test("what cannot be used is listed with the reason, until it is withdrawn", async () => {
  const site = await startSite();
  await site.say(at("camera/porch"), { name: "Porch", t: "x" });
  await site.say(at("switch/bare"), { name: "Bare" });
  await site.say(at("sensor/odd"), { stat_t: "s", val_tpl: "{{ value | mystery }}" });
  const listed = () => site.runtime.parts.links.unsupported().map(({ id, reason }) => `${id}: ${reason}`);
  expect(listed().join("\n")).toMatch(
    /^camera.porch: .*camera.*\nswitch.bare: .*command_topic.*\nsensor.odd: .*mystery/,
  );
  await site.say(at("camera/porch"), "");
  expect(listed()).toHaveLength(2);
});
