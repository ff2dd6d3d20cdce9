/** Many runtimes on one Mosquitto, under the access rules that the manual gives. */
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createServer } from "node:tls";
import { expect, onTestFinished, test, vi } from "vitest";
import { connectPeer, startBroker, startMosquitto } from "../support/broker.js";
import { scratchFolder } from "../support/folder.js";
import { createAuthority, readPems } from "../support/uplink.js";
import { recordsOn, startBoard } from "../telemetry/site.js";

const boardCount = 50;
const readingsEach = 1_000;
const patiently = { timeout: 120_000, interval: 100 };
const documentedAcl = /```acl\n(.*?)```/s.exec(readFileSync("docs/uplink.md", "utf8"))[1];

async function startCloud(acl: string, extra: string[] = []) {
  const folder = scratchFolder({ acl });
  const authority = createAuthority(folder);
  const broker = await startMosquitto({
    config: [
      ...authority.mosquittoConfig,
      `acl_file ${join(folder, "acl")}`,
      "max_queued_messages 100000",
      ...extra,
    ],
  });
  onTestFinished(() => broker.stop());
  const url = `mqtts://127.0.0.1:${broker.port}`;
  const peer = async (name: string, filters: string[] = []) => {
    const connected = await connectPeer(url, filters, {
      ...readPems(authority.issue(name)),
      protocolVersion: 5,
    });
    onTestFinished(() => connected.stop());
    return connected;
  };
  const setAcl = (rules: string) => {
    writeFileSync(join(folder, "acl"), rules);
    process.kill(broker.pid(), "SIGHUP");
  };
  return { url, authority, peer, setAcl };
}

const probesOf = (collector, name: string) =>
  new Set(
    recordsOn(collector, `bridle/${name}/telemetry`).flatMap(({ device, value }) =>
      device === "probe" ? value : [],
    ),
  );

test("50 boards each send everything, take their own commands, and keep to their own topics", async () => {
  const { url, authority, peer } = await startCloud(documentedAcl);
  const collector = await peer("collector", ["bridle/+/telemetry", "bridle/+/events", "bridle/+/status"]);
  const ops = await peer("ops", ["bridle/+/replies/ops"]);
  const names = Array.from({ length: boardCount }, (_, index) => `board-${index}`);
  const boards = [];
  for (const [index, name] of names.entries()) {
    const uplink = { url, ...authority.issue(name), protocol_version: index % 2 ? "5" : "3.1.1" };
    const config = {
      name,
      uplink,
      data: scratchFolder(),
      http: { port: 0 },
      remote: { senders: { ops: { role: "operator" } } },
    };
    boards.push(await startBoard(config, { storage: undefined, serve: true }));
  }
  for (const { feed } of boards) feed(readingsEach);
  await vi.waitFor(() => {
    expect(names.map((name) => probesOf(collector, name).size)).toEqual(names.map(() => readingsEach));
  }, patiently);
  expect(names.map((name) => collector.payloads(`bridle/${name}/status`).at(-1))).toEqual(
    names.map(() => "online"),
  );

  const command = { key: "k", expires: new Date(Date.now() + 240_000), device: "pump", set: { on: true } };
  const [commanded, spared] = [names.slice(1), names[0]];
  const neighbour = await peer("board-extra", ["bridle/#"]);
  for (const leaf of ["telemetry", "status", "commands/ops"]) {
    await expect(neighbour.publish(`bridle/${spared}/${leaf}`, command)).rejects.toThrow("Not authorized");
  }
  await expect(collector.publish(`bridle/${spared}/commands/ops`, command)).rejects.toThrow("Not authorized");
  for (const name of commanded) await ops.publish(`bridle/${name}/commands/ops`, command);
  await vi.waitFor(() => {
    expect(ops.heard.map(({ payload }) => JSON.parse(payload).status)).toEqual(
      commanded.map(() => "confirmed"),
    );
    for (const name of commanded)
      expect(recordsOn(collector, `bridle/${name}/events`).at(-1)?.data.caller).toBe("remote:ops");
  }, patiently);
  expect(boards.map(({ sim }) => sim.commandCount)).toEqual(names.map((name) => Number(name !== spared)));
  expect(neighbour.heard).toEqual([]);
});

test("what the access rules refuse stays on disk, with an alert, and goes once they are put right", async () => {
  const { url, authority, peer, setAcl } = await startCloud(
    documentedAcl.replace(/^pattern write .*telemetry\n/m, ""),
  );
  const collector = await peer("collector", ["bridle/+/telemetry", "bridle/+/events"]);
  const config = { data: scratchFolder(), uplink: { url, ...authority.issue("shed"), protocol_version: 5 } };
  const refused = await startBoard(config, { storage: undefined });
  refused.feed(200);
  await vi.waitFor(
    () => expect(recordsOn(collector, "bridle/shed/events")[0]?.data.key).toBe("uplink:rejected"),
    patiently,
  );
  expect(refused.uplink.status().setAside).toBeGreaterThan(0);
  setAcl(documentedAcl);
  await refused.runtime.stop();
  const { runtime } = await startBoard(config, { storage: undefined });
  await vi.waitFor(() => {
    expect(probesOf(collector, "shed").size).toBe(200);
    expect(runtime.parts.alerts.active()).toEqual([]);
  }, patiently);
});

test("a broker that hangs up on large messages gets smaller ones", async () => {
  const { url, authority, peer } = await startCloud(documentedAcl, ["max_packet_size 20000"]);
  const collector = await peer("collector", ["bridle/+/telemetry"]);
  const { feed } = await startBoard({ uplink: { url, ...authority.issue("shed") } });
  feed(1_000);
  await vi.waitFor(() => expect(probesOf(collector, "shed").size).toBe(1_000), patiently);
});

test("the handshake offers ALPN, and a broker signed by another authority is not trusted", async () => {
  const authority = createAuthority(scratchFolder());
  const broker = await startBroker();
  const offered = [];
  const options = { ...readPems(authority.broker), requestCert: true, ALPNProtocols: ["x-amzn-mqtt-ca"] };
  const server = createServer(options, (socket) => {
    offered.push(socket.alpnProtocol);
    broker.aedes.handle(socket);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => broker.stop().then(() => void server.close()));
  const uplink = {
    url: `mqtts://127.0.0.1:${server.address().port}`,
    ...authority.issue("shed"),
    preset: "aws",
  };
  const trusting = await startBoard({ uplink: { ...uplink, alpn: "x-amzn-mqtt-ca" } });
  await vi.waitFor(() => expect(trusting.uplink.status().sent).toBeGreaterThan(0), patiently);
  expect(offered).toEqual(["x-amzn-mqtt-ca"]);
  expect(Object.keys(broker.aedes.clients)).toEqual(["shed"]);

  const wary = await startBoard({ uplink: { ...uplink, ca: createAuthority(scratchFolder()).broker.ca } });
  await vi.waitFor(() => expect(wary.uplink.status().problem).toContain("not trusted"), patiently);
});
