import { expect, test } from "vitest";
import { Calendar } from "../../src/automation/calendar.js";
import { readDefinition } from "../../src/automation/definition.js";
import { nextSlot } from "../../src/automation/triggers/slots.js";
import { day, hour, startFarm } from "./site.js";

const dose = { device: "churn", set: "on", for: "1m" };

test.each([
  [{ dates: "odd" }, "05-29 05-31 06-01 06-03"],
  [{ dates: ["even", "jun-aug"] }, "06-02 06-04 06-06 06-08"],
  [{ dates: [1, "15"], except: "jun" }, "07-01 07-15 08-01 08-15"],
  [{ dates: "12-30 to 01-01" }, "12-30 12-31 01-01 12-30"],
  [{ dates: "02-29" }, "02-29 02-29 02-29 02-29"],
  [{ except: ["sat", "2027-05-31 to 2027-06-02"] }, "05-28 05-30 06-03 06-04"],
  [{ every: "3d", from: "2027-05-20" }, "05-29 06-01 06-04 06-07"],
  [{ every: "2w", days: ["mon", "sun"], from: "2027-05-26" }, "05-30 06-07 06-13 06-21"],
  [{ from: "2027-06-10", until: "2027-06-11" }, "06-10 06-11"],
  [{ at: undefined, cron: "0 6 * * *", days: "mon", except: "05-31" }, "06-07 06-14 06-21 06-28"],
])("%j runs on %s", (keys, expected) => {
  const { value: definition } = readDefinition(
    JSON.parse(JSON.stringify({ at: "06:00", do: dose, ...keys })),
  );
  const calendar = new Calendar({});
  const days = [];
  for (
    let slot = Date.parse("2027-05-28");
    days.length < 4;
    days.push(new Date(slot).toISOString().slice(5, 10))
  ) {
    slot = nextSlot(slot, definition, calendar);
    if (slot === undefined) break;
  }
  expect(days.join(" ")).toBe(expected);
});

test.each([
  [{ dates: "25-12" }, "month first"],
  [{ dates: "2027-08-14 to 2027-08-01" }, "expected days"],
  [{ except: 32 }, "expected days"],
  [{ from: "2027-06-02", until: "2027-06-01" }, "before the first day"],
])("%j is refused", (keys, message) => {
  expect(readDefinition({ at: "06:00", do: dose, ...keys }).problems[0].message).toContain(message);
});

test("a calendar limits a rule and a window too, and one that is over is removed", async () => {
  const lamp = { do: { device: "hen_lamp", set: "on" }, else: { device: "hen_lamp", set: "off" } };
  const farm = await startFarm({
    automations: { lamp: { between: ["22:00", "02:00"], dates: "odd", ...lamp } },
  });
  const sources = [{ when: "flood", except: "wed", until: "2027-05-06", do: dose }];
  await farm.automations.create({ batch: "b", sources, now: [] }, { caller: { id: "owner", role: "owner" } });
  const seen = [];
  for (let days = 0; days < 4; days++) {
    await farm.change("flood", true);
    await farm.change("flood", false);
    await farm.clock.advance(16 * hour);
    seen.push([farm.starts("churn"), farm.state("hen_lamp").on]);
    await farm.clock.advance(day - 16 * hour);
  }
  expect(seen).toEqual([
    [1, false],
    [1, true],
    [2, false],
    [2, true],
  ]);
  expect(farm.sources()).toHaveLength(1);
});
