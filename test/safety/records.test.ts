import { describe, expect, test } from "vitest";
import { on, startRig } from "./rig.js";

const site = {
  pump: { safety: { max_on: "10m", requires: ["tank > 10"] } },
  tank: { kind: "sensor", unit: "%", min: 0, max: 100, state: { value: 50 } },
};

describe("an alert", () => {
  test("is raised once, also across a restart, and has an all-clear", async () => {
    const rig = await startRig(site);
    await rig.change("tank", { value: 5 });
    await rig.set("pump", on);
    await rig.wait("2s");
    await rig.restart();
    await rig.set("pump", on);
    await rig.change("tank", { value: 50 });
    await rig.set("pump", on);
    expect(rig.alerts()).toEqual(["raised refused:pump", "notice restart", "cleared refused:pump"]);
  });

  test("is raised for a run that a limit cut off, and not for one that ended as asked", async () => {
    const rig = await startRig(site);
    await rig.set("pump", on, { for: "1m" });
    await rig.wait("1m");
    expect(rig.alerts()).toEqual([]);
    await rig.set("pump", on);
    await rig.wait("10m");
    expect(rig.alerts()).toEqual(["raised cutoff:pump"]);
  });

  test("is not raised by a clean restart", async () => {
    const rig = await startRig(site);
    await rig.set("pump", on);
    await rig.finish(rig.runtime.stop());
    await rig.restart();
    expect(rig.alerts()).toEqual([]);
  });
});

describe("a sensor", () => {
  test("is calibrated before its range is checked, and an impossible value is not shown", async () => {
    const calibration = { scale: 0.1, offset: -2 };
    const rig = await startRig({ tank: { ...site.tank, calibration, state: { value: 500 } } });
    expect(rig.runtime.devices()[0].state.value).toBe(48);
    await rig.change("tank", { value: 1_023 });
    expect(rig.runtime.devices()[0]).toMatchObject({ stale: true, state: { unit: "%" } });
    expect(rig.runtime.devices()[0].state.value).toBeUndefined();
    await rig.change("tank", { value: 500 });
    expect(rig.alerts()).toEqual(["raised stale:tank", "cleared stale:tank"]);
  });

  test("that goes quiet raises an alert if it has a stale time or something rests on it", async () => {
    const sensor = { kind: "sensor", state: { value: 1 } };
    const rig = await startRig({ ...site, probe: { ...sensor, stale_after: "1m" }, battery: sensor });
    await rig.wait("14m");
    expect(rig.alerts()).toEqual(["raised stale:probe"]);
    await rig.wait("1h");
    await rig.change("probe", { value: 2 });
    expect(rig.alerts()).toEqual(["raised stale:probe", "raised stale:tank", "cleared stale:probe"]);
  });
});

describe("explain", () => {
  const explain = async (rig, ...devices: string[]) =>
    (await rig.runtime.call({ tool: "explain", input: { devices } })).summary;

  test("says why a device did not run, and whether that still holds", async () => {
    const rig = await startRig(site);
    await rig.change("tank", { value: 5 });
    await rig.set("pump", on);
    expect(await explain(rig, "pump")).toMatch(
      /refused\. pump requires tank > 10, and tank is at 5%\. That is still so/,
    );
    await rig.restart("3h");
    await rig.change("tank", { value: 50 });
    expect(await explain(rig, "pump")).toMatch(/^3 hours ago owner asked.*Nothing is blocking it now/);
  });

  test("recounts the last day", async () => {
    const rig = await startRig(site);
    await rig.set("pump", on);
    await rig.wait("11m");
    expect(await explain(rig, "pump")).toContain("because it had reached its limit");
    expect(await explain(rig)).toMatch(/went to pump \(1\).*Bridle cut off pump.*That still stands/);
  });
});

describe("retention", () => {
  const count = (rig, table: string, where = "TRUE") =>
    rig.board.disk.db.prepare(`SELECT count(*) FROM ${table} WHERE ${where}`).pluck().get();

  test("drops what is old, but keeps each device's last command", async () => {
    const rig = await startRig(
      { pump: {} },
      { retention: { traces: "1h", journal: "3h", conversations: "1h" } },
    );
    for (const text of ["turn off the pump", "turn on the pump"]) await rig.ask(text);
    await rig.wait("2h 1m");
    expect([count(rig, "turns"), count(rig, "events", "type = 'heard'"), count(rig, "commands")]).toEqual([
      0, 0, 2,
    ]);
    await rig.wait("2h");
    expect(rig.runtime.parts.safety.journal.recent(9)).toMatchObject([{ set: on }]);
  });

  test("caps the rows when the date is not known", async () => {
    const rig = await startRig({ pump: {} }, { retention: { max_rows: 1_000 } });
    rig.board.wallTrusted = false;
    for (let sent = 0; sent < 1_100; sent++) await rig.begin("pump", on);
    await rig.wait("2m");
    expect([count(rig, "commands"), count(rig, "events")]).toEqual([1_000, 2_000]);
  });

  test("a viewer's latest turns are its own, and a session goes with its last turn", async () => {
    const rig = await startRig({ pump: {} }, { retention: { conversations: "90m" } });
    const { sessions } = rig.runtime.parts;
    const [ann, anna] = ["ann", "anna"].map((id) => ({ id, role: "viewer", channel: "http" }));
    const ask = (caller, session: string) => rig.runtime.ask({ text: "is the pump on", caller, session });
    for (const [caller, session] of [
      [ann, "b"],
      [anna, "a"],
      [ann, "a"],
    ])
      await ask(caller, session);
    expect(sessions.latest(9, ann).map(({ session }) => session)).toEqual(["ann/a", "ann/b"]);
    await rig.wait("1h");
    await ask(ann, "b");
    await rig.wait("61m");
    expect(rig.board.disk.db.prepare("SELECT id FROM sessions").pluck().all()).toEqual(["ann/b"]);
  });

  test("does not forget a fresh request key because the clock was set right", async () => {
    const rig = await startRig({ feeder: { kind: "button" } });
    Object.assign(rig.board, { wallTrusted: false, wallErrorMs: -1e12 });
    for (const key of ["first", "second"]) await rig.set("feeder", { press: true }, { key });
    Object.assign(rig.board, { wallTrusted: true, wallErrorMs: 0 });
    await rig.wait("2m");
    await rig.set("feeder", { press: true }, { key: "first" });
    expect(rig.permits).toHaveLength(2);
  });
});
