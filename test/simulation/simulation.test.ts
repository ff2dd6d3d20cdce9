import { execFile } from "node:child_process";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/folder.js";
import { liveDay, type Tally } from "./day.js";
import { liveRulesDay } from "./rules/day.js";

const seeds = 400;
const timeout = 300_000;

test("a sensor that goes stale while a start is unanswered still cuts the run", async () => {
  expect(await liveDay(62_592, {})).toBeUndefined();
});

test(`${seeds} bad days break no promise`, { timeout }, async () => {
  const tally: Tally = {};
  for (let seed = 1; seed <= seeds; seed++) expect(await liveDay(seed, tally)).toBeUndefined();
  // A simulation in which nothing happens proves nothing.
  const refusals = ["forbidden", "stopped", "interlock", "max_on", "max_per_day", "min_off", "storage"];
  const expected = [
    "confirmed",
    "unknown",
    "decided",
    "reboot",
    ...refusals.map((code) => `refused: ${code}`),
  ];
  expect(expected.filter((what) => !(tally[what] >= 10))).toEqual([]);
});

test("200 days of rules, people and restarts leave nothing on, and let no rule lapse", {
  timeout,
}, async () => {
  const tally: Tally = {};
  for (let seed = 1; seed <= 200; seed++) expect(await liveRulesDay(seed, tally)).toBeUndefined();
  const expected = ["sent", "alert", "wall", "pause", "delete", "revoke", "reload", "power cut", "stop"];
  expect(expected.filter((what) => !(tally[what] >= 10))).toEqual([]);
});

test.each([7_125, 9_598, 9_902])(
  "a pause or a wall switch across a restart leaves nothing on (seed %i)",
  async (seed) => {
    expect(await liveRulesDay(seed)).toBeUndefined();
  },
);

/** Each is one edit to a copy of the source. If a line here has moved, point the edit at its new place. */
const sabotage = [
  {
    rule: "a claim that ends pays its debt",
    of: "rules",
    edit: ["safety/debts.ts", "return this.pay(device, claim, claim.cause ?? cause);", "return undefined;"],
    breaks: /left on/,
  },
  {
    rule: "a repeated key returns the first outcome",
    edit: ["safety/gate.ts", "if (earlier) return Promise.resolve(earlier);", ""],
    breaks: /twice|false claim|ungated/,
  },
  {
    rule: "the intent is on disk before the send",
    edit: ["safety/journal.ts", "this.store.transaction(this.insertion", "this.store.defer(this.insertion"],
    breaks: /ungated/,
  },
  {
    rule: "a claim is stored with its intent",
    edit: ["safety/claims.ts", "store.defer(write,", "store.defer(() => {},"],
    breaks: /outlived/,
  },
  {
    rule: "confirmed needs an answer",
    edit: [
      "safety/runner.ts",
      'if (underWay || nothingToSay) return { status: "sent" };',
      'return { status: "confirmed" };',
    ],
    breaks: /false claim|outlived/,
  },
];

test.each(sabotage)(
  "it fails without the rule that $rule",
  { timeout },
  async ({ edit, breaks, of = "gate" }) => {
    const [file, line, broken] = edit;
    const copy = scratchFolder();
    for (const path of ["src", "test/simulation", "package.json"])
      cpSync(path, join(copy, path), { recursive: true });
    symlinkSync(resolve("node_modules"), join(copy, "node_modules"));
    const source = readFileSync(join(copy, "src", file), "utf8");
    expect(source).toContain(line);
    writeFileSync(join(copy, "src", file), source.replace(line, broken));

    const command = ["--import", "tsx", "test/simulation/run.ts", of, String(seeds)];
    const { stdout } = await promisify(execFile)(process.execPath, command, { cwd: copy }).catch(
      (error) => error,
    );
    expect(stdout.split("\n")[0]).toMatch(new RegExp(`^seed \\d+: (${breaks.source})`));
  },
);
