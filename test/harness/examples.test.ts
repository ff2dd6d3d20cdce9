import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test, vi } from "vitest";
import { parse } from "yaml";
import { createRuntime } from "../../src/index.js";

const schema = JSON.parse(readFileSync("config/schema.json", "utf8"));
const validate = new Ajv2020({ strict: false, validateFormats: false }).compile(schema);
const files = [
  "config/greenhouse.yaml",
  ...readdirSync("config/examples").map((name) => `config/examples/${name}`),
];

test.each(files)("%s builds a runtime, and fits the schema for editors", async (file) => {
  for (const name of ["SITTER_TOKEN", "UPLINK_PASSWORD", "MQTT_PASSWORD"])
    vi.stubEnv(name, "a-long-enough-secret");
  // Never started, so it reaches none of the ports and brokers that the file names.
  const runtime = await createRuntime({ config: file, storage: "memory" });
  await runtime.stop();
  validate(parse(readFileSync(file, "utf8")));
  expect(validate.errors).toBeNull();
});

test("the schema catches a mistyped key", () => {
  expect(validate({ devices: { pump: { kind: "switch", safety: { max_onn: "10m" } } } })).toBe(false);
});

test("the schema is what `npm run schema` would write", () => {
  expect(JSON.parse(execFileSync("npx", ["tsx", "scripts/config-schema.ts"], { encoding: "utf8" }))).toEqual(
    schema,
  );
});

const snippets = readdirSync("docs")
  .filter((name) => name.endsWith(".md"))
  .flatMap((page) =>
    [...readFileSync(`docs/${page}`, "utf8").matchAll(/^```yaml\n(.*?)^```/gms)].map(([, text], index) => ({
      page,
      index,
      text,
    })),
  );

// A prompt template is a file of its own.
test.each(snippets.filter(({ text }) => !text.startsWith("version:")))(
  "$page, snippet $index fits the schema",
  ({ text }) => {
    const snippet = parse(text);
    // A device's wiring may be shown by itself.
    validate("mqtt" in snippet ? { devices: { shown: snippet } } : snippet);
    expect(validate.errors).toBeNull();
  },
);
