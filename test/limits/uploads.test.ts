import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { readBody } from "../../src/channels/http/body.js";

test("large bodies share one allowance until they are answered, and a small one is never shed", async () => {
  const held = [];
  const server = createServer((request, response) =>
    readBody(request, response, 24 * 2 ** 20).then(
      () => (request.url === "/slow" ? held.push(response) : response.end("taken")),
      (error) => response.end(error.code),
    ),
  ).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const post = async (path, bytes) => {
    const url = `http://127.0.0.1:${server.address().port}${path}`;
    return (await fetch(url, { method: "POST", body: Buffer.alloc(bytes) })).text();
  };
  const slow = [post("/slow", 24 * 2 ** 20), post("/slow", 24 * 2 ** 20)];
  await vi.waitUntil(() => held.length === 2, { timeout: 30_000 });
  expect([await post("/", 100_000), await post("/", 1_000)]).toEqual(["busy", "taken"]);
  for (const response of held) response.end();
  await Promise.all(slow);
  expect(await post("/", 100_000)).toBe("taken");
});
