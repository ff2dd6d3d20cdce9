import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SimulatedClock } from "../../src/index.js";
import { backUp, stageRestore } from "../../src/store/backup.js";
import { Store } from "../../src/store/store.js";
import { scratchFolder } from "../support/folder.js";

test("a backup carries the notes, and a restore overwrites none", () => {
  const from = scratchFolder({ "memory/notes/owner.md": "old", "memory/notes/sitter.md": "kept" });
  const to = scratchFolder({ "memory/notes/owner.md": "new" });
  new Store(join(from, "bridle.db"), new SimulatedClock()).close();
  backUp(from, join(from, "copy.db"));
  stageRestore(to, join(from, "copy.db"));
  expect(
    ["owner", "sitter"].map((name) => readFileSync(join(to, `memory/notes/${name}.md`), "utf8")),
  ).toEqual(["new", "kept"]);
});
