import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { backUp, stageRestore } from "../../src/store/backup.js";
import { connectPeer, freePort, startBroker } from "../support/broker.js";
import { scratchFolder } from "../support/folder.js";
import { patiently, recordsOn, startBoard } from "./site.js";

async function cloud(port?: number) {
  const broker = await startBroker({ port });
  const peer = await connectPeer(broker.url, ["#"]);
  onTestFinished(async () => {
    await peer.stop();
    await broker.stop();
  });
  const readings = () => recordsOn(peer, "bridle/shed/telemetry");
  const events = () => recordsOn(peer, "bridle/shed/events");
  return { broker, peer, url: broker.url, readings, events };
}

test("a url alone sends readings and actions in the documented shapes, and no words that were said", async () => {
  const { url, peer, readings, events } = await cloud();
  const { runtime, sim } = await startBoard({ uplink: { url } });
  sim.change("probe", { value: 21.5 });
  await runtime.ask("kindly turn on the feed pump");
  await vi.waitFor(() => expect(events().at(-1)?.data.status).toBe("confirmed"), patiently);
  await vi.waitFor(() => expect(readings().at(-1)).toMatchObject({ device: "pump", value: true }), patiently);
  const envelope = {
    stream: expect.any(String),
    seq: expect.any(Number),
    ts: expect.stringMatching(/^\d{4}-.*\.\d{3}Z$/),
  };
  const reading = readings().find(({ device }) => device === "probe");
  expect(reading).toEqual({ ...envelope, device: "probe", field: "value", value: 21.5 });
  expect(events().at(-1)).toEqual({
    ...envelope,
    type: "action",
    data: expect.objectContaining({ device: "pump" }),
  });
  expect(events()[0].stream).not.toBe(reading.stream);
  expect(JSON.stringify(peer.heard)).not.toContain("kindly");
});

test("the status is retained, and says offline after a lost connection and after a stop", async () => {
  const { url, peer, broker } = await cloud();
  const { runtime } = await startBoard({ uplink: { url } });
  const statuses = () => peer.payloads("bridle/shed/status");
  await vi.waitFor(() => expect(statuses()).toEqual(["online"]), patiently);
  [...broker.sockets].at(-1).destroy();
  await vi.waitFor(() => expect(statuses()).toEqual(["online", "offline", "online"]), patiently);
  await runtime.stop();
  const late = await connectPeer(url, ["bridle/shed/status"]);
  await vi.waitFor(
    () => expect(late.heard).toMatchObject([{ payload: "offline", retained: true }]),
    patiently,
  );
  await late.stop();
});

test("a backlog outlasts restarts, and a restore starts a new stream without renaming old records", async () => {
  const [data, port] = [scratchFolder(), await freePort()];
  const start = () =>
    startBoard({ data, uplink: { url: `mqtt://127.0.0.1:${port}` } }, { storage: undefined });
  const offline = await start();
  offline.feed(1_000);
  await offline.runtime.call({ tool: "set", input: { device: "pump", set: { on: true } } });
  await vi.waitFor(() => expect(offline.uplink.status().problem).toContain("refused"), patiently);
  await offline.runtime.stop();
  backUp(data, join(data, "backup.db"));

  const { readings, events } = await cloud(port);
  const runAndDrain = async (count: number) => {
    const board = await start();
    board.feed(count);
    board.runtime.parts.alerts.notice("marker", `Fed ${count}.`);
    await vi.waitFor(() => {
      expect(events().some(({ data }) => data.text === `Fed ${count}.`)).toBe(true);
      expect(board.uplink.status().backlog).toEqual({ readings: 0, events: 0 });
    }, patiently);
    await board.runtime.stop();
  };
  const probes = () => readings().filter(({ device }) => device === "probe");
  await runAndDrain(10);
  await runAndDrain(20);
  await vi.waitFor(() => expect(probes()).toHaveLength(1_030), patiently);

  stageRestore(data, join(data, "backup.db"));
  await runAndDrain(40);
  await vi.waitFor(() => expect(probes()).toHaveLength(2_070), patiently);
  const idOf = ({ stream, seq }) => `${stream} ${seq}`;
  expect(new Set(probes().map(idOf)).size).toBe(1_070);
  const all = [...readings(), ...events()];
  expect(new Set(all.map((record) => JSON.stringify(record))).size).toBe(new Set(all.map(idOf)).size);
  expect(new Set(all.map(({ stream }) => stream)).size).toBe(4);
});

test("the ThingsBoard preset uses its one topic, with a time on every value", async () => {
  const { url, peer } = await cloud();
  const { runtime, feed } = await startBoard({
    uplink: { url, preset: "thingsboard", username: "device-token" },
  });
  feed(1);
  runtime.parts.alerts.notice("frost", "It is cold.");
  await vi.waitFor(() => {
    const records = recordsOn(peer, "v1/devices/me/telemetry");
    expect(records).toContainEqual({ ts: expect.any(Number), values: { "probe.value": 1 } });
    expect(records.find(({ values }) => values["alert:frost"])).toBeDefined();
  }, patiently);
  expect(new Set(peer.heard.map(({ topic }) => topic))).toEqual(new Set(["v1/devices/me/telemetry"]));
});

test("an uplink without history is refused at the start", async () => {
  const { url } = await cloud();
  await expect(startBoard({ history: false, uplink: { url } })).rejects.toThrow("history cannot be off");
});

test("nothing about a device in history.exclude leaves the board", async () => {
  const { url, peer, events } = await cloud();
  const bolt = { kind: "switch", link: "bench", safety: { max_on: "1m" } };
  const devices = { bolt, pump: { kind: "switch", link: "bench" } };
  const { runtime } = await startBoard({ devices, uplink: { url }, history: { exclude: ["bolt"] } });
  for (const input of [{ device: "bolt", for: "1h" }, { device: "bolt" }, { device: "pump" }])
    await runtime.call({ tool: "set", input: { ...input, set: { on: true } } });
  await vi.waitFor(
    () => expect(events().at(-1)?.data).toMatchObject({ device: "pump", set: { on: true } }),
    patiently,
  );
  expect(JSON.stringify(peer.heard)).not.toContain("bolt");
});
