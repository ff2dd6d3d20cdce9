import { expect, test } from "vitest";
import { dayMs, hourMs, minuteMs } from "../../src/core/duration.js";
import { SimulatedClock } from "../../src/index.js";
import { scratchFolder } from "../support/folder.js";
import { startSite } from "./site.js";

process.env.TZ = "UTC";

/** From midnight on Friday 1 January to 09:00 the next day. The night's low is 4.5 at 04:00, and the day's is lower. */
async function afterANight(config = {}, options = {}) {
  const site = await startSite(config, options);
  for (let hour = 0; hour < 33; hour++) {
    site.sim.change("probe", { value: hour === 10 ? -2 : hour === 28 ? 4.5 : 10 + (hour % 2) });
    await site.clock.advance(hourMs);
  }
  return site;
}

test("gives the lowest of last night, with its time and the hours counted", async () => {
  const { ask } = await afterANight();
  expect((await ask("probe", "lowest", "last night")).summary).toBe(
    "The lowest reading of Bench Temperature last night was 4.5 °C, at 04:00. I counted from 20:00 yesterday to 08:00.",
  );
  expect((await ask("probe", "lowest", "yesterday")).summary).toContain("-2 °C, at 10:00 yesterday");
  expect((await ask("probe", "highest", "in the past twenty-four hours")).summary).toContain("11 °C");
  expect((await ask("probe", "lowest", "过去六个小时")).summary).toContain("4.5 °C");
  expect((await ask("probe", undefined, "at four thirty this morning")).summary).toBe(
    "Bench Temperature was 4.5 °C at 04:30.",
  );
});

test("counts the night in the site's time zone", async () => {
  const { ask } = await afterANight({ location: { timezone: "America/New_York" } });
  expect((await ask("probe", "lowest", "last night")).summary).toContain(
    "4.5 °C, at 23:00 yesterday. I counted from 20:00 yesterday to now.",
  );
});

test("answers through a whole turn", async () => {
  const { runtime } = await afterANight();
  const { reply, stopReason } = await runtime.ask("what was the lowest temperature last night?");
  expect(reply).toContain("4.5 °C, at 04:00");
  expect(stopReason).toBe("done");
});

test("asks about a period that it cannot read, or that lies ahead", async () => {
  const { ask } = await afterANight();
  const unread = await ask("probe", "lowest", "since the storm");
  expect(unread.summary).toMatch(/^Which time do you mean by "since the storm"\?/);
  expect(unread.figures).toEqual([]);
  expect((await ask("probe", "lowest", "this evening")).summary).toMatch(/^Which time/);
});

test("weighs an average by time, and counts a value that lasted into the period", async () => {
  const { sim, clock, ask } = await startSite();
  sim.change("probe", { value: 10 });
  await clock.advance(4 * hourMs);
  for (const value of [29, 31, 29, 31]) {
    sim.change("probe", { value });
    await clock.advance(15 * minuteMs);
  }
  const [figures] = (await ask("probe", "mean", "past 4 hours")).figures;
  expect(figures.mean).toBeCloseTo(15);
  expect(figures.min).toBe(10);
  expect((await ask("probe", "trend", "past 4 hours")).summary).toContain("rose from 10 °C to 31 °C");
});

test("does not pass off an old reading as last night's", async () => {
  const { runtime, sim, clock, ask } = await startSite();
  runtime.parts.registry.setPresence("probe", "assumed");
  sim.change("probe", { value: 7 });
  await clock.advance(33 * hourMs);
  expect((await ask("probe", "lowest", "last night")).summary).toContain(
    "I have no readings of Bench Temperature last night. The last before that was 7 °C, at 00:00 yesterday.",
  );
});

test("times and counts runs, and finds the last however long ago", async () => {
  const { sim, clock, ask } = await startSite();
  expect((await ask("pump", "last")).summary).toBe("I have no record of Feed Pump being on.");
  for (const minutes of [10, 20, 5]) {
    await clock.advance(hourMs);
    sim.change("pump", { on: true });
    await clock.advance(minutes * minuteMs);
    sim.change("pump", { on: false });
  }
  expect((await ask("pump", "duration", "today")).summary).toMatch(/^Feed Pump was on for 35 minutes today/);
  expect((await ask("pump", "count", "today")).summary).toContain("3 times");
  await clock.advance(45 * dayMs);
  expect((await ask("pump", "last")).summary).toBe(
    "Feed Pump was last on at 03:30 on Friday 1 January for 5 minutes, until 03:35 on Friday 1 January.",
  );
  expect((await ask("hatch", undefined, "yesterday")).summary).toContain("never open");
  sim.change("hatch", { on: true });
  await clock.advance(minuteMs);
  expect((await ask("hatch", "last")).summary).toBe("Loft Hatch is open now, since 03:35.");
});

test("leaves out the time in which a device could not be heard", async () => {
  const { runtime, sim, clock, ask } = await startSite();
  sim.change("pump", { on: true });
  await clock.advance(hourMs);
  runtime.parts.registry.setPresence("pump", "unavailable");
  await clock.advance(3 * hourMs);
  runtime.parts.registry.setPresence("pump", "alive");
  sim.change("pump", { on: true });
  await clock.advance(hourMs);
  const { summary } = await ask("pump", "duration", "today");
  expect(summary).toContain("on for 2 hours");
  expect(summary).toContain("My record covers only 2 hours");
});

test("leaves out the time in which Bridle was not running", async () => {
  const clock = new SimulatedClock();
  const options = { clock, storage: undefined };
  const config = { data: scratchFolder() };
  const first = await startSite(config, options);
  first.sim.change("hatch", { on: true });
  await clock.advance(hourMs);
  await Promise.all([first.runtime.stop(), clock.advance(1)]);
  clock.reboot(5 * hourMs);
  const second = await startSite(config, options);
  await clock.advance(hourMs);
  expect((await second.ask("hatch", "duration", "today")).summary).toContain("open for 1 hour today");
});

test("totals a meter through a reset, and a rate over time, and nothing else", async () => {
  const { sim, clock, ask } = await startSite();
  for (const [index, value] of [100, 102, 105, 0, 2].entries()) {
    sim.change("meter", { value });
    sim.change("load", { value: 200 });
    sim.change("probe", { value: index });
    await clock.advance(hourMs);
  }
  expect((await ask("meter", "total", "today")).summary).toBe("Shed Energy came to 7 kWh today.");
  expect((await ask("load", "total", "today")).summary).toBe("Shed Power came to 1000 Wh today.");
  expect((await ask("probe", "total", "today")).summary).toMatch(/^I cannot add up/);
});

test("says so when history is off", async () => {
  const { ask } = await startSite({ history: false });
  expect((await ask("probe", "lowest", "today")).summary).toContain("turned off");
});
