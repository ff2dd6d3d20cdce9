import { describe, expect, test } from "vitest";
import { as, off, on, startRig } from "./rig.js";

const fan = { kind: "fan", features: ["on", "speed"], state: { on: true, speed: 20 } };

describe("the journal", () => {
  test("has the intent on disk before the command is sent", async () => {
    const rig = await startRig({ pump: {} });
    await rig.set("pump", on);
    expect(rig.permits).toMatchObject([{ wasOnDisk: true }]);
  });

  test("on a full disk nothing starts, and nothing is booked for it", async () => {
    const rig = await startRig({ pump: { safety: { max_on: "1m" } } });
    rig.board.diskFull = true;
    expect(await rig.set("pump", on)).toMatchObject({ status: "refused", code: "storage" });
    await rig.wait("2m");
    expect(rig.permits).toEqual([]);
    rig.board.diskFull = false;
    expect((await rig.set("pump", on)).hold.forMs).toBe(60_000);
  });
});

describe("the queue", () => {
  test("works out toggles and steps at its head", async () => {
    const rig = await startRig({ lamp: { kind: "light" }, fan });
    const twice = (device, set) => Promise.all([rig.begin(device, set), rig.begin(device, set)]);
    await rig.finish(twice("lamp", { on: { toggle: true } }));
    await rig.finish(twice("fan", { speed: { by: 10 } }));
    expect(rig.sent("lamp")).toEqual([on, off]);
    expect(rig.sent("fan").map(({ speed }) => speed)).toEqual([30, 40]);
  });

  test("counts a pending or unknown start as on", async () => {
    const rig = await startRig({ heater: {}, chiller: { safety: { requires: ["heater is off"] } } });
    rig.manners.heater = "deaf";
    const pending = rig.begin("heater", on);
    await rig.wait("1s");
    expect((await rig.set("chiller", on)).status).toBe("refused");
    await rig.finish(pending);
    expect((await rig.set("chiller", on)).status).toBe("refused");
    expect((await rig.set("heater", { on: { toggle: true } })).set).toEqual(off);
  });

  test("sends a command although the device already reports that state", async () => {
    const rig = await startRig({ lamp: { kind: "light", state: on } });
    await rig.set("lamp", on);
    expect(rig.sent("lamp")).toEqual([on]);
  });

  test("is bounded, and a slow device holds up no other", async () => {
    const rig = await startRig({ slow: {}, quick: {} });
    rig.manners.slow = "deaf";
    const waiting = Array.from({ length: 9 }, () => rig.begin("slow", on));
    expect((await waiting[8]).code).toBe("busy");
    expect((await rig.begin("quick", on)).status).toBe("confirmed");
  });

  test("drops a request that has waited past its expiry", async () => {
    const rig = await startRig({ pump: {} }, { admission: { turn_timeout: "2s" } });
    rig.manners.pump = "deaf";
    const [, second] = await rig.finish(Promise.all([rig.begin("pump", on), rig.begin("pump", on)]));
    expect(second).toMatchObject({ status: "refused", code: "expired" });
    expect(rig.sent("pump")).toEqual([on]);
  });
});

describe("a status", () => {
  test.each([
    ["obeys", "confirmed"],
    ["acks", "confirmed"],
    ["blind", "sent"],
    ["refuses", "failed"],
    ["mute", "unknown"],
    ["deaf", "unknown"],
  ] as const)("for a device that %s is %s, after one send", async (manner, status) => {
    const rig = await startRig({ pump: {} });
    rig.manners.pump = manner;
    expect((await rig.set("pump", on)).status).toBe(status);
    await rig.wait("1h");
    expect(rig.sent("pump")).toEqual([on]);
  });

  test("decides the reply, so that only a confirmed command sounds done", async () => {
    const replies = new Set<string>();
    for (const manner of ["obeys", "blind", "refuses", "deaf"] as const) {
      const rig = await startRig({ pump: {} });
      rig.manners.pump = manner;
      replies.add((await rig.ask("turn on the pump")).reply);
    }
    const [done, ...others] = replies;
    expect(others.filter((reply) => !reply.includes(done))).toHaveLength(3);
  });

  test("is not confirmed by a retained message, or by a report from before the send", async () => {
    const rig = await startRig({ pump: { state: on } });
    rig.manners.pump = "deaf";
    const outcome = rig.begin("pump", on);
    await rig.wait("1s");
    rig.host.report("pump", off, { retained: true });
    rig.host.report("pump", on, { retained: true });
    expect((await rig.finish(outcome)).status).toBe("unknown");
  });

  test("is unknown when the link throws", async () => {
    const rig = await startRig({ pump: {} });
    rig.manners.pump = () => {
      throw new Error("broken pipe");
    };
    expect(await rig.set("pump", on)).toMatchObject({ status: "unknown", reason: "Broken pipe." });
  });

  test("that was unknown is settled in the journal by a late report", async () => {
    const rig = await startRig({ pump: {} });
    rig.manners.pump = "mute";
    await rig.set("pump", on);
    await rig.change("pump", on);
    expect(rig.runtime.parts.safety.journal.recent(1)[0].status).toBe("confirmed");
    expect(rig.alerts()).toEqual(["raised unknown:pump", "cleared unknown:pump"]);
  });

  test("of a device that only acknowledges is followed by its state", async () => {
    const rig = await startRig({ pump: {} });
    rig.manners.pump = "acks";
    for (const set of [on, off]) {
      await rig.set("pump", set);
      expect(rig.runtime.devices()[0].state).toEqual(set);
    }
  });

  test("is refused while the link is down, and nothing is kept for later", async () => {
    const rig = await startRig({ pump: {} });
    rig.connect(false);
    expect(await rig.set("pump", on)).toMatchObject({ status: "refused", code: "unavailable" });
    rig.connect(true);
    await rig.wait("1m");
    expect(rig.permits).toEqual([]);
  });

  test("is given for each of several targets, and one refusal undoes nothing", async () => {
    const rig = await startRig({ pump: {}, heater: { safety: { roles: ["owner"] } } });
    const { actions } = await rig.ask("turn on the pump and the heater", as("operator"));
    expect(actions).toMatchObject([
      { device: "pump", status: "confirmed" },
      { device: "heater", status: "refused" },
    ]);
    expect(rig.actual).toEqual({ pump: on, heater: off });
  });
});

describe("a retry", () => {
  const lost = { kind: "unknown", reason: "Lost.", repeatable: true } as const;

  test("keeps its id, and gives the device only the time that is left", async () => {
    const rig = await startRig({ doser: {} });
    rig.manners.doser = () => (rig.permits.length < 3 ? lost : { kind: "acknowledged" });
    expect((await rig.set("doser", on, { for: "5s" })).status).toBe("confirmed");
    expect(new Set(rig.permits.map(({ commandId }) => commandId)).size).toBe(1);
    expect(rig.permits.map(({ forMs }) => forMs)).toEqual([5_000, 4_990, 4_970]);
  });

  test("that fails proves nothing about the try before it", async () => {
    const rig = await startRig({ doser: {} });
    rig.manners.doser = () => (rig.permits.length === 1 ? lost : { kind: "failed", reason: "Gone." });
    expect((await rig.set("doser", on)).status).toBe("unknown");
  });
});

describe("a request key", () => {
  const press = { press: true };

  test("returns the first outcome: at once, later, and after a restart", async () => {
    const rig = await startRig({ feeder: { kind: "button" } });
    const feed = () => rig.set("feeder", press, { key: "breakfast" });
    const outcomes = [...(await Promise.all([feed(), feed()])), await feed()];
    await rig.restart();
    outcomes.push(await feed());
    expect(new Set(outcomes.map(({ commandId }) => commandId)).size).toBe(1);
    expect(rig.sent("feeder")).toEqual([press]);
  });

  test("returns the first outcome although a full disk kept it out of the journal", async () => {
    const rig = await startRig({ feeder: { kind: "button" } });
    rig.board.diskFull = true;
    await rig.set("feeder", press, { key: "lunch" });
    rig.board.diskFull = false;
    expect((await rig.set("feeder", press, { key: "lunch" })).code).toBe("storage");
    expect(rig.permits).toEqual([]);
  });

  test("belongs to its caller", async () => {
    const rig = await startRig({ feeder: { kind: "button" } });
    for (const role of ["owner", "operator"]) await rig.set("feeder", press, { key: "1", caller: as(role) });
    expect(rig.sent("feeder")).toHaveLength(2);
  });
});

describe("a protective move", () => {
  test("is sent first and recorded after", async () => {
    const rig = await startRig({ pump: { state: on } });
    const { commandId } = await rig.set("pump", off);
    expect(rig.permits).toMatchObject([{ protective: true, wasOnDisk: false }]);
    expect(rig.board.journalled(commandId)).toBeDefined();
  });

  test("is not refused by an approval, the stop or a full disk", async () => {
    const rig = await startRig({ pump: { state: on, safety: { approval: "always" } } });
    await rig.stop();
    rig.board.diskFull = true;
    expect((await rig.set("pump", off)).status).toBe("confirmed");
    expect(rig.sent("pump")).toEqual([off, off]);
  });

  test("goes past the queue, and voids what waits in it", async () => {
    const rig = await startRig({ pump: {} });
    rig.manners.pump = "mute";
    const starts = Promise.all([rig.begin("pump", on), rig.begin("pump", on)]);
    await rig.wait("1s");
    rig.manners.pump = "obeys";
    expect((await rig.begin("pump", off)).status).toBe("confirmed");
    expect(await rig.finish(starts)).toMatchObject([{ status: "unknown" }, { status: "refused" }]);
    expect(rig.sent("pump")).toEqual([on, off]);
    expect(rig.runtime.parts.alerts.active()).toEqual([]);
  });

  test("is resent with back-off until confirmed, with one alert meanwhile", async () => {
    const rig = await startRig({ pump: { state: on } });
    rig.manners.pump = "deaf";
    expect(await rig.set("pump", off)).toMatchObject({ status: "unknown", retrying: true });
    await rig.wait("10m");
    expect(rig.sent("pump").length).toBeGreaterThan(15);
    expect(rig.sent("pump").length).toBeLessThan(30);
    rig.manners.pump = "obeys";
    await rig.wait("34s");
    expect(rig.actual.pump).toEqual(off);
    expect(rig.alerts()).toEqual(["raised unsafe:pump", "cleared unsafe:pump"]);
  });

  test("is sent the moment the link is back, also after a restart", async () => {
    const rig = await startRig({ pump: { state: on } });
    rig.connect(false);
    await rig.set("pump", off);
    await rig.restart();
    await rig.wait("5m");
    rig.connect(true);
    await rig.wait("0s");
    expect(rig.actual.pump).toEqual(off);
  });

  test("is not satisfied by silence from a device that may be on", async () => {
    const rig = await startRig({ pump: { safety: { max_on: "1m" } } });
    rig.host.setPresence("pump", "alive");
    rig.manners.pump = "mute";
    await rig.set("pump", on);
    rig.host.report("pump", off);
    rig.manners.pump = "deaf";
    await rig.wait("70s");
    rig.manners.pump = "obeys";
    await rig.wait("30s");
    expect(rig.actual.pump).toEqual(off);
  });

  test("is not satisfied by the acknowledgement of a relay that still reports on", async () => {
    const rig = await startRig({ pump: { state: on } });
    rig.manners.pump = () => {
      rig.host.report("pump", on);
      return { kind: "acknowledged" };
    };
    expect((await rig.stop()).unreached).toEqual(["pump"]);
  });

  test("follows a moving valve until it has arrived", async () => {
    const rig = await startRig({ valve: { kind: "valve", state: { position: 100 } } });
    rig.manners.valve = ({ set }) => ({ kind: "sent", expect: set, moving: true });
    expect((await rig.set("valve", { position: 0 })).status).toBe("sent");
    await rig.wait("20s");
    expect(rig.alerts()).toEqual([]);
    await rig.wait("1m");
    await rig.change("valve", { position: 0 });
    expect(rig.alerts()).toEqual(["raised unsafe:valve", "cleared unsafe:valve"]);
  });

  test("confirms everyone who asked for it together", async () => {
    const rig = await startRig({ pump: { state: on } });
    rig.manners.pump = "mute";
    const both = Promise.all([rig.begin("pump", off), rig.begin("pump", off)]);
    await rig.wait("1s");
    await rig.change("pump", off);
    expect((await both).map(({ status }) => status)).toEqual(["confirmed", "confirmed"]);
  });

  test("is still owed after a command about something else", async () => {
    const rig = await startRig({ boiler: { kind: "climate", state: on, safety: { safe: "off" } } });
    rig.manners.boiler = "deaf";
    await rig.set("boiler", off);
    rig.manners.boiler = "obeys";
    await rig.set("boiler", { target_temperature: 18 });
    await rig.wait("1s");
    expect(rig.actual.boiler.on).toBe(false);
  });

  test("gives way to a person's newer value", async () => {
    const rig = await startRig({ flow: { kind: "number", safety: { safe: { value: 0 } } } });
    rig.manners.flow = "deaf";
    await rig.set("flow", { value: 0 });
    rig.manners.flow = "obeys";
    await rig.set("flow", { value: 5 });
    await rig.restart("1m");
    expect(rig.actual.flow).toEqual({ value: 5 });
  });

  test("that Bridle began keeps the device from being started until it is confirmed", async () => {
    const rig = await startRig({ pump: {} });
    await rig.set("pump", on, { for: "1s" });
    rig.manners.pump = "deaf";
    await rig.wait("10s");
    expect(await rig.set("pump", on)).toMatchObject({ status: "refused", code: "unsettled" });
  });
});
