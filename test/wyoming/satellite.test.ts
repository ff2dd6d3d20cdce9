/** Bridle's end of a satellite's connection, against a stand-in. The rig has the real one. */
import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { readEvents, writeEvent } from "../../src/voice/wyoming/events.js";
import { Satellite } from "../../src/voice/wyoming/satellite.js";
import { startBarn } from "../voice/site.js";

async function connectSatellite(info: object = { satellite: { area: "Porch" } }) {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const satellite = new Satellite({ host: "127.0.0.1", port: server.address().port });
  const on = { samples: vi.fn(), ready: vi.fn(), gap: vi.fn() };
  const recording = satellite.record(on);
  onTestFinished(recording.kill);
  const [socket] = await once(server, "connection");
  server.close();
  const received = [];
  void (async () => {
    for await (const event of readEvents(socket)) received.push(event);
  })().catch(() => {});
  writeEvent(socket, "info", info);
  const send = (type: string, data?: object, payload?: Buffer) => writeEvent(socket, type, data, payload);
  const types = () => received.map(({ type }) => type).filter((type) => type !== "describe");
  return { satellite, on, recording, socket, received, send, types };
}
const until = <T>(check: () => T) => vi.waitFor(check, 10_000);

test("one that woke by itself streams until the conversation is over, and one that Bridle woke is told so", async () => {
  const { satellite, on, send, types } = await connectSatellite();
  send("run-pipeline", { start_stage: "asr" });
  send("ping");
  send("audio-chunk", { rate: 16_000, width: 2, channels: 2 }, Buffer.alloc(400));
  await until(() => expect(on.samples).toHaveBeenCalledWith(new Float32Array(100)));
  expect([satellite.area, on.gap.mock.calls, on.ready.mock.calls.length]).toEqual(["Porch", [[true]], 1]);
  for (const isConversing of [true, false, false, true]) satellite.setConversing(isConversing);
  await until(() => expect(types()).toEqual(["run-satellite", "pong", "transcript", "detection"]));
});

test("a long reply is sent as it plays, so that a stop cuts it short", async () => {
  const { satellite, on, types, received } = await connectSatellite();
  await until(() => expect(on.ready).toHaveBeenCalled());
  const player = satellite.play();
  player.write(new Float32Array(60 * 22_050));
  await until(() => expect(types()).toContain("audio-chunk"));
  player.kill();
  await player.ended;
  await until(() => expect([types()[1], types().at(-1)]).toEqual(["audio-start", "audio-stop"]));
  expect(received.reduce((sum, { payload }) => sum + payload.length, 0)).toBeLessThan(20 * 44_100);
});

test("the end of a connection comes with its cause", async () => {
  expect(await (await connectSatellite({ tts: [] })).recording.ended).toMatch(/no satellite/);
  const garbled = await connectSatellite();
  garbled.socket.write("SSH-2.0\n");
  expect(await garbled.recording.ended).toMatch(/not a Wyoming event/);
  const { socket, recording, satellite, on } = await connectSatellite();
  socket.end();
  expect([await recording.ended, satellite.isConnected]).toEqual([expect.stringMatching(/closed/), false]);
  expect(await satellite.record(on).ended).toMatch(/nothing listens/);
});

test.each([
  [{ host: "tcp://pi:10700" }, /satellites.hall.host: .*port under "port"/],
  [{ host: "pi", area: "attic" }, /satellites.hall.area: there is no area/],
  [{ host: "pi", role: "boss" }, /satellites.hall.role: there is no role/],
])("the satellite %j is refused", async (hall, problem) => {
  await expect(startBarn({ voice: { satellites: { hall } } })).rejects.toThrow(problem);
});
