/** "Undo that" puts back what the last turn changed, and follow-ups change only what they name. */
import { describe, expect, test, vi } from "vitest";
import { day, hour, minute, startFarm } from "./site.js";

vi.setConfig({ testTimeout: 60_000 });

const zones = ["orchard", "berries"];
const beds = { name: "Morning watering", at: "10:00", do: { zones, for: "20m" } };
const startBeds = () => startFarm({ together: { one_at_a_time: zones }, automations: { beds } });
const daily = "run the churn for a minute at 10am every day";
const standing = ({ automations: { engine } }) =>
  engine.table.all().map((each) => {
    const { skipDates, skipNext, leftOut, adjust, isRainDelayed } = each.state;
    const pauseMs = engine.pauses.leftMs(each);
    return { source: each.source, pauseMs, skipDates, skipNext, leftOut, adjust, isRainDelayed };
  });

describe.each([false, true])("with a reload in between: %s", (reloads) => {
  test.each([
    [["keep the coop above 5 with the hen lamp"], "keep the coop above 8 with the hen lamp"],
    [[], daily],
    [[daily, "pause the churn schedule for three days"], "resume the churn schedule"],
    [[daily, "pause the churn schedule for three days"], "pause the churn schedule"],
    [[daily, "skip today"], "skip tomorrow"],
    [[daily, "skip tomorrow"], "pause the churn schedule"],
    [[daily, "skip tomorrow"], "resume the churn schedule"],
    [[daily, "skip tomorrow"], "delete the churn schedule"],
    [[daily], "make that 11"],
    [[], "move the morning watering to 11am"],
    [[], "change the morning watering to 50%"],
    [["pause watering"], "resume watering"],
    [["skip the berry drip today"], "skip the berry drip tomorrow"],
  ])("after %j, %s is undone", async (before, text) => {
    const farm = await startBeds();
    for (const each of before) await farm.tell(each);
    const earlier = standing(farm);
    await farm.tell(text);
    expect(standing(farm)).not.toEqual(earlier);
    if (reloads) await farm.reload();
    await farm.tell("undo that");
    expect(standing(farm)).toEqual(earlier);
  });
});

test.each([
  ["pause watering", false],
  ["pause the morning watering", true],
])('lifting a rain delay after "%s" leaves it paused: %s', async (text, isPaused) => {
  const farm = await startBeds();
  await farm.tell(text);
  await farm.manage("resume", "beds", { isRainDelay: true });
  expect(farm.view("beds").paused).toBe(isPaused);
});

test.each([0, 90_000])("a queued run is undone %i ms later", async (afterMs) => {
  const farm = await startBeds();
  await farm.tell("open the orchard drip for one minute");
  await farm.tell("open the berry drip for ten minutes");
  await farm.clock.advance(afterMs);
  await farm.tell("undo that");
  await farm.clock.advance(2 * minute);
  expect([farm.starts("berries"), farm.state("berries").position]).toEqual([afterMs ? 1 : 0, 0]);
});

test('"both" takes in the command before', async () => {
  const farm = await startFarm();
  for (const text of ["bore pump on", "churn on", "turn both off"]) await farm.tell(text);
  expect([farm.state("bore_pump").on, farm.state("churn").on]).toEqual([false, false]);
});

test.each([
  ["start an hour earlier", ["18:00", "22:00"]],
  ["finish an hour earlier", ["19:00", "21:00"]],
  ["an hour earlier", ["18:00", "21:00"]],
])("a window follows: %s", async (text, between) => {
  const farm = await startFarm();
  await farm.tell("hen lamp on from 7pm until 10pm every day");
  await farm.tell(text);
  expect(farm.sources()).toMatchObject([{ between }]);
});

test("a read-back names the days that a schedule loses", async () => {
  const farm = await startFarm();
  await farm.tell(daily);
  expect((await farm.runtime.ask("make it 7 on Saturdays")).reply).toMatch(/no longer run on .*Sunday/);
});

test('a read-back says "then" after a step that takes time', async () => {
  const farm = await startFarm();
  const [id] = await farm.create({ at: "10:00", do: [beds.do, { device: "store_lock", set: "locked" }] });
  expect(farm.view(id).description).toContain(", then lock");
});

test("the owner is told once of a program that waits for a valve left open", async () => {
  const farm = await startBeds();
  await farm.set("berries", { position: 100 });
  await farm.clock.advance(2 * hour);
  expect(farm.logged("alert").map(({ text }) => text)).toEqual([
    '"Morning watering" is waiting for Berry Drip, which is still running.',
  ]);
});

test.each([
  [70 * minute, 1],
  [day, 0],
])("a zone that is paused for %i ms runs %i times", async (forMs, starts) => {
  const farm = await startBeds();
  await farm.manage("pause", "beds", { devices: ["berries"], forMs });
  await farm.clock.advance(2 * hour);
  expect(farm.starts("berries")).toBe(starts);
});
