import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { readConfig } from "../../src/create-runtime.js";
import { scratchFolder } from "../support/folder.js";

const pages = [
  "README.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const blocksIn = (page, language) =>
  [...readFileSync(page, "utf8").matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\``, "gms"))].map(
    ([, code], index) => ({ page, index, code }),
  );

test.each(blocksIn("docs/extending.md", "js"))(
  "$page, program $index prints what its comment says",
  ({ code }) => {
    const printed = execFileSync(process.execPath, ["--input-type=module"], {
      input: code,
      encoding: "utf8",
    });
    expect(printed.trim()).toBe(/console\.log.*\/\/ (.*)/.exec(code)[1]);
  },
);

test.each(["README.md", "docs/config.md", "docs/extending.md"].flatMap((page) => blocksIn(page, "yaml")))(
  "$page, config $index loads",
  async ({ code }) => {
    await expect(
      readConfig(join(scratchFolder({ "bridle.yaml": code }), "bridle.yaml")),
    ).resolves.toHaveProperty("name");
  },
);

test.each(pages)("%s links only to files that exist", (page) => {
  const targets = [...readFileSync(page, "utf8").matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(
    ([, target]) => target,
  );
  expect(targets.filter((target) => !existsSync(join(dirname(page), target)))).toEqual([]);
});
