import { expect, test } from "vitest";
import { dayMs, hourMs, minuteMs } from "../../src/core/duration.js";
import { lastTime, past } from "../../src/telemetry/queries/past.js";
import { present } from "../../src/telemetry/queries/present.js";
import { devices, startSite } from "./site.js";

const more = {
  ...devices,
  cellar: { kind: "sensor", class: "temperature", unit: "°F", link: "bench" },
  loft: { kind: "sensor", class: "temperature", unit: "°C", link: "bench" },
  drip: { kind: "valve", flow: "2 l/min", link: "bench" },
  spray: { kind: "valve", flow: "10 l/min", link: "bench" },
};
const subjects = (...ids: string[]) => ids.map((device) => ({ device }));

async function start() {
  const site = await startSite({ devices: more });
  const parts = { history: site.history, registry: site.runtime.parts.registry };
  const hold = async (id: string, state: object, forMs: number) => {
    site.sim.change(id, state);
    await site.clock.advance(forMs);
  };
  return { ...site, parts, hold, startMs: site.clock.wallMs() };
}

test("sets present readings side by side in one unit, and leaves out what cannot be believed", async () => {
  const { sim, parts } = await start();
  for (const [id, value] of Object.entries({ probe: 20, cellar: 50, loft: -127, load: 5 }))
    sim.change(id, { value });
  expect(present(parts.registry, subjects("probe", "cellar", "loft", "load"))).toMatchObject({
    ...{ unit: "°C", lowest: { device: "cellar", value: 10 }, highest: { device: "probe" }, mean: 15 },
    missing: ["loft", "load"],
  });
});

test("gives volumes from flow, and one day against another", async () => {
  const { parts, hold, clock, startMs } = await start();
  for (const minutes of [5, 8]) {
    await clock.advance(hourMs);
    for (const id of ["drip", "spray"]) {
      await hold(id, { position: 100 }, minutes * minuteMs);
      await hold(id, { position: 0 }, 0);
    }
    await clock.advance(dayMs - hourMs - 2 * minutes * minuteMs);
  }
  const [against, span] = [0, 1].map((days) => ({
    fromMs: startMs + days * dayMs,
    toMs: startMs + (days + 1) * dayMs,
  }));
  const answer = await past(parts, { subjects: subjects("drip", "spray"), span, against });
  expect(answer.each.map(({ volumeMl }) => Math.round(volumeMl))).toEqual([16_000, 80_000]);
  expect(answer.against.change).toMatchObject({
    activeMs: 6 * minuteMs,
    starts: 0,
    volumeMl: expect.closeTo(36_000),
  });
});

test("times a reading below a mark, with the first and last times", async () => {
  const { parts, hold, clock, startMs } = await start();
  for (const value of [6, 3, 2, 5, 3.5, 4]) await hold("probe", { value }, 10 * minuteMs);
  const span = { fromMs: startMs, toMs: clock.wallMs() };
  const { each } = await past(parts, { subjects: subjects("probe"), span, mark: { below: 4 } });
  const at = (minutes: number) => startMs + minutes * minuteMs;
  expect(each[0].mark).toMatchObject({
    ...{ ms: 30 * minuteMs, count: 2, first: { fromMs: at(10), toMs: at(30) } },
    last: { fromMs: at(40), toMs: at(50), isOngoing: false },
  });
});

test("finds when a door was last opened and shut, days back", async () => {
  const { parts, hold, clock, startMs } = await start();
  await clock.advance(hourMs);
  await hold("hatch", { on: true }, minuteMs);
  await hold("hatch", { on: false }, 3 * dayMs);
  const last = (of) => lastTime(parts, { device: "hatch" }, of, clock.wallMs());
  expect(await last("active")).toMatchObject({ fromMs: startMs + hourMs, isOngoing: false });
  expect(await last("resting")).toMatchObject({ fromMs: startMs + hourMs + minuteMs, isOngoing: true });
});
