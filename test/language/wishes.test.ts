import { describe, expect, test } from "vitest";
import { closeness, vectorOf } from "../../src/language/resolve/meaning.js";
import { farm, gist, heard, interpretLine, makeSite } from "./sites.js";

const off = { state: { on: false } };
const shut = { state: { position: 0 } };
const croft = makeSite(
  { byre: ["Byre"], bothy: ["Bothy"], lochan: ["Lochan"] },
  {
    nuts: ["switch", "Nut Dispenser", "byre", off],
    muck: ["switch", "Muck Scraper", "byre", off],
    fill: ["valve", "Cistern Inlet", "bothy", shut],
    dump: ["valve", "Cistern Waste", "bothy", shut],
    gas: ["valve", "Gas Cock", "bothy", { class: "gas", ...shut }],
    stove: ["switch", "Peat Heater", "bothy", off],
    acid: ["switch", "pH Down Doser", "lochan", off],
    bubbler: ["switch", "Lochan Aerator", "lochan", off],
    loft: ["cover", "Hayhatch", "byre", { state: { position: 100 } }],
    capstan: ["light", "Capstan Light", "lochan", { features: ["on", "brightness"], state: { on: true } }],
    uvc: ["switch", "UVC Tube", "bothy", off],
    winch: ["switch", "Windlass", "lochan", off],
    hall: ["light", "Hall Light", "bothy", off],
  },
);

const choice = (line: string, confidence = 0.9) => ({ choice: line, confidence });

test("related words are closer than unrelated ones", () => {
  const between = (a: string, b: string) => closeness(vectorOf(a), vectorOf(b));
  expect(between("manure", "dung")).toBeGreaterThan(between("manure", "lamp") + 0.2);
  expect(between("kettle", "kettle")).toBeCloseTo(1, 1);
  expect(vectorOf("the")).toBeUndefined();
});

describe("a device that stands far out needs no second pass", () => {
  test.each([
    ["the ewes are hungry, give them their supper", "on ewes supper", "nuts on=true"],
    ["the cistern is low, top it up", "on cistern top", "fill position=100"],
    [
      "when the muck scraper stops, give the ewes supper",
      "on ewes supper @ when when the muck scraper @ off stops",
      "[muck is off] nuts on=true",
    ],
    ["dump the cistern", "open cistern", "dump position=100"],
    [
      "the byre's in a state, get it scraped for a minute",
      "on byre's scraped @ for for a minute",
      "muck on=true 60s",
    ],
  ])("%s", async (utterance, line, expected) => {
    expect(gist(await interpretLine(croft, line, utterance))).toBe(expected);
  });
});

describe("a guess moves nothing, even when the model agrees with it", () => {
  test.each([
    ["I smell gas, get rid of it", "on gas ~ air", "open gas cock"],
    ["the ph is too low, bring it up", "up ph", "on ph down doser"],
    ["my back is cold, put the seat heater on", "on seat heater", "on peat heater"],
    ["start the turf warm heater", "on turf warm heater", "on peat heater"],
    ["the ph is too low, bring it up", "on ph up", "on ph down doser"],
    ["my tyres are soft, see to them", "on tyres", "on lochan aerator"],
    ["the ewes are hungry, do not feed them", "on ewes feed", "on nut dispenser"],
  ])("%s", async (utterance, line, chosen) => {
    expect((await interpretLine(croft, line, utterance)).kind).not.toBe("calls");
    expect((await interpretLine(croft, line, utterance, {}, choice(chosen))).kind).not.toBe("calls");
  });

  test("nor does a verb that was not said, if the model is unsure of it", async () => {
    const overhaul = (confidence: number) =>
      interpretLine(croft, "on windlass", "overhaul the windlass", {}, { confidence });
    expect((await overhaul(0.2)).text).toBe("Shall I turn on Windlass?");
    expect(gist(await overhaul(0.9))).toBe("winch on=true");
  });
});

describe("the second pass", () => {
  test("is not offered for a device that was named and is missing", async () => {
    for (const target of ["ozone pump", "ozoniser"]) {
      const understood = await interpretLine(
        farm,
        `on ${target}`,
        `start the ${target} in the dairy`,
        {},
        choice("on milk pump"),
      );
      expect(understood.kind).not.toBe("calls");
    }
  });

  test("asks before it moves a device that is for something else", async () => {
    const utterance = "the quinces are thirsty, see to them for ten seconds";
    const line = "on quinces ~ water @ for ten seconds";
    const site = makeSite({}, { turf: ["switch", "Lawn Sprinkler"] });
    const second = await interpretLine(site, line, utterance, {}, choice("on lawn sprinkler"));
    expect(second).toMatchObject({ kind: "offer", text: "Shall I turn on Lawn Sprinkler for 10 seconds?" });
  });

  test("supplies the verb, and counts only if it is sure and picks from the list", async () => {
    const chosen = async (passes) =>
      gist(
        await interpretLine(
          croft,
          "off hayhatch draught",
          "there's a draught at the hayhatch, sort it",
          {},
          passes,
        ),
      );
    expect(await chosen(choice("close hayhatch"))).toBe("loft position=0");
    expect(await chosen(choice("close hayhatch", 0.2))).toBe("offer");
    expect(await chosen(choice("open hayhatch"))).toBe("offer");
    expect(await chosen(choice("off windlass"))).toBe("declined");
  });
});

describe("a word of a place that is also a machine's", () => {
  const site = makeSite(
    { shed: ["Press House"] },
    {
      press: ["switch", "Belt Press", "shed"],
      keys: ["lock", "Key Cabinet"],
      a: ["light", "Heat Lamp A", "shed"],
      b: ["light", "Heat Lamp B", "shed"],
    },
  );
  test.each([
    ["start the belt press", "press on=true"],
    ["lock the door", "declined"],
    ["heat lamp on", "ask a b"],
  ])("%s", async (utterance, expected) => {
    expect(await heard(site, utterance)).toBe(expected);
  });
});

describe("a garbled name", () => {
  test.each([
    ["start the wind lass", "on wind lass", "winch on=true"],
    ["you vee see tube on", "on you vee see tube", "uvc on=true"],
    ["start the muck skraper", "on muck skraper", "muck on=true"],
    ["open the sistern inlet", "open sistern inlet", "fill position=100"],
    ["shut the hatch", "close hatch", "loft position=0"],
    ["kapstun light off", "off kapstun light", "capstan on=false"],
    ["start the meat heater", "on meat heater", "ask stove"],
    ["put the dock lights on", "on dock lights", "declined"],
    ["start the winch", "on winch", "declined"],
    ["put the mall light on", "on mall light", "ask hall"],
  ])("%s", async (utterance, line, expected) => {
    expect(gist(await interpretLine(croft, line, utterance))).toBe(expected);
  });
});

describe("a name that the site lacks does not become a neighbour's", () => {
  const site = makeSite(
    {},
    {
      shaker: ["switch", "Olive Destoner"],
      flap: ["cover", "Eastern Baffle"],
      lamp: ["light", "Vat Lamp"],
    },
  );
  test.each([
    ["start the cherry destoner", "on the cherry destoner"],
    ["shut the western baffle", "close the western baffle"],
    ["status lamp on", "on status lamp"],
  ])("%s", async (utterance, line) => {
    expect((await interpretLine(site, line, utterance)).kind).not.toBe("calls");
  });

  test("but a word that only names a side of the device is passed over", async () => {
    expect(gist(await interpretLine(site, "on vat lamp setting", "vat lamp setting on"))).toBe(
      "lamp on=true",
    );
  });
});
