import { expect, test } from "vitest";
import { SimulatedClock } from "../../src/core/simulated-clock.js";
import { Inbox } from "../../src/devices/mqtt/inbox.js";
import { Troubles } from "../../src/devices/mqtt/troubles.js";

function open() {
  const clock = new SimulatedClock();
  const seen = { clock, handled: [] as string[], dropped: 0 };
  const inbox = new Inbox(
    clock,
    ({ topic, payload }) => seen.handled.push(`${topic} ${payload}`),
    (count) => {
      seen.dropped += count;
    },
  );
  const put = (topic: string, payload: unknown) =>
    inbox.put({ topic, payload: Buffer.from(`${payload}`), retained: false });
  return { seen, put };
}

test("a burst is handled whole and in order", async () => {
  const { seen, put } = open();
  for (let n = 0; n < 20_000; n++) put("meter", n);
  await seen.clock.advance(0);
  expect(seen.handled).toEqual(Array.from({ length: 20_000 }, (_, n) => `meter ${n}`));
  expect(seen.dropped).toBe(0);
});

test("a flood loses its own older messages, all counted, and nobody else's", async () => {
  const { seen, put } = open();
  put("pump", "OFF");
  for (let n = 1; n <= 200_000; n++) put("noise", n);
  await seen.clock.advance(0);
  expect(seen.handled[0]).toBe("pump OFF");
  expect(seen.handled.at(-1)).toBe("noise 200000");
  expect(seen.handled.length).toBeLessThan(50_000);
  expect(seen.handled.length + seen.dropped).toBe(200_001);
});

test("drops are logged as a few events whose counts add up", async () => {
  const clock = new SimulatedClock();
  const counts = [];
  const troubles = new Troubles(clock, (_level, _type, data) => counts.push(data.count));
  for (let n = 0; n < 1_000; n++) troubles.dropped("malformed", "noise");
  await clock.advance(60_000);
  expect(counts).toEqual([1, 999]);
});
