import { readFileSync } from "node:fs";
import { expect, test } from "vitest";

const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));

test.each([
  ["x64", ["linux-arm64", "linux-x64"]],
  ["arm64", ["linux-arm64"]],
])("Linux on %s installs no llama.cpp build for a GPU", (processor, wanted) => {
  const installed = Object.entries(packages)
    .filter(([path]) => path.includes("@node-llama-cpp/"))
    .filter(([, { os, cpu }]) => os.includes("linux") && cpu.includes(processor))
    .map(([path]) => path.split("/").at(-1));
  expect(installed, "See Dependencies in docs/architecture.md").toEqual(wanted);
});
