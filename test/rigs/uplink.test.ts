/** Real Mosquitto with client certificates, a real process and a real disk. Needs root. */
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { connect } from "mqtt";
import { expect, onTestFinished, test, vi } from "vitest";
import { startMosquitto } from "../support/broker.js";
import { scratchFolder } from "../support/folder.js";
import { createDisk, killAndWait } from "../support/power-cut.js";
import { createAuthority, readPems, spawnBoard, startNetwork } from "../support/uplink.js";

const readingsWanted = Number(process.env.BRIDLE_READINGS ?? 40_000);
const readingsPerRound = 8_000;
const valuesPerLife = 1e7;
const patiently = { timeout: 120_000, interval: 10 };

/** A receiver with a persistent session, which notes every record that does not mean what it meant before. */
function startCollector(port: number, pems) {
  const client = connect(`mqtts://127.0.0.1:${port}`, {
    ...pems,
    clientId: "collector",
    clean: false,
    reconnectPeriod: 100,
  });
  onTestFinished(() => client.endAsync(true));
  const seen = { records: 0, repeats: 0, clashes: 0, streams: new Set(), commands: new Set() };
  const contentById = new Map<string | number, string>();
  const seqByValue = new Map<number, number>();
  client.on("error", () => {});
  client.on("message", (topic, payload) => {
    for (const { stream, seq, ts, device, value, data } of JSON.parse(payload.toString())) {
      const isReading = topic.endsWith("telemetry");
      if (isReading) seen.streams.add(stream);
      if (data?.command) seen.commands.add(data.command);
      const [id, content] = isReading
        ? [seq, `${ts}${device}${value}`]
        : [`${stream}${seq}`, ts + JSON.stringify(data)];
      const earlier = contentById.get(id);
      seen.records++;
      if (earlier !== undefined) seen.repeats++;
      if ((earlier ?? content) !== content || (seqByValue.get(value) ?? seq) !== seq) seen.clashes++;
      contentById.set(id, content);
      if (typeof value === "number") seqByValue.set(value, seq);
    }
  });
  const subscribed = client.subscribeAsync(["bridle/rig/telemetry", "bridle/rig/events"], { qos: 1 });
  return { seen, contentById, seqByValue, subscribed };
}

async function startRig({ unsynced = false } = {}) {
  const authority = createAuthority(scratchFolder());
  const broker = await startMosquitto({
    config: (folder) => [
      ...authority.mosquittoConfig,
      ...[
        "persistence true",
        `persistence_location ${folder}/`,
        "max_queued_messages 0",
        "set_tcp_nodelay true",
      ],
    ],
  });
  const network = await startNetwork(broker.port);
  const disk = createDisk({ megabytes: 128 });
  const identity = authority.issue("rig");
  const lives = [];
  const board = () => lives.at(-1);
  const boot = async () => {
    const protocol_version = lives.length % 2 ? "5" : "3.1.1";
    const uplink = { url: `mqtts://127.0.0.1:${network.port}`, ...identity, rate: 40, protocol_version };
    const config = { name: "rig", data: join(disk.folder, "data"), uplink };
    lives.push(await spawnBoard(config, { firstValue: lives.length * valuesPerLife + 0.25, unsynced }));
  };
  onTestFinished(async () => {
    await Promise.all(lives.map(({ child }) => killAndWait(child)));
    network.stop();
    await broker.stop();
    disk.remove();
  });
  const collector = startCollector(broker.port, readPems(authority.issue("collector")));
  await collector.subscribed;
  await boot();

  const crash = async (kind: "kill" | "power") => {
    await (kind === "kill" ? killAndWait(board().child) : disk.cutPower(board().child));
    await board().closed;
    await boot();
  };
  const synced = () => lives.reduce((sum, life) => sum + life.synced, 0);
  const missing = () => {
    let count = 0;
    for (const { firstValue, synced } of lives) {
      for (let index = 0; index < synced; index++) if (!collector.seqByValue.has(firstValue + index)) count++;
    }
    return count;
  };
  /** Until the board owes nothing, and its last reading has come through the broker. */
  const drain = async () => {
    await board().order("report", 1);
    await vi.waitFor(async () => {
      expect((await board().order("status")).uplink.backlog).toEqual({ readings: 0, events: 0 });
    }, patiently);
    await board().order("report", 1);
    const last = () => board().firstValue + board().synced - 1;
    await vi.waitFor(async () => {
      expect(collector.seqByValue.get(last())).toBe((await board().order("status")).readings);
    }, patiently);
  };
  return { broker, network, collector, board, crash, synced, missing, drain };
}

test(
  "no synced reading is lost through outages, kills and power cuts, and every repeat can be told",
  async () => {
    const { broker, network, collector, board, crash, synced, missing, drain } = await startRig();
    const { seen } = collector;
    const report = () => board().order("report", readingsPerRound, 10);
    /** Returns in the midst of recording and sending. */
    const getBusy = async () => {
      await vi.waitFor(
        async () => expect((await board().order("status")).uplink.connected).toBe(true),
        patiently,
      );
      const before = seen.records;
      await report();
      await vi.waitFor(() => expect(seen.records).toBeGreaterThan(before), patiently);
      const reported = report();
      await setTimeout(Math.random() * 300);
      return { reported };
    };
    const cutNetwork = async (lose: () => void) => {
      const { reported } = await getBusy();
      lose();
      await reported;
      network.cut();
    };
    const faults = {
      kill: () => getBusy().then(() => crash("kill")),
      "power cut": () => getBusy().then(() => crash("power")),
      async "broker restart"() {
        const { reported } = await getBusy();
        await broker.kill("SIGTERM");
        await reported;
        await broker.start();
      },
      "lost acknowledgements": () => cutNetwork(network.loseAnswers).then(network.restore),
      async "lost messages, then a power cut offline"() {
        await cutNetwork(network.loseMessages);
        await crash("power");
        network.restore();
      },
    };

    const commands = [];
    let cycles = 0;
    for (; synced() < readingsWanted; cycles++) {
      for (const fault of Object.values(faults)) await fault();
      commands.push((await board().order("act", cycles % 2 === 0)).commandId);
    }
    await drain();

    const { readings } = await board().order("status");
    console.log({
      synced: synced(),
      missing: missing(),
      repeats: seen.repeats,
      clashes: seen.clashes,
      eachFault: cycles,
    });
    expect(missing()).toBe(0);
    expect(seen.clashes).toBe(0);
    expect(seen.repeats).toBeGreaterThan(0);
    expect(seen.streams.size).toBe(1);
    expect([...collector.contentById.keys()].filter((id) => typeof id === "number")).toHaveLength(readings);
    await vi.waitFor(() => expect(commands.filter((id) => !seen.commands.has(id))).toEqual([]), patiently);
  },
  300_000 + readingsWanted * 2,
);

test("the control: without syncing, the same rig does lose readings", async () => {
  const { network, board, crash, missing, drain } = await startRig({ unsynced: true });
  network.cut();
  await board().order("report", 2_000);
  await crash("power");
  network.restore();
  await drain();
  expect(missing()).toBeGreaterThan(0);
});
