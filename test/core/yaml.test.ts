import { join } from "node:path";
import { expect, test } from "vitest";
import { readYaml } from "../../src/core/yaml.js";
import { scratchFolder } from "../support/folder.js";

test("a tool's input keeps its numbers and flags, under keys that are text elsewhere", () => {
  const source = `name: 1.0
do: { tool: send, input: { version: 2, payload: true, headers: { tries: 3 }, parts: [{ name: 4 }] } }
input: { payload_on: 1.0 }`;
  expect(readYaml(join(scratchFolder({ "site.yaml": source }), "site.yaml")).data).toEqual({
    name: "1.0",
    do: { tool: "send", input: { version: 2, payload: true, headers: { tries: 3 }, parts: [{ name: 4 }] } },
    input: { payload_on: "1.0" },
  });
});
