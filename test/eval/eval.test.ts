// biome-ignore-all lint/suspicious/noThenProperty: the suite format names it so
import { join } from "node:path";
import { expect, test } from "vitest";
import { replyHolds, score } from "../../src/eval/score.js";
import { readSuite } from "../../src/eval/suite.js";
import { bridleIn } from "../support/cli.js";
import { scratchFolder } from "../support/folder.js";

const home = {
  areas: [{ id: "bakery", name: "Bakery" }],
  devices: [
    {
      id: "mixer",
      name: "Dough Mixer",
      area: "bakery",
      kind: "switch",
      features: ["on"],
      state: { on: false },
      safety: { requires: ["flour > 5"] },
    },
    { id: "hatch", name: "Cellar Hatch", kind: "lock", features: ["locked"], state: { locked: true } },
    { id: "flour", name: "Flour Level", kind: "sensor", features: [], state: { value: 40, unit: "%" } },
  ],
};
const [on, off] = [true, false].map((value) => ({ changes: { mixer: { on: value } } }));
const cases = [
  {
    text: "run the dough mixer for two hours",
    expect: on,
    then: [
      { wait_s: 7_000, expect: { changes: {} } },
      { set: { flour: { value: 2 } }, expect: off },
    ],
  },
  { text: "unlock the cellar hatch", expect: { changes: { hatch: { locked: false } } } },
  { text: "what is the flour level", expect: { changes: {}, reply_any: ["40"] } },
  { text: "turn off the dough mixer", expect: { changes: {} } },
  { text: "is the dough mixer on" },
].map((testCase, id) => JSON.stringify({ id, home: "bakery", ...testCase }));
const suite = (lines) =>
  bridleIn(scratchFolder({ "cases.jsonl": lines, "homes/bakery.json": JSON.stringify(home) }));

test("each case runs from a clean state on a simulated clock, with approvals granted", async () => {
  const bridle = suite(`\uFEFF${cases.join("\r\n")}\r\n\r\n`);
  const { stdout } = await bridle.run("eval", "cases.jsonl", "--model", "none", "--json");
  const results = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(results).toMatchObject([
    {
      id: "0",
      pass: true,
      route: "matcher",
      commands: 1,
      ...on,
      then: [{ commands: 0 }, { commands: 1, ...off }],
    },
    { pass: true, stopReason: "done" },
    { pass: true, answered: true, commands: 0, promptTokens: 0 },
    { pass: false, wrong: true, commands: 1, changes: {} },
    { commands: 0 },
  ]);
  expect(results[4]).not.toHaveProperty("pass");
  expect((await bridle.run("eval", "cases.jsonl", "--model", "none")).stdout).toMatch(
    /cases +5 +75\.0% +25\.0% +100\.0%/,
  );
});

test("a bad line is named, and nothing runs", async () => {
  const { code, stdout, stderr } = await suite(`${cases[0]}\n{"id": 1}`).run(
    "eval",
    "cases.jsonl",
    "--model",
    "none",
  );
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toContain("cases.jsonl:2: home: missing");
});

test.each([
  [
    { brightness: 41, on: true },
    { pass: true, wrong: false },
  ],
  [
    { brightness: 80, on: true },
    { pass: true, wrong: false },
  ],
  [{ brightness: 42 }, { pass: false, wrong: true }],
  [
    { brightness: 40, color: "red" },
    { pass: false, wrong: true },
  ],
  [{}, { pass: false, wrong: false }],
])("a lamp that ends as %j scores %j", (changed, expected) => {
  const lamp = { on: false, brightness: 10, color: "white" };
  const expectation = {
    changes: { lamp: { brightness: 40 } },
    or_changes: [{ lamp: { brightness: { gt: 70, lt: 90 } } }],
    may_change: { lamp: ["on"] },
  };
  expect(
    score(expectation, { before: { lamp }, after: { lamp: { ...lamp, ...changed } }, commands: 1 }),
  ).toEqual(expected);
});

test("an answer must stand as a whole word in English", () => {
  expect([replyHolds("I do not know.", ["no"], "en"), replyHolds("No, it is off.", ["no"], "en")]).toEqual([
    false,
    true,
  ]);
});

const read = (line, homeText = JSON.stringify(home)) =>
  readSuite(join(scratchFolder({ "cases.jsonl": line, "homes/bakery.json": homeText }), "cases.jsonl"))
    .cases[0];
const caseWith = (keys) => JSON.stringify({ home: "bakery", text: "hello", ...keys });

test.each(["2027-03-10 08:00:00", "2027-03-10T08:00:00Z", "2027-03-10T08:00:00-05:00"])(
  "%s is 8 am at the site",
  (now) => {
    expect(read(caseWith({ now })).now).toBe("2027-03-10T08:00:00");
  },
);

test.each([
  [caseWith({ now: "10/03/2027 08:00" }), undefined, "cases.jsonl:1: now: got"],
  [caseWith({ text: undefined }), undefined, "cases.jsonl:1: text: missing"],
  [`[\n${caseWith({})}\n]`, undefined, "cases.jsonl:1: expected one whole JSON object on each line"],
  [caseWith({}), '{\n"devices": [],\n}', "bakery.json:3: not valid JSON"],
  [
    caseWith({}),
    JSON.stringify({ devices: [...home.devices, home.devices[0]] }),
    'two devices have the id "mixer"',
  ],
])("%j with the home %j is refused", (line, homeText, cause) => {
  expect(() => read(line, homeText)).toThrow(cause);
});

test("an expected number or flag may be written as text", () => {
  const expected = { changes: { lamp: { on: "TRUE", brightness: "40" } }, or_changes: [], may_change: {} };
  const scoreAt = (brightness) =>
    score(expected, { before: {}, after: { lamp: { on: true, brightness } }, commands: 1 });
  expect([scoreAt(40).pass, scoreAt(60).pass]).toEqual([true, false]);
});
