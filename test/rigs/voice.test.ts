/** The whole loop on the real models, with real arecord and aplay. The microphone always hears the speaker. */
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { withNoise } from "../../scripts/bench/voice/noise.js";
import { openRoom } from "../../scripts/bench/voice/room.js";
import { loadPerson, prepareVoiceModels } from "../../scripts/bench/voice/voices.js";
import { httpFeature } from "../../src/channels/http/feature.js";
import { automationFeature } from "../../src/harness/automation-feature.js";
import type { Runtime } from "../../src/harness/runtime.js";
import { createRuntime } from "../../src/index.js";
import { defaultModelsFolder } from "../../src/inference/manifest.js";
import { joinSamples, resample, samplesIn } from "../../src/voice/audio/sound.js";
import { readWav, writeWav } from "../../src/voice/audio/wav.js";
import { checkAudio } from "../../src/voice/check-audio.js";
import { speechOnly } from "../../src/voice/recognition/frames.js";
import { createRecogniser, type Recogniser } from "../../src/voice/recognition/recogniser.js";
import { bridleIn } from "../support/cli.js";
import { scratchFolder } from "../support/folder.js";

const devices = {
  skylight: { kind: "cover", name: "Skylight", area: "barn", sim: { state: { position: 0 } } },
  sprinkler: { kind: "switch", name: "Sprinkler", area: "barn", sim: { state: { on: false } } },
  kiln: {
    kind: "switch",
    name: "Oven",
    area: "barn",
    safety: { approval: "always" },
    sim: { state: { on: false } },
  },
  gate: { kind: "lock", name: "Stable Door", area: "barn", sim: { state: { locked: true } } },
  bell: { kind: "binary_sensor", name: "Talk Button", sim: { state: { on: false } } },
  ...Object.fromEntries(
    ["Saddle Room", "Hay Loft", "Wood Shed", "Apple Store", "Tractor Bay"].map((place, index) => [
      `lamp${index}`,
      { kind: "light", name: `${place} Lantern`, area: "barn", sim: { state: { on: true } } },
    ]),
  ),
};
const silence = (durationMs: number) => new Float32Array(samplesIn(durationMs));
const wavOf = (samples: Float32Array, rateHz = 16_000) =>
  writeWav({ samples: resample({ samples, rateHz: 16_000 }, rateHz), rateHz });
const until = <T>(check: () => T) => vi.waitFor(check, { timeout: 60_000, interval: 20 });

let person: Awaited<ReturnType<typeof loadPerson>>;

beforeAll(async () => {
  await prepareVoiceModels();
  person = await loadPerson();
});

describe("in a room", () => {
  const events = [];
  let room: Awaited<ReturnType<typeof openRoom>>;
  let runtime: Runtime;
  let recogniser: Recogniser;
  let state: string;

  beforeAll(async () => {
    room = await openRoom();
    state = mkdtempSync(join(tmpdir(), "bridle-state-"));
    const env = {
      ...room.env,
      BRIDLE_MODELS: defaultModelsFolder(),
      XDG_CACHE_HOME: state,
      XDG_STATE_HOME: state,
    };
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    recogniser = createRecogniser();
    runtime = await createRuntime({
      config: {
        ...{ model: "none", links: { bench: { type: "sim" } }, devices, http: { port: 0 } },
        voice: {
          microphone: "pulse",
          speaker: "pulse:far",
          area: "barn",
          role: "owner",
          button: "bell",
          wake: "okay farmhouse",
          pause: "3s",
        },
      },
      storage: "memory",
      serve: true,
    });
    runtime.on("event", (event) => events.push(event));
    await runtime.start();
    await reaches("ready", 0);
  });

  afterAll(async () => {
    await Promise.all([runtime?.stop(), recogniser?.close()]);
    await room?.close();
    vi.unstubAllEnvs();
    rmSync(state, { recursive: true, force: true });
  });

  const since = (mark: number, type: string) =>
    events
      .slice(mark)
      .filter((event) => event.type === type)
      .map(({ data }) => data);
  const reaches = (wanted: string, mark: number) =>
    until(() => expect(since(mark, "voice").map(({ state }) => state)).toContain(wanted));
  const stateOf = (id: string) => runtime.parts.registry.state(id);
  const transcribe = async (samples: Float32Array) =>
    (await recogniser.transcribe(speechOnly(await recogniser.findSpeech(samples)), [], "careful"))[0].text;

  /** Says it after the echo of the last reply, and waits until the loop gets to `ending`. */
  async function say(speech: string | Float32Array, ending = "answered"): Promise<number> {
    const samples = typeof speech === "string" ? await person(speech) : speech;
    const mark = events.length;
    await room.play(joinSamples([silence(900), samples]));
    await reaches(ending, mark);
    return mark;
  }

  test("a reminder is spoken", async () => {
    const mark = events.length;
    const finish = await room.record();
    const sources = [{ after: "1s", do: { notify: "Feed the horses." } }];
    const caller = { id: "owner", role: "owner", channel: "terminal" };
    await runtime
      .feature(automationFeature)
      .automations.create({ batch: "feed", sources, now: [] }, { caller });
    await reaches("speaking", mark);
    await room.play(silence(3_000));
    expect(await transcribe(finish())).toMatch(/horses/i);
  });

  test("a command in the same breath moves the device, the reply says so, and its echo is not obeyed", async () => {
    const mark = events.length;
    await room.play(await person("Okay farmhouse, open the skylight halfway."));
    const finish = await room.record();
    await reaches("answered", mark);
    expect(await transcribe(finish())).toMatch(/sky ?light.*(50|fifty)/i);
    expect(stateOf("skylight")).toEqual({ position: 50 });

    // Talk with no wake phrase does nothing, and is not recorded anywhere.
    await say(
      joinSamples([
        await person("Close the skylight."),
        silence(900),
        await person("Okay farmhouse, is the sprinkler on?"),
      ]),
    );
    expect(since(mark, "heard").map(({ text }) => text)).toEqual([
      expect.stringMatching(/^open/i),
      expect.stringMatching(/^is the/i),
    ]);
    expect(stateOf("skylight")).toEqual({ position: 50 });
  });

  test("a pause before the duration does not start an untimed run, and a bare stop ends the run", async () => {
    const mark = await say(
      joinSamples([
        await person("Okay farmhouse, run the sprinkler,"),
        silence(1_200),
        await person("for two minutes."),
      ]),
    );
    expect(since(mark, "heard")).toHaveLength(1);
    expect(runtime.parts.safety.timers()).toMatchObject([{ device: "sprinkler" }]);
    await say("Stop it now.");
    expect(stateOf("sprinkler")).toEqual({ on: false });
  });

  test("a button stands for the wake phrase, and an answer needs none; its own 'yes or no' is no answer", async () => {
    const mark = events.length;
    runtime.parts.links.get("bench").change("bell", { on: true });
    await reaches("listening", mark);
    await say("Turn on the oven.", "listening");
    expect(stateOf("kiln")).toEqual({ on: false });
    await say("Yes, please.");
    expect(stateOf("kiln")).toEqual({ on: true });
    expect(since(mark, "heard")).toHaveLength(2);
  });

  test("the stop phrase is heard over a reply", async () => {
    const stop = await person("Stop everything!");
    const mark = await say("Okay farmhouse, which lights are on?", "speaking");
    await room.play(joinSamples([silence(500), stop]));
    await until(() => expect(runtime.parts.safety.emergencyStop.state().latched).toBe(true));
    await reaches("answered", mark);
    // The first reply was cut short, and the second, which speaks of the stop, pressed nothing.
    expect(since(mark, "voice").filter(({ state }) => state === "answered")).toHaveLength(1);
    expect(since(mark, "heard")).toHaveLength(2);
    runtime.releaseStop();
    runtime.parts.alerts.dismiss("left_off");
  });

  test("an unplugged microphone raises an alert, and is taken up again", async () => {
    const mark = events.length;
    const failing = async () =>
      (await checkAudio({ microphone: "pulse", speaker: "pulse" })).filter(({ ok }) => !ok);
    await room.unplug();
    await until(() => expect(runtime.parts.alerts.active()).toMatchObject([{ key: "voice:microphone" }]));
    expect(await failing()).toMatchObject([{ name: "speaker" }, { name: "microphone" }]);
    await room.plugIn();
    await reaches("ready", mark);
    expect(runtime.parts.alerts.active()).toEqual([]);
    // An empty room is pure silence, which the check of the microphone would rightly report.
    expect((await failing()).filter(({ name }) => name !== "microphone")).toEqual([]);
    await say("Okay farmhouse, close the skylight.");
    expect(stateOf("skylight")).toEqual({ position: 0 });
  });

  // The synthesiser adds noise at random, and its reply is heard back here with no list of names.
  test("push-to-talk over HTTP takes a WAV, and counts as a voice", { retry: 2 }, async () => {
    const post = async (body: Buffer) => {
      const response = await fetch(`${runtime.feature(httpFeature).url}/v1/voice?area=barn`, {
        method: "POST",
        headers: { authorization: `Bearer ${runtime.identities.ownerToken}` },
        body,
      });
      return { status: response.status, ...(await response.json()) };
    };
    const opened = await post(wavOf(await person("Open the skylight."), 44_100));
    expect(opened).toMatchObject({
      transcript: expect.stringMatching(/open the skylight/i),
      actions: [{ status: "confirmed" }],
    });
    expect(await transcribe(readWav(Buffer.from(opened.audio, "base64")))).toMatch(/sky ?light/i);

    expect((await post(wavOf(await person("Unlock the stable door.")))).reply).toMatch(
      /another person or channel/,
    );
    expect(stateOf("gate")).toEqual({ locked: true });
    expect(await post(wavOf(silence(1_000)))).toMatchObject({ status: 200, transcript: "", actions: [] });
    expect(await post(Buffer.from("not a sound"))).toMatchObject({ status: 400 });
    expect(await post(wavOf(silence(3_600_000)))).toMatchObject({
      status: 413,
      error: expect.stringMatching(/30 seconds/),
    });
  });

  test("onnxruntime left nothing in the cache or the home folder", () => {
    const written = [state, room.env.HOME].flatMap((folder) => readdirSync(folder, { recursive: true }));
    expect(written.filter((name) => /microsoft|onnx/i.test(String(name)))).toEqual([]);
  });
});

test("bridle eval --audio hears clips in noise, and says yes to an approval", async () => {
  const cases = [
    ["Turn off the hay loft lantern.", { lamp1: { on: false } }],
    ["Unlock the stable door.", { gate: { locked: false } }],
    ["I would like a cup of tea.", {}],
  ];
  const home = {
    devices: Object.entries(devices).map(([id, { sim, area: _area, ...device }]) => ({
      id,
      ...device,
      ...sim,
    })),
  };
  const files = { "homes/barn.json": JSON.stringify(home), "cases.jsonl": "" };
  for (const [id, [text, changes]] of cases.entries()) {
    files[`${id}.wav`] = wavOf(
      withNoise(joinSamples([silence(500), await person(text), silence(500)]), "fan", 10),
    );
    files["cases.jsonl"] +=
      `${JSON.stringify({ id, home: "barn", audio: `${id}.wav`, expect: { changes } })}\n`;
  }
  const { stdout, stderr } = await bridleIn(scratchFolder(files)).run(
    "eval",
    "cases.jsonl",
    "--audio",
    "--json",
    "--model",
    "none",
  );
  expect(stderr).toBe("");
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toMatchObject([
    { pass: true, transcript: expect.stringMatching(/lantern/i) },
    { pass: true },
    { pass: true, commands: 0, transcript: expect.stringMatching(/tea/i) },
  ]);
});
