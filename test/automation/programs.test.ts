import { expect, test } from "vitest";
import { day, hour, minute, startFarm, startMs } from "./site.js";

const zones = ["orchard", "berries", "hedge"];
const devices = { hedge: { kind: "valve", name: "Hedge", link: "bench" } };

async function startProgram(step = {}, keys = { at: "10:00" }, around = (only) => only) {
  const automations = { beds: { ...keys, do: around({ zones, for: "10m", ...step }) } };
  const farm = await startFarm({ devices, together: { one_at_a_time: zones }, automations });
  /** Each opening as `ZONE FROM-TO`, in minutes from ten o'clock on that day. */
  const pours = () => {
    const moves = farm.events.filter(
      ({ type, data }) => type === "action" && data.status === "confirmed" && zones.includes(data.device),
    );
    const at = ({ ts }) => Math.round(((Date.parse(ts) - startMs) % day) / minute) - 60;
    return moves.flatMap((move, index) => {
      const end = moves
        .slice(index)
        .find(({ data }) => data.device === move.data.device && !data.set.position);
      return move.data.set.position ? `${move.data.device} ${at(move)}-${end ? at(end) : ""}` : [];
    });
  };
  const run = (device: string, time: string) =>
    farm.runtime.call({ tool: "set", input: { device, set: { position: 100 }, for: time } });
  return Object.assign(farm, { pours, run });
}

test("zones run in turn, by time or volume, and a broken probe costs only its own", async () => {
  const farm = await startProgram({
    zones: [
      { device: "berries", if: "coop_temp > 5" },
      { device: "orchard", amount: "30 l" },
      { device: "hedge", if: "trough < 50" },
      "hedge",
    ],
  });
  await farm.change("coop_temp", -127);
  await farm.clock.advance(2 * hour);
  expect(farm.pours()).toEqual(["orchard 1-6", "hedge 6-16"]);
});

test("cycle and soak, a seasonal percentage, and a finishing time", async () => {
  const step = {
    zones: ["orchard", "berries"],
    cycle: "8m",
    soak: "20m",
    adjust: { jan: 10, "apr-may": "150%" },
  };
  const farm = await startProgram(step, { finish_by: "11:00" });
  expect(farm.view("beds").next).toBe("2027-05-04T08:17:00.000Z");
  await farm.clock.advance(hour + 35 * minute);
  expect(farm.view("beds").progress).toMatchObject({ phase: "soaking", leftMs: 25 * minute });
  await farm.clock.advance(20 * minute);
  await farm.manage("adjust", "beds", { percent: 50 });
  await farm.clock.advance(day + hour);
  expect(farm.pours()).toEqual([
    "orchard 17-25",
    "berries 25-33",
    "orchard 45-52",
    "berries 53-60",
    "orchard 50-55",
    "berries 55-60",
  ]);
});

test("a person's run joins the queue", async () => {
  const farm = await startProgram();
  await farm.clock.advance(hour + 2 * minute);
  expect(await farm.run("hedge", "3m")).toMatchObject({ status: "queued", behind: ["orchard"] });
  await farm.clock.advance(hour);
  expect(farm.pours()).toEqual(["orchard 0-10", "hedge 10-13", "berries 13-23", "hedge 23-33"]);
  expect(farm.sources()).toHaveLength(1);
});

test("stopping the watering ends what runs and what is queued, and keeps the program", async () => {
  const farm = await startProgram();
  await farm.clock.advance(hour + 2 * minute);
  await farm.run("hedge", "3m");
  const { automations } = farm;
  expect(await automations.stopDevices(automations.watering().devices, farm.owner)).toMatchObject({
    stopped: ["orchard"],
    dropped: ["berries", "hedge"],
  });
  await farm.clock.advance(day);
  expect(farm.pours()).toEqual(["orchard 0-2", "orchard 0-"]);
});

test.each([
  ["skip", { devices: ["berries"] }, ["orchard 0-10", "hedge 10-20"], 3],
  [
    "skip",
    { devices: ["berries"], days: [Date.parse("2027-05-05")] },
    ["orchard 0-10", "berries 10-20", "hedge 20-30"],
    2,
  ],
  ["pause", { devices: ["orchard"] }, ["orchard 0-4", "berries 4-14", "hedge 14-24"], 2],
  ["next", {}, ["orchard 0-4", "berries 4-14", "hedge 14-24"], 3],
  ["pause", { forMs: 6 * minute }, ["orchard 0-4", "orchard 10-16", "berries 16-26", "hedge 26-36"], 3],
  ["pause", { forMs: 2 * day }, ["orchard 0-4"], 0],
])("%s %j during its first zone", async (op, terms, today, tomorrow) => {
  const farm = await startProgram();
  await farm.clock.advance(hour + 4 * minute);
  await farm.manage(op, "beds", terms);
  await farm.clock.advance(hour);
  expect(farm.pours()).toEqual(today);
  await farm.clock.advance(day);
  expect(farm.pours()).toHaveLength(today.length + tomorrow);
  await farm.clock.advance(22 * hour);
  expect(farm.pours()).toHaveLength(today.length + tomorrow);
  expect(farm.logged("alert")).toEqual([]);
});

test("closing a zone by hand moves on to the next, and one zone can be run now", async () => {
  const farm = await startProgram();
  await farm.clock.advance(hour + 4 * minute);
  await farm.set("orchard", { position: 0 });
  await farm.clock.advance(56 * minute);
  await farm.manage("run", "beds", { devices: ["orchard"] });
  await farm.clock.advance(hour);
  expect(farm.pours()).toEqual(["orchard 0-4", "berries 4-14", "hedge 14-24", "orchard 60-70"]);
});

test("after a short power cut it goes on with the next zone, and repeats none", async () => {
  const farm = await startProgram();
  await farm.clock.advance(hour + 4 * minute);
  await farm.cutPower(2 * minute);
  await farm.clock.advance(hour);
  expect(zones.map(farm.starts)).toEqual([1, 1, 1]);
});

test("a timed command may last longer than a week", async () => {
  const farm = await startProgram();
  await farm.create({ now: true, do: { device: "coop_fan", set: "on", for: "20d" } });
  await farm.clock.advance(19 * day);
  expect(farm.state("coop_fan").on).toBe(true);
  await farm.clock.advance(2 * day);
  expect(farm.state("coop_fan").on).toBe(false);
});

test("a reload in the middle of a zone, with a run queued, changes nothing", async () => {
  const farm = await startProgram();
  await farm.clock.advance(hour + 4 * minute);
  await farm.run("hedge", "3m");
  await farm.reload();
  await farm.clock.advance(hour);
  expect(farm.pours()).toEqual(["orchard 0-10", "hedge 10-13", "berries 13-23", "hedge 23-33"]);
  expect(farm.logged("alert")).toEqual([]);
});

test.each([
  ["the emergency stop", (farm) => farm.runtime.emergencyStop().then(() => farm.runtime.releaseStop())],
  [
    "everything off",
    (farm) =>
      farm.runtime.call({ tool: "set", input: { device: "orchard", set: { position: 0 }, sweeping: true } }),
  ],
])("%s ends a program and its queue", async (_name, interrupt) => {
  const farm = await startProgram();
  await farm.clock.advance(hour + 4 * minute);
  await farm.run("hedge", "3m");
  await interrupt(farm);
  await farm.clock.advance(hour);
  expect([farm.pours(), farm.sources().length]).toEqual([["orchard 0-4"], 1]);
});

test("a pump that runs for all the zones stops and starts with a pause", async () => {
  const pump = (set: string) => ({ device: "bore_pump", set });
  const farm = await startProgram({}, { at: "10:00" }, (step) => [pump("on"), step, pump("off")]);
  const seen = [];
  for (const step of [hour + minute, "pause", "resume", hour]) {
    await (typeof step === "string" ? farm.manage(step, "beds") : farm.clock.advance(step));
    seen.push(`${farm.state("bore_pump").on} ${farm.state("orchard").position}`);
  }
  expect(seen).toEqual(["true 100", "false 0", "true 100", "false 0"]);
});

test("a person's run of the zone that comes next is given as well as the program's", async () => {
  const farm = await startProgram();
  await farm.clock.advance(hour + 4 * minute);
  await farm.run("berries", "3m");
  await farm.clock.advance(hour);
  expect(farm.pours()).toEqual(["orchard 0-10", "berries 10-13", "berries 13-23", "hedge 23-33"]);
});

test("a program whose last day has passed runs again once that day is moved", async () => {
  const beds = (until: string) => ({ at: "10:00", until, do: { zones: ["orchard"], for: "10m" } });
  const farm = await startFarm({ automations: { beds: beds("2027-05-04") } });
  await farm.clock.advance(2 * hour);
  await farm.reload({ automations: { beds: beds("2027-05-05") } });
  await farm.clock.advance(day);
  expect(farm.starts("orchard")).toBe(2);
  await farm.manage("edit", "beds", { change: { until: "2027-05-06" } });
  await farm.clock.advance(day);
  expect(farm.starts("orchard")).toBe(3);
});

test("a new seasonal percentage leaves no alarm behind at a shutdown", async () => {
  const farm = await startProgram();
  await farm.manage("adjust", "beds", { percent: 50 });
  await farm.runtime.stop();
  expect(farm.clock.alarms.filter(({ dueMs }) => dueMs >= hour)).toEqual([]);
});
