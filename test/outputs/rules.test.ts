import { describe, expect, test } from "vitest";
import { as, chill, off, on, start, startHatchery, stop, tank } from "./site.js";

const edge = { name: "Chill guard", when: "shed < 4", do: start("lamp") };
const spillGuard = { name: "Spill guard", when: "spill", do: stop("pump") };
const needsSump = { safety: { requires: ["sump > 10"] } };

async function startChilled(rule: object = chill, more = {}) {
  const rig = await startHatchery({ rule }, more);
  await rig.read("shed", 2);
  expect(rig.isOn("lamp")).toBe(true);
  return rig;
}

describe.each([
  ["while", chill],
  ["when", edge],
])("a %s rule goes on heating", (_name, rule) => {
  test("after a person's timed run", async () => {
    const rig = await startChilled(rule);
    await rig.set("lamp", on, { for: "30m" });
    await rig.wait("2h");
    expect([rig.isOn("lamp"), rig.sent("lamp").some(({ on }) => !on)]).toEqual([true, false]);
  });

  test.each(["reload", "restart", "reboot", "stopAndStart"])(
    "after a %s, and repeats no message",
    async (how) => {
      const rig = await startChilled(
        { ...rule, do: [rule.do, { notify: "Cold." }] },
        { lamp: { safety: { max_on: "9h" } } },
      );
      await rig[how]();
      await rig.wait("2s");
      expect([rig.isOn("lamp"), rig.texts().filter((text) => text === "Cold.")]).toEqual([true, ["Cold."]]);
      if (how === "reload") expect(rig.sent("lamp")).toEqual([on]);
    },
  );

  test("after an interlock that fails for a second, with one alert and its all-clear", async () => {
    const rig = await startChilled(rule, { lamp: needsSump });
    await rig.read("sump", 5);
    await rig.wait("1s");
    await rig.read("sump", 50);
    expect([rig.sent("lamp"), rig.alerts()]).toEqual([
      [on, off, on],
      ["raised cutoff:lamp", "cleared cutoff:lamp"],
    ]);
  });

  test("after its relay has rebooted", async () => {
    const rig = await startChilled(rule);
    rig.connect(false);
    rig.actual.lamp.on = false;
    rig.connect(true);
    await rig.wait("1s");
    expect(rig.isOn("lamp")).toBe(true);
  });
});

test("a level waits for a valid reading after a restart, and says so if none comes", async () => {
  const rig = await startChilled();
  rig.reportsOnConnect = false;
  await rig.stopAndStart();
  await rig.wait("2m");
  expect([rig.isOn("lamp"), rig.standing()]).toEqual([false, ["stale:shed"]]);
  await rig.read("shed", 2);
  expect([rig.isOn("lamp"), rig.standing()]).toEqual([true, []]);
});

test("a reading that comes back repeats no dose", async () => {
  const rig = await startChilled({ ...chill, do: [start("lamp"), start("pump", { for: "10s" })] });
  await rig.wait("2m");
  await rig.read("shed", null);
  await rig.read("shed", 2);
  expect([rig.sent("lamp"), rig.sent("pump")]).toEqual([
    [on, off, on],
    [on, off],
  ]);
});

test("a claim that is not confirmed is sent again, with one alert", async () => {
  const rig = await startHatchery({ chill });
  rig.manners.lamp = "refuses";
  await rig.read("shed", 2);
  await rig.wait("10m");
  rig.manners.lamp = "obeys";
  await rig.wait("31s");
  expect([rig.isOn("lamp"), rig.alerts()]).toEqual([true, ["raised refused:lamp", "cleared refused:lamp"]]);
});

describe("a person against a rule", () => {
  test.each(["a command", "the wall"])(
    "an off by %s stands, with one message, until it is handed back",
    async (how) => {
      const rig = await startChilled();
      if (how === "the wall") await rig.change("lamp", off);
      else
        expect((await rig.set("lamp", off)).overrides).toMatchObject({ by: "Chill guard", ends: "reason" });
      expect(rig.control("lamp")).toMatchObject({ rank: 3, next: "Chill guard" });
      await rig.wait("14m");
      expect(rig.alerts()).toEqual([]);
      await rig.reload();
      await rig.wait("3h");
      await rig.read("shed", null);
      await rig.stopAndStart();
      await rig.read("shed", 1);
      expect([rig.isOn("lamp"), rig.alerts().filter((each) => each.includes("override"))]).toEqual([
        false,
        ["raised override:lamp"],
      ]);
      await rig.release("lamp");
      expect([rig.isOn("lamp"), rig.standing(), rig.control("lamp")]).toMatchObject([
        true,
        [],
        { by: "Chill guard", rank: 5 },
      ]);
    },
  );

  test("an off ends once the reason and a quarter of an hour have both passed", async () => {
    const rig = await startChilled();
    await rig.set("lamp", off);
    for (const value of [9, 2]) await rig.read("shed", value);
    expect(rig.isOn("lamp")).toBe(false);
    await rig.read("shed", 9);
    await rig.wait("16m");
    await rig.read("shed", 2);
    expect([rig.isOn("lamp"), rig.alerts()]).toEqual([true, []]);
  });

  test("yield_for bounds an off", async () => {
    const rig = await startChilled({ ...chill, yield_for: "5m" });
    await rig.set("lamp", off);
    await rig.wait("5m");
    expect(rig.isOn("lamp")).toBe(true);
  });

  test("a plain command with no claim holds nothing back", async () => {
    const rig = await startHatchery({ chill });
    await rig.set("lamp", off);
    await rig.read("shed", 2);
    expect(rig.isOn("lamp")).toBe(true);
  });

  test("an off under a thermostat stands until a new target, and an on for a quarter of an hour", async () => {
    const rig = await startHatchery({}, {}, tank(66));
    await rig.set("coil", off);
    await rig.read("water", 21);
    expect(rig.isOn("coil")).toBe(false);
    await rig.set("bath", { target_temperature: 67 });
    expect(rig.isOn("coil")).toBe(true);
    await rig.read("water", 70);
    await rig.set("coil", on);
    await rig.wait("14m");
    expect(rig.isOn("coil")).toBe(true);
    await rig.wait("1m");
    expect(rig.isOn("coil")).toBe(false);
  });

  test("a cut-out ends a run that began before it, and a start against it asks first", async () => {
    const rig = await startHatchery({
      spillGuard,
      fill: { while: "sump < 30", do: start("pump"), else: stop("pump") },
    });
    await rig.set("pump", on, { for: "1h" });
    await rig.change("spill", on);
    await rig.read("sump", 20);
    await rig.restart();
    expect(rig.isOn("pump")).toBe(false);
    const { status, approvalId, reason } = await rig.set("pump", on);
    expect([status, reason]).toEqual(["needs_approval", expect.stringContaining("Spill guard")]);
    await rig.approve(approvalId);
    await rig.wait("14m");
    expect(rig.isOn("pump")).toBe(true);
    await rig.wait("1m");
    expect(rig.isOn("pump")).toBe(false);
    await rig.change("spill", off);
    expect(rig.isOn("pump")).toBe(true);
  });

  test("a button's automation is a person too", async () => {
    const rig = await startChilled(chill, { knob: { kind: "event" } });
    await rig.create({ changes: "knob", do: { device: "lamp", set: { on: { toggle: true } } } });
    await rig.set("lamp", off);
    await rig.change("knob", { value: "single" });
    expect(rig.isOn("lamp")).toBe(true);
  });

  test("everything off leaves what a while holds and what is essential, and switches a thermostat off", async () => {
    const rig = await startHatchery({ chill }, { air: { state: on, safety: { essential: true } } }, tank(66));
    await rig.read("shed", 2);
    const outcomes = [await rig.sweep("lamp"), await rig.sweep("air"), await rig.sweep("coil")];
    expect(outcomes.map(({ code }) => code)).toEqual(["held", "held", undefined]);
    await rig.wait("1h");
    expect([["lamp", "air", "coil"].map(rig.isOn), rig.alerts()]).toEqual([[true, true, false], []]);
    await rig.set("bath", { target_temperature: 66 });
    expect(rig.isOn("coil")).toBe(true);
  });
});

test("a rule on the clock does not switch off what a rule on a reading needs", async () => {
  const rig = await startHatchery({ chill, night: { at: "01:00", do: stop("lamp") } });
  await rig.read("shed", 2);
  await rig.wait("2h");
  expect([rig.sent("lamp"), rig.alerts()]).toEqual([[on], []]);
});

test("a rule that ran into max_on waits for a person, through a reload and a restart", async () => {
  const rig = await startChilled(chill, { lamp: { safety: { max_on: "10m" } } });
  await rig.wait("11m");
  await rig.reload();
  await rig.reboot();
  await rig.wait("1h");
  expect([rig.isOn("lamp"), rig.control("lamp"), rig.standing()]).toMatchObject([
    false,
    { by: "max_on", rank: 1 },
    ["cutoff:lamp"],
  ]);
  await rig.release("lamp");
  expect([rig.isOn("lamp"), rig.standing()]).toEqual([true, []]);
});

test("resume names the rules that apply again, and what nothing will switch on", async () => {
  const rig = await startChilled();
  await rig.set("pump", on);
  await rig.stop();
  await rig.wait("1h");
  expect(rig.runtime.releaseStop()).toMatchObject({ rules: ["Chill guard"], leftOff: ["pump"] });
  await rig.wait("1s");
  expect([rig.isOn("lamp"), rig.isOn("pump"), rig.standing()]).toEqual([true, false, ["left_off"]]);
});

test("a healthy week of zones behind a pump sends no alert", async () => {
  const zone = { kind: "valve", safety: { max_on: "10m" } };
  const rig = await startHatchery(
    { round: { at: "06:00", do: ["east", "west"].map((id) => start(id, { for: "10m" })) } },
    { east: zone, west: zone, pump: { safety: { requires: ["east or west"] } } },
    { together: { one_at_a_time: ["east", "west"], follows: { pump: ["east", "west"] } } },
  );
  rig.presence = "alive";
  rig.connect(true);
  await rig.wait("7d");
  expect([rig.sent("pump").filter(({ on }) => on).length, rig.isOn("pump"), rig.alerts()]).toEqual([
    14,
    false,
    [],
  ]);
});

test("a refusal's alert stands until its cause is gone, and names no id or step", async () => {
  const rig = await startHatchery({}, { pump: { name: "Sump Pump", ...needsSump } });
  await rig.create({ every: "1h", do: [start("pump", { for: "1m" })] });
  await rig.read("sump", 5);
  await rig.wait("5h");
  expect(rig.texts()).toEqual([expect.not.stringMatching(/auto-|do\.0/)]);
  await rig.read("sump", 50);
  expect(rig.alerts()).toEqual(["raised refused:pump", "cleared refused:pump"]);
});

test("a new rule that can conflict with another says so", async () => {
  const rig = await startHatchery({ chill });
  const vet = (source) =>
    rig
      .all()
      .proposals.vet(
        { batch: "b", sources: [source], now: [] },
        { id: "owner", role: "owner", channel: "library" },
      ).conflicts;
  expect([vet({ at: "22:00", do: stop("lamp") }), vet({ at: "22:00", do: stop("pump") })]).toEqual([
    ["Chill guard"],
    [],
  ]);
});

test("a paused off still ends its pair", async () => {
  const rig = await startHatchery({
    low: { when: "sump < 30", do: start("pump") },
    high: { when: "sump > 80", do: stop("pump") },
  });
  await rig.manage("pause", "high");
  for (const level of [20, 50, 90]) await rig.read("sump", level);
  expect(rig.sent("pump")).toEqual([on, off]);
});

test.each(["a lost reading", "a restart"])("what a while keeps off stays off through %s", async (how) => {
  const window = { between: ["00:00", "12:00"], do: start("pump"), else: stop("pump") };
  const rig = await startHatchery({
    window,
    dry: { while: "sump < 10", do: stop("pump"), else: start("pump") },
  });
  await rig.read("sump", 5);
  await rig.wait("2m");
  rig.reportsOnConnect = false;
  await (how === "a restart" ? rig.restart() : rig.read("sump", null));
  await rig.wait("1h");
  expect([rig.sent("pump").filter(({ on }) => on).length, rig.standing()]).toEqual([1, ["stale:sump"]]);
});

test("a suspension's alert outlasts another rule's run", async () => {
  const rig = await startHatchery(
    { chill, warm: { at: "01:00", do: start("lamp", { for: "1m" }) } },
    { lamp: { safety: { max_on: "10m" } } },
  );
  await rig.read("shed", 2);
  await rig.wait("2h");
  expect([rig.sent("lamp").length, rig.alerts()]).toEqual([4, ["raised cutoff:lamp"]]);
});

test("neither an earlier approval nor a pause gets round a cut-out", async () => {
  const rig = await startHatchery({ spillGuard });
  await rig.change("spill", on);
  await rig.approve((await rig.set("pump", on)).approvalId);
  expect((await rig.set("pump", on, { for: "8h" })).status).toBe("needs_approval");
  expect((await rig.manage("pause", "spillGuard")).approvalId).toBeDefined();
});

test("handing back does not switch an essential output off", async () => {
  const rig = await startHatchery({}, { air: { safety: { essential: true } } });
  await rig.approve((await rig.set("air", on, { for: "8h" })).approvalId);
  await rig.release("air");
  expect(rig.isOn("air")).toBe(true);
});

test("a when that was heating is judged again after a pause", async () => {
  const rig = await startHatchery({ edge, warm: { when: "shed > 8", do: stop("lamp") } });
  await rig.read("shed", 2);
  await rig.manage("pause", "edge");
  await rig.manage("resume", "edge");
  await rig.read("shed", 1);
  expect(rig.sent("lamp").slice(-3)).toEqual([on, off, on]);
});

test("a when that the clock or the stop has defeated is reported", async () => {
  const rig = await startHatchery({
    edge,
    night: { at: "01:00", do: stop("lamp") },
    fill: { when: "sump < 30", do: start("pump") },
  });
  await rig.read("shed", 2);
  await rig.wait("2h");
  expect(rig.standing()).toEqual(["override:lamp"]);
  await rig.stop();
  await rig.read("sump", 20);
  expect(rig.runtime.releaseStop().leftOff).toEqual(["pump"]);
});

test("the reply to everything off names the rule that keeps an output on", async () => {
  const rig = await startHatchery({ chill });
  await rig.read("shed", 2);
  const { reply } = await rig.runtime.ask("turn everything off");
  expect(reply).toContain('I left Heat Lamp on, since "Chill guard" needs it.');
});

test("why an output is off is the same for a viewer, and after a stop that was released", async () => {
  const token = "a-token-of-the-neighbour";
  const rig = await startHatchery(
    {},
    { pump: { safety: { requires: "sump > 60" } } },
    { callers: { neighbour: { role: "viewer", token } } },
  );
  const call = { tool: "explain", input: { devices: ["pump"] } };
  const caller = rig.runtime.identities.identify(token, "http");
  expect((await rig.runtime.call(call, { caller })).summary).toContain("requires sump > 60");
  await rig.finish(rig.runtime.emergencyStop());
  rig.runtime.releaseStop();
  const earlier = {
    caller,
    run: "run",
    expiresMs: Infinity,
    stopCount: 0,
    signal: new AbortController().signal,
  };
  expect((await rig.runtime.parts.executor.run(call, earlier)).summary).toContain("requires sump > 60");
});

test("a level follows its skipped day from midnight to midnight, with no new reading", async () => {
  const rig = await startHatchery({ chill });
  await rig.read("shed", 2);
  const tomorrow = rig.all().engine.today() + 24 * 3_600_000;
  rig.all().manage({ op: "skip", ids: ["chill"], days: [tomorrow] }, { caller: as("owner") });
  await rig.reload();
  const seen = [rig.isOn("lamp")];
  for (const wait of ["25h", "24h"]) {
    await rig.wait(wait);
    seen.push(rig.isOn("lamp"));
  }
  expect(seen).toEqual([true, false, true]);
});
