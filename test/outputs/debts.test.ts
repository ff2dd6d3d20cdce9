import { describe, expect, test } from "vitest";
import { chill, off, on, start, startHatchery, stop, tank } from "./site.js";

const plug = { announced: { kind: "switch" } };
const flush = { when: "spill", do: [start("pump"), { wait: "1h" }, stop("pump")] };
const pair = { up: { at: "06:00", do: start("lamp") }, down: { at: "07:00", do: stop("lamp") } };

describe("the off after a wait is paid", () => {
  test("when the level ends during the wait", async () => {
    const rig = await startHatchery({ fill: { while: "sump < 30", do: flush.do } });
    await rig.read("sump", 20);
    await rig.read("sump", 60);
    expect(rig.sent("pump")).toEqual([on, off]);
  });

  test.each(["pause", "remove"])("at a %s", async (op) => {
    const rig = await startHatchery();
    const id = await rig.create(flush);
    await rig.change("spill", on);
    await rig.manage(op, id);
    expect(rig.sent("pump")).toEqual([on, off]);
  });

  test.each(["restart", "reboot", "stopAndStart", "stop"])(
    "at a %s, also on a discovered plug",
    async (how) => {
      const rig = await startHatchery({ flush }, { pump: plug });
      await rig.change("spill", on);
      await rig[how]();
      await rig.wait("2h");
      expect(rig.sent("pump")).toEqual([on, off]);
    },
  );

  test("at its own time through a reload, or at once if its rule has left the config", async () => {
    const unlock = {
      when: "spill",
      do: [{ device: "door", set: "unlocked" }, { wait: "1m" }, { device: "door", set: "locked" }],
    };
    const rig = await startHatchery({ flush, unlock }, { door: { kind: "lock" } });
    await rig.change("spill", on);
    rig.config.automations = { unlock };
    await rig.reload();
    expect([rig.isOn("pump"), rig.actual.door.locked]).toEqual([false, false]);
    await rig.wait("1m");
    expect([rig.actual.door.locked, rig.alerts(), rig.connections]).toEqual([true, [], 1]);
  });

  test("not if a run that went to its end chose to leave it on", async () => {
    const rig = await startHatchery({
      flush: { when: "spill", do: [start("pump"), { wait: "1m" }, { if: "sump > 90", do: stop("pump") }] },
    });
    await rig.change("spill", on);
    await rig.wait("1h");
    expect(rig.sent("pump")).toEqual([on]);
  });
});

describe("the off of a pair is paid", () => {
  test("once, at its time", async () => {
    const rig = await startHatchery(pair);
    await rig.wait("8h");
    expect([rig.sent("lamp"), rig.alerts()]).toEqual([[on, off], []]);
  });

  test("when its slot was missed", async () => {
    const rig = await startHatchery(pair);
    await rig.wait("6h 30m");
    await rig.restart("50m");
    expect(rig.sent("lamp")).toEqual([on, off]);
  });

  test("when the off is paused, or has left the config", async () => {
    const rig = await startHatchery(pair);
    await rig.wait("6h 30m");
    await rig.manage("pause", "down");
    await rig.wait("31m");
    expect(rig.isOn("lamp")).toBe(false);
    await rig.wait("23h 30m");
    rig.config.automations = { up: pair.up };
    await rig.reload();
    expect(rig.sent("lamp")).toEqual([on, off, on, off]);
  });

  test("and the pair applies again after a power cut within its hour", async () => {
    const rig = await startHatchery(pair);
    await rig.wait("6h 10m");
    await rig.reboot("5m");
    await rig.wait("1s");
    expect(rig.isOn("lamp")).toBe(true);
    await rig.wait("1h");
    expect(rig.isOn("lamp")).toBe(false);
  });

  test("of two marks on one reading, when that reading is lost between them", async () => {
    const rig = await startHatchery({
      low: { when: "sump < 30", do: start("pump") },
      high: { when: "sump > 80", do: stop("pump") },
    });
    await rig.read("sump", 20);
    await rig.read("sump", 50);
    expect(rig.isOn("pump")).toBe(true);
    await rig.wait("2m");
    await rig.read("sump", null);
    expect([rig.isOn("pump"), rig.standing()]).toEqual([false, ["stale:sump"]]);
  });
});

test("a window that leaves the config pays its else", async () => {
  const rig = await startHatchery({
    night: { between: ["00:00", "06:00"], do: start("lamp"), else: stop("lamp") },
  });
  rig.config.automations = {};
  await rig.reload();
  expect(rig.sent("lamp")).toEqual([on, off]);
});

test("an else keeps its own order and waits", async () => {
  const rule = {
    while: "shed < 4",
    do: [start("pump"), start("lamp")],
    else: [stop("lamp"), { wait: "1m" }, stop("pump")],
  };
  const rig = await startHatchery({ rule });
  await rig.read("shed", 2);
  await rig.read("shed", 9);
  expect([rig.isOn("lamp"), rig.isOn("pump")]).toEqual([false, true]);
  await rig.wait("1m");
  expect([rig.sent("lamp"), rig.sent("pump")]).toEqual([
    [on, off],
    [on, off],
  ]);
});

test("an else yields to a person's timed run, which then owes it", async () => {
  const rig = await startHatchery({ chill });
  await rig.read("shed", 2);
  await rig.set("lamp", on, { for: "30m" });
  await rig.read("shed", 9);
  expect(rig.isOn("lamp")).toBe(true);
  await rig.wait("30m");
  expect(rig.isOn("lamp")).toBe(false);
});

test("a pause does not bring back what its rule has finished with", async () => {
  const rig = await startHatchery({ chill });
  await rig.read("shed", 2);
  await rig.set("lamp", off, { for: "10m" });
  await rig.read("shed", 9);
  await rig.wait("1h");
  expect(rig.isOn("lamp")).toBe(false);
});

test.each([78, undefined])(
  "a timed target on a thermostat that is off ends in off (old target %s)",
  async (target) => {
    const rig = await startHatchery({}, {}, tank(target));
    await rig.set("bath", off);
    await rig.set("bath", { target_temperature: 66 }, { for: "4s" });
    expect(rig.isOn("coil")).toBe(true);
    await rig.wait("5s");
    expect([rig.isOn("coil"), rig.runtime.parts.registry.state("bath").on]).toEqual([false, false]);
  },
);

test.each(["reload", "restart"])(
  "a thermostat within its deadband still stops a mute relay after a %s",
  async (how) => {
    const rig = await startHatchery({}, {}, tank(66));
    await rig.read("water", 65.8);
    rig.reportsOnConnect = false;
    rig.manners.coil = "blind";
    await rig[how]();
    await rig.read("water", 65.9);
    expect(rig.isOn("coil")).toBe(true);
    await rig.read("water", 66.2);
    expect(rig.isOn("coil")).toBe(false);
  },
);

describe("a discovered plug", () => {
  test("that Bridle started within a day is switched off by the stop, unless the config keeps it", async () => {
    const rig = await startHatchery(
      {},
      { old: plug, fresh: plug, kept: { ...plug, safety: { safe: "keep" } } },
    );
    await rig.set("old", on);
    await rig.wait("25h");
    for (const id of ["fresh", "kept"]) await rig.set(id, on);
    await rig.restart();
    await rig.stop();
    expect(["old", "fresh", "kept"].map(rig.isOn)).toEqual([true, false, true]);
  });

  test("gets its off again, and on a full disk", async () => {
    const rig = await startHatchery({}, { plug });
    await rig.set("plug", on);
    rig.board.diskFull = true;
    rig.manners.plug = "deaf";
    await rig.set("plug", off);
    rig.manners.plug = "obeys";
    await rig.wait("5s");
    expect(rig.isOn("plug")).toBe(false);
  });

  test("has an off that nobody owes given up after a minute, with an alert", async () => {
    const rig = await startHatchery({}, { plug: { ...plug, state: on } });
    rig.manners.plug = "deaf";
    await rig.set("plug", off);
    await rig.wait("2m");
    const count = rig.permits.length;
    await rig.wait("1h");
    expect([rig.permits.length, rig.alerts()]).toEqual([count, ["raised unknown:plug"]]);
  });
});

test("a debt that went to a relay with no feedback is sent again when it reconnects", async () => {
  const rig = await startHatchery();
  rig.manners.pump = "blind";
  rig.reportsOnConnect = false;
  await rig.set("pump", on, { for: "1m" });
  await rig.wait("61s");
  rig.connect(false);
  await rig.wait("1h");
  rig.connect(true);
  await rig.wait("1s");
  expect(rig.sent("pump")).toEqual([on, off, off]);
});

test("an off says what was left of the run, for an undo", async () => {
  const rig = await startHatchery();
  await rig.set("lamp", on, { for: "2m" });
  await rig.wait("30s");
  expect((await rig.set("lamp", off)).cutShortMs).toBe(90_000);
});

test("an essential output's return outlasts the stop and a deaf relay", async () => {
  const rig = await startHatchery({}, { air: { state: on, safety: { essential: true, approval: "never" } } });
  await rig.set("air", off, { for: "10m" });
  await rig.stop();
  rig.runtime.releaseStop();
  rig.manners.air = "deaf";
  await rig.wait("1h");
  expect(rig.standing()).toContain("unknown:air");
  rig.manners.air = "obeys";
  await rig.wait("1m");
  expect([rig.isOn("air"), rig.standing()]).toEqual([true, []]);
});
