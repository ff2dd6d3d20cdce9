import { expect, test } from "vitest";
import { startFarm } from "./site.js";

async function create(phrase: string, config = {}) {
  const farm = await startFarm(config);
  const first = await farm.runtime.ask(
    /[a-z]/.test(phrase) ? `start the churn ${phrase}` : `${phrase}打开Churn`,
  );
  expect(farm.sources()).toEqual([]);
  if (first.asks === "read_back") await farm.runtime.ask("yes");
  return { first, sources: farm.sources() };
}

const weekdays = ["mon", "tue", "wed", "thu", "fri"];

// It is Tuesday 4 May, 09:00.
test.each([
  ["in an hour and a half", { after: "1 hour 30 minutes" }],
  ["two hours from now", { after: "2 hours" }],
  ["at 6", { date: "2027-05-04", at: "18:00" }],
  ["at 9", { date: "2027-05-04", at: "21:00" }],
  ["at 0800", { date: "2027-05-05", at: "08:00" }],
  ["at 6.30pm", { date: "2027-05-04", at: "18:30" }],
  ["at ten to five", { date: "2027-05-04", at: "16:50" }],
  ["at twenty past 7 tomorrow", { date: "2027-05-05", at: "07:20" }],
  ["tonight at one", { date: "2027-05-05", at: "01:00" }],
  ["at midnight", { date: "2027-05-05", at: "00:00" }],
  ["next monday at 8", { date: "2027-05-10", at: "08:00" }],
  ["on june 3rd at 4pm", { date: "2027-06-03", at: "16:00" }],
  ["twenty minutes after sunset", { date: "2027-05-04", at: "20:58" }],
  ["an hour before sunset daily", { at: "sunset - 1 hour" }],
  ["monday to friday at 7:15", { at: "07:15", days: weekdays }],
  ["at three every day except at weekends", { at: "15:00", days: weekdays }],
  ["twice a day at 7 and 7", { at: ["07:00", "19:00"] }],
  ["at six every morning and evening", { at: ["06:00", "18:00"] }],
  ["every other day at 5 am", { at: "05:00", every: "2 days", from: "2027-05-05" }],
  ["on the 1st of every month at 9am", { at: "09:00", dates: [1] }],
  ["every half hour", { every: "30 minutes" }],
  [
    "every 15 minutes from nine to five on weekdays",
    { every: "15 minutes", days: weekdays, between: ["09:00", "17:00"] },
  ],
  ["from 10pm until 6am every night", { between: ["22:00", "06:00"] }],
  ["明天早上6点半", { date: "2027-05-05", at: "06:30" }],
  ["每隔两小时", { every: "2 hours" }],
  ["if the trough drops below 20 percent", { when: "trough < 20" }],
  ["when the trough gets down to 30", { when: "trough <= 30" }],
  ["once the trough reaches 90", { when: "trough >= 90" }],
  ["when the coop goes over 86 fahrenheit", { when: "coop_temp > 30" }],
  ["if it drops below minus 2", { when: "dairy_temp < -2" }],
  ["when the battery falls below 11.9 volts", { when: "bank < 11.9" }],
  [
    "if the dairy door is left open for more than two minutes",
    { when: "dairy_door is on", for: "2 minutes" },
  ],
  ["when there is no motion for ten minutes", { when: "dairy_motion is off", for: "10 minutes" }],
  ["if the flood sensor goes off", { when: "flood is on" }],
  ["when the coop fan goes off", { when: "coop_fan is off" }],
  ["if the trough goes below 20 or above 95", { when: "trough < 20 or trough > 95" }],
  [
    "when the dairy door opens between 10pm and 6am",
    { when: "dairy_door is on", between: ["22:00", "06:00"] },
  ],
  ["at 6 every morning unless the trough is above 80", { at: "06:00", if: "trough <= 80" }],
  ["while the trough is below 50", { while: "trough < 50" }],
])("%s", async (phrases, triggers) => {
  const { sources } = await create(phrases);
  expect(sources.map(({ do: _do, else: _else, ...rest }) => rest)).toEqual([triggers]);
});

test.each([
  "tomorrow",
  "every morning",
  "twice a day",
  "today at 8am",
  "in a while",
  "at 25:00",
  "at 6 on bank holidays",
  "when the trough drops below 20 litres",
  "when the trough is low",
  "if the barn gets above 30",
  "until the trough is above 50",
])("nothing near it is stored or started for: %s", async (phrase) => {
  const { first, sources } = await create(phrase);
  expect([first.actions, sources], first.reply).toEqual([[], []]);
});

test("the sun needs a location", async () => {
  const { first, sources } = await create("at sunset", { location: {} });
  expect([first.reply, sources]).toEqual([expect.stringContaining("location"), []]);
});
