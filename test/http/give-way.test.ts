import { expect, test, vi } from "vitest";
import { giveWay } from "../../src/channels/http/give-way.js";

test("a burst keeps its order, and lets the event loop turn between slices", async () => {
  let nowMs = 0;
  const now = vi.spyOn(performance, "now").mockImplementation(() => nowMs);
  const order = [];
  const requests = [1, 2, 3, 4, 5, 6].map(async (request) => {
    // As sockets are: all in one pass, each with its own run of promises.
    await new Promise((resolve) => setImmediate(resolve));
    await giveWay();
    order.push(request);
    nowMs += 15;
    if (request === 1) setImmediate(() => order.push("loop"));
  });
  await Promise.all(requests);
  now.mockRestore();
  expect(order).toEqual([1, 2, "loop", 3, 4, 5, 6]);
});
