import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bridleIn } from "../support/cli.js";
import { scratchFolder } from "../support/folder.js";

test("a reload takes up a new, a changed and a moved skill, though the config is the same", async () => {
  const folder = scratchFolder({ "bridle.yaml": "model: none\nhttp: { port: 0 }\nworkspace: .\n" });
  const bridle = bridleIn(folder);
  await bridle.serve();
  const reload = async () => (await bridle.run("reload")).stdout;
  const skill = join(folder, "skills/brew");
  mkdirSync(skill, { recursive: true });
  for (const description of ["Makes tea", "Makes coffee"]) {
    writeFileSync(join(skill, "SKILL.md"), `---\nname: brew\ndescription: ${description}\n---\nBoil water.`);
    expect(await reload()).toContain("has been reloaded");
    expect((await bridle.run("ask", "/skills")).stdout).toContain(description);
  }
  renameSync(skill, `${skill}ing`);
  expect(await reload()).toContain("has been reloaded");
  expect(await reload()).toContain("has not changed");
}, 120_000);
