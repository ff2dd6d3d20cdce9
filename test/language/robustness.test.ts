import { expect, test } from "vitest";
import { packs } from "../../src/language/packs.js";
import { kinds, roles } from "../../src/language/request.js";
import { setInput } from "../../src/tools/calls.js";
import { farm, gist, heard, inn, languageOf, makeSite, teahouse } from "./sites.js";

const phrases = Object.values(packs)
  .flatMap(({ lexicons }) => lexicons)
  .flatMap((lexicon) => Object.values(lexicon))
  .flatMap((listed) => (typeof listed === "string" ? listed : Object.values(listed)))
  .flatMap((list) => list.split(/[,|]/).map((phrase) => phrase.trim()));
const oddities = [
  "constructor",
  "__proto__",
  "1e999",
  "-0",
  "12",
  "三四",
  "'s",
  ",",
  "?",
  "\u202e",
  "🙂",
  "ความ",
  "مضخة",
];

function randomFrom(seed: number) {
  let state = seed;
  return <T>(items: readonly T[]): T => {
    state = (state * 48_271) % 2_147_483_647;
    return items[state % items.length];
  };
}

test.each([inn, farm, teahouse])("word salad never throws, and gives only valid calls (%#)", async (site) => {
  const pick = randomFrom(7);
  const names = site.devices().map(({ name }) => name.toLowerCase());
  const language = languageOf(site);
  let commands = 0;
  for (let round = 0; round < 1_000; round++) {
    const parts = Array.from({ length: pick([2, 3, 5, 9]) }, () =>
      pick(pick([phrases, phrases, names, oddities])),
    );
    const utterance = parts.join(" ");
    const spans = Array.from({ length: pick([0, 1, 2]) }, () => ({ role: pick(roles), text: pick(parts) }));
    const clause = { kind: pick(kinds), spans: [{ role: "target" as const, text: pick(parts) }, ...spans] };
    const read = round % 4 === 0 ? await language.match(utterance, {}) : undefined;
    for (const understood of [read, language.resolve([clause], utterance, {})]) {
      for (const { input } of understood?.calls?.filter(({ tool }) => tool === "set") ?? []) {
        expect(setInput.safeParse(input).error, utterance).toBeUndefined();
        commands++;
      }
    }
  }
  expect(commands).toBeGreaterThan(5);
});

test.each([
  "light on and ",
  "turn on the lock ",
  "at 5 ",
  "if the light is on ",
  "打开灯和",
  "一",
  "a",
  "no, ",
])("500 characters of %j end in no command", async (piece) => {
  const utterance = `${piece.repeat(500).slice(0, 495)} zork`;
  const spans = [{ role: "target" as const, text: utterance }];
  expect(languageOf(inn).resolve([{ kind: "on", spans }], utterance, {}).kind).not.toBe("calls");
  expect(gist(await languageOf(inn).match(utterance, {}))).not.toContain("=");
});

test.each([
  "Salt and Pepper Lamp",
  "Café Lámpa",
  "Pump A",
  "Switch",
  "Lights Out Beacon",
  "CO2 Doser #2",
  "Свет",
  "Home Kiln",
  "constructor",
])("a device called %j is found by its name", async (name) => {
  const site = makeSite({}, { odd: ["switch", name], other: ["light", "Pump B"] });
  expect((await languageOf(site).match(`turn off ${name}`, {}))?.devices).toEqual(["odd"]);
});

test("clauses that run on with no punctuation each keep their own verb, or are asked about", async () => {
  const site = makeSite(
    {},
    {
      lock: ["lock", "Back Gate Lock"],
      switch: ["switch", "Bilge Power Switch"],
      light: ["light", "Lower Deck Warm Light", undefined, { features: ["on", "brightness", "color_temp"] }],
      fan: ["fan", "Top Speed Fan", undefined, { features: ["on", "speed"] }],
      blind: ["cover", "Open Plan Blind"],
    },
  );
  const clauses = [
    ["lock back gate lock", "lock locked=true"],
    ["switch on the bilge power switch", "switch on=true"],
    ["power off lower deck warm light", "light on=false"],
    ["speed up top speed fan", "fan speed+"],
    ["lower open plan blind", "blind position=0"],
  ];
  for (const first of clauses) {
    for (const second of clauses.filter((clause) => clause !== first)) {
      for (const joint of [" ", " and ", ", "]) {
        const utterance = first[0] + joint + second[0];
        expect([`${first[1]}; ${second[1]}`, "offer"], utterance).toContain(await heard(site, utterance));
      }
    }
  }
});
