/** An owner's day, through the whole runtime and the real reader. */
import { describe, expect, test } from "vitest";
import { day, hour, minute, startFarm } from "../automation/site.js";

const device = (kind: string, name: string, area: string, rest = {}) => ({
  kind,
  name,
  area,
  link: "bench",
  ...rest,
});
const dimmable = (state) => ({ features: ["on", "brightness", "color"], sim: { state } });
const devices = {
  pears: device("valve", "Pear Drip", "paddock"),
  warmer: device("switch", "Coop Heater", "coop"),
  top_off: device("switch", "Top-Off Pump", "dairy"),
  vat: device("climate", "Curd Vat", "dairy", {
    max: 60,
    sim: { state: { on: true, target_temperature: 38, current_temperature: 31 } },
  }),
  chiller: device("switch", "Milk Chiller", "dairy", {
    safety: { essential: true },
    sim: { state: { on: true } },
  }),
  yard_door: device("binary_sensor", "Yard Door", "dairy", { class: "door", sim: { state: { on: true } } }),
  shade: device("cover", "Loft Blind", "loft", {
    class: "blind",
    features: ["position", "tilt"],
    sim: { state: { position: 100, tilt: 100 } },
  }),
  desk: device("light", "Desk Lamp", "loft", dimmable({ on: true, brightness: 80 })),
  beam: device("light", "Beam Light", "loft", dimmable({ on: false, brightness: 80 })),
};
const start = (config = {}) => startFarm({ devices, ...config });
type Farm = Awaited<ReturnType<typeof start>>;
const reply = async (farm: Farm, text: string, terms = {}) => (await farm.tell(text, terms)).reply;
const open = (farm: Farm) =>
  ["orchard", "berries", "pears"].filter((id) => farm.state(id).position > 0).join();

describe("no word is dropped", () => {
  test.each([
    "run the orchard drip and then the berry drip, 4 minutes each",
    "open the orchard drip and the berry drip one after another for 4 minutes each",
  ])("%s", async (text) => {
    const farm = await start();
    await farm.tell(text);
    const seen = [];
    for (const waitMs of [minute, 4 * minute, 4 * minute])
      seen.push(await farm.clock.advance(waitMs).then(() => open(farm)));
    expect(seen).toEqual(["orchard", "berries", ""]);
  });

  test.each([
    ["open the pear drip for 20 minutes every day so that it is done by 7am", { finish_by: "07:00" }],
    [
      "hen lamp on at 9 every night but Sunday",
      { at: "21:00", days: ["mon", "tue", "wed", "thu", "fri", "sat"] },
    ],
    [
      "run the churn for a minute every hour starting now unless the trough is above 50",
      { if: "trough <= 50" },
    ],
    ["keep the coop above 6", { keep: { sensor: "coop_temp", above: 6, raise: "warmer" } }],
    ["don't let the coop go over 27", { keep: { sensor: "coop_temp", below: 27, lower: "coop_fan" } }],
  ])("%s", async (text, source) => {
    const farm = await start();
    await farm.tell(text);
    expect([farm.sources(), farm.starts("churn"), farm.starts("hen_lamp")]).toMatchObject([[source], 0, 0]);
  });

  test("a ramp takes its time", async () => {
    const farm = await start();
    await farm.tell("fade the desk lamp to 20% over half an hour");
    await farm.clock.advance(15 * minute);
    expect(farm.state("desk").brightness).toBeCloseTo(50, -1);
  });
});

test.each([
  ["tilt the loft blind to 30", { shade: { position: 100, tilt: 30 } }],
  ["close the loft blind 70%", { shade: { position: 30 } }],
  ["dim the loft lights", { desk: { brightness: 60 }, beam: { on: false } }],
  ["dim the desk lamp a bit and close the blind", { desk: { on: true }, shade: { position: 0 } }],
  ["make the desk lamp less bright", { desk: { brightness: 60 } }],
  ["give us some light in the coop", { hen_lamp: { on: true } }],
  ["turn loft lights blue", { desk: { color: "blue" } }],
  ["top off pump for 15 seconds", { top_off: { on: true } }],
])("%s", async (text, states) => {
  const farm = await start();
  await farm.tell(text);
  expect(farm.sim.snapshot()).toMatchObject(states);
});

test.each([
  ["pop hole all the way open?", /^No, /],
  ["is the curd vat up to temperature?", /^No, .*38.*31/],
  ["is the curd vat set to 38?", /^Yes, /],
  ["are both doors closed?", /^No, Yard Door is open/],
  ["which is warmer, the coop or the dairy?", /^(Coop Temperature|Curd Vat) is highest/],
  ["give the orchard a quick splash", /how long\?$/],
  ["what can you do?", /Hen Lamp/],
  ["what time is it?", /9:00/],
  ["anything wrong?", /^All is well/],
  ["it's cold in the coop", /^Shall I turn on Coop Heater\?/],
  ["start the churn and the sawmill", /sawmill.*Shall I turn on Churn\?/],
  ["resume watering", /paused/],
])("%s is answered, and moves nothing", async (text, answer) => {
  const farm = await start();
  expect([await reply(farm, text), farm.sim.commandCount]).toEqual([expect.stringMatching(answer), 0]);
});

test("a scene is known with or without its space", async () => {
  const farm = await start({
    automations: { night: { phrase: "good night", do: { device: "desk", set: "off" } } },
  });
  await farm.tell("goodnight");
  expect(farm.state("desk").on).toBe(false);
});

test("a skip of one zone leaves the others", async () => {
  const farm = await start({
    automations: { beds: { at: "06:00", do: { zones: ["orchard", "berries"], for: "5m" } } },
  });
  await farm.tell("skip the berry drip tomorrow");
  await farm.clock.advance(day);
  expect([farm.starts("orchard"), farm.starts("berries")]).toEqual([1, 0]);
});

describe("a standing rule", () => {
  const rule = "every day at 6am run the bore pump for 5 minutes";

  test.each([
    "dump the trough",
    "abort the bore pump",
    "edit the bore pump rule",
    "great, I won't have to do that any more",
    "delete the bore pump schedule",
  ])("is not removed without a yes by: %s", async (text) => {
    const farm = await start();
    await farm.tell(rule);
    await farm.runtime.ask(text);
    expect(farm.sources()).toHaveLength(1);
  });

  test("comes back with undo", async () => {
    const farm = await start();
    await farm.tell(rule);
    await farm.tell("delete the bore pump schedule");
    expect(farm.sources()).toEqual([]);
    await farm.tell("undo that");
    expect(farm.sources()).toMatchObject([{ at: "06:00" }]);
  });

  test("is named when it is overridden, and takes over when it is handed back", async () => {
    const frost = {
      name: "Frost guard",
      while: "coop_temp < 20",
      do: { device: "warmer", set: "on" },
      else: { device: "warmer", set: "off" },
    };
    const farm = await start({ automations: { frost } });
    expect(await reply(farm, "coop heater off")).toContain("Frost guard");
    await farm.clock.advance(hour);
    expect(await reply(farm, "why is it off?")).toContain("Frost guard");
    expect(farm.state("warmer").on).toBe(false);
    await farm.tell("back to automatic");
    expect(farm.state("warmer").on).toBe(true);
  });
});

test("undo puts a timed run back with the end that it had", async () => {
  const farm = await start();
  await farm.tell("run the churn for 10 minutes");
  await farm.clock.advance(4 * minute);
  await farm.tell("churn off");
  await farm.tell("undo that");
  await farm.clock.advance(5 * minute);
  expect(farm.state("churn").on).toBe(true);
  await farm.clock.advance(2 * minute);
  expect(farm.state("churn").on).toBe(false);
});

test("everything off leaves what is essential, and says so", async () => {
  const farm = await start();
  expect(await reply(farm, "turn everything off")).toMatch(/left Milk Chiller/);
  expect([farm.state("desk").on, farm.state("chiller").on]).toEqual([false, true]);
});

test("German is read and answered where the config says so, and an English stop still works", async () => {
  const farm = await start({ language: "de", devices: { pump: device("switch", "Teichpumpe", "garten") } });
  expect(await reply(farm, "schalte die Teichpumpe für zehn Minuten ein")).toMatch(/Teichpumpe.*10 Minuten/);
  await farm.tell("jeden Tag um 7 Uhr die Teichpumpe einschalten");
  expect(farm.sources()).toMatchObject([{ at: "07:00" }]);
  await farm.tell("emergency stop");
  expect(farm.state("pump").on).toBe(false);
});
