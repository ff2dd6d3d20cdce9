import { once } from "node:events";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { startBuiltInBroker } from "../../src/devices/mqtt/built-in-broker.js";
import { connectPeer, freePort } from "../support/broker.js";
import { stoppedAtEnd, until } from "./site.js";

const megabyte = Buffer.alloc(2 ** 20, "x");

async function start(pace?) {
  const [port, dropped] = [await freePort(), []];
  const troubles = { dropped: (cause, topic) => dropped.push([cause, topic]) };
  onTestFinished(await startBuiltInBroker({ host: "127.0.0.1", port, pace }, troubles));
  const peer = async (filters?, options?) =>
    stoppedAtEnd(await connectPeer(`mqtt://127.0.0.1:${port}`, filters, options));
  return { port, dropped, peer };
}

test("a retained message is delivered, in order, although another follows in the same write", async () => {
  const { peer } = await start();
  const [device, listener] = [await peer(), await peer(["#"])];
  device.client.stream.cork();
  device.client.publish("pump/state", "OFF", { retain: true });
  device.client.publish("pump/rssi", "-60");
  device.client.stream.uncork();
  await until(() => listener.payloads("pump/rssi").length > 0);
  expect(listener.heard.map(({ topic }) => topic)).toEqual(["pump/state", "pump/rssi"]);
});

test("a client past its burst is slowed, loses nothing and holds up no other", async () => {
  const { peer } = await start({ burst: 20, perSecond: 20 });
  const [chatty, quiet, listener] = [await peer(), await peer(), await peer(["#"])];
  const sent = Array.from({ length: 100 }, (_, index) => String(index));
  for (const payload of sent) chatty.client.publish("meter", payload);
  await until(() => listener.payloads("meter").length > 0);
  await quiet.publish("leak", "wet");
  await until(() => listener.payloads("meter").length === sent.length);
  expect(listener.payloads("meter")).toEqual(sent);
  expect(listener.heard.at(-1).topic).toBe("meter");
});

test("a packet over the limit closes its connection at its header, and a large one within it passes", async () => {
  const { port, dropped, peer } = await start();
  const stranger = connect(port, "127.0.0.1").on("error", () => {});
  stranger.write(Buffer.from([0x10, 0x80, 0x80, 0x02]));
  await once(stranger.resume(), "close");
  const [camera, listener] = [await peer(), await peer(["#"])];
  await camera.publish("picture", Buffer.alloc(7 * 2 ** 20, "x"));
  await until(() => listener.payloads("picture")[0]?.length === 7 * 2 ** 20);
  camera.client.stream.write(Buffer.from([0x30, 0x80, 0x80, 0x80, 0x05]));
  await until(() => !camera.client.connected);
  expect(dropped).toEqual(Array(2).fill(["oversized", "from 127.0.0.1"]));
});

test("retained messages stop at their limit, and room comes back when one is cleared", async () => {
  const { dropped, peer } = await start();
  const device = await peer();
  for (let index = 0; index < 32; index++) await device.publish(`picture/${index}`, megabyte, true);
  await until(() => dropped.length > 0);
  await device.publish("picture/0", "", true);
  await device.publish("picture/late", megabyte, true);
  await device.publish("last", "1", true);
  const listener = await peer(["picture/31", "picture/late", "last"]);
  await until(() => listener.payloads("last").length > 0);
  expect(listener.heard.map(({ topic }) => topic)).toEqual(["picture/late", "last"]);
  expect(dropped).toEqual([["over_limit", "picture/31"]]);
});

test("the session of a client that stays away is ended, and one that is owed little is kept", async () => {
  const { dropped, peer } = await start();
  const session = (clientId, filters = []) => peer(filters, { clientId, clean: false });
  await (await session("recorder", ["picture"])).stop();
  await (await session("valve", ["valve/set"])).stop();
  const device = await peer();
  await device.publish("valve/set", "CLOSE");
  for (let index = 0; index < 20; index++) await device.publish("picture", megabyte);
  await until(() => dropped.length > 0);
  const [recorder, valve] = [await session("recorder"), await session("valve")];
  expect([recorder, valve].map(({ client }) => client.connackPacket.sessionPresent)).toEqual([false, true]);
  expect(recorder.heard).toEqual([]);
});

test("a subscriber that has stopped reading is dropped, and the others hear on", async () => {
  const { peer } = await start();
  const [asleep, valve, device] = [await peer(["picture"]), await peer(["valve/set"]), await peer()];
  asleep.client.stream.unpipe().pause();
  for (let index = 0; index < 300; index++) device.client.publish("picture", megabyte.subarray(0, 100_000));
  device.client.publish("valve/set", "CLOSE");
  await until(() => valve.payloads("valve/set").length > 0);
  expect(valve.payloads("valve/set")).toEqual(["CLOSE"]);
});

test("a message is delivered although its sender says goodbye in the same write, as a battery sensor does", async () => {
  const { peer } = await start();
  const [device, listener] = [await peer(), await peer(["#"])];
  device.client.stream.end(Buffer.from("\x30\x05\x00\x01t42\xe0\x00", "latin1"));
  await until(() => listener.payloads("t").length > 0);
  expect(listener.payloads("t")).toEqual(["42"]);
});
