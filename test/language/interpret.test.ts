import { describe, expect, test } from "vitest";
import { consult, weighReadings } from "../../src/language/arbiter.js";
import type { Clause } from "../../src/language/request.js";
import { farm, gist, inn, interpretLine, languageOf, makeSite } from "./sites.js";

/** Each row is what was said, what the model wrote, and what comes of it. */
function check(site, rows: [string, string, string][], area?: string) {
  test.each(rows)("%s => %s", async (utterance, line, expected) => {
    expect(gist(await interpretLine(site, line, utterance, { area }))).toBe(expected);
  });
}

describe("a faithful line is carried out", () => {
  check(farm, [
    [
      "the melons look parched, give them five minutes",
      "on melons ~ water @ for five minutes",
      "bay2 position=100 300s",
    ],
    ["I can't see a thing in the smithy, do something", "on smithy ~ light", "flood on=true"],
    ["the borehole pump has been going for an hour, stop it", "off borehole pump", "bore on=false"],
    ["don't forget to open bay 1", "open bay 1", "bay1 position=100"],
    ["I don't need the anvil light any more", "off anvil light", "flood on=false"],
    ["open the north vent, not the south", "open north vent @ not the south", "north position=100"],
    ["north vent to 70, sorry, 30", "set north vent = 30", "north position=30"],
    ["start the milk bump", "on milk bump", "milk on=true"],
    ["why did the borehole pump stop", "why borehole pump", "explain bore"],
  ]);
});

describe("a line that leaves out or makes up what matters moves nothing", () => {
  check(
    inn,
    [
      ["open the dormer window in twenty minutes", "open dormer window", "declined"],
      ["open the dormer window at 6 pm", "open dormer window", "declined"],
      ["open the dormer window once the sun is down", "open dormer window", "declined"],
      ["kill all the lights except the sconce", "off all lights", "declined"],
      ["do not start the hob fan", "on hob fan", "declined"],
      ["set the sconce to 40", "set sconce = 50", "declined"],
      ["switch the sconce off", "on sconce", "declined"],
      ["turn on the thing", "on sconce", "declined"],
      ["open the dormer then shut the dormer", "open dormer; close dormer", "declined"],
      ["fire up the pizza oven", "on pizza oven", "declined"],
      ["lock the jukebox", "lock jukebox", "declined"],
      ["unlock the strongroom", "unlock strongroom", "declined"],
    ],
    "snug",
  );
});

describe("a reading that has a rival", () => {
  const utterance = "see to the north vent";
  const reading = (kind: Clause["kind"], odds: number) => ({
    odds,
    request: [{ kind, spans: [{ role: "target" as const, text: "north vent" }] }],
  });
  const context = languageOf(farm).contextOf(utterance, {});
  const verdictAt = (odds: number) => weighReadings([reading("open", 1), reading("close", odds)], context);

  test("is acted on if the rival is remote, and offered if it is close and no model can help", () => {
    expect(
      [0.1, 0.3, 0.8].map(verdictAt).map(({ isSure, understanding }) => [isSure, gist(understanding)]),
    ).toEqual([
      [true, "north position=100"],
      [false, "north position=100"],
      [false, "offer"],
    ]);
  });

  test.each([
    ["open north vent", "north position=100"],
    ["close north vent", "north position=0"],
    ["none", "offer"],
  ])("is settled by the model's %j", async (line, expected) => {
    expect(gist(await consult(verdictAt(0.8), async () => ({ line }), context))).toBe(expected);
  });
});

describe("a wish finds what serves it", () => {
  const wish = async (site) =>
    gist(
      await interpretLine(
        site,
        "on leeks ~ water @ for for 20 seconds",
        "give the leeks some water for 20 seconds",
      ),
    );
  const plot = (devices) =>
    makeSite({ plot: ["Plot"] }, { lamp: ["light", "Gate Light", "plot"], ...devices });

  test("by its purpose, among others", async () => {
    const site = plot({
      a: ["switch", "Pump A", "plot", { class: "pump", purpose: "waters the leeks" }],
      b: ["switch", "Pump B", "plot", { class: "pump", purpose: "waters the kale" }],
    });
    expect(await wish(site)).toBe("a on=true 20s");
  });

  test.each(["Water Pump", "Irrigation", "Pump", "Garden Sprinkler"])(
    "as the only one that could: %s",
    async (name) => {
      expect(await wish(plot({ only: ["switch", name] }))).toBe("only on=true 20s");
    },
  );

  test.each([
    ["Water Pump", "waters the kale"],
    ["Lawn Sprinkler", undefined],
    ["Bilge Pump", undefined],
    ["Water Heater", undefined],
  ])("never one that is for something else: %s, %s", async (name, purpose) => {
    expect(await wish(plot({ only: ["switch", name, "plot", { purpose }] }))).toBe("declined");
  });

  test("and asks when two could", async () => {
    expect(await wish(plot({ a: ["switch", "Water Pump"], b: ["valve", "Drip Valve"] }))).toBe("ask a b");
  });
});
