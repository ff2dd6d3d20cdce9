/** The real models, against the reference Wyoming client and the makers' satellite. */
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { loadPerson, prepareVoiceModels } from "../../scripts/bench/voice/voices.js";
import { voiceFeature } from "../../src/channels/voice/feature.js";
import { wyomingFeature } from "../../src/channels/wyoming/feature.js";
import { createRuntime } from "../../src/index.js";
import { joinSamples, samplesIn } from "../../src/voice/audio/sound.js";
import { openRoom, pythonWith } from "../wyoming/room.js";

const off = { sim: { state: { on: false } } };
const devices = {
  lantern: { kind: "light", name: "Lantern", area: "barn", ...off },
  sconce: { kind: "light", name: "Sconce", area: "porch", ...off },
  skylight: { kind: "cover", name: "Skylight", sim: { state: { position: 0 } } },
};
const until = <T>(check: () => T) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

const data = mkdtempSync(join(tmpdir(), "bridle-wyoming-"));
let [barn, porch, person, runtime] = [];
let events = [];

const logged = (type: string) => events.filter((event) => event.type === type).map((event) => event.data);
const reaches = (caller: string, state: string, count = 1) =>
  until(() => {
    const all = logged("voice").filter(
      (data) => data.caller === `satellite:${caller}` && data.state === state,
    );
    expect(all.length).toBeGreaterThanOrEqual(count);
  });
const stateOf = (id: string) => runtime.parts.registry.state(id);
/** After a pause, in which the echo of the last reply dies away. */
const spoken = async (text: string) => joinSamples([new Float32Array(samplesIn(600)), await person(text)]);

async function start() {
  const satellites = { barn: barn.address, porch: porch.address };
  runtime = await createRuntime({
    config: {
      ...{ model: "none", links: { bench: { type: "sim" } }, devices, data, http: { port: 0 } },
      voice: { microphone: "none", speaker: "none", pause: "600ms", satellites },
      wyoming: { port: 0 },
    },
    serve: true,
  });
  runtime.on("event", (event) => events.push(event));
  await runtime.start();
  await Promise.all([reaches("barn", "ready"), reaches("porch", "ready")]);
}

beforeAll(async () => {
  await prepareVoiceModels();
  barn = await openRoom({ rate: 48_000 });
  porch = await openRoom({ hasWakeWord: true });
  [person] = await Promise.all([loadPerson(), start()]);
});

afterAll(async () => {
  await runtime?.stop();
  for (const room of [barn, porch]) room?.close();
  rmSync(data, { recursive: true, force: true });
});

test("the reference client has a sentence spoken, transcribed and carried out", async () => {
  const args = [
    "test/rigs/wyoming-client.py",
    runtime.feature(wyomingFeature).port,
    "Open the skylight halfway.",
  ];
  const { stdout } = await promisify(execFile)("python3", args, { env: pythonWith("wyoming==1.11.0") });
  expect(JSON.parse(stdout)).toEqual({
    programs: ["Bridle", "Bridle", "Bridle"],
    rate: 22_050,
    text: expect.stringMatching(/skylight/i),
    reply: expect.stringMatching(/Skylight.*50/),
  });
  expect(stateOf("skylight").position).toBe(50);
});

test("a sentence that two satellites hear is carried out once, in the room of the louder", async () => {
  const command = await spoken("Computer, turn on the light.");
  events = [];
  porch.wake();
  porch.say(command, 0.2);
  barn.say(command);
  await Promise.all([reaches("porch", "listening"), reaches("barn", "answered")]);
  expect(logged("heard").map(({ caller }) => caller)).toEqual(["satellite:barn"]);
  expect([stateOf("lantern").on, stateOf("sconce").on, porch.playedSeconds()]).toEqual([true, false, 0]);
});

test("a satellite with its own wake word wakes again, and the answer to a question needs none", async () => {
  const [command, yes] = [
    await spoken("Remind me in three seconds about eggs."),
    await spoken("Yes please."),
  ];
  events = [];
  porch.wake();
  porch.say(command);
  await reaches("porch", "listening", 2);
  porch.say(yes);
  await until(() => expect(logged("automation_created")).toMatchObject([{ caller: "satellite:porch" }]));
});

test("that reminder is spoken where it was set, after both Bridle and the satellite have restarted", async () => {
  porch.switchOff();
  await until(() =>
    expect(logged("alert")).toMatchObject([{ key: "voice:satellite:porch", state: "raised" }]),
  );
  await runtime.stop();
  for (const room of [barn, porch]) room.takePlayed();
  events = [];
  const starting = start();
  await reaches("barn", "ready");
  porch.switchOn();
  await starting;
  expect(runtime.parts.alerts.active()).toEqual([]);

  let seconds = 0;
  await vi.waitFor(
    () => {
      const before = seconds;
      seconds = porch.playedSeconds();
      expect(seconds > 0.5 && seconds === before).toBe(true);
    },
    { timeout: 60_000, interval: 1_000 },
  );
  const caller = { id: "rig", role: "viewer", channel: "voice" };
  const { text } = await runtime.feature(voiceFeature).speech.transcribe(porch.takePlayed(), { caller });
  expect([text, barn.playedSeconds()]).toEqual([expect.stringMatching(/eggs/i), 0]);
});
