import { expect, test } from "vitest";
import { createRedactor } from "../../src/core/redact.js";
import { readConfig } from "../../src/create-runtime.js";

const redact = createRedactor([]);

test.each([
  ["a quote", 'pa"ss'],
  ["a slash and an at sign", "se/cr@et"],
  ["a signed token's length", "x".repeat(900)],
])("a password with %s is hidden in an address", (_what, password) => {
  expect(redact(`at mqtt://me:${password}@host now`)).toBe("at mqtt://me:[redacted]@host now");
});

test.each(["http://host:8080/@me", '{"url":"mqtt://host:1883","by":"me@example.com"}'])(
  "%s holds no password",
  (text) => expect(redact(text)).toBe(text),
);

test("a bad address is not echoed with the start of its long password", async () => {
  const url = `htps://me:${"x".repeat(100)}@host`;
  await expect(readConfig({ alerts: { webhook: { url } } })).rejects.toThrow(
    'got "htps://me:[redacted]@host"',
  );
});
