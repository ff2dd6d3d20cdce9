/** The server over real connections. Where sound is sent, the models are scripted: the rig has the real ones. */
import { expect, onTestFinished, test, vi } from "vitest";
import { Speech } from "../../src/channels/voice/speech.js";
import { wyomingFeature } from "../../src/channels/wyoming/feature.js";
import { createRuntime } from "../../src/index.js";
import { scratchFolder } from "../support/folder.js";
import { connectTo } from "./client.js";

const light = (name: string, area: string) => ({ kind: "light", name, area, sim: { state: { on: false } } });
const devices = {
  lantern: light("Lantern", "barn"),
  sconce: light("Sconce", "porch"),
  door: { kind: "lock", name: "Stable Door", area: "barn", sim: { state: { locked: true } } },
};
const format = { rate: 16_000, width: 2, channels: 1 };

async function startServer(wyoming: object = {}, rest: object = {}) {
  vi.stubEnv("XDG_STATE_HOME", scratchFolder());
  onTestFinished(() => void vi.unstubAllEnvs());
  const site = { model: "none", links: { bench: { type: "sim" } }, devices, http: { port: 0 } };
  const config = { ...site, wyoming: { port: 0, ...wyoming }, ...rest };
  const runtime = await createRuntime({ config, storage: "memory", serve: true });
  onTestFinished(() => runtime.stop());
  const logged = [];
  runtime.on("event", ({ type, data }) => type === "wyoming" && logged.push(data));
  await runtime.start();
  const { port } = runtime.feature(wyomingFeature);
  return {
    ...{ runtime, port, logged },
    state: (id: string) => runtime.parts.registry.state(id),
    /** On a connection of its own, as Home Assistant does. */
    async say(text: string, context: object = { conversation_id: "one" }) {
      const { type, data } = await (await connectTo(port)).request("transcript", { text, context });
      return { type, ...data };
    },
    async transcribe(text: string, unsure: boolean) {
      const spy = vi.spyOn(Speech.prototype, "transcribe").mockResolvedValue({ text, unsure, isPin: false });
      onTestFinished(() => spy.mockRestore());
      const client = await connectTo(port);
      client.send("transcribe", { language: "en-GB" });
      client.send("audio-chunk", format, Buffer.alloc(3_200));
      return { ...(await client.request("audio-stop")), speaker: spy.mock.lastCall?.[1] };
    },
  };
}

test("it describes an agent, speech to text and text to speech, and ignores what it does not know", async () => {
  const client = await connectTo((await startServer()).port);
  client.send("select-program", { name: "Bridle" });
  const { data } = await client.request("describe");
  expect(
    [data.handle[0].models, data.asr[0].models, data.tts[0].voices].map(([one]) => one.languages),
  ).toEqual([["en", "de", "zh"], ["en"], ["en"]]);
  expect(await client.request("ping", { text: "a" })).toMatchObject({ type: "pong", data: { text: "a" } });
});

test("a conversation is a session, across connections", async () => {
  const { say, state } = await startServer();
  expect(await say("turn on the lantern")).toMatchObject({
    type: "handled",
    context: { conversation_id: "one" },
  });
  await say("turn it off", { conversation_id: "another" });
  expect(state("lantern").on).toBe(true);
  await say("turn it off");
  expect(state("lantern").on).toBe(false);
});

test.each([
  [{}, { area: "Porch" }, [false, true]],
  [{ area: "barn" }, {}, [true, false]],
  [
    { area: "barn", areas: { "assist_satellite.a": "porch" } },
    { satellite_id: "assist_satellite.a" },
    [false, true],
  ],
  [{ area: "barn" }, { area: "attic" }, [false, false]],
])("with %j, the room comes from %j", async (config, context, expected) => {
  const { say, state } = await startServer(config);
  await say("turn on the light", context);
  expect([state("lantern").on, state("sconce").on]).toEqual(expected);
});

test("a yes opens no lock, even for an owner, and a viewer moves nothing", async () => {
  const owner = await startServer({ role: "owner" });
  expect((await owner.say("unlock the stable door")).text).toMatch(/approv/i);
  await owner.say("yes");
  expect(owner.state("door").locked).toBe(true);
  const viewer = await startServer({ role: "viewer" });
  expect((await viewer.say("turn on the lantern")).type).toBe("not-handled");
  expect(viewer.state("lantern").on).toBe(false);
});

test("a doubtful transcript is read back when it returns as text, and so is a doubtful yes", async () => {
  const { say, state, transcribe } = await startServer();
  expect((await transcribe("Turn on the lantern.", true)).data.text).toBe("Turn on the lantern.");
  expect(await say(" turn on the lantern")).toMatchObject({
    text: expect.stringMatching(/^Did you say/),
    continue_conversation: true,
  });
  expect((await transcribe("Yes.", true)).speaker.session).toBe("one");
  await say("Yes.");
  expect(state("lantern").on).toBe(false);
  await transcribe("Yes.", false);
  await say("Yes.");
  expect(state("lantern").on).toBe(true);
});

test("a recording that comes a sample at a time is heard whole and in order", async () => {
  const spy = vi.spyOn(Speech.prototype, "transcribe").mockResolvedValue({ text: "", unsure: false });
  onTestFinished(() => spy.mockRestore());
  const client = await connectTo((await startServer()).port);
  for (const high of [0x10, 0x20, 0x40]) client.send("audio-chunk", format, Buffer.from([0, high]));
  await client.request("audio-stop");
  expect([...spy.mock.lastCall[0]]).toEqual([0.125, 0.25, 0.5]);
});

test("a doubt outlasts the runtime that had it, and the port is free again at once", async () => {
  const first = await startServer();
  await first.transcribe("Turn on the sconce.", true);
  await connectTo(first.port);
  await first.runtime.stop();
  const second = await startServer({ port: first.port });
  expect((await second.say("Turn on the sconce.")).text).toMatch(/^Did you say/);
});

test("only a listed address gets in, and the log says once how to list another", async () => {
  const { port, logged } = await startServer({ allow: ["127.0.0.2", "127.1.0.0/16"] });
  const answers = [];
  for (const from of ["127.0.0.1", "127.0.0.2", "127.1.2.3", "127.0.0.3", "127.0.0.3"])
    answers.push((await (await connectTo(port, from)).request("describe"))?.type);
  expect(answers).toEqual(["info", "info", "info", undefined, undefined]);
  expect(logged).toEqual([
    { address: "127.0.0.3", problem: expect.stringMatching(/127.0.0.3 to wyoming.allow/) },
  ]);
});

test("a client past the limit is turned away, and gets in when another has left", async () => {
  const { port } = await startServer();
  const clients = await Promise.all(Array.from({ length: 32 }, () => connectTo(port)));
  const describe = async () => (await (await connectTo(port)).request("describe"))?.type;
  expect(await describe()).toBeUndefined();
  clients[0].socket.end();
  await vi.waitFor(async () => expect(await describe()).toBe("info"), 10_000);
});

test("turns and recordings are held to the configured rate", async () => {
  const { say, transcribe } = await startServer({}, { admission: { burst: 1, per_second: 0.001 } });
  await say("is the lantern on");
  expect(await say("is the lantern on")).toMatchObject({
    type: "not-handled",
    text: expect.stringMatching(/busy/),
  });
  await transcribe("Hello.", false);
  expect(await transcribe("Hello.", false)).toMatchObject({ type: "error", data: { code: "busy" } });
});

test.each([
  ["audio-chunk", { ...format, rate: 8_000 }, 2 ** 19, /at most 30 seconds/],
  ["audio-chunk", { ...format, rate: 1 }, 2, /audio-chunk.rate/],
  ["transcribe", { language: "de" }, 0, /English only/],
  ["synthesize", { text: 5 }, 0, /synthesize.text/],
])("a bad %s %j gets its cause, and the connection ends", async (type, data, bytes, cause) => {
  const client = await connectTo((await startServer()).port);
  client.send(type, data, Buffer.alloc(bytes));
  expect(await client.next()).toMatchObject({ type: "error", data: { text: expect.stringMatching(cause) } });
  expect(await client.next()).toBeUndefined();
});

test("a client that stops sending still gets its answer", async () => {
  const client = await connectTo((await startServer()).port);
  client.socket.end('{"type":"transcript","data":{"text":"turn on the lantern"}}\n');
  expect((await client.next()).type).toBe("handled");
});

test.each([
  [{ allow: "0.0.0.0/0" }, /wyoming.allow.*prefix of at least 8/],
  [{ allow: "homeassistant.local" }, /wyoming.allow.*expected an address/],
  [{ role: "operater" }, /wyoming.role: .*did you mean "operator"/],
  [{ areas: { a: "attic" } }, /wyoming.areas.a: there is no area/],
])("the config %j is refused", async (config, problem) => {
  await expect(startServer(config)).rejects.toThrow(problem);
});

test("a port in use is named", async () => {
  await expect(startServer({ port: (await startServer()).port })).rejects.toThrow(
    /wyoming.port.*another program/,
  );
});

test("a malformed transcript gets an error and is hung up on, and one that is too long is only not handled", async () => {
  const client = await connectTo((await startServer()).port);
  expect((await client.request("transcript", { text: "on ".repeat(15_000) })).type).toBe("not-handled");
  expect((await client.request("transcript", { text: 7 })).type).toBe("error");
  expect(await client.next()).toBeUndefined();
});
