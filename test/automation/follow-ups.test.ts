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
