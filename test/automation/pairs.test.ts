/** A start and its end, set up by one sentence. Nothing may leave the start without the end. */
import { expect, test } from "vitest";
import { day, hour, minute, startFarm } from "./site.js";

const nightly = "turn on the coop fan at 10pm and turn it off at 2am";

test("a hook that refuses everything does not keep an automation from switching off", async () => {
  let isQuiet = false;
  const hooks = [({ tool }) => (tool === "set" && isQuiet ? { refuse: "Quiet hours." } : undefined)];
  const farm = await startFarm({}, { hooks });
  await farm.tell(`${nightly} every day`);
  await farm.clock.advance(14 * hour);
  isQuiet = true;
  await farm.clock.advance(4 * hour);
  expect([farm.starts("coop_fan"), farm.state("coop_fan").on]).toEqual([1, false]);
});

test.each([`${nightly} every day until thursday`, `every day until thursday, ${nightly}`])(
  "both halves end, the last run included: %s",
  async (text) => {
    const farm = await startFarm();
    await farm.tell(text);
    await farm.clock.advance(6 * day);
    expect([farm.starts("coop_fan"), farm.state("coop_fan").on, farm.sources()]).toEqual([3, false, []]);
  },
);

test("they stay a pair when one of them is moved", async () => {
  const farm = await startFarm();
  await farm.tell(`${nightly} every day`);
  await farm.tell("make that 3am");
  expect(farm.sources()).toMatchObject([{ at: "22:00" }, { at: "03:00" }]);
  await farm.clock.advance(30 * minute);
  await farm.tell("cancel that");
  expect(farm.sources()).toEqual([]);

  await farm.tell(`${nightly} every day`);
  await farm.tell("make that 3am");
  await farm.clock.advance(14 * hour);
  await farm.tell("pause the coop fan schedule for three days");
  await farm.clock.advance(2 * day);
  expect([farm.starts("coop_fan"), farm.state("coop_fan").on]).toEqual([1, false]);
});

test("a rule's run that is under way when its time is over is still ended", async () => {
  const farm = await startFarm();
  await farm.tell(
    "within the next 3 hours if the trough level drops below 20 run the coop fan until it reaches 90",
  );
  await farm.clock.advance(3 * hour - minute);
  await farm.change("trough", 10);
  await farm.clock.advance(10 * minute);
  expect(farm.state("coop_fan").on).toBe(true);
  await farm.change("trough", 95);
  await farm.clock.advance(2 * minute);
  expect([farm.state("coop_fan").on, farm.sources()]).toEqual([false, []]);
});
