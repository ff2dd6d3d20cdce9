/** Needs root, e2fsprogs and mount. BRIDLE_POWER_CUTS sets how many cuts are made. */
import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/folder.js";
import { createDisk, killAndWait } from "../support/power-cut.js";
import type { Entry } from "./power-cut-program.js";

const cuts = Number(process.env.BRIDLE_POWER_CUTS ?? 25);
const cutsPerDisk = 250;

async function cutRepeatedly(
  count: number,
  synchronous: "default" | "OFF",
  tally: Record<string, number> = {},
) {
  const disk = createDisk();
  const recordFile = join(scratchFolder(), "record");
  const program = fork(
    "test/rigs/power-cut-program.ts",
    [join(disk.folder, "data"), recordFile, synchronous],
    {
      execArgv: ["--import", "tsx"],
    },
  );
  const died = new AbortController();
  program.on("exit", (code, signal) => died.abort(new Error(`The program ended with ${code ?? signal}.`)));
  const answer = async () => (await once(program, "message", { signal: died.signal }))[0] as string[];
  const tell = (message: Entry[] | "let go") => {
    program.send(message);
    return answer();
  };
  try {
    await answer();
    const problems = await tell([]);
    for (let cut = 0; cut < count; cut++) {
      const recordBytes = 1 + Math.random() * 800;
      while (statSync(recordFile).size < recordBytes) await setTimeout(1, undefined, { signal: died.signal });
      let lines: string[] = [];
      const readRecord = () => {
        lines = readFileSync(recordFile, "utf8").split("\n").slice(0, -1);
      };
      await disk.cutPowerUnder(program, readRecord, () => tell("let go"));
      const entries: Entry[] = lines.map((line) => JSON.parse(line));
      for (const what of [...entries.map(({ what }) => what), `cut after ${entries.at(-1)?.what}`]) {
        tally[what] = (tally[what] ?? 0) + 1;
      }
      problems.push(...(await tell(entries)));
    }
    return problems;
  } finally {
    await killAndWait(program);
    disk.remove();
  }
}

test("a power cut loses no acknowledged command, approval or hold, and repeats none", {
  timeout: 300_000 + cuts * 10_000,
}, async () => {
  const tally: Record<string, number> = {};
  for (let left = cuts; left > 0; left -= cutsPerDisk) {
    expect(await cutRepeatedly(Math.min(left, cutsPerDisk), "default", tally)).toEqual([]);
    console.log(`${Math.min(cuts - left + cutsPerDisk, cuts)} cuts`, tally);
  }
  expect(Math.min(tally.fed, tally.approved, tally.timed)).toBeGreaterThan(cuts / 4);
});

test("the control: with synchronous=OFF the same rig finds commands lost and repeated", async () => {
  const problems = await cutRepeatedly(3, "OFF");
  expect(problems).toContainEqual(expect.stringMatching(/was repeated/));
  expect(problems).toContainEqual(expect.stringMatching(/was lost/));
});
