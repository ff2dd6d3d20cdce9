import { expect, test } from "vitest";
import { viewOf } from "../../src/automation/views.js";
import { SimulatedClock } from "../../src/index.js";
import { day, hour, minute, startFarm } from "./site.js";

const seeds = Number(process.env.BRIDLE_YEARS ?? 1);
const zones = ["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "America/New_York"];

/** Each has a switch of its own. `slots` says, apart from the engine, when it is due on a date. */
const schedules = {
  skipped_hour: { keys: { at: "02:15" }, slots: () => ["02:15"] },
  midnight: { keys: { at: "00:00" }, slots: () => ["00:00"] },
  weekly: {
    keys: { at: "23:30", days: "sat" },
    slots: (date: Date) => (date.getUTCDay() === 6 ? ["23:30"] : []),
  },
  monthly: {
    keys: { cron: "30 1 1,15 * *" },
    slots: (date: Date) => ([1, 15].includes(date.getUTCDate()) ? ["01:30"] : []),
  },
  window: { keys: { every: "1h", between: ["01:00", "03:00"] }, slots: () => ["01:00", "02:00", "03:00"] },
};

test.each(Array.from({ length: seeds }, (_, seed) => seed))(
  "a year of daylight saving, clock steps and power cuts runs each occurrence once or logs it as missed (seed %i)",
  async (seed) => {
    let state = seed + 1;
    const random = () => {
      state = (state * 48_271) % 2_147_483_647;
      return ((state * 48_271) % 2_147_483_647) / 2_147_483_647;
    };
    const timezone = zones[seed % zones.length];
    const ids = Object.keys(schedules);
    const clock = new SimulatedClock(Date.UTC(2026, 11, 30));
    const config = {
      location: { timezone },
      devices: Object.fromEntries(ids.map((id) => [id, { kind: "switch", link: "bench" }])),
      automations: Object.fromEntries(
        ids.map((id) => [id, { ...schedules[id].keys, do: { device: id, set: "on", for: "1s" } }]),
      ),
    };
    const farm = await startFarm(config, { clock });
    await clock.advance(minute);
    let cuts = 0;
    // Now and then the power fails in the very instant of a run, before its end is on disk.
    const untilNextRunMs = () =>
      Math.min(...ids.map((id) => Date.parse(viewOf(farm.automations.get(id), farm.automations).next))) -
      clock.wallMs();
    while (clock.wallMs() < Date.UTC(2028, 0, 3)) {
      await clock.advance(random() * 5 * day);
      const fate = random();
      if (fate < 0.2) await clock.advance(Math.max(untilNextRunMs(), 0));
      cuts += Number(fate < 0.55);
      if (fate < 0.55) await farm.cutPower(random() ** 3 * day);
      else if (fate < 0.65) await farm.restart();
      else clock.stepWall((random() - 0.5) * (random() < 0.2 ? 6 * day : 6 * hour));
    }
    await clock.advance(minute);

    const commanded = farm.events.filter(({ type }) => type === "intent");
    const runs = new Map(
      farm.events.filter(({ type }) => type === "automation").map(({ run, data }) => [run, data]),
    );
    const totals = { due: 0, ran: 0 };
    for (const id of ids) {
      const ran = commanded
        .filter(({ data }) => data.device === id)
        .map(({ run }) => runs.get(run).occurrence);
      const missed = farm
        .logged("missed")
        .flatMap(({ automation, occurrences }) => (automation === id ? occurrences : []));
      const due = Array.from({ length: 365 }, (_, index) => new Date(Date.UTC(2027, 0, 1 + index))).flatMap(
        (date) => schedules[id].slots(date).map((time) => `${date.toISOString().slice(0, 10)}T${time}`),
      );
      const inYear = (occurrences: string[]) =>
        occurrences.filter((occurrence) => occurrence.startsWith("2027"));
      expect(new Set(ran).size).toBe(ran.length);
      // One that was missed by a clock that had leapt ahead may still run when that time really comes.
      expect(inYear([...new Set([...ran, ...missed])]).sort()).toEqual(due);
      totals.due += due.length;
      totals.ran += inYear(ran).length;
    }
    expect(cuts).toBeGreaterThan(30);
    expect(totals.ran / totals.due).toBeGreaterThan(0.8);
  },
  600_000,
);

test("with no faults, every slot runs on the days when the clocks change", async () => {
  for (const start of ["2027-03-27T12:00:00Z", "2027-10-30T12:00:00Z"]) {
    const automations = { night: { at: "02:30", do: { device: "churn", set: "on", for: "1s" } } };
    const farm = await startFarm({ automations }, { clock: new SimulatedClock(Date.parse(start)) });
    await farm.clock.advance(2 * day);
    const times = farm.events.filter(({ type }) => type === "intent").map(({ ts }) => ts.slice(11, 16));
    expect(times).toEqual(start.includes("-03-") ? ["01:30", "00:30"] : ["00:30", "01:30"]);
  }
});
