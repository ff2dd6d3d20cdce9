import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { writePrivateFile } from "../../src/core/files.js";
import { cachedParse } from "../../src/core/parse-cache.js";
import { readYaml } from "../../src/core/yaml.js";
import { scratchFolder } from "../support/folder.js";

const padding = "# a long file\n".repeat(2_000);

test("a large text is parsed once, and again when it changes or its entry is damaged", () => {
  const folder = join(scratchFolder(), "cache");
  const parse = vi.fn(() => ({ count: parse.mock.calls.length }));
  const read = (source: string) => cachedParse(folder, "site.yaml", source, parse).count;
  expect([read(padding), read(padding), read(`${padding} `), read(`${padding} `)]).toEqual([1, 1, 2, 2]);

  const entry = join(folder, readdirSync(folder).join());
  expect(statSync(entry).mode & 0o077).toBe(0);
  const bytes = readFileSync(entry);
  bytes[bytes.length - 3] ^= 2;
  writeFileSync(entry, bytes);
  expect([read(`${padding} `), read("short")]).toEqual([3, 4]);
  expect(readdirSync(folder)).toEqual([]);
  expect(cachedParse("/dev/null/cache", "site.yaml", padding, () => "parsed")).toBe("parsed");
});

test("a kept config takes today's variables, stores none of them, and still names lines", () => {
  const folder = scratchFolder({ "site.yaml": `${padding}a: { pin: 0472, top: .inf, key: \${KEY} }\n` });
  const [file, cache] = [join(folder, "site.yaml"), join(folder, "cache")];
  for (const KEY of ["first-secret", "second-secret"]) {
    const { data, error } = readYaml(file, { KEY }, cache);
    expect(data).toEqual({ a: { pin: "0472", top: Infinity, key: KEY } });
    expect(error([{ path: ["a", "top"], message: "too high" }]).message).toBe(
      `${file}:2001: a.top: too high`,
    );
  }
  expect(readFileSync(join(cache, readdirSync(cache).join()), "latin1")).not.toContain("secret");
});

test("a password that was taken out does not live on, although the new text does not parse", () => {
  const folder = scratchFolder({ "site.yaml": `${padding}password: hunter22\n` });
  const [file, cache] = [join(folder, "site.yaml"), join(folder, "cache")];
  readYaml(file, {}, cache);
  expect(readdirSync(cache)).toHaveLength(1);
  writeFileSync(file, `${padding}password: [\n`);
  expect(() => readYaml(file, {}, cache)).toThrow();
  expect(readdirSync(cache)).toEqual([]);
});

test("a private file that cannot be put in place leaves no draft", () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, "entry"));
  expect(() => writePrivateFile(join(folder, "entry"), "hunter22")).toThrow();
  expect(readdirSync(folder)).toEqual(["entry"]);
});
