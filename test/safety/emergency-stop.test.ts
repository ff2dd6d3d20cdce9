import { describe, expect, test } from "vitest";
import { scriptedModel } from "../support/runtime.js";
import { as, off, on, startRig } from "./rig.js";

describe("the emergency stop", () => {
  test("sends outputs safe, and lists what it kept or could not reach", async () => {
    const rig = await startRig({
      pump: { state: on },
      heater: { state: on },
      lamp: { kind: "light", state: on },
    });
    rig.manners.heater = "deaf";
    expect(await rig.stop()).toMatchObject({
      ...{ safe: ["pump"], unreached: ["heater"], kept: ["lamp"] },
      summary: expect.stringContaining("Not reached, still trying: heater."),
    });
    expect(rig.actual).toEqual({ pump: off, heater: on, lamp: on });
  });

  test("is latched across a reboot, although the disk was full", async () => {
    const rig = await startRig({ pump: { safety: { on_boot: "on" } } });
    rig.board.diskFull = true;
    await rig.stop();
    rig.board.diskFull = false;
    await rig.reboot();
    expect(await rig.set("pump", on)).toMatchObject({ status: "refused", code: "stopped" });
    expect(rig.sent("pump")).toEqual([off, off]);
  });

  test("lets things be switched off, but not moved", async () => {
    const rig = await startRig({ lamp: { kind: "light", state: on }, blind: { kind: "cover" } });
    await rig.stop();
    expect((await rig.set("lamp", off)).status).toBe("confirmed");
    expect((await rig.set("blind", { position: 0 })).code).toBe("stopped");
  });

  test("sends back an output that comes on while it is latched", async () => {
    const rig = await startRig({ pump: {} });
    await rig.stop();
    await rig.change("pump", on);
    expect(rig.actual.pump).toEqual(off);
  });

  test("does not wait behind an off that went unanswered", async () => {
    const rig = await startRig({ pump: { state: on } });
    rig.manners.pump = "deaf";
    void rig.begin("pump", off);
    await rig.wait("100ms");
    rig.manners.pump = "obeys";
    expect((await rig.runtime.emergencyStop()).safe).toEqual(["pump"]);
  });

  test("ends a timed run at once, but sets no door closing", async () => {
    const rig = await startRig({ lamp: { kind: "light" }, shutter: { kind: "cover" } });
    await rig.set("lamp", on, { for: "5m" });
    await rig.set("shutter", { position: 100 }, { for: "5m" });
    expect((await rig.stop()).summary).toContain("No longer due to be put back: shutter.");
    expect(rig.actual.lamp).toEqual(off);
    await rig.wait("1h");
    expect(rig.actual.shutter).toEqual({ position: 100 });
  });

  test("restarts nothing on resume", async () => {
    const rig = await startRig({ pump: {}, heater: { state: on } });
    await rig.set("pump", on, { for: "5m" });
    await rig.set("heater", off, { for: "1m" });
    await rig.stop();
    rig.runtime.releaseStop();
    await rig.wait("1h");
    expect(rig.actual).toEqual({ pump: off, heater: off });
    expect((await rig.set("pump", on)).status).toBe("confirmed");
  });

  test("aborts a turn that is still in the model", async () => {
    let propose = (_line: string) => {};
    const model = scriptedModel(() => new Promise((resolve) => (propose = resolve)));
    const rig = await startRig({ pump: {} }, {}, { model });
    const turn = rig.runtime.ask("maybe the pump could do its thing");
    await rig.wait("1s");
    await rig.stop();
    rig.runtime.releaseStop();
    propose("on pump");
    expect(await turn).toMatchObject({ stopReason: "cancelled", actions: [] });
    expect(rig.sent("pump")).toEqual([off]);
  });

  test("voids a request heard before it, even after resume", async () => {
    let release = () => {};
    const hooks = [() => new Promise((resolve) => (release = () => resolve(undefined)))];
    const rig = await startRig({ pump: {} }, {}, { hooks });
    const slow = rig.begin("pump", on);
    await rig.stop();
    rig.runtime.releaseStop();
    release();
    expect(await slow).toMatchObject({ status: "refused", code: "stopped" });
  });

  test("is pressed by an input, and cannot be released while that is on", async () => {
    const rig = await startRig(
      { pump: { state: on }, mushroom: { kind: "binary_sensor" } },
      { stop: { when: "mushroom is on" } },
    );
    await rig.change("mushroom", on);
    expect(rig.actual.pump).toEqual(off);
    expect(() => rig.runtime.releaseStop()).toThrow("still on");
    await rig.change("mushroom", off);
    expect(rig.board.latch.latched).toBe(true);
  });

  test.each([
    ["Emergency stop!", true],
    ["stop everything", true],
    ["where is the emergency stop", false],
    ["stop", false],
  ])("%j latches: %s", async (text, latches) => {
    const rig = await startRig({ pump: {} });
    await rig.ask(text, as("viewer"));
    expect(rig.board.latch.latched).toBe(latches);
  });
});

describe("a bare stop", () => {
  test("ends what this session has just started, and nothing else", async () => {
    const rig = await startRig({ pump: {}, heater: {} });
    await rig.ask("turn on the heater", as("operator"));
    await rig.ask("turn on the pump");
    await rig.ask("stop");
    expect(rig.actual).toEqual({ pump: off, heater: on });
  });

  test("ends what a yes has just started", async () => {
    const rig = await startRig({ pump: { safety: { approval: "always" } } });
    for (const text of ["turn on the pump", "yes", "stop"]) await rig.ask(text);
    expect(rig.sent("pump")).toEqual([on, off]);
  });

  test("cancels the turn", async () => {
    const rig = await startRig(
      { pump: {} },
      { pipeline: { layers: { matcher: false } } },
      { model: scriptedModel(() => new Promise(() => {})) },
    );
    const turn = rig.runtime.ask("maybe the pump could do its thing");
    await rig.wait("1s");
    await rig.ask("stop");
    expect((await turn).stopReason).toBe("cancelled");
  });
});
