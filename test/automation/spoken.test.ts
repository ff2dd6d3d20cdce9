import { expect, test } from "vitest";
import { day, hour, minute, second, startFarm } from "./site.js";

const operator = { id: "kim", role: "operator", channel: "library" };

test("nothing is stored before a yes, or after a no", async () => {
  const { runtime, clock, sources, starts } = await startFarm();
  const readBack = await runtime.ask("churn on in ten minutes");
  expect(readBack).toMatchObject({
    asks: "read_back",
    reply: expect.stringContaining("After 10 minutes, turn on Churn"),
  });
  await runtime.ask("no");
  await clock.advance(hour);
  expect([sources(), starts("churn")]).toEqual([[], 0]);
});

test("a yes stores the time that was read back, even if that time has since come round", async () => {
  const farm = await startFarm();
  await farm.runtime.ask("churn on at 9:02");
  await farm.clock.advance(3 * minute);
  await farm.runtime.ask("yes");
  await farm.clock.advance(day);
  expect(farm.logged("automation_created")[0].summary).toContain("9:02 am");
  expect(farm.logged("intent").filter(({ device }) => device === "churn").length).toBe(1);
});

test("a yes may come to the next process", async () => {
  const farm = await startFarm();
  await farm.runtime.ask("churn on at 6pm");
  await farm.restart();
  await farm.runtime.ask("yes");
  expect(farm.sources()).toMatchObject([{ at: "18:00" }]);
});

test("a delay survives a power cut, runs once and is gone", async () => {
  const farm = await startFarm();
  await farm.tell("in 40 minutes run the churn for a minute");
  await farm.clock.advance(10 * minute);
  await farm.cutPower(5 * minute);
  await farm.clock.advance(24 * minute);
  expect(farm.starts("churn")).toBe(0);
  await farm.clock.advance(90 * second);
  expect(farm.state("churn").on).toBe(true);
  await farm.cutPower();
  await farm.clock.advance(day);
  expect([farm.starts("churn"), farm.sources()]).toEqual([1, []]);
});

test("a delay that is long overdue is logged as missed", async () => {
  const farm = await startFarm();
  await farm.tell("churn on in 5 minutes");
  await farm.cutPower(3 * hour);
  expect([farm.starts("churn"), farm.logged("missed").length, farm.sources()]).toEqual([0, 1, []]);
});

test("a switch-off that is overdue is still sent", async () => {
  const farm = await startFarm();
  await farm.tell("hen lamp off in 5 minutes");
  await farm.cutPower(3 * hour, { hen_lamp: { on: true } });
  expect(farm.state("hen_lamp").on).toBe(false);
});

test("days said once belong to both halves, and an end after midnight falls on the next day", async () => {
  const farm = await startFarm();
  await farm.tell("hen lamp on at 9pm and off at 2am on fridays");
  expect(farm.sources()).toMatchObject([
    { at: "21:00", days: ["fri"] },
    { at: "02:00", days: ["sat"] },
  ]);
});

test("minutes at the end of a rule time the run, and minutes after stays are a wait", async () => {
  const farm = await startFarm();
  await farm.tell("open the orchard drip when the trough drops below 30 for five minutes");
  await farm.tell("start the coop fan if the coop temperature stays above 30 for two minutes");
  const [timed, held] = farm.sources();
  expect([timed.for, timed.do[0].for, held.for, held.do[0].for]).toEqual([
    undefined,
    "5 minutes",
    "2 minutes",
    undefined,
  ]);
});

test("until a reading ends there, once, and also when the sensor is lost", async () => {
  const farm = await startFarm();
  await farm.tell("run the bore pump until the trough reaches 90");
  expect(farm.state("bore_pump").on).toBe(true);
  await farm.change("trough", 90);
  await farm.change("trough", 50);
  expect([farm.state("bore_pump").on, farm.sources()]).toEqual([false, []]);

  await farm.tell("run the churn until the trough reaches 90");
  farm.runtime.parts.registry.setPresence("trough", "unavailable");
  await farm.clock.advance(0);
  expect([farm.starts("churn"), farm.state("churn").on]).toEqual([1, false]);
});

test("an if about the device itself is looked at once, and leaves no rule", async () => {
  const farm = await startFarm();
  await farm.tell("if the pop hole is open close it");
  await farm.set("pop_hole", { position: 100 });
  expect([farm.state("pop_hole").position, farm.sources()]).toEqual([100, []]);
  await farm.tell("if the pop hole is open close it");
  expect([farm.state("pop_hole").position, farm.sources()]).toEqual([0, []]);
});

test("an amount becomes a running time, and without a flow rate it is refused", async () => {
  const farm = await startFarm();
  expect((await farm.tell("water the orchard 2 litres")).reply).toContain("20 seconds");
  await farm.tell("water the berry drip 2 litres");
  expect(farm.starts("berries")).toBe(0);
});

test.each([
  ["give it five minutes and then start the coop fan", { after: "5 minutes" }],
  ["have the coop fan come on at 5pm", { at: "17:00" }],
  ["from now on turn the hen lamp off at 10pm", { at: "22:00", do: [{ set: { on: false } }] }],
  ["coop fan on for five minutes, starting in an hour", { after: "1 hour", do: [{ for: "5 minutes" }] }],
  ["should the trough fall below 10, stop the bore pump", { when: "trough < 10" }],
  ["every six hours, give the berry drip 5 minutes", { every: "6 hours", do: [{ for: "5 minutes" }] }],
])("nothing moves now for: %s", async (text, source) => {
  const farm = await startFarm();
  await farm.change("churn", true);
  await farm.tell(text);
  expect([farm.sim.commandCount, farm.sources()]).toMatchObject([0, [source]]);
});

test("it in a second condition is what the first one watched", async () => {
  const farm = await startFarm();
  await farm.tell("turn the churn on when the coop gets above 28 and off when it drops below 24");
  expect(farm.sources()).toMatchObject([{ when: "coop_temp > 28" }, { when: "coop_temp < 24" }]);
});

test("a correction replaces, and saying it twice does not double it", async () => {
  const farm = await startFarm();
  await farm.tell("run the churn for a minute at 6 every day");
  await farm.tell("run the churn for a minute at 6 every day");
  expect(farm.sources()).toHaveLength(1);
  await farm.tell("hen lamp on in ten minutes");
  await farm.tell("actually make that twenty minutes");
  expect(farm.sources()).toMatchObject([{ at: "06:00" }, { after: "20 minutes" }]);
});

test("a missing time may be given in the next turn", async () => {
  const farm = await startFarm();
  expect((await farm.tell("turn the churn on tomorrow")).reply).toBe("At what time?");
  await farm.tell("at 7");
  expect(farm.sources()).toMatchObject([{ date: "2027-05-05", at: "07:00" }]);
});

test("cancel asks which one, and that never reaches back past another command", async () => {
  const farm = await startFarm();
  await farm.tell("churn on in 5 minutes");
  await farm.tell("hen lamp on in 10 minutes");
  await farm.tell("coop fan on");
  await farm.tell("cancel that");
  await farm.tell("cancel the bore pump timer");
  expect((await farm.tell("cancel the timer")).reply).toMatch(/^Which one/);
  expect(farm.sources()).toHaveLength(2);
  await farm.tell("the churn one");
  expect(farm.sources()).toMatchObject([{ after: "10 minutes" }]);
});

test("skips and pauses run out by themselves, also across a power cut", async () => {
  const farm = await startFarm();
  await farm.tell("every day at 6am open the orchard drip for 10 minutes");
  await farm.tell("skip tomorrow");
  expect((await farm.tell("what runs next?")).reply).toContain("Thursday");
  await farm.clock.advance(2 * day);
  expect(farm.starts("orchard")).toBe(1);
  await farm.tell("pause watering for three days");
  await farm.cutPower(day);
  await farm.clock.advance(2 * day);
  expect(farm.starts("orchard")).toBe(1);
  await farm.clock.advance(day);
  expect(farm.starts("orchard")).toBe(2);
});

test("a short pause is about the device, and a skip leaves rules alone", async () => {
  const farm = await startFarm();
  await farm.tell("if the flood sensor trips turn off the churn");
  await farm.tell("churn on at 7 every day");
  await farm.tell("skip today");
  await farm.tell("churn on");
  await farm.tell("pause the churn for 5 minutes");
  expect(farm.state("churn").on).toBe(false);
  await farm.clock.advance(5 * minute);
  await farm.change("flood", true);
  expect([farm.starts("churn"), farm.state("churn").on]).toEqual([2, false]);
});

test.each(["unlock the feed store in one second", "lock the feed store for a minute in one second"])(
  "a delay is no way round approval: %s",
  async (text) => {
    const { runtime, clock, sources } = await startFarm();
    await runtime.ask({ text, caller: operator });
    expect((await runtime.ask({ text: "yes", caller: operator })).stopReason).toBe("needs_approval");
    await clock.advance(minute);
    expect(sources()).toEqual([]);
    await runtime.approve(runtime.parts.approvals.pending()[0].id, true);
    expect(sources()).toHaveLength(1);
  },
);

test("what was approved runs without asking again", async () => {
  const farm = await startFarm();
  await farm.tell("unlock the feed store in one minute");
  await farm.clock.advance(minute);
  expect(farm.state("store_lock").locked).toBe(false);
});

test("rights are the author's, and only the author or the owner may cancel", async () => {
  const farm = await startFarm({
    roles: { hand: { can: ["read", "control", "automate"], devices: ["churn"] } },
  });
  const hand = { caller: { id: "jo", role: "hand", channel: "library" } };
  expect((await farm.tell("coop fan on in a minute", hand)).reply).toContain("may not control");
  await farm.tell("churn on in a minute", { caller: { ...operator, role: "viewer" } });
  expect(farm.sources()).toEqual([]);
  await farm.tell("if the flood sensor trips turn off the churn");
  expect((await farm.tell("delete the flood rule", hand)).stopReason).toBe("refused");
  expect(farm.sources()).toHaveLength(1);
});

test("a run longer than the limit is refused when it is set up", async () => {
  const farm = await startFarm();
  expect((await farm.tell("run the bore pump for 3 hours at 6pm")).reply).toContain("at most 2 hours");
  expect(farm.sources()).toEqual([]);
});

test("the emergency stop voids a pending start, and keeps a pending stop", async () => {
  const farm = await startFarm();
  await farm.tell("churn on in 5 minutes");
  await farm.tell("hen lamp on");
  await farm.tell("hen lamp off in 5 minutes");
  await farm.runtime.emergencyStop();
  farm.runtime.releaseStop();
  await farm.clock.advance(hour);
  expect([farm.starts("churn"), farm.state("hen_lamp").on]).toEqual([0, false]);
});

test("a person's command holds rules off for a while, but not what that person has just set up", async () => {
  const farm = await startFarm();
  const heatWave = async () => {
    await farm.change("coop_temp", 20);
    await farm.change("coop_temp", 35);
    return farm.state("coop_fan").on;
  };
  await farm.tell("when the coop goes over 30 start the coop fan");
  await farm.tell("coop fan off");
  expect(await heatWave()).toBe(true);
  await farm.clock.advance(2 * hour);
  await farm.tell("coop fan off");
  expect(await heatWave()).toBe(false);
  await farm.clock.advance(16 * minute);
  expect(await heatWave()).toBe(true);
});

test("an override never leaves running what its other half started, nor lifts a rule that only stops", async () => {
  const farm = await startFarm();
  await farm.tell("open the orchard drip at 10pm and close it at 2am every day");
  await farm.tell("if the flood sensor trips close the berry drip");
  await farm.clock.advance(14 * hour);
  await farm.tell("pause watering for three days");
  await farm.tell("open the berry drip");
  await farm.change("flood", true);
  await farm.clock.advance(2 * day);
  expect([farm.starts("orchard"), farm.state("orchard").position, farm.state("berries").position]).toEqual([
    1, 0, 0,
  ]);
});

test("a repeat with an end stops there, also across a power cut", async () => {
  const farm = await startFarm();
  await farm.tell("run the churn for a minute at 10am every day until thursday");
  await farm.clock.advance(2 * hour);
  await farm.cutPower(hour);
  await farm.clock.advance(5 * day);
  expect([farm.starts("churn"), farm.sources()]).toEqual([3, []]);
});

test("a length with no unit is asked about, and is never an hour of the day", async () => {
  const farm = await startFarm();
  expect((await farm.tell("run the churn for twenty")).reply).toBe("For 20 seconds, minutes or hours?");
  expect([farm.starts("churn"), farm.sources()]).toEqual([0, []]);
  expect((await farm.tell("seconds")).reply).toContain("for 20 seconds");
});

test("one session cannot correct what another has just said", async () => {
  const farm = await startFarm();
  await farm.tell("churn on in ten minutes", { session: "yard" });
  await farm.tell("make that twenty minutes", { session: "house" });
  expect(farm.sources()).toMatchObject([{ after: "10 minutes" }]);
});

test("Chinese is read back, asked about, changed and cancelled in Chinese", async () => {
  const farm = await startFarm({ devices: { spray: { kind: "switch", name: "喷雾机", link: "bench" } } });
  expect((await farm.tell("每天打开喷雾机十分钟")).reply).toBe("几点？");
  expect((await farm.runtime.ask("早上6点")).reply).toMatch(
    /^每天上午6:00，打开喷雾机，持续10分钟。[^a-z]+$/i,
  );
  await farm.tell("是");
  await farm.tell("改成7点");
  expect(farm.sources()).toMatchObject([{ at: "07:00" }]);
  expect((await farm.tell("跳过明天")).reply).toContain("下一次：5月6日（周四）上午7:00");
  expect((await farm.tell("取消喷雾机的定时")).reply).toMatch(/^已取消/);
  expect(farm.sources()).toEqual([]);
});
