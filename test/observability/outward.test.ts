import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { createRuntime } from "../../src/index.js";
import { connectPeer, startBroker } from "../support/broker.js";
import { scratchFolder } from "../support/folder.js";

async function receiver() {
  const state = { status: 200, taken: [], refused: 0, url: "" };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    if (state.status === 200) state.taken.push({ path: request.url, headers: request.headers, body });
    else state.refused++;
    response.writeHead(state.status).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  state.url = `http://127.0.0.1:${server.address().port}`;
  return state;
}

async function start(config: object) {
  const site = {
    name: "bakery",
    model: "none",
    links: { bench: { type: "sim" } },
    devices: { mixer: { kind: "switch" } },
  };
  const runtime = await createRuntime({ config: { ...site, data: scratchFolder(), ...config } });
  onTestFinished(() => runtime.stop());
  await runtime.start();
  return runtime;
}

const eventually = (check) => vi.waitFor(check, { timeout: 30_000 });

test("an alert and its all-clear wait on disk through an outage and a restart, and each is sent once", async () => {
  // Two, so that a request which the shutdown cut off cannot land after the outage.
  const [down, hook] = [await receiver(), await receiver()];
  down.status = 503;
  const data = scratchFolder();
  const first = await start({ data, alerts: { webhook: { url: down.url } } });
  await first.emergencyStop();
  await first.emergencyStop();
  first.releaseStop();
  await eventually(() => expect(down.refused).toBeGreaterThan(0));
  await first.stop();

  const second = await start({ data, alerts: { webhook: { url: hook.url } } });
  await eventually(() => expect(hook.taken).toHaveLength(2));
  second.parts.alerts.notice("test", "The last one.");
  await eventually(() => expect(hook.taken).toHaveLength(3));
  expect(hook.taken.map(({ headers, body }) => [headers.title, body])).toEqual([
    ["Bridle bakery", "The emergency stop was pressed by owner."],
    ["Bridle bakery: all clear", "owner released the emergency stop."],
    ["Bridle bakery", "The last one."],
  ]);
});

test("an alert goes out although the disk is full, and not again when there is room", async () => {
  const hook = await receiver();
  const { parts } = await start({ alerts: { webhook: { url: hook.url, format: "json" } } });
  parts.store.flush();
  parts.store.db.pragma("query_only = ON");
  parts.alerts.notice("test", "No room.");
  await eventually(() => expect(hook.taken).toHaveLength(1));
  parts.store.db.pragma("query_only = OFF");
  parts.alerts.notice("test", "Room again.");
  await eventually(() =>
    expect(hook.taken.map(({ body }) => JSON.parse(body).text)).toEqual(["No room.", "Room again."]),
  );
});

test("alerts go to a broker, and the ping repeats", async () => {
  const [broker, ping] = [await startBroker(), await receiver()];
  onTestFinished(() => broker.stop());
  const peer = await connectPeer(broker.url, ["bridle/bakery/alerts"]);
  onTestFinished(() => peer.stop());
  const runtime = await start({
    alerts: { mqtt: { url: broker.url }, ping: { url: ping.url, every: "50ms" } },
  });
  await runtime.emergencyStop();
  await eventually(() =>
    expect(peer.heard.map(({ payload }) => JSON.parse(payload))).toMatchObject([
      { board: "bakery", key: "stop", state: "raised" },
    ]),
  );
  await eventually(() => expect(ping.taken.length).toBeGreaterThan(2));
});

test("a request that its caller may not make is handed to a person, without the words said", async () => {
  const hook = await receiver();
  const runtime = await start({ alerts: { webhook: { url: hook.url } } });
  const { runId } = await runtime.ask({
    text: "please switch on the mixer",
    caller: { id: "sitter", role: "viewer", channel: "http" },
  });
  await eventually(() => expect(hook.taken).toHaveLength(1));
  expect(hook.taken[0].body).toMatch(
    new RegExp(`^sitter asked .*mixer: on \\(refused\\).*bridle trace ${runId}$`),
  );
  expect(hook.taken[0].body).not.toContain("please");
});

test("a turn is exported as one OTLP trace with no conversation text", async () => {
  const collector = await receiver();
  const runtime = await start({ otlp: { url: collector.url } });
  await runtime.ask("please switch on the mixer");
  await eventually(() => expect(collector.taken).toHaveLength(1));
  const [{ path, body }] = collector.taken;
  const { spans } = JSON.parse(body).resourceSpans[0].scopeSpans[0];
  const turn = spans.find(({ name }) => name === "turn");
  const children = spans.filter(
    ({ parentSpanId, traceId }) => parentSpanId === turn.spanId && traceId === turn.traceId,
  );
  expect(path).toBe("/v1/traces");
  expect(children).toHaveLength(spans.length - 1);
  expect(children.map(({ name }) => name)).toEqual(expect.arrayContaining(["tool set", "layer matcher"]));
  expect(body).not.toContain("please");
});

test("a webhook takes a password in its address, the owner's headers over Bridle's, and any name and length", async () => {
  const hook = await receiver();
  const url = hook.url.replace("//", "//me:p%40ss@");
  const { parts } = await start({
    name: "温室",
    alerts: { webhook: { url, headers: { Priority: "urgent" } } },
  });
  parts.alerts.notice("test", "long ".repeat(2_000));
  await eventually(() => expect(hook.taken).toHaveLength(1));
  expect(hook.taken[0].headers).toMatchObject({
    authorization: `Basic ${btoa("me:p@ss")}`,
    priority: "urgent",
    title: "=?UTF-8?B?QnJpZGxlIOa4qeWupA==?=",
  });
  expect(hook.taken[0].body).toHaveLength(4_000);
});

test.each([
  [503, 2],
  [400, 1],
])("after a collector's %i, it gets the traces of %i turns", async (status, turns) => {
  const collector = await receiver();
  collector.status = status;
  const runtime = await start({ otlp: { url: collector.url } });
  await runtime.ask("switch on the mixer");
  await eventually(() => expect(collector.refused).toBe(1));
  collector.status = 200;
  const { runId } = await runtime.ask("switch off the mixer");
  const bodies = () => collector.taken.map(({ body }) => body).join();
  await eventually(() => expect(bodies()).toContain(runId));
  await eventually(() => expect(bodies().match(/"name":"turn"/g)).toHaveLength(turns));
});
