import { expect, test, vi } from "vitest";
import { dayMs, hourMs, minuteMs, secondMs } from "../../src/core/duration.js";
import { readConfig } from "../../src/create-runtime.js";
import { uplinkFeature } from "../../src/harness/telemetry-features.js";
import { SimulatedClock } from "../../src/index.js";
import { devices, startSite } from "./site.js";

process.env.TZ = "UTC";

const valuesOf = (points) => points.map(({ value }) => value);
const bytesOnDisk = ({ parts: { store } }) =>
  store.get("SELECT sum(pgsize) AS bytes FROM dbstat WHERE name LIKE 'reading%'").bytes;

test("stores every change however small, with its type, and a repeat only after a while", async () => {
  const { runtime, clock, stored, history } = await startSite();
  const report = (value) => runtime.parts.registry.report("note", { value });
  const sent = [20, 20, 20.000001, -0.1, 1e21, "12", "", true, 'say "hi"\n', 'say "hi"\n'];
  for (const value of sent) report(value);
  await clock.advance(5 * minuteMs);
  report(sent.at(-1));
  await clock.advance(15 * secondMs);
  expect(history.status().waiting).toBe(0);
  expect(valuesOf(await stored("note"))).toEqual(sent.slice(1));
});

test("a deadband drops small changes but not a slow drift, and an excluded device is not stored", async () => {
  const { sim, stored } = await startSite({ history: { deadband: { probe: 0.1 }, exclude: "meter" } });
  for (const value of [0.2, 0.25, 0.3, 0.34, 0.38, 0.42]) sim.change("probe", { value });
  sim.change("meter", { value: 1 });
  expect(valuesOf(await stored("probe"))).toEqual([0.2, 0.3, 0.42]);
  expect(await stored("meter")).toEqual([]);
});

test("a retained state is stored, and a retained measurement is not", async () => {
  const { runtime, stored } = await startSite();
  runtime.parts.registry.report("probe", { value: 5 }, "retained");
  runtime.parts.registry.report("hatch", { on: true }, "retained");
  expect(await stored("probe")).toEqual([]);
  expect(valuesOf(await stored("hatch", "on"))).toEqual([false, true]);
});

test("commits each reading within 15 s, a steady stream seldom, and a lone reading in a second", async () => {
  const { sim, clock, history } = await startSite();
  let commits = 0;
  history.on("committed", () => commits++);
  for (let second = 0; second < 3_600; second++) {
    sim.change("probe", { value: second });
    expect(history.status().waiting).toBeLessThan(15);
    await clock.advance(secondMs);
  }
  expect(commits).toBeLessThan(290);
  await clock.advance(minuteMs);
  sim.change("probe", { value: -1 });
  await clock.advance(secondMs);
  expect(history.status().waiting).toBe(0);
});

test("sets no timer while nothing is reported", async () => {
  const timersOverAWeek = async (history) => {
    const { clock } = await startSite({ history });
    await clock.advance(minuteMs);
    const after = vi.spyOn(clock, "after");
    await clock.advance(7 * dayMs);
    return after.mock.calls.length;
  };
  expect(await timersOverAWeek(true)).toBe(await timersOverAWeek(false));
});

test("old readings become summaries that keep the extremes, the mean and every run", async () => {
  const { sim, clock, stored, ask } = await startSite({ history: { keep_raw: "1d" } });
  const passMinutes = async (count: number) => {
    for (let minute = 0; minute < count; minute++) {
      sim.change("probe", { value: minute === 500 ? -7 : 10 + (minute % 7) });
      sim.change("pump", { on: minute % 100 >= 90 });
      await clock.advance(minuteMs);
    }
  };
  const figures = async () => [
    (await ask("probe", "lowest", "2027-01-01")).figures[0],
    (await ask("pump", "duration", "2027-01-01")).figures[0],
  ];
  await passMinutes(1_441);
  const [probe, pump] = await figures();
  await passMinutes(1_600);
  const firstDay = (await stored("probe")).filter(({ tsMs }) => tsMs < Date.UTC(2027, 0, 2));
  expect(firstDay).toHaveLength(96);
  const [summarised, pumpLater] = await figures();
  expect(summarised).toMatchObject({ min: -7, max: 16 });
  expect(summarised.mean).toBeCloseTo(probe.mean, 6);
  expect(pump).toMatchObject({ starts: 14, activeMs: 140 * minuteMs });
  expect(pumpLater).toEqual(pump);
});

test.each([
  ["numbers", (index: number) => index + 0.123],
  ["long texts", (index: number) => `${index}`.padEnd(60 + (index % 200), "é")],
])("stays inside max_size with %s, and keeps the newest", async (_name, valueAt) => {
  const { runtime, sim, clock, stored } = await startSite({ history: { max_size: "3 MB" } });
  const count = typeof valueAt(0) === "number" ? 160_000 : 30_000;
  for (let index = 1; index <= count; index++) {
    sim.change("note", { value: valueAt(index) });
    if (index % 1_000 === 0) await clock.advance(minuteMs);
  }
  const openBlockBytes = typeof valueAt(0) === "number" ? 100_000 : 1_500_000;
  expect(bytesOnDisk(runtime)).toBeLessThan(3e6 + openBlockBytes);
  expect(bytesOnDisk(runtime)).toBeGreaterThan(1.5e6);
  expect((await stored("note")).at(-1).value).toBe(valueAt(count));
});

test("corrects this boot's times once the clock is trusted, through any steps", async () => {
  const clock = new SimulatedClock();
  clock.trusted = false;
  const { sim, stored } = await startSite({}, { clock });
  for (const value of [1, 2]) {
    sim.change("probe", { value });
    await clock.advance(hourMs);
    clock.stepWall(3 * dayMs);
  }
  clock.trusted = true;
  sim.change("probe", { value: 3 });
  const agesMs = (await stored("probe")).map(({ tsMs }) => clock.wallMs() - tsMs);
  expect(agesMs).toEqual([2 * hourMs, hourMs, 0]);
});

test("on a full disk readings wait in bounded memory, with an alert, and are stored once there is room", async () => {
  const { runtime, sim, clock, history, stored } = await startSite();
  const { store, alerts } = runtime.parts;
  await clock.advance(minuteMs);
  const before = history.status().readings;
  store.db.pragma(`max_page_count = ${store.db.pragma("page_count", { simple: true })}`);
  for (let value = 1; value <= 150_000; value++) {
    sim.change("probe", { value });
    if (value % 10_000 === 0) await clock.advance(secondMs);
  }
  expect(alerts.active().map(({ key }) => key)).toContain("history:disk");
  const { waiting, dropped } = history.status();
  expect(waiting).toBeLessThanOrEqual(105_000);
  expect(waiting + dropped).toBe(150_000);
  store.db.pragma("max_page_count = 1000000");
  await clock.advance(15 * secondMs);
  expect(alerts.active()).toEqual([]);
  expect(history.status().readings).toBe(before + waiting);
  expect((await stored("probe")).at(-1).value).toBe(150_000);
});

test.each([
  [{ history: { max_size: 500 } }, "expected a size with a unit"],
  [{ history: { deadband: { prob: 1 } } }, 'did you mean "probe"'],
  [{ uplink: {} }, "uplink.url"],
  [{ uplink: { url: "mqtt://127.0.0.1", ca: "ca.pem" } }, "need TLS"],
  [{ uplink: { url: "mqtts://127.0.0.1", preset: "aws" } }, "the thing's certificate"],
  [{ uplink: { url: "mqtts://127.0.0.1", preset: "aws", cert: "c", key: "k", rate: 50 } }, "512 KiB"],
  [{ uplink: { url: "mqtt://127.0.0.1", preset: "thingsboard" } }, "access token"],
  [{ remote: { senders: { ops: { role: "operater" } } } }, 'did you mean "operator"'],
])("names the fault in %j", async (config, message) => {
  await expect(readConfig({ links: { bench: { type: "sim" } }, devices, ...config })).rejects.toThrow(
    message,
  );
});

test("the AWS preset asks for ALPN on port 443 alone", async () => {
  const alpnFor = async (url: string) =>
    (await readConfig({ uplink: { url, preset: "aws", cert: "c", key: "k" } })).features.get(uplinkFeature)
      .alpn;
  expect(await alpnFor("mqtts://127.0.0.1:443")).toEqual(["x-amzn-mqtt-ca"]);
  expect(await alpnFor("mqtts://127.0.0.1:8883")).toBeUndefined();
});
