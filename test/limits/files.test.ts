import { expect, test } from "vitest";
import { bridleIn } from "../support/cli.js";
import { scratchFolder } from "../support/folder.js";

const capped = (files, heapMb = 64) =>
  bridleIn(scratchFolder(files), { NODE_OPTIONS: `--max-old-space-size=${heapMb}` });
const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");
const doubling = (link) =>
  `x-0: &a0 { k: 1 }\n${lines(30, (at) => `x-${at + 1}: &a${at + 1} ${link(`*a${at}`)}`)}`;

test.each([
  ["too large", `# ${"x".repeat(9 * 2 ** 20)}`, "larger than 8 MB"],
  ["too many values", `x-a: [${"1,".repeat(600_000)}]`, "more than 1,000,000 words and marks"],
  ["deep brackets", `x-a: ${"[".repeat(400_000)}`, "nested more than 32 deep"],
  ["deep lists", `x-a:\n${"- ".repeat(200_000)}`, "nested more than 32 deep"],
  ["aliases that double", doubling((alias) => `[${alias}, ${alias}]`), "aliases expand to more than"],
  ["merges that double", doubling((alias) => `{ <<: [${alias}, ${alias}] }`), "aliases expand to more than"],
  ["an alias inside its anchor", "x-a: &a [*a]", "no anchor of that name ends before here"],
  ["a problem on every line", lines(5_000, (at) => `key${at}: 1`), "and 4900 more problems"],
])("a config with %s is refused in a 64 MB heap", async (_what, yaml, cause) => {
  const { code, stderr } = await capped({ "bridle.yaml": yaml }).run("devices");
  expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
  expect(stderr.length).toBeLessThan(100_000);
});

test("a file with no end is refused", async () => {
  const { code, stderr } = await capped({}).run("devices", "--config", "/dev/zero");
  expect([code, stderr]).toEqual([2, expect.stringContaining("larger than 8 MB")]);
});

test.each([
  [
    "a long case",
    `{"text": "${"x".repeat(5e6)}"}`,
    '{"devices": []}',
    "cases.jsonl:1: a case may be at most",
  ],
  [
    "a deep case",
    `{"home": "shed", "text": "hi", "setup": ${"[".repeat(4e4)}${"]".repeat(4e4)}}`,
    "",
    "cases.jsonl:1: setup",
  ],
  [
    "a large home",
    '{"home": "shed", "text": "hi"}',
    " ".repeat(9 * 2 ** 20),
    "shed.json: it is larger than 8 MB",
  ],
])("a suite with %s is refused in a 64 MB heap", async (_what, cases, home, cause) => {
  const bridle = capped({ "cases.jsonl": cases, "homes/shed.json": home });
  const { code, stderr } = await bridle.run("eval", "cases.jsonl", "--model", "none");
  expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
});
