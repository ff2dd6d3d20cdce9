import { expect, test } from "vitest";
import { checkHostAndOrigin } from "../../src/channels/http/guards.js";

test("behind a proxy, a listed name is a good origin in whatever case the config spells it", () => {
  const config = { host: "127.0.0.1", hosts: ["Farm.Example.com"], port: 0 };
  const from = (origin) => () => checkHostAndOrigin({ headers: { host: "127.0.0.1:8787", origin } }, config);
  expect(from("https://farm.example.com")).not.toThrow();
  expect(from("https://other.example.com")).toThrow(/other sites/);
});
