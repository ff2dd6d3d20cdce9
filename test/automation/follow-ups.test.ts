/** Short words after a command or a reply, which must not be taken for more than they say. */
import { expect, test } from "vitest";
import { day, hour, minute, startFarm } from "./site.js";

const daily = "run the churn for a minute at 10am every day";

test.each([
  [[], "is that cancelled?"],
  [[], "does it run any more"],
  [[], "keep it as it is"],
  [["what is scheduled?"], "never mind"],
  [["skip tomorrow"], "undo that"],
  [["make that 11"], "undo that"],
])("a schedule is not lost to loose words: %j, %s", async (before, text) => {
  const farm = await startFarm();
  for (const each of [daily, ...before]) await farm.tell(each);
  await farm.runtime.ask(text);
  expect(farm.sources()).toHaveLength(1);
});

test.each(["pause the churn schedule for three days", "skip today and tomorrow"])(
  "a change keeps the override: %s",
  async (override) => {
    const farm = await startFarm();
    for (const text of [daily, override, "move the churn to 11am"]) await farm.tell(text);
    await farm.clock.advance(day + 3 * hour);
    expect([farm.starts("churn"), farm.sources()]).toMatchObject([0, [{ at: "11:00" }]]);
    await farm.clock.advance(3 * day);
    expect(farm.starts("churn")).toBeGreaterThan(0);
  },
);

test.each([
  ["run the churn for 60 seconds", "make it 90", "churn", 2 * minute],
  ["run the churn for 60 minutes", "make it 45", "churn", 2 * hour],
  ["run the churn for an hour", "ten more", "churn", 2 * hour],
  ["turn on the hen lamp for 20 minutes", "make it 30", "hen_lamp", 31 * minute],
])("a bare number is never sixty times too long: %s, %s", async (command, change, device, afterMs) => {
  const farm = await startFarm();
  await farm.tell(command);
  await farm.tell(change);
  await farm.clock.advance(afterMs);
  expect(farm.state(device).on).toBe(false);
});

test("after a timed command, a dial is still set by its number", async () => {
  const farm = await startFarm();
  await farm.tell("turn on the hen lamp for 20 minutes");
  await farm.tell("set it to 50");
  expect(farm.state("hen_lamp").brightness).toBe(50);
});

test("a new length does not take a step a second time", async () => {
  const farm = await startFarm();
  await farm.set("hen_lamp", { on: true, brightness: 40 });
  await farm.tell("turn up the hen lamp by 10% for 20 minutes");
  expect((await farm.tell("make it 30 minutes")).reply).toContain("30 minutes");
  expect(farm.state("hen_lamp").brightness).toBe(50);
});

/** A farm that has been told each of these. */
async function told(...texts: string[]) {
  const farm = await startFarm();
  for (const text of texts) await farm.tell(text);
  return farm;
}

test("among mixed units, a bare number takes the shortest", async () => {
  const farm = await told(
    "churn for five minutes, then the coop fan for an hour, then the bore pump for ten",
  );
  await farm.clock.advance(70 * minute);
  expect(farm.state("bore_pump").on).toBe(true);
  await farm.clock.advance(6 * minute);
  expect(farm.state("bore_pump").on).toBe(false);
});

test("after an hour, a bare twenty is asked about", async () => {
  const farm = await told("run the churn for an hour");
  expect((await farm.tell("run the coop fan for 20")).reply).toContain("minutes or hours?");
  expect(farm.starts("coop_fan")).toBe(0);
});

test.each([
  ["start the churn and once it's been going a minute turn on the coop fan", minute],
  ["churn on for five minutes and turn on the coop fan when it goes off", 5 * minute],
  ["run the churn for ten minutes and three minutes in start the coop fan", 3 * minute],
  ["churn on and then the coop fan on a minute after", minute],
  ["churn on at 10am and the coop fan on ten minutes later", 70 * minute],
])("a step counts from the one before, and leaves no rule: %s", async (text, afterMs) => {
  const farm = await told(text);
  await farm.clock.advance(afterMs - 5_000);
  expect([farm.starts("churn"), farm.starts("coop_fan")]).toEqual([1, 0]);
  await farm.clock.advance(10_000);
  expect([farm.starts("coop_fan"), farm.sources()]).toEqual([1, []]);
});

const twice = "run the churn for a minute at 7am and 4pm every day";
const pair = "hen lamp on at 7pm and off at 11pm on weekdays";
const window = "coop fan on from midnight to 6am every day";
const weekdays = ["mon", "tue", "wed", "thu", "fri"];

test.each([
  [twice, "drop the afternoon one", [{ at: "07:00" }]],
  [twice, "drop the later one", [{ at: "07:00" }]],
  [twice, "make the afternoon one an hour later", [{ at: ["07:00", "17:00"] }]],
  [daily, "cancel the churn on Sundays", [{ days: [...weekdays, "sat"] }]],
  [window, "an hour less", [{ between: ["00:00", "05:00"] }]],
  [window, "make it 4 hours", [{ between: ["00:00", "04:00"] }]],
  [pair, "make it 1am", [{ days: weekdays }, { at: "01:00", days: [...weekdays.slice(1), "sat"] }]],
  [pair, "an hour later", [{ at: "20:00" }, { at: "00:00", days: [...weekdays.slice(1), "sat"] }]],
  ["hen lamp on at sunset every day", "half an hour later", [{ at: expect.stringMatching(/^sunset ?\+/) }]],
  [
    "run the churn for a minute at 6am on Mondays and Thursdays",
    "Friday instead of Thursday",
    [{ days: ["mon", "fri"] }],
  ],
  ["hen lamp on at 7pm and off at 11pm", "no, the coop fan", [{ at: "19:00" }, { at: "23:00" }]],
])("only what was named changes: %s, %s", async (first, change, sources) => {
  expect((await told(first, change)).sources()).toMatchObject(sources);
});

test.each([
  [twice, "make the morning one 30 seconds"],
  [twice, "only in the morning"],
  [daily, "cancel tomorrow's run"],
  [daily, "just for tomorrow make it 7"],
  [pair, "make it midnight on Fridays"],
  ["churn for 2 minutes then the coop fan for 5 minutes", "make it 3 minutes"],
])("what was set up stays as it is: %s, %s", async (first, change) => {
  const farm = await told(first);
  const before = structuredClone(farm.sources());
  await farm.tell(change);
  expect([before.length > 0, farm.sources()]).toEqual([true, before]);
});

test("one time does not replace both times of a refused pair", async () => {
  const farm = await startFarm({ location: { timezone: "Europe/Berlin" } });
  await farm.tell("hen lamp on at sunset and off at eleven");
  await farm.tell("make it midnight on Fridays");
  expect(farm.sources()).toEqual([]);
});

test.each([
  ["wake me at half six", { date: "2027-05-05", at: "06:30" }],
  ["wake me at four every day", { at: "04:00" }],
  ["wake me at 3pm", { at: "15:00" }],
])("waking is in the morning unless said otherwise: %s", async (text, source) => {
  expect((await told(text)).sources()).toMatchObject([source]);
});

test.each(["stop both", "cancel both"])("%s ends the runs of two turns", async (text) => {
  const farm = await told("run the churn for five minutes", "and the coop fan too", text);
  expect([farm.starts("coop_fan"), farm.state("churn").on, farm.state("coop_fan").on]).toEqual([
    1,
    false,
    false,
  ]);
});

test("less time for a run that has ended starts nothing", async () => {
  const farm = await told("run the churn for five minutes");
  await farm.clock.advance(6 * minute);
  await farm.tell("two minutes less");
  expect(farm.starts("churn")).toBe(1);
});

test.each([
  ["tell me if the coop temperature gets above 22", "change that to 23", "above 23"],
  ["ten minute timer", "make it fifteen", "15 minutes"],
])("a message follows its change: %s, %s", async (first, change, words) => {
  expect((await told(first, change)).sources()[0].do[0].notify).toContain(words);
});
