import { once } from "node:events";
import { createServer } from "node:net";
import { afterEach, expect, test, vi } from "vitest";
import { systemClock } from "../../src/core/clock.js";
import { BrokerConnection, type ConnectionParts, type Message } from "../../src/mqtt/connection.js";
import { brokerSchema } from "../../src/mqtt/settings.js";
import { isFilter, isTopic, matchesFilter } from "../../src/mqtt/topics.js";
import { connectPeer, startBroker } from "../support/broker.js";

const running: { stop(): unknown }[] = [];
const kept = <T extends { stop(): unknown }>(thing: T) => running.unshift(thing) && thing;
const until = (check: () => unknown) => vi.waitUntil(check, { timeout: 30_000, interval: 5 });
afterEach(async () => {
  for (const thing of running.splice(0)) await thing.stop();
});

function open(settings: object, parts: Partial<ConnectionParts> = {}) {
  const all = { clock: systemClock(), backOff: { minMs: 10, maxMs: 50 }, ...parts };
  const connection = kept(new BrokerConnection(brokerSchema.parse(settings), all));
  connection.start();
  return connection;
}

test("what is published while offline is not written, then or later", async () => {
  const first = await startBroker();
  await first.stop();
  const connection = open({ url: first.url });
  await until(() => connection.problem.includes("refused"));
  expect(await connection.publish("door/set", "UNLOCK")).toMatchObject({ kind: "not_written" });
  const seen = [];
  const authorizePublish = (_client, packet, done) => seen.push(String(packet.payload)) && done();
  kept(await startBroker({ port: first.port, authorizePublish }));
  await until(() => connection.connected);
  expect(await connection.publish("door/set", "LOCK")).toEqual({ kind: "accepted" });
  expect(seen).toEqual(["LOCK"]);
});

test.each(["drops the connection", "stays silent"])("nothing is replayed when the broker %s", async (how) => {
  const seen = [];
  const broker = kept(
    await startBroker({
      authorizePublish(_client, packet, done) {
        if (seen.push(String(packet.payload)) > 1) done();
        else if (how === "drops the connection") broker.dropClients();
      },
    }),
  );
  let connections = 0;
  const connection = open({ url: broker.url }, { onConnect: () => connections++ });
  await until(() => connection.connected);
  const lost = await connection.publish("door/set", "UNLOCK", { timeoutMs: 300 });
  expect(lost.kind).toBe("not_acknowledged");
  await until(() => connections === 2);
  await connection.publish("door/set", "LOCK");
  expect(seen).toEqual(["UNLOCK", "LOCK"]);
});

test("a wrong password is named, and not shown", async () => {
  const broker = kept(
    await startBroker({ authenticate: (_client, _user, _password, done) => done(null, false) }),
  );
  const connection = open({ url: broker.url.replace("//", "//me:hunter22@") });
  await until(() => connection.problem.includes("user name and password"));
  expect(connection.problem).not.toContain("hunter22");
});

test("certificates with a plain address are a problem, not a plain connection", async () => {
  const broker = kept(await startBroker());
  const connection = open({ url: broker.url, ca: import.meta.filename });
  await until(() => connection.problem?.includes("mqtts://"));
  expect(broker.sockets.size).toBe(0);
});

test("an empty certificate file is a problem, and does not stand for the system's authorities", async () => {
  const broker = kept(await startBroker());
  const problems = [];
  open(
    { url: broker.url.replace("mqtt:", "mqtts:"), ca: "/dev/null" },
    { onDisconnect: (problem) => problems.push(problem) },
  );
  await until(() => problems.length);
  expect(problems[0]).toContain("/dev/null is empty");
});

test("subscribes in eights, names refusals and drops oversized messages", async () => {
  const authorizeSubscribe = (_client, wanted, done) => done(null, wanted.topic === "t/9" ? null : wanted);
  const broker = kept(await startBroker({ authorizeSubscribe }));
  const sizes = [];
  broker.aedes.on("subscribe", (subscriptions) => sizes.push(subscriptions.length));
  const messages: Message[] = [];
  const oversized = [];
  const connection = open(
    { url: broker.url },
    {
      payloadBytesMax: 10,
      onMessage: (one) => messages.push(one),
      onOversized: (...args) => oversized.push(args),
    },
  );
  await until(() => connection.connected);
  const filters = Array.from({ length: 20 }, (_, index) => `t/${index}`);
  expect(await connection.subscribe([...filters, "a/#/b"])).toEqual(["a/#/b", "t/9"]);
  expect(Math.max(...sizes)).toBe(8);
  const peer = kept(await connectPeer(broker.url));
  await peer.publish("t/1", "x".repeat(11));
  await peer.publish("t/2", "x".repeat(1e6));
  await peer.publish("t/19", "fits");
  await until(() => messages.length);
  expect(oversized).toEqual([["t/1"], ["t/2"]]);
  expect(messages.map(({ topic }) => topic)).toEqual(["t/19"]);
});

test("the will is sent after a lost connection, and not after a stop", async () => {
  const broker = kept(await startBroker());
  const peer = kept(await connectPeer(broker.url, ["status"]));
  const connection = open({ url: broker.url }, { will: { topic: "status", payload: "offline" } });
  await until(() => connection.connected);
  [...broker.sockets].at(-1).destroy();
  await until(() => peer.heard.length === 1 && connection.connected && broker.sockets.size === 2);
  await connection.stop();
  await until(() => broker.sockets.size === 1);
  await peer.publish("status", "end");
  await until(() => peer.heard.length >= 2);
  expect(peer.payloads("status")).toEqual(["offline", "end"]);
});

test("settings read as people write them", () => {
  const given = { url: "nas.local:1883", password: 1234, protocol_version: "3.1.1", keepalive: 45 };
  expect(brokerSchema.parse(given)).toEqual({
    url: "mqtt://nas.local:1883",
    password: "1234",
    protocol_version: 4,
    keepalive: 45_000,
  });
  expect(brokerSchema.safeParse({ url: "http://nas.local" }).success).toBe(false);
});

test("topics and filters follow MQTT's rules", () => {
  expect(["a/b", "a/+", "", "a\0b", "$SYS/x"].filter(isTopic)).toEqual(["a/b"]);
  expect(["a/+/b", "a/#", "a+", "#/a", "a\uffff"].filter(isFilter)).toEqual(["a/+/b", "a/#"]);
  const topics = ["a", "a/b", "a/b/c", "$SYS/b"];
  expect(topics.filter((topic) => matchesFilter("+/b", topic))).toEqual(["a/b"]);
  expect(topics.filter((topic) => matchesFilter("a/#", topic))).toEqual(["a", "a/b", "a/b/c"]);
});

test("no more publishes await an MQTT 5 broker than its Receive Maximum, and they keep their order", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  kept({ stop: () => server.close() });
  const connection = open({ url: `mqtt://127.0.0.1:${server.address().port}`, protocol_version: 5 });
  const [socket] = await once(server, "connection");
  await once(socket, "data");
  // A CONNACK with a Receive Maximum of 2.
  socket.write(Buffer.from([0x20, 6, 0, 0, 3, 0x21, 0, 2]));
  await until(() => connection.connected);
  let heard = "";
  socket.on("data", (bytes) => {
    heard += bytes.toString("latin1");
  });
  const payloads = () => heard.match(/<\w+>/g);
  const published = [1, 1, 1, 0].map((qos, index) =>
    connection.publish("t", `<p${index}>`, { qos, timeoutMs: 60_000 }),
  );
  connection.unsubscribe(["<mark>"]);
  await until(() => heard.includes("<mark>"));
  expect(payloads()).toEqual(["<p0>", "<p1>", "<mark>"]);
  // A PUBACK with the first one's id, which follows its header and topic.
  socket.write(Buffer.from(`\x40\x02${heard.slice(5, 7)}`, "latin1"));
  await until(() => heard.includes("<p3>"));
  expect(payloads().slice(3)).toEqual(["<p2>", "<p3>"]);
  expect(await published[0]).toEqual({ kind: "accepted" });
  socket.destroy();
});
