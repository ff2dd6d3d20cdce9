import { describe, expect, test } from "vitest";
import { off, on, startRig } from "./rig.js";

const fan = { kind: "fan", features: ["on", "speed"], state: { speed: 0 } };

describe("a timed run", () => {
  test("ends on time, and an open-ended ON does not lift its deadline", async () => {
    const rig = await startRig({ pump: {} });
    await rig.set("pump", on, { for: "5m" });
    await rig.wait("4m");
    await rig.set("pump", on);
    await rig.wait("1m");
    expect(rig.sent("pump")).toEqual([on, on, off]);
  });

  test("is one hold: a newer time replaces it, and off ends it", async () => {
    const rig = await startRig({ pump: {} });
    await rig.set("pump", on, { for: "1m" });
    await rig.set("pump", on, { for: "5m" });
    await rig.wait("4m");
    await rig.set("pump", off);
    await rig.set("pump", on);
    await rig.wait("1h");
    expect(rig.sent("pump")).toEqual([on, on, off, on]);
  });

  test("is written with the intent, so a crash during the send cannot lose it", async () => {
    const rig = await startRig({ pump: {} });
    rig.manners.pump = () => {
      rig.crash();
      rig.actual.pump = { ...on };
      return { kind: "acknowledged" };
    };
    await rig.begin("pump", on, { for: "5m" });
    rig.manners.pump = "obeys";
    await rig.restart("6m");
    expect(rig.sent("pump")).toEqual([on, off]);
  });

  test("keeps its deadline across a restart of the process", async () => {
    const rig = await startRig({ pump: {} });
    await rig.set("pump", on, { for: "5m" });
    await rig.restart("2m");
    await rig.wait("2m 59s");
    expect(rig.sent("pump")).toEqual([on]);
    await rig.wait("1s");
    expect(rig.sent("pump")).toEqual([on, off]);
  });

  test("has expired after a reboot", async () => {
    const rig = await startRig({ lamp: { kind: "light" } });
    await rig.set("lamp", on, { for: "5h" });
    await rig.reboot();
    expect(rig.sent("lamp")).toEqual([on, off]);
  });

  test("ends on a full disk", async () => {
    const rig = await startRig({ pump: {} });
    await rig.set("pump", on, { for: "5m" });
    rig.board.diskFull = true;
    await rig.wait("5m");
    expect(rig.actual.pump).toEqual(off);
  });

  test("outlasts one stray report of off", async () => {
    const rig = await startRig({ pump: {} });
    await rig.set("pump", on, { for: "5m" });
    rig.host.report("pump", off);
    rig.host.report("pump", on);
    await rig.wait("5m");
    expect(rig.actual.pump).toEqual(off);
  });

  test("travels with the ON where the device can hold it, and says who holds it", async () => {
    const rig = await startRig({ pump: { safety: { max_on: "10m" } } });
    expect(rig.runtime.devices()[0].timer).toBe("host");
    rig.holdsTime = true;
    expect((await rig.set("pump", on, { for: "20s" })).hold).toEqual({ forMs: 20_000, timer: "device" });
    expect(rig.permits).toMatchObject([{ set: on, forMs: 20_000 }]);
    expect(rig.runtime.devices()[0]).toMatchObject({ timer: "device", timeLeftMs: 20_000 });
  });

  test("takes no notice of the wall clock", async () => {
    const rig = await startRig({ pump: {} });
    await rig.set("pump", on, { for: "5m" });
    rig.board.wallErrorMs = 86_400_000;
    await rig.restart("1m");
    expect(rig.actual.pump).toEqual(on);
    rig.board.wallErrorMs = -86_400_000;
    await rig.wait("4m");
    expect(rig.actual.pump).toEqual(off);
  });
});

describe("off for ten minutes", () => {
  test.each(["restart", "reboot"] as const)("comes back on once, also after a %s", async (how) => {
    const rig = await startRig({ lamp: { kind: "light", state: on } });
    await rig.set("lamp", off, { for: "10m" });
    await rig[how]("5m");
    await rig.wait("4m 59s");
    expect(rig.sent("lamp")).toEqual([off]);
    await rig.wait("1s");
    await rig[how]();
    expect(rig.sent("lamp")).toEqual([off, on]);
  });

  test("does not count an outage that it cannot measure", async () => {
    const rig = await startRig({ lamp: { kind: "light", state: on } });
    await rig.set("lamp", off, { for: "10m" });
    rig.board.wallTrusted = false;
    rig.board.wallErrorMs = 86_400_000;
    await rig.reboot();
    await rig.wait("9m");
    expect(rig.sent("lamp")).toEqual([off]);
  });

  test("ends through the gate, which may refuse", async () => {
    const rig = await startRig({
      pump: { safety: { requires: ["tank > 10"] } },
      tank: { kind: "sensor", state: { value: 50 } },
    });
    await rig.set("pump", on);
    await rig.set("pump", off, { for: "10m" });
    await rig.change("tank", { value: 5 });
    await rig.wait("1h");
    expect(rig.sent("pump")).toEqual([on, off]);
    expect(rig.alerts()).toContain("raised refused:pump");
  });

  test("said twice still comes back on", async () => {
    const rig = await startRig({ pump: { state: on } });
    await rig.set("pump", off, { for: "10m" });
    await rig.wait("5m");
    expect((await rig.set("pump", off, { for: "10m" })).restoreAfterMs).toBe(600_000);
    await rig.wait("10m");
    expect(rig.sent("pump")).toEqual([off, off, on]);
  });

  test("is cancelled by a plain off, and never starts what was off", async () => {
    const rig = await startRig({ pump: { state: on }, heater: {} });
    await rig.set("pump", off, { for: "10m" });
    await rig.set("pump", off);
    await rig.set("heater", off, { for: "10m" });
    await rig.wait("1h");
    expect(rig.actual).toEqual({ pump: off, heater: off });
  });

  test("stays cancelled however much is written while the disk is full", async () => {
    const rig = await startRig({ pump: { state: on } });
    await rig.set("pump", off, { for: "10m" });
    rig.board.diskFull = true;
    await rig.set("pump", off);
    for (let count = 0; count < 2_000; count++) rig.runtime.parts.log("info", "noise");
    await rig.wait("2s");
    rig.board.diskFull = false;
    await rig.wait("2s");
    await rig.restart("1h");
    expect(rig.actual.pump).toEqual(off);
  });

  test("resumes a timed run only for what was left of it", async () => {
    const rig = await startRig({ pump: {} });
    await rig.set("pump", on, { for: "5m" });
    await rig.wait("3m");
    await rig.set("pump", off, { for: "10m" });
    await rig.wait("12m");
    expect(rig.sent("pump")).toEqual([on, off, on, off]);
  });
});

describe("a timed adjustment", () => {
  test("goes back to the level from before the first of them", async () => {
    const rig = await startRig({ fan });
    await rig.set("fan", { speed: 30 });
    await rig.set("fan", { speed: 80 }, { for: "10m" });
    await rig.set("fan", { speed: 100 }, { for: "5m" });
    await rig.wait("5m");
    expect(rig.actual.fan).toEqual({ on: true, speed: 30 });
  });

  test("does not start a device that has stopped since", async () => {
    const rig = await startRig({ fan });
    await rig.set("fan", { speed: 30 }, { for: "5m" });
    await rig.set("fan", { speed: 80 }, { for: "10m" });
    await rig.wait("1h");
    expect(rig.actual.fan.on).toBe(false);
  });
});

describe("a shutdown", () => {
  test("sends held outputs safe and leaves the rest", async () => {
    const rig = await startRig({ pump: {}, lamp: {} });
    await rig.set("pump", on, { for: "5m" });
    await rig.set("lamp", on);
    await rig.finish(rig.runtime.stop());
    expect(rig.actual).toEqual({ pump: off, lamp: on });
  });

  test("tries again when the first off is lost", async () => {
    const rig = await startRig({ pump: {} });
    await rig.set("pump", on, { for: "5m" });
    rig.manners.pump = "deaf";
    const stopping = rig.runtime.stop();
    await rig.wait("1s");
    rig.manners.pump = "obeys";
    await rig.finish(stopping);
    expect(rig.actual.pump).toEqual(off);
  });

  test("lets no queued run begin", async () => {
    const rig = await startRig({ pump: {} });
    rig.manners.pump = "deaf";
    void rig.begin("pump", on);
    const queued = rig.begin("pump", on, { for: "5m" });
    await rig.wait("1s");
    await rig.finish(rig.runtime.stop());
    expect((await queued).status).toBe("refused");
  });
});
