/** The uplink's control flow on a simulated clock, against a wire that fails on cue. Real brokers are in uplink.test.ts. */
import { expect, test, vi } from "vitest";
import { dayMs, hourMs, minuteMs, secondMs } from "../../src/core/duration.js";
import { uplinkFeature } from "../../src/harness/telemetry-features.js";
import { SimulatedClock } from "../../src/index.js";
import { startSite } from "./site.js";

vi.mock("../../src/mqtt/connection.js", () => ({
  BrokerConnection: class {
    connected = false;
    accepted = [];
    inFlight = new Set();
    inFlightMost = 0;
    latencyMs = 5;
    /** `accept`, `reject`, or `close` as a 3.1.1 broker does. */
    judge = (_topic, _records) => "accept";

    constructor(
      _settings,
      readonly parts,
    ) {}
    start() {}
    async stop() {
      this.cut();
    }
    subscribe = async () => [];
    connect() {
      this.connected = true;
      this.parts.onConnect();
    }
    cut() {
      this.connected = false;
      for (const lose of [...this.inFlight]) lose();
      this.parts.onDisconnect("cut");
    }
    publish(topic, payload) {
      const { clock } = this.parts;
      if (!this.connected) return Promise.resolve({ kind: "not_written", reason: "down" });
      return new Promise((resolve) => {
        const settle = (kind) => {
          cancel();
          this.inFlight.delete(lose);
          resolve({ kind, reason: "No." });
        };
        const lose = () => settle("not_acknowledged");
        this.inFlightMost = Math.max(this.inFlightMost, this.inFlight.add(lose).size);
        const cancel = clock.after(this.latencyMs, () => {
          const records = payload.startsWith("[") ? JSON.parse(payload) : [];
          const verdict = this.judge(topic, records);
          if (verdict === "accept")
            this.accepted.push({ topic, records, atMs: clock.monotonicMs(), payload });
          if (verdict !== "close") return settle(verdict === "accept" ? "accepted" : "rejected");
          this.cut();
          clock.after(secondMs, () => this.connect());
        });
      });
    }
  },
}));

async function startUplink(uplinkConfig = {}, config = {}, options = {}) {
  const site = await startSite({ uplink: { url: "mqtt://127.0.0.1", ...uplinkConfig }, ...config }, options);
  const uplink = site.runtime.feature(uplinkFeature);
  const wire = uplink.connection;
  let next = 0;
  const feed = (count: number) => {
    for (let index = 0; index < count; index++) site.sim.change("probe", { value: ++next });
    site.history.commit();
  };
  const got = (leaf: string) =>
    wire.accepted.filter(({ topic }) => topic.endsWith(leaf)).flatMap(({ records }) => records);
  const missing = () => site.history.status().readings - new Set(got("telemetry").map(({ seq }) => seq)).size;
  const alertKeys = () => site.runtime.parts.alerts.active().map(({ key }) => key);
  return { ...site, uplink, wire, feed, got, missing, alertKeys };
}

test("keeps to its rate, window and batch size", async () => {
  const { wire, feed, clock, missing } = await startUplink({ rate: 5, window: 3, batch_size: "10 kB" });
  feed(5_000);
  wire.connect();
  await clock.advance(4 * secondMs);
  expect(wire.accepted.length).toBeLessThanOrEqual(1 + 4 * 5);
  wire.latencyMs = 2 * secondMs;
  await clock.advance(minuteMs);
  expect(wire.inFlightMost).toBe(3);
  expect(Math.max(...wire.accepted.map(({ payload }) => Buffer.byteLength(payload)))).toBeLessThanOrEqual(
    10_000,
  );
  expect(missing()).toBe(0);
});

test("a fresh reading and an action overtake a backlog, which still drains", async () => {
  const { wire, feed, clock, got, sim, set, uplink, missing } = await startUplink();
  feed(100_000);
  wire.connect();
  await clock.advance(2 * secondMs);
  sim.change("meter", { value: 42 });
  await set("pump", { on: true });
  await clock.advance(1.9 * secondMs);
  expect(got("telemetry").some(({ device }) => device === "meter")).toBe(true);
  expect(got("events").at(-1)).toMatchObject({ type: "action", data: { device: "pump" } });
  expect(uplink.status().backlog.readings).toBeGreaterThan(80_000);
  await clock.advance(40 * secondMs);
  expect(missing()).toBe(0);
  expect(got("telemetry")).toHaveLength(100_004);
  expect(uplink.status().backlog).toEqual({ readings: 0, events: 0 });
});

test.each([1, 6, 10, 14, 18])(
  "outages at random lose nothing and set nothing aside (seed %i)",
  async (seed) => {
    let state = seed;
    const random = (below: number) => {
      state = (state * 48_271) % 2_147_483_647;
      return state % below;
    };
    const { wire, feed, clock, missing, runtime, got } = await startUplink({ batch_size: "5 kB" });
    for (let round = 0; round < 60; round++) {
      feed(random(900));
      runtime.parts.alerts.notice(`round:${round}`, "A round.");
      wire.latencyMs = random(400);
      wire.connect();
      await clock.advance(random(3_000));
      wire.cut();
      await clock.advance(random(hourMs));
      wire.parts.onDisconnect("An attempt failed.");
    }
    wire.connect();
    await clock.advance(5 * minuteMs);
    expect(missing()).toBe(0);
    expect(new Set(got("events").map(({ data }) => data.key))).toEqual(
      new Set(Array.from({ length: 60 }, (_, round) => `round:${round}`)),
    );
  },
);

test.each(["reject", "close"])(
  "what the broker answers with %s is set aside, and sent once it relents",
  async (verdict) => {
    const { wire, feed, sim, clock, missing, uplink, alertKeys } = await startUplink();
    wire.judge = (_topic, records) => (records.some(({ value }) => value === "bad") ? verdict : "accept");
    feed(3_000);
    sim.change("note", { value: "bad" });
    feed(3_000);
    wire.connect();
    await clock.advance(50 * secondMs);
    expect(alertKeys()).toEqual(["uplink:rejected"]);
    expect(missing()).toBeLessThan(20);
    expect(uplink.status()).toMatchObject({ setAside: missing(), backlog: { readings: missing() } });
    wire.judge = () => "accept";
    await clock.advance(5 * minuteMs);
    expect(missing()).toBe(0);
    expect(alertKeys()).toEqual([]);
  },
);

test("a forbidden topic loses nothing, and does not hold up the other", async () => {
  const { wire, feed, clock, missing, got, set } = await startUplink();
  wire.judge = (topic) => (topic.endsWith("telemetry") ? "close" : "accept");
  feed(20_000);
  wire.connect();
  await clock.advance(10 * minuteMs);
  await set("pump", { on: true });
  await clock.advance(15 * secondMs);
  expect(got("events").some(({ type }) => type === "action")).toBe(true);
  wire.judge = () => "accept";
  await clock.advance(hourMs);
  expect(missing()).toBe(0);
});

test("batches shrink to what the broker takes", async () => {
  const { wire, feed, clock, missing, got } = await startUplink();
  wire.judge = (_topic, records) => (records.length > 60 ? "close" : "accept");
  feed(10_000);
  wire.connect();
  await clock.advance(2 * minuteMs);
  expect(missing()).toBe(0);
  expect(got("events")).toEqual([]);
});

test("unsent readings are not summarised, however old", async () => {
  const { wire, feed, clock, missing, stored } = await startUplink({}, { history: { keep_raw: "1h" } });
  for (let day = 0; day < 5; day++) {
    feed(100);
    await clock.advance(dayMs);
  }
  expect(await stored("probe")).toHaveLength(500);
  wire.connect();
  await clock.advance(minuteMs);
  expect(missing()).toBe(0);
  feed(1);
  await clock.advance(minuteMs);
  expect(await stored("probe")).toHaveLength(6);
});

test("at the cap the oldest readings go, no event does, and the gap is reported exactly", async () => {
  const { wire, feed, clock, got, set, alertKeys, uplink } = await startUplink(
    {},
    { history: { max_size: "1 MB" } },
  );
  await set("pump", { on: true });
  for (let round = 0; round < 20; round++) {
    feed(5_000);
    await clock.advance(secondMs);
  }
  expect(alertKeys()).toEqual(["history:full"]);
  wire.connect();
  await clock.advance(minuteMs);
  const seqs = got("telemetry")
    .map(({ seq }) => seq)
    .sort((a, b) => a - b);
  const gaps = got("events").flatMap(({ data }) => data.gap ?? []);
  expect(gaps).toEqual([{ stream: got("telemetry")[0].stream, from: 1, to: seqs[0] - 1 }]);
  expect(seqs).toHaveLength(100_003 - gaps[0].to);
  expect(got("events")[0].type).toBe("action");
  expect(uplink.status().lost).toBe(gaps[0].to);
  expect(alertKeys()).toEqual([]);
});

test("a backlog waits for the time service, and goes with true times", async () => {
  const clock = Object.assign(new SimulatedClock(), { trusted: false, expectsTrust: () => true });
  const { wire, feed, got, set } = await startUplink({}, {}, { clock });
  await clock.advance(minuteMs);
  feed(1);
  await set("pump", { on: true });
  await clock.advance(hourMs);
  wire.connect();
  await clock.advance(10 * secondMs);
  clock.stepWall(2 * dayMs);
  clock.trusted = true;
  await clock.advance(2 * secondMs);
  expect(got("telemetry").find(({ device }) => device === "probe").ts).toBe("2027-01-03T00:01:00.000Z");
  expect(got("events")[0].ts).toBe("2027-01-03T00:01:00.000Z");
});

test("a reading that the disk refused is not published", async () => {
  const { wire, feed, clock, got, runtime, missing } = await startUplink();
  const { db } = runtime.parts.store;
  wire.connect();
  await clock.advance(minuteMs);
  const before = got("telemetry").length;
  db.pragma(`max_page_count = ${db.pragma("page_count", { simple: true })}`);
  feed(3_000);
  await clock.advance(minuteMs);
  expect(got("telemetry")).toHaveLength(before);
  db.pragma("max_page_count = 1000000");
  await clock.advance(minuteMs);
  expect(got("telemetry")).toHaveLength(before + 3_000);
  expect(missing()).toBe(0);
});
