import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/folder.js";

test("the import check fails on an upward import, a type import included, on a circle and on a forged permit", () => {
  const root = scratchFolder({
    "devices/a.ts": 'import type { Gate } from "../safety/gate.js";',
    "store/d.ts": 'import type { E } from "./e.js";',
    "store/e.ts": 'await import("./d.js");',
    "core/b.ts": 'await import("../cli/main.js");',
    "tools/c.ts": 'import { x } from "../core/b.js";\nconst permit = {} as Permit;',
  });
  const { status, stdout } = spawnSync("npx", ["tsx", "scripts/check-imports.ts", root], {
    encoding: "utf8",
  });
  expect(status).toBe(1);
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => line.split(": ")[1])
      .sort(),
  ).toEqual([
    expect.stringMatching(/d → .*e → .*d$/),
    "core may not import from cli",
    "devices may not import from safety",
    "only safety/ may make a permit",
  ]);
});
