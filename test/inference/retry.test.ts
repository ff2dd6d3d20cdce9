import { expect, test } from "vitest";
import { SimulatedClock } from "../../src/index.js";
import { keepFetching } from "../../src/inference/retry.js";

test.each([
  ["it works", 4, false],
  ["it is told to stop", 99, true],
])("a download is tried at growing intervals until %s", async (_, needed, aborts) => {
  const [clock, stop, triedAtS] = [new SimulatedClock(), new AbortController(), []];
  const startMs = clock.monotonicMs();
  const fetchOnce = async () => triedAtS.push((clock.monotonicMs() - startMs) / 1_000) === needed;
  const done = keepFetching(fetchOnce, clock, stop.signal);
  await clock.advance(200_000);
  if (aborts) stop.abort();
  await clock.advance(10_000_000);
  await done;
  expect(triedAtS).toEqual([0, 10, 40, 130]);
});
