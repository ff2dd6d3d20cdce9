/** The link, the announcer and Wyoming against a real Home Assistant with its demo home. `.ci/home-assistant` installs it. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { loadPerson, prepareVoiceModels } from "../../scripts/bench/voice/voices.js";
import { startBridle as runAgain, runBridle } from "../../scripts/firmware/running-bridle.js";
import { launchHomeAssistant } from "../../scripts/home-assistant/running.js";
import { wyomingFeature } from "../../src/channels/wyoming/feature.js";
import { kinds } from "../../src/devices/device.js";
import { recordingRateHz } from "../../src/voice/audio/sound.js";
import { writeWav } from "../../src/voice/audio/wav.js";
import { startBridle, stoppedAtEnd, until } from "../mqtt/site.js";
import { startMosquitto } from "../support/broker.js";
import { scratchFolder } from "../support/folder.js";

const folder = mkdtempSync(join(tmpdir(), "bridle-home-assistant-"));
let house: Awaited<ReturnType<typeof launchHomeAssistant>>;

beforeAll(async () => {
  house = await launchHomeAssistant(folder);
  await house.finishStarting();
  const ids = (await house.ask("get_states")).map(({ entity_id }) => entity_id);
  await house.expose(ids.filter((id) => id !== "group.all_locks"));
}, 900_000);

afterEach(({ task }) => {
  if (task.result.state === "fail") console.log(house.logged.slice(-40).join("\n"));
});

afterAll(async () => {
  await house?.stop();
  rmSync(folder, { recursive: true, force: true });
});

const links = (token = house.token) => ({ house: { type: "home_assistant", url: house.url, token } });
const entity = (id: string) => house.rest(`states/${id}`);
const becomes = (id: string, state: string) =>
  vi.waitUntil(async () => (await entity(id).catch(() => ({}))).state === state, {
    timeout: 60_000,
    interval: 50,
  });
const call = (service: string, entity_id: string, data = {}) =>
  house.rest(`services/${service.replace(".", "/")}`, { entity_id, ...data });
const update = (entity_id: string, changes: object) =>
  house.ask("config/entity_registry/update", { entity_id, ...changes });

async function connect(config = {}, options = {}) {
  const bridle = await startBridle({ links: links(), ...config }, options);
  await until(() => bridle.runtime.parts.links.status().every(({ connected }) => connected));
  return bridle;
}

/** What is set, and the state and attributes that Home Assistant must then have. */
const commands: Record<string, [set: object, state: string, attributes?: object][]> = {
  "light.bed_light": [
    [{ brightness: 40, color_temp: 3_000 }, "on", { brightness: 102, color_temp_kelvin: 3_000 }],
    [{ on: true }, "on"],
    [{ on: false }, "off"],
    [{ on: false }, "off"],
  ],
  "light.workroom_lamps": [[{ on: false }, "off"]],
  "switch.ac": [
    [{ on: true }, "on"],
    [{ on: false }, "off"],
  ],
  "input_boolean.guest_mode": [[{ on: false }, "off"]],
  "siren.siren": [[{ on: false }, "off"]],
  "fan.living_room_fan": [
    [{ speed: 50, oscillating: true }, "on", { percentage: 66, oscillating: true }],
    [{ preset: "sleep" }, "on", { preset_mode: "sleep" }],
    [{ on: false }, "off"],
  ],
  "cover.kitchen_window": [[{ position: 100 }, "open"]],
  "cover.living_room_window": [[{ tilt: 60 }, "open", { current_tilt_position: 60 }]],
  "lock.kitchen_door": [[{ locked: true }, "locked"]],
  "climate.hvac": [
    [{ on: true, target_temperature: 23.5 }, "cool", { temperature: 23.5 }],
    [
      { mode: "heat", fan_mode: "auto_low", swing: "auto" },
      "heat",
      { fan_mode: "auto_low", swing_mode: "auto" },
    ],
    [{ on: false }, "off"],
  ],
  "climate.ecobee": [
    [{ target_low: 19, preset: "eco" }, "heat_cool", { target_temp_low: 19, target_temp_high: 24 }],
  ],
  "water_heater.demo_water_heater_celsius": [
    [{ mode: "gas", target_temperature: 50 }, "gas", { temperature: 50 }],
    [{ on: false }, "off"],
  ],
  "humidifier.hygrostat": [
    [{ target_humidity: 45, mode: "eco" }, "on", { humidity: 45, mode: "eco" }],
    [{ on: false }, "off"],
  ],
  "vacuum.demo_vacuum_0_ground_floor": [
    [{ action: "start" }, "cleaning"],
    [{ action: "stop" }, "idle"],
  ],
  "media_player.walkman": [
    [{ playback: "paused", volume: 30, muted: true }, "paused", { volume_level: 0.3, is_volume_muted: true }],
    [{ on: false }, "off"],
  ],
  "number.volume": [[{ value: 7 }, "7.0"]],
  "input_number.noise_allowance": [[{ value: 3 }, "3.0"]],
  "select.speed": [[{ value: "light_speed" }, "light_speed"]],
};

test("every kind of the demo home is read and set", async () => {
  const alarm = "alarm_control_panel.security";
  const bridle = await connect({
    devices: {
      [alarm]: { kind: "alarm_control_panel", home_assistant: { pin: "1234" } },
      "climate.heatpump": { unit: "°F" },
      "sensor.outside_temperature": { unit: "°F" },
    },
  });
  const { registry, set, state } = bridle;
  const reads = (id: string, field: string, value: unknown) =>
    until(() => registry.value(id, field) === value);
  const status = async (...args) => (await set(...args)).status;
  expect(new Set(registry.devices().map(({ kind }) => kind))).toEqual(new Set(kinds));
  expect(registry.value("sensor.outside_temperature", "value")).toBeCloseTo(60.08);
  expect(registry.value("binary_sensor.movement_backyard", "on")).toBe(true);

  const inTurn = Object.entries(commands).map(([id, steps]) => async () => {
    for (const [values, state, attributes = {}] of steps) {
      expect([id, values, await set(id, values)]).toMatchObject([id, values, { status: "confirmed" }]);
      expect(await entity(id)).toMatchObject({ entity_id: id, state, attributes });
    }
  });
  const others = [
    async () => {
      expect(await status("cover.hall_window", { position: 30 })).toMatch(/sent|confirmed/);
      await reads("cover.hall_window", "position", 30);
    },
    async () => {
      expect(await status("valve.orchard", { position: 100 })).toBe("sent");
      await reads("valve.orchard", "position", 100);
    },
    async () => {
      expect(await status(alarm, { action: "arm_home" })).toBe("sent");
      await reads(alarm, "value", "armed_home");
      expect(await status(alarm, { action: "disarm" })).toBe("needs_approval");
    },
    async () => {
      void set("lock.poorly_installed_door", { locked: true });
      await until(() => bridle.runtime.parts.alerts.get("jammed:lock.poorly_installed_door"));
    },
    async () => {
      expect(await status("climate.heatpump", { target_temperature: 68.9 })).toBe("confirmed");
      expect((await entity("climate.heatpump")).attributes.temperature).toBe(20.5);
      expect(state("climate.heatpump").current_temperature).toBe(77);
    },
    async () => {
      expect(await status("light.kitchen_lights", { color: "blue" })).toBe("sent");
      expect((await entity("light.kitchen_lights")).attributes.hs_color).toEqual([240, 100]);
      await set("media_player.kitchen", { track: { by: 1 } });
      expect((await entity("media_player.kitchen")).attributes.media_track).toBe(2);
      // Home Assistant only supposes this one's state.
      expect(await status("switch.decorative_lights", { on: false })).toBe("sent");
      expect(registry.reading("switch.decorative_lights", "on")).toMatchObject({
        value: false,
        source: "assumed",
      });
    },
    async () => {
      expect(await status("button.push", { press: true })).toBe("sent");
      // Its id depends on the order in which the demo's platforms happen to start.
      await reads(registry.devices().find(({ kind }) => kind === "event").id, "value", "pressed");
    },
  ];
  await Promise.all([...inTurn, ...others].map((run) => run()));
  await set("script.wake_up", { press: true });
  await reads("input_boolean.guest_mode", "on", true);
  await set("scene.reading", { press: true });
  await reads("light.bed_light", "on", true);

  expect(await status("lock.front_door", { locked: false })).toBe("needs_approval");
  expect(await status("cover.garage_door", { position: 100 })).toBe("needs_approval");
  for (const id of ["cover.all_openings", "scene.arriving"]) expect(registry.device(id)).toBeUndefined();
  expect((await entity("lock.front_door")).state).toBe("locked");
  expect((await entity("cover.garage_door")).state).toBe("closed");
});

test("a wrong token and a plain user's token are each named", async () => {
  for (const [token, words] of [
    ["not-the-token", /did not accept the token/],
    [house.userToken, /no administrator/],
  ]) {
    const { runtime } = await startBridle({ links: links(token) });
    expect(await until(() => runtime.parts.links.problem("house"))).toMatch(words);
    await runtime.stop();
  }
});

test("a sensor that repeats its value stays fresh, and one that is silent does not", async () => {
  const report = (id: string) =>
    house.rest(`states/${id}`, { state: "80", attributes: { unit_of_measurement: "%" } });
  await Promise.all(["sensor.steady", "sensor.silent"].map(report));
  await new Promise((resolve) => setTimeout(resolve, 1_500));
  await report("sensor.steady");
  const { registry } = await connect({ devices: { "sensor.steady": {}, "sensor.silent": {} } });
  const [steadyMs, silentMs] = ["sensor.steady", "sensor.silent"].map(
    (id) => registry.reading(id, "value").wallMs,
  );
  expect(steadyMs - silentMs).toBeGreaterThan(1_400);
});

test("an entity is renamed, moved, hidden and removed, also while it runs", async () => {
  const { registry, set, runtime } = await connect();
  const { floor_id } = await house.ask("config/floor_registry/create", {
    name: "Annex",
    aliases: ["Granny Flat"],
  });
  const { area_id } = await house.ask("config/area_registry/create", {
    name: "Snug",
    aliases: ["Den"],
    floor_id,
  });
  await update("light.ceiling_lights", { name: "Chandelier", aliases: ["Big Sparkly"], area_id });
  await until(() => registry.device("light.ceiling_lights").area === area_id);
  for (const [text, state] of [
    ["turn off the big sparkly", "off"],
    ["turn on the lights in the den", "on"],
    ["turn off the lights in the granny flat", "off"],
    ["turn on the chandelier", "on"],
  ]) {
    await runtime.ask({ text });
    expect([text, (await entity("light.ceiling_lights")).state]).toEqual([text, state]);
  }
  await update("light.ceiling_lights", { hidden_by: "user" });
  await until(() => registry.device("light.ceiling_lights").hidden);

  for (const id of ["switch.ac", "light.bed_light"]) await set(id, { on: false });
  for (const id of ["switch.ac", "light.bed_light"])
    expect(await set(id, { on: true }, { for: "3s" })).toMatchObject({ status: "confirmed" });
  await house.expose(["switch.ac"], false);
  await update("light.bed_light", { new_entity_id: "light.bedside" });
  await Promise.all([becomes("switch.ac", "off"), becomes("light.bedside", "off")]);
  await until(() => !registry.device("switch.ac") && !registry.device("light.bed_light"));
  await until(() => registry.value("light.bedside", "on") === false);

  await house.ask("config/entity_registry/remove", { entity_id: "light.kitchen_lights" });
  await until(() => !registry.device("light.kitchen_lights"));
  expect(runtime.parts.alerts.active().filter(({ key }) => !key.startsWith("jammed"))).toEqual([]);
});

test("Bridle is killed in a timed run, and pays the off although the entity was hidden meanwhile", async () => {
  const site = scratchFolder();
  await house.expose(["switch.ac"]);
  let bridle = await runBridle(site, { links: links() });
  onTestFinished(() => bridle.kill("SIGTERM"));
  await bridle.logged("link");
  const outcome = await bridle.request("/v1/devices/switch.ac", { set: { on: true }, for: "3s" });
  expect(outcome).toMatchObject({ status: "confirmed" });
  await bridle.kill("SIGKILL");
  await house.expose(["switch.ac"], false);
  expect((await entity("switch.ac")).state).toBe("on");
  bridle = await runAgain(site);
  await becomes("switch.ac", "off");
});

test("Home Assistant restarts in a timed run: nothing is queued, and the off goes out while it is still starting", async () => {
  // This one is restored as it was left, so only Bridle can switch it off.
  const heater = "input_boolean.guest_mode";
  const { registry, set, runtime } = await connect();
  await call("input_boolean.turn_off", heater);
  await until(() => registry.value(heater, "on") === false);
  expect(await set(heater, { on: true }, { for: "3s" })).toMatchObject({ status: "confirmed" });
  await house.stop();
  await until(() => registry.presence(heater) === "unavailable");
  expect(await set("fan.ceiling_fan", { on: true })).toMatchObject({ status: "refused" });
  await until(() => runtime.parts.alerts.get(`unsafe:${heater}`));

  house = await launchHomeAssistant(folder);
  await becomes(heater, "off");
  expect((await entity(heater)).context.user_id).toEqual(expect.any(String));
  expect(runtime.parts.links.problem("house")).toMatch(/still starting/);
  await house.finishStarting();
  await until(
    () => runtime.parts.links.status()[0].connected && !runtime.parts.alerts.get(`unsafe:${heater}`),
  );
  expect((await entity("fan.ceiling_fan")).state).toBe("off");
  expect(registry.value("sensor.outside_humidity", "value")).toBe(54);
});

test("what only Bridle knows is offered over MQTT, with its controllers and the stop, and nothing comes round again", async () => {
  const broker = stoppedAtEnd(await startMosquitto());
  const sim = (kind: string, name: string, state: object, rest = {}) => ({
    kind,
    name,
    link: "bench",
    sim: { state },
    ...rest,
  });
  const { registry, runtime, state } = await connect(
    {
      name: "shed",
      links: {
        ...links(),
        bench: { type: "sim" },
        broker: { type: "mqtt", url: broker.url, discovery: true },
      },
      devices: {
        mister: {
          kind: "switch",
          name: "Mister",
          link: "broker",
          mqtt: { command_topic: "mister", optimistic: true },
        },
        warmer: sim("switch", "Warmer", { on: false }),
        probe: sim("sensor", "Probe", { value: 10 }, { unit: "°C" }),
      },
      automations: { frost: { name: "Frost", keep: { sensor: "probe", above: 5, raise: "warmer" } } },
      home_assistant: { role: "owner" },
    },
    { serve: true },
  );
  const count = registry.devices().length;
  await house.addIntegration("mqtt", { broker: "127.0.0.1", port: Number(new URL(broker.url).port) });
  const offered = [
    ...["binary_sensor.bridle_shed_stopped", "button.bridle_shed_emergency_stop", "number.frost_keep_above"],
    ...["sensor.probe", "switch.frost_running", "switch.mister", "switch.warmer"],
  ];
  await becomes("sensor.probe", "10");
  await becomes("switch.frost_running", "on");
  await house.expose(offered);

  await call("switch.turn_on", "switch.mister");
  await until(() => state("mister").on);
  await call("number.set_value", "number.frost_keep_above", { value: 15 });
  await Promise.all([becomes("switch.warmer", "on"), becomes("number.frost_keep_above", "15")]);
  await call("switch.turn_off", "switch.frost_running");
  await Promise.all([becomes("switch.warmer", "off"), becomes("switch.frost_running", "off")]);
  await call("button.press", "button.bridle_shed_emergency_stop");
  await Promise.all([becomes("binary_sensor.bridle_shed_stopped", "on"), becomes("switch.mister", "off")]);
  runtime.releaseStop();
  await becomes("binary_sensor.bridle_shed_stopped", "off");

  const rows = await house.ask("config/entity_registry/list");
  expect(rows.flatMap(({ platform, entity_id }) => (platform === "mqtt" ? entity_id : [])).sort()).toEqual(
    offered,
  );
  expect(registry.devices()).toHaveLength(count);
  expect(house.logged.filter((line) => /^(ERROR|WARNING).*(mqtt|template)/.test(line))).toEqual([]);
});

test("a sentence and a WAV go through Home Assistant's own pipeline to Bridle and back", async () => {
  await prepareVoiceModels();
  const lamps = ["light.office_rgbw_lights", "light.entrance_color_white_lights"];
  const lampStates = async () => (await Promise.all(lamps.map(entity))).map(({ state }) => state);
  for (const [index, name] of ["Study", "Porch"].entries()) {
    const { area_id } = await house.ask("config/area_registry/create", { name });
    await house.ask("rig/satellite", { area_id });
    await update(lamps[index], { area_id });
    await call("light.turn_on", lamps[index]);
  }
  const [person, { runtime }] = await Promise.all([
    loadPerson(),
    connect({ wyoming: { port: 0 } }, { serve: true }),
  ]);
  await house.addIntegration("wyoming", { host: "127.0.0.1", port: runtime.feature(wyomingFeature).port });
  const { pipeline } = await house.addPipeline();
  const say = (text: string, conversation_id?: string) =>
    house.runPipeline(text, { pipeline, conversation_id });
  const { conversation_id, response } = await say("set the ceiling fan to high");
  expect(response.speech.plain.speech).toMatch(/Ceiling Fan/);
  expect(await entity("fan.ceiling_fan")).toMatchObject({ state: "on", attributes: { percentage: 100 } });
  await say("turn it off", conversation_id);
  expect((await entity("fan.ceiling_fan")).state).toBe("off");
  for (const text of ["unlock the front door", "yes"]) await say(text, conversation_id);
  expect(runtime.parts.approvals.pending()).toHaveLength(1);
  expect((await entity("lock.front_door")).state).toBe("locked");

  // Typed, it comes from no satellite, and so from no room.
  expect((await say("turn off the lights")).response.speech.plain.speech).toMatch(/Which/);
  expect(await lampStates()).toEqual(["on", "on"]);
  await house.ask("assist_pipeline/pipeline/set_preferred", { pipeline_id: pipeline });
  const wav = writeWav({ samples: await person("Turn off the lights."), rateHz: recordingRateHz });
  const sound = wav.subarray(wav.indexOf("data") + 8).toString("base64");
  const events = await house.ask("rig/satellite", { area_id: "study", sound });
  expect(events["stt-end"]?.stt_output.text, JSON.stringify(events)).toMatch(/turn off the lights/i);
  expect(await lampStates()).toEqual(["off", "on"]);
  const spoken = await fetch(new URL(events["tts-end"].tts_output.url, house.url));
  expect(spoken.headers.get("content-type")).toBe("audio/mpeg");
  expect((await spoken.arrayBuffer()).byteLength).toBeGreaterThan(5_000);
});
