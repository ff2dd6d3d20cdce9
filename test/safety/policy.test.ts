import { describe, expect, test } from "vitest";
import { as, off, on, startRig } from "./rig.js";

const tank = { kind: "sensor", state: { value: 50 } };
const refused = (code: string) => ({ status: "refused", code });
const confirmed = { status: "confirmed" };

describe("safe", () => {
  test("is off for configured switches, valves and whatever has max_on, and keep for the rest", async () => {
    const rig = await startRig({
      pump: {},
      valve: { kind: "valve" },
      grow: { kind: "light", safety: { max_on: "1h" } },
      vent: { kind: "cover", safety: { safe: { position: 20 } } },
      lamp: { kind: "light" },
      door: { kind: "lock" },
      blind: { kind: "cover" },
      boiler: { kind: "climate" },
      plug: { announced: { kind: "switch" } },
      freezer: { safety: { essential: true } },
    });
    const { safe, kept } = await rig.stop();
    expect(safe).toEqual(["pump", "valve", "grow", "vent"]);
    expect(kept.sort()).toEqual(["blind", "boiler", "door", "freezer", "lamp", "plug"]);
    expect(rig.sent("vent")).toEqual([{ position: 20 }]);
  });

  test("an essential device may be switched on freely, and off only with approval", async () => {
    const rig = await startRig({ freezer: { safety: { essential: true } } });
    expect(await rig.set("freezer", on)).toMatchObject(confirmed);
    expect((await rig.set("freezer", off)).status).toBe("needs_approval");
    expect((await rig.set("freezer", on, { for: "1s" })).status).toBe("needs_approval");
    expect(rig.sent("freezer")).toEqual([on]);
  });

  test("safe states that break an interlock are rejected with the config", async () => {
    const devices = { pump: {}, heater: { safety: { safe: "on", requires: ["pump is on"] } } };
    await expect(startRig(devices)).rejects.toThrow(/heater.*"pump is on" is false/s);
  });
});

describe("max_on", () => {
  const devices = { pump: { safety: { max_on: "10m" } } };

  test("ends a run, and repeating ON does not renew it", async () => {
    const rig = await startRig(devices);
    expect((await rig.set("pump", on)).hold).toEqual({ forMs: 600_000, timer: "host", limit: "max_on" });
    await rig.wait("9m");
    await rig.set("pump", on);
    await rig.wait("59s");
    expect(rig.actual.pump).toEqual(on);
    await rig.wait("1s");
    expect(rig.actual.pump).toEqual(off);
  });

  test("counts a run that was only observed", async () => {
    const rig = await startRig(devices);
    await rig.change("pump", on);
    await rig.wait("10m");
    expect(rig.sent("pump")).toEqual([off]);
  });

  test("counts a run that began while a command was failing", async () => {
    const rig = await startRig(devices);
    rig.manners.pump = () => {
      void rig.change("pump", on);
      return { kind: "failed", reason: "Busy." };
    };
    await rig.set("pump", on);
    rig.manners.pump = "obeys";
    await rig.wait("10m");
    expect(rig.actual.pump).toEqual(off);
  });

  test("refuses a longer run, or more than is left, instead of shortening it", async () => {
    const rig = await startRig(devices);
    expect(await rig.set("pump", on, { for: "11m" })).toMatchObject(refused("max_on"));
    await rig.set("pump", on, { for: "8m" });
    await rig.wait("7m");
    expect((await rig.set("pump", on, { for: "4m" })).reason).toContain("Only 3 minutes");
    expect(rig.sent("pump")).toEqual([on]);
  });

  test("covers a speed, which starts a fan", async () => {
    const rig = await startRig({ fan: { kind: "fan", features: ["on", "speed"], safety: { max_on: "1m" } } });
    await rig.set("fan", { speed: 40 });
    await rig.wait("1m");
    expect(rig.sent("fan")).toEqual([{ speed: 40, on: true }, off]);
  });

  test("applies to a run under way once the config is tightened", async () => {
    const rig = await startRig(devices);
    await rig.set("pump", on);
    rig.crash();
    await rig.start({ pump: { safety: { max_on: "1m" } } });
    await rig.wait("1m");
    expect(rig.actual.pump).toEqual(off);
  });
});

describe("max_per_day", () => {
  const devices = { doser: { safety: { max_per_day: "10m" } } };

  test("is a rolling total that survives restarts", async () => {
    const rig = await startRig(devices);
    await rig.set("doser", on, { for: "8m" });
    await rig.wait("1h");
    await rig.reboot("1h");
    expect(await rig.set("doser", on, { for: "3m" })).toMatchObject(refused("max_per_day"));
    expect((await rig.set("doser", on)).hold).toMatchObject({ forMs: 120_000, limit: "max_per_day" });
    await rig.wait("2m");
    expect(rig.actual.doser).toEqual(off);
    await rig.wait("22h 6m");
    expect(await rig.set("doser", on, { for: "8m" })).toMatchObject(confirmed);
  });

  test.each([{ for: "9m" }, {}])("loses no run time to a power cut of unknown length: %j", async (terms) => {
    const rig = await startRig(devices);
    rig.board.wallTrusted = false;
    await rig.set("doser", on, terms);
    await rig.wait("8m 9s");
    await rig.reboot();
    expect(await rig.set("doser", on, { for: "112s" })).toMatchObject(refused("max_per_day"));
  });

  test("counts an unknown outcome as spent, and a failed one not", async () => {
    const rig = await startRig(devices);
    rig.manners.doser = "refuses";
    await rig.set("doser", on, { for: "8m" });
    await rig.wait("8m");
    rig.manners.doser = "deaf";
    expect((await rig.set("doser", on, { for: "8m" })).status).toBe("unknown");
    rig.manners.doser = "obeys";
    await rig.wait("8m");
    expect(await rig.set("doser", on, { for: "8m" })).toMatchObject(refused("max_per_day"));
  });
});

describe("min_off", () => {
  const devices = { chiller: { safety: { min_off: "5m", safe: "keep" } } };

  test("gives a rest before the next start, but lets a running device be told ON", async () => {
    const rig = await startRig(devices);
    await rig.set("chiller", on);
    expect(await rig.set("chiller", on)).toMatchObject(confirmed);
    await rig.set("chiller", off);
    await rig.wait("4m");
    expect((await rig.set("chiller", on)).reason).toContain("rest for another 1 minute");
    await rig.wait("1m");
    expect(await rig.set("chiller", on)).toMatchObject(confirmed);
  });

  test("counts afresh after a boot, also before the device has reported", async () => {
    const rig = await startRig(devices);
    await rig.set("chiller", on);
    rig.reportsOnConnect = false;
    await rig.reboot("1h");
    expect(await rig.set("chiller", on)).toMatchObject(refused("min_off"));
    await rig.wait("5m");
    expect(await rig.set("chiller", on)).toMatchObject(confirmed);
  });
});

describe("requires", () => {
  const pump = { safety: { requires: ["tank > 10"] } };

  test("is checked before the start and on every reading", async () => {
    const rig = await startRig({ pump, tank });
    await rig.set("pump", on);
    await rig.change("tank", { value: 10 });
    expect(rig.actual.pump).toEqual(off);
    expect(await rig.set("pump", on)).toMatchObject({
      ...refused("interlock"),
      reason: "pump requires tank > 10, and tank is at 10.",
    });
  });

  test("also cuts off a run that somebody else started", async () => {
    const rig = await startRig({ pump, tank: { ...tank, state: { value: 3 } } });
    await rig.change("pump", on);
    expect(rig.actual.pump).toEqual(off);
  });

  test("is false on a missing, retained or impossible reading, even under not", async () => {
    const rig = await startRig({
      pump: { safety: { requires: ["not tank < 10"] } },
      tank: { kind: "sensor", min: 0, max: 100 },
    });
    expect(await rig.set("pump", on)).toMatchObject(refused("no_reading"));
    rig.host.report("tank", { value: 50 }, { retained: true });
    expect(await rig.set("pump", on)).toMatchObject(refused("no_reading"));
    await rig.change("tank", { value: 850 });
    expect(await rig.set("pump", on)).toMatchObject(refused("no_reading"));
  });

  test("cuts off when a reading is 15 minutes old", async () => {
    const rig = await startRig({ pump, tank });
    await rig.set("pump", on);
    await rig.wait("14m 59s");
    expect(rig.actual.pump).toEqual(on);
    await rig.wait("1s");
    expect(rig.actual.pump).toEqual(off);
  });

  test("trusts an old state while the link knows the sensor is alive", async () => {
    const tank = { kind: "binary_sensor", state: on };
    const rig = await startRig({ pump: { safety: { requires: "tank" } }, tank });
    rig.host.setPresence("tank", "alive");
    await rig.set("pump", on);
    await rig.wait("2h");
    expect(rig.actual.pump).toEqual(on);
    rig.host.setPresence("tank", "unavailable");
    expect(rig.actual.pump).toEqual(off);
  });

  test("stops dependants first", async () => {
    const rig = await startRig({
      valve: { kind: "valve" },
      pump: { safety: { requires: ["valve is open"] } },
    });
    for (const close of [() => rig.set("valve", { position: 0 }), () => rig.stop()]) {
      await rig.set("valve", { position: 100 });
      await rig.set("pump", on);
      rig.permits.length = 0;
      await close();
      expect(rig.permits.map(({ device }) => device.id)).toEqual(["pump", "valve"]);
    }
  });

  test("waits only a second for a dependant, however often the stop is pressed", async () => {
    const rig = await startRig({
      valve: { kind: "valve", state: { position: 100 } },
      pump: { safety: { requires: ["valve is open"] } },
    });
    await rig.set("pump", on);
    rig.manners.pump = "deaf";
    for (let presses = 0; presses < 2; presses++) {
      void rig.runtime.emergencyStop();
      await rig.wait("500ms");
    }
    expect(rig.actual.valve).toEqual({ position: 0 });
  });

  test("refuses an ordinary move while a dependant has not stopped", async () => {
    const rig = await startRig({ heater: { safety: { requires: ["chiller is off"] } }, chiller: {} });
    await rig.set("heater", on);
    rig.manners.heater = "deaf";
    expect(await rig.set("chiller", on)).toMatchObject(refused("interlock"));
    expect(rig.sent("chiller")).toEqual([]);
  });

  test("outranks a safe state of on, also while that is being resent", async () => {
    const rig = await startRig({ pump: { safety: { ...pump.safety, safe: "on" } }, tank });
    rig.manners.pump = "mute";
    await rig.stop();
    rig.manners.pump = "obeys";
    await rig.change("tank", { value: 2 });
    await rig.wait("1m");
    expect(rig.sent("pump")).toEqual([on, off]);
  });
});

describe("approval", () => {
  test("is needed by default to unlock and to open a garage door or a gate", async () => {
    const cover = (name: string) => ({ kind: "cover", class: name });
    const rig = await startRig({
      door: { kind: "lock" },
      garage: cover("garage"),
      gate: cover("gate"),
      blind: cover("blind"),
    });
    const statuses = async (...commands: [string, object][]) =>
      (await Promise.all(commands.map((command) => rig.set(...command)))).map(({ status }) => status);
    const open = { position: 5 };
    expect(await statuses(["door", { locked: false }], ["garage", open], ["gate", open])).toEqual(
      Array(3).fill("needs_approval"),
    );
    expect(await statuses(["door", { locked: true }], ["garage", { position: 0 }], ["blind", open])).toEqual(
      Array(3).fill("confirmed"),
    );
  });

  test("can be always, never, or above a threshold", async () => {
    const rig = await startRig({
      saw: { safety: { approval: "always" } },
      shed: { kind: "lock", safety: { approval: "never" } },
      hose: { safety: { approval: "for > 5m" } },
    });
    expect((await rig.set("saw", on)).status).toBe("needs_approval");
    expect(await rig.set("shed", { locked: false })).toMatchObject(confirmed);
    expect((await rig.set("hose", on, { for: "6m" })).status).toBe("needs_approval");
    expect((await rig.set("hose", on)).status).toBe("needs_approval");
    expect(await rig.set("hose", on, { for: "5m" })).toMatchObject(confirmed);
  });

  test("is not escaped by a value that rides along with off", async () => {
    const safety = { safe: "off", approval: "target_temperature > 25" };
    const rig = await startRig({ boiler: { kind: "climate", safety } });
    expect((await rig.set("boiler", { on: false, target_temperature: 35 })).status).toBe("needs_approval");
  });
});

test("a value out of range is refused, never clamped", async () => {
  const rig = await startRig({
    boiler: { kind: "climate", min: 5, max: 30, state: { target_temperature: 29 } },
  });
  for (const target_temperature of [31, 4, "warm", { by: 2 }]) {
    expect(await rig.set("boiler", { target_temperature })).toMatchObject(refused("invalid"));
  }
  expect(rig.permits).toEqual([]);
});

describe("roles", () => {
  const devices = { pump: {}, lamp: {}, doser: { safety: { roles: ["keeper"] } } };
  const roles = { keeper: { can: ["control"], devices: ["pump", "doser"] } };

  test.each([
    ["owner", ["pump", "lamp", "doser"]],
    ["operator", ["pump", "lamp"]],
    ["keeper", ["pump", "doser"]],
    ["viewer", []],
    ["stranger", []],
  ])("the %s may move %j", async (role, allowed) => {
    const rig = await startRig(devices, { roles });
    for (const id of Object.keys(devices)) await rig.set(id, on, { caller: as(role) });
    expect(rig.permits.map(({ device }) => device.id)).toEqual(allowed);
  });

  test("a viewer may press the stop, and only the owner releases it", async () => {
    const rig = await startRig(devices, { roles });
    await expect(rig.runtime.emergencyStop(as("keeper"))).rejects.toThrow("may not press");
    await rig.finish(rig.runtime.emergencyStop(as("viewer")));
    expect(() => rig.runtime.releaseStop(as("operator"))).toThrow("may not release");
    expect(rig.board.latch.latched).toBe(true);
  });

  test("a request that the caller may not make is handed to a person", async () => {
    const rig = await startRig(devices, { roles });
    const { runId } = await rig.ask("turn on the doser", as("operator"));
    expect(rig.alerts()).toEqual([`notice handoff:${runId}`]);
  });
});
