import { describe, expect, test } from "vitest";
import { farm, gist, inn, interpretLine, makeSite } from "./sites.js";

/** Each row is what was said, what the model wrote, and what comes of it. */
function check(site, rows: [string, string, string][], area?: string) {
  test.each(rows)("%s => %s", (utterance, line, expected) => {
    expect(gist(interpretLine(site, line, utterance, { area }))).toBe(expected);
  });
}

describe("a faithful line is carried out", () => {
  check(farm, [
    [
      "the melons look parched, give them five minutes",
      "on melons ~ water @ five minutes",
      "bay2 position=100 300s",
    ],
    ["that buttermaker is driving me mad, kill it", "off buttermaker", "churn on=false"],
    ["I can't see a thing in the smithy, do something", "on smithy ~ light", "flood on=true"],
    ["it's hot today, get the north vent open", "open north vent", "north position=100"],
    ["the borehole pump has been going for an hour, stop it", "off borehole pump", "bore on=false"],
    ["shut the south vent before it rains", "close south vent @ before it rains", "south position=0"],
    [
      "milk pump off for ten minutes while I rinse",
      "off milk pump @ for ten minutes @ while i rinse",
      "milk on=false 600s",
    ],
    ["I'd be glad if you could open bay 1", "open bay 1", "bay1 position=100"],
    ["don't forget to open bay 1", "open bay 1", "bay1 position=100"],
    ["I don't need the anvil light any more", "off anvil light", "flood on=false"],
    ["the milk pump isn't running, start it", "on milk pump", "milk on=true"],
    ["I left the buttermaker on, switch it off", "off buttermaker", "churn on=false"],
    ["open the north vent, not the south", "open north vent", "north position=100"],
    ["don't touch the south vent, just open the north one", "open north one", "north position=100"],
    ["start the milk pump, no wait, the buttermaker", "on buttermaker", "churn on=true"],
    ["north vent to 70, sorry, 30", "set north vent = 30", "north position=30"],
    [
      "stop the buttermaker, milk pump and borehole pump",
      "off buttermaker milk pump and borehole pump",
      "churn on=false; milk on=false; bore on=false",
    ],
    ["Sam said it's stuffy, so open the vents", "open vents", "north position=100; south position=100"],
    [
      "what was the lowest vat temperature last night",
      "history vat temperature = lowest @ last night",
      "history vat lowest last night",
    ],
    ["start the milk bump", "on milk bump", "milk on=true"],
    ["open the pier soaker", "open pier soaker", "pears position=100"],
    [
      "the sluice is fine but the buttermaker's rattling, kill it",
      "off buttermaker's rattling",
      "churn on=false",
    ],
    ["why did the borehole pump stop", "why borehole pump", "explain bore"],
    ["remember that the gate code is 4412", "remember", "remember remember"],
    ["drop the melon schedule", "cancel melon schedule", "automate cancel melon schedule"],
  ]);
});

describe("nothing acts at once on a time that the model dropped", () => {
  check(farm, [
    ["open bay 1 in twenty minutes", "open bay 1", "[in twenty minutes] bay1 position=100"],
    ["open bay 1 in twenty minutes", "open bay 1 @ twenty minutes", "[in twenty minutes] bay1 position=100"],
    ["open bay 1 for 2 minutes 30 seconds", "open bay 1 @ for 2 minutes", "bay1 position=100 150s"],
    ["run the milk pump for a minute", "on milk pump", "milk on=true 60s"],
    ["tomorrow at six, open bay 1 for a minute", "open bay 1 @ for a minute", "mismatch"],
    ["run the milk pump for my usual time", "on milk pump", "[for my usual time] milk on=true"],
    ["run the milk pump for the time being", "on milk pump", "milk on=true"],
    ["open bay 1 once the sun is down", "open bay 1", "mismatch"],
    ["if it gets frosty close the vents", "close vents", "mismatch"],
    [
      "open bay 1 now and bay 2 at noon",
      "open bay 1 and bay 2",
      "[at noon] bay1 position=100, bay2 position=100",
    ],
  ]);
});

describe("what was not meant moves nothing", () => {
  check(farm, [
    ["do not start the milk pump", "on milk pump", "nothing"],
    ["don't start the milk pump", "off milk pump", "nothing"],
    ["never, ever open bay 1", "open bay 1", "nothing"],
    ["there's no need to open the vents", "open vents", "nothing"],
    ["I don't want the milk pump on", "on milk pump", "nothing"],
    [
      "open the north vent but don't open the south vent",
      "open north vent; open south vent",
      "north position=100",
    ],
    ["start the milk pump, actually no, leave it", "on milk pump", "nothing"],
    ["open bay 1, oh never mind", "open bay 1", "nothing"],
    ["the note says start the milk pump first", "on milk pump", "nothing"],
    ["she said, open bay 1", "open bay 1", "nothing"],
    ["I switched the buttermaker off", "off buttermaker", "nothing"],
    ["the north vent is stuck open", "open north vent", "nothing"],
    ["how do I start the milk pump", "on milk pump", "nothing"],
    ["is the milk pump on", "on milk pump", "nothing"],
    ["I'll open the vents myself", "open vents", "nothing"],
    ["flick the milk pump on and off", "on milk pump", "declined"],
    ["open bay 1 then shut bay 1", "open bay 1; close bay 1", "declined"],
  ]);
});

describe("values are the speaker's", () => {
  check(inn, [
    ["set the sconce to 40", "set sconce = 50", "mismatch"],
    ["set the sconce to forty five", "set sconce = forty five", "sconce brightness=45"],
    ["set the sconce to forty five", "set sconce = forty", "mismatch"],
    ["drop the thermostat to 17", "down thermostat = 17", "stat target_temperature=17"],
    ["drop the thermostat by 2 degrees", "set thermostat = 2 degrees", "stat target_temperature-2"],
    ["dim the sconce to 15 percent", "down sconce", "sconce brightness=15"],
    ["dim the sconce a little", "down sconce = a little", "sconce brightness-"],
    ["sconce to 20, no, 60", "set sconce = 20", "mismatch"],
    ["set the thermostat to minus 4", "set thermostat = 4", "stat target_temperature=-4"],
    ["switch the sconce off", "on sconce", "mismatch"],
  ]);
  check(farm, [["give the melons 2 litres", "on melons ~ water = 2 litres", "declined"]]);
});

describe("targets are the speaker's", () => {
  check(
    inn,
    [
      ["kill the scullery light", "off light", "strip on=false"],
      ["kill the lights in the scullery", "off lights", "strip on=false"],
      ["I'm in the scullery, put the light on", "on light", "strip on=true"],
      ["put the light on in the cellar", "on light", "declined"],
      ["put the disco light on", "on light", "declined"],
      ["put the damn light on", "on light", "sconce on=true; globe on=true"],
      ["kill all the lights except the sconce", "off all lights", "mismatch"],
      ["stop the hob fan and the jukebox", "off hob fan", "mismatch"],
      ["stop all the fans, not the gable one", "off all fans", "mismatch"],
      ["start the hob fan, I mean the gable fan", "on hob fan", "mismatch"],
      ["start the hob fan, I mean the gable fan", "on hob fan; on gable fan", "mismatch"],
      ["stop the hob fan close the dormer window", "off hob fan", "mismatch"],
      ["turn off the hob fan and turn on the sconce", "off hob fan; off sconce", "mismatch"],
      ["open the dormer window, sorry, close it", "close dormer window", "dormer position=0"],
      ["turn on the thing", "on sconce", "mismatch"],
      ["fire up the pizza oven", "on pizza oven", "declined"],
      ["lock the jukebox", "lock jukebox", "declined"],
      ["unlock the strongroom", "unlock strongroom", "declined"],
    ],
    "snug",
  );
});

describe("a wish finds what serves it", () => {
  const wish = (site) =>
    gist(
      interpretLine(site, "on leeks ~ water @ for 20 seconds", "give the leeks some water for 20 seconds"),
    );
  const plot = (devices) =>
    makeSite({ plot: ["Plot"] }, { lamp: ["light", "Gate Light", "plot"], ...devices });

  test("by its purpose, among others", () => {
    const site = plot({
      a: ["switch", "Pump A", "plot", { class: "pump", purpose: "waters the leeks" }],
      b: ["switch", "Pump B", "plot", { class: "pump", purpose: "waters the kale" }],
    });
    expect(wish(site)).toBe("a on=true 20s");
  });

  test.each(["Water Pump", "Irrigation", "Pump", "Garden Sprinkler"])(
    "as the only one that could: %s",
    (name) => {
      expect(wish(plot({ only: ["switch", name] }))).toBe("only on=true 20s");
    },
  );

  test.each([
    ["Water Pump", "waters the kale"],
    ["Lawn Sprinkler", undefined],
    ["Bilge Pump", undefined],
    ["Water Heater", undefined],
  ])("never one that is for something else: %s, %s", (name, purpose) => {
    expect(wish(plot({ only: ["switch", name, "plot", { purpose }] }))).toBe("declined");
  });

  test("and asks when two could", () => {
    expect(wish(plot({ a: ["switch", "Water Pump"], b: ["valve", "Drip Valve"] }))).toBe("ask a b");
  });
});

describe("an order that is also forbidden, or a name alone, moves nothing", () => {
  check(farm, [
    ["open the north vent, do not open the north vent", "open north vent", "declined"],
    ["don't start the milk pump, start the milk pump", "on milk pump", "declined"],
    ["open the north vent but don't open it", "open north vent", "declined"],
    ["open the north vent, don't open the south vent", "open north vent", "north position=100"],
    ["the milk pump", "on milk pump", "declined"],
  ]);
});
