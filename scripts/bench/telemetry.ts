/**
 * History and the uplink beside the usual store-and-forward: a persistent Mosquitto bridge, which carries one
 * reading a message, as sensors publish them. Needs Debian's mosquitto, root for a loop device, and a build.
 *
 *     npm run build && tsx scripts/bench/telemetry.ts [READINGS]
 */
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setImmediate, setTimeout } from "node:timers/promises";
import { connectAsync } from "mqtt";
import { dayMs, hourMs, secondMs } from "../../src/core/duration.js";
import { historyFeature, uplinkFeature } from "../../src/harness/telemetry-features.js";
import { createRuntime, SimulatedClock } from "../../src/index.js";
import { freePort, startMosquitto } from "../../test/support/broker.js";
import { createDisk, killAndWait } from "../../test/support/power-cut.js";
import { sensorCount, simulatedSensors, spawnBoard } from "../../test/support/uplink.js";

const readings = Number(process.argv[2] ?? 1_000_000);
const bridgeReadings = Math.round(readings / 10);
const folder = mkdtempSync(join(tmpdir(), "bridle-bench-"));
const fastBroker = ["max_queued_messages 0", "set_tcp_nodelay true"];

const whole = (figure: number) => Math.round(figure).toLocaleString("en");
const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(1)} MB`;
const perSecond = (count: number, ms: number) => (count / ms) * secondMs;
const folderBytes = (path: string) =>
  readdirSync(path).reduce((sum, name) => sum + statSync(join(path, name)).size, 0);
const figureIn = (file: string, name: string) =>
  Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(readFileSync(file, "utf8"))?.[1]);

async function until(isDone: () => boolean | Promise<boolean>, what: string): Promise<void> {
  const deadlineMs = performance.now() + 120 * secondMs;
  while (!(await isDone())) {
    if (performance.now() > deadlineMs) throw new Error(`Gave up waiting for ${what}.`);
    await setTimeout(5);
  }
}

/** Counts records in the raw bytes, so that the receiver is the bottleneck for neither side. */
async function startCounter(url: string) {
  const client = await connectAsync(url, { keepalive: 0, reconnectPeriod: 0 });
  await client.subscribeAsync("bridle/+/telemetry", { qos: 0 });
  const mark = '"field":"value"';
  const counter = { count: 0, firstCount: 0, firstMs: 0, lastMs: 0, stop: () => client.stream.destroy() };
  let tail = "";
  client.stream.unpipe();
  client.stream.on("data", (chunk: Buffer) => {
    const text = tail + chunk.toString("latin1");
    for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + 1)) counter.count++;
    tail = text.slice(1 - mark.length);
    counter.lastMs = performance.now();
    if (counter.firstCount === 0)
      Object.assign(counter, { firstMs: counter.lastMs, firstCount: counter.count });
  });
  client.stream.resume();
  return counter;
}

/** Readings a second at the receiver, from the first to the last. The sender is held until the receiver listens. */
async function drainRate(port: number, senderPid: number | undefined, count: number): Promise<number> {
  if (senderPid === undefined) throw new Error("The sender is not running.");
  process.kill(senderPid, "SIGSTOP");
  const cloud = await startMosquitto({ port, config: fastBroker });
  try {
    const counter = await startCounter(cloud.url).finally(() => process.kill(senderPid, "SIGCONT"));
    await until(() => counter.count >= count, "the backlog").finally(counter.stop);
    return perSecond(counter.count - counter.firstCount, counter.lastMs - counter.firstMs);
  } finally {
    await cloud.stop();
  }
}

/** Call the result afterwards. Unlike a rate by the clock, this hardly depends on what else the machine is doing. */
async function cpuMeter(board: Awaited<ReturnType<typeof spawnBoard>>) {
  const beforeMs = await board.order<number>("cpuMs");
  return async (count: number) =>
    console.log(
      `  ${whole(perSecond(count, (await board.order<number>("cpuMs")) - beforeMs))} a second of its CPU time`,
    );
}

async function bridleBacklog(): Promise<number> {
  const [port, data] = [await freePort(), join(folder, "backlog")];
  const board = await spawnBoard({ data, uplink: { url: `mqtt://127.0.0.1:${port}`, rate: "unlimited" } });
  try {
    let ingestMs = 0;
    const memory: string[] = [];
    for (let part = 1; part <= 4; part++) {
      ingestMs += await board.order<number>("report", readings / 4);
      const { heapUsed, rss } = await board.order<NodeJS.MemoryUsage>("memory");
      memory.push(
        `${megabytes(heapUsed)} heap, ${megabytes(rss)} resident at ${whole((part * readings) / 4)}`,
      );
    }
    console.log(
      `Bridle, ingest from a link to a synced commit: ${whole(perSecond(readings, ingestMs))} a second`,
    );
    console.log(`Bridle, memory in the outage:\n  ${memory.join("\n  ")}`);
    console.log(
      `Bridle, stored: ${(folderBytes(data) / readings).toFixed(1)} bytes a reading, the log included`,
    );
    const question = { tool: "history", input: { devices: ["sensor_7"], statistic: "lowest" } };
    await board.order("call", question);
    const askedMs = performance.now();
    await board.order("call", question);
    console.log(`Bridle, one sensor's lowest among all of them: ${whole(performance.now() - askedMs)} ms`);
    const printCpu = await cpuMeter(board);
    const rate = await drainRate(port, board.child.pid, readings);
    console.log(`Bridle, drain of ${whole(readings)}: ${whole(rate)} a second`);
    await printCpu(readings);
    return rate;
  } finally {
    await killAndWait(board.child);
  }
}

async function bridgeBacklog(): Promise<number> {
  const port = await freePort();
  const bridge = await startMosquitto({
    config: (own) => [
      ...[...fastBroker, "persistence true", `persistence_location ${own}/`, "max_inflight_messages 100"],
      ...["connection cloud", `address 127.0.0.1:${port}`, "topic bridle/# out 1", "cleansession false"],
      ...["notifications false", "restart_timeout 1"],
    ],
  });
  try {
    const residentBytes = () => figureIn(`/proc/${bridge.pid()}/status`, "VmRSS") * 1_024;
    const emptyBytes = residentBytes();
    const sensors = await connectAsync(bridge.url, { reconnectPeriod: 0 });
    for (let sent = 0; sent < bridgeReadings; sent += 500) {
      const messages = Array.from({ length: 500 }, (_, index) =>
        JSON.stringify({
          ts: new Date(),
          device: `sensor_${index % sensorCount}`,
          field: "value",
          value: sent + index,
        }),
      );
      await Promise.all(
        messages.map((message) => sensors.publishAsync("bridle/edge/telemetry", message, { qos: 1 })),
      );
    }
    await sensors.endAsync();
    console.log(
      `Bridge, memory in the outage: ${whole((residentBytes() - emptyBytes) / bridgeReadings)} bytes more a reading`,
    );
    await bridge.kill("SIGTERM");
    console.log(
      `Bridge, stored: ${(folderBytes(bridge.folder) / bridgeReadings).toFixed(1)} bytes a reading`,
    );
    await bridge.start();
    const rate = await drainRate(port, bridge.pid(), bridgeReadings);
    console.log(`Bridge, drain of ${whole(bridgeReadings)}: ${whole(rate)} a second`);
    return rate;
  } finally {
    await bridge.stop();
  }
}

/** The whole way in: a message for each reading, through a broker and the MQTT link. */
async function ingestOverMqtt(): Promise<void> {
  const [offeredPerSecond, burst, count] = [30_000, 500, Math.round(readings / 10)];
  const broker = await startMosquitto({ config: fastBroker });
  const devices = Array.from({ length: sensorCount }, (_, index) => [
    `sensor_${index}`,
    { kind: "sensor", link: "house", mqtt: { state_topic: `s/${index}` } },
  ]);
  const links = { house: { type: "mqtt", url: broker.url } };
  const board = await spawnBoard({
    data: join(folder, "ingest"),
    links,
    devices: Object.fromEntries(devices),
  });
  const sensors = await connectAsync(broker.url, { reconnectPeriod: 0 });
  try {
    const heard = async () => {
      const { readings: stored, waiting } = await board.order<{ readings: number; waiting: number }>(
        "status",
      );
      return stored + waiting;
    };
    await until(async () => sensors.publish("s/0", "-1") && (await heard()) > 0, "the link");
    const printCpu = await cpuMeter(board);
    const startedMs = performance.now();
    for (let sent = 0; sent < count; ) {
      do sensors.publish(`s/${sent % sensorCount}`, String(sent + 0.5));
      while (++sent % burst > 0);
      await setTimeout(Math.max(startedMs + (sent / offeredPerSecond) * secondMs - performance.now(), 0));
    }
    let [total, lastMs] = [0, performance.now()];
    await until(async () => {
      const now = (await heard()) - 1;
      if (now > total) [total, lastMs] = [now, performance.now()];
      return total >= count || performance.now() - lastMs > 2 * secondMs;
    }, "the readings");
    const rate = whole(perSecond(total, lastMs - startedMs));
    console.log(
      `Bridle, ingest over MQTT, offered ${whole(offeredPerSecond)} a second: ${rate}, ${whole(total)} of ${whole(count)} kept`,
    );
    await printCpu(total);
  } finally {
    await sensors.endAsync(true);
    await killAndWait(board.child);
    await broker.stop();
  }
}

/** Real writes to ext4 on simulated time, with the uplink connected and old readings being summarised. */
async function writesPerDay(): Promise<void> {
  const [disk, cloud, clock] = [
    createDisk(),
    await startMosquitto({ config: fastBroker }),
    new SimulatedClock(),
  ];
  const loop = basename(execFileSync("findmnt", ["-no", "SOURCE", disk.folder], { encoding: "utf8" }).trim());
  const deviceBytes = () => {
    execFileSync("sync", ["--file-system", disk.folder]);
    return Number(readFileSync(`/sys/block/${loop}/stat`, "utf8").trim().split(/\s+/)[6]) * 512;
  };
  const uplinkConfig = { url: cloud.url, rate: "unlimited" };
  const config = {
    ...simulatedSensors(),
    data: disk.folder,
    history: { keep_raw: "30m" },
    uplink: uplinkConfig,
  };
  const runtime = await createRuntime({ config, clock });
  try {
    await runtime.start();
    const [history, uplink] = [runtime.feature(historyFeature), runtime.feature(uplinkFeature)];
    await until(() => uplink?.status().connected === true, "the uplink");
    let hasCommitted = false;
    history?.on("committed", () => {
      hasCommitted = true;
    });
    // Spread evenly over the ten seconds, which is the worst case for batching.
    const pass = async (spanMs: number) => {
      const stepMs = (10 * secondMs) / sensorCount;
      for (let step = 0; step < spanMs / stepMs; step++) {
        runtime.parts.registry.report(`sensor_${step % sensorCount}`, { value: 20 + Math.random() }, "live");
        await clock.advance(stepMs);
        while (hasCommitted && uplink?.connection.connected && uplink.status().backlog.readings > 0) {
          await setImmediate();
          await clock.advance(0);
        }
        hasCommitted = false;
      }
    };
    await pass(2 * hourMs);
    const [measuredMs, before, processBefore] = [
      4 * hourMs,
      deviceBytes(),
      figureIn("/proc/self/io", "write_bytes"),
    ];
    await pass(measuredMs);
    const daily = (bytes: number) => megabytes((bytes * dayMs) / measuredMs);
    const own = daily(figureIn("/proc/self/io", "write_bytes") - processBefore);
    console.log(
      `Bridle, ${sensorCount} sensors every 10 s: ${daily(deviceBytes() - before)} a day at the device, ${own} by the process`,
    );
  } finally {
    await Promise.all([runtime.stop(), clock.advance(secondMs)]);
    await cloud.stop();
    disk.remove();
  }
}

try {
  const [bridle, bridge] = [await bridleBacklog(), await bridgeBacklog()];
  console.log(`Drain, Bridle to bridge: ${(bridle / bridge).toFixed(1)} times`);
  await ingestOverMqtt();
  await writesPerDay();
} finally {
  rmSync(folder, { recursive: true, force: true });
}
